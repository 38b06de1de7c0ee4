"""Copying a whole store to another database, of either kind."""

from sqlalchemy import Table, select, tuple_

from ngstore.errors import StoreError
from ngstore.progress import task
from ngstore.storage import schema
from ngstore.storage.backends.base import Database, Transaction

_PAGE_ROWS = {schema.documents.name: 500, schema.document_profiles.name: 5_000}


def copy(original: Database, target: Database) -> None:
    """One revision, in one transaction. The cache is left behind."""
    tables = [table for table in schema.metadata.tables.values() if table is not schema.cache]
    with original.reading() as reader:
        target.reserve(original.file_mode())
        with target.writing(create=True) as writer, task("Copying", len(tables)) as advance:
            if not writer.created:
                raise StoreError(
                    f"there is already a store at {target.name}; a copy never overwrites one",
                    parameter="target",
                )
            writer.run(schema.state.delete())
            for table in tables:
                _copy_table(reader, writer, table)
                advance(1)
            writer.analyze()


def _copy_table(reader: Transaction, writer: Transaction, table: Table) -> None:
    key = list(table.primary_key)
    if not key:
        writer.insert_values(table, map(tuple, reader.run(select(table))))
        return
    query = page = select(table).order_by(*key).limit(_PAGE_ROWS.get(table.name, 100_000))
    while rows := reader.run(page).all():
        writer.insert_values(table, map(tuple, rows))
        page = query.where(tuple_(*key) > tuple(rows[-1]._mapping[column] for column in key))
