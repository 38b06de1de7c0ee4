"""Reads Parquet files, a batch of rows at a time."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any, BinaryIO

from ngstore.api import BadFileError, ColumnError, InputFile, Row, Rows, reader, reading

_BATCH_ROWS, _BUFFER_BYTES = 1_000, 1 << 20
#: Writers stop adding to a dictionary at about 1 MB.
_LARGEST_DICTIONARY = 20_000_000
#: In these encodings, a long value can be repeated at the cost of a few bits.
_REPEATING_ENCODINGS = {"PLAIN_DICTIONARY", "RLE_DICTIONARY", "DELTA_BYTE_ARRAY"}


@reader(suffixes=(".parquet", ".pq"), signature=rb"PAR1[\0-\x1f]")
def parquet(file: InputFile) -> Rows:
    """Read a Parquet table."""
    try:
        import pyarrow as pa
    except ImportError:
        raise ColumnError("Parquet needs pyarrow: pip install pyarrow") from None

    stream = file.seekable()
    try:
        table = _open(stream)
        names = reading.distinct_names(table.schema_arrow.names)
        index_name, index = _range_index(table)
        # The columns are checked even if there is no row.
        file.rules.require(file.rules.with_paths([*names, index_name] if index_name else names))
        rows = reading.arrow_rows(_batches(table, stream), table.schema_arrow, _to_list)
        for position, values in enumerate(rows):
            extra_values = {index_name: index[position]} if index_name else None
            yield Row(values, f"row {position + 1}", extra_values=extra_values)
    except (pa.ArrowException, OSError, UnicodeDecodeError) as error:
        raise BadFileError(f"it cannot be read as Parquet ({error})") from None


def _open(stream: BinaryIO, **settings: Any) -> Any:
    """Open a Parquet file so that it is read through a small buffer."""
    from pyarrow.parquet import ParquetFile

    return ParquetFile(stream, buffer_size=_BUFFER_BYTES, pre_buffer=False, **settings)


def _to_list(column: Any) -> list[Any]:
    """Convert an Arrow column to Python values."""
    if getattr(column.type, "unit", "") == "ns":  # Python's time types cannot hold nanoseconds.
        column = column.cast("string")
    return list(column.to_pylist(maps_as_pydicts="lossy"))


def _range_index(table: Any) -> tuple[str | None, range]:
    """Return the name and the values of a RangeIndex, which pandas keeps only in the footer."""
    with suppress(KeyError, TypeError, ValueError, OverflowError):
        [index] = table.schema_arrow.pandas_metadata["index_columns"]
        values = range(index["start"], index["stop"], index["step"])
        # A tool that filters or splits the rows copies the footer, which then no longer describes them.
        if isinstance(index["name"], str) and len(values) == table.metadata.num_rows:
            return index["name"], values
    return None, range(0)


def _batches(table: Any, stream: BinaryIO) -> Iterator[Any]:
    """Yield the file's record batches, and guard against a decompression bomb.

    The decoded size is estimated from the footer before each row group is read, and is measured after each
    batch. Batches are made smaller where the rows may be long.
    """
    packed = stream.seek(0, 2)
    limit = reading.expansion_limit(packed)
    groups = [table.metadata.row_group(number) for number in range(table.num_row_groups)]
    reading.check_expansion(packed, sum(group.total_byte_size for group in groups))
    decoded = 0
    for number, group in enumerate(groups):
        longest_row, min_size = 1, 0
        for position, column in enumerate(table.schema):
            chunk, is_list = group.column(position), column.max_repetition_level > 0
            min_size += chunk.num_values * max(column.length, 8 if is_list else 1)
            reading.check_expansion(packed, decoded + min_size)
            if column.physical_type != "BYTE_ARRAY" or _REPEATING_ENCODINGS.isdisjoint(chunk.encodings):
                continue
            # The footer does not say how long the values are, but none is longer than its whole chunk.
            longest_row += chunk.total_uncompressed_size
            # One row of lists can hold any number of them, so small batches are no protection.
            may_exceed_limit = is_list and chunk.num_values * chunk.total_uncompressed_size > limit
            if may_exceed_limit and "DELTA_BYTE_ARRAY" not in chunk.encodings:
                min_size += _dictionary_coded_size(stream, table.metadata, number, position)
                reading.check_expansion(packed, decoded + min_size)
        size = max(1, min(_BATCH_ROWS, limit // longest_row))
        for batch in table.iter_batches(size, row_groups=[number], use_threads=False):
            decoded += sum(map(_decoded_size, batch.columns))
            reading.check_expansion(packed, decoded)
            yield batch


def _dictionary_coded_size(stream: BinaryIO, metadata: Any, group: int, position: int) -> int:
    """Measure the values that a column chunk takes from its dictionary, without decoding them."""
    coded = _open(stream, metadata=metadata, read_dictionary=[position])
    size = 0
    for batch in coded.reader.iter_batches(_BATCH_ROWS, [group], [position], use_threads=False):
        size += _decoded_size(batch.column(0))
        # A writer whose dictionary is full stores each further value whole. Arrow would collect them all.
        if batch.nbytes > _LARGEST_DICTIONARY:
            break
    return size


def _decoded_size(array: Any) -> int:
    """Return the bytes in an array's values, counting a dictionary's entry each time that it is used."""
    import pyarrow as pa

    if isinstance(array, pa.DictionaryArray) and array.type.value_type in (pa.string(), pa.binary()):
        import pyarrow.compute as pc

        return int(pc.binary_length(array.dictionary).take(array.indices).sum().as_py() or 0)
    if isinstance(array, pa.StructArray):
        return sum(map(_decoded_size, array.flatten()))
    if isinstance(array, pa.ListArray | pa.LargeListArray | pa.FixedSizeListArray):
        return _decoded_size(array.values)
    return int(array.nbytes)
