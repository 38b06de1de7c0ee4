"""A reader for Weka's attribute-relation file format (ARFF)."""

import re

from ngstore.api import BadFileError, BadRow, InputFile, Row, Rows, reader

_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_ATTRIBUTE = re.compile(rf"(?i)@attribute\s+({_QUOTED}|[^\s{{]+)")
_CELL = re.compile(rf"""\s*({_QUOTED}|[^,'"%{{]*)\s*(?:,|%.*|$)""")
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}


@reader(suffixes=(".arff",), opening=r"(?i)(?:%.*\n\s*)*@relation\s")
def arff(file: InputFile) -> Rows:
    """Read Weka's ARFF, with a column for each attribute."""
    names: list[str] = []
    in_data = False
    for number, padded in file.lines():
        if not (line := padded.strip()) or line.startswith("%"):
            continue
        if not in_data:
            if attribute := _ATTRIBUTE.match(line):
                names.append(_unquoted(attribute[1]))
            in_data = line.lower().startswith("@data")
        elif len(cells := _cells(line)) == len(names):
            yield Row(dict(zip(names, cells, strict=True)), f"line {number}")
        else:
            yield BadRow(f"it is not {len(names)} values with commas between them", f"line {number}")
    if not in_data:
        raise BadFileError("it has no @data line")


def _cells(line: str) -> list[str | None]:
    """Split a data line into values. Return an empty list if it cannot be parsed, as a sparse row cannot."""
    cells, position = [], 0
    while position < len(line):
        if not (cell := _CELL.match(line, position)):
            return []
        cells.append(None if cell[1].strip() == "?" else _unquoted(cell[1].strip()))
        position = cell.end()
    return cells


def _unquoted(text: str) -> str:
    """Remove the quotes around a value, if it has any, and undo its escapes."""
    if not text.startswith(("'", '"')):
        return text
    return re.sub(r"\\(.)", lambda escape: _ESCAPES.get(escape[1], escape[1]), text[1:-1])
