"""The answers that `classify` saves. An answer has a row for each of its labels, or one if it has none."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import groupby
from typing import Any, NamedTuple

from sqlalchemy import bindparam, exists, select, text

from ngstore.storage import schema
from ngstore.storage.backends.base import Transaction, batches
from ngstore.storage.schema import PredictionRow

_predictions, _columns = schema.predictions, schema.predictions.c

# A text counts once, with the first answer that it got before it was learnt: that is the one that was acted
# on.
_TALLIES = text("""
    SELECT day, best_guess, answered, label, correct, count(*)
    FROM (SELECT substr(p.created_at, 1, 10) AS day, coalesce(guessed.name, g.name) AS best_guess,
                 CASE WHEN p.answer IS NULL THEN 0 ELSE 1 END AS answered, p.correct,
                 (SELECT coalesce(min(CASE WHEN c.id = guessed.id THEN c.name END), min(c.name))
                  FROM _documents AS d
                  JOIN _document_labels AS l ON l.document = d.number
                  JOIN _categories AS c ON c.id = l.category
                  WHERE d.id = p.document) AS label
          FROM (SELECT *, row_number() OVER (PARTITION BY document ORDER BY saved) AS nth
                FROM _predictions
                WHERE place = 0 AND learnt = 0 AND coalesce(abstained, '') <> 'empty'
                  AND model = coalesce(CAST(:model AS text), model)) AS p
          LEFT JOIN _identities AS g ON g.id = p.guess
          LEFT JOIN _categories AS guessed ON guessed.folded = g.folded
          WHERE p.nth = 1) AS first_answers
    GROUP BY 1, 2, 3, 4, 5""")


class Tally(NamedTuple):
    """The number of texts of one day that had this answer and this outcome."""

    day: str
    best_guess: str | None
    answered: int
    #: The label that came later, if one has; and whether the answer, if there was one, was right.
    label: str | None
    correct: int | None
    texts: int


class Verdict(NamedTuple):
    """Whether an answer, and its best guess, were right. Both are None while the text has no label."""

    correct: int | None = None
    guess_correct: int | None = None


def of_documents(transaction: Transaction, ids: Iterable[str]) -> Iterator[list[PredictionRow]]:
    """Yield the rows of each answer for these ids. One id's answers come together, the oldest first."""
    in_order = select(_predictions).order_by(_columns.document, _columns.saved, _columns.place)
    for batch in batches(ids):
        rows = transaction.rows(PredictionRow, in_order.where(_columns.document.in_(batch)))
        yield from (list(answer) for _, answer in groupby(rows, lambda row: (row.document, row.saved)))


def set_verdicts(transaction: Transaction, verdicts: Mapping[tuple[str, int], Verdict]) -> None:
    """Store the verdicts, which are given by the document's id and the answer's `saved`."""
    answer = _columns.document == bindparam("id"), _columns.saved == bindparam("save"), _columns.place == 0
    if values := [{"id": name, "save": saved, **x._asdict()} for (name, saved), x in verdicts.items()]:
        transaction.run(_predictions.update().where(*answer), values)


def among(transaction: Transaction, ids: Iterable[str]) -> set[str]:
    """Return those of the ids that have a saved answer."""
    return set(_values(transaction, _columns.document, ids))


def metadata_of(transaction: Transaction, ids: Iterable[str]) -> list[str | None]:
    return _values(transaction, _columns.metadata, ids)


def without_text(transaction: Transaction) -> dict[str, list[Any]]:
    """Return a few columns of the answers for each id that the store has no text for."""
    has_text = exists().where(schema.documents.c.id == _columns.document)
    query = select(
        _columns.document, _columns.source, _columns.hash, _columns.abstained, _columns.metadata
    ).distinct()
    found: dict[str, list[Any]] = {}
    for row in transaction.run(query.where(~has_text)):
        found.setdefault(row.document, []).append(row)
    return found


def set_column(transaction: Transaction, column: str, values: Mapping[str, str | None]) -> None:
    """Give all the answers for each of these ids a new value in one column."""
    if rows := [{"id": name, column: value} for name, value in values.items()]:
        transaction.run(_predictions.update().where(_columns.document == bindparam("id")), rows)


def erase(transaction: Transaction, ids: Iterable[str], since_revision: int = 0) -> int:
    """Delete the answers for these ids that this revision or a later one gave, and count their rows."""
    delete = _predictions.delete().where(_columns.revision >= since_revision)
    return sum(transaction.run(delete.where(_columns.document.in_(batch))).rowcount for batch in batches(ids))


def tallies(transaction: Transaction, model: str | None) -> list[Tally]:
    return [Tally(*row) for row in transaction.run(_TALLIES, {"model": model})]


def _values(transaction: Transaction, column: Any, ids: Iterable[str]) -> list[Any]:
    queries = (select(column).where(_columns.document.in_(batch)) for batch in batches(ids))
    return [value for query in queries for value in transaction.run(query).scalars()]
