"""Packing named arrays and tables into bytes, and unpacking them without a copy. Nothing is pickled.

The bytes are the length of a JSON header, the header, and then the arrays that it describes. Each part begins
at a multiple of 8. Model files hold this form, so a change to it needs a new model file format.
"""

import json
from collections.abc import Mapping, Sequence
from math import prod
from typing import Any

import numpy as np
from numpy.lib.format import descr_to_dtype, dtype_to_descr
from numpy.typing import NDArray

from ngstore.api import State, Table
from ngstore.errors import PluginError
from ngstore.ngrams.index import Index, Lexicon
from ngstore.ngrams.packed import PackedTable

Packed = Mapping[str, NDArray[Any] | PackedTable]

#: The exceptions that reading damaged bytes may raise.
DAMAGE = (
    ValueError,
    KeyError,
    IndexError,
    TypeError,
    AttributeError,
    OverflowError,
    RecursionError,
    SyntaxError,
)
_ALIGNMENT = 8


def pack(states: Sequence[State], facts: object = None) -> bytes:
    """Pack states into bytes, together with `facts`, which is anything that JSON can hold."""
    body, lexicons = bytearray(), list[list[str]]()

    def append_array(array: NDArray[Any]) -> list[Any]:
        if array.dtype.hasobject:
            raise PluginError("a classifier may cache only arrays of numbers or strings, and tables")
        start = len(body)
        body.extend(array.tobytes() + bytes(-array.nbytes % _ALIGNMENT))
        return [start, dtype_to_descr(array.dtype), array.shape]

    def append_value(value: NDArray[Any] | Table) -> object:
        if not isinstance(value, Table):
            return append_array(np.asarray(value))
        table = PackedTable.of(value)
        index = table.index
        if (words := list(index.words)) not in lexicons:
            lexicons.append(words)
        return {
            "kind": table.kind,
            "n": index.n,
            "width": int(table.width),
            "lexicon": lexicons.index(words),
            "types": table.types,
            "arrays": [
                append_array(array) for array in (index.alphabet, index.keys, table.starts, *table.entries)
            ],
        }

    contents = [{name: append_value(value) for name, value in state.items()} for state in states]
    header = json.dumps(
        {"facts": facts, "states": contents, "lexicons": lexicons}, separators=(",", ":")
    ).encode()
    header += b" " * (-len(header) % _ALIGNMENT)
    return b"".join([len(header).to_bytes(_ALIGNMENT, "little"), header, body])


def unpack(buffer: memoryview) -> tuple[list[Packed], Any]:
    """Return the states and the facts that `pack` wrote. The arrays are views of `buffer`."""
    end = _ALIGNMENT + int.from_bytes(buffer[:_ALIGNMENT], "little")
    header, body = json.loads(bytes(buffer[_ALIGNMENT:end])), buffer[end:]
    lexicons = list(map(Lexicon, header["lexicons"]))
    for words in lexicons:
        "".join(words)  # This is the quickest way to raise `TypeError` if any word is not a string.

    def array(start: int, kind: Any, shape: list[int]) -> NDArray[Any]:
        if (end + start) % _ALIGNMENT or min(shape, default=0) < 0:
            raise ValueError("an array has a wrong offset or shape")
        return np.frombuffer(body, descr_to_dtype(kind), prod(shape), start).reshape(shape)

    def value(described: Any) -> NDArray[Any] | PackedTable:
        if isinstance(described, list):
            return array(*described)
        alphabet, keys, starts, *entries = (array(*place) for place in described["arrays"])
        index = Index(described["n"], alphabet, lexicons[described["lexicon"]], keys)
        table = PackedTable(described["kind"], index, described["width"], starts, entries, described["types"])
        table.check()
        return table

    return [{name: value(x) for name, x in state.items()} for state in header["states"]], header["facts"]


def unpacked(state: Packed) -> State:
    """Return a state with each of its packed tables expanded to a `Table`."""
    return {name: x.unpacked() if isinstance(x, PackedTable) else x for name, x in state.items()}
