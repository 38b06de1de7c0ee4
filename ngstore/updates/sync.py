"""Planning an import's erasures: records that were deleted from their source, and those that arrive empty."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass
from typing import Any

from ngstore.core.labelling import Tombstone
from ngstore.core.metadata import canonical_json, loses_a_value
from ngstore.storage.backends.base import Transaction
from ngstore.storage.tables import documents, predictions
from ngstore.storage.tables.documents import DocumentHeader
from ngstore.storage.tables.tombstones import hashes_of
from ngstore.updates.plan import Plan, SyncedSource
from ngstore.updates.staging import Staging


@dataclass(frozen=True)
class Scope:
    """A group of stored records that a sync compares with its input."""

    #: The name used in messages. It also becomes the source of a saved answer whose row is in the input.
    name: str | None
    sources: Sequence[str | None]
    #: Other names of the input: its path, or the table that it reads in full. `classify` and `inbox add`
    #: record those as the source, so unlabelled rows from them are in the scope too.
    other_names: Sequence[str] = ()
    #: If the input consists of exports, the identities of their stores. Exports hold no saved answers.
    exporters: Set[str] = frozenset()


def plan_missing(
    transaction: Transaction,
    plan: Plan,
    staging: Staging,
    scopes: Sequence[Scope],
    unread: Set[str],
    emptied: Set[str],
) -> None:
    """Plan to erase the records in these scopes that the input lacks.

    The `unread` ids count as present although they were not staged. The `emptied` ids arrived with no text.
    """
    answered = predictions.without_text(transaction) if scopes else {}
    for scope in scopes:
        found = SyncedSource(scope.name)
        _find_missing_texts(transaction, staging, scope, unread | plan.answer_ids.keys(), found)
        for name, old in sorted(documents.headers(transaction, found.missing).items()):
            if name not in plan.changes:
                plan.change(old, None)
            if old.labelling.corrected:  # The row may come back in the next export.
                tombstone = Tombstone(old.labelling, old.labelling.copied_from)
                plan.tombstones |= dict.fromkeys(hashes_of(old), tombstone)
        if not scope.exporters:
            # A row that was empty when it was answered has lost nothing.
            always_empty = {name for name in emptied & answered.keys() if not _had_text(answered[name])}
            _plan_answers(plan, staging, scope, answered, unread | always_empty, found)
        plan.synced.append(found)


def _find_missing_texts(
    transaction: Transaction, staging: Staging, scope: Scope, unread: Set[str], found: SyncedSource
) -> None:
    """Count a scope's stored texts in `found`, and list there the ids that the input lacks."""
    for row in _rows_in_scope(transaction, scope):
        found.records += 1
        if row.is_labelled:
            found.documents += 1
        if staging.has_planned(row.id) or row.id in unread:
            continue
        found.missing.append(row.id)
        if row.is_labelled:
            found.missing_documents.append(row.id)
        if row.came_unlabelled:
            found.missing_unlabelled.append(row.id)


def _rows_in_scope(transaction: Transaction, scope: Scope) -> Iterator[Any]:
    """Yield the row from `documents.from_source` for each stored text in a scope."""
    is_foreign_export = bool(scope.exporters) and transaction.state.identity not in scope.exporters
    for source in dict.fromkeys([*scope.sources, *scope.other_names]):
        for row in documents.from_source(transaction, source):
            if source not in scope.sources and not row.came_unlabelled:
                continue
            # A text that was put into a mirror's own inbox stays.
            copied_from = (row.copied_from or "").partition(":")[0]
            if row.is_labelled or not is_foreign_export or copied_from in scope.exporters:
                yield row


def _plan_answers(
    plan: Plan,
    staging: Staging,
    scope: Scope,
    answered: Mapping[str, Sequence[Any]],
    present: Set[str],
    found: SyncedSource,
) -> None:
    """Plan the sync of ids that have only saved answers.

    An answer from this scope is erased if its row is gone. An answer from elsewhere joins the scope if its
    row is in the input.
    """
    own_names = {*scope.sources, *scope.other_names}
    for name, answers in sorted(answered.items()):
        row = staging.row_read(name)
        if any(answer.source in own_names for answer in answers):
            found.records += 1
            if row:
                _plan_answer_metadata(plan, row, answers)
                if any(answer.hash != row.hash for answer in answers):
                    plan.answer_hashes[name] = row.hash
            elif name not in present:
                found.missing.append(name)
                found.missing_unlabelled.append(name)
                plan.effects.erased_answers.add(name)
        elif row and row.source == scope.name and any(_may_be_for_text(x, row.hash) for x in answers):
            plan.answer_sources[name] = scope.name
            _plan_answer_metadata(plan, row, answers)


def _plan_answer_metadata(plan: Plan, row: DocumentHeader, answers: Sequence[Any]) -> None:
    """Plan to overwrite the metadata of saved answers if their row has changed or cleared a value."""
    if not row.metadata:
        return
    for answer in answers:
        current = canonical_json(json.loads(answer.metadata or "{}") | json.loads(row.metadata))
        if loses_a_value(answer.metadata, current):
            plan.effects.overwritten_metadata[row.id] = current


def _may_be_for_text(answer: Any, text_hash: str) -> bool:
    """Return whether an answer may be for this text, and not for another source's with the same id."""
    return answer.source is None or answer.hash in (None, text_hash)


def _had_text(answers: Iterable[Any]) -> bool:
    """Return whether any of these saved answers was given for a text that was not empty."""
    return any(answer.abstained != "empty" for answer in answers)


def plan_redactions(
    transaction: Transaction, plan: Plan, staging: Staging, emptied: Iterable[str], *, only_waiting: bool
) -> int:
    """Plan to erase the records whose rows arrived empty, and return how many of them have a text."""
    ids = {name for name in emptied if not staging.has_planned(name)}
    stored = documents.headers(transaction, ids)
    redacted = [old for _, old in sorted(stored.items()) if not (only_waiting and old.labels)]
    for old in redacted:
        if old.id not in plan.changes:
            plan.change(old, None)
            plan.redacted.append(old.id)
            plan.tombstones |= dict.fromkeys(hashes_of(old), Tombstone(None))
    for answer in predictions.of_documents(transaction, sorted(ids - stored.keys())):
        if _had_text(answer) and answer[0].document not in plan.effects.erased_answers:
            plan.effects.erased_answers.add(answer[0].document)
            plan.redacted.append(answer[0].document)
    return len(redacted)
