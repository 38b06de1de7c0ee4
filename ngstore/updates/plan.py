"""Deciding what an input changes: by id, and without undoing what people have corrected."""

import json
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache

from ngstore.documents import digest, label_keys
from ngstore.labelling import Origin, Renames, Tombstone
from ngstore.metadata import canonical_json
from ngstore.progress import task
from ngstore.storage.backends.base import Transaction, batches
from ngstore.storage.tables import aliases, categories, documents, inbox, predictions, revisions, tombstones
from ngstore.storage.tables.documents import DocumentHeader
from ngstore.storage.tables.tombstones import hashes_of
from ngstore.updates import mirroring, moved_files
from ngstore.updates.apply import Summary, drops_correction
from ngstore.updates.edit import Edit
from ngstore.updates.inbox import erase
from ngstore.updates.journal import renames_in
from ngstore.updates.rules import Knowledge, settle
from ngstore.updates.staging import StagedRow, Staging
from ngstore.updates.writer import Change


@dataclass(frozen=True)
class Request:
    #: The sources whose documents go if the input lacks them, in groups that each have a name.
    synced: Mapping[str | None, Sequence[str | None]]
    #: Whether the input wins over corrections, and whether it wins over removals.
    override: bool
    restore_removed: bool
    #: The ids that came with an empty text, unless their documents are to stay.
    emptied_ids: Sequence[str]
    #: The keys of metadata that stay as they are stored if the input has no such column.
    kept_columns: Sequence[str]


@dataclass
class Plan:
    """What an input would do. The rows to write are noted in its staging area."""

    staging: Staging
    summary: Summary
    #: By the fields of `TrainingSummary`, and `writes`.
    tally: Counter[str] = field(default_factory=Counter)
    relabelled: list[tuple[DocumentHeader, DocumentHeader]] = field(default_factory=list)
    #: For each other source: the ids whose texts the input replaces, and how many ids they share.
    shared_ids: dict[str | None, tuple[list[str], int]] = field(default_factory=dict)
    #: For each synced group: the ids of its documents that the input lacks, and how many it has in all.
    missing: dict[str | None, tuple[list[str], int]] = field(default_factory=dict)
    redacted: list[str] = field(default_factory=list)
    #: The aliases that the input overrides, and the tombstones of the documents that it brings back.
    forgotten_aliases: set[str] = field(default_factory=set)
    forgotten_tombstones: list[str] = field(default_factory=list)
    #: Whether it is a whole, unedited export of the store that this one mirrors; or one that lost its rules.
    is_exact_mirror: bool = False
    lacks_rules: bool = False


def make_plan(transaction: Transaction, staging: Staging, request: Request) -> Plan:
    """This only reads."""
    staging.forget_plan()
    plan = Plan(staging, Summary(row.name for row in categories.in_order(transaction)))
    plan.is_exact_mirror = mirroring.is_exact(transaction, staging)
    plan.lacks_rules = mirroring.lacks_rules(transaction, staging)
    knowledge_of = cache(lambda origin: _knowledge(transaction, origin, request))
    moved = moved_files.ids_by_path(transaction, (row.header for row in staging.rows(files_only=True)))
    for batch in batches(staging.rows()):
        rows = [
            r._replace(header=replace(r.header, id=moved[r.header.id])) if r.header.id in moved else r
            for r in batch
        ]
        stored = documents.headers(transaction, (row.header.id for row in rows))
        hashes = (key for row in rows if row.header.id not in stored for key in hashes_of(row.header))
        marks = tombstones.read(transaction, hashes)
        for row in rows:
            _plan_row(plan, request, row, stored.get(row.header.id), marks, knowledge_of(row.origin))

    for name, sources in request.synced.items():
        own = [document_id for source in sources for document_id in documents.ids_from(transaction, source)]
        plan.missing[name] = [document_id for document_id in own if not staging.has(document_id)], len(own)
    leaving = {document_id for ids, _ in plan.missing.values() for document_id in ids}
    emptied = documents.headers(transaction, (x for x in request.emptied_ids if not staging.has(x)))
    plan.redacted = sorted(emptied.keys() - leaving)
    plan.summary.kinds["removed"] = len(leaving) + len(plan.redacted)
    waiting = inbox.by_id(transaction, (x for x in request.emptied_ids if not staging.has(x)))
    plan.redacted += sorted(waiting)
    plan.tally["redacted"] = len(emptied) + len(waiting)
    return plan


def _knowledge(transaction: Transaction, origin: Origin | None, request: Request) -> Knowledge:
    own = revisions.since(transaction, origin.revision, origin.stamp) if origin and origin.store else []
    if own:
        targets = renames_in(transaction, own[1:]).targets
    elif origin and origin.store == transaction.state.identity:
        targets = {}  # this file is a backup, and the export is from a later day
    else:
        unknown = aliases.read(transaction).items()
        targets = {key: x.target for key, x in unknown if not (origin and origin.knows(x.copied_from))}
    in_force = {
        key: x for key, x in targets.items() if not (request.override if x else request.restore_removed)
    }
    return Knowledge(Renames(in_force), origin, bool(own))


def _plan_row(
    plan: Plan,
    request: Request,
    row: StagedRow,
    old: DocumentHeader | None,
    marks: Mapping[str, Tombstone],
    knowledge: Knowledge,
) -> None:
    given = row.header
    own_marks = {key: marks[key] for key in hashes_of(given) if key in marks} if marks and not old else {}
    binding = [mark.labelling for mark in own_marks.values() if not knowledge.knows(mark.copied_from)]
    if None in binding and not request.restore_removed:
        plan.tally["kept_out"] += 1
        return
    before = old.labelling if old else next(filter(None, binding), None)
    labelling, reason = settle(
        given.labelling, None if request.override else before, knowledge, edited=row.edited
    )
    if reason:
        plan.tally[reason] += 1
    if not labelling.labels:
        return  # like a row with no label: only a sync takes its stored document out
    if (request.override or request.restore_removed) and not row.origin:
        plan.forgotten_aliases |= label_keys(given.labels) - knowledge.renames.targets.keys()

    if old and old.hash != given.hash and labelling is before:
        labelling = labelling._replace(confirmed=False)  # nobody has seen the new text
    new = replace(
        given,
        labelling=labelling,
        metadata=_metadata(given, old, () if row.origin else request.kept_columns)
        if old and not plan.is_exact_mirror
        else given.metadata,
    )
    plan.summary.add(old, new)
    if old:
        _compare(plan, old, new)
    elif before and drops_correction(before, labelling):
        plan.summary.dropped_corrections.append(new.id)
    plan.forgotten_tombstones += own_marks
    plan.tally["writes"] += new != old
    plan.staging.plan(row.number, new, writes=new != old)


def _metadata(given: DocumentHeader, old: DocumentHeader, kept_columns: Sequence[str]) -> str | None:
    if not (given.metadata and old.metadata and kept_columns) or given.metadata == old.metadata:
        return given.metadata or old.metadata
    kept = {key: value for key, value in json.loads(old.metadata).items() if key in kept_columns}
    return canonical_json(kept | json.loads(given.metadata))


def _compare(plan: Plan, old: DocumentHeader, new: DocumentHeader) -> None:
    if label_keys(old.labels) != label_keys(new.labels):
        plan.relabelled.append((old, new))
        plan.tally["taken_over"] += old.source != new.source
    if old.source != new.source:
        replaced, shared = plan.shared_ids.get(old.source, ([], 0))
        replaced += [old.id] * (old.hash != new.hash)
        plan.shared_ids[old.source] = replaced, shared + 1


def changes(edit: Edit, plan: Plan) -> Iterator[Change]:
    """Also forgets what the plan overrides, and marks what it removes."""
    transaction = edit.transaction
    edit.journal.set_aliases(dict.fromkeys(plan.forgotten_aliases))
    marks: dict[str, Tombstone | None] = dict.fromkeys(plan.forgotten_tombstones)
    with task("Counting", plan.tally["writes"] + plan.summary.kinds["removed"]) as advance:
        for batch in batches(plan.staging.planned(), 500):
            stored = {old.id: old for old in documents.by_id(transaction, [new.id for new in batch])}
            yield from (Change(stored.get(new.id), new) for new in batch)
            advance(len(batch))
        for old in documents.by_id(
            transaction, dict.fromkeys(x for ids, _ in plan.missing.values() for x in ids)
        ):
            if old.labelling.corrected:  # a row may be missing from just one export
                marks |= dict.fromkeys(hashes_of(old), Tombstone(old.labelling, old.labelling.copied_from))
            yield Change(old, None)
            advance(1)
        for old in documents.by_id(transaction, plan.redacted):
            marks |= dict.fromkeys(hashes_of(old), Tombstone(None))
            yield Change(old, None)
            advance(1)
    waiting = [text.id for text in erase(edit, plan.redacted)]
    predictions.erase(transaction, waiting)
    edit.journal.set_tombstones(marks | dict.fromkeys(map(digest, waiting), Tombstone(None)))
