"""Presents zip and tar files as trees. Nothing is unpacked to disk, and symbolic links are left out."""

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
#: Each folder counts as this many unpacked bytes, because a short path can name many folders.
_FOLDER_BYTES = 1024
#: A zip file with one of these is a workbook or some other office document.
_OFFICE_MEMBERS = {"[Content_Types].xml", "mimetype"}
_DAMAGE = (zipfile.BadZipFile, tarfile.TarError, zlib.error, lzma.LZMAError, EOFError, NotImplementedError)


def open_archive(file: InputFile) -> Tree | None:
    """Return the tree in a zip or tar file, or None for any other file, including an office document."""
    with _reporting_damage():
        if file.start.startswith((b"PK\x03\x04", b"PK\x05\x06")):
            archive = zipfile.ZipFile(file.seekable(), metadata_encoding="utf-8")
            if _OFFICE_MEMBERS.isdisjoint(archive.namelist()):
                return _Zip(archive, file.seekable())
        elif file.start[257:263] in (b"ustar\0", b"ustar "):
            return _Tar(file.on_disk or file.seekable())
    return None


class _Archive(Tree):
    """A tree whose declared size is checked against the limit on expansion while it is listed."""

    def __init__(self, stream: Any) -> None:
        super().__init__()
        self._size, self._unpacked = stream.seek(0, io.SEEK_END), 0
        self.expansion = Expansion(self._size)

    def _add_member(self, name: str, size: int, *, is_file: bool, is_folder: bool) -> None:
        """Add a member, and the folders above it, to the listing."""
        parts = _split_path(name)
        new_folders = {parts[:depth] for depth in range(len(parts) + is_folder)} - self.folders
        self._unpacked += size + _FOLDER_BYTES * len(new_folders)
        check_expansion(self._size, self._unpacked)
        self.folders |= new_folders
        if is_file and parts:
            self.files.append(parts)


class _Zip(_Archive):
    """A zip file. Its members are read in the order of their paths."""

    def __init__(self, archive: zipfile.ZipFile, stream: Any) -> None:
        super().__init__(stream)
        self._archive = archive
        for member in archive.infolist():
            is_file = not member.is_dir() and not stat.S_ISLNK(member.external_attr >> 16)
            self._add_member(member.filename, member.file_size, is_file=is_file, is_folder=member.is_dir())

    def openers(self, wanted: Collection[Parts]) -> Iterator[tuple[Parts, Opener]]:
        members = {_split_path(member.filename): member for member in self._archive.infolist()}
        return ((parts, partial(self._open, members[parts])) for parts in sorted(wanted))

    @contextmanager
    def _open(self, member: zipfile.ZipInfo) -> Iterator[Any]:
        """Open a member for reading, and refuse one that is encrypted."""
        if member.flag_bits & 1:
            raise BadFileError("it is protected by a password: unpack the archive first")
        with _reporting_damage(), self._archive.open(member) as stream:
            yield _MemberStream(stream)


class _Tar(_Archive):
    """A tar file.

    It is read once to list it and again for its content, since labels depend on the whole list.
    """

    def __init__(self, stream: Any) -> None:
        super().__init__(stream)
        self._stream = stream
        for _, member in self._members():
            is_file = member.isfile() or member.islnk()
            self._add_member(member.name, member.size, is_file=is_file, is_folder=member.isdir())

    def openers(self, wanted: Collection[Parts]) -> Iterator[tuple[Parts, Opener]]:
        with _reporting_damage():
            for archive, member in self._members():
                if (member.isfile() or member.islnk()) and (parts := _split_path(member.name)) in wanted:
                    yield parts, partial(self._open, archive, member)

    def _open(self, archive: tarfile.TarFile, member: tarfile.TarInfo) -> io.BufferedIOBase:
        """Open the member that the archive has just reached, and refuse a hard link."""
        if member.islnk():
            raise BadFileError("it is a hard link: pack the archive with tar's hard-dereference option")
        return _MemberStream(archive.extractfile(member))

    def _members(self) -> Iterator[tuple[tarfile.TarFile, tarfile.TarInfo]]:
        """Read the archive from its start, and yield each member with the open archive."""
        self._stream.seek(0)
        chunks = byte_chunks(self._stream)
        with tarfile.open(
            fileobj=ChunkFile(chunks), mode="r|", encoding="utf-8", tarinfo=_StrictMember
        ) as archive:
            yield from ((archive, member) for member in archive)
        for _ in chunks:  # Read to the end, where a compressed file has its checksum.
            pass


class _StrictMember(tarfile.TarInfo):
    """A member whose damaged or missing header is an error. `tarfile` would take it for the archive's end."""

    @classmethod
    def fromtarfile(cls, archive: tarfile.TarFile) -> Self:
        try:
            return super().fromtarfile(archive)
        except tarfile.HeaderError as error:
            if type(error).__name__ == "EOFHeaderError":
                raise
            raise tarfile.ReadError(str(error)) from None


class _MemberStream(io.BufferedIOBase):
    """A member's stream that raises `BadFileError` for damage, so that no reader plugin is blamed for it."""

    def __init__(self, stream: Any) -> None:
        self._stream = stream

    def read(self, size: int | None = -1) -> bytes:
        with _reporting_damage():
            return bytes(self._stream.read(size))


@contextmanager
def _reporting_damage() -> Iterator[None]:
    """Turn any failure to unpack an archive into a `BadFileError`."""
    try:
        yield
    except _DAMAGE as error:
        raise BadFileError(f"it cannot be unpacked, and may be damaged or cut short ({error})") from None
    except UnicodeDecodeError:
        raise BadFileError(
            "the names of the files in it are not in UTF-8: unpack the archive first"
        ) from None


def _split_path(name: str) -> Parts:
    """Split a member's path into names, and refuse one that is too long or too deep."""
    if len(name) <= MAX_PATH_LENGTH:
        parts = tuple(part for part in name.replace("\\", "/").split("/") if part not in ("", "."))
        if len(parts) <= MAX_PATH_DEPTH:
            return parts
    raise BadFileError(
        f"the path that starts {name[:40]!r} is over the limit of {MAX_PATH_DEPTH} levels or "
        f"{MAX_PATH_LENGTH:,} characters for a path in an archive"
    )
