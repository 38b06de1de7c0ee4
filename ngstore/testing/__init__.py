"""Conformance checks for plugins, which `ngstore plugins check` runs. They need no database."""

import re
from collections.abc import Callable, Iterator
from typing import Any

from ngstore.errors import SpecError
from ngstore.models import spec
from ngstore.models.function_plugins import Choice, chosen
from ngstore.models.parsing import parse
from ngstore.runtime import registry
from ngstore.testing import classifiers, encoders, measures, readers, smoothers, units
from ngstore.testing.findings import Finding

__all__ = ["Finding", "assert_conforms", "check"]

#: Each kind of function has its own checks, a host model to try it in, and the host's option that takes it.
_FUNCTIONS: dict[registry.Kind, tuple[Callable[[Choice], Iterator[Finding]], str, str]] = {
    "measure": (measures.findings, "profile:n=3,length=60", "measure"),
    "smoother": (smoothers.findings, "language-model:order=3", "smoothing"),
    "unit": (units.findings, "language-model:order=2", "unit"),
}


def check(kind: str, name: str) -> list[Finding]:
    """Run the conformance checks on a plugin, and return a finding for each.

    `name` is a registered name or `file.py:function`, followed by any options, as in a spec. A plugin that
    cannot be found or imported raises `NgstoreError`. Any other fault gives a failed finding.
    """
    known = _kind(kind)
    if known == "reader":
        return list(readers.findings(name))
    if known == "classifier":
        return list(classifiers.findings(parse(name, files=True, fetch=True)))
    name, options = spec.read(name)
    choice = chosen(known, name, spec.write("", options)[1:], files=True)
    if known == "encoder":
        return list(encoders.findings(choice.fetched()))
    own_checks, host, host_option = _FUNCTIONS[known]
    findings = list(own_checks(choice))
    # A model would only fail again for the same reason, and say it less clearly.
    if all(finding.passed for finding in findings):
        settings = [
            host,
            f"{host_option}={name}",
            *(f"{host_option}.{key}={value}" for key, value in options.items()),
        ]
        findings += classifiers.findings_as_host(parse(",".join(settings), files=True))
    return findings


def assert_conforms(kind: str, name_or_function: str | Callable[..., Any]) -> None:
    """Raise an `AssertionError` that lists every check that the plugin fails. It is meant for tests."""
    if isinstance(name_or_function, str):
        name, findings = name_or_function, check(kind, name_or_function)
    else:
        name = re.sub(r"\W", "", getattr(name_or_function, "__name__", kind))
        with registry.restored_afterwards():
            findings = check(kind, registry.register(_kind(kind), name_or_function, f"{name}-under-test"))
    if failures := [f"- {finding.check}: {finding.message}" for finding in findings if not finding.passed]:
        raise AssertionError("\n".join([f"the {kind} '{name}' does not conform:", *failures]))


def _kind(kind: str) -> registry.Kind:
    """Validate the name of a kind of plugin."""
    for known in registry.KINDS:
        if kind == known:
            return known
    raise SpecError(f"'{kind}' is not a kind of plugin; the kinds are {', '.join(registry.KINDS)}")
