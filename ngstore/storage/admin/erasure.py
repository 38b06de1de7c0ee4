"""The last step of an erasure. Deleted rows remain in a database's files until those are rewritten."""

from ngstore.errors import StoreError
from ngstore.messages import Message
from ngstore.runtime.progress import note, task
from ngstore.storage.backends.base import Database
from ngstore.storage.tables import revisions


def compact(database: Database, *, patient: bool = True) -> None:
    """Rewrite the store's files so that they hold no deleted text, and clear the pending erasure.

    With `patient=False`, the call waits only briefly for older transactions to end.
    """
    with task("Compacting"), database.writing() as transaction:
        state = transaction.state
        transaction.rewrite = "patiently" if patient else "at once"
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
    """Compact the store after a committed erasure.

    A failure is reported as a note, because an error would suggest that the erasure had been rolled back.
    """
    try:
        compact(database, patient=False)
    except StoreError as error:
        reason = error.message
        if not isinstance(reason, Message):
            # The erasure has been committed, so it would mislead to say that nothing was changed.
            reason = reason.removesuffix(".").replace(". Nothing was changed", "")
        note(Message("Erasure is pending: {reason}. {command.compact} finishes it.", reason=reason))


def is_pending(database: Database) -> bool:
    """Return whether erased text may still be in the database's files."""
    with database.reading() as transaction:  # Ending a read also tries to empty the log.
        erasure = transaction.state.erasure
    return erasure == "rewrite" or (erasure == "log" and database.has_log())
