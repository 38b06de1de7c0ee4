"""A plugin's options: its keyword arguments with defaults, read from text by their annotations."""

import inspect
import math
from dataclasses import dataclass
from functools import cache
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin

from ngstore import api
from ngstore.errors import PluginError, SpecError
from ngstore.models import spec
from ngstore.models.registry import Kind, Plugin

_PLUGIN_TYPES: dict[Any, Kind] = {api.Unit: "unit", api.Measure: "measure", api.Smoother: "smoother"}
_WORDS = {bool: "true|false", int: "a whole number", float: "a number", str: "text", NoneType: "none"}
_BOOLEANS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}


@dataclass(frozen=True)
class Option:
    name: str
    annotation: Any
    default: Any

    @property
    def plugin_kind(self) -> Kind | None:
        """Set if the value is the name of a unit, measure or smoother."""
        return _PLUGIN_TYPES.get(self.annotation)

    @property
    def holds_models(self) -> bool:
        return api.Model in (self.annotation, *get_args(self.annotation))

    @property
    def takes(self) -> str:
        return _describe(self.annotation)

    def parse(self, text: str, owner: object) -> Any:
        try:
            return _parse(text, self.annotation)
        except (ValueError, KeyError):
            raise SpecError(f"the option '{self.name}' of {owner} takes {self.takes}, not '{text}'") from None


@cache
def options_of(plugin: Plugin) -> dict[str, Option]:
    try:
        parameters = inspect.signature(plugin.target, eval_str=True).parameters.values()
    except Exception as error:
        raise PluginError(f"the signature of {plugin} cannot be read: {error}") from error
    return {
        p.name: Option(p.name, type(p.default) if p.annotation is p.empty else p.annotation, p.default)
        for p in parameters
        if p.default is not p.empty and not p.name.startswith("_")
    }


def show(value: Any) -> str:
    """A value as a spec writes it."""
    if isinstance(value, tuple):
        return "+".join(map(show, value))
    if isinstance(value, bool | NoneType):
        return str(value).lower()
    if isinstance(value, float):
        return repr(value).removesuffix(".0").replace("e+", "e")
    return str(value)


def _parse(text: str, annotation: Any) -> Any:
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin is Literal:
        return {show(choice): choice for choice in arguments}[text]
    if origin in (Union, UnionType):
        for member in sorted(arguments, key=lambda member: member is str):
            try:
                return _parse(text, member)
            except (ValueError, KeyError):
                continue
        raise ValueError(text)
    if origin is tuple:
        return tuple(_parse(part, arguments[0]) for part in spec.split(text, "+"))
    if annotation is bool:
        return _BOOLEANS[text.lower()]
    if annotation is NoneType:
        return {"none": None}[text.lower()]
    if annotation is float and not math.isfinite(float(text)):
        raise ValueError(text)
    return annotation(text) if annotation in (int, float) else text


def _describe(annotation: Any) -> str:
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin is Literal:
        return "|".join(map(show, arguments))
    if origin in (Union, UnionType):
        return " or ".join(map(_describe, arguments))
    if origin is tuple:
        return f"{_describe(arguments[0])}, or several joined by +"
    if annotation in _PLUGIN_TYPES:
        return f"a {_PLUGIN_TYPES[annotation]}"
    return "a model" if annotation is api.Model else _WORDS.get(annotation, "text")
