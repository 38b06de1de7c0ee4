"""The `ngstore runs` command."""

from collections.abc import Iterable
from functools import partial
from typing import Annotated

from click import BadParameter, get_current_context

from ngstore.cli.options import Connection, RunName
from ngstore.cli.output import Output, Row
from ngstore.cli.parameters import Argument, Option
from ngstore.cli.plumbing import group_with_default, subcommand
from ngstore.cli.summaries import heading, run_row
from ngstore.core.documents import excerpt
from ngstore.messages import counted
from ngstore.report.text import METRICS, metrics_of, tested_on
from ngstore.results import ConfusedText, Run


def list_runs(
    connection: Connection,
    out: Output,
    classifier: Annotated[str | None, Option(help="Only this classifier's runs.")] = None,
    experiment: Annotated[str | None, Option(help="Only this experiment's runs.")] = None,
    name: Annotated[str | None, Option(help="Only runs whose name holds this.")] = None,
) -> None:
    """List the stored runs; or name or delete some.

    ngstore runs --classifier profile
    """
    if get_current_context().invoked_subcommand:
        if connection != Connection() or out != Output():
            raise BadParameter(f"put the options after `runs {get_current_context().invoked_subcommand}`")
        return
    found = connection.store().runs(classifier=classifier, experiment=experiment, name=name)
    out.rows(found, ["run", "model", *METRICS], row=run_row, table=partial(_brief, metrics_of(found)))


def _brief(metrics: Iterable[str], run: Run) -> Row:
    """Return a run as a short row for the table format."""
    about = {"run": run.id, "name": run.name, "model": run.model, "tested on": tested_on(run)}
    return about | {
        column: getattr(run, column) for column in ("revision", "experiment", "documents", *metrics)
    }


app = group_with_default("runs", list_runs)


@subcommand(app, "name")
def name_run(connection: Connection, out: Output, run: RunName, name: str) -> None:
    """Give a run a name.

    ngstore runs name 3 base
    """
    named = connection.store().name_run(run, name)
    out.one(run_row(named), lambda: [heading(named)])


@subcommand(app)
def confused(
    connection: Connection,
    out: Output,
    run: RunName,
    expected: Annotated[str, Argument(help="The label that the texts had.")],
    predicted: Annotated[
        str | None, Argument(metavar="[PREDICTED]", help="The label that they got instead. Default: none.")
    ] = None,
) -> None:
    """List all the texts of one of a run's confused pairs.

    ngstore runs confused 1 billing technical
    """
    store = connection.store()
    out.as_private_as(store).rows(
        store.confused(expected, predicted, run=run),
        ConfusedText,
        table=lambda x: vars(x) | {"text": x.text and excerpt(x.text, 70)},
    )


@subcommand(app)
def delete(
    connection: Connection,
    out: Output,
    which: Annotated[list[str] | None, Argument(metavar="[RUN]...", help="Numbers or names.")] = None,
    experiment: Annotated[str | None, Option(help="Every run of this experiment.")] = None,
) -> None:
    """Delete runs.

    ngstore runs delete 3 4
    """
    if not which and not experiment:
        raise BadParameter("name runs, or give --experiment")
    store = connection.store()
    in_experiment = store.runs(experiment=experiment) if experiment else []
    deleted = store.delete_runs([*(which or []), *(run.id for run in in_experiment)])
    out.one({"deleted": [run.id for run in deleted]}, lambda: [f"Deleted {counted(len(deleted), 'run')}."])
