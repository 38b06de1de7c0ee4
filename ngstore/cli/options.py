"""The options that many commands share.

A dataclass here is a bundle of options: `plumbing.with_bundles` makes a flag of each of its fields.
"""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from click import BadParameter

from ngstore.cli import terminal
from ngstore.cli.parameters import Argument, Option
from ngstore.readers.options import ReadOptions

if TYPE_CHECKING:
    from ngstore.store import Store

Db = Annotated[
    str | None,
    Option(
        metavar="PATH|URL", help="An SQLite file or a Postgres URL. Default: $NGSTORE_DB, else ngstore.db."
    ),
]
ModelOption = Annotated[
    str | None,
    Option(
        "--model", "-m", metavar="MODEL", help="A kept model's name, or a spec. Default: the store's default."
    ),
]
ModelFileOption = Annotated[
    Path | None, Option(metavar="FILE", help="Answer from a file that `model export` wrote, with no store.")
]
InputPaths = Annotated[
    list[str], Argument(metavar="PATH...", help="Files, folders or a database; - for standard input.")
]
Source = Annotated[str | None, Option(help="A name to record in place of the input's path.")]
TestPaths = Annotated[
    list[str] | None,
    Argument(
        metavar="[PATH]...",
        help="Labelled files or folders. Without any, the store is cross-validated, "
        "or replayed if it has a time column.",
    ),
]
Folds = Annotated[int | None, Option(min=2, metavar="K", help="Folds of the stored documents. Default: 5.")]
Seed = Annotated[int, Option(min=0, help="Decides the folds and the fractions.")]
Name = Annotated[str | None, Option(help="A name to find it by.")]
RunName = Annotated[str, Argument(metavar="RUN", help="A run's number or name.")]
Top = Annotated[int, Option(min=0, help="How many rows the lists in the table format show.")]
Figures = Annotated[Path | None, Option(metavar="FOLDER", help="Save each figure.")]


def _checked_figure_format(name: str) -> str:
    if name not in ("svg", "png", "pdf"):
        raise BadParameter("figures are svg, png or pdf")
    return name


FigureFormat = Annotated[
    str, Option(metavar="svg|png|pdf", help="For --figures.", callback=_checked_figure_format)
]
UnitOption = Annotated[
    str, Option("--unit", metavar="UNIT", help="A unit with any options, such as word:casing=turkish.")
]
NgramLength = Annotated[int, Option("--n", "-n", min=1, help="Tokens in an n-gram.")]
Yes = Annotated[bool, Option("--yes", "-y", help="Do not ask before a change that looks like a mistake.")]
Author = Annotated[str | None, Option(help="Who makes the change. Default: your login name.")]
Where = Annotated[str | None, Option(metavar="SQL", help="A condition on the view `documents`.")]
DryRun = Annotated[bool, Option("--dry-run", help="Print the summary and write nothing.")]
NoCompact = Annotated[
    bool, Option("--no-compact", help="Leave the rewrite that ends an erasure to `db compact`.")
]

#: The stores that the running command has opened, which are closed when it ends.
open_stores: list["Store"] = []


@dataclass(frozen=True)
class Connection:
    """The options that say which store to open."""

    db: Db = None
    wait: Annotated[float, Option(min=0, metavar="SECONDS", help="How long to wait for another writer.")] = (
        600
    )

    def store(self) -> "Store":
        """Open the store, which stays open until the command ends."""
        from ngstore.store import Store

        store = Store(**vars(self))
        open_stores.append(store)
        return store


@dataclass(frozen=True)
class Parallel(Connection):
    """The options that say which store to open, and how many workers it may use."""

    jobs: Annotated[int, Option("--jobs", "-j", min=1, help="Processes to share large jobs among.")] = 1
    scheduler: Annotated[str | None, Option(metavar="ADDRESS", help="Use this Dask cluster's workers.")] = (
        None
    )


def _reading(text: str, *names: str, metavar: str = "NAME") -> Any:
    """Declare an option that the help lists under "Reading files"."""
    return Option(*names, help=text, metavar=metavar, section="Reading files")


@dataclass(frozen=True)
class Reading:
    """The options that say how to read an input."""

    text_column: Annotated[list[str] | None, _reading("The column of texts. Repeat it to join several.")] = (
        None
    )
    label_column: Annotated[
        list[str] | None, _reading("The column of labels. Repeat it for a 0/1 column for each label.")
    ] = None
    id_column: Annotated[str | None, _reading("The column of ids.")] = None
    label_separator: Annotated[
        str | None, _reading("What stands between the labels in one cell.", metavar="TEXT")
    ] = None
    keep_column: Annotated[list[str] | None, _reading("Another column to keep. May be repeated.")] = None
    encoding: Annotated[str | None, _reading("The files' encoding, if it is not to be detected.")] = None
    input_format: Annotated[
        str | None, _reading("Such as csv, jsonl, mail or text. `ngstore plugins` lists the readers.")
    ] = None
    sheet: Annotated[str | None, _reading("The sheet of a workbook.")] = None
    skip_bad: Annotated[bool, _reading("List bad rows and go on.", "--skip-bad")] = False
    columns: Annotated[
        str | None, _reading("The columns of a table that has no header.", metavar="A,B,C")
    ] = None
    unlabelled_as: Annotated[str | None, _reading("The category of the rows that have no label.")] = None
    literal_labels: Annotated[
        bool, _reading("Take labels and ids such as 1.0, NULL or [a] as they are typed.", "--literal-labels")
    ] = False
    backslash_escapes: Annotated[
        bool, _reading('A quote within a cell is written \\", not "".', "--backslash-escapes")
    ] = False
    table: Annotated[str | None, _reading("The table or view, if the input is a database.")] = None
    query: Annotated[
        str | None, _reading("The SELECT to read, if the input is a database.", metavar="SQL")
    ] = None
    forget_mapping: Annotated[
        bool, _reading("Do not use the columns that the store remembers.", "--forget-mapping")
    ] = False
    level_column: Annotated[
        list[str] | None, _reading("A level of a taxonomy. Repeat it, the top first.")
    ] = None
    path_separator: Annotated[
        str | None, _reading("Labels are paths, with this between their parts.", metavar="TEXT")
    ] = None
    html_column: Annotated[list[str] | None, _reading("A text column that holds HTML. May be repeated.")] = (
        None
    )
    rows: Annotated[
        str | None, _reading("The dotted path to the array of rows in a JSON file.", metavar="PATH")
    ] = None
    label_names: Annotated[
        str | None, _reading("Names for numbers or URIs: one a line, or two columns.", metavar="FILE")
    ] = None
    label_from_name: Annotated[
        str | None, _reading("Take a file's label from its name, by the first group.", metavar="REGEX")
    ] = None
    feature_column: Annotated[
        list[str] | None, _reading("A column whose value is evidence, such as the sender. May be repeated.")
    ] = None
    time_column: Annotated[str | None, _reading("The column that dates each row.")] = None
    date_order: Annotated[
        str | None, _reading("day-first or month-first, for dates such as 01/02/2024.", metavar="ORDER")
    ] = None
    header_row: Annotated[
        int | None, _reading("The row that is a table's header, or 0 for none.", metavar="N")
    ] = None
    keep_all: Annotated[bool, _reading("Keep every row and column, for `download`.", "--keep-all")] = False
    ignore_column: Annotated[list[str] | None, _reading("A column not to read. May be repeated.")] = None

    @property
    def options(self) -> ReadOptions:
        """The same options as the library's `ReadOptions`."""
        given = dict(vars(self))
        for kind in ("text", "keep", "level", "html", "feature", "ignore"):
            given[f"{kind}_columns"] = tuple(given.pop(f"{kind}_column") or ())
        names = self.columns.split(",") if self.columns else []
        given["columns"] = tuple(name.strip() or f"column {number}" for number, name in enumerate(names, 1))
        return ReadOptions(**given)


@dataclass(frozen=True)
class Changing:
    """The options of a command that changes documents and may erase some."""

    dry_run: DryRun = False
    yes: Yes = False
    author: Author = None
    no_compact: NoCompact = False

    @property
    def arguments(self) -> dict[str, Any]:
        """The same options as keyword arguments for `Store`. Without `--yes`, a guard asks the user."""
        yes = self.yes or terminal.confirm
        return {"dry_run": self.dry_run, "yes": yes, "author": self.author, "compact": not self.no_compact}


@dataclass(frozen=True)
class Splitting:
    """The options that say how to split the stored documents for an evaluation."""

    where: Annotated[
        str | None, Option(metavar="SQL", help="Use only the stored documents that meet this.")
    ] = None
    test_where: Annotated[
        str | None, Option(metavar="SQL", help="Test on these documents, and train on the rest.")
    ] = None
    group_by: Annotated[
        str | None, Option(metavar="KEY", help="Keep each value of this metadata key in one fold.")
    ] = None
    repeats: Annotated[int, Option(min=1, help="How many times to cross-validate.")] = 1
    replay: Annotated[
        int | None,
        Option(min=1, metavar="N", help="In order of time, answer N documents, learn them, and go on."),
    ] = None
    by: Annotated[
        list[str] | None, Option(metavar="KEY", help="Give figures for each value. May be repeated.")
    ] = None

    @property
    def arguments(self) -> dict[str, Any]:
        """The same options as keyword arguments for `Store`."""
        return vars(self) | {"by": self.by or ()}


def reject_store_options(**given: object) -> None:
    """Raise a usage error if any of these options is set, since each of them needs a store."""
    if flag := next((name for name, value in given.items() if value), None):
        raise BadParameter("it needs a store, so it cannot go with --model-file", param_hint=f"--{flag}")


def check_test_set(paths: list[str] | None, folds: int | None, fractions: list[float]) -> None:
    """Raise a usage error if `--folds` comes with a test file, or a `--fraction` is out of range."""
    if paths and folds:
        raise BadParameter("it is for the stored documents, not for a test file", param_hint="--folds")
    if not all(0 < fraction <= 1 for fraction in fractions):
        raise BadParameter("a share is above 0 and at most 1", param_hint="--fraction")
