"""Deciding what an input changes: by id, and without undoing what people have corrected."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from sqlalchemy import select

from ngstore.documents import label_keys
from ngstore.labelling import Aliases, Labelling, settle
from ngstore.progress import task
from ngstore.storage import schema
from ngstore.storage.backends.base import Transaction, batches
from ngstore.storage.tables import documents as records
from ngstore.storage.tables import tombstones as memory
from ngstore.storage.tables.documents import Record
from ngstore.updates import moved_files as moves
from ngstore.updates.apply import Change
from ngstore.updates.staging import Row, Spool

_documents = schema.documents.c
_WITHOUT_TEXT = [column for column in _documents if column.name not in ("text", "exact")]


@dataclass
class Plan:
    """What an input would do. The rows to write are noted in its spool."""

    spool: Spool
    #: Whether the input wins over corrections.
    override: bool
    aliases: Aliases
    tally: Counter[str] = field(default_factory=Counter)
    #: For each synced source: the numbers of its documents that the input lacks, and how many it has in all.
    lacks: dict[str | None, tuple[list[int], int]] = field(default_factory=dict)
    overridden_labels: set[str] = field(default_factory=set)
    #: The hashes of absent documents that come back.
    returning: list[str] = field(default_factory=list)


def plan(
    transaction: Transaction | None, spool: Spool, sync: Sequence[str | None], *, override: bool
) -> Plan:
    """This only reads. `transaction` is None where there is no store yet; `sync` names sources."""
    spool.forget_plan()
    made = Plan(spool, override, memory.aliases(transaction) if transaction else Aliases({}))
    ids = moves.ids_by_path(transaction, spool.files()) if transaction else {}
    for batch in batches(spool.rows()):
        rows = [row._replace(id=ids.get(row.id, row.id)) for row in batch]
        stored, absent = _known(transaction, rows) if transaction else ({}, {})
        for row in rows:
            _decide(made, row, stored.get(row.id), absent)
    if transaction:
        made.lacks = {source: _lacking(transaction, spool, source) for source in sync}
    made.tally["removed"] = sum(len(numbers) for numbers, _ in made.lacks.values())
    return made


def _lacking(transaction: Transaction, spool: Spool, source: str | None) -> tuple[list[int], int]:
    own = transaction.run(select(_documents.number, _documents.id).where(_documents.source == source)).all()
    return [row.number for row in own if not spool.has(row.id)], len(own)


def _known(transaction: Transaction, rows: Sequence[Row]) -> tuple[dict[str, Any], memory.Absences]:
    wanted = select(*_WITHOUT_TEXT).where(_documents.id.in_([row.id for row in rows]))
    stored = {row.id: row for row in transaction.run(wanted)}
    hashes = (key for row in rows if row.id not in stored for key in _hashes(row))
    return stored, memory.absences(transaction, hashes)


def _decide(made: Plan, row: Row, old: Any, absent: memory.Absences) -> None:
    remembered = {key: absent[key] for key in _hashes(row) if key in absent} if absent and not old else {}
    before = records.labelling_of(old) if old else next(iter(remembered.values()), None)
    if made.override:
        labelling, reason = row.labelling, None
        made.overridden_labels |= label_keys(labelling.labels)
    elif None in remembered.values():
        labelling, reason = Labelling((), ()), "kept_out"
    else:
        labelling, reason = settle(row.labelling, before, made.aliases)
    if reason:
        made.tally[reason] += 1
    if not labelling.labels:
        return  # like a row with no label: only a sync takes its stored document out

    kind, writes = "added", True
    if old and before:
        same = (old.hash, before.labels, old.metadata) == (
            row.hash,
            labelling.labels,
            row.metadata or old.metadata,
        )
        kind = "unchanged" if same else "changed"
        writes = not same or (before, old.source, old.path) != (labelling, row.source, row.path)
        if label_keys(before.labels) != label_keys(labelling.labels):
            made.tally["relabelled"] += 1
            made.tally["taken_over"] += old.source != row.source
    made.tally.update({kind: 1, "writes": writes})
    made.returning += remembered
    made.spool.plan(row._replace(labelling=labelling), writes=writes)


def forget_corrections(transaction: Transaction, made: Plan) -> None:
    """Those that the plan overrides, or whose documents it brings back."""
    memory.forget_absences(transaction, made.returning)
    transaction.delete(schema.aliases.c.folded, made.overridden_labels)


def changes(transaction: Transaction, made: Plan) -> Iterator[Change]:
    with task("Counting", made.tally["writes"] + made.tally["removed"]) as advance:
        for batch in batches(made.spool.planned(), 500):
            stored = records.by_id(transaction, (row.id for row, _ in batch))
            for row, text in batch:
                old = stored.get(row.id)
                metadata = row.metadata or (old.metadata if old else None)
                yield Change(old, Record(row.id, text, row.labelling, row.source, row.path, metadata))
            advance(len(batch))
        for record in records.by_number(
            transaction, (n for numbers, _ in made.lacks.values() for n in numbers)
        ):
            if record.labelling.corrected:  # a row may be missing from just one export
                memory.note_absences(transaction, dict.fromkeys(record.hashes(), record.labelling))
            yield Change(record, None)
            advance(1)


def _hashes(row: Row) -> list[str]:
    return memory.hashes_of(row.id, row.path, row.hash)
