"""A document-term matrix of the corpus's most frequent n-grams."""

from typing import get_args

from ngstore.api import Scheme
from ngstore.errors import InputError
from ngstore.messages import Message
from ngstore.ngrams.frequent import Frequent, Values, moments
from ngstore.results import Matrix
from ngstore.storage import selection
from ngstore.storage.backends.base import Transaction
from ngstore.storage.tables import documents

#: The matrix is dense, and each cell takes 8 bytes.
MOST_CELLS = 200_000_000


def matrix(transaction: Transaction, scheme: Scheme, top: int, values: str, where: str | None) -> Matrix:
    """Return each document's counts, relative frequencies or z-scores for the `top` most frequent n-grams."""
    if values not in get_args(Values) or top < 1:
        message = Message("{option.values} is count, frequency or z, and {option.top} is 1 or more")
        raise InputError(message, parameter="values")
    only = None if where is None else selection.document_ids(transaction, where)
    chosen = [x for x in documents.everything(transaction, "id") if only is None or x.id in only]
    texts = [document.text for document in chosen]
    frequent = Frequent.among(texts, scheme, top)
    if len(texts) * len(frequent.order) > MOST_CELLS:
        template = "that is over {limit:,} cells: lower {option.top}, or give {option.where}"
        raise InputError(Message(template, limit=MOST_CELLS), parameter="top")
    table = frequent.table(texts, scheme, relative=values != "count").toarray()
    if values == "z" and texts:
        means, deviations = moments(table)
        table = (table - means) / deviations
    return Matrix([x.id for x in chosen], [list(x.labels) for x in chosen], frequent.spell(), table)
