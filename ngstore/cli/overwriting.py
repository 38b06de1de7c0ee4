"""Keeping a command from writing its results over its own input."""

import os
import sys
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from ngstore.errors import InputError
from ngstore.readers.options import TEXTS, ReadOptions


def spare_inputs(output: Path | None, inputs: Iterable[str]) -> None:
    if output and any(_holds(given, output) for given in inputs):
        raise InputError(f"{output} is an input, which the output would replace: choose another name")


def spare_input_rows(output: Path | None, kind: str, inputs: Sequence[str], options: ReadOptions) -> None:
    """As `spare_inputs`, but a file may be replaced by all of its own rows, in its own format.

    Parquet is no such format, since the types of its columns would be lost.
    """
    if output and len(inputs) == 1 and os.path.isfile(inputs[0]) and _holds(inputs[0], output):
        from ngstore.readers.files import Reader

        reader = Reader(inputs, options, TEXTS)
        rows = sum(1 for _ in reader)
        report = reader.report
        if (
            rows
            and kind != "parquet"
            and report.formats == {kind}
            and not report.skipped
            and not report.outside_rows
        ):
            return
    spare_inputs(output, inputs)


def _holds(given: str, output: Path) -> bool:
    """Whether reading `given` reads the file `output`."""
    if not output.is_file():
        return False
    given = next((str(above) for above in Path(given).parents if os.path.isfile(above)), given)  # an archive
    if os.path.isdir(given):
        return output.resolve().is_relative_to(Path(given).resolve())
    with suppress(OSError, ValueError, AttributeError):
        return os.path.samestat(
            os.fstat(sys.stdin.fileno()) if given == "-" else os.stat(given), output.stat()
        )
    return False
