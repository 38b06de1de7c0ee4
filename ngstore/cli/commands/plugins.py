"""The `ngstore plugins` command."""

from typing import Annotated

from click import get_current_context
from click.exceptions import Exit

from ngstore.cli.options import Connection
from ngstore.cli.output import Output, Row
from ngstore.cli.parameters import Argument, Option
from ngstore.cli.plumbing import group_with_default, subcommand
from ngstore.results import PluginInfo


def list_plugins(connection: Connection, out: Output) -> None:
    """List the plugins with their options, or with why they cannot be used; or check one.

    ngstore plugins
    """
    if not get_current_context().invoked_subcommand:
        from ngstore.models import catalogue

        out.rows(catalogue.plugins(), table=_brief)


def _brief(plugin: PluginInfo) -> Row:
    """Return a plugin as a short row for the table format."""
    options = " ".join(f"{name}={default}" for name, default in plugin.options.items())
    return {
        "kind": plugin.kind,
        "name": plugin.name,
        "package": plugin.package and f"{plugin.package} {plugin.version}",
        "options and their defaults": f"BROKEN: {plugin.error}" if plugin.error else options,
    }


app = group_with_default("plugins", list_plugins)


@subcommand(app)
def check(
    connection: Connection,
    out: Output,
    name: Annotated[str, Argument(help="A plugin's name or file.py:function, with any options.")],
    kind: Annotated[
        str | None,
        Option(help="classifier, measure, smoother, unit, encoder or reader, where it is in doubt."),
    ] = None,
) -> None:
    """Test a plugin against the contract. Exits with 1 if it fails.

    ngstore plugins check dice.py:dice
    """
    from ngstore import testing
    from ngstore.models import catalogue

    findings = testing.check(kind or catalogue.kind_of(name), name)
    out.rows(findings)
    if not all(finding.passed for finding in findings):
        raise Exit(1)
