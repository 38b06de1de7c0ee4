"""Schema migration. Alembic is slow to import, so it is imported only when a migration runs."""

from importlib import resources

from sqlalchemy import Connection

from ngstore.storage import schema

FOLDER = str(resources.files("ngstore.migrations"))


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
