"""The answers that `classify` saves."""

from collections.abc import Iterable, Sequence

from sqlalchemy import select

from ngstore.results import Prediction
from ngstore.storage import schema
from ngstore.storage.backends.base import Transaction, batches, now
from ngstore.storage.schema import PredictionRow


def save(transaction: Transaction, answers: Sequence[Prediction]) -> None:
    """The answers are of one model and revision. Saving again with those replaces a document's rows."""
    columns, model, revision, created_at = schema.predictions.c, answers[0].model, answers[0].revision, now()
    same = schema.predictions.delete().where(columns.model == model, columns.revision == revision)
    for batch in batches({answer.id for answer in answers}):
        transaction.run(same.where(columns.document.in_(batch)))
    rows = []
    for answer in answers:
        given = {score.label: score.confidence for score in answer.scores if score.label in answer.labels}
        for label, confidence in given.items() or [(None, answer.confidence)]:
            rows.append(PredictionRow(answer.id or "", model, revision, created_at, label, confidence))
    transaction.insert(schema.predictions, dict.fromkeys(rows))


def erase(transaction: Transaction, ids: Iterable[str]) -> set[str]:
    """Returns the ids that had any."""
    column = schema.predictions.c.document
    found = {
        name
        for batch in batches(ids)
        for name in transaction.run(select(column).where(column.in_(batch))).scalars()
    }
    transaction.delete(column, found)
    return found
