"""Writing an audit as an Excel workbook, in which a person decides each row for `relabel` to read."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import xlsxwriter

from ngstore.readers.labels import as_cell
from ngstore.readers.options import ACCEPT, KEEP
from ngstore.report.data_files import as_text, write_text
from ngstore.results import Suspect
from ngstore.runtime.destinations import replacing

#: Excel's limit is 32,767 UTF-16 units. A longer text continues in further columns.
_CELL_CHARACTERS = 16_000
_WIDTHS = {"text": 80, "current_labels": 22, "suggestion": 22, "decision": 22}


def write_review_sheet(
    suspects: Sequence[Suspect], categories: Sequence[str], path: str | os.PathLike[str], mode: int = 0o666
) -> Path:
    """Write a workbook with a row for each suspect, and a drop-down list for the reviewer's decision.

    The list offers `categories`. `mode` limits a new file's permissions, as in `write_html`.
    """
    rows = list(map(_row, suspects))
    columns = list(
        dict.fromkeys(["id", *_WIDTHS, "confidence", "suspicion", *(name for row in rows for name in row)])
    )
    with replacing(Path(path), mode) as file, xlsxwriter.Workbook(file, {"in_memory": True}) as book:
        sheet, choices = book.add_worksheet("review"), book.add_worksheet("choices")
        plain = book.add_format({"valign": "top", "text_wrap": True, "num_format": "@"})
        number = book.add_format({"valign": "top", "num_format": "0.00"})
        to_fill = book.add_format({"valign": "top", "num_format": "@", "bg_color": "#fff7d6", "border": 1})
        for column, name in enumerate(columns):
            sheet.set_column(column, column, _WIDTHS.get(name, 14), plain)
            write_text(sheet, 0, column, name, book.add_format({"bold": True}))
            for line, value in enumerate((row.get(name) for row in rows), 1):
                if isinstance(value, float):
                    sheet.write_number(line, column, value, number)
                elif name == "decision":
                    sheet.write_blank(line, column, None, to_fill)
                elif value is not None:
                    write_text(sheet, line, column, value, plain)
        for line, choice in enumerate([KEEP, ACCEPT, *(as_cell([name]) for name in categories)]):
            write_text(choices, line, 0, choice)
        choices.hide()
        decision = columns.index("decision")
        drop_down = {
            "validate": "list",
            "source": f"=choices!$A$1:$A${len(categories) + 2}",
            "input_message": f'{KEEP} its labels, {ACCEPT} the suggestion, pick a label, or type ["a", "b"].',
            "show_error": False,
        }
        sheet.data_validation(1, decision, max(len(rows), 1), decision, drop_down)
        sheet.freeze_panes(1, 1)
        sheet.autofilter(0, 0, len(rows), len(columns) - 1)
    return Path(path)


def _row(suspect: Suspect) -> dict[str, Any]:
    """Return a suspect's cells by column, with its metadata and any overflow of its text at the end."""
    text = suspect.text
    first, *rest = (text[start : start + _CELL_CHARACTERS] for start in range(0, len(text), _CELL_CHARACTERS))
    return {
        "id": suspect.id,
        "text": first,
        "current_labels": as_cell(suspect.current_labels),
        "suggestion": as_cell([suspect.label]),
        "confidence": suspect.confidence,
        "suspicion": suspect.suspicion,
        **{f"metadata.{key}": as_text(value) for key, value in (suspect.metadata or {}).items()},
        **{f"text, part {part}": piece for part, piece in enumerate(rest, 2)},
    }
