"""Reading ngstore's entry points from the packages that are installed in folders on `sys.path`.

`importlib.metadata` does the same, but importing it and letting it parse every package's entry points takes a
sixth of the time that a command needs for one answer.
"""

import os
import re
import sys
from collections.abc import Iterator
from functools import reduce
from importlib import import_module
from typing import Any, NamedTuple

_GROUP_PREFIX = "[ngstore."


class EntryPoint(NamedTuple):
    #: The group without its prefix, such as "units".
    group: str
    name: str
    module: str
    #: The names that lead from the module to the object.
    attributes: list[str]
    package: str
    version: str

    def load(self) -> Any:
        """Import the module, and return the object."""
        return reduce(getattr, self.attributes, import_module(self.module))


def installed() -> Iterator[EntryPoint]:
    """Yield the entry points of every package. Of a package that is on the path twice, the first counts."""
    seen = set()
    for folder in _metadata_folders():
        package = re.sub(
            r"[-_.]+", "_", os.path.basename(folder).rpartition(".")[0].partition("-")[0]
        ).lower()
        if package not in seen:
            seen.add(package)
            yield from _declared_in(folder)


def _metadata_folders() -> Iterator[str]:
    for place in sys.path:
        try:
            names = os.listdir(place or ".")
        except OSError:
            continue
        yield from (os.path.join(place, x) for x in names if x.lower().endswith((".dist-info", ".egg-info")))


def _declared_in(folder: str) -> Iterator[EntryPoint]:
    """Yield the entry points in ngstore's groups that one package's metadata declares."""
    declared = _read(folder, "entry_points.txt")
    if _GROUP_PREFIX not in declared:
        return
    facts = _read(folder, "METADATA") or _read(folder, "PKG-INFO")
    package, version = _field(facts, "Name"), _field(facts, "Version")
    group = None
    for line in map(str.strip, declared.splitlines()):
        if line.startswith("[") and line.endswith("]"):
            group = line[len(_GROUP_PREFIX) : -1] if line.startswith(_GROUP_PREFIX) else None
        elif group and "=" in line and not line.startswith(("#", ";")):
            name, _, target = line.partition("=")
            # A target is `module:attribute`, and may be followed by extras in brackets.
            module, _, attribute = "".join(target.partition("[")[0].split()).partition(":")
            attributes = attribute.split(".") if attribute else []
            yield EntryPoint(group, name.strip(), module, attributes, package, version)


def _field(facts: str, name: str) -> str:
    found = re.search(rf"^{name}:(.*)", facts, re.IGNORECASE | re.MULTILINE)
    return found[1].strip() if found else ""


def _read(folder: str, name: str) -> str:
    """Return the text of a file, or an empty string if it cannot be read."""
    try:
        with open(os.path.join(folder, name), "rb", buffering=0) as file:
            return file.read().decode(errors="replace")
    except OSError:
        return ""
