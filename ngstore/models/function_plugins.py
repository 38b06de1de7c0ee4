"""Units, measures and smoothers with their options bound, and with what they return checked."""

import math
import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ngstore import registry
from ngstore.api import Comparison, Level, Smoothed, Tokens, Unit, unicode
from ngstore.errors import NgstoreError, PluginError, SpecError
from ngstore.models import spec
from ngstore.models.options import Option, hash_of_files, options_of, show
from ngstore.ngrams import schemes
from ngstore.registry import Kind, Plugin

_TOKEN_TYPES: dict[schemes.Kind, Any] = {"bytes": bytes, "characters": str, "words": list | tuple}


@dataclass(frozen=True)
class Choice:
    """A function plugin, as a spec names it, and a value for each of its options."""

    name: str
    plugin: Plugin
    #: The options that a spec may set: all but the one that a name such as `prefix4` has fixed.
    options: Mapping[str, Option]
    values: Mapping[str, Any]

    @staticmethod
    def named(kind: Kind, name: str, *, files: bool) -> "Choice":
        numbered = re.fullmatch(r"(\D+)(\d+)", name)
        known = registry.names(kind)
        sized = numbered if numbered and name not in known and numbered[1] in known else None
        plugin = registry.load(kind, sized[1] if sized else name, files=files)
        options = dict(options_of(plugin))
        values = {option.name: option.default for option in options.values()}
        if sized:
            if options.pop("size", None) is None:
                raise SpecError(f"there is no {kind} '{name}'; the {kind}s are {', '.join(known)}")
            values["size"] = int(sized[2])
        return Choice(name, plugin, options, values)

    def given(self, settings: Mapping[str, str]) -> "Choice":
        parsed = {name: self.options[name].parse(text, self.plugin) for name, text in settings.items()}
        return Choice(self.name, self.plugin, self.options, {**self.values, **parsed})

    def bound(self) -> Any:
        """What a classifier is given for this option."""
        if self.plugin.kind == "unit":
            return _unit(self)
        return (_Measure if self.plugin.kind == "measure" else _Smoother)(self.plugin, self.values)


def unit_named(name: str, variant: str = "", files: bool = False) -> Unit:
    """The unit that has this `Unit.name` and `Unit.variant`."""
    choice, settings = Choice.named("unit", name, files=files), spec.read(f"unit:{variant}")[1]
    if unknown := settings.keys() - choice.options.keys():
        raise SpecError(f"{choice.plugin} has no option '{min(unknown)}'")
    return _unit(choice.given(settings))


def _unit(choice: Choice) -> Unit:
    plugin, values = choice.plugin, choice.values
    try:
        empty = plugin.target("", **values)
        declared = getattr(plugin.target, "version", None)
        declared = declared() if callable(declared) else declared
    except ValueError as error:
        raise SpecError(f"{plugin} cannot be used: {error}") from error
    except Exception as error:
        raise plugin.failure(error) from error
    kind = next((kind for kind, shape in _TOKEN_TYPES.items() if isinstance(empty, shape)), None)
    if kind is None:
        raise PluginError(f"{plugin} returned {type(empty).__name__}, not bytes, a string or a list of them")

    version = str(declared) if declared and plugin.package else f"{plugin.version or 'code'} {plugin.code}"
    if kind != "bytes":
        portable = getattr(plugin.target, "portable", False)
        version += f", Unicode {unicode.VERSION if portable else unicodedata.unidata_version}"
    if contents := hash_of_files(values.values()):
        version += f", files {contents}"
    sized = isinstance(values.get("size"), int) and plugin.package is not None
    name = f"{plugin.name}{values['size']}" if sized else plugin.name
    variant = ",".join(
        f"{option.name}={show(values[option.name])}"
        for option in options_of(plugin).values()
        if values[option.name] != option.default and not (sized and option.name == "size")
    )
    return Unit(name, variant, version, kind, _Tokenizer(plugin, values, name, variant, kind), values)


@dataclass(frozen=True)
class _Tokenizer:
    plugin: Plugin
    values: Mapping[str, Any]
    name: str
    variant: str
    kind: schemes.Kind

    def __call__(self, texts: Sequence[str]) -> Sequence[Tokens]:
        function, batch = self.plugin.target, getattr(self.plugin.target, "batch", None)
        try:
            tokens = batch(texts, **self.values) if batch else [function(t, **self.values) for t in texts]
        except Exception as error:
            raise self.plugin.failure(error) from error
        if len(tokens) != len(texts) or not all(isinstance(t, _TOKEN_TYPES[self.kind]) for t in tokens):
            raise PluginError(f"{self.plugin} must return {self.kind} for every text, as it does for ''")
        if self.kind == "words" and not all(map(all, tokens)):
            raise PluginError(f"{self.plugin} returned an empty token")
        return list(tokens)

    def __reduce__(self) -> tuple[Any, ...]:
        # A worker loads the plugin for itself.
        return _tokenizer, (self.name, self.variant, self.plugin.code, registry.ForWorker([self.plugin]))


def _tokenizer(name: str, variant: str, code: str, registered: registry.ForWorker) -> Any:
    registered.register()
    tokenizer: Any = unit_named(name, variant, files=True).tokenize
    if tokenizer.plugin.code != code:
        raise PluginError(f"{tokenizer.plugin} is not the same code here as where the work was started")
    return tokenizer


@dataclass(frozen=True)
class _Measure:
    plugin: Plugin
    values: Mapping[str, Any]

    def __call__(self, comparison: Comparison) -> float:
        try:
            distance = float(self.plugin.target(comparison, **self.values))
        except NgstoreError:
            raise
        except Exception as error:
            raise self.plugin.failure(error) from error
        if not math.isfinite(distance):
            raise PluginError(f"{self.plugin} returned {distance}, where a distance must be a finite number")
        return distance


@dataclass(frozen=True)
class _Smoother:
    plugin: Plugin
    values: Mapping[str, Any]

    def __call__(self, level: Level) -> Smoothed:
        try:
            smoothed = Smoothed(
                *(np.asarray(part, float) for part in self.plugin.target(level, **self.values))
            )
        except Exception as error:
            raise self.plugin.failure(error) from error
        if not all(p.shape == level.counts.shape and (np.isfinite(p) & (p > 0)).all() for p in smoothed):
            raise PluginError(
                f"{self.plugin} must return a finite numerator and denominator above 0 for every k-gram"
            )
        return smoothed
