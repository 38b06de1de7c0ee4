"""The answers that `classify --save` keeps."""

from collections.abc import Sequence

from ngstore.storage import schema
from ngstore.storage.backends.base import Transaction, batches, now

#: A document's id, a label or None, and the label's confidence.
Answer = tuple[str, str | None, float | None]


def save(transaction: Transaction, model: str, revision: int, answers: Sequence[Answer]) -> None:
    """Saving again with the same model and revision replaces a document's rows."""
    columns, created_at = schema.predictions.c, now()
    same = schema.predictions.delete().where(columns.model == model, columns.revision == revision)
    for batch in batches({document for document, _, _ in answers}):
        transaction.run(same.where(columns.document.in_(batch)))
    rows = ((document, model, revision, created_at, *answer) for document, *answer in dict.fromkeys(answers))
    transaction.insert(schema.predictions, rows)
