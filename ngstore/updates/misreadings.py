"""Heuristics for input that was misread or mistyped. Each yields a doubt, which the user must confirm."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain

from ngstore.core.documents import excerpt, label_keys
from ngstore.messages import Message, counted
from ngstore.readers.labels import may_be_placeholder
from ngstore.readers.report import ReadReport
from ngstore.storage.backends.base import Transaction
from ngstore.storage.tables.documents import DocumentHeader
from ngstore.updates import mirroring
from ngstore.updates.effects import described, relabel_examples, such_as
from ngstore.updates.near_misses import near_misses
from ngstore.updates.plan import Doubt, Plan
from ngstore.updates.staging import Staging

#: With fewer rows than this, it is plausible that each row has a category of its own.
FEWEST_ROWS = 30
NEARLY_ALL = 0.95
#: Rows that say that no label applies raise a doubt once they reach this share of the labelled rows.
MANY_WITHOUT_LABEL = 0.1
#: Characters that may separate several labels in one cell. The soft ones are also common within a name.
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
    if label_column != transaction.state.label_column:  # The user has not yet confirmed this reading.
        messages += _misread_task(staging, report)
    # Labels from a program or an export were not parsed from text, so they cannot have been misread.
    if label_column or "fasttext" in report.formats:
        messages += _misread_labels(plan, new)
    return [Doubt(message, message) for message in messages] + slips(plan)


def slips(plan: Plan) -> list[Doubt]:
    """Return a doubt if a new category's name looks like a typo for another category's."""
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
    message = Message(
        "For {texts}, fewer rows would overturn the labels that most earlier rows gave, {examples}. Rows "
        "without ids are known by their text: to keep each one, name a column with {option.id_column}, or "
        "train on all the files together.",
        texts=counted(len(pairs), "text"),
        examples=examples,
    )
    return [Doubt("overturned majority", message)]


def unedited_audit(plan: Plan) -> Doubt:
    """Return the doubt about a review sheet that is applied exactly as the audit wrote it."""
    examples = relabel_examples(plan.effects.relabelled)
    return Doubt(
        "unedited audit",
        f"This sheet is just as the audit wrote it, so all {len(plan.changes):,} of the model's own guesses "
        f"would become labels, {examples}. That flatters cross-validation and makes "
        "real answers worse: edit or delete the rows that are wrong.",
    )


def reused_name(name: str, target: str | None) -> Doubt:
    """Return the doubt about giving a category a name that is still an alias for `target`."""
    old = f"what is now '{target}'" if target else "a category that was removed"
    template = (
        "In an input, the label '{name}' stands for {old}. Say with {option.inputs_mean} whether it keeps "
        "that old meaning or gets the new one. Without that, it keeps the old."
    )
    return Doubt("reused name", Message(template, name=name, old=old))


def _incomplete_input(
    transaction: Transaction, plan: Plan, staging: Staging, report: ReadReport
) -> Iterator[str]:
    """Yield warnings about an export that has lost its rules, or a sync that skipped bad rows."""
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
    """Yield warnings if the label column is not the usual one, or has a new value in nearly every row."""
    usual, relabelled = transaction.state.label_column, len(plan.effects.relabelled)
    if usual and label_column not in (None, usual) and relabelled:
        yield Message(
            "This store's labels came from the column '{usual}', and '{column}' would overwrite those of "
            "{documents}, {examples}. A second task needs a second store ({option.db}).",
            usual=usual,
            column=label_column,
            documents=counted(relabelled, "document"),
            examples=relabel_examples(plan.effects.relabelled),
        )
    new, rows = plan.effects.new_categories.values(), staging.labelled
    if rows >= FEWEST_ROWS and len(new) >= NEARLY_ALL * rows and not staging.has_files:
        yield Message(
            "These {rows:,} rows would make {categories:,} categories, {examples}. "
            "If the labels are in another column, name it with {option.label_column}.",
            rows=rows,
            categories=len(new),
            examples=such_as(repr(excerpt(name, 40)) for name in new),
        )


def _misread_task(staging: Staging, report: ReadReport) -> Iterator[str]:
    """Yield warnings if the label columns look like two tasks, or many rows say that no label applies."""
    for column, names in report.labels_by_column.items():
        others = {x: own for x, own in report.labels_by_column.items() if x != column and len(own) > 1}
        if len(names) > 1 and others and label_keys(names).isdisjoint(label_keys(chain(*others.values()))):
            yield Message(
                "The label columns {first!r} and {second!r} have no value in common, so they look like two "
                "tasks. In one store their values would compete for each answer: two tasks need two stores "
                "({option.db}), each with its own {option.label_column}.",
                first=column,
                second=next(iter(others)),
            )
            break
    rows = report.without_any_label
    if rows > 1 and rows >= MANY_WITHOUT_LABEL * staging.labelled and not staging.keeps_unlabelled:
        yield Message(
            "{rows:,} rows say that no label applies, and would be left out. The model would then give a "
            "label to every text. To learn them as a category of their own, name it with "
            "{option.unlabelled_as}.",
            rows=rows,
        )


def _misread_folders(new: Sequence[str], report: ReadReport) -> Iterator[str]:
    """Yield warnings if the new categories look like train and test folders, or their files like tables."""
    splits = [name for name in new if _SPLIT.search(name) and name in report.folders]
    splits.sort(key=lambda name: "train" not in name.lower())
    if nested := [x for x in splits if x in report.nested_folders]:
        yield (
            f"The folder {nested[0]!r} would be a category, but it looks like one part of a split corpus. "
            f"If its subfolders are the categories, train on {report.nested_folders[nested[0]]}."
        )
    elif len(splits) > 1 and "train" in splits[0].lower():
        yield Message(
            "The folders {folders} would be categories, but they look like the parts of a split corpus. If a "
            "part has a file of texts and a file of labels, join their lines into a table, as `paste` does, "
            "and name its {option.columns}.",
            folders=", ".join(map(repr, splits)),
        )
    if not new:
        return
    for input_format, file in report.tables_in_folders.items():
        yield Message(
            "All of {file} would be one document, labelled with its folder's name. "
            "To read the rows of such files, give {option.input_format} {input_format}.",
            file=file,
            input_format=input_format,
        )


def _misread_labels(plan: Plan, new: Sequence[str]) -> Iterator[str]:
    """Yield warnings if a new category looks like a missing value, or like several labels in one cell."""
    known = frozenset([*plan.effects.new_categories, *plan.effects.categories])
    if placeholders := [x for x in new if may_be_placeholder(x, known)]:
        yield (
            f"This would make a category of what often stands for a missing value, "
            f"{such_as(map(repr, placeholders))}. If those rows have no label, empty their cells."
        )
    for separator in _SEPARATORS + _SOFT_SEPARATORS:
        if joined := [label for label in new if _is_joined(label, separator, known)]:
            yield Message(
                "This would make a category of what looks like several labels, {examples}. "
                "To split them, give {option.label_separator} {separator!r}.",
                examples=such_as(map(repr, joined)),
                separator=separator,
            )
            return


def _is_joined(label: str, separator: str, known: frozenset[str]) -> bool:
    """Return whether a label looks like several labels joined by this separator.

    It does if every part is a known label. It also does if it has a hard separator and no spaces, as "a,b"
    has, unless it is a number or a price.
    """
    parts = label.split(separator)
    if len(parts) < 2 or not all(part.strip() for part in parts):
        return False
    is_tight = separator in _SEPARATORS and not re.search(r"\s|^[\d,.$€£+<>–-]+$", label)
    return is_tight or label_keys(part.strip() for part in parts) <= known
