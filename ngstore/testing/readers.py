"""Conformance checks for readers.

Only a reader's author has files of its format, so these checks cover how it treats all other files.
"""

import io
import re
from collections.abc import Iterator
from contextlib import suppress

from ngstore.errors import InputError
from ngstore.readers.columns import ColumnRules
from ngstore.readers.detection import Format, Formats
from ngstore.readers.options import TEXTS, ReadOptions
from ngstore.readers.plugin import InputFile
from ngstore.testing.findings import Finding, require, run

_CSV = "id,text,label\n1,Where is my parcel?,shipping\n"
_OTHER_FILES = [b"", b"\n\n", _CSV.encode(), b'{"text": [', b"\0\1\2\xff" * 50, "ğ\n@data\n'".encode()]


def findings(name: str) -> Iterator[Finding]:
    """Run the checks for a reader, and yield a finding for each."""
    return (run(check, Formats.named(name)) for check in [claims_only_its_own, other_files])


def claims_only_its_own(known: Format) -> None:
    """Check that suffixes are lower case and begin with a dot, and that no pattern matches a plain CSV file.

    A pattern is tried on every input, so one that matches too much takes files away from other readers.
    """
    traits = known.traits
    for suffix in traits.suffixes:
        require(re.fullmatch(r"\.[^A-Z.]+", suffix), "a suffix can never match")
    require(not (traits.opening and re.match(traits.opening, _CSV)), "its opening matches a CSV file")
    require(not (traits.signature and re.match(traits.signature, _CSV.encode())), "its signature matches CSV")


def other_files(known: Format) -> None:
    """Check that any bytes give rows, bad rows or a `BadFileError`.

    Catch the errors of your parser, and say what is wrong and where.
    """
    for content in _OTHER_FILES:
        with suppress(InputError):
            list(known.rows(InputFile(io.BytesIO(content), "sample", ColumnRules(ReadOptions(), TEXTS))))
