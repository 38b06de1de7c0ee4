"""Turning functions into commands."""

import inspect
from collections.abc import Callable
from dataclasses import is_dataclass
from functools import wraps
from pathlib import Path
from typing import Any, get_args

import typer
from typer.models import OptionInfo

from ngstore.cli.help import Command, Group
from ngstore.cli.options import opened
from ngstore.cli.wildcards import expand_wildcards

#: What the help shows for an option's value, by its type.
_PLACEHOLDERS = {int: "N", float: "NUMBER", Path: "PATH"}


def group(name: str, summary: str | None = None) -> typer.Typer:
    """Without a `summary`, that of its callback is used."""
    app = typer.Typer(
        name=name, cls=Group, add_completion=False, rich_markup_mode=None, pretty_exceptions_enable=False
    )
    app.info.help = summary or app.info.help
    return app


def subcommand(
    app: typer.Typer, name: str | None = None
) -> Callable[[Callable[..., None]], Callable[..., None]]:
    return lambda function: app.command(name, cls=Command)(expanded(function))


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
                values["out"].chosen()  # a name that cannot be written is told before the work
            function(**values)
        finally:
            while opened:
                opened.pop().close()

    vars(run)["__signature__"] = inspect.Signature([p.replace(kind=p.KEYWORD_ONLY) for p in flat])
    run.__annotations__ = {p.name: p.annotation for p in flat}
    return run
