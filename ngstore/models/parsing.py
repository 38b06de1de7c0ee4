"""Turning a spec into a model.

The options of a unit, measure or smoother stand beside the classifier's own: `weighted:casing=turkish`
reaches both of its units, and `weighted:unit.casing=turkish` only one.
"""

import json
from collections.abc import Mapping
from typing import Any

from ngstore import api
from ngstore.core.documents import digest
from ngstore.errors import PluginError, SpecError
from ngstore.models import spec
from ngstore.models.function_plugins import Choice
from ngstore.models.model import Decision, Model, naming_plugin
from ngstore.models.options import Option, hash_of_files, options_of, show
from ngstore.runtime import registry

DEFAULT_MODEL = "stacked"
DECISION = Option("decision", Decision, "auto")


class UnknownOptionError(SpecError):
    def __init__(self, message: str, option: str = "") -> None:
        super().__init__(message)
        self.option = option


def parse(text: str, *, files: bool = False, fetch: bool = False) -> Model:
    """Load the plugins that a spec names, and return its model.

    `files` allows a plugin such as `file.py:function`, and `fetch` allows a download. Never set either for a
    spec that comes from a store or a model file.
    """
    name, given = spec.read(text)
    plugin = registry.load("classifier", name, files=files)
    options = {**options_of(plugin), DECISION.name: DECISION}
    choices = {
        option.name: Choice.named(option.plugin_kind, given.get(option.name, option.default), files=files)
        for option in options.values()
        if option.plugin_kind and (option.default or given.get(option.name, "none") != "none")
    }
    choices = _configure_plugins(given, options, choices, plugin)
    choices = {slot: choice.fetched() if fetch else choice for slot, choice in choices.items()}

    arguments: dict[str, Any] = {}
    settings = _Settings()
    plugins = [plugin, *(choice.plugin for choice in choices.values())]
    inner_keys: list[str] = []
    units: list[api.Unit] = []
    encoders: list[api.Encoder] = []
    contents = hash_of_files(value for choice in choices.values() for value in choice.values.values())
    for option in options.values():
        if option.name in choices:
            value = choices[option.name].bound()
            settings.add(option.name, choices[option.name].name, option.default)
            inner_keys.append(getattr(value, "version", ""))
            if isinstance(value, api.Encoder):
                encoders.append(value)
            elif isinstance(value, api.Unit):
                units.append(value)
        elif option.plugin_kind:
            value = None
            settings.add(option.name, value, option.default)
        elif option.holds_models:
            parts = spec.split(given.get(option.name, option.default), "+")
            members = [_member(part, files=files, fetch=fetch) for part in parts]
            if option.annotation is api.Model and len(members) != 1:
                raise SpecError(f"the option '{option.name}' of {plugin} takes one model")
            value = members[0] if option.annotation is api.Model else tuple(members)
            short = _joined([member.spec for member in members])
            settings.add(option.name, _joined([m.full_spec for m in members]), option.default, short)
            plugins += [inner for member in members for inner in member.plugins]
            encoders += [encoder for member in members for encoder in member.encoders]
            units += [unit for member in members for unit in member.units]
            inner_keys += [member.scoring_key for member in members]
            contents += "".join(member.files for member in members)
        else:
            value = option.parse(given[option.name], plugin) if option.name in given else option.default
            settings.add(option.name, value, option.default)
            contents += hash_of_files([value])
        arguments[option.name] = value
    _add_plugin_settings(choices, options, settings)

    decision = arguments.pop(DECISION.name)
    with naming_plugin(plugin):
        try:
            classifier = plugin.target(**arguments)
            classifier.schemes()
        except ValueError as error:
            raise SpecError(f"'{text}' cannot be used: {error}") from error
    scoring = {option: value for option, value in settings.values.items() if option != DECISION.name}
    code = [(p.name, p.version, p.code) for p in plugins]
    key = json.dumps([scoring, inner_keys, code, registry.shared_code(), contents], default=str)
    full_spec = spec.write(name, {option: show(value) for option, value in settings.values.items()})
    return Model(
        spec.write(name, settings.changed),
        full_spec,
        settings.values,
        decision,
        classifier,
        plugins,
        units,
        list(dict.fromkeys(encoders)),
        digest(key),
        contents,
        _parse_again,
    )


def _member(text: str, *, files: bool, fetch: bool) -> Model:
    """Parse a model that is an option of another model. It may be in parentheses."""
    try:
        return parse(text[1:-1] if text[0] == "(" else text, files=files, fetch=fetch)
    except UnknownOptionError as error:  # The enclosing model must not be blamed for this option.
        raise SpecError(str(error)) from None


def _parse_again(full_spec: str, fingerprint: str, registered: registry.ForWorker) -> Model:
    """Make a model again in a worker, and check that it has the same plugins as the sender's."""
    registered.register()
    model = parse(full_spec, files=True)
    if model.fingerprint != fingerprint:
        raise PluginError(
            f"the plugins of '{model.spec}' are not the same here as where the work was started"
        )
    return model


class _Settings:
    """Collects all of a model's option values, and separately those that differ from their defaults."""

    def __init__(self) -> None:
        self.values: dict[str, Any] = {}
        self.changed: dict[str, str] = {}

    def add(self, name: str, value: Any, default: Any, short: str | None = None) -> None:
        self.values[name] = value
        if (short or show(value)) != show(default):
            self.changed[name] = short or show(value)


def _configure_plugins(
    given: Mapping[str, str], options: Mapping[str, Option], choices: Mapping[str, Choice], owner: object
) -> dict[str, Choice]:
    """Give each plugin the settings that are not the classifier's own."""
    settings: dict[str, dict[str, str]] = {slot: {} for slot in choices}
    for name in sorted(given.keys() - options.keys(), key=lambda name: ("." in name, name)):
        only, _, option = name.rpartition(".")
        slots_with_option = [
            slot for slot, choice in choices.items() if option in choice.options and only in ("", slot)
        ]
        if not slots_with_option:
            known = dict.fromkeys([*options, *(inner for c in choices.values() for inner in c.options)])
            raise UnknownOptionError(
                f"{owner} has no option '{name}'; its options are {', '.join(known)}", name
            )
        for slot in slots_with_option:
            settings[slot][option] = given[name]
    return {slot: choice.given(settings[slot]) for slot, choice in choices.items()}


def _add_plugin_settings(
    choices: Mapping[str, Choice], options: Mapping[str, Option], settings: _Settings
) -> None:
    """Write the plugins' options beside the classifier's, with a prefix only where one is needed."""
    for slot, choice in choices.items():
        for name, option in choice.options.items():
            values = {show(other.values[name]) for other in choices.values() if name in other.options}
            is_unambiguous = name not in options and len(values) == 1
            value = choice.values[name]
            # What pins a model is in the full spec alone, so that the short one stays as people write it.
            default = value if choice.plugin.kind == "encoder" and name == "revision" else option.default
            settings.add(name if is_unambiguous else f"{slot}.{name}", value, default)


def _joined(specs: list[str]) -> str:
    """Join the specs of member models with `+`, in parentheses where they have options."""
    return "+".join(f"({member})" if ":" in member else member for member in specs)


def same_model(stored: str, full_spec: str) -> bool:
    """Tell whether a stored spec names this model. Its plugins may have gained options since."""
    try:
        return stored == full_spec or parse(stored).full_spec == full_spec
    except (SpecError, PluginError):
        return False
