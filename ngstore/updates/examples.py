"""Examples of each kind of change that an import plans, for a dry run to show."""

import json
from collections.abc import Iterator

from ngstore.core.documents import excerpt
from ngstore.core.metadata import as_value
from ngstore.results import ChangedRecord, PlannedChange
from ngstore.storage.backends.base import Transaction, batches
from ngstore.storage.tables import documents
from ngstore.storage.tables.documents import StoredDocument
from ngstore.updates.effects import Effects
from ngstore.updates.plan import Plan

_EXAMPLES, _LENGTH = 3, 100


def planned_changes(transaction: Transaction, plan: Plan) -> list[PlannedChange]:
    """Return each kind of change that a plan makes, with its first few records. The most harmful is first."""
    effects = plan.effects
    unlabelled = sum(not labels for _, labels in effects.relabelled.values())
    counts = {
        "erased": len(effects.erased),
        "replaced": len(effects.all_replaced),
        "unlabelled": unlabelled,
        "relabelled": len(effects.relabelled) - unlabelled,
        "overwritten": len(effects.overwritten_metadata),
        "learnt": effects.documents["added"],
        "waiting": effects.waiting["added"],
    }
    changes = {kind: PlannedChange(kind, records, []) for kind, records in counts.items() if records}
    lacking = sum(min(records, _EXAMPLES) for records in counts.values())
    for kind, record in _changed_records(transaction, plan):
        if kind in changes and len(changes[kind].examples) < _EXAMPLES:
            changes[kind].examples.append(record)
            lacking -= 1
        if lacking <= 0:
            break
    return list(changes.values())


def _changed_records(transaction: Transaction, plan: Plan) -> Iterator[tuple[str, ChangedRecord]]:
    """Yield the first records that a plan erases, and then every change to the input's rows."""
    for old in documents.by_id(transaction, plan.effects.erased[:_EXAMPLES]):
        yield "erased", ChangedRecord(old.id, excerpt(old.text, _LENGTH))
    for page in batches(plan.staging.planned() if plan.staging else (), 500):
        stored = {old.id: old for old in documents.by_id(transaction, [new.id for new in page])}
        for new in page:
            for kind, before, after in _differences(stored.get(new.id), new, plan.effects):
                yield kind, ChangedRecord(new.id, excerpt(new.text, _LENGTH), before, after)


def _differences(
    old: StoredDocument | None, new: StoredDocument, effects: Effects
) -> Iterator[tuple[str, str, str]]:
    """Yield each kind of change to one record, with what it had before and has after."""
    labels = ", ".join(new.labels)
    if new.labels and not (old and old.labels):
        yield "learnt", "", labels
    if not old:
        if not new.labels:
            yield "waiting", "", ""
        return
    if old.hash != new.hash:
        yield "replaced", excerpt(old.text, _LENGTH), excerpt(new.text, _LENGTH)
    if new.id in effects.relabelled:
        yield "relabelled" if new.labels else "unlabelled", ", ".join(old.labels), labels
    if new.id in effects.overwritten_metadata:
        before, after = json.loads(old.metadata or "{}"), json.loads(new.metadata or "{}")
        key = next(key for key, value in before.items() if as_value(value) and after.get(key) != value)
        was, now = (excerpt(f"{key}: {as_value(x.get(key)) or ''}", _LENGTH) for x in (before, after))
        yield "overwritten", was, now
