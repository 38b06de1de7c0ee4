"""Renaming, merging and removing categories. Aliases redirect the old labels in later imports."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

from ngstore.core import policy, taxonomy
from ngstore.core.documents import clean_labels, label_key
from ngstore.core.labelling import Alias, Renames, Tombstone
from ngstore.errors import InputError
from ngstore.messages import Message
from ngstore.readers.mapping import packed, separator_of, unpacked
from ngstore.results import CategoryMove, CategoryUpdate, ColumnMapping, Update
from ngstore.runtime.progress import note
from ngstore.storage.backends.base import Transaction
from ngstore.storage.schema import CategoryRow
from ngstore.storage.tables import aliases, categories, documents, tombstones
from ngstore.updates import misreadings
from ngstore.updates.apply import apply
from ngstore.updates.edit import Edit
from ngstore.updates.plan import Plan

#: When a name is reused, whether inputs that use it mean the `old` category or the `new` one.
Meaning = Literal["old", "new"]


def rename(edit: Edit, name: str, new_name: str, inputs_mean: Meaning | None) -> CategoryUpdate:
    """Rename a category.

    If labels are paths, the categories below it move too, and the name may be a parent with no documents.
    """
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
            template = "there is already a category '{name}': {command.merge_categories} joins two"
            raise InputError(Message(template, name=target), parameter="new_name")
        _plan_reused_name(transaction, plan, target, [row], inputs_mean)
    plan.moved_counts = {row.folded: label_key(target) for row, target in moves}
    return _move(edit, plan, moves)


def set_separator(edit: Edit, separator: str | None) -> None:
    """Set the separator that makes labels paths in a taxonomy, or clear it with None."""
    plan, old = Plan.start(edit.transaction, "category paths", "category"), edit.transaction.state.mapping
    new = packed(replace(unpacked(old), path_separator=separator or None))
    if new != old:
        plan.settings["mapping"] = new
        plan.named_options = packed(ColumnMapping(path_separator=separator or None))
    apply(edit, plan)


def merge(edit: Edit, names: Sequence[str], into: str | None, inputs_mean: Meaning | None) -> CategoryUpdate:
    """Merge categories into the one called `into`, or by default into the last of `names`."""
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
        _plan_reused_name(transaction, plan, target, list(merged.values()), inputs_mean)
    entries = policy.unpacked(transaction.state.policy)
    if existing and not policy.active(entries, [target]) and policy.active(entries, merged):
        if not policy.active(entries, plan.effects.categories.keys() - merged.keys()):
            raise InputError(
                f"'{target}' is retired, so no category would be left to answer with", parameter="into"
            )
        note(f"'{target}' is retired, so the categories that join it are no longer answered.")
    return _move(edit, plan, [(row, target) for row in merged.values()])


def remove(edit: Edit, name: str) -> Update:
    """Remove a category, and erase the documents that have no other label."""
    plan = Plan.start(edit.transaction, "category remove", "category")
    _plan_moves(edit.transaction, plan, [(categories.named(edit.transaction, name), None)])
    return apply(edit, plan)


def _move(edit: Edit, plan: Plan, moves: Sequence[tuple[CategoryRow, str]]) -> CategoryUpdate:
    """Move each category's documents to its target, and report how many each one had."""
    _plan_moves(edit.transaction, plan, moves)
    moved = [CategoryMove(row.name, target, row.documents) for row, target in moves if row.name != target]
    return CategoryUpdate(**vars(apply(edit, plan)), moves=moved)


def _plan_reused_name(
    transaction: Transaction,
    plan: Plan,
    name: str,
    recipients: Sequence[CategoryRow],
    inputs_mean: Meaning | None,
) -> None:
    """Decide what inputs mean by a name that these categories are getting, if it is already an alias."""
    if inputs_mean not in (None, "old", "new"):
        message = Message("{option.inputs_mean} is old or new, not '{value}'", value=inputs_mean)
        raise InputError(message, parameter="inputs_mean")
    alias = aliases.read(transaction).get(label_key(name))
    if not alias or label_key(alias.target or "") in {row.folded for row in recipients}:
        return
    if not inputs_mean:
        plan.doubts.append(misreadings.reused_name(name, alias.target))
    if inputs_mean == "new":
        plan.aliases[label_key(name)] = None


def _plan_moves(
    transaction: Transaction, plan: Plan, moves: Sequence[tuple[CategoryRow, str | None]]
) -> None:
    """Plan to move each category's documents to its target. A target of None removes the category."""
    step = Renames({row.folded: target for row, target in moves})
    plan.requested, plan.named_categories = step, set(step.targets)
    plan.names += [(row.name, target) for row, target in moves]
    plan.answer_names |= {row.name: target for row, target in moves if target}

    _plan_policy(transaction, plan, step)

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
        # The alias blocks the document only if its input labels it with the removed category.
        if not old.labelling.imported or all_steps.resolve(old.labelling.imported):
            plan.tombstones |= dict.fromkeys(tombstones.hashes_of(old), Tombstone(None))


def _plan_policy(transaction: Transaction, plan: Plan, step: Renames) -> None:
    """Plan to move the policy's entries along with their categories.

    Rules always move. A merge keeps the strictest threshold. A retirement moves only if all the categories
    that end up under the new name were retired.
    """
    entries = policy.unpacked(transaction.state.policy)
    moving = [entry for entry in entries.values() if label_key(entry.category) in step.targets]
    plan.policy |= dict.fromkeys(entry.key for entry in moving)
    in_use = {
        label_key(step.targets.get(key, key) or "") for key in policy.active(entries, plan.effects.categories)
    }
    for entry in moving:
        target = step.targets[label_key(entry.category)]
        if not target:
            continue
        moved = entry._replace(category=target)
        present = plan.policy.get(moved.key, entries.get(moved.key))
        if entry.kind == "threshold" and present:
            moved = moved._replace(threshold=max(entry.threshold or 0, present.threshold or 0))
        if entry.kind != "retired" or label_key(target) not in in_use:
            plan.policy[moved.key] = moved
