"""Creating and upgrading a store. Importing Alembic is slow, so nothing else does."""

from collections.abc import Callable
from importlib import resources

from alembic import command
from alembic.config import Config

from ngstore.storage import schema
from ngstore.storage.backends.base import Database, Transaction


def configuration() -> Config:
    config = Config()
    config.set_main_option("script_location", str(resources.files("ngstore.migrations")).replace("%", "%%"))
    return config


def migrate(transaction: Transaction) -> None:
    """Apply what is missing, inside the caller's transaction."""
    if not transaction.connection.in_transaction():
        transaction.connection.begin()  # or Alembic would begin one of its own, and commit it
    config = configuration()
    config.attributes.update(connection=transaction.connection, version_table=schema.VERSION_TABLE)
    command.upgrade(config, "head")


def upgrade(database: Database, finish: Callable[[Transaction], None]) -> tuple[str, str]:
    """The store's format before and after. `finish` does the part that needs today's code."""
    with database.transaction("write") as transaction:
        found = database.format(transaction)
        if found is None:
            raise database.missing()
        if found > schema.FORMAT:
            raise database.too_new(found)
        if found < schema.FORMAT:
            with transaction.keeping_grants():
                migrate(transaction)
        finish(transaction)
    return found, schema.FORMAT
