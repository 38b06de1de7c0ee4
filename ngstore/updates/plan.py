"""Deciding what an input changes: by id, and without undoing what people have corrected."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from ngstore.documents import label_keys
from ngstore.labelling import Aliases, Labelling, settle
from ngstore.progress import task
from ngstore.storage.backends.base import Transaction, batches
from ngstore.storage.tables import aliases, documents, tombstones
from ngstore.storage.tables.documents import DocumentHeader
from ngstore.storage.tables.tombstones import Tombstones, hashes_of
from ngstore.updates import moved_files
from ngstore.updates.apply import Change
from ngstore.updates.staging import Staging


@dataclass
class Plan:
    """What an input would do. The rows to write are noted in its staging area."""

    staging: Staging
    #: Whether the input wins over corrections.
    override: bool
    aliases: Aliases
    tally: Counter[str] = field(default_factory=Counter)
    #: For each synced source: the ids of its documents that the input lacks, and how many it has in all.
    missing: dict[str | None, tuple[list[str], int]] = field(default_factory=dict)
    overridden_labels: set[str] = field(default_factory=set)
    #: The tombstones of the documents that come back.
    returning: list[str] = field(default_factory=list)


def make_plan(
    transaction: Transaction | None, staging: Staging, sync: Sequence[str | None], *, override: bool
) -> Plan:
    """This only reads. `transaction` is None where there is no store yet; `sync` names sources."""
    staging.forget_plan()
    plan = Plan(staging, override, aliases.read(transaction) if transaction else Aliases({}))
    files = (row for _, row in staging.rows(files_only=True))
    moved = moved_files.ids_by_path(transaction, files) if transaction else {}
    for batch in batches(staging.rows()):
        rows = {number: replace(row, id=moved[row.id]) if row.id in moved else row for number, row in batch}
        stored = documents.headers(transaction, (row.id for row in rows.values())) if transaction else {}
        hashes = (key for row in rows.values() if row.id not in stored for key in hashes_of(row))
        marks = tombstones.read(transaction, hashes) if transaction else {}
        for number, row in rows.items():
            _plan_row(plan, number, row, stored.get(row.id), marks)
    for source in sync:
        own = documents.ids_from(transaction, source) if transaction else []
        plan.missing[source] = [name for name in own if not staging.has(name)], len(own)
    plan.tally["removed"] = sum(len(ids) for ids, _ in plan.missing.values())
    return plan


def _plan_row(
    plan: Plan, number: int, row: DocumentHeader, old: DocumentHeader | None, marks: Tombstones
) -> None:
    own_marks = {key: marks[key] for key in hashes_of(row) if key in marks} if marks and not old else {}
    before = old.labelling if old else next(iter(own_marks.values()), None)
    if plan.override:
        labelling, reason = row.labelling, None
        plan.overridden_labels |= label_keys(labelling.labels)
    elif None in own_marks.values():
        labelling, reason = Labelling((), ()), "kept_out"
    else:
        labelling, reason = settle(row.labelling, before, plan.aliases)
    if reason:
        plan.tally[reason] += 1
    if not labelling.labels:
        return  # like a row with no label: only a sync takes its stored document out

    new, kind = (
        replace(row, labelling=labelling, metadata=row.metadata or (old.metadata if old else None)),
        "added",
    )
    if old:
        same = (old.hash, old.labels, old.metadata) == (new.hash, new.labels, new.metadata)
        kind = "unchanged" if same else "changed"
        if label_keys(old.labels) != label_keys(new.labels):
            plan.tally.update(relabelled=1, taken_over=int(old.source != row.source))
    plan.tally.update({kind: 1, "writes": int(new != old)})
    plan.returning += own_marks
    plan.staging.plan(number, new, writes=new != old)


def changes(transaction: Transaction, plan: Plan) -> Iterator[Change]:
    """Also forgets the corrections that the plan overrides, or whose documents it brings back."""
    tombstones.delete(transaction, plan.returning)
    if plan.overridden_labels:
        kept = {
            key: x
            for key, x in aliases.read(transaction).targets.items()
            if key not in plan.overridden_labels
        }
        aliases.save(transaction, Aliases(kept))
    with task("Counting", plan.tally["writes"] + plan.tally["removed"]) as advance:
        for batch in batches(plan.staging.planned(), 500):
            stored = {old.id: old for old in documents.by_id(transaction, [new.id for new in batch])}
            for new in batch:
                old = stored.get(new.id)
                yield Change(old, replace(new, metadata=old.metadata) if old and not new.metadata else new)
            advance(len(batch))
        for old in documents.by_id(transaction, (name for ids, _ in plan.missing.values() for name in ids)):
            if old.labelling.corrected:  # a row may be missing from just one export
                tombstones.save(transaction, dict.fromkeys(hashes_of(old), old.labelling))
            yield Change(old, None)
            advance(1)
