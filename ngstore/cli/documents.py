"""Commands that change the documents, and that list or export them."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, BadParameter, Option

from ngstore.cli import terminal
from ngstore.cli.options import Place, Reading, Work, counted, expanded, group
from ngstore.cli.output import Format, Output
from ngstore.cli.overwriting import spare_inputs
from ngstore.report.text import visible

if TYPE_CHECKING:
    from ngstore.updates.train import TrainingSummary, Update

app = group()
category = group("category", "List, rename, merge or remove categories.")
app.add_typer(category)

Yes = Annotated[bool, Option("--yes", "-y", help="Do not ask before a change that looks like a mistake.")]


@app.command()
@expanded
def train(
    work: Work,
    out: Output,
    reading: Reading,
    paths: Annotated[list[str], Argument(help="Files or folders; - for standard input.")],
    model: Annotated[list[str] | None, Option("--model", "-m", help="Keep this model's profiles.")] = None,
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
    """Add or update labelled documents by id. The first run makes the store."""
    length: Any = document_profile_length
    if length not in (None, "all") and not (length.isdecimal() and len(length) < 10):
        raise BadParameter("give a whole number, or all", param_hint="--document-profile-length")
    spare_inputs(out.output, paths)
    summary = work.store().train(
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
    out.one(summary, lambda: map(visible, _describe_training(summary)))


def _describe_training(summary: "TrainingSummary") -> Iterator[str]:
    yield f"Dry run: {_tallies(summary)}. Nothing was written." if summary.dry_run else _describe(summary)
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
    yield from (f"Skipped {message}" for message in summary.skipped)


def _tallies(update: "Update") -> str:
    return ", ".join(
        f"{getattr(update, kind):,} {kind}" for kind in ("added", "changed", "unchanged", "removed")
    )


def _describe(update: "Update") -> str:
    changed = update.added or update.changed or update.removed
    return f"{'Revision' if changed else 'Still revision'} {update.revision}: {_tallies(update)}."


def _show(out: Output, update: "Update") -> None:
    out.one(update, lambda: [_describe(update)])


@app.command()
@expanded
def remove(place: Place, out: Output, ids: Annotated[list[str], Argument(help="Documents' ids.")]) -> None:
    """Erase documents. They stay out when an input brings them again."""
    _show(out, place.store().remove(ids))


@app.command()
@expanded
def relabel(
    place: Place,
    out: Output,
    reading: Reading,
    document: Annotated[str | None, Argument(metavar="[ID]", help="A document's id.")] = None,
    labels: Annotated[list[str] | None, Argument(help="All of its labels from now on.")] = None,
    file: Annotated[str | None, Option(help="Any sheet of ids and labels, such as audit's.")] = None,
) -> None:
    """Correct a document's labels. The correction stays until the input's own labels change."""
    if file and not document:
        spare_inputs(out.output, [file])
        _show(out, place.store().relabel_from(file, reading.options))
    elif document and labels and not file:
        _show(out, place.store().relabel({document: labels}))
    else:
        raise BadParameter("give an id and its labels, or --file")


@category.command("list")
@expanded
def list_categories(place: Place, out: Output) -> None:
    """List the categories, with their numbers of documents."""
    out.rows(place.store().categories(), ["name", "documents"])


@category.command()
@expanded
def rename(place: Place, out: Output, name: str, new_name: str) -> None:
    """Rename a category. An input's old label then leads to the new name."""
    _show(out, place.store().rename_category(name, new_name))


@category.command()
@expanded
def merge(
    place: Place,
    out: Output,
    names: Annotated[list[str], Argument(help="Categories. Without --into, the last takes in the others.")],
    into: Annotated[str | None, Option(help="The category, old or new, that they become.")] = None,
) -> None:
    """Make one category of several."""
    if into is None and len(names) < 2:
        raise BadParameter("name at least two categories, or give --into")
    _show(out, place.store().merge_categories(names, into))


@category.command("remove")
@expanded
def remove_category(place: Place, out: Output, name: str) -> None:
    """Take a label from its documents, and erase those that have no other."""
    _show(out, place.store().remove_category(name))


@app.command()
@expanded
def history(place: Place, out: Output) -> None:
    """List the revisions."""
    out.rows(place.store().history(), ["id", "created_at", "command", "added", "changed", "removed"])


@app.command()
@expanded
def export(
    place: Place, out: Output, file: Annotated[Path | None, Argument(help="Default: stdout.")] = None
) -> None:
    """Write every document, as JSON Lines by default. `train` reads it back to an equal store."""
    store = place.store()
    out = replace(out, output=file or out.output).as_private_as(store)
    replace(out, format=out.chosen(Format.jsonl)).rows(store.export())
