"""Copying of a whole store to another SQLite or Postgres database."""

from sqlalchemy import Table, select, tuple_

from ngstore.core.labelling import Origin
from ngstore.errors import StoreError
from ngstore.runtime.progress import task
from ngstore.storage import schema
from ngstore.storage.backends.base import Database, Transaction, to_json
from ngstore.storage.schema import StateRow
from ngstore.storage.tables import documents

_PAGE_ROWS = {schema.documents.name: 500, schema.document_profiles.name: 5_000, schema.vectors.name: 5_000}


def copy(original: Database, target: Database) -> None:
    """Copy the current revision, without the cache and the leases, to a new store in one transaction."""
    tables = [
        table for table in schema.metadata.tables.values() if table not in (schema.cache, schema.leases)
    ]
    with original.reading() as reader:
        target.reserve(original.file_mode())
        with target.writing(create=True) as writer, task("Copying", len(tables)) as advance:
            if not writer.created:
                message = f"there is already a store at {target.name}; a copy never overwrites one"
                raise StoreError(message, parameter="target")
            identity = writer.state.identity
            writer.run(schema.state.delete())
            for table in tables:
                _copy_table(reader, writer, table)
                advance(1)
            _mark_as_copied(writer, reader.state, identity)
            writer.analyze()


def _mark_as_copied(writer: Transaction, original: StateRow, identity: str | None) -> None:
    """Give the copy its own identity, and mark it as a mirror that the original's exports can update."""
    tag = Origin(original.identity or "", original.revision).tag
    for table in (schema.aliases, schema.tombstones):
        writer.run(table.update().values(copied_from=tag))
    corrected_or_waiting = schema.documents.c.corrected.is_not(None) | documents.IS_WAITING
    writer.run(schema.documents.update().where(corrected_or_waiting).values(copied_from=tag))
    sources = to_json({original.identity: list(documents.sources(writer))})
    writer.set_state(identity=identity, mirror_of=original.identity, exported_sources=sources)


def _copy_table(reader: Transaction, writer: Transaction, table: Table) -> None:
    """Copy a table's rows in pages, ordered by the primary key."""
    key = list(table.primary_key)
    if not key:
        writer.insert_values(table, map(tuple, reader.run(select(table))))
        return
    query = page = select(table).order_by(*key).limit(_PAGE_ROWS.get(table.name, 100_000))
    while rows := reader.run(page).all():
        writer.insert_values(table, map(tuple, rows))
        page = query.where(tuple_(*key) > tuple(rows[-1]._mapping[column] for column in key))
