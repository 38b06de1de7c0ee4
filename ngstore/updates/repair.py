"""Rebuilding all that a store derives from its documents: after damage, or as part of an upgrade."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import chain

from ngstore.core.documents import label_key
from ngstore.errors import StoreError
from ngstore.models.corpus_stats import CorpusStats
from ngstore.results import Difference, Revision
from ngstore.runtime.workers import Workers
from ngstore.storage import schema
from ngstore.storage.admin import erasure
from ngstore.storage.admin.check import differences
from ngstore.storage.backends.base import Database, Transaction, batches, now
from ngstore.storage.migrate import migrate
from ngstore.storage.tables import cache, categories, documents, models, revisions, vectors
from ngstore.updates.edit import Edit
from ngstore.updates.writer import Change, Writer


def mend(edit: Edit) -> list[Difference]:
    """Returns what differed from a recount."""
    if found := differences(edit.transaction):
        _rebuild(edit.transaction, edit.workers, "check --repair", edit.author)
    return found


def _rebuild(transaction: Transaction, workers: Workers, command: str, author: str | None) -> None:
    """A revision in which no document changes."""
    for table in (
        schema.counts,
        schema.totals,
        schema.document_profiles,
        schema.vectors,
        schema.document_labels,
        schema.categories,
    ):
        transaction.run(table.delete())
    models.mark_current(
        transaction, {r.id: models.scheme_of(transaction, r) for r in models.schemes(transaction)}
    )
    for row in vectors.encoders(transaction):
        vectors.start_anew(transaction, row.id, vectors.encoder_of(transaction, row))
    documents.save_stats(transaction, CorpusStats())

    def added_again() -> Iterator[Change]:
        for page in batches(chain(documents.everything(transaction), documents.waiting(transaction)), 500):
            transaction.delete(schema.documents.c.number, [document.number for document in page])
            yield from (Change(None, document) for document in page)

    Writer(transaction, record=lambda chunk: None).write(added_again(), workers, {})
    revision = Revision(transaction.state.revision + 1, now(), command, 0, 0, 0, author, None, None)
    revisions.add(transaction, revision, changes_answers=True)
    cache.clear(transaction)
    transaction.analyze()


def upgrade(database: Database, workers: Workers) -> tuple[str, str]:
    """The store's format before and after."""
    with database.transaction("write") as transaction:
        found = database.require_format(database.format(transaction), older_will_do=True)
        if found < schema.FORMAT:
            with transaction.keeping_grants():
                migrate(transaction.connection)
        if _counted_by_other_rules(transaction):
            _rebuild(transaction, workers, "db upgrade", None)
    if found < schema.FORMAT and erasure.is_pending(database):
        erasure.finish(database)
    return found, schema.FORMAT


def _counted_by_other_rules(transaction: Transaction) -> bool:
    """Such as another Python's Unicode, which also makes other keys of labels."""
    with suppress(StoreError):  # a unit is not installed here, so it is left to the next update
        stale = [
            r
            for r in models.schemes(transaction)
            if r.version != models.scheme_of(transaction, r).unit.version
        ]
        return bool(stale) or any(
            row.folded != label_key(row.name) for row in categories.in_order(transaction)
        )
    return False
