"""Signs that a command's input was misread or mistyped. Each is a doubt, which the guard puts to the user."""

import re
from collections.abc import Iterator, Sequence

from ngstore.documents import excerpt, label_keys
from ngstore.readers.labels import DOUBTFUL_MARKS
from ngstore.readers.report import ReadReport
from ngstore.storage.backends.base import Transaction
from ngstore.updates import mirroring
from ngstore.updates.effects import counted, described, such_as
from ngstore.updates.near_misses import near_misses
from ngstore.updates.plan import Doubt, Plan
from ngstore.updates.staging import Staging

#: With fewer rows than this, each may well have a category of its own.
FEWEST_ROWS = 30
NEARLY_ALL = 0.95
#: What stands between labels. The soft ones are just as common within a name.
_SEPARATORS, _SOFT_SEPARATORS = "#,;|", "+ "
_SPLIT = re.compile(r"(?:^|[-_. ])(?:train(?:ing)?|test(?:ing)?|dev|val(?:id|idation)?|eval)$", re.IGNORECASE)


def of_import(
    transaction: Transaction, plan: Plan, staging: Staging, label_column: str | None, report: ReadReport
) -> list[Doubt]:
    """Return the doubts about how an input was read. A whole, unedited export cannot have been misread."""
    if mirroring.is_exact(transaction, staging):
        return []
    new = list(plan.effects.new_categories.values())
    messages = [
        *_incomplete_input(transaction, plan, staging, report),
        *_wrong_label_column(transaction, plan, staging, label_column),
        *_misread_folders(new, report),
    ]
    if label_column or "fasttext" in report.formats:  # a program's own labels, and an export's, are as meant
        messages += _misread_labels(plan, new)
    return [Doubt(message, message) for message in messages] + slips(plan)


def slips(plan: Plan) -> list[Doubt]:
    """Return a doubt if the name of a new category is one slip away from another."""
    names = [row.name for row in plan.effects.categories.values()]
    if not (found := near_misses(plan.effects.new_categories.values(), names)):
        return []
    pairs = such_as(f"'{new}' beside '{old}'" for new, old in found.items())
    return [Doubt("slip", f"This would make a category whose name may be a slip for another, {pairs}.")]


def unedited_audit(plan: Plan) -> Doubt:
    return Doubt(
        "unedited audit",
        f"This sheet is just as `audit` wrote it, so all {len(plan.changes):,} of the model's own guesses "
        f"would become labels, {_relabel_examples(plan)}. That flatters cross-validation and makes "
        "real answers worse: edit or delete the rows that are wrong.",
    )


def reused_name(name: str, target: str | None) -> Doubt:
    old = f"what is now '{target}'" if target else "a category that was removed"
    return Doubt(
        "reused name",
        f"In an input, the label '{name}' stands for {old}. Say with `inputs_mean` whether it keeps that "
        "old meaning or gets the new one. Without that, it keeps the old.",
    )


def _incomplete_input(
    transaction: Transaction, plan: Plan, staging: Staging, report: ReadReport
) -> Iterator[str]:
    if mirroring.lacks_rules(transaction, staging):
        yield (
            "This export has lost its first and last rows, which hold its store's renames, removals and "
            "models. Without them, a later import can bring removed documents back."
        )
    if report.skipped and any(source.missing for source in plan.synced):
        yield "Syncing would remove documents that may be among the bad rows that were skipped."


def _wrong_label_column(
    transaction: Transaction, plan: Plan, staging: Staging, label_column: str | None
) -> Iterator[str]:
    usual, relabelled = transaction.state.label_column, len(plan.effects.relabelled)
    if usual and label_column not in (None, usual) and relabelled:
        yield (
            f"This store's labels came from the column '{usual}', and '{label_column}' would overwrite those "
            f"of {counted(relabelled, 'document')}, {_relabel_examples(plan)}. A second task needs a second "
            "store (`db`)."
        )
    new, rows = plan.effects.new_categories.values(), staging.labelled
    if rows >= FEWEST_ROWS and len(new) >= NEARLY_ALL * rows and not staging.has_files:
        examples = such_as(repr(excerpt(name, 40)) for name in new)
        yield (
            f"These {rows:,} rows would make {len(new):,} categories, {examples}. "
            "If the labels are in another column, name it with `label_column`."
        )


def _relabel_examples(plan: Plan) -> str:
    return such_as(f"'{name}' {described(move)}" for name, move in plan.effects.relabelled.items())


def _misread_folders(new: Sequence[str], report: ReadReport) -> Iterator[str]:
    if splits := sorted(
        (x for x in new if x in report.nested_folders and _SPLIT.search(x)),
        key=lambda x: "train" not in x.lower(),
    ):
        yield (
            f"The folder {splits[0]!r} would be a category, but it looks like one part of a split corpus. "
            f"If its subfolders are the categories, train on {report.nested_folders[splits[0]]}."
        )
    for name, file in report.tables_in_folders.items() if new else ():
        yield (
            f"All of {file} would be one document, labelled with its folder's name. "
            f"To read the rows of such files, give `input_format` {name}."
        )


def _misread_labels(plan: Plan, new: Sequence[str]) -> Iterator[str]:
    if marks := [x for x in new if x in DOUBTFUL_MARKS or re.split(r"[/>|]", x)[-1] in DOUBTFUL_MARKS]:
        yield (
            f"This would make a category of what often stands for a missing value, "
            f"{such_as(map(repr, marks))}. If those rows have no label, empty their cells."
        )
    known = frozenset([*plan.effects.new_categories, *plan.effects.categories])
    for separator in _SEPARATORS + _SOFT_SEPARATORS:
        if joined := [label for label in new if _is_joined(label, separator, known)]:
            yield (
                f"This would make a category of what looks like several labels, "
                f"{such_as(map(repr, joined))}. To split them, give `label_separator` {separator!r}."
            )
            return


def _is_joined(label: str, separator: str, known: frozenset[str]) -> bool:
    """A name may well have a comma and a space in it, but hardly a comma alone."""
    parts = label.split(separator)
    if len(parts) < 2 or not all(part.strip() for part in parts):
        return False
    is_tight = separator in _SEPARATORS and not re.search(r"\s|^[\d,.$€£+<>–-]+$", label)
    return is_tight or label_keys(part.strip() for part in parts) <= known
