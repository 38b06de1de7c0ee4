"""Reversing a revision as a new one."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain
from typing import Any

from ngstore.core.documents import digest, label_key, label_keys
from ngstore.core.labelling import UNLABELLED, Alias, Identity, Labelling, Tombstone
from ngstore.errors import InputError
from ngstore.readers import mapping
from ngstore.results import Undone
from ngstore.storage.backends.base import Transaction
from ngstore.storage.schema import JournalRow, RevisionRow
from ngstore.storage.tables import documents, journal, revisions
from ngstore.storage.tables.documents import DocumentHeader
from ngstore.storage.tables.journal import DOCUMENT_KINDS
from ngstore.storage.tables.predictions import Verdict
from ngstore.updates.apply import apply
from ngstore.updates.edit import Edit
from ngstore.updates.journal import DocumentState, revisions_not_undone, values
from ngstore.updates.plan import Plan

#: A document's state before a revision and after it, by the hash of its id.
States = dict[str, tuple[DocumentState | None, DocumentState | None]]


def undo(edit: Edit, number: int | None) -> Undone:
    transaction = edit.transaction
    number = transaction.state.revision if number is None else number
    rows: dict[str, list[JournalRow]] = defaultdict(list)
    for row in _undoable(transaction, number):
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
    plan.moved_counts = _plain_rename(plan, states)
    update = apply(edit, plan)

    earlier = [before for before, _ in states.values() if before]
    lost_texts = Counter(state.source or "" for state in earlier if "text" in state.lost)
    lost_metadata = sum("metadata" in state.lost for state in earlier)
    return Undone(**vars(update), undoes=number, lost_texts=dict(lost_texts), lost_metadata=lost_metadata)


def _undoable(transaction: Transaction, number: int) -> list[JournalRow]:
    """Return the revision's rows of the journal, or raise if something stands in the way."""

    def refusal(reason: str, code: str = "cannot_undo") -> InputError:
        return InputError(f"revision {number} cannot be undone: {reason}", code=code, parameter="revision")

    if not 0 < number <= transaction.state.revision:
        raise refusal(f"the store's revisions are 1 to {transaction.state.revision}", "unknown_revision")
    target, *later = revisions.since(transaction, number)
    if target.erased is None:
        raise refusal("it was made before this store had a journal")
    if not (rows := journal.of_revision(transaction, number)):
        raise refusal(f"`{target.command}` left the documents as they were")
    later = revisions_not_undone(later)
    if undoing := next((revision for revision in later if revision.undoes == number), None):
        raise refusal(f"revision {undoing.id} has undone it already")
    footprint = _Footprint(rows)
    for revision in reversed(later):
        if shared := footprint.shared_with(_Footprint(journal.of_revision(transaction, revision.id))):
            raise refusal(f"{_described(revision)} has since changed the same {shared}. Undo that one first.")
    return rows


class _Footprint:
    """What a revision touched."""

    def __init__(self, rows: Sequence[JournalRow]) -> None:
        rows = [row for row in rows if row.before or row.after]  # erasure has blanked the others
        self.documents = {row.key for row in rows if row.kind in (*DOCUMENT_KINDS, "tombstone")}
        #: The names that it gave, took or redirected; and those together with all the labels that it met.
        self.names = {row.key for row in rows if row.kind == "alias"}
        self.names |= label_keys(filter(None, chain(*values(row for row in rows if row.kind == "category"))))
        states = (
            DocumentState.read(x) for row in rows if row.kind == "document" for x in (row.before, row.after)
        )
        self.labels = self.names | label_keys(
            {x for s in states if s and s.labelling for x in s.labelling.labels}
        )

    def shared_with(self, other: "_Footprint") -> str | None:
        if self.names & other.labels or self.labels & other.names:
            return "categories"
        return "documents" if self.documents & other.documents else None


def _described(revision: RevisionRow) -> str:
    return (
        f"revision {revision.id} ({revision.command}{f', by {revision.author}' if revision.author else ''})"
    )


def _earlier_values(rows: Iterable[JournalRow]) -> Iterator[tuple[str, Any]]:
    return ((row.key, json.loads(row.before or "null")) for row in rows)


def _plan_rules(plan: Plan, rows: Mapping[str, Sequence[JournalRow]]) -> None:
    plan.names = [(after, before) for before, after in values(rows["category"])]
    plan.named_categories = set(label_keys(old for old, _ in plan.names if old))
    plan.aliases = {key: old and Alias(*old) for key, old in _earlier_values(rows["alias"])}
    plan.tombstones = {
        key: old and Tombstone(old[0] and Labelling.from_json(old[0]), old[1])
        for key, old in _earlier_values(rows["tombstone"])
    }
    plan.identities = {int(key): Identity(*old) for key, old in _earlier_values(rows["identity"])}
    for key, old in _earlier_values(rows["verdicts"]):
        plan.verdicts[key] = {saved: Verdict(*verdict) for saved, *verdict in old or ()}


def _plan_settings(transaction: Transaction, plan: Plan, rows: Sequence[JournalRow], number: int) -> None:
    """Restore each setting, and each part of the column mapping, that nothing later has set."""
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
    stored = documents.headers_by_number(transaction, (after.number for _, after in states.values() if after))
    for key, (before, after) in states.items():
        present = stored.get(after.number) if after else None
        restored = None
        # The number may be another document's by now.
        if after and present and digest(present.id) == key:
            restored = _restored(present, before, after)
            plan.change(present, restored)
        # The earlier text is gone, but its correction is ready for when an input brings it again.
        correction = before.labelling if before and "text" in before.lost else None
        if correction and correction.corrected and not (restored and restored.labels):
            plan.tombstones[key] = Tombstone(correction)


def _restored(
    present: DocumentHeader, before: DocumentState | None, after: DocumentState
) -> DocumentHeader | None:
    """Return a document as it was before a revision, as far as that is still known. None if it was added."""
    if not before or not before.labelling:
        return None
    labelling = before.labelling
    if "text" in before.lost:
        # The earlier labels were those of another text, so this one waits in the inbox unless they agree.
        agree = label_keys(labelling.labels) == label_keys(present.labels)
        labelling = labelling.unreviewed() if agree else UNLABELLED
    # An import that made no revision may have brought it from another source since.
    source = before.source if present.source == after.source else present.source
    metadata = present.metadata if before.has_metadata else None
    return replace(present, labelling=labelling, source=source, path=before.path, metadata=metadata)


def _plan_sources(transaction: Transaction, plan: Plan, rows: Iterable[JournalRow]) -> None:
    for (old, numbers), (new,) in values(rows):
        for present in documents.headers_by_number(transaction, numbers).values():
            if present.source == new and present.id not in plan.changes:
                plan.change(present, replace(present, source=old))


def _plain_rename(plan: Plan, states: States) -> dict[str, str]:
    """Return the keys before and after if one whole category moves to a free name, which needs no recount."""
    if len(plan.names) != 1 or not (old := plan.names[0][0]) or not (new := plan.names[0][1]):
        return {}
    category = plan.effects.categories.get(label_key(old))
    is_whole = category and category.documents == sum(bool(after) for _, after in states.values())
    return {label_key(old): label_key(new)} if is_whole else {}
