"""Planning an import's erasures: the records that its source has deleted, and those that arrive empty."""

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
    """Stored records that an input stands for."""

    #: What messages call them. A saved answer whose row is in the input takes this as its source.
    name: str | None
    sources: Sequence[str | None]
    #: Other names of the input: its path, or the table that it reads whole. `classify` and `inbox add` record
    #: those, so the rows that came from them without a label count too.
    other_names: Sequence[str] = ()
    #: For exports, the identities of their stores. An export has no saved answers.
    exporters: Set[str] = frozenset()


def plan_missing(
    transaction: Transaction,
    plan: Plan,
    staging: Staging,
    scopes: Sequence[Scope],
    unread: Set[str],
    emptied: Set[str],
) -> None:
    """Plan to erase the records of these scopes that the input lacks.

    The input has the `unread` ids too, although they are not staged. The `emptied` ones came with no text.
    """
    answered = predictions.without_text(transaction) if scopes else {}
    for scope in scopes:
        found = SyncedSource(scope.name)
        _find_missing_texts(transaction, staging, scope, unread | plan.answer_ids.keys(), found)
        for name, old in sorted(documents.headers(transaction, found.missing).items()):
            if name not in plan.changes:
                plan.change(old, None)
            if old.labelling.corrected:  # a row may be missing from just one export
                mark = Tombstone(old.labelling, old.labelling.copied_from)
                plan.tombstones |= dict.fromkeys(hashes_of(old), mark)
        if not scope.exporters:
            # A row that was empty when it was answered has lost nothing.
            always_empty = {name for name in emptied & answered.keys() if not _had_text(answered[name])}
            _plan_answers(plan, staging, scope, answered, unread | always_empty, found)
        plan.synced.append(found)


def _find_missing_texts(
    transaction: Transaction, staging: Staging, scope: Scope, unread: Set[str], found: SyncedSource
) -> None:
    for row in _stored_rows(transaction, scope):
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


def _stored_rows(transaction: Transaction, scope: Scope) -> Iterator[Any]:
    """Yield what `documents.from_source` says of each stored text in a scope."""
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
    """Plan to erase the scope's answers whose rows are gone, and to adopt others that are for its rows."""
    own_names = {*scope.sources, *scope.other_names}
    for name, answers in sorted(answered.items()):
        row = staging.row_read(name)
        if any(answer.source in own_names for answer in answers):
            found.records += 1
            if row:
                _follow_metadata(plan, row, answers)
            elif name not in present:
                found.missing.append(name)
                found.missing_unlabelled.append(name)
                plan.effects.erased_answers.add(name)
        elif row and row.source == scope.name and any(_may_be_for(x, row.hash) for x in answers):
            plan.answer_sources[name] = scope.name
            _follow_metadata(plan, row, answers)


def _follow_metadata(plan: Plan, row: DocumentHeader, answers: Sequence[Any]) -> None:
    """Plan to give saved answers the values that their row has now, if it has changed or cleared one."""
    for answer in answers if row.metadata else ():
        current = canonical_json(json.loads(answer.metadata or "{}") | json.loads(row.metadata or "{}"))
        if loses_a_value(answer.metadata, current):
            plan.effects.overwritten_metadata[row.id] = current


def _may_be_for(answer: Any, text_hash: str) -> bool:
    """Return False only if another source has used the answer's id for another text."""
    return answer.source is None or answer.hash in (None, text_hash)


def _had_text(answers: Iterable[Any]) -> bool:
    return any(answer.abstained != "empty" for answer in answers)


def plan_redactions(
    transaction: Transaction, plan: Plan, staging: Staging, emptied: Iterable[str], *, only_waiting: bool
) -> int:
    """Plan to erase the records whose rows arrived empty, and count the stored texts among them."""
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
