"""`ngstore train`"""

from collections.abc import Iterator
from typing import Annotated, Any

from typer import Argument, BadParameter, Option

from ngstore.cli import terminal
from ngstore.cli.options import Parallel, Reading, Yes
from ngstore.cli.output import Output
from ngstore.cli.overwriting import spare_inputs
from ngstore.cli.summaries import counted, describe_update, tallies
from ngstore.cli.wording import for_command_line
from ngstore.report.text import visible
from ngstore.results import TrainingSummary


def train(
    connection: Parallel,
    out: Output,
    reading: Reading,
    paths: Annotated[list[str], Argument(metavar="PATH...", help="Files or folders; - for standard input.")],
    model: Annotated[
        list[str] | None, Option("--model", "-m", metavar="SPEC", help="Keep this model's profiles.")
    ] = None,
    source: Annotated[str | None, Option(help="A name to record in place of the input's path.")] = None,
    sync: Annotated[bool, Option("--sync", help="Also remove what this source no longer has.")] = False,
    dry_run: Annotated[bool, Option("--dry-run", help="Print the tallies and write nothing.")] = False,
    override: Annotated[
        bool, Option("--override", help="Let the input win over earlier corrections.")
    ] = False,
    yes: Yes = False,
    document_profile_length: Annotated[
        str | None, Option(metavar="N|all", help="N-grams in each document's profile. Default: 100.")
    ] = None,
) -> None:
    """Add or update labelled documents by id. The first run makes the store.

    ngstore train tickets.csv --source helpdesk --sync
    """
    length: Any = document_profile_length
    if length not in (None, "all") and not (length.isdecimal() and len(length) < 10):
        raise BadParameter("give a whole number, or all", param_hint="--document-profile-length")
    spare_inputs(out.output, paths)
    summary = connection.store().train(
        paths,
        model=model or (),
        source=source,
        sync=sync,
        dry_run=dry_run,
        override=override,
        yes=yes or terminal.confirm,
        document_profile_length=length if length in (None, "all") else int(length),
        options=reading.options,
    )
    out.one(summary, lambda: map(visible, _describe(summary)))


def _describe(summary: TrainingSummary) -> Iterator[str]:
    yield (
        f"Dry run: {tallies(summary)}. Nothing was written." if summary.dry_run else describe_update(summary)
    )
    remarks = [
        (summary.kept_relabels, "Kept the corrected labels of {}.", "document"),
        (summary.redirected, "Gave the new name of a renamed, merged or removed category to {}.", "row"),
        (summary.kept_out, "Kept out {} that had been removed.", "document"),
        (summary.taken_over, "Replaced the labels of {} from another source.", "document"),
        (summary.conflicts, "Found {} under differing labels, and kept them all.", "text"),
        (summary.repeats, "Merged {} into an earlier one with the same id and text.", "row"),
        (summary.unlabelled, "Left out {} with no label.", "row"),
        (summary.empty, "Left out {} with no text.", "row"),
    ]
    yield from (sentence.format(counted(number, thing)) for number, sentence, thing in remarks if number)
    if summary.kept_relabels or summary.redirected or summary.kept_out:
        yield "With --override, the input wins over such corrections."
    yield from (f"Read {file} as {encoding}." for file, encoding in summary.encodings.items())
    yield from (f"Skipped {for_command_line(message)}" for message in summary.skipped)
