"""Checks that stop a command from writing its results over its own input."""

import os
import sys
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from ngstore.errors import InputError
from ngstore.readers.options import TEXTS, ReadOptions


def spare_inputs(output: Path | None, inputs: Iterable[str]) -> None:
    """Raise an error if writing `output` would replace a file that one of the inputs reads."""
    if output and any(_includes(given, output) for given in inputs):
        raise InputError(f"{output} is an input, which the output would replace: choose another name")


def spare_input_rows(output: Path | None, kind: str, inputs: Sequence[str], options: ReadOptions) -> None:
    """Protect the inputs as `spare_inputs` does, but let a file be rewritten if nothing in it is lost.

    That is so if the output has the file's own format and every one of its rows. A Parquet file is never
    rewritten, because its columns would lose their types.
    """
    if output and len(inputs) == 1 and os.path.isfile(inputs[0]) and _includes(inputs[0], output):
        from ngstore.readers.files import Reader

        reader = Reader(inputs, options, TEXTS)
        rows = sum(1 for _ in reader)
        report = reader.report
        has_same_format = kind != "parquet" and report.formats == {kind}
        if rows and has_same_format and not report.skipped and not report.outside_rows:
            return
    spare_inputs(output, inputs)


def _includes(given: str, output: Path) -> bool:
    """Return whether reading the input `given` would read the file `output`."""
    if not output.is_file():
        return False
    # A path that leads into an archive reads the archive's file.
    given = next((str(parent) for parent in Path(given).parents if os.path.isfile(parent)), given)
    if os.path.isdir(given):
        return output.resolve().is_relative_to(Path(given).resolve())
    with suppress(OSError, ValueError, AttributeError):
        input_stat = os.fstat(sys.stdin.fileno()) if given == "-" else os.stat(given)
        return os.path.samestat(input_stat, output.stat())
    return False
