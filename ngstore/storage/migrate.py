"""Running the migrations. Importing Alembic is slow, so it waits until one is needed."""

from importlib import resources

from sqlalchemy import Connection

from ngstore.storage import schema

FOLDER = str(resources.files("ngstore.migrations"))


def migrate(connection: Connection) -> None:
    """Apply what is missing, inside the caller's transaction."""
    from alembic import command
    from alembic.config import Config

    if not connection.in_transaction():
        connection.begin()  # or Alembic would begin one of its own, and commit it
    config = Config()
    config.set_main_option("script_location", FOLDER.replace("%", "%%"))
    config.attributes.update(connection=connection, version_table=schema.VERSION_TABLE)
    command.upgrade(config, "head")
