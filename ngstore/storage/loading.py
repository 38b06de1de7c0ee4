"""Reading a model's counts into memory, with a connection for each scheme if there are threads to spare."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

from ngstore.api import Scheme
from ngstore.storage.backends.base import Database
from ngstore.storage.snapshot import Snapshot


def load(database: Database, snapshot: Snapshot, schemes: Sequence[Scheme], threads: int) -> bool:
    """Read schemes into a snapshot's memory. Return False if one of them is too large."""
    stamp = snapshot.transaction.state.stamp

    def read(scheme: Scheme) -> None:
        with database.reading() as transaction:
            # A thread that sees a newer revision leaves its scheme to the snapshot.
            if transaction.state.stamp == stamp:
                snapshot.load_if_it_fits(scheme, transaction)

    def unread() -> list[Scheme]:
        return [s for s in schemes if snapshot.stored.keeps(s) and s not in snapshot.schemes_in_memory]

    if threads > 1:
        with ThreadPoolExecutor(threads) as pool:
            list(pool.map(read, sorted(unread(), key=snapshot.stored.most_rows, reverse=True)))
    if not all(snapshot.load_if_it_fits(scheme, snapshot.transaction) for scheme in unread()):
        return False
    snapshot.load(schemes)
    return True
