"""What models derive from a revision, kept as plain arrays. Deleting it loses nothing."""

import io
import json
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import select

from ngstore.api import Counts, Ngrams, State, Table
from ngstore.errors import PluginError, StoreError
from ngstore.ngrams.arrays import offsets
from ngstore.storage import schema
from ngstore.storage.backends.base import Database, Transaction

_PART_BYTES = 32_000_000
_cache = schema.cache


def read(transaction: Transaction, key: str) -> State | None:
    parts = select(_cache.c.arrays).where(_cache.c.fingerprint == key).order_by(_cache.c.part)
    packed = b"".join(transaction.run(parts).scalars())
    try:
        return unpack(packed) if packed else None
    except (ValueError, KeyError, EOFError, TypeError):
        return None  # damaged, so computed again


def write(database: Database, stamp: str, states: Mapping[str, State], *, wait: bool = False) -> None:
    """Dropped if the store has moved past `stamp`; without `wait`, also if it is busy or read-only."""
    if not states:
        return
    packed = {key: pack(state) for key, state in states.items()}
    try:
        with database.writing(wait=wait) as transaction:
            if transaction.state.stamp == stamp:
                transaction.delete(_cache.c.fingerprint, packed)
                transaction.insert(_cache, (row for key, data in packed.items() for row in _parts(key, data)))
    except StoreError:
        if wait:
            raise


def _parts(key: str, data: bytes) -> Iterator[tuple[str, int, bytes]]:
    for part, first in enumerate(range(0, len(data), _PART_BYTES)):
        yield key, part, data[first : first + _PART_BYTES]


def pack(state: State) -> bytes:
    """A JSON header and then the arrays, each in numpy's own format."""
    header: dict[str, Any] = {}
    arrays: list[NDArray[Any]] = []
    for name, value in state.items():
        if not isinstance(value, Table):
            header[name] = None
            arrays.append(np.asarray(value))
            continue
        ngrams = value.ngrams.tidied()
        is_counts = isinstance(value, Counts)
        header[name] = [ngrams.kind, list(ngrams.words), value.width, is_counts]
        arrays += [*map(_narrowed, (ngrams.tokens, value.row_lengths, value.columns)), value.values]
        arrays += [value.documents] if isinstance(value, Counts) else []
    file = io.BytesIO()
    file.write(json.dumps(header).encode() + b"\n")
    for array in arrays:
        if array.dtype.hasobject:
            raise PluginError("a classifier may cache only arrays of numbers or strings, and tables")
        np.save(file, array, allow_pickle=False)
    return file.getvalue()


def unpack(packed: bytes) -> State:
    file = io.BytesIO(packed)

    def array() -> NDArray[Any]:
        return np.lib.format.read_array(file, allow_pickle=False)

    state: dict[str, NDArray[Any] | Table] = {}
    for name, shape in json.loads(file.readline()).items():
        if shape is None:
            state[name] = array()
            continue
        kind, words, width, is_counts = shape
        ngrams = Ngrams(kind, array().astype(np.uint32), words)
        parts = ngrams, width, offsets(array().astype(np.int64)), array().astype(np.int32), array()
        state[name] = Counts(*parts, array()) if is_counts else Table(*parts)
    return state


def _narrowed(numbers: NDArray[Any]) -> NDArray[Any]:
    return numbers.astype(np.min_scalar_type(int(numbers.max(initial=0))))
