"""Helpers that turn functions into Typer commands."""

import inspect
from collections.abc import Callable
from dataclasses import is_dataclass
from functools import wraps
from pathlib import Path
from typing import Any, get_args

import typer
from typer.models import OptionInfo

from ngstore.cli.help import Command, Group
from ngstore.cli.options import open_stores
from ngstore.cli.wildcards import expand_wildcards

#: The placeholder that the help shows for an option's value, by the value's type.
_PLACEHOLDERS = {int: "N", float: "NUMBER", Path: "PATH"}


def group(name: str, summary: str | None = None) -> typer.Typer:
    """Create a group of commands. Without a `summary`, its help is the docstring of its callback."""
    app = typer.Typer(
        name=name, cls=Group, add_completion=False, rich_markup_mode=None, pretty_exceptions_enable=False
    )
    app.info.help = summary or app.info.help
    return app


def subcommand(
    app: typer.Typer, name: str | None = None
) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Return a decorator that adds a function to a group as a command."""
    return lambda function: app.command(name, cls=Command)(with_bundles(function))


def with_bundles(function: Callable[..., None]) -> Callable[..., None]:
    """Wrap a command so that each field of its dataclass parameters becomes an option.

    Typer sees the flat list of options, and the function receives the dataclasses. The wrapper also expands
    wildcards in `paths`, and closes the stores that the command has opened.
    """
    parameters = inspect.signature(function).parameters.values()
    bundles: dict[str, Any] = {p.name: p.annotation for p in parameters if is_dataclass(p.annotation)}
    members = {
        name: {p.name: p for p in inspect.signature(bundle).parameters.values() if get_args(p.annotation)}
        for name, bundle in bundles.items()
    }
    flat = [p for p in parameters if p.name not in bundles]
    for fields in members.values():
        flat.extend(fields.values())

    for kind, declared in (get_args(p.annotation) for p in flat if get_args(p.annotation)):
        if isinstance(declared, OptionInfo) and not declared.metavar:
            declared.metavar = _PLACEHOLDERS.get((get_args(kind) or [kind])[0], "NAME")

    @wraps(function)
    def run(**values: Any) -> None:
        for name, bundle in bundles.items():
            values[name] = bundle(**{field: values.pop(field) for field in members[name]})
        if values.get("paths"):
            values["paths"] = expand_wildcards(values["paths"])
        try:
            if "out" in values:
                values["out"].chosen()  # Reject an unusable format before doing any work.
            function(**values)
        finally:
            while open_stores:
                open_stores.pop().close()

    vars(run)["__signature__"] = inspect.Signature([p.replace(kind=p.KEYWORD_ONLY) for p in flat])
    run.__annotations__ = {p.name: p.annotation for p in flat}
    return run
