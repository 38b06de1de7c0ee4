"""The rule for when two spellings are the name of the same column."""

import re
from functools import lru_cache

from ngstore.core import unicode
from ngstore.core.documents import label_key

_SEPARATORS = re.compile(r"[\s_\-\ufeff\u200b]+")
_MAX_NAME_LENGTH = 1_000


def normalised(name: str) -> str:
    """Return a column's name in lower case with underscores, so that "Ticket Type" is ticket_type."""
    head = name[:_MAX_NAME_LENGTH]  # The search for a header also passes whole texts.
    return _SEPARATORS.sub("_", label_key(unicode.normalize("NFKC", head))).strip("_")


@lru_cache(maxsize=1024)
def column_key(name: str) -> str:
    """Return the key by which column names are compared. It ignores case, spaces, "-" and "_"."""
    return normalised(name).replace("_", "")


def metadata_key(name: str) -> str:
    """Return the key under which metadata holds a column: "author", for "author" or "metadata.author"."""
    head, _, rest = name.partition(".")
    return rest if rest and column_key(head) == "metadata" else name


def feature_key(name: str) -> str:
    """Return the key by which the names of feature and time columns are compared."""
    return column_key(metadata_key(name))
