"""What a user can say about how files are read."""

from dataclasses import dataclass
from typing import Literal

INPUT_FORMATS = ("csv", "tsv", "jsonl", "json", "excel", "fasttext", "xml", "text", "lines")

Purpose = Literal["train", "evaluate", "classify", "relabel", "predictions"]


@dataclass(frozen=True)
class ReadOptions:
    text_columns: tuple[str, ...] = ()
    label_column: str | None = None
    id_column: str | None = None
    label_separator: str | None = None
    keep_columns: tuple[str, ...] = ()
    encoding: str | None = None
    input_format: str | None = None
    sheet: str | None = None
    skip_bad: bool = False
