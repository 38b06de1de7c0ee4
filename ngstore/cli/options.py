"""Options that many commands take, declared once."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass, is_dataclass
from functools import wraps
from typing import TYPE_CHECKING, Annotated, Any, get_args

import typer
from typer import Option

from ngstore.readers.options import INPUT_FORMATS, ReadOptions

if TYPE_CHECKING:
    from ngstore.facade import Store

ModelOption = Annotated[
    str | None, Option("--model", "-m", help="A kept model's name, or a spec. Default: the store's default.")
]


@dataclass(frozen=True)
class Place:
    db: Annotated[
        str | None,
        Option(
            metavar="PATH|URL",
            help="An SQLite file or a Postgres URL. Default: $NGSTORE_DB, else ngstore.db.",
        ),
    ] = None
    wait: Annotated[float, Option(min=0, help="Seconds to wait for another writer.")] = 600

    def store(self) -> "Store":
        from ngstore.facade import Store

        store = Store(**vars(self))
        _opened.append(store)
        return store


@dataclass(frozen=True)
class Work(Place):
    jobs: Annotated[int, Option("--jobs", "-j", min=1, help="Processes to share large jobs among.")] = 1
    scheduler: Annotated[str | None, Option(metavar="ADDRESS", help="Use this Dask cluster's workers.")] = (
        None
    )


def _reading(text: str, *names: str) -> Any:
    return Option(*names, help=text, rich_help_panel="Reading files")


@dataclass(frozen=True)
class Reading:
    text_column: Annotated[list[str] | None, _reading("The column of texts. Repeat it to join several.")] = (
        None
    )
    label_column: Annotated[str | None, _reading("The column of labels.")] = None
    id_column: Annotated[str | None, _reading("The column of ids.")] = None
    label_separator: Annotated[str | None, _reading("What stands between the labels in one cell.")] = None
    keep_column: Annotated[list[str] | None, _reading("Another column to keep. May be repeated.")] = None
    encoding: Annotated[str | None, _reading("The files' encoding, if it is not to be detected.")] = None
    input_format: Annotated[str | None, _reading(f"One of {', '.join(INPUT_FORMATS)}.")] = None
    sheet: Annotated[str | None, _reading("The sheet of a workbook.")] = None
    skip_bad: Annotated[bool, _reading("List bad rows and go on.", "--skip-bad")] = False

    @property
    def options(self) -> ReadOptions:
        given = dict(vars(self))
        texts, kept = (tuple(given.pop(name) or ()) for name in ("text_column", "keep_column"))
        return ReadOptions(text_columns=texts, keep_columns=kept, **given)


_opened: list["Store"] = []


def group(name: str | None = None, summary: str | None = None) -> typer.Typer:
    return typer.Typer(name=name, help=summary, no_args_is_help=False, add_completion=False)


def expanded(function: Callable[..., None]) -> Callable[..., None]:
    """Give a command an option for each field of its dataclass parameters, and close its store after it."""
    parameters = inspect.signature(function).parameters.values()
    bundles: dict[str, Any] = {p.name: p.annotation for p in parameters if is_dataclass(p.annotation)}
    members = {
        name: {p.name: p for p in inspect.signature(bundle).parameters.values() if get_args(p.annotation)}
        for name, bundle in bundles.items()
    }
    flat = [p for p in parameters if p.name not in bundles] + [
        p for m in members.values() for p in m.values()
    ]

    @wraps(function)
    def run(**values: Any) -> None:
        for name, bundle in bundles.items():
            values[name] = bundle(**{field: values.pop(field) for field in members[name]})
        try:
            if "out" in values:
                values["out"].chosen()  # a name that cannot be written is told before the work
            function(**values)
        finally:
            while _opened:
                _opened.pop().close()

    vars(run)["__signature__"] = inspect.Signature([p.replace(kind=p.KEYWORD_ONLY) for p in flat])
    run.__annotations__ = {p.name: p.annotation for p in flat}
    return run


def counted(number: int, thing: str, plural: str | None = None) -> str:
    return f"{number:,} {thing if number == 1 else plural or thing + 's'}"
