"""Reversing a revision as a new one."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain
from typing import Any

from ngstore.documents import digest, label_key, label_keys
from ngstore.errors import InputError
from ngstore.labelling import Alias, Labelling, Tombstone
from ngstore.results import Undone
from ngstore.storage.backends.base import Transaction
from ngstore.storage.schema import JournalRow, RevisionRow
from ngstore.storage.tables import categories, documents, inbox, journal, revisions
from ngstore.storage.tables.inbox import InboxText
from ngstore.updates.apply import apply
from ngstore.updates.edit import Edit
from ngstore.updates.inbox import labelled
from ngstore.updates.journal import DocumentState, standing, values
from ngstore.updates.writer import Change

#: A document's state before a revision and after it, by the hash of its id.
States = dict[str, tuple[DocumentState | None, DocumentState | None]]


def undo(edit: Edit, number: int | None) -> Undone:
    transaction = edit.transaction
    number = transaction.state.revision if number is None else number
    rows = _undoable(transaction, number)

    def of_kind(kind: str) -> list[JournalRow]:
        return [row for row in rows if row.kind == kind]

    def earlier(kind: str) -> Iterator[tuple[str, Any]]:
        return ((row.key, json.loads(row.before or "null")) for row in of_kind(kind))

    states = {
        row.key: (DocumentState.read(row.before), DocumentState.read(row.after))
        for row in of_kind("document")
    }
    # Texts that this revision took from the inbox go back there, and those that it gave back come out again.
    places = {row.key: json.loads(row.before) for row in of_kind("inbox") if row.before}
    labellings = {
        row.key: Labelling.from_json(json.loads(row.after)) for row in of_kind("inbox") if row.after
    }
    again = [
        Change(None, labelled(x, labellings[digest(x.id)]))
        for x in inbox.by_key(transaction, labellings).values()
    ]
    states = {key: pair for key, pair in states.items() if key not in labellings}
    names = [(after, before) for before, after in values(of_kind("category"))]
    edit.journal.record_names(names)
    edit.journal.set_aliases({key: old and Alias(*old) for key, old in earlier("alias")})
    marks = {
        key: old and Tombstone(old[0] and Labelling.from_json(old[0]), old[1])
        for key, old in earlier("tombstone")
    }
    # A removed text is gone, but its correction is ready for when an input brings it again.
    for key, (before, after) in states.items():
        if before and before.labelling and not after:
            marks[key] = Tombstone(before.labelling)
    edit.journal.set_tombstones(marks)
    if settings := dict(earlier("setting")):
        edit.journal.set_state(**settings)

    changes = chain(
        again,
        _back_to_inbox(edit, _reversed(transaction, states), places),
        _old_sources(transaction, of_kind("source")),
    )
    update = apply(edit, "undo", changes, undoes=number, renamed=_plain_renames(transaction, names, states))
    before_states = [before for before, _ in states.values() if before]
    lost_texts = Counter(state.source or "" for state in before_states if "text" in state.lost)
    lost_metadata = sum("metadata" in state.lost for state in before_states)
    return Undone(**vars(update), undoes=number, lost_texts=dict(lost_texts), lost_metadata=lost_metadata)


def _undoable(transaction: Transaction, number: int) -> list[JournalRow]:
    """The revision's rows, if nothing stands in the way."""

    def refusal(reason: str, code: str = "cannot_undo") -> InputError:
        return InputError(f"revision {number} cannot be undone: {reason}", code=code, parameter="revision")

    if not 0 < number <= transaction.state.revision:
        raise refusal(f"the store's revisions are 1 to {transaction.state.revision}", "unknown_revision")
    target, *later = revisions.since(transaction, number)
    if target.erased is None:
        raise refusal("it was made before this store had a journal")
    if not (rows := journal.of_revision(transaction, number)):
        raise refusal(f"`{target.command}` left the documents as they were")
    later = standing(later)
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
        self.documents = {row.key for row in rows if row.kind in ("document", "tombstone", "inbox")}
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


def _reversed(transaction: Transaction, states: States) -> Iterator[Change]:
    for now in documents.by_number(
        transaction, sorted(after.number for _, after in states.values() if after)
    ):
        before, after = states.get(digest(now.id), (None, None))
        if not after or after.number != now.number:
            continue  # the number is another document's now
        if not before or not before.labelling:
            yield Change(now, None)
            continue
        # An import that made no revision may have brought it from another source since.
        source = before.source if now.source == after.source else now.source
        metadata = now.metadata if before.has_metadata else None
        yield Change(
            now, replace(now, labelling=before.labelling, source=source, path=before.path, metadata=metadata)
        )


def _back_to_inbox(edit: Edit, changes: Iterable[Change], places: Mapping[str, Any]) -> Iterator[Change]:
    for old, new in changes:
        if old and not new and (place := places.get(digest(old.id))):
            source, added_at, copied_from = place
            inbox.insert(
                edit.transaction, [InboxText(old.id, old.text, source, old.metadata, added_at, copied_from)]
            )
            edit.journal.record_inbox(old.id, None, old.labelling)
            edit.transaction.erased -= 1  # the writer counts it as erased, but its text stays in the store
        yield Change(old, new)


def _old_sources(transaction: Transaction, rows: Iterable[JournalRow]) -> Iterator[Change]:
    for (old, numbers), (new,) in values(rows):
        still_there = (now for now in documents.by_number(transaction, numbers) if now.source == new)
        yield from (Change(now, replace(now, source=old)) for now in still_there)


def _plain_renames(
    transaction: Transaction, names: Sequence[tuple[str | None, str | None]], states: States
) -> dict[str, str]:
    """The keys before and after, if this moves one whole category to a free name, which needs no recount."""
    if len(names) != 1 or not (old := names[0][0]) or not (new := names[0][1]):
        return {}
    sizes = {row.folded: row.documents for row in categories.in_order(transaction)}
    whole = sizes.get(label_key(old)) == sum(bool(after) for _, after in states.values())
    return {label_key(old): label_key(new)} if whole else {}
