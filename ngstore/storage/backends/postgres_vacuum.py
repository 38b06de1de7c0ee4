"""A VACUUM FULL of a Postgres store that verifies that no deleted row reached the new files."""

import time
from typing import Any

from psycopg import sql

from ngstore.errors import StoreError

#: How long to wait for older transactions to end.
_GRACE_SECONDS = 5

_TABLES = """
    FROM pg_class AS c JOIN pg_namespace AS n ON n.oid = c.relnamespace
    WHERE n.nspname = %(schema)s AND c.relkind = 'r'"""
# Deleted rows are kept for an older reader in this database, and for an older writer in any database.
_OLDER_SESSIONS = """
    SELECT pid FROM pg_stat_activity
    WHERE pid <> pg_backend_pid() AND backend_type IS DISTINCT FROM 'autovacuum worker'
    AND greatest(age(backend_xid), CASE WHEN datname = current_database() THEN age(backend_xmin) END)
        >= age(%(xid)s::xid)"""


def vacuum(raw: Any, schema: str, wait: float) -> None:
    """Rewrite the store's tables, and raise an error if deleted rows may remain in their files.

    The checks are needed because VACUUM FULL only warns when it skips a table, and silently keeps rows that
    another transaction may still see.
    """
    revisions = sql.Identifier(schema, "_revisions").as_string(raw)
    # Find the transaction that made the last revision. If its id has wrapped, no session can be older.
    (xid,) = raw.execute(
        f"SELECT (SELECT xmin::text FROM {revisions} WHERE age(xmin) >= 0 ORDER BY id DESC LIMIT 1)"
    ).fetchone()
    values = {"schema": schema, "xid": xid}

    deadline = time.monotonic() + min(wait, _GRACE_SECONDS)
    while sessions := [str(pid) for (pid,) in raw.execute(_OLDER_SESSIONS, values)]:
        if time.monotonic() >= deadline:
            raise StoreError(
                f"removed text must stay in the server's files while an older transaction is open (process "
                f"{', '.join(sessions)}): compact again once it has ended"
            )
        time.sleep(0.05)

    files = dict(raw.execute(f"SELECT relname, relfilenode {_TABLES}", values).fetchall())
    tables = sql.SQL(", ").join(sql.Identifier(schema, table) for table in files)
    raw.execute(sql.SQL("VACUUM FULL {}").format(tables))

    # A rewrite records the oldest transaction whose deletions it had to keep.
    rewritten = (
        f"SELECT relname, relfilenode, relowner::regrole, age(relfrozenxid) >= age(%(xid)s::xid) {_TABLES}"
    )
    for table, file, owner, kept_rows in raw.execute(rewritten, values).fetchall():
        if file == files[table]:
            message = f"removed text may still be in the server's files: compact as their owner, {owner}"
            raise StoreError(message)
        if kept_rows:
            raise StoreError(
                "removed text may still be in the server's files: an open or prepared transaction, a "
                "replication slot or a standby still needs it. Compact again once that has moved on."
            )
