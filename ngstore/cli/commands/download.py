"""The `ngstore download` command."""

from pathlib import Path
from typing import Annotated

from click import BadParameter

from ngstore.cli import terminal
from ngstore.cli.options import ModelOption, Parallel
from ngstore.cli.parameters import Argument
from ngstore.messages import counted
from ngstore.report.spreadsheets import write_download
from ngstore.runtime.destinations import replacing


def download(
    connection: Parallel,
    file: Annotated[Path, Argument(metavar="FILE", help="A .xlsx or .csv file to write.")],
    model: ModelOption = None,
) -> None:
    """Write your own rows and columns, with their labels or else the model's answers.

    ngstore download labelled.xlsx
    """
    suffix = file.suffix.lower()
    if suffix not in (".csv", ".xlsx"):
        raise BadParameter("name a .xlsx or a .csv file", param_hint="FILE")
    store = connection.store()
    table = store.download(model=model)
    with replacing(file, store.file_mode()) as target:
        write_download(table, target, "csv" if suffix == ".csv" else "xlsx")
    terminal.say(f"Wrote {counted(len(table.rows), 'row')} to {file}.")
