"""The answers that `classify` saves."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from sqlalchemy import select, text

from ngstore.documents import Document, digest, label_key
from ngstore.metadata import canonical_json
from ngstore.results import Prediction
from ngstore.storage import schema
from ngstore.storage.backends.base import Database, Transaction, batches, now
from ngstore.storage.schema import PredictionRow
from ngstore.storage.tables import tombstones

_columns = schema.predictions.c

# Each text counts once, with the first answer that it got: that is the one which was acted on.
_TALLIES = text("""
    SELECT substr(p.created_at, 1, 10), p.best_guess, CASE WHEN p.category IS NULL THEN 0 ELSE 1 END,
           o.label, o.correct, count(*)
    FROM (SELECT *,
                 row_number() OVER (PARTITION BY document ORDER BY created_at, saved, revision, model) AS nth
          FROM _predictions WHERE place = 0 AND model = coalesce(CAST(:model AS text), model)) AS p
    LEFT JOIN prediction_outcomes AS o
           ON o.document = p.document AND o.model = p.model AND o.revision = p.revision
    WHERE p.nth = 1 AND coalesce(p.abstained, '') <> 'empty'
      AND NOT EXISTS (SELECT 1 FROM _documents AS d
                      WHERE d.id = p.document AND coalesce(d.added_in, 0) <= p.revision)
    GROUP BY 1, 2, 3, 4, 5""")


class Tally(NamedTuple):
    """How many texts of one day had this answer and this fate."""

    day: str
    best_guess: str | None
    answered: int
    #: The label that came later, if one has; and whether the answer, if there was one, was right.
    label: str | None
    correct: int | None
    texts: int


def save_answers(
    database: Database, saved: Sequence[tuple[Document, Prediction]], separator: str | None
) -> None:
    """The answers are of one model and revision. Saving again with those replaces a document's rows."""
    with database.writing() as transaction:
        _save(transaction, saved, separator)


def _save(
    transaction: Transaction, saved: Sequence[tuple[Document, Prediction]], separator: str | None
) -> None:
    model, revision, number = saved[0][1].model, saved[0][1].revision, (transaction.state.last_save or 0) + 1
    transaction.set_state(last_save=number)
    ids, created_at = {answer.id or "" for _, answer in saved}, now()
    same = schema.predictions.delete().where(_columns.model == model, _columns.revision == revision)
    for batch in batches(ids):
        transaction.run(same.where(_columns.document.in_(batch)))
    removed = {
        key for key, mark in tombstones.read(transaction, map(digest, ids)).items() if not mark.labelling
    }
    rows: dict[tuple[object, ...], PredictionRow] = {}
    places: Counter[str] = Counter()
    for document, answer in reversed(saved):  # of two texts with one id, the later comes first
        # These are kept so that erasure can find an answer by a condition.
        source, metadata = document.source, canonical_json(document.metadata) if document.metadata else None
        name, guess = answer.id or "", answer.best_guess
        given = {score.label: score.confidence for score in answer.scores if score.label in answer.labels}
        for label, confidence in given.items() or [(answer.label, answer.confidence)]:
            is_parent = label and separator and not given
            row = PredictionRow(
                name,
                model,
                revision,
                created_at,
                label,
                confidence,
                saved=number,
                place=places[name],
                best_guess=guess,
                guess_key=guess and label_key(guess),
                branch=label_key(f"{label}{separator}") if is_parent else None,
                abstained=answer.abstained,
                source=source,
                metadata=None if digest(name) in removed else metadata,
            )
            places[name] += rows.setdefault((name, label, confidence), row) is row
    transaction.insert(schema.predictions, reversed(rows.values()))


def among(transaction: Transaction, ids: Iterable[str]) -> set[str]:
    """The ids that have any."""
    return set(_values(transaction, _columns.document, ids))


def metadata_of(transaction: Transaction, ids: Iterable[str]) -> list[str | None]:
    return _values(transaction, _columns.metadata, ids)


def erase(transaction: Transaction, ids: Iterable[str]) -> set[str]:
    """Returns the ids that had any."""
    transaction.delete(_columns.document, found := among(transaction, ids))
    return found


def erase_since(transaction: Transaction, ids: Iterable[str], revision: int) -> None:
    for batch in batches(ids):
        transaction.run(
            schema.predictions.delete().where(_columns.document.in_(batch), _columns.revision >= revision)
        )


def tallies(transaction: Transaction, model: str | None) -> list[Tally]:
    """Without the answers for texts that had been learnt by then."""
    return [Tally(*row) for row in transaction.run(_TALLIES, {"model": model})]


def _values(transaction: Transaction, column: Any, ids: Iterable[str]) -> list[Any]:
    queries = (select(column).where(_columns.document.in_(batch)) for batch in batches(ids))
    return [value for query in queries for value in transaction.run(query).scalars()]
