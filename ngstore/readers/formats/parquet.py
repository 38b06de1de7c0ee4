"""Parquet files, a batch of rows at a time."""

import json
from contextlib import suppress
from itertools import count
from typing import Any

from ngstore.readers.plugin import InputFile, reader
from ngstore.readers.rows import BadFileError, ColumnError, Row, Rows
from ngstore.readers.streams import check_expansion
from ngstore.readers.tables import distinct

_BATCH_ROWS, _BUFFER_BYTES = 1_000, 1 << 20


@reader(suffixes=(".parquet", ".pq"), signature=rb"PAR1[\0-\x1f]")
def parquet(file: InputFile) -> Rows:
    """A Parquet table."""
    try:
        import pyarrow as pa
        from pyarrow.parquet import ParquetFile
    except ImportError:
        raise ColumnError("Parquet needs pyarrow: pip install pyarrow") from None

    stream, numbers = file.seekable(), count(1)
    try:
        table = ParquetFile(stream, buffer_size=_BUFFER_BYTES, pre_buffer=False)
        groups = map(table.metadata.row_group, range(table.num_row_groups))
        check_expansion(stream.seek(0, 2), sum(group.total_byte_size for group in groups))
        names, classes = distinct(table.schema_arrow.names), _class_names(table.schema_arrow.metadata)
        file.rules.require(file.rules.with_paths(names))  # even if there is no row
        for batch in table.iter_batches(_BATCH_ROWS, use_threads=False):
            # Python's own times hold no nanoseconds.
            columns = [
                x.cast(pa.string()) if getattr(x.type, "unit", "") == "ns" else x for x in batch.columns
            ]
            for cells in zip(*(column.to_pylist(maps_as_pydicts="lossy") for column in columns), strict=True):
                values = dict(zip(names, cells, strict=True))
                values |= {name: _named(values[name], classes[name]) for name in classes.keys() & values}
                yield Row(values, f"row {next(numbers)}")
    except (pa.ArrowException, OSError, UnicodeDecodeError) as error:
        raise BadFileError(f"it cannot be read as Parquet ({error})") from None


def _class_names(metadata: dict[bytes, bytes] | None) -> dict[str, dict[int, str]]:
    """Hugging Face's datasets hold numbers for labels, and their names in the file's footer."""
    found = {}
    with suppress(KeyError, TypeError, ValueError, AttributeError):
        for column, feature in json.loads((metadata or {})[b"huggingface"])["info"]["features"].items():
            inner = feature[0] if isinstance(feature, list) else feature.get("feature", feature)
            if isinstance(inner, dict) and inner.get("_type") == "ClassLabel":
                found[column] = dict(enumerate(inner["names"]))
    return found


def _named(value: Any, names: dict[int, str]) -> Any:
    """-1 stands for a label that is withheld."""
    if isinstance(value, list):
        return [_named(item, names) for item in value]
    return None if value == -1 else names.get(value, value)
