"""Renaming, merging and removing categories. An input's labels follow, through aliases."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Literal

from ngstore import taxonomy
from ngstore.documents import clean_labels, label_key
from ngstore.errors import InputError
from ngstore.labelling import Alias, Renames, Tombstone
from ngstore.readers.mapping import packed, separator_of, unpacked
from ngstore.results import Update
from ngstore.storage.schema import CategoryRow
from ngstore.storage.tables import aliases, categories, documents, tombstones
from ngstore.updates import guards
from ngstore.updates.apply import apply
from ngstore.updates.edit import Edit
from ngstore.updates.writer import Change

#: Which category an input means by a name that has been another's: that `old` one, or the `new` one.
Meaning = Literal["old", "new"]


def rename(edit: Edit, name: str, new_name: str, inputs_mean: Meaning | None) -> Update:
    """Where labels are paths, the categories below it move with it, and it need not be one itself."""
    transaction = edit.transaction
    rows, separator, parent = (
        categories.in_order(transaction),
        separator_of(transaction.state.mapping),
        "".join(clean_labels([name])),
    )
    moves = [
        (row, taxonomy.moved(row.name, parent, new_name, separator))
        for row in rows
        if separator and taxonomy.is_within(row.name, parent, separator)
    ] or [(categories.named(transaction, name), new_name)]
    taken = {row.folded for row in rows}
    for row, target in moves:
        if label_key(target) in taken - {row.folded}:
            message = f"there is already a category '{target}': `Store.merge_categories()` joins two"
            raise InputError(message, parameter="new_name")
        if label_key(target) != row.folded:
            _claim(edit, target, [row], inputs_mean)
    renamed = {row.folded: label_key(target) for row, target in moves}
    return apply(edit, "category rename", _redirect(edit, moves), renamed=renamed)


def set_separator(edit: Edit, separator: str | None) -> None:
    old = unpacked(edit.transaction.state.mapping)
    edit.transaction.set_state(mapping=packed(replace(old, path_separator=separator or None)))


def merge(edit: Edit, names: Sequence[str], into: str | None, inputs_mean: Meaning | None) -> Update:
    if not names:
        raise InputError("name the categories to merge", parameter="names")
    merged = {row.folded: row for row in (categories.named(edit.transaction, name) for name in names)}
    target = categories.named(edit.transaction, names[-1]).name if into is None else into
    if taker := next(
        (r for r in categories.in_order(edit.transaction) if r.folded == label_key(target)), None
    ):
        merged.pop(taker.folded, None)
        edit.journal.record_names([(taker.name, taker.name)])
    else:
        _claim(edit, target, list(merged.values()), inputs_mean)
    moves = [(row, taker.name if taker else target) for row in merged.values()]
    return apply(edit, "category merge", _redirect(edit, moves))


def remove(edit: Edit, name: str) -> Update:
    category = categories.named(edit.transaction, name)
    edit.ask(guards.of_category_removal(edit.transaction, category))
    return apply(edit, "category remove", _redirect(edit, [(category, None)]))


def _claim(edit: Edit, name: str, takers: Sequence[CategoryRow], inputs_mean: Meaning | None) -> None:
    """Settle what inputs mean by a name that is to be given to these categories."""
    if inputs_mean not in (None, "old", "new"):
        raise InputError(f"`inputs_mean` is old or new, not '{inputs_mean}'", parameter="inputs_mean")
    alias = aliases.read(edit.transaction).get(label_key(name))
    if not alias or label_key(alias.target or "") in {row.folded for row in takers}:
        return
    if not inputs_mean:
        edit.ask([guards.of_reused_name(name, alias.target)])
    if inputs_mean == "new":
        edit.journal.set_aliases({label_key(name): None})


def _redirect(edit: Edit, moves: Sequence[tuple[CategoryRow, str | None]]) -> Iterator[Change]:
    """Move each category's documents to its target, or with None take the category away."""
    transaction, step = edit.transaction, Renames({row.folded: target for row, target in moves})
    before, all_steps = aliases.read(transaction), aliases.renames(transaction).then(step)
    edit.journal.record_names((row.name, target) for row, target in moves)
    edit.journal.set_aliases(
        {key: before.get(key, Alias(None))._replace(target=x) for key, x in all_steps.targets.items()}
    )
    marks = {
        key: Tombstone(old._replace(labels=labels) if (labels := step.resolve(old.labels)) else None)
        for key, (old, _) in tombstones.read(transaction).items()
        if old and step.touch(old.labels)
    }
    for document in documents.in_categories(transaction, [row.id for row, _ in moves]):
        if labels := step.resolve(document.labels):
            yield Change(document, replace(document, labelling=document.labelling._replace(labels=labels)))
            continue
        if all_steps.resolve(document.labelling.imported):  # its input has it in another category
            marks |= dict.fromkeys(tombstones.hashes_of(document), Tombstone(None))
        yield Change(document, None)
    edit.journal.set_tombstones(marks)
