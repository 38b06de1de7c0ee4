"""Reads tables that Spark, Hive, Dask or pyarrow wrote as a folder of part files."""

import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import NamedTuple
from urllib.parse import unquote

from ngstore.core.documents import id_for
from ngstore.errors import InputError
from ngstore.readers.columns import ColumnRules, matching
from ngstore.readers.conversion import Converter
from ngstore.readers.folders import Parts
from ngstore.readers.report import ReadReport
from ngstore.readers.rows import Row, Rows

_PART_NAME = re.compile(r"part[-.](?:[mr]-)?\d")
_PARTITION_NAME = re.compile(r"[^=]+=.*")
_NULL_PARTITION = "__HIVE_DEFAULT_PARTITION__"


class Partition(NamedTuple):
    """The position of one part file in its table."""

    #: The folders above the part, each named COLUMN=VALUE.
    folders: Parts

    @property
    def columns(self) -> dict[str, str | None]:
        """The value of each partition column, as the folders' names give it."""
        pairs = (folder.partition("=") for folder in self.folders)
        return {unquote(name): None if x == _NULL_PARTITION else unquote(x) for name, _, x in pairs}

    @property
    def label(self) -> str | None:
        """The value of the first partition column, which is often the label."""
        return next(iter(self.columns.values()), None)

    @property
    def former_label(self) -> str | None:
        """The whole name of the first folder, COLUMN=VALUE, which earlier releases stored as the label."""
        return self.folders[0] if self.folders else None


def table_parts(
    files: Iterable[Parts], top: Parts, is_table: Callable[[str], bool]
) -> dict[Parts, Partition]:
    """Return the files of the table in the folder `top`, or nothing if that folder is not one table."""
    found, has_other_files = {}, False
    for parts in files:
        *folders, name = path = parts[len(top) :]
        if path[0] == "_delta_log":
            raise InputError(
                "the folder is a Delta Lake table, whose files also hold the rows that were deleted. "
                "Export it to Parquet first"
            )
        if any(_is_bookkeeping(step) for step in path):
            continue
        is_part = all(map(_PARTITION_NAME.fullmatch, folders)) if folders else _PART_NAME.match(name)
        if is_part and is_table(name):
            found[parts] = Partition(tuple(folders))
        else:
            has_other_files = True
    return {} if has_other_files else found


def with_extra_columns(rows: Rows, partition: Partition | None, rules: ColumnRules) -> Rows:
    """Merge each row's `extra_values`, and the columns of its partition, into its values.

    Earlier releases did not read these columns, so a row that gets its id from one keeps its former id too.
    """
    converter = Converter(rules, rules, ReadReport())
    partition_columns = partition.columns if partition else None
    for row in rows:
        if isinstance(row, Row) and (row.extra_values or partition_columns):
            for columns in filter(None, [row.extra_values, partition_columns]):
                added = {name: value for name, value in columns.items() if name not in row.values}
                former_ids = row.former_ids
                if matching(added, rules.id_names):
                    with suppress(InputError):  # The row is reported when it is converted again.
                        former = converter.convert(row.values)
                        former_ids += (former.id or id_for(former.text), *former.former_ids)
                row = Row({**row.values, **added}, row.at, former_ids)
        yield row


def _is_bookkeeping(name: str) -> bool:
    """Return whether Spark would ignore a file or a folder, as it does _SUCCESS and _temporary."""
    return name.startswith("_") and "=" not in name
