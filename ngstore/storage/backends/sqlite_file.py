"""A store's SQLite file, and the locks that protect it from other processes and users.

This module opens the database file itself only for a user who cannot write it, because closing any descriptor
of a file drops all the locks that SQLite holds on it in this process.
"""

import os
import stat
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
_EFFECTIVE_IDS = os.access in os.supports_effective_ids


class FileVersion(NamedTuple):
    device: int
    inode: int
    size: int
    modified: int

    @property
    def identity(self) -> tuple[int, int]:
        """The device and inode, which change when the file is replaced but not when it is written."""
        return self.device, self.inode


def settled_version(path: str) -> Hashable:
    """Return a value that changes with every commit to a file, or None if its times cannot show that.

    Every answer from a loaded model asks for it, so it usually makes just two system calls.
    """
    # The log comes first, since a checkpoint moves a commit from there to the file.
    has_commits_in_log = _size(f"{path}-wal")
    try:
        found = os.lstat(path)
        if stat.S_ISLNK(found.st_mode):  # The log is beside the link's target.
            return settled_version(os.path.realpath(path, strict=True))
    except OSError:
        return None
    if has_commits_in_log or not stat.S_ISREG(found.st_mode):
        return None
    # A second change within one tick of the file system's clock would leave the times as they are.
    tick = 0.1 if found.st_mtime_ns % 10**9 else 2
    settled = time.time() - max(found.st_mtime, found.st_ctime) > tick
    return (found.st_dev, found.st_ino, found.st_mtime_ns, found.st_ctime_ns) if settled else None


def _size(log: str) -> int | None:
    try:
        # Usually there is no log, and asking is quicker than catching the error.
        return os.path.getsize(log) if os.access(log, os.F_OK, effective_ids=_EFFECTIVE_IDS) else None
    except OSError:
        return None


class SqliteFile:
    def __init__(self, path: Path) -> None:
        #: Links are followed anew for each transaction, since a link may be pointed at another store.
        self.path = Path(os.path.realpath(path))
        self._log = f"{self.path}-wal"

    def version(self) -> FileVersion | None:
        """Return the file's identity, size and modification time, or None if it is missing."""
        try:
            found = self.path.stat()
        except OSError:
            return None
        return FileVersion(found.st_dev, found.st_ino, found.st_size, found.st_mtime_ns)

    def log_size(self) -> int | None:
        """Return the size of the write-ahead log in bytes, or None if there is no log."""
        return _size(self._log)

    def is_writable(self) -> bool:
        """Return whether this user can write both the file and its folder, where the log is created."""
        places = [self.path.parent, *filter(os.path.exists, [self.path])]
        return all(os.access(place, os.W_OK, effective_ids=_EFFECTIVE_IDS) for place in places)

    @contextmanager
    def read_only_access(self) -> Iterator[str]:
        """Yield the URI parameters with which a user who cannot write may safely read during the block.

        Such a user must not create a log, because the owner could not write to it. If there is no log, the
        file is opened as immutable, and two locks keep it so by preventing every checkpoint.
        """
        with _flock(self.path.parent, exclusive=False), _connection_lock(self.path):
            log_size = self.log_size()
            in_use = log_size or (log_size == 0 and os.path.exists(f"{self.path}-shm"))
            yield "mode=ro&readonly_shm=1" if in_use else "immutable=1"

    @contextmanager
    def writer_lock(self) -> Iterator[None]:
        """Hold the shared lock that prevents checkpoints during a write. See `checkpoint_lock`."""
        with _flock(self._log, exclusive=False):
            yield

    @contextmanager
    def checkpoint_lock(self) -> Iterator[bool]:
        """Try to lock out writers, and yield whether a checkpoint is safe during the block.

        Before SQLite 3.51.3, a checkpoint that runs during another connection's write can lose commits
        (sqlite.org/wal.html, "The WAL-Reset Bug"). SQLite's own write lock does not prevent that, because a
        checkpoint that cannot get the lock continues without it.
        """
        # No immutable reader can begin while there is a log, so a single check is enough.
        with _flock(self.path.parent, exclusive=True) as no_immutable_reader:
            pass
        with _flock(self._log, exclusive=True) as no_writer:
            yield no_immutable_reader and no_writer


@contextmanager
def _flock(path: Path | str, *, exclusive: bool) -> Iterator[bool]:
    """Lock a file or folder, and yield False if someone else holds the lock.

    The call waits for a shared lock, but not for an exclusive one. A path that cannot be locked counts as
    free.
    """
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
            with suppress(PermissionError):  # Another process holds the lock.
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
        """Lock an open file with `flock`, and yield False if someone else holds the lock."""
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB if exclusive else fcntl.LOCK_SH)
            free = True
        except OSError as error:
            free = not isinstance(error, BlockingIOError)  # Some file systems do not support locks.
        try:
            yield free
        finally:
            with suppress(OSError):
                fcntl.flock(descriptor, fcntl.LOCK_UN)  # A forked worker may keep the descriptor open.


@contextmanager
def _connection_lock(path: Path) -> Iterator[None]:
    """Take the lock that every open SQLite connection holds.

    Without it, another connection could conclude that it is the last one, and checkpoint as it closes.
    """
    if sys.platform != "linux" or not os.access(path, os.R_OK):
        yield
        return
    with path.open("rb") as file:
        lock = struct.pack("hhqqi", fcntl.F_RDLCK, os.SEEK_SET, _SHARED_LOCK_START, _SHARED_LOCK_LENGTH, 0)
        fcntl.fcntl(file, fcntl.F_OFD_SETLKW, lock)
        yield
