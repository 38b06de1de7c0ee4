"""A plugin's options, which are its keyword arguments with defaults. Their annotations parse them."""

import hashlib
import inspect
import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin

from ngstore import api
from ngstore.errors import PluginError, SpecError
from ngstore.models import spec
from ngstore.runtime.registry import Kind, Plugin

_PLUGIN_TYPES: dict[Any, Kind] = {
    api.Unit: "unit",
    api.Measure: "measure",
    api.Smoother: "smoother",
    api.Encoder: "encoder",
}
_WORDS = {bool: "true|false", int: "a whole number", float: "a number", NoneType: "none", Path: "a path"}
_BOOLEANS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}


@dataclass(frozen=True)
class Option:
    name: str
    annotation: Any
    default: Any

    @property
    def plugin_kind(self) -> Kind | None:
        """The kind of plugin that the value names, or None if it names no plugin."""
        optional = get_args(self.annotation)[1:] == (NoneType,)
        return _PLUGIN_TYPES.get(get_args(self.annotation)[0] if optional else self.annotation)

    @property
    def holds_models(self) -> bool:
        return api.Model in (self.annotation, *get_args(self.annotation))

    @property
    def takes(self) -> str:
        """A description of the values that the option takes, for a message."""
        return _describe(self.annotation)

    def parse(self, text: str, owner: object) -> Any:
        """Convert a value as a spec writes it. `owner` is the plugin, which an error names."""
        try:
            return _parse(text, self.annotation)
        except (ValueError, KeyError):
            raise SpecError(f"the option '{self.name}' of {owner} takes {self.takes}, not '{text}'") from None


@cache
def options_of(plugin: Plugin) -> dict[str, Option]:
    """Read a plugin's options from its signature."""
    try:
        parameters = inspect.signature(plugin.target, eval_str=True).parameters.values()
    except Exception as error:
        raise PluginError(f"the signature of {plugin} cannot be read: {error}") from error
    return {
        p.name: Option(p.name, _annotation(p), p.default)
        for p in parameters
        if p.default is not p.empty and not p.name.startswith("_")
    }


def _annotation(parameter: inspect.Parameter) -> Any:
    """Return a parameter's annotation, or else the type of its default."""
    if parameter.annotation is not parameter.empty:
        return parameter.annotation
    return Path if isinstance(parameter.default, Path) else type(parameter.default)


def hash_of_files(values: Iterable[Any]) -> str:
    """Hash the files and folders that these option values name. Return "" if they name none."""
    members = [member for value in values for member in (value if isinstance(value, tuple) else [value])]
    paths = [member for member in members if isinstance(member, Path)]
    total = hashlib.sha256()
    for path in paths:
        if not path.is_dir() and not path.is_file():
            raise SpecError(f"an option names '{path}', and there is no such file or folder")
        for file in filter(Path.is_file, sorted([path, *path.rglob("*")])):
            try:
                with file.open("rb") as contents:
                    total.update(bytes(file.relative_to(path)))
                    total.update(hashlib.file_digest(contents, "sha256").digest())
            except OSError as error:
                raise SpecError(f"an option names '{file}', which cannot be read: {error.strerror}") from None
    return total.hexdigest()[:12] if paths else ""


def show(value: Any) -> str:
    """Write a value as a spec does."""
    if isinstance(value, tuple):
        return "+".join(map(show, value))
    if isinstance(value, bool | NoneType):
        return str(value).lower()
    if isinstance(value, float):
        return repr(value).removesuffix(".0").replace("e+", "e")
    return str(value)


def _parse(text: str, annotation: Any) -> Any:
    """Convert text to the annotated type, or raise `ValueError` or `KeyError`."""
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin is Literal:
        return {show(choice): choice for choice in arguments}[text]
    if origin in (Union, UnionType):
        for member in sorted(arguments, key=lambda member: member in (str, Path)):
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
    if annotation is Path and not text:
        raise ValueError(text)
    return annotation(text) if annotation in (int, float, Path) else text


def _describe(annotation: Any) -> str:
    """Describe the values of an annotated type in words."""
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
