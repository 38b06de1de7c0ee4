"""Finishing an erasure. Deleted rows leave stray copies in a database's files until those are rewritten."""

from ngstore.errors import StoreError
from ngstore.runtime.progress import note, task
from ngstore.storage.backends.base import Database
from ngstore.storage.tables import revisions


def compact(database: Database, *, patient: bool = True) -> None:
    """Unless `patient`, it does not wait for older transactions to end."""
    with task("Compacting"), database.writing() as transaction:
        state, transaction.rewrite = transaction.state, "patiently" if patient else "at once"
    if not state.erasure:
        return
    in_log = database.has_log()
    with database.writing() as transaction:
        if revisions.nothing_erased_since(transaction, state.revision, state.stamp):
            transaction.set_state(erasure="log" if in_log else None)
    if in_log:
        note(
            "Erasure is pending: another connection is still using the store. The old text leaves the "
            "file when the last one closes, or with the next ngstore command after it has finished."
        )


def finish(database: Database) -> None:
    """After an erasure that has been committed, and that a failure here must not seem to take back."""
    try:
        compact(database, patient=False)
    except StoreError as error:
        reason = str(error).removesuffix(".").replace(". Nothing was changed", "")
        note(f"Erasure is pending: {reason}. `Store.compact()` finishes it.")


def is_pending(database: Database) -> bool:
    with database.reading() as transaction:  # whose end also tries to empty the log
        erasure = transaction.state.erasure
    return erasure == "rewrite" or (erasure == "log" and database.has_log())
