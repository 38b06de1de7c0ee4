"""Zip and tar files as trees. Nothing is unpacked to disk, and symbolic links are left out."""

import io
import lzma
import stat
import tarfile
import zipfile
import zlib
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any, Self

from ngstore.readers.folders import Opener, Parts, Tree
from ngstore.readers.plugin import InputFile
from ngstore.readers.rows import BadFileError
from ngstore.readers.streams import ChunkFile, Expansion, byte_chunks, check_expansion

MAX_PATH_DEPTH = 100
MAX_PATH_LENGTH = 4096
#: What a folder counts for in the unpacked size, since a short path can name many folders.
_FOLDER_BYTES = 1024
#: A zip file with one of these is a workbook or some other office document.
_OFFICE_MEMBERS = {"[Content_Types].xml", "mimetype"}
_DAMAGE = (zipfile.BadZipFile, tarfile.TarError, zlib.error, lzma.LZMAError, EOFError, NotImplementedError)


def archive_in(file: InputFile) -> Tree | None:
    with damage_reported():
        if file.start.startswith((b"PK\x03\x04", b"PK\x05\x06")):
            archive = zipfile.ZipFile(file.seekable(), metadata_encoding="utf-8")
            return (
                _Zip(archive, _size(file.seekable()))
                if _OFFICE_MEMBERS.isdisjoint(archive.namelist())
                else None
            )
        return (
            _Tar(file.on_disk or file.seekable()) if file.start[257:263] in (b"ustar\0", b"ustar ") else None
        )


class _Archive(Tree):
    def __init__(self, size: int) -> None:
        super().__init__()
        self.expansion, self._size, self._unpacked = Expansion(size), size, 0

    def _list(self, name: str, size: int, *, is_file: bool, is_folder: bool) -> None:
        parts = _parts(name)
        new_folders = {parts[:depth] for depth in range(len(parts) + is_folder)} - self.folders
        self._unpacked += size + _FOLDER_BYTES * len(new_folders)
        check_expansion(self._size, self._unpacked)
        self.folders |= new_folders
        self.files += [parts] * bool(is_file and parts)


class _Zip(_Archive):
    def __init__(self, archive: zipfile.ZipFile, size: int) -> None:
        super().__init__(size)
        self._archive = archive
        for member in archive.infolist():
            is_file = not member.is_dir() and not stat.S_ISLNK(member.external_attr >> 16)
            self._list(member.filename, member.file_size, is_file=is_file, is_folder=member.is_dir())

    def openers(self, wanted: Collection[Parts]) -> Iterator[tuple[Parts, Opener]]:
        members = {_parts(member.filename): member for member in self._archive.infolist()}
        return ((parts, partial(self._open, members[parts])) for parts in sorted(wanted))

    @contextmanager
    def _open(self, member: zipfile.ZipInfo) -> Iterator[Any]:
        if member.flag_bits & 1:
            raise BadFileError("it is protected by a password: unpack the archive first")
        with damage_reported(), self._archive.open(member) as stream:
            yield _Reporting(stream)


class _Tar(_Archive):
    """It is read twice, since what a file's place means depends on the other files."""

    def __init__(self, stream: Any) -> None:
        super().__init__(_size(stream))
        self._stream = stream
        for _, member in self._members():
            self._list(
                member.name, member.size, is_file=member.isfile() or member.islnk(), is_folder=member.isdir()
            )

    def openers(self, wanted: Collection[Parts]) -> Iterator[tuple[Parts, Opener]]:
        with damage_reported():
            for archive, member in self._members():
                if (member.isfile() or member.islnk()) and (parts := _parts(member.name)) in wanted:
                    yield parts, partial(self._open, archive, member)

    def _open(self, archive: tarfile.TarFile, member: tarfile.TarInfo) -> io.BufferedIOBase:
        if member.islnk():
            raise BadFileError("it is a hard link: pack the archive with tar's hard-dereference option")
        return _Reporting(archive.extractfile(member))

    def _members(self) -> Iterator[tuple[tarfile.TarFile, tarfile.TarInfo]]:
        self._stream.seek(0)
        chunks = byte_chunks(self._stream)
        with tarfile.open(
            fileobj=ChunkFile(chunks), mode="r|", encoding="utf-8", tarinfo=_StrictMember
        ) as archive:
            yield from ((archive, member) for member in archive)
        for _ in chunks:  # the checksum comes last
            pass


class _StrictMember(tarfile.TarInfo):
    """`tarfile` takes a damaged or missing header for the end of the archive."""

    @classmethod
    def fromtarfile(cls, archive: tarfile.TarFile) -> Self:
        try:
            return super().fromtarfile(archive)
        except tarfile.HeaderError as error:
            if type(error).__name__ == "EOFHeaderError":
                raise
            raise tarfile.ReadError(str(error)) from None


class _Reporting(io.BufferedIOBase):
    """A member whose damage is bad input, whichever reader meets it."""

    def __init__(self, stream: Any) -> None:
        self._stream = stream

    def read(self, size: int | None = -1) -> bytes:
        with damage_reported():
            return bytes(self._stream.read(size))


@contextmanager
def damage_reported() -> Iterator[None]:
    """Report a failure to unpack something as bad input."""
    try:
        yield
    except _DAMAGE as error:
        raise BadFileError(f"it cannot be unpacked, and may be damaged or cut short ({error})") from None
    except UnicodeDecodeError:
        raise BadFileError(
            "the names of the files in it are not in UTF-8: unpack the archive first"
        ) from None


def _parts(name: str) -> Parts:
    """Split a member's path into names, and refuse one that is too long or too deep."""
    if len(name) <= MAX_PATH_LENGTH:
        parts = tuple(part for part in name.replace("\\", "/").split("/") if part not in ("", "."))
        if len(parts) <= MAX_PATH_DEPTH:
            return parts
    raise BadFileError(
        f"the path that starts {name[:40]!r} is over the limit of {MAX_PATH_DEPTH} levels or "
        f"{MAX_PATH_LENGTH:,} characters for a path in an archive"
    )


def _size(stream: Any) -> int:
    return int(stream.seek(0, io.SEEK_END))
