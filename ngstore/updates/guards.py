"""The checks that stop a change which looks like a mistake, until someone confirms it.

Each yields a sentence for each of its doubts, with a few examples.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

from ngstore.documents import excerpt, label_keys
from ngstore.readers.labels import DOUBTFUL_MARKS
from ngstore.readers.report import ReadReport
from ngstore.storage.backends.base import Transaction
from ngstore.storage.schema import CategoryRow
from ngstore.storage.tables import categories, documents
from ngstore.storage.tables.documents import DocumentHeader
from ngstore.updates.near_misses import near_misses
from ngstore.updates.plan import Plan

#: With fewer stored documents than this, relabelling most of them is ordinary.
FEWEST_RELABELLED = 20
#: With fewer rows than this, each may well have a category of its own.
FEWEST_ROWS = 30
#: A removal by a condition asks if it is larger than this, or takes most of the documents.
LARGE_REMOVAL = 100
NEARLY_ALL = 0.95
_EXAMPLES = 3
#: What stands between labels. The soft ones are just as common within a name.
_SEPARATORS, _SOFT_SEPARATORS = "#,;|", "+ "
_SPLIT = re.compile(r"(?:^|[-_. ])(?:train(?:ing)?|test(?:ing)?|dev|val(?:id|idation)?|eval)$", re.IGNORECASE)

Pair = tuple[DocumentHeader, DocumentHeader]


def of_import(
    transaction: Transaction, plan: Plan, label_column: str | None, report: ReadReport
) -> Iterator[str]:
    if plan.lacks_rules:
        yield (
            "This export has lost its first and last rows, which hold its store's renames, removals and "
            "models. Without them, a later import can bring removed documents back."
        )
    if plan.is_exact_mirror:
        return  # every change was confirmed in the store that it comes from
    yield from _removals(plan, len(report.skipped))
    yield from _relabels(transaction, plan, label_column)
    for source, (replaced, shared) in plan.shared_ids.items():
        if len(replaced) >= 2 and 2 * len(replaced) > shared:
            yield (
                f"This input has other texts for {len(replaced):,} of the {shared:,} ids that it shares with "
                f"{source or 'a program'}, {_such_as(map(repr, replaced))}. That source's texts would be "
                "erased; if the ids only happen to match, give one of the inputs ids of its own."
            )
    new, rows = plan.summary.new_categories, plan.staging.size
    if rows >= FEWEST_ROWS and len(new) >= NEARLY_ALL * rows and not plan.staging.has_files:
        examples = _such_as(repr(excerpt(name, 40)) for name in new)
        yield (
            f"These {rows:,} rows would make {len(new):,} categories, {examples}. "
            "If the labels are in another column, name it with `label_column`."
        )
    yield from _near_misses(transaction, new)
    yield from _misread_folders(new, report)
    if label_column or "fasttext" in report.formats:  # a program's own labels, and an export's, are as meant
        yield from _misread_labels(transaction, new)


def of_relabel(
    transaction: Transaction,
    pairs: Sequence[Pair],
    labels: Iterable[str],
    *,
    unedited: bool,
    by_condition: bool,
) -> Iterator[str]:
    """`labels` are all those that it gives, to texts in the inbox too."""
    stored = transaction.state.documents
    if by_condition and stored >= FEWEST_RELABELLED and 2 * len(pairs) > stored:
        examples = _such_as(map(_move, pairs))
        yield f"This would relabel {len(pairs):,} of {stored:,} stored documents, {examples}."
    if unedited and len(pairs) > 1:
        yield (
            f"This sheet is just as `audit` wrote it, so all {len(pairs):,} of the model's own guesses "
            f"would become labels, {_such_as(map(_move, pairs))}. That flatters cross-validation and makes "
            "real answers worse: edit or delete the rows that are wrong."
        )
    yield from _near_misses(transaction, labels)


def of_removal(transaction: Transaction, stored: set[str], others: set[str]) -> Iterator[str]:
    """`others` are the ids that are in the inbox, or have only saved predictions."""
    if len(stored | others) > LARGE_REMOVAL or 2 * len(stored) > max(transaction.state.documents, 2):
        more = f" and {len(others):,} other ids" if others else ""
        yield (
            f"This erases {_documents(len(stored))}{more}, {_such_as(map(repr, sorted(stored or others)))}. "
            "No undo brings an erased text back."
        )


def of_inbox_redaction(ids: Sequence[str]) -> Iterator[str]:
    if ids:
        yield (
            f"The input has an empty text for {len(ids):,} of the texts in the inbox, "
            f"{_such_as(map(repr, ids))}. That is taken for a redaction, which erases them for good."
        )


def of_category_removal(transaction: Transaction, category: CategoryRow) -> Iterator[str]:
    if doomed := [d.id for d in documents.in_categories(transaction, [category.id]) if len(d.labels) == 1]:
        yield (
            f"Removing '{category.name}' erases {_documents(len(doomed))} with no other label, "
            f"{_such_as(map(repr, doomed))}. No undo brings an erased text back."
        )


def of_reused_name(name: str, target: str | None) -> str:
    old = f"what is now '{target}'" if target else "a category that was removed"
    return (
        f"In an input, the label '{name}' stands for {old}. Say with `inputs_mean` whether it keeps that "
        "old meaning or gets the new one. Without that, it keeps the old."
    )


def _removals(plan: Plan, skipped_rows: int) -> Iterator[str]:
    for source, (missing, total) in plan.missing.items():
        if 2 * len(missing) > total:
            share = f"{len(missing):,} of the {total:,} documents from {source or 'programs'}"
            yield f"Syncing would remove {share}, {_such_as(map(repr, missing))}."
    if skipped_rows and any(missing for missing, _ in plan.missing.values()):
        yield "Syncing would remove documents that may be among the bad rows that were skipped."
    if plan.redacted:
        yield (
            f"The input has an empty text for {_documents(len(plan.redacted))} in the store, "
            f"{_such_as(map(repr, plan.redacted))}. That is taken for a redaction, which erases the document "
            "for good; with `keep_redacted`, its stored text stays."
        )


def _relabels(transaction: Transaction, plan: Plan, label_column: str | None) -> Iterator[str]:
    usual, count, examples = transaction.state.label_column, len(plan.relabelled), map(_move, plan.relabelled)
    if usual and label_column not in (None, usual) and count:
        yield (
            f"This store's labels came from the column '{usual}', and '{label_column}' would overwrite "
            f"those of {_documents(count)}, {_such_as(examples)}. A second task needs a second store (`db`)."
        )
        return
    in_input = plan.summary.kinds["changed"] + plan.summary.kinds["unchanged"]
    stored = in_input if in_input >= FEWEST_RELABELLED else transaction.state.documents
    if stored >= FEWEST_RELABELLED and 2 * count > stored:
        dropped = len(plan.summary.dropped_corrections)
        loss = f" It would drop the corrections of {_documents(dropped)}." if dropped else ""
        yield f"This would relabel {count:,} of {stored:,} stored documents, {_such_as(examples)}.{loss}"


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


def _misread_labels(transaction: Transaction, new: Sequence[str]) -> Iterator[str]:
    if marks := [x for x in new if x in DOUBTFUL_MARKS or re.split(r"[/>|]", x)[-1] in DOUBTFUL_MARKS]:
        yield (
            f"This would make a category of what often stands for a missing value, "
            f"{_such_as(map(repr, marks))}. If those rows have no label, empty their cells."
        )
    known = (
        label_keys([*new, *(row.name for row in categories.in_order(transaction))]) if new else frozenset()
    )
    for separator in _SEPARATORS + _SOFT_SEPARATORS:
        if joined := [label for label in new if _is_joined(label, separator, known)]:
            yield (
                f"This would make a category of what looks like several labels, "
                f"{_such_as(map(repr, joined))}. To split them, give `label_separator` {separator!r}."
            )
            return


def _is_joined(label: str, separator: str, known: frozenset[str]) -> bool:
    """A name may well have a comma and a space in it, but hardly a comma alone."""
    parts = label.split(separator)
    if len(parts) < 2 or not all(part.strip() for part in parts):
        return False
    is_tight = separator in _SEPARATORS and not re.search(r"\s|^[\d,.$€£+<>–-]+$", label)
    return is_tight or label_keys(part.strip() for part in parts) <= known


def _near_misses(transaction: Transaction, labels: Iterable[str]) -> Iterator[str]:
    if found := near_misses(labels, [row.name for row in categories.in_order(transaction)]):
        pairs = _such_as(f"'{new}' beside '{old}'" for new, old in found.items())
        yield f"This would make a category whose name may be a slip for another, {pairs}."


def _move(pair: Pair) -> str:
    old, new = (", ".join(document.labels) for document in pair)
    return f"'{pair[0].id}' from {old} to {new}"


def _such_as(examples: Iterable[str]) -> str:
    return "such as " + "; ".join(islice(examples, _EXAMPLES))


def _documents(count: int) -> str:
    return f"{count:,} document{'s' * (count != 1)}"
