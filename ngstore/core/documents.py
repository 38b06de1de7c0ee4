"""The `Document` type, and the rules for when two texts, ids or labels are the same."""

import hashlib
import re
import unicodedata
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from itertools import combinations, groupby
from typing import Any

from ngstore.core import unicode
from ngstore.errors import InputError
from ngstore.messages import Message

MAX_TEXT_LENGTH = 20_000_000
MAX_LABEL_LENGTH = 500
MAX_ID_BYTES = 2_000
#: Normalising sorts each run of combining marks, in a time that grows with the square of its length.
MAX_COMBINING_MARKS = 1_000

# This pattern is a fast pre-filter. Of the characters that decompose into combining marks, only two
# half-width kana marks match `\w`.
_MAYBE_MARK = r"(?:[^\w\x00-\x7f]|[\uff9e\uff9f])"
_MAYBE_SAMPLED_MARKS = re.compile(f"{_MAYBE_MARK}{{10}}")
_MAYBE_TOO_MANY_MARKS = re.compile(rf"(?<!{_MAYBE_MARK}){_MAYBE_MARK}{{{MAX_COMBINING_MARKS + 1},}}+")


@dataclass(frozen=True, slots=True)
class Document:
    """A text with its labels. Without an `id`, it is given one made from its text when it is stored."""

    text: str
    labels: tuple[str, ...] = ()
    id: str | None = None
    metadata: Mapping[str, Any] | None = None
    #: The input that supplied it: an absolute path, or a name that the user chose.
    source: str | None = None
    #: For a file in a folder: the folder's tag and the path below it.
    path: str | None = None
    #: What `export` wrote in the `ngstore` column, so that corrections survive the round trip.
    exported: Mapping[str, Any] | None = field(default=None, repr=False)
    #: Where it was read, for messages: "tickets.csv, line 7".
    place: str | None = field(default=None, compare=False, repr=False)
    #: Ids under which an earlier release stored this text. Their removals and corrections apply to it.
    former_ids: tuple[str, ...] = field(default=(), compare=False, repr=False, kw_only=True)
    #: The labels as an earlier release read them, if they differ. Their renames apply to this document.
    former_labels: tuple[str, ...] = field(default=(), compare=False, repr=False, kw_only=True)
    #: Its values in the store's feature columns and time column, which are taken from `metadata`.
    features: Mapping[str, tuple[str, ...]] = field(
        default_factory=dict, compare=False, repr=False, kw_only=True
    )
    time: float | None = field(default=None, compare=False, repr=False, kw_only=True)
    #: The whole input row, for output that gives the user's columns back.
    columns: Mapping[str, Any] | None = field(default=None, compare=False, repr=False)


def clean_text(text: str) -> str:
    """Validate a text and return it as it is stored and scored: in NFC, with line feeds for line ends."""
    if len(text) > MAX_TEXT_LENGTH:
        raise InputError(f"the text is longer than the limit of {MAX_TEXT_LENGTH:,} characters")
    text = _checked_nfc(text, "text")
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def clean_id(document_id: str) -> str:
    """Validate an id and return it in NFC, without surrounding spaces."""
    cleaned = _clean_name(document_id, "id")
    if len(cleaned.encode()) > MAX_ID_BYTES:
        raise InputError(f"the id is longer than the limit of {MAX_ID_BYTES:,} bytes")
    return cleaned


def clean_labels(labels: Iterable[str]) -> tuple[str, ...]:
    """Validate labels and return them sorted, without blanks, surrounding spaces or repeats."""
    by_key: dict[str, str] = {}
    for label in sorted(_clean_name(label, "label") for label in labels):
        if len(label) > MAX_LABEL_LENGTH:
            raise InputError(f"a label is longer than the limit of {MAX_LABEL_LENGTH} characters")
        if label and (twin := by_key.setdefault(label_key(label), label)) != label:
            check_same_word([twin, label])
    return tuple(by_key.values())


def label_key(label: str) -> str:
    """Return the case-folded form by which labels are compared. Turkish dotted and dotless i fold alike."""
    if label.isascii():
        return label.lower()
    return unicode.normalize("NFC", unicode.casefold(label).replace("i\u0307", "i").replace("ı", "i"))


def check_same_word(spellings: Iterable[str]) -> None:
    """Raise an error if spellings that fold to one key are different words.

    Examples are sınır and sinir in Turkish, and Maße and Masse in German.
    """
    for first, second in combinations(sorted(spellings), 2):
        letters = zip(_distinguishing_letters(first), _distinguishing_letters(second), strict=False)
        if any(a and b and a != b for a, b in letters):
            raise InputError(
                f"the labels '{first}' and '{second}' are different words that are equal in capitals, so a "
                "store cannot keep them apart. Rename one, or spell them alike if they are one category",
                code="ambiguous_labels",
            )


def _distinguishing_letters(label: str) -> list[str | None]:
    """Return, for each letter of the label's key, which of i, ı, s and ß it came from.

    The entry is None for any other letter, and for an ambiguous capital such as I or S.
    """
    lowercase = {"i": "i", "İ": "i", "ı": "ı", "s": "s", "ß": "ß", "ẞ": "ß"}
    return [lowercase.get(letter) for letter in label.replace("i\u0307", "i") for _ in label_key(letter)]


def label_keys(labels: Iterable[str]) -> frozenset[str]:
    return frozenset(map(label_key, labels))


def usual_spelling(spellings: Mapping[str, int]) -> str:
    """Return the spelling that most documents use, which names the category. Ties go by code point."""
    return min(spellings, key=lambda spelling: (-spellings[spelling], spelling))


def digest(text: str) -> str:
    """Return the first 128 bits of a text's SHA-256, in hexadecimal."""
    return hashlib.sha256(text.encode()).hexdigest()[:32]


def id_for(text: str) -> str:
    """Return the default id, which is derived from the text, for a row that has no id."""
    return id_for_hash(digest(text))


def id_for_hash(text_hash: str) -> str:
    """Return the default id of the text that has this `digest`."""
    return text_hash[:20]


def sheet_checksum(labels: Mapping[str, Iterable[str]]) -> str:
    """Return a checksum of an audit sheet's labels by id, which does not depend on their order.

    The prefix stops a spreadsheet from reading it as a number.
    """
    return "audit-" + digest(repr(sorted((key, *own) for key, own in labels.items())))[:8]


def excerpt(text: str, length: int = 200) -> str:
    """Return the beginning of a text on one line, in at most `length` characters."""
    words = " ".join(text[: 10 * length].split())
    return words if len(words) <= length else words[: length - 1] + "…"


def _clean_name(value: str, what: str) -> str:
    """Validate, normalise and strip an id or a label. `what` names it in error messages."""
    if "\0" in value:
        raise InputError(f"the {what} holds a NUL character")
    return _checked_nfc(value, what).strip()


def _checked_nfc(value: str, what: str) -> str:
    """Return a string in NFC. Raise an error if it has a lone surrogate or too many combining marks."""
    if value.isascii():
        return value
    try:
        value.encode()
    except UnicodeEncodeError as error:
        half = f"U+{ord(value[error.start]):04X}"
        raise InputError(f"the {what} holds half of a character (the lone surrogate {half})") from None
    if len(value) > MAX_COMBINING_MARKS and _has_too_many_marks(value):
        limit = f"the limit of {MAX_COMBINING_MARKS:,} combining marks in a row"
        raise InputError(f"the {what} has more than {limit}")
    return unicode.normalize("NFC", value)


def _has_too_many_marks(text: str) -> bool:
    """Return whether the text has a run of more than `MAX_COMBINING_MARKS` combining marks."""

    def is_mark(character: str) -> bool:
        return bool(unicodedata.combining(unicodedata.normalize("NFKD", character)[0]))

    # So long a run has ten characters in a row of this sample, which is much quicker to search.
    if not _MAYBE_SAMPLED_MARKS.search(text[:: MAX_COMBINING_MARKS // 10]):
        return False
    runs = (run for suspect in _MAYBE_TOO_MANY_MARKS.findall(text) for run in groupby(suspect, is_mark))
    return any(marks and len(list(run)) > MAX_COMBINING_MARKS for marks, run in runs)


def category_key(name: object, names: Mapping[str, str], parameter: str | None = None) -> str:
    """Return the key of the category that a user has named, or raise an error that suggests close names.

    `names` has each category's name by its key. A number is taken as its text, as it is among labels.
    """
    key = label_key("".join(clean_labels([str(name)])))
    if key not in names:
        from difflib import get_close_matches  # Only a mistake needs it, so it must not slow every start.

        near = [f"'{names[match]}'" for match in get_close_matches(key, names)]
        cure = f"did you mean {' or '.join(near)}?" if near else Message("{command.categories} shows them")
        message = Message("there is no category '{name}': {cure}", name=name, cure=cure)
        raise InputError(message, code="unknown_category", parameter=parameter)
    return key
