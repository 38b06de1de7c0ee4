"""Signs that a command's input was misread or mistyped. Each is a doubt, which the guard puts to the user."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain

from ngstore.core.documents import excerpt, label_keys
from ngstore.readers.labels import may_be_placeholder
from ngstore.readers.report import ReadReport
from ngstore.storage.backends.base import Transaction
from ngstore.storage.tables.documents import DocumentHeader
from ngstore.updates import mirroring
from ngstore.updates.effects import counted, described, such_as
from ngstore.updates.near_misses import near_misses
from ngstore.updates.plan import Doubt, Plan
from ngstore.updates.staging import Staging

#: With fewer rows than this, each may well have a category of its own.
FEWEST_ROWS = 30
NEARLY_ALL = 0.95
#: Rows to which no label applies are many from this share of the labelled ones.
MANY_WITHOUT_LABEL = 0.1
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
    if label_column != transaction.state.label_column:  # the user has not confirmed this reading before
        messages += _misread_task(staging, report)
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


def overturned_majorities(pairs: Sequence[tuple[DocumentHeader, DocumentHeader]]) -> list[Doubt]:
    """Return a doubt if rows without ids would change labels that more rows gave the same texts before."""
    if not pairs:
        return []
    examples = such_as(
        f"'{old.id}' {described((old.labelling.imported, new.labels))}, by {new.labelling.votes:,} against "
        f"{old.labelling.votes:,}"
        for old, new in pairs
    )
    message = (
        f"For {counted(len(pairs), 'text')}, fewer rows would overturn the labels that most earlier rows "
        f"gave, {examples}. Rows without ids are known by their text: to keep each one, name a column with "
        "`id_column`, or train on all the files together."
    )
    return [Doubt("overturned majority", message)]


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


def _misread_task(staging: Staging, report: ReadReport) -> Iterator[str]:
    for column, names in report.labels_by_column.items():
        others = {x: own for x, own in report.labels_by_column.items() if x != column and len(own) > 1}
        if len(names) > 1 and others and label_keys(names).isdisjoint(label_keys(chain(*others.values()))):
            yield (
                f"The label columns {column!r} and {next(iter(others))!r} have no value in common, so they "
                "look like two tasks. In one store their values would compete for each answer: two tasks "
                "need two stores (`db`), each with its own `label_column`."
            )
            break
    rows = report.without_any_label
    if rows > 1 and rows >= MANY_WITHOUT_LABEL * staging.labelled and not staging.keeps_unlabelled:
        yield (
            f"{rows:,} rows say that no label applies, and would be left out. The model would then give a "
            "label to every text. To learn them as a category of their own, name it with `unlabelled_as`."
        )


def _relabel_examples(plan: Plan) -> str:
    return such_as(f"'{name}' {described(move)}" for name, move in plan.effects.relabelled.items())


def _misread_folders(new: Sequence[str], report: ReadReport) -> Iterator[str]:
    splits = sorted(
        (x for x in new if _SPLIT.search(x) and x in report.folders), key=lambda x: "train" not in x.lower()
    )
    if nested := [x for x in splits if x in report.nested_folders]:
        yield (
            f"The folder {nested[0]!r} would be a category, but it looks like one part of a split corpus. "
            f"If its subfolders are the categories, train on {report.nested_folders[nested[0]]}."
        )
    elif len(splits) > 1 and "train" in splits[0].lower():
        yield (
            f"The folders {', '.join(map(repr, splits))} would be categories, but they look like the parts "
            "of a split corpus. If a part has a file of texts and a file of labels, join their lines into a "
            "table, as `paste` does, and name its `columns`."
        )
    for name, file in report.tables_in_folders.items() if new else ():
        yield (
            f"All of {file} would be one document, labelled with its folder's name. "
            f"To read the rows of such files, give `input_format` {name}."
        )


def _misread_labels(plan: Plan, new: Sequence[str]) -> Iterator[str]:
    known = frozenset([*plan.effects.new_categories, *plan.effects.categories])
    if marks := [x for x in new if may_be_placeholder(x, known)]:
        yield (
            f"This would make a category of what often stands for a missing value, "
            f"{such_as(map(repr, marks))}. If those rows have no label, empty their cells."
        )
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
