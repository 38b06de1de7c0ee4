"""The files below a folder, and the ids that they get."""

import os
from collections.abc import Iterator
from pathlib import Path

from ngstore.documents import digest

_SYSTEM_NAMES = frozenset(
    {"thumbs.db", "ehthumbs.db", "desktop.ini", "icon\r", "__macosx", "$recycle.bin", "@eadir", "lost+found"}
    | {"system volume information"}
)


def folder_tag(root: Path) -> str:
    """Tells apart two folders of the same name. `root` is absolute and resolved."""
    return f"{root.name}-{digest(os.fsencode(root).decode(errors='backslashreplace'))[:6]}"


def files_below(folder: Path, above: tuple[Path, ...] = ()) -> Iterator[Path | OSError]:
    """Files in the order of their names. A folder that cannot be listed is yielded as its error."""
    resolved = folder.resolve()
    # A link back to a folder above would never end.
    if resolved in above:
        return
    try:
        names = sorted(os.listdir(folder))
    except OSError as error:
        yield error
        return
    for name in names:
        if _is_left_out(name):
            continue
        path = folder / name
        if os.path.isdir(path):
            yield from files_below(path, (*above, resolved))
        # Opening a pipe or a socket would wait for ever. A broken link is kept, to be reported.
        elif os.path.isfile(path) or not os.path.exists(path):
            yield path


def _is_left_out(name: str) -> bool:
    """Hidden files, system files, Office's lock files and editors' backups."""
    return name.startswith((".", "~$")) or name.endswith("~") or name.lower() in _SYSTEM_NAMES
