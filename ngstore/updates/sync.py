"""Planning an import's erasures: the records that its source has deleted, and those that arrive empty."""

from collections.abc import Iterable, Sequence, Set
from dataclasses import dataclass

from ngstore.labelling import Tombstone
from ngstore.storage.backends.base import Transaction
from ngstore.storage.tables import documents, predictions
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
    transaction: Transaction, plan: Plan, staging: Staging, scopes: Sequence[Scope], unread: Set[str]
) -> None:
    """Plan to erase the records of these scopes that the input lacks. It has the `unread` ids too."""
    answered = predictions.sources_without_text(transaction) if scopes else {}
    for scope in scopes:
        found = SyncedSource(scope.name)
        for name, is_labelled in _stored_ids(transaction, scope):
            is_missing = not staging.has_planned(name) and name not in unread
            if is_labelled:
                found.documents += 1
                found.missing_documents += [name] if is_missing else []
            else:
                found.unlabelled += 1
                found.missing_unlabelled += [name] if is_missing else []
        for name, old in sorted(documents.headers(transaction, found.missing).items()):
            if name not in plan.changes:
                plan.change(old, None)
            if old.labelling.corrected:  # a row may be missing from just one export
                plan.tombstones |= dict.fromkeys(
                    hashes_of(old), Tombstone(old.labelling, old.labelling.copied_from)
                )

        for name, sources in sorted({} if scope.exporters else answered.items()):
            is_own = not sources.isdisjoint([*scope.sources, *scope.other_names])
            if is_own:
                found.unlabelled += 1
            if is_own and not staging.has_read(name) and name not in unread:
                found.missing_unlabelled.append(name)
                plan.effects.erased_answers.add(name)
            elif not is_own and staging.has_read(name, scope.name):
                plan.answer_sources[name] = scope.name
        plan.synced.append(found)


def _stored_ids(transaction: Transaction, scope: Scope) -> Iterable[tuple[str, bool]]:
    """Yield the id of each stored text in a scope, and whether it has a label."""
    is_foreign_export = bool(scope.exporters) and transaction.state.identity not in scope.exporters
    for source in dict.fromkeys([*scope.sources, *scope.other_names]):
        for row in documents.from_source(transaction, source):
            if source not in scope.sources and not row.came_unlabelled:
                continue
            # A text that was put into a mirror's own inbox stays.
            copied_from = (row.copied_from or "").partition(":")[0]
            if row.is_labelled or not is_foreign_export or copied_from in scope.exporters:
                yield row.id, row.is_labelled


def plan_redactions(
    transaction: Transaction, plan: Plan, staging: Staging, emptied: Iterable[str], *, only_waiting: bool
) -> int:
    """Plan to erase the stored texts whose rows arrived empty, and count them."""
    stored = documents.headers(transaction, (name for name in emptied if not staging.has_planned(name)))
    redacted = [old for _, old in sorted(stored.items()) if not (only_waiting and old.labels)]
    for old in redacted:
        if old.id not in plan.changes:
            plan.change(old, None)
            plan.redacted.append(old.id)
            plan.tombstones |= dict.fromkeys(hashes_of(old), Tombstone(None))
    return len(redacted)
