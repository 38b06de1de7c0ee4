"""Listing every plugin, with its options or with the reason why it cannot be used."""

import inspect
from string import digits

from ngstore.errors import NgstoreError, SpecError
from ngstore.messages import Message
from ngstore.models import spec
from ngstore.models.options import options_of, show
from ngstore.results import PluginInfo
from ngstore.runtime import registry
from ngstore.runtime.registry import KINDS, Kind

_KIND_BY_ARGUMENT: dict[object, Kind] = {
    "Comparison": "measure",
    "Level": "smoother",
    "str": "unit",
    "Sequence": "encoder",
    "list": "encoder",
    "InputFile": "reader",
}


def plugins() -> list[PluginInfo]:
    """Import and describe every installed plugin."""
    return [_describe(kind, name) for kind in KINDS for name in registry.names(kind)]


def kind_of(name: str) -> Kind:
    """Return a plugin's kind, from its entry point or, for a plugin in a file, from its signature."""
    name = spec.read(name)[0]
    if registry.IN_FILE.fullmatch(name):
        target = registry.load("measure", name, files=True).target
        first = next(iter(inspect.signature(target).parameters.values()), None)
        annotation = first and getattr(first.annotation, "__name__", first.annotation)
        kinds = [_KIND_BY_ARGUMENT[annotation]] if annotation in _KIND_BY_ARGUMENT else list(KINDS)
        kinds = ["classifier"] if inspect.isclass(target) else kinds
    else:
        kinds = [kind for kind in KINDS if {name, name.rstrip(digits)} & set(registry.names(kind))]
    if not kinds:
        known = ", ".join(name for kind in KINDS for name in registry.names(kind))
        raise SpecError(f"there is no plugin '{name}'; the plugins are {known}")
    if len(kinds) > 1:
        message = Message(
            "'{name}' may be a {kinds}: say which with {option.kind}", name=name, kinds=" or a ".join(kinds)
        )
        raise SpecError(message, parameter="kind")
    return kinds[0]


def _describe(kind: Kind, name: str) -> PluginInfo:
    package, version = next(iter(registry.packages(kind, name)), (None, None))
    try:
        plugin = registry.load(kind, name)
        options = {option.name: show(option.default) for option in options_of(plugin).values()}
    except NgstoreError as error:
        return PluginInfo(kind, name, package, version, {}, "", str(error))
    summary = (inspect.getdoc(plugin.target) or "").partition("\n")[0]
    return PluginInfo(kind, name, package, version, options, summary, None)
