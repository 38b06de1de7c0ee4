"""The `ngstore train` command."""

from typing import Annotated, Any

from click import BadParameter

from ngstore.cli.options import Changing, InputPaths, Parallel, Reading, Source
from ngstore.cli.output import Output
from ngstore.cli.overwriting import spare_inputs
from ngstore.cli.parameters import Option
from ngstore.cli.summaries import remark, remembered, show_update
from ngstore.messages import Message
from ngstore.readers.report import about_encodings, about_html, about_left_out


def train(
    connection: Parallel,
    out: Output,
    reading: Reading,
    changing: Changing,
    paths: InputPaths,
    model: Annotated[
        list[str] | None, Option("--model", "-m", metavar="SPEC", help="Keep this model's profiles.")
    ] = None,
    source: Source = None,
    sync: Annotated[bool, Option("--sync", help="Also erase what this source no longer has.")] = False,
    inbox: Annotated[bool, Option("--inbox", help="Put the rows that have no label in the inbox.")] = False,
    override: Annotated[
        bool, Option("--override", help="Let the input win over relabels and renames.")
    ] = False,
    restore_removed: Annotated[
        bool, Option("--restore-removed", help="Let it bring back removed documents and categories.")
    ] = False,
    keep_redacted: Annotated[
        bool, Option("--keep-redacted", help="Keep a stored text whose row arrives empty.")
    ] = False,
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
        inbox=inbox,
        override=override,
        restore_removed=restore_removed,
        keep_redacted=keep_redacted,
        document_profile_length=length if length in (None, "all") else int(length),
        options=reading.options,
        **changing.arguments,
    )
    has_corrections = summary.kept_relabels or summary.redirected
    repeats_with_id = summary.repeats - summary.repeats_without_id
    show_update(
        out,
        summary,
        remark(summary.kept_relabels, "Kept the corrected labels of {}.", "document"),
        remark(
            summary.redirected, "Gave the new name of a renamed, merged or removed category to {}.", "row"
        ),
        "With --override, the input wins over such corrections." if has_corrections else "",
        remark(summary.kept_out, "Kept out {} that had been removed. See --restore-removed.", "document"),
        remark(summary.redacted, "Erased {} whose text arrived empty.", "document"),
        remark(summary.taken_over, "Replaced the labels of {} from another source.", "document"),
        remark(summary.conflicts, "Found {} under differing labels.", "text"),
        remark(
            summary.outvoted, "Outvoted the labels of {}, since most for the same text gave others.", "row"
        ),
        remark(repeats_with_id, "Merged {} into an earlier one with the same id and text.", "row"),
        remark(
            summary.repeats_without_id,
            "Merged {} with no id into an earlier one with the same text, so each text counts once. "
            "To learn from every row, give each an id, in a column named id or with --id-column.",
            "row",
        ),
        remark(summary.unlabelled, "Left out {} with no label.", "row"),
        remark(summary.empty, "Left out {} with no text.", "row"),
        *about_left_out(summary.left_out),
        *about_html(summary.html_columns),
        *about_encodings(summary.encodings),
        remembered(summary.mapping_changes, dry_run=changing.dry_run),
        *(Message("Skipped {row}", row=row) for row in summary.skipped),
    )
