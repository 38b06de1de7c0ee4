"""The bytes of a model file. Every format that has been released must go on opening.

| bytes | are |
| --- | --- |
| 14 | `ngstore model` and a line feed |
| 2 | the format's number, little-endian |
| the rest but 4 | `Facts` and the states, as `packing` writes them |
| 4 | the CRC-32 of all before them |

The states are the counts, the totals, and then the fitted states that `Facts.state_names` names. Format 1 has
no such names: its fitted states are in the order in which the model asks for them.
"""

import os
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ngstore.api import State
from ngstore.errors import InputError
from ngstore.messages import Message
from ngstore.models import packing
from ngstore.models.model import Model

FORMAT = 2
_SIGNATURE = b"ngstore model\n"
_BODY, _CHECKSUM = len(_SIGNATURE) + 2, 4


@dataclass(frozen=True)
class Facts:
    """Everything in a model file that is not an array."""

    spec: str
    revision: int
    #: The release of ngstore that wrote the file, and the result of `versions_of` for its model.
    written_by: str
    versions: dict[str, str]
    categories: list[str]
    sizes: list[int]
    #: The fields of the store's `CorpusStats`, and some of its `ColumnMapping`.
    stats: dict[str, Any]
    mapping: dict[str, Any]
    #: The name of each fitted state. It is None in format 1.
    state_names: list[str] | None = None
    #: The store's decision policy, as `core/policy.py` packs it.
    policy: str | None = None

    def __post_init__(self) -> None:
        names = [self.spec, *self.categories, *self.versions, *self.versions.values()]
        if not isinstance(self.categories, list) or not all(isinstance(name, str) for name in names):
            raise ValueError("a name is not text")
        if not 0 < len(set(self.categories)) == len(self.categories) == len(self.sizes):
            raise ValueError("the categories are not distinct, with a size each")
        counts = [self.revision, self.stats["documents"], self.stats["multilabel"], *self.sizes]
        if not all(type(count) is int and 0 <= count < 2**53 for count in counts) or min(self.sizes) < 1:
            raise ValueError("a number of documents or revisions is not a count")


def versions_of(model: Model) -> dict[str, str]:
    """Return the plugins' versions that must be the same where the file is read.

    ngstore's own classifiers, measures and smoothers are not listed, because the format covers them.
    """
    # Units and encoders say when their results change, so a new release of their package may still do.
    others = [
        plugin
        for plugin in model.plugins
        if plugin.package != "ngstore" and plugin.kind not in ("unit", "encoder")
    ]
    return (
        {f"the unit '{unit.name}' {unit.variant}".strip(): unit.version for unit in model.units}
        | {f"the encoder '{e.name}' {e.variant}".strip(): e.version for e in model.encoders}
        | {
            f"the {p.kind} '{p.name}'": f"{p.package} {p.version}" if p.package else f"code {p.code}"
            for p in others
        }
    )


def encoded(facts: Facts, states: Sequence[State]) -> list[bytes]:
    """Return the parts of a model file, in order."""
    head, body = _SIGNATURE + FORMAT.to_bytes(2, "little"), packing.pack(states, vars(facts))
    return [head, body, zlib.crc32(body, zlib.crc32(head)).to_bytes(_CHECKSUM, "little")]


def read(path: str | os.PathLike[str]) -> tuple[Facts, list[packing.Packed]]:
    """Read the whole file into memory. If it were mapped, writing into it would crash the process."""
    try:
        with open(path, "rb") as file:
            head = file.read(_BODY)
            if not head.startswith(_SIGNATURE):
                message = f"{path} is not a model file"
                if head.startswith(b"SQLite"):
                    message = Message(
                        "{cause}: it is a database, and a store goes in {option.db}", cause=message
                    )
                raise _refusal(message, "not_a_model_file")
            file.seek(0)
            content = np.fromfile(file, np.uint8).data
    except OSError as error:
        raise _refusal(f"cannot read {path}: {error.strerror}", "unreadable") from None
    if (found := int.from_bytes(head[len(_SIGNATURE) :], "little")) > FORMAT:
        message = f"{path} has format {found}, newer than this ngstore's {FORMAT}: upgrade ngstore"
        raise _refusal(message, "newer_format")
    if zlib.crc32(content[:-_CHECKSUM]) != int.from_bytes(content[-_CHECKSUM:], "little"):
        raise damaged(path, "its checksum is wrong, so it has been cut short or changed")
    try:
        states, facts = packing.unpack(content[_BODY:-_CHECKSUM])
        return Facts(**facts), states
    except packing.DAMAGE as error:
        raise damaged(path, str(error)) from None


def damaged(path: str | os.PathLike[str], cause: str) -> InputError:
    return _refusal(f"{path} is damaged: {cause}. Copy or export it again", "damaged")


def _refusal(message: str, code: str) -> InputError:
    return InputError(message, code=code, parameter="model_file")
