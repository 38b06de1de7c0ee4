"""The `ngstore train` command."""

from collections.abc import Iterator
from typing import Annotated, Any

from click import BadParameter
from click.exceptions import Exit

from ngstore.cli.options import Changing, InputPaths, Parallel, Reading, Source
from ngstore.cli.output import Output, table
from ngstore.cli.overwriting import spare_inputs
from ngstore.cli.parameters import Option
from ngstore.cli.summaries import remark, remembered, show_update
from ngstore.errors import GateError
from ngstore.messages import Message, counted
from ngstore.readers.report import about_encodings, about_html, about_left_out
from ngstore.report.text import METRICS, visible
from ngstore.results import GateVerdict

_FALLS_SHOWN = 10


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
    test: Annotated[
        list[str] | None, Option(metavar="FILE", help="Change nothing if the answers to this file get worse.")
    ] = None,
    max_drop: Annotated[
        float | None, Option(metavar="D", help="The most that accuracy or macro-F1 may fall, such as 0.02.")
    ] = None,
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
    spare_inputs(out.output, [*paths, *(test or ())])
    try:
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
            test=test or None,
            max_drop=max_drop,
            options=reading.options,
            **changing.arguments,
        )
    except GateError as refusal:
        verdict = refusal.verdict
        out.one({"revised": False, "gate": verdict}, lambda: map(visible, _describe_gate(verdict)))
        raise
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
        *(_describe_gate(summary.gate) if summary.gate else ()),
    )
    if summary.gate and not summary.gate.passed:  # A dry run tells a script what the real run would.
        raise Exit(1)


def _describe_gate(verdict: GateVerdict) -> Iterator[str]:
    """Yield the lines that give the gate's verdict, its figures and the categories that fell."""
    texts = counted(verdict.documents, "test text")
    if verdict.has_baseline:
        yield f"Gate: {'passed' if verdict.passed else 'failed'} on {texts}."
        yield from table(
            {"metric": METRICS[x.metric], "before": x.before, "after": x.after, "may fall by": x.max_drop}
            for x in verdict.figures
        )
    else:
        figures = " and ".join(f"{METRICS[x.metric]} {x.after:.4f}" for x in verdict.figures)
        yield f"Gate: the store had no model to compare with. It gets {figures} on {texts}."
    # Every collapse is listed, however many categories fell further.
    shown = [x for n, x in enumerate(verdict.fell) if n < _FALLS_SHOWN or x.category in verdict.collapsed]
    yield from table(
        {"fell": x.category, "texts": x.support, "F1 before": x.f1_a, "F1 after": x.f1_b}
        | {"collapsed": "yes" if x.category in verdict.collapsed else "no"}
        for x in shown
    )
    if more := len(verdict.fell) - len(shown):
        yield f"F1 also fell in {counted(more, 'other category', 'other categories')}."
    remarks = [
        remark(verdict.taught, "Left out {} that the import teaches.", "test text"),
        remark(verdict.stored, "Left out {} that the store had learnt already.", "test text"),
        remark(verdict.unknown, "Left out {} with a label that the store lacked.", "test text"),
    ]
    yield from filter(None, remarks)
