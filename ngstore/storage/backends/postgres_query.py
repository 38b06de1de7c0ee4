"""Execution of a user's query on Postgres, where a read-only transaction still allows some changes."""

import re
from typing import Any

import psycopg
from psycopg.types.string import TextLoader

from ngstore.errors import InputError
from ngstore.results import Rows
from ngstore.storage.backends.parameters import Parameters, bound, for_psycopg

_READ_ONLY = "the query failed: the store is read-only here"
_FIRST_WORD = re.compile(r"(?:[\s(]|--[^\n\r]*|/\*(?:(?!/\*).)*?\*/)*+(\w*)", re.DOTALL)
#: Only these statements may run. COPY, DO, CALL and PREPARE can have effects that no rollback undoes.
_QUERY_WORDS = {"select", "with", "values", "table", "explain", "show"}

# A superuser's query runs under a reading role, because its functions could write files or end sessions.
_PREPARE = """
    SAVEPOINT query;
    SET LOCAL transaction_read_only = on;
    SELECT set_config('search_path', current_setting('search_path') || ',public', true);
    SELECT set_config('role', 'pg_read_all_data', true) WHERE current_setting('is_superuser') = 'on'"""
_ADVISORY_LOCKS = "SELECT count(*) FROM pg_locks WHERE locktype = 'advisory' AND pid = pg_backend_pid()"


def run_query(raw: Any, statement: str, parameters: Parameters) -> Rows:
    """Run one read-only statement in a savepoint, and then roll the savepoint back.

    The caller's transaction must not have written yet, because any write in it is attributed to the
    statement.
    """
    first = _FIRST_WORD.match(statement)
    if not first or first[1].lower() not in _QUERY_WORDS:
        raise InputError(f"{_READ_ONLY}, so give a SELECT, EXPLAIN or SHOW", parameter="query")
    cursor = raw.cursor()
    cursor.adapters.register_loader("jsonb", TextLoader)
    cursor.adapters.register_loader("json", TextLoader)
    raw.execute(_PREPARE)
    locks = raw.execute(_ADVISORY_LOCKS).fetchone()
    try:
        # A pipeline uses the extended protocol, in which the server takes exactly one statement.
        with raw.pipeline():
            if parameters:
                cursor.execute(for_psycopg(statement, parameters), bound(parameters, infers_types=True))
            else:
                cursor.execute(statement)
        (wrote,) = raw.execute("SELECT pg_current_xact_id_if_assigned() IS NOT NULL").fetchone()
    except (psycopg.errors.ReadOnlySqlTransaction, psycopg.errors.InsufficientPrivilege) as error:
        raise InputError(f"{_READ_ONLY} ({error.diag.message_primary})", parameter="query") from None
    except psycopg.Error as error:
        reason = error.diag.message_primary or str(error)
        is_wrong_type = isinstance(error, psycopg.errors.UndefinedFunction) and re.search(r"\btext\b", reason)
        if is_wrong_type and re.search(r"_at\b", statement):
            reason += ". A column such as created_at is text, and created_at_ts is its timestamp"
        raise InputError(f"the query failed: {reason}", parameter="query") from None
    finally:
        locked = not raw.broken and _released_new_locks(raw, locks)
    if wrote or locked or cursor.description is None:
        raise InputError(_READ_ONLY, parameter="query")
    return Rows((column.name for column in cursor.description), cursor)


def _released_new_locks(raw: Any, before: object) -> bool:
    """Roll the query back, release any advisory locks that it took, and return whether it took any.

    An advisory lock outlives its transaction, and could block every writer.
    """
    raw.execute("ROLLBACK TO SAVEPOINT query")
    if raw.execute(_ADVISORY_LOCKS).fetchone() == before:
        return False
    raw.execute("SELECT pg_advisory_unlock_all()")
    return True
