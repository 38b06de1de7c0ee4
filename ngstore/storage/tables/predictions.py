"""The answers that `classify` saves. An answer has a row for each of its labels, or one if it has none."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import groupby
from typing import Any, NamedTuple

from sqlalchemy import bindparam, exists, select, text

from ngstore.core.grounds import NO_REASONS
from ngstore.storage import schema
from ngstore.storage.backends.base import Transaction, batches
from ngstore.storage.schema import PredictionRow

_predictions, _columns = schema.predictions, schema.predictions.c

# Each text counts once, with the first answer that it got before it was learnt, because that is the answer
# that was acted on.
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
    #: The label that the text was given later, if any, and whether the answer was right.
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
    return {row.document for row in transaction.rows_in(select(_columns.document), _columns.document, ids)}


def latest_hashes(transaction: Transaction) -> dict[str, str | None]:
    """Return, for every id that has an answer, the hash of the text that was answered last."""
    query = select(_columns.document, _columns.hash).where(_columns.place == 0).order_by(_columns.saved)
    return {row[0]: row[1] for row in transaction.run(query).all()}


def forget_reasons(transaction: Transaction, present_hashes: Mapping[str, str]) -> int:
    """Clear the reasons that quote an earlier text of these ids, and return how many answers had some."""
    has_reasons = _columns.reasons != NO_REASONS
    query = select(_columns.document, _columns.hash).where(has_reasons)
    answers = transaction.rows_in(query, _columns.document, present_hashes)
    outdated = [{"id": name, "old": old} for name, old in answers if old != present_hashes[name]]
    if outdated:
        of_text = _columns.document == bindparam("id"), _columns.hash == bindparam("old")
        transaction.run(_predictions.update().where(*of_text, has_reasons).values(reasons=None), outdated)
    return len(outdated)


def metadata_of(transaction: Transaction, ids: Iterable[str]) -> list[str | None]:
    """Return the JSON metadata of every saved answer for these ids."""
    return [row.metadata for row in transaction.rows_in(select(_columns.metadata), _columns.document, ids)]


def without_text(transaction: Transaction) -> dict[str, list[Any]]:
    """Return the source, hash, abstention and metadata of the answers for ids with no stored text."""
    has_text = exists().where(schema.documents.c.id == _columns.document)
    query = select(*_columns["document", "source", "hash", "abstained", "metadata"]).distinct()
    found: dict[str, list[Any]] = {}
    for row in transaction.run(query.where(~has_text)):
        found.setdefault(row.document, []).append(row)
    return found


def set_column(transaction: Transaction, column: str, values: Mapping[str, str | None]) -> None:
    """Give all the answers for each of these ids a new value in one column."""
    if rows := [{"id": name, column: value} for name, value in values.items()]:
        transaction.run(_predictions.update().where(_columns.document == bindparam("id")), rows)


def erase(transaction: Transaction, ids: Iterable[str], since_revision: int = 0) -> int:
    """Delete these ids' answers from `since_revision` onwards, and return the number of rows deleted."""
    delete = _predictions.delete().where(_columns.revision >= since_revision)
    return sum(transaction.run(delete.where(_columns.document.in_(batch))).rowcount for batch in batches(ids))


def tallies(transaction: Transaction, model: str | None) -> list[Tally]:
    """Count the saved answers of one model, or of all, by day, best guess and outcome."""
    return [Tally(*row) for row in transaction.run(_TALLIES, {"model": model})]
