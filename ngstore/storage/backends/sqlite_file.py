"""A store's file, and the locks that keep other processes and other users from harming it.

The database file itself is opened here only by a user who cannot write it: closing any descriptor of a file
drops all the locks that SQLite holds on it in this process.
"""

import os
import struct
import sys
import time
from collections.abc import Hashable, Iterator
from contextlib import contextmanager, suppress
from itertools import cycle
from pathlib import Path
from typing import NamedTuple

if sys.platform == "win32":
    import msvcrt
else:
    import fcntl

#: The bytes that every connection locks for reading, and that the last one to close must lock for writing.
_SHARED_LOCK_START, _SHARED_LOCK_LENGTH = 0x40000002, 510
#: Windows lets no one else read or write locked bytes, so these lie far beyond the end of any log.
_WINDOWS_LOCK_START, _WINDOWS_LOCK_LENGTH = 1 << 40, 64


class FileVersion(NamedTuple):
    device: int
    inode: int
    size: int
    modified: int

    @property
    def identity(self) -> tuple[int, int]:
        """What `mv` and `rm` change, and writing does not."""
        return self.device, self.inode


class SqliteFile:
    def __init__(self, path: Path) -> None:
        #: Links are followed anew for each transaction, since a link may be pointed at another store.
        self.path = Path(os.path.realpath(path))
        self._log = f"{self.path}-wal"

    def version(self) -> FileVersion | None:
        try:
            found = self.path.stat()
        except OSError:
            return None
        return FileVersion(found.st_dev, found.st_ino, found.st_size, found.st_mtime_ns)

    def settled_version(self) -> Hashable:
        """Equal at two moments only if nothing was committed between them. None if that cannot be known."""
        if self.log_size() or not self.path.is_file():
            return None
        found = self.path.stat()
        # A second change within one tick of the file system's clock would leave the times as they are.
        tick = 0.1 if found.st_mtime_ns % 10**9 else 2
        settled = time.time() - max(found.st_mtime, found.st_ctime) > tick
        return (found.st_dev, found.st_ino, found.st_mtime_ns, found.st_ctime_ns) if settled else None

    def log_size(self) -> int | None:
        """The bytes in the write-ahead log, or None if there is none."""
        try:
            return os.path.getsize(self._log)
        except OSError:
            return None

    def is_writable(self) -> bool:
        """A writer also makes the log beside the file."""
        effective = os.access in os.supports_effective_ids
        places = [self.path.parent, *filter(os.path.exists, [self.path])]
        return all(os.access(place, os.W_OK, effective_ids=effective) for place in places)

    @contextmanager
    def read_only_access(self) -> Iterator[str]:
        """The URI parameters with which a user who cannot write reads safely, until the block ends.

        Such a user must not create a log, which the owner could not write. Where there is none, the file is
        opened as immutable, and two locks make that true: they hold off every checkpoint.
        """
        with _flock(self.path.parent, exclusive=False), _connection_lock(self.path):
            log_size = self.log_size()
            in_use = log_size or (log_size == 0 and os.path.exists(f"{self.path}-shm"))
            yield "mode=ro&readonly_shm=1" if in_use else "immutable=1"

    @contextmanager
    def writer_lock(self) -> Iterator[None]:
        """Held for every write. See `checkpoint_lock`."""
        with _flock(self._log, exclusive=False):
            yield

    @contextmanager
    def checkpoint_lock(self) -> Iterator[bool]:
        """Whether the log may be copied into the file now.

        Before SQLite 3.51.3, a checkpoint that runs beside another connection's write can lose commits
        (sqlite.org/wal.html, "The WAL-Reset Bug"). SQLite's own write lock does not prevent that: a
        checkpoint that cannot get it goes on without it.
        """
        # No immutable reader can begin while there is a log, so one look is enough.
        with _flock(self.path.parent, exclusive=True) as no_immutable_reader:
            pass
        with _flock(self._log, exclusive=True) as no_writer:
            yield no_immutable_reader and no_writer


@contextmanager
def _flock(path: Path | str, *, exclusive: bool) -> Iterator[bool]:
    """False if another holds it. A shared lock is waited for, and an exclusive one is not."""
    if not os.access(path, os.R_OK) or (sys.platform == "win32" and os.path.isdir(path)):
        yield True
        return
    descriptor = os.open(path, os.O_RDONLY)
    try:
        with _lock(descriptor, exclusive=exclusive) as free:
            yield free
    finally:
        os.close(descriptor)


if sys.platform == "win32":

    @contextmanager
    def _lock(descriptor: int, *, exclusive: bool) -> Iterator[bool]:
        """Lock a whole range of bytes, or any one of them as a shared lock, which `msvcrt` lacks."""
        length = _WINDOWS_LOCK_LENGTH if exclusive else 1
        for offset in cycle(range(_WINDOWS_LOCK_LENGTH)):
            os.lseek(descriptor, _WINDOWS_LOCK_START + offset, os.SEEK_SET)
            with suppress(PermissionError):  # another holds it
                msvcrt.locking(descriptor, msvcrt.LK_NBLCK, length)
                break
            if exclusive:
                yield False
                return
            time.sleep(0.005)
        try:
            yield True
        finally:
            msvcrt.locking(descriptor, msvcrt.LK_UNLCK, length)

else:

    @contextmanager
    def _lock(descriptor: int, *, exclusive: bool) -> Iterator[bool]:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB if exclusive else fcntl.LOCK_SH)
            free = True
        except OSError as error:
            free = not isinstance(error, BlockingIOError)  # some file systems have no such locks
        try:
            yield free
        finally:
            with suppress(OSError):
                fcntl.flock(descriptor, fcntl.LOCK_UN)  # closing is not enough if a forked worker has it too


@contextmanager
def _connection_lock(path: Path) -> Iterator[None]:
    """Count as an open connection, so that no other takes itself for the last and checkpoints on closing."""
    if sys.platform != "linux" or not os.access(path, os.R_OK):
        yield
        return
    with path.open("rb") as file:
        lock = struct.pack("hhqqi", fcntl.F_RDLCK, os.SEEK_SET, _SHARED_LOCK_START, _SHARED_LOCK_LENGTH, 0)
        fcntl.fcntl(file, fcntl.F_OFD_SETLKW, lock)
        yield
