"""Schema migration. Alembic is slow to import, so it is imported only when a migration runs."""

from importlib import resources
from pathlib import Path

from sqlalchemy import Connection

from ngstore.storage import schema

FOLDER = str(resources.files("ngstore.migrations"))
STATEMENT_END = ";\n"


def create_tables(connection: Connection) -> None:
    """Create the tables of a new store inside the caller's transaction.

    For SQLite, what the migrations make is recorded as a script, which runs many times faster than they do.
    """
    script = new_store_script()
    if connection.dialect.name != "sqlite" or not script.exists():
        migrate(connection)
        return
    # The driver's `executescript` would commit the transaction.
    for statement in script.read_text("utf-8").split(STATEMENT_END)[:-1]:
        connection.exec_driver_sql(statement)


def new_store_script() -> Path:
    """Return the path of the script that makes an SQLite store of the present format."""
    return Path(FOLDER, f"new-{schema.FORMAT}.sql")


def migrate(connection: Connection) -> None:
    """Apply the pending migrations inside the caller's transaction."""
    from alembic import command
    from alembic.config import Config

    if not connection.in_transaction():
        connection.begin()  # Otherwise Alembic would begin its own transaction and commit it.
    config = Config()
    config.set_main_option("script_location", FOLDER.replace("%", "%%"))
    config.attributes.update(connection=connection, version_table=schema.VERSION_TABLE)
    command.upgrade(config, "head")
