"""Commands for the models that a store keeps, and the plugins that they are made of."""

from typing import TYPE_CHECKING, Annotated

from typer import Argument, Context, Exit, Option

from ngstore.cli.options import Place, Work, expanded, group
from ngstore.cli.output import Output, Row
from ngstore.report.text import visible

if TYPE_CHECKING:
    from ngstore.models.catalogue import PluginInfo
    from ngstore.storage.tables.models import KeptModel

app = group()
model = group("model", "List, add, choose, prepare or remove the store's models.")
plugins = group("plugins", "List the installed plugins, or check one.")
app.add_typer(model)
app.add_typer(plugins)

NameOrSpec = Annotated[str, Argument(metavar="MODEL", help="A kept model's name, or a spec.")]


@model.command("list")
@expanded
def list_models(place: Place, out: Output) -> None:
    """List the kept models, and the schemes that each needs."""
    out.rows(place.store().models(), ["name", "spec", "default", "schemes"])


@model.command()
@expanded
def add(
    work: Work,
    out: Output,
    spec: Annotated[str, Argument(help="Such as profile:n=5,length=1000.")],
    name: Annotated[str | None, Option(help="A name for --model. Default: the spec.")] = None,
) -> None:
    """Keep a model's counts up to date. Only the schemes that are missing are counted."""
    _show(out, work.store().add_model(spec, name))


@model.command()
@expanded
def use(work: Work, out: Output, which: NameOrSpec) -> None:
    """Make a model the default, and keep it if it is not kept yet."""
    _show(out, work.store().use_model(which))


def _show(out: Output, kept: "KeptModel") -> None:
    role = "is the default model" if kept.default else "is kept"
    out.one(kept, lambda: [visible(f"{kept.name} {role}. Its schemes: {', '.join(kept.schemes) or 'none'}.")])


@model.command()
@expanded
def remove(place: Place, out: Output, which: NameOrSpec) -> None:
    """Stop keeping a model, and free the schemes that no other needs."""
    freed = place.store().remove_model(which)
    message = f"Removed {which}. Schemes freed: {', '.join(freed) or 'none'}."
    out.one({"removed": which, "freed": freed}, lambda: [visible(message)])


@model.command()
@expanded
def prepare(
    place: Place,
    out: Output,
    which: Annotated[str | None, Argument(metavar="[MODEL]", help="Default: the store's default.")] = None,
) -> None:
    """Fit and calibrate a model now, so that the next answer need not."""
    done = place.store().prepare(which)
    rest = "" if done.calibrated else " There are too few documents for a confidence."
    message = f"{done.model} is ready for revision {done.revision}, after {done.seconds:.1f} s.{rest}"
    out.one(done, lambda: [visible(message)])


@plugins.callback(invoke_without_command=True)
@expanded
def list_plugins(context: Context, place: Place, out: Output) -> None:
    """List the plugins with their options, or with why they cannot be used; or check one."""
    if not context.invoked_subcommand:
        from ngstore.models import catalogue

        out.rows(catalogue.plugins(), table=_brief)


def _brief(plugin: "PluginInfo") -> Row:
    options = " ".join(f"{name}={default}" for name, default in plugin.options.items())
    return {
        "kind": plugin.kind,
        "name": plugin.name,
        "package": plugin.package and f"{plugin.package} {plugin.version}",
        "options and their defaults": f"BROKEN: {plugin.error}" if plugin.error else options,
    }


@plugins.command()
@expanded
def check(
    place: Place,
    out: Output,
    name: Annotated[str, Argument(help="A plugin's name, or path/to/file.py:function.")],
    kind: Annotated[
        str | None, Option(help="classifier, measure, smoother or unit, where it is in doubt.")
    ] = None,
) -> None:
    """Test a plugin against the contract. Exits with 1 if it fails."""
    from ngstore import testing
    from ngstore.models import catalogue

    findings = testing.check(kind or catalogue.kind_of(name), name)
    out.rows(findings)
    if not all(finding.passed for finding in findings):
        raise Exit(1)
