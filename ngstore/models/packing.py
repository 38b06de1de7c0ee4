"""A model's cached state as bytes, and back. Nothing is pickled."""

import io
import json
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ngstore.api import Counts, Ngrams, State, Table
from ngstore.errors import PluginError
from ngstore.ngrams.arrays import offsets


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
