"""Binding units, measures, smoothers and encoders to their options, and checking what they return."""

import math
import re
import unicodedata
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from ngstore.api import Comparison, Encoder, Level, Scheme, Smoothed, Tokens, Unit, Vectors, unicode
from ngstore.errors import NgstoreError, PluginError, SpecError
from ngstore.models import spec
from ngstore.models.options import Option, hash_of_files, options_of, show
from ngstore.ngrams import schemes
from ngstore.ngrams.words import Words
from ngstore.runtime import registry
from ngstore.runtime.registry import Kind, Plugin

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
        """Load a plugin with its default options. A name such as `prefix4` also sets its `size`."""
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
        """Return this choice with some options set from their text in a spec."""
        parsed = {name: self.options[name].parse(text, self.plugin) for name, text in settings.items()}
        return Choice(self.name, self.plugin, self.options, {**self.values, **parsed})

    def fetched(self) -> "Choice":
        """Let an encoder download its model, and return this choice with the options that pin it."""
        if not (fetch := getattr(self.plugin.target, "fetch", None)):
            return self
        with _reporting(self.plugin):
            return replace(self, values={**self.values, **fetch(**self.values)})

    def bound(self) -> Any:
        """Return the object that a classifier is given for this option."""
        if self.plugin.kind == "unit":
            return _unit(self)
        if self.plugin.kind == "encoder":
            return _encoder(self)
        return (_Measure if self.plugin.kind == "measure" else _Smoother)(self.plugin, self.values)


def unit_named(name: str, variant: str = "", files: bool = False) -> Unit:
    """Return the unit that has this `Unit.name` and `Unit.variant`."""
    return _unit(chosen("unit", name, variant, files=files))


def scheme_named(unit: str, n: int) -> Scheme:
    """Return the scheme of a unit as a user writes it: `word:casing=turkish` or `file.py:function`."""
    name, options = spec.read(unit)
    try:
        return Scheme(unit_named(name, spec.write("", options)[1:], files=True), n)
    except ValueError as error:
        raise SpecError(str(error), parameter="n") from None


def encoder_named(name: str, variant: str = "", files: bool = False) -> Encoder:
    return _encoder(chosen("encoder", name, variant, files=files))


def chosen(kind: Kind, name: str, variant: str, *, files: bool) -> Choice:
    """Load a function plugin, and set the options that `variant` gives as `name=value,...`."""
    choice, settings = Choice.named(kind, name, files=files), spec.read(f"{kind}:{variant}")[1]
    if unknown := settings.keys() - choice.options.keys():
        raise SpecError(f"{choice.plugin} has no option '{min(unknown)}'")
    return choice.given(settings)


@contextmanager
def _reporting(plugin: Plugin) -> Iterator[None]:
    """Report a plugin's `ValueError` as a bad spec, and any other exception as the plugin's failure."""
    try:
        yield
    except ValueError as error:
        raise SpecError(f"{plugin} cannot be used: {error}") from error
    except Exception as error:
        raise plugin.failure(error) from error


def _version(choice: Choice, *others: str) -> str:
    """Return a string that changes whenever the plugin might give other results for the same text."""
    plugin, declared = choice.plugin, getattr(choice.plugin.target, "version", None)
    with _reporting(plugin):
        declared = declared() if callable(declared) else declared
    own = str(declared) if declared and plugin.package else f"{plugin.version or 'code'} {plugin.code}"
    contents = hash_of_files(choice.values.values())
    return ", ".join([own, *others, *([f"files {contents}"] if contents else [])])


def _variant(choice: Choice, but: str | None = None) -> str:
    """Write the options that differ from their defaults, except the one named by `but`."""
    return ",".join(
        f"{option.name}={show(choice.values[option.name])}"
        for option in options_of(choice.plugin).values()
        if choice.values[option.name] != option.default and option.name != but
    )


def _unit(choice: Choice) -> Unit:
    """Bind a unit. The type of its result for an empty text shows which kind of tokens it makes."""
    plugin, values = choice.plugin, choice.values
    with _reporting(plugin):
        empty = plugin.target("", **values)
    kind = next((kind for kind, shape in _TOKEN_TYPES.items() if isinstance(empty, shape)), None)
    if kind is None:
        raise PluginError(f"{plugin} returned {type(empty).__name__}, not bytes, a string or a list of them")

    rules = unicode.VERSION if getattr(plugin.target, "portable", False) else unicodedata.unidata_version
    version = _version(choice) if kind == "bytes" else _version(choice, f"Unicode {rules}")
    sized = isinstance(values.get("size"), int) and plugin.package is not None
    name = f"{plugin.name}{values['size']}" if sized else plugin.name
    variant = _variant(choice, but="size" if sized else None)
    return Unit(name, variant, version, kind, _Tokenizer(plugin, values, name, variant, kind), values)


@dataclass(frozen=True)
class _Tokenizer:
    """Calls a unit on a list of texts, and checks its tokens."""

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
        if (
            isinstance(tokens, Words)
            and self.kind == "words"
            and len(tokens) == len(texts)
            and all(tokens.distinct)
        ):
            if self.plugin.package != "ngstore" and not _is_sound(tokens):
                raise PluginError(f"{self.plugin} returned `Words` whose arrays do not fit together")
            return tokens
        if len(tokens) != len(texts) or not all(isinstance(t, _TOKEN_TYPES[self.kind]) for t in tokens):
            raise PluginError(f"{self.plugin} must return {self.kind} for every text, as it does for ''")
        if self.kind == "words" and not all(map(all, tokens)):
            raise PluginError(f"{self.plugin} returned an empty token")
        return list(tokens)

    def __reduce__(self) -> tuple[Any, ...]:
        # A worker loads the plugin for itself.
        return _for_worker(self.plugin, self.name, self.variant)


def _is_sound(words: Words) -> bool:
    """Check the words of a third party's unit, since the kernels that count them check no index."""
    tokens, starts = np.asarray(words.tokens), np.asarray(words.starts)
    return bool(
        (tokens.dtype.name, tokens.ndim, starts.dtype.name, starts.ndim) == ("uint32", 1, "int64", 1)
        and (starts[0], starts[-1]) == (0, len(tokens))
        and (starts[:-1] <= starts[1:]).all()
        and (tokens < len(words.distinct)).all()
        and len(set(words.distinct)) == len(words.distinct)
    )


def _for_worker(plugin: Plugin, name: str, variant: str) -> tuple[Any, ...]:
    """Return what `pickle` needs in order to load this plugin again in a worker."""
    return _in_worker, (plugin.kind, name, variant, plugin.code, registry.ForWorker([plugin]))


def _in_worker(kind: Kind, name: str, variant: str, code: str, registered: registry.ForWorker) -> Any:
    """Load a unit or an encoder in a worker, and check that it is the same code as the sender's."""
    registered.register()
    choice = chosen(kind, name, variant, files=True)
    if choice.plugin.code != code:
        raise PluginError(f"{choice.plugin} is not the same code here as where the work was started")
    return choice.bound().tokenize if kind == "unit" else choice.bound().encode


def _encoder(choice: Choice) -> Encoder:
    """Bind an encoder without calling it, since its model may be slow to load and is seldom needed."""
    return Encoder(choice.plugin.name, _variant(choice), _version(choice), _Encode(choice))


@dataclass(frozen=True)
class _Encode:
    """Calls an encoder on a list of texts, and checks its vectors."""

    choice: Choice

    def __call__(self, texts: Sequence[str]) -> Vectors:
        plugin = self.choice.plugin
        with _reporting(plugin):
            returned = plugin.target(list(texts), **self.choice.values)
        with suppress(ValueError, TypeError):
            vectors = np.asarray(returned, np.float32)
            if (
                vectors.ndim == 2
                and len(vectors) == len(texts)
                and vectors.size
                and np.isfinite(vectors).all()
            ):
                return vectors
        raise PluginError(f"{plugin} must return a row of finite numbers for each text, all of one length")

    def __reduce__(self) -> tuple[Any, ...]:
        return _for_worker(self.choice.plugin, self.choice.plugin.name, _variant(self.choice))


@dataclass(frozen=True)
class _Measure:
    """Calls a measure with its options, and checks that the distance is finite."""

    plugin: Plugin
    values: Mapping[str, Any]

    @property
    def needs_corpus(self) -> bool:
        return bool(getattr(self.plugin.target, "corpus", False))

    @property
    def is_symmetric(self) -> bool:
        return bool(getattr(self.plugin.target, "symmetric", False))

    @cached_property
    def _function(self) -> Callable[[Comparison], float]:
        """Bind the options once, since a measure may be called millions of times."""
        return partial(self.plugin.target, **self.values) if self.values else self.plugin.target

    def __call__(self, comparison: Comparison) -> float:
        try:
            distance = float(self._function(comparison))
        except NgstoreError:
            raise
        except Exception as error:
            raise self.plugin.failure(error) from error
        if not math.isfinite(distance):
            raise PluginError(f"{self.plugin} returned {distance}, where a distance must be a finite number")
        return distance


@dataclass(frozen=True)
class _Smoother:
    """Calls a smoother with its options, and checks its probabilities."""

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
