"""The `ngstore model` command."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

from click import BadParameter

from ngstore.cli.options import Connection, ModelOption, Parallel
from ngstore.cli.output import Output
from ngstore.cli.parameters import Argument, Option
from ngstore.cli.plumbing import group, subcommand
from ngstore.messages import counted, some_of
from ngstore.report.text import visible
from ngstore.results import ExportedModel, KeptModel, Rule

app = group("model", "List, add, choose, prepare, export or remove the store's models.")

NameOrSpec = Annotated[str, Argument(metavar="MODEL", help="A kept model's name, or a spec.")]


@subcommand(app, "list")
def list_models(connection: Connection, out: Output) -> None:
    """List the kept models, and the schemes that each needs.

    ngstore model list
    """
    out.rows(connection.store().models(), ["name", "spec", "default", "schemes"])


@subcommand(app)
def add(
    connection: Parallel,
    out: Output,
    spec: Annotated[str, Argument(help="Such as profile:n=5,length=1000.")],
    name: Annotated[str | None, Option(help="A name for --model. Default: the spec.")] = None,
) -> None:
    """Keep a model's counts up to date. Only the schemes that are missing are counted.

    ngstore model add profile:n=5 --name bytes
    """
    _show(out, connection.store().add_model(spec, name))


@subcommand(app)
def use(connection: Parallel, out: Output, which: NameOrSpec) -> None:
    """Make a model the default, and keep it if it is not kept yet.

    ngstore model use blend
    """
    _show(out, connection.store().use_model(which))


def _show(out: Output, kept: KeptModel) -> None:
    """Write a kept model's name, whether it is the default, and its schemes."""
    role = "is the default model" if kept.default else "is kept"
    out.one(kept, lambda: [visible(f"{kept.name} {role}. Its schemes: {', '.join(kept.schemes) or 'none'}.")])


@subcommand(app)
def remove(connection: Connection, out: Output, which: NameOrSpec) -> None:
    """Stop keeping a model, and free the schemes that no other needs.

    ngstore model remove bytes
    """
    freed = connection.store().remove_model(which)
    message = f"Removed {which}. Schemes freed: {', '.join(freed) or 'none'}."
    out.one({"removed": which, "freed": freed}, lambda: [visible(message)])


@subcommand(app)
def prepare(
    connection: Connection,
    out: Output,
    which: Annotated[str | None, Argument(metavar="[MODEL]", help="Default: the store's default.")] = None,
) -> None:
    """Fit and calibrate a model now, so that the next answer need not.

    ngstore model prepare
    """
    done = connection.store().prepare(which)
    rest = "" if done.calibrated else " There are too few documents for a confidence."
    message = f"{done.model} is ready for revision {done.revision}, after {done.seconds:.1f} s.{rest}"
    out.one(done, lambda: [visible(message)])


@subcommand(app)
def export(
    connection: Connection,
    out: Output,
    file: Annotated[Path, Argument(metavar="FILE", help="The model file to write.")],
    model: ModelOption = None,
    min_documents: Annotated[
        int, Option(min=1, help="Leave out the n-grams that fewer texts hold. 1 makes an exact copy.")
    ] = 2,
) -> None:
    """Write a model as one file, which answers with no store and holds no document.

    ngstore model export tickets.ngmodel
    """
    if out.output and out.output.resolve() == file.resolve():
        raise BadParameter("it is for the summary, which would replace the model", param_hint="--output")
    store = connection.store()
    done = store.export_model(file, model=model, min_documents=min_documents)
    out.one(done, lambda: map(visible, _export_summary(done, min_documents, store.policy().rules)))


def _export_summary(done: ExportedModel, min_documents: int, rules: list[Rule]) -> Iterator[str]:
    """Yield the lines that say what a model file holds, and what leaving out rare n-grams has cost."""
    yield f"Wrote {done.path} ({done.bytes / 1e6:,.1f} MB): {done.model} at revision {done.revision}."
    held = f"It holds no text, id or metadata. It does hold {done.ngrams:,} n-grams"
    if done.feature_columns:
        columns = ", ".join(map(repr, done.feature_columns))
        held = f"It holds no text or id. It does hold {done.ngrams:,} n-grams and values of {columns}"
    if min_documents == 1:
        yield f"{held}, and a rare one can give away a name or a number."
    else:
        yield f"{held}, each from at least {min_documents} different texts."
        left_out = f"Left out {done.ngrams_left_out:,} rarer n-grams"
        if cost := done.cost:
            yield (
                f"{left_out}. On {cost.documents:,} held-out documents, accuracy is "
                f"{cost.pruned_accuracy:.3f} without them and {cost.whole_accuracy:.3f} with them."
            )
        else:
            yield f"{left_out}. There are too few documents to measure what that costs, and it may be a lot."
        if done.small_categories:
            names = some_of(done.small_categories, 10)
            yield f"These categories have too few different texts to keep any n-gram of their own: {names}."
        yield "--min-documents 1 makes an exact copy, for those who may read the texts."
    if rules:
        yield f"It also holds the phrases of {counted(len(rules), 'rule')}, which `ngstore rule list` shows."
    if not done.calibrated:
        yield "There are too few documents for a confidence."
