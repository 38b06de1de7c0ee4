"""Rebuilding everything that a store derives from its documents, after damage or during an upgrade."""

from contextlib import closing, suppress
from dataclasses import replace
from itertools import chain

from ngstore.api import chunks
from ngstore.core.documents import digest, label_key
from ngstore.errors import StoreError
from ngstore.models.corpus_stats import CorpusStats
from ngstore.readers import mapping
from ngstore.results import Difference, Revision
from ngstore.runtime.workers import Workers
from ngstore.storage import schema
from ngstore.storage.admin import erasure
from ngstore.storage.admin.check import differences
from ngstore.storage.backends.base import Database, Transaction, now
from ngstore.storage.counting import with_progress, write_counts
from ngstore.storage.migrate import migrate
from ngstore.storage.tables import cache, categories, documents, models, revisions, vectors
from ngstore.updates.edit import Edit
from ngstore.updates.writer import Change, DocumentWriter


def mend(edit: Edit) -> list[Difference]:
    """Rebuild the store if it differs from a recount, and return the differences that were found."""
    if found := differences(edit.transaction):
        _rebuild(edit.transaction, edit.workers, "check --repair", edit.author)
    return found


def _rebuild(transaction: Transaction, workers: Workers, command: str, author: str | None) -> None:
    """Recompute the categories, counts and vectors from the documents, as a new revision."""
    for table in (
        schema.counts,
        schema.totals,
        schema.document_profiles,
        schema.vectors,
        schema.document_labels,
        schema.categories,
    ):
        transaction.run(table.delete())
    models.keep_columns(transaction, mapping.unpacked(transaction.state.mapping).feature_columns)
    schemes = {row.id: models.scheme_of(transaction, row) for row in models.schemes(transaction)}
    models.mark_current(transaction, schemes)
    for row in vectors.encoders(transaction):
        vectors.start_anew(transaction, row.id, vectors.encoder_of(transaction, row))
    documents.save_stats(transaction, CorpusStats())

    stored = chain(documents.everything(transaction), documents.waiting(transaction))
    with closing(DocumentWriter(transaction)) as writer:
        for chunk in chunks(stored, lambda document: document.text):
            transaction.delete(schema.documents.c.number, [document.number for document in chunk])
            writer.write([Change(None, replace(document, hash=digest(document.text))) for document in chunk])
        writer.write_totals()
        entries = with_progress(writer.to_count, writer.to_count.size)
        write_counts(transaction, schemes, entries, workers, pack_first_counts=True)

    revision = Revision(transaction.state.revision + 1, now(), command, 0, 0, 0, author, None, None)
    revisions.add(transaction, revision, changes_answers=True)
    cache.clear(transaction)
    transaction.analyze()


def upgrade(database: Database, workers: Workers) -> tuple[str, str]:
    """Migrate a store to the current format, and return its format before and after."""
    with database.transaction("write") as transaction:
        found = database.require_format(database.format(transaction), older_will_do=True)
        if found < schema.FORMAT:
            with transaction.keeping_grants():
                migrate(transaction.connection)
        if _needs_recount(transaction):
            _rebuild(transaction, workers, "db upgrade", None)
    if found < schema.FORMAT and erasure.is_pending(database):
        erasure.finish(database)
    return found, schema.FORMAT


def _needs_recount(transaction: Transaction) -> bool:
    """Return whether the store was counted with another version of a unit, or folded labels differently.

    Both happen when a store was written by a Python with another version of Unicode.
    """
    with suppress(StoreError):  # If a unit is not installed here, the next update recounts its schemes.
        schemes = models.schemes(transaction)
        stale = [row for row in schemes if row.version != models.scheme_of(transaction, row).unit.version]
        refolded = [row for row in categories.in_order(transaction) if row.folded != label_key(row.name)]
        return bool(stale or refolded)
    return False
