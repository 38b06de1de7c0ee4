"""Declaring a command's options and arguments as annotations, and turning those into Click's parameters.

A parameter is written as `top: Annotated[int, Option(min=0, help="...")] = 3`. Its type says how the value is
parsed: `bool` is a flag, a list may be repeated, and an enumeration is a choice.
"""

import inspect
import math
from collections.abc import Callable
from enum import Enum
from pathlib import Path
from types import UnionType
from typing import Any, get_args, get_origin

import click

#: The placeholder that the help shows for an option's value, by the value's type.
_PLACEHOLDERS = {int: "N", float: "NUMBER", Path: "PATH"}


class Argument:
    """Marks a parameter as a positional argument. It is required unless it has a default."""

    def __init__(self, *, help: str, metavar: str | None = None) -> None:
        self.help, self.metavar = help, metavar


class Option:
    """Marks a parameter as an option. Without `flags`, the parameter `dry_run` is `--dry-run`.

    `callback` checks or converts the value, and `section` is the heading under which the help lists it.
    """

    def __init__(
        self,
        *flags: str,
        help: str,
        metavar: str | None = None,
        min: float | None = None,
        max: float | None = None,
        callback: Callable[[Any], Any] | None = None,
        section: str = "Options",
    ) -> None:
        self.flags, self.help, self.metavar, self.section = flags, help, metavar, section
        self.min, self.max, self.callback = min, max, callback


class _IntRange(click.IntRange):
    name = "integer"


class _FloatRange(click.FloatRange):
    """A range of numbers. Click's own lets NaN through, since no comparison with it is true."""

    name = "number"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        number = super().convert(value, param, ctx)
        if math.isnan(number):
            self.fail(f"{value} is not a number.", param, ctx)
        return number


def for_click(parameter: inspect.Parameter) -> click.Parameter:
    """Build Click's parameter for one of a function's. With a bare type, it is an argument."""
    kind, declared = get_args(parameter.annotation) or (parameter.annotation, Argument(help=""))
    if isinstance(kind, UnionType):
        kind = get_args(kind)[0]
    is_list = get_origin(kind) is list
    if is_list:
        kind = get_args(kind)[0]

    def finish(_context: click.Context, _parameter: click.Parameter, value: Any) -> Any:
        if is_list:
            return list(value) or None
        return declared.callback(value) if getattr(declared, "callback", None) else value

    settings: dict[str, Any] = {"type": _parser(kind, declared), "callback": finish}
    if parameter.default is parameter.empty:
        settings["required"] = True
    elif parameter.default is not None:
        settings["default"] = parameter.default
    built: click.Parameter
    if isinstance(declared, Argument):
        settings.setdefault("required", False)
        metavar = declared.metavar or parameter.name.upper()
        built = click.Argument([parameter.name], nargs=-1 if is_list else 1, metavar=metavar, **settings)
        vars(built).update(help=declared.help, section="Arguments")
    else:
        flags = declared.flags or ["--" + parameter.name.replace("_", "-")]
        metavar = declared.metavar or _PLACEHOLDERS.get(kind, "NAME")
        if kind is bool:
            settings["is_flag"] = True
        built = click.Option([parameter.name, *flags], multiple=is_list, metavar=metavar, **settings)
        vars(built).update(help=declared.help, section=declared.section)
    return built


def _parser(kind: type, declared: Option | Argument) -> Any:
    """Return the Click type that parses and checks one value."""
    if kind is Path:
        return click.Path(path_type=Path)
    if issubclass(kind, Enum):
        return click.Choice(kind)
    if isinstance(declared, Option) and (declared.min is not None or declared.max is not None):
        limited: Any = _IntRange if kind is int else _FloatRange
        return limited(declared.min, declared.max)
    return kind
