"""Record the SQL that makes a new SQLite store. Run this file after adding or changing a migration."""

from sqlalchemy import create_engine

from ngstore.storage import migrate


def recorded() -> str:
    """Run the migrations on an empty database, and return the statements that recreate the result."""
    engine = create_engine("sqlite://")
    with engine.connect() as connection:
        migrate.migrate(connection)
        raw = connection.connection.driver_connection
        created = raw.execute("SELECT sql FROM sqlite_master WHERE sql IS NOT NULL ORDER BY rowid")
        statements = [sql for (sql,) in created]
        statements += [line.removesuffix(";") for line in raw.iterdump() if line.startswith("INSERT")]
        [(identity,)] = raw.execute("SELECT identity FROM _state")
    engine.dispose()
    # Each store must draw an identity of its own.
    statements = [sql.replace(f"'{identity}'", "lower(hex(randomblob(8)))") for sql in statements]
    heading = "-- Written by tests/storage/new_store.py from the migrations. Do not edit it.\n"
    return heading + migrate.STATEMENT_END.join(statements) + migrate.STATEMENT_END


if __name__ == "__main__":
    for old in migrate.new_store_script().parent.glob("new-*.sql"):
        old.unlink()
    migrate.new_store_script().write_text(recorded(), "utf-8")
