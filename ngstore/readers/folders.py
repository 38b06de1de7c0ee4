"""Lists the files of a folder or an archive, and derives their ids and labels from their paths."""

import io
import os
import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterator
from contextlib import AbstractContextManager
from functools import partial
from itertools import combinations
from pathlib import Path
from typing import NamedTuple

from ngstore.core.documents import digest
from ngstore.readers.streams import Expansion

#: A relative path in a tree, split into its names.
Parts = tuple[str, ...]
Opener = Callable[[], AbstractContextManager[io.BufferedIOBase]]

_SYSTEM_NAMES = frozenset(
    {"thumbs.db", "ehthumbs.db", "desktop.ini", "icon\r", "__macosx", "$recycle.bin", "@eadir", "lost+found"}
    | {"system volume information", "_success"}
)
#: A mail program appends these flags to a message's file name once it has been seen.
_MAILDIR_FLAGS = re.compile(r"[:;!]2,[A-Za-z]*$")
_MAX_FLAGS = 6
#: IMAP's modified UTF-7 (RFC 3501) writes base64 between "&" and "-", and "&-" for an ampersand.
_IMAP_NAME = re.compile(r"(?:[ -%'-~]|&[A-Za-z0-9+,]*-)*")


class Tree(ABC):
    """The files and folders in a folder or an archive."""

    def __init__(self) -> None:
        self.files: list[Parts] = []
        self.folders: set[Parts] = set()
        #: An error for each folder that could not be listed.
        self.errors: list[OSError] = []
        #: The limit on the decompressed size, if the tree is an archive.
        self.expansion: Expansion | None = None

    @abstractmethod
    def openers(self, wanted: Collection[Parts]) -> Iterator[tuple[Parts, Opener]]:
        """Yield each wanted file's path, with a function that opens it.

        Each file must be read before the next is requested, because a tar file is read as a stream.
        """


class Folder(Tree):
    """A folder on disk. Its files are listed in the order of their names."""

    def __init__(self, root: Path) -> None:
        super().__init__()
        self._root = root
        self._walk((), ())

    def openers(self, wanted: Collection[Parts]) -> Iterator[tuple[Parts, Opener]]:
        return ((parts, partial(open, self._root.joinpath(*parts), "rb")) for parts in wanted)  # type: ignore[misc]

    def _walk(self, parts: Parts, above: tuple[Path, ...]) -> None:
        """List a subfolder recursively. `above` holds the resolved paths of the folders that lead to it."""
        folder = self._root.joinpath(*parts)
        if (resolved := folder.resolve()) in above:  # A link to an ancestor would cause an endless loop.
            return
        try:
            names = sorted(os.listdir(folder))
        except OSError as error:
            self.errors.append(error)
            return
        self.folders.add(parts)
        for name in names:
            path = folder / name
            if _is_ignored(name) and not os.path.isdir(path / "cur"):
                continue
            if os.path.isdir(path):
                self._walk((*parts, name), (*above, resolved))
            # Opening a pipe or a socket would wait for ever. A broken link is kept, to be reported.
            elif os.path.isfile(path) or not os.path.exists(path):
                self.files.append((*parts, name))


class Place(NamedTuple):
    """What a file's position in a tree says about its document."""

    #: The path from which the document's id is made.
    path: Parts
    label: str | None
    in_maildir: bool = False

    @property
    def former_label(self) -> str | None:
        """The undecoded name of a Maildir folder, which ngstore 0.2.0 used as the label, if that differs."""
        return self.path[0] if self.in_maildir and self.label not in (None, self.path[0]) else None


def places(tree: Tree, top: Parts = ()) -> dict[Parts, Place]:
    """Return the `Place` of each file below the folder `top` that may be a document.

    A file's label is the name of the first folder below `top`. Maildirs and mbox files count as folders.
    """
    maildirs = {x[:-1] for x in tree.folders if x[-1:] == ("cur",) and (*x[:-1], "new") in tree.folders}
    maildirs |= {x[:-2] for x in tree.files if x[-2:-1] == ("cur",) and _MAILDIR_FLAGS.search(x[-1])}
    found = {}
    for parts in (x for x in tree.files if x[: len(top)] == top):
        path = parts[len(top) :]
        if len(path) > 1 and parts[:-2] in maildirs:
            # Maildir++ begins the names of its folders with a dot. A message keeps its id when it is read.
            box = tuple(name.removeprefix(".") for name in path[:-2])
            if path[-2] in ("cur", "new") and not any(map(_is_ignored, (*box, path[-1]))):
                label = _decoded_imap_name(box[0]) if box else None
                found[parts] = Place((*box, _MAILDIR_FLAGS.sub("", path[-1])), label, True)
        elif parts[:-1] not in maildirs and not any(map(_is_ignored, path)) and not _is_mail_index(path):
            is_filed = len(path) > 1 or "".join(path).endswith(".mbox")  # A mailbox counts as a folder.
            found[parts] = Place(path, path[0].removesuffix(".mbox") if is_filed else None)
    return found


def _decoded_imap_name(name: str) -> str:
    """Decode a Maildir folder's name from modified UTF-7. An invalid name, such as R&D, is unchanged."""

    def decode(run: re.Match[str]) -> str:
        text = f"+{run[1].replace(',', '/')}-".encode().decode("utf-7") if run[1] else "&"
        text.encode()  # This refuses a lone surrogate, which the UTF-7 codec lets through.
        return text

    try:
        return re.sub(r"&(.*?)-", decode, name) if _IMAP_NAME.fullmatch(name) else name
    except UnicodeError:
        return name


def is_trashed(path: str) -> bool:
    """Return whether a file's name has the flag T, by which a Maildir marks a message as deleted."""
    flags = _MAILDIR_FLAGS.search(path)
    return bool(flags and "T" in flags[0])


def former_paths(path: Parts) -> Iterator[Parts]:
    """Yield the paths that a Maildir message may have had, which ngstore 0.1.0 took for its id."""
    *box, _, name = path
    suffix = _MAILDIR_FLAGS.search(name)
    bare = name[: suffix.start()] if suffix else name
    yield (*box, "new", bare)
    if suffix:
        # A message gains flags over time. Only "flagged" and "seen" are commonly taken off again.
        flags = sorted({*suffix[0][3:][:_MAX_FLAGS], "F", "S"})
        for size in range(len(flags) + 1):
            yield from ((*box, "cur", bare + suffix[0][:3] + "".join(x)) for x in combinations(flags, size))


def folder_tag(root: Path) -> str:
    """Return the prefix for the ids of a folder's files, given its resolved absolute path.

    It is the folder's name and a hash of its path, so two folders of the same name get different ids.
    """
    return f"{root.name}-{digest(os.fsencode(root).decode(errors='backslashreplace'))[:6]}"


def _is_ignored(name: str) -> bool:
    """Return whether a name is that of a hidden file, a system file, an Office lock file or a backup."""
    return name.startswith((".", "~$")) or name.endswith("~") or name.lower() in _SYSTEM_NAMES


def _is_mail_index(path: Parts) -> bool:
    """Return whether a file is the index that Apple Mail keeps beside a mailbox."""
    return len(path) > 1 and path[-2].endswith(".mbox") and path[-1] == "table_of_contents"
