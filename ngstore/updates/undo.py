"""Undoing a revision, by planning the reverse of its journal rows as a new revision."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain
from typing import Any

from ngstore.core.documents import digest, label_key, label_keys
from ngstore.core.labelling import UNLABELLED, Alias, Identity, Labelling, Renames, Tombstone
from ngstore.core.policy import Entry
from ngstore.errors import InputError
from ngstore.readers import mapping
from ngstore.results import Undone
from ngstore.storage.backends.base import Transaction
from ngstore.storage.schema import JournalRow
from ngstore.storage.tables import aliases, documents, journal, revisions
from ngstore.storage.tables.documents import DocumentHeader
from ngstore.storage.tables.journal import DOCUMENT_KINDS
from ngstore.storage.tables.predictions import Verdict
from ngstore.updates.apply import apply
from ngstore.updates.edit import Edit
from ngstore.updates.journal import DocumentState, revisions_not_undone, values
from ngstore.updates.plan import Plan

#: A document's state before a revision and after it, by the hash of its id.
States = dict[str, tuple[DocumentState | None, DocumentState | None]]
_MERGE = "category merge"


def undo(edit: Edit, number: int | None) -> Undone:
    """Undo the revision with this number, or the latest one, and report what could not be restored."""
    transaction = edit.transaction
    number = transaction.state.revision if number is None else number
    rows: dict[str, list[JournalRow]] = defaultdict(list)
    command, journalled = _to_undo(transaction, number)
    for row in journalled:
        rows[row.kind].append(row)
    states = {
        row.key: (DocumentState.read(row.before), DocumentState.read(row.after))
        for kind in DOCUMENT_KINDS
        for row in rows[kind]
    }

    plan = Plan.start(transaction, "undo", "revision")
    plan.undoes = number
    _plan_rules(plan, rows)
    _plan_settings(transaction, plan, rows["setting"], number)
    _plan_documents(transaction, plan, states)
    _plan_sources(transaction, plan, rows["source"])
    left_in = _plan_later_documents(transaction, plan) if command == _MERGE else {}
    plan.moved_counts = _moved_counts(plan, states)
    update = apply(edit, plan)

    earlier = [before for before, _ in states.values() if before]
    lost_texts = Counter(state.source or "" for state in earlier if "text" in state.lost)
    lost_metadata = sum("metadata" in state.lost for state in earlier)
    return Undone(
        **vars(update),
        undoes=number,
        lost_texts=dict(lost_texts),
        lost_metadata=lost_metadata,
        left_in=left_in,
    )


def _to_undo(transaction: Transaction, number: int) -> tuple[str, list[JournalRow]]:
    """Return a revision's command and journal rows, or raise `InputError` if it cannot be undone."""

    def refusal(reason: str, code: str = "cannot_undo") -> InputError:
        return InputError(f"revision {number} cannot be undone: {reason}", code=code, parameter="revision")

    if not 0 < number <= transaction.state.revision:
        raise refusal(f"the store's revisions are 1 to {transaction.state.revision}", "unknown_revision")
    target, *later = revisions.since(transaction, number)
    if target.erased is None:
        raise refusal("it was made before this store had a journal")
    if not (rows := journal.of_revision(transaction, number)):
        if target.erased:
            raise refusal(f"what `{target.command}` erased is gone for good")
        raise refusal(f"`{target.command}` left the documents as they were")
    later = revisions_not_undone(later)
    if undoing := next((revision for revision in later if revision.undoes == number), None):
        raise refusal(f"revision {undoing.id} has undone it already")
    footprint = _Footprint(rows)
    for revision in reversed(later):
        other = _Footprint(journal.of_revision(transaction, revision.id))
        if shared := footprint.shared_with(other, is_merge=target.command == _MERGE):
            author = f", by {revision.author}" if revision.author else ""
            raise refusal(
                f"revision {revision.id} ({revision.command}{author}) has since changed the same {shared}. "
                "Undo that one first."
            )
    return target.command, rows


class _Footprint:
    """The documents and categories that a revision touched, for finding conflicts between revisions."""

    def __init__(self, rows: Sequence[JournalRow]) -> None:
        rows = [row for row in rows if row.before or row.after]  # Erasure has cleared the other rows.
        self.documents = {row.key for row in rows if row.kind in (*DOCUMENT_KINDS, "tombstone")}
        #: The keys of the category names that the revision created, removed or redirected.
        self.names = {row.key for row in rows if row.kind == "alias"}
        self.names |= label_keys(filter(None, chain(*values(row for row in rows if row.kind == "category"))))
        #: Those keys, and the keys of all the labels of the documents that it changed.
        self.labels = set(self.names)
        #: The keys of the policy's entries that it changed, and of those entries' categories.
        self.entries = {row.key for row in rows if row.kind == "policy"}
        changed = filter(None, chain(*values(row for row in rows if row.kind == "policy")))
        self.labels |= label_keys(Entry(*fields).category for fields in changed)
        for row in rows:
            if row.kind == "document":
                for state in (DocumentState.read(row.before), DocumentState.read(row.after)):
                    if state and state.labelling:
                        self.labels |= label_keys(state.labelling.labels)

    def shared_with(self, later: "_Footprint", *, is_merge: bool) -> str | None:
        """Name what a later revision overlaps in, or return None if it does not.

        Giving other documents the label of a merged category does not stand in the way of undoing the merge.
        """
        if self.labels & later.names or (self.names & later.labels and not is_merge):
            return "categories"
        if self.entries & later.entries:
            return "part of the policy"
        return "documents" if self.documents & later.documents else None


def _earlier_values(rows: Iterable[JournalRow]) -> Iterator[tuple[str, Any]]:
    """Return an iterator over each row's key and its parsed value from before the revision."""
    return ((row.key, json.loads(row.before or "null")) for row in rows)


def _plan_rules(plan: Plan, rows: Mapping[str, Sequence[JournalRow]]) -> None:
    """Plan to restore category names, aliases, tombstones, the policy, identities and verdicts."""
    plan.names = [(after, before) for before, after in values(rows["category"])]
    plan.named_categories = set(label_keys(old for old, _ in plan.names if old))
    plan.aliases = {key: old and Alias(*old) for key, old in _earlier_values(rows["alias"])}
    plan.tombstones = {
        key: old and Tombstone(old[0] and Labelling.from_json(old[0]), old[1])
        for key, old in _earlier_values(rows["tombstone"])
    }
    # An erased rule's row has no value on either side, and does not bring the rule back.
    policy_rows = (row for row in rows["policy"] if row.before or row.after)
    plan.policy = {key: old and Entry(*old) for key, old in _earlier_values(policy_rows)}
    plan.identities = {int(key): Identity(*old) for key, old in _earlier_values(rows["identity"])}
    for key, old in _earlier_values(rows["verdicts"]):
        plan.verdicts[key] = {saved: Verdict(*verdict) for saved, *verdict in old or ()}


def _plan_settings(transaction: Transaction, plan: Plan, rows: Sequence[JournalRow], number: int) -> None:
    """Plan to restore each setting, and each part of the column mapping, that no later revision set."""
    for row, (before, after) in zip(rows, values(rows), strict=True):
        present = getattr(transaction.state, row.key)
        if row.key == "mapping":
            later = {x.id for x in revisions_not_undone(revisions.since(transaction, number + 1))}
            options = values(x for x in journal.of_kind(transaction, "options") if x.revision in later)
            named = [mapping.unpacked(packed) for _, packed in options]
            states = mapping.unpacked(before), mapping.unpacked(after), mapping.unpacked(present)
            plan.settings["mapping"] = mapping.packed(mapping.reverted(*states, named))
        elif present == after:
            plan.settings[row.key] = before


def _plan_documents(transaction: Transaction, plan: Plan, states: States) -> None:
    """Plan to restore the documents that the revision changed, and to erase those that it added."""
    stored = documents.headers_by_number(transaction, (after.number for _, after in states.values() if after))
    for key, (before, after) in states.items():
        present = stored.get(after.number) if after else None
        restored = None
        # The number may have been reused for another document since.
        if after and present and digest(present.id) == key:
            restored = _restored_header(present, before, after)
            plan.change(present, restored)
        # The earlier text is gone, but a tombstone keeps its correction in case an input brings it back.
        correction = before.labelling if before and "text" in before.lost else None
        if correction and correction.corrected and not (restored and restored.labels):
            plan.tombstones[key] = Tombstone(correction)


def _plan_later_documents(transaction: Transaction, plan: Plan) -> dict[str, int]:
    """Plan for the documents that joined a category after a merge, and return `Undone.left_in`.

    One whose input gave it an old name goes to that category, as the next import would have it. The others
    keep the merged category's name, because nothing says which of its parts they belong to.
    """
    merged = plan.effects.categories.get(label_key(plan.names[0][0] or ""))
    if not merged:
        return {}
    parts = label_keys(old for _, old in plan.names if old)
    present = aliases.renames(transaction)
    restored = Renames(
        {key: target for key, target in present.targets.items() if key not in plan.aliases}
        | {
            key: old.target
            for key, old in plan.aliases.items()
            if old and label_key(old.target or "") in parts
        }
    )
    staying = 0
    for header in documents.headers_in_categories(transaction, [merged.id]):
        if header.id in plan.changes:
            continue
        labelling, labels = header.labelling, header.labels
        if not labelling.corrected and label_keys(present.resolve(labelling.imported)) == label_keys(labels):
            labels = restored.resolve(labelling.imported)
        if label_keys(labels) != label_keys(header.labels):
            plan.change(header, replace(header, labelling=labelling._replace(labels=labels)))
        if merged.folded in label_keys(labels):
            staying += 1
    return {merged.name: staying} if staying and merged.folded not in parts else {}


def _restored_header(
    present: DocumentHeader, before: DocumentState | None, after: DocumentState
) -> DocumentHeader | None:
    """Return a document's header from before a revision, as far as it is known, or None if it was added."""
    if not before or not before.labelling:
        return None
    labelling = before.labelling
    if "text" in before.lost:
        # The earlier labels were those of another text, so this one waits in the inbox unless they agree.
        agree = label_keys(labelling.labels) == label_keys(present.labels)
        labelling = labelling.unreviewed() if agree else UNLABELLED
    # A later import may have changed its source without making a revision.
    source = before.source if present.source == after.source else present.source
    metadata = present.metadata if before.has_metadata else None
    return replace(present, labelling=labelling, source=source, path=before.path, metadata=metadata)


def _plan_sources(transaction: Transaction, plan: Plan, rows: Iterable[JournalRow]) -> None:
    """Plan to restore the sources of the documents whose source alone was changed."""
    for (old, numbers), (new,) in values(rows):
        for present in documents.headers_by_number(transaction, numbers).values():
            if present.source == new and present.id not in plan.changes:
                plan.change(present, replace(present, source=old))


def _moved_counts(plan: Plan, states: States) -> dict[str, str]:
    """Return {old key: new key} if the plan renames one whole category, which then needs no recount."""
    if len(plan.names) != 1:
        return {}
    [(old, new)] = plan.names
    if not old or not new:
        return {}
    category = plan.effects.categories.get(label_key(old))
    is_whole = category and category.documents == sum(bool(after) for _, after in states.values())
    return {label_key(old): label_key(new)} if is_whole else {}
