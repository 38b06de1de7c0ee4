"""Helpers that turn functions into Click commands."""

import inspect
from collections.abc import Callable
from dataclasses import is_dataclass
from typing import Any, get_args

from ngstore.cli.help import Command, Group
from ngstore.cli.options import open_stores
from ngstore.cli.parameters import for_click
from ngstore.cli.wildcards import expand_wildcards

Function = Callable[..., None]


def group(name: str, summary: str) -> Group:
    """Create a group of commands."""
    return Group(name, help=summary, no_args_is_help=False)


def group_with_default(name: str, function: Function) -> Group:
    """Create a group that calls `function` first, whether or not one of its commands is named."""
    return Group(name, invoke_without_command=True, **_from_function(function))


def subcommand(app: Group, name: str | None = None) -> Callable[[Function], Function]:
    """Return a decorator that adds a function to a group as a command."""

    def add(function: Function) -> Function:
        app.add_command(Command(name or function.__name__, **_from_function(function)))
        return function

    return add


def _from_function(function: Function) -> dict[str, Any]:
    """Return the help, the parameters and the callback of a command that calls this function.

    Each field of a dataclass parameter becomes an option, and the function receives the dataclass. The
    callback also expands wildcards in `paths`, and closes the stores that the command has opened.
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

    return {"help": function.__doc__, "params": list(map(for_click, flat)), "callback": run}
