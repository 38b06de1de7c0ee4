"""Renaming, merging and removing categories. An input's labels follow, through aliases."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

from ngstore.core import taxonomy
from ngstore.core.documents import clean_labels, label_key
from ngstore.core.labelling import Alias, Renames, Tombstone
from ngstore.errors import InputError
from ngstore.readers.mapping import packed, separator_of, unpacked
from ngstore.results import ColumnMapping, Update
from ngstore.storage.backends.base import Transaction
from ngstore.storage.schema import CategoryRow
from ngstore.storage.tables import aliases, categories, documents, tombstones
from ngstore.updates import misreadings
from ngstore.updates.apply import apply
from ngstore.updates.edit import Edit
from ngstore.updates.plan import Plan

#: Which category an input means by a name that has been another's: that `old` one, or the `new` one.
Meaning = Literal["old", "new"]


def rename(edit: Edit, name: str, new_name: str, inputs_mean: Meaning | None) -> Update:
    """Rename a category. Where labels are paths, those below it move too, and it may be only a parent."""
    transaction = edit.transaction
    plan = Plan.start(transaction, "category rename", "category")
    separator, parent = separator_of(transaction.state.mapping), "".join(clean_labels([name]))
    moves = []
    for row in plan.effects.categories.values():
        if separator and taxonomy.is_within(row.name, parent, separator):
            moves.append((row, taxonomy.moved(row.name, parent, new_name, separator)))
            # A saved answer may be any of the parents in between.
            for path in taxonomy.ancestors(row.name, separator):
                if taxonomy.is_within(path, parent, separator):
                    plan.answer_names[path] = taxonomy.moved(path, parent, new_name, separator)
    moves = moves or [(categories.named(transaction, name), new_name)]
    for row, target in moves:
        if label_key(target) == row.folded:
            continue
        if label_key(target) in plan.effects.categories:
            message = f"there is already a category '{target}': `Store.merge_categories()` joins two"
            raise InputError(message, parameter="new_name")
        _claim(transaction, plan, target, [row], inputs_mean)
    plan.moved_counts = {row.folded: label_key(target) for row, target in moves}
    _redirect(transaction, plan, moves)
    return apply(edit, plan)


def set_separator(edit: Edit, separator: str | None) -> None:
    plan, old = Plan.start(edit.transaction, "category paths", "category"), edit.transaction.state.mapping
    new = packed(replace(unpacked(old), path_separator=separator or None))
    if new != old:
        plan.settings["mapping"] = new
        plan.named_options = packed(ColumnMapping(path_separator=separator or None))
    apply(edit, plan)


def merge(edit: Edit, names: Sequence[str], into: str | None, inputs_mean: Meaning | None) -> Update:
    if not names:
        raise InputError("name the categories to merge", parameter="names")
    transaction = edit.transaction
    plan = Plan.start(transaction, "category merge", "category")
    merged = {row.folded: row for row in (categories.named(transaction, name) for name in names)}
    target = categories.named(transaction, names[-1]).name if into is None else into
    if existing := plan.effects.categories.get(label_key(target)):
        target = existing.name
        merged.pop(existing.folded, None)
        plan.names.append((target, target))
    else:
        _claim(transaction, plan, target, list(merged.values()), inputs_mean)
    _redirect(transaction, plan, [(row, target) for row in merged.values()])
    return apply(edit, plan)


def remove(edit: Edit, name: str) -> Update:
    plan = Plan.start(edit.transaction, "category remove", "category")
    _redirect(edit.transaction, plan, [(categories.named(edit.transaction, name), None)])
    return apply(edit, plan)


def _claim(
    transaction: Transaction,
    plan: Plan,
    name: str,
    takers: Sequence[CategoryRow],
    inputs_mean: Meaning | None,
) -> None:
    """Settle what inputs mean by a name that is to be given to these categories."""
    if inputs_mean not in (None, "old", "new"):
        raise InputError(f"`inputs_mean` is old or new, not '{inputs_mean}'", parameter="inputs_mean")
    alias = aliases.read(transaction).get(label_key(name))
    if not alias or label_key(alias.target or "") in {row.folded for row in takers}:
        return
    if not inputs_mean:
        plan.doubts.append(misreadings.reused_name(name, alias.target))
    if inputs_mean == "new":
        plan.aliases[label_key(name)] = None


def _redirect(transaction: Transaction, plan: Plan, moves: Sequence[tuple[CategoryRow, str | None]]) -> None:
    """Plan to move each category's documents to its target or, with None, to take the category away."""
    step = Renames({row.folded: target for row, target in moves})
    plan.requested, plan.named_categories = step, set(step.targets)
    plan.names += [(row.name, target) for row, target in moves]
    plan.answer_names |= {row.name: target for row, target in moves if target}

    before = {key: alias for key, alias in aliases.read(transaction).items() if key not in plan.aliases}
    all_steps = Renames({key: alias.target for key, alias in before.items()}).then(step)
    for key, target in all_steps.targets.items():
        plan.aliases[key] = before.get(key, Alias(None))._replace(target=target)
    for key, (correction, _) in tombstones.read(transaction).items():
        if correction and step.touch(correction.labels):
            labels = step.resolve(correction.labels)
            plan.tombstones[key] = Tombstone(correction._replace(labels=labels) if labels else None)

    for old in documents.headers_in_categories(transaction, [row.id for row, _ in moves]):
        if labels := step.resolve(old.labels):
            plan.change(old, replace(old, labelling=old.labelling._replace(labels=labels)))
            continue
        plan.change(old, None)
        # The alias keeps it out only if its input has it in this very category.
        if not old.labelling.imported or all_steps.resolve(old.labelling.imported):
            plan.tombstones |= dict.fromkeys(tombstones.hashes_of(old), Tombstone(None))
