"""Planning what an input's rows change: by id, and without undoing what people have corrected."""

import json
from collections import Counter
from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass, replace
from functools import cache

from ngstore.core.documents import digest, id_for_hash, label_keys
from ngstore.core.labelling import Labelling, Origin, Renames, Tombstone
from ngstore.core.metadata import canonical_json
from ngstore.storage.backends.base import Transaction, batches
from ngstore.storage.tables import aliases, documents, revisions, tombstones
from ngstore.storage.tables.documents import DocumentHeader
from ngstore.storage.tables.tombstones import hashes_of
from ngstore.updates import misreadings, moved_files
from ngstore.updates.effects import drops_correction
from ngstore.updates.journal import renames_since
from ngstore.updates.plan import Plan
from ngstore.updates.rules import Knowledge, settle
from ngstore.updates.staging import StagedRow, Staging


@dataclass(frozen=True)
class Request:
    """How an input's rows are to be taken."""

    #: Whether a new row with no label goes to the inbox.
    adds_waiting: bool
    #: Whether a row with no label takes the label from the document that it brought earlier.
    removes_labels: bool
    #: The sources that the input stands for, besides that of each row.
    synced_sources: Set[str | None]
    #: Whether the input wins over corrections, and whether it wins over removals.
    override: bool
    restore_removed: bool
    #: The keys of metadata that stay as they are stored if the input has no such column.
    kept_columns: Sequence[str]
    #: Whether a row with no metadata clears the stored metadata, as in a whole export for a mirror.
    exact_metadata: bool


def plan_rows(transaction: Transaction, plan: Plan, staging: Staging, request: Request) -> Counter[str]:
    """Add the staged rows to a plan, and return a tally by the fields of the import's summary."""
    staging.forget_plan()
    planner = _RowPlanner(plan, staging, request)
    knowledge_of = cache(lambda origin: _knowledge(transaction, origin, request))
    moved = moved_files.ids_by_path(transaction, (row.header for row in staging.rows(files_only=True)))
    for batch in batches(staging.rows()):
        rows = [
            r._replace(header=replace(r.header, id=moved[r.header.id])) if r.header.id in moved else r
            for r in batch
        ]
        stored = documents.headers(transaction, (row.header.id for row in rows))
        unlearnt = [row for row in rows if row.header.id not in stored or not stored[row.header.id].labels]
        marks = tombstones.read(transaction, {key for row in unlearnt for key in _tombstone_keys(row)})
        former = documents.headers(transaction, {name for row in unlearnt for name in row.former_ids})
        for row in rows:
            planner.add(row, stored.get(row.header.id), marks, former, knowledge_of(row.origin))
    for name, (old, new_id) in planner.superseded.items():
        if not staging.has_planned(name):
            plan.change(old, None)
            plan.answer_ids[name] = new_id
    plan.doubts += misreadings.overturned_majorities(planner.overturned)
    return planner.tally


def _tombstone_keys(row: StagedRow) -> list[str]:
    return [*hashes_of(row.header), *map(digest, row.former_ids)]


def _knowledge(transaction: Transaction, origin: Origin | None, request: Request) -> Knowledge:
    is_own = bool(origin and origin.store and revisions.since(transaction, origin.revision, origin.stamp))
    if origin and is_own:
        targets = renames_since(transaction, origin.revision).targets
    elif origin and origin.store == transaction.state.identity:
        targets = {}  # this file is a backup, and the export is from a later day
    else:
        unknown = aliases.read(transaction).items()
        targets = {key: x.target for key, x in unknown if not (origin and origin.knows(x.copied_from))}
    in_force = {
        key: x for key, x in targets.items() if not (request.override if x else request.restore_removed)
    }
    return Knowledge(Renames(in_force), origin, is_own)


class _RowPlanner:
    def __init__(self, plan: Plan, staging: Staging, request: Request) -> None:
        self._plan = plan
        self._staging = staging
        self._request = request
        self.tally: Counter[str] = Counter()
        #: By a former id: its stored document, and the id that its row has now.
        self.superseded: dict[str, tuple[DocumentHeader, str]] = {}
        #: Each document whose labels a few rows would change, although more rows gave them, and its
        #: successor.
        self.overturned: list[tuple[DocumentHeader, DocumentHeader]] = []

    def add(
        self,
        row: StagedRow,
        old: DocumentHeader | None,
        marks: Mapping[str, Tombstone],
        former: Mapping[str, DocumentHeader],
        knowledge: Knowledge,
    ) -> None:
        """Plan one row, given its stored document, and the tombstones and former documents of its batch."""
        request, given = self._request, row.header
        # Its category may have been renamed or removed under the name that it was read as before.
        if knowledge.renames.touch(row.former_labels) and not set(given.labels) <= set(row.former_labels):
            given = replace(given, labelling=Labelling(row.former_labels, row.former_labels))
        own_marks = {}
        if marks and not (old and old.labels):
            own_marks = {key: marks[key] for key in _tombstone_keys(row) if key in marks}
        remembered = [mark.labelling for mark in own_marks.values() if not knowledge.knows(mark.copied_from)]
        if None in remembered and not old and not request.restore_removed:
            self.tally["kept_out"] += 1
            return
        remembered += [former[name].labelling for name in row.former_ids if name in former]
        correction = next((x for x in remembered if x and x.corrected), None)
        if correction and correction.imported and not given.labels:
            # It corrects a label that the row does not have now, and waits for that label's return.
            correction, own_marks = None, {}
        if not given.labels and not self._takes_unlabelled(row, old, correction):
            self.tally["labelled" if old and old.labels else "not_stored"] += 1
            return

        before = old.labelling if old and old.labels else correction
        if before and row.former_labels and before.imported == row.former_labels:
            before = before._replace(imported=given.labels)  # only the reading has changed, not the input
        # An input that has never had a label for it has nothing to set against a person's.
        overridden = request.override and bool(given.labels)
        labelling, reason = settle(
            given.labelling, None if overridden else before, knowledge, edited=row.edited
        )
        if reason:
            self.tally[reason] += 1
        if given.labels and not labelling.labels:
            return  # its category has been removed, so a sync takes the row for missing
        if (request.override or request.restore_removed) and not row.origin:
            self._plan.aliases |= dict.fromkeys(label_keys(given.labels) - knowledge.renames.targets.keys())
        if not (old and old.labels) and before and drops_correction(before, labelling):
            self._plan.effects.dropped_corrections.append(given.id)
        self._plan.tombstones |= dict.fromkeys(own_marks)

        new = replace(given, labelling=labelling)
        if old:
            new = self._over_stored(row, old, new, keeps_labelling=labelling is old.labelling)
            new = self._with_votes(row, old, new)
        self.superseded |= {
            name: (former[name], new.id) for name in row.former_ids if name in former and not old
        }
        self._plan.effects.add(old, new)
        self._staging.plan(row.number, new, writes=new != old)

    def _takes_unlabelled(
        self, row: StagedRow, old: DocumentHeader | None, correction: Labelling | None
    ) -> bool:
        """Decide whether a row with no label adds or updates a record. It never changes another source's."""
        request = self._request
        adds_waiting = request.adds_waiting or row.in_inbox
        if not old:
            return adds_waiting or correction is not None
        is_own = old.source == row.header.source or old.source in request.synced_sources
        # A text that came without a label, perhaps through `classify`, is this row if id and text agree.
        is_same_record = is_own or (not old.labelling.imported and old.hash == row.header.hash)
        if old.labels:
            return request.removes_labels and is_same_record
        return adds_waiting or is_same_record

    def _over_stored(
        self, row: StagedRow, old: DocumentHeader, new: DocumentHeader, *, keeps_labelling: bool
    ) -> DocumentHeader:
        """Return a row's header with what it takes over from its stored document."""
        if keeps_labelling and old.hash != new.hash:
            new = replace(new, labelling=new.labelling.unreviewed())
        if not self._request.exact_metadata and new.metadata != old.metadata:
            new = replace(new, metadata=_metadata(new, old, () if row.origin else self._request.kept_columns))
        if not new.labels and not old.labels and not row.origin:
            # A text that waits already stays with its source, whose sync can erase it.
            stays = old.source and old.hash == new.hash and new.source not in self._request.synced_sources
            source = old.source if stays or not new.source else new.source
            new = replace(new, source=source, labelling=old.labelling)
        if old.source != new.source and old.labels and label_keys(old.labels) != label_keys(new.labels):
            self.tally["taken_over"] += 1
        return new

    def _with_votes(self, row: StagedRow, old: DocumentHeader, new: DocumentHeader) -> DocumentHeader:
        """Keep the size of a stored majority while rows agree with it, and note if fewer rows overturn it."""
        if row.origin or old.labelling.votes <= new.labelling.votes or not new.labels:
            return new
        if label_keys(old.labelling.imported) == label_keys(new.labelling.imported):
            return replace(new, labelling=new.labelling._replace(votes=old.labelling.votes))
        # A row with an id is that very document, and a synced input has all the rows that there are.
        if new.id == id_for_hash(new.hash) and old.source not in self._request.synced_sources:
            self.overturned.append((old, new))
        return new


def _metadata(given: DocumentHeader, old: DocumentHeader, kept_columns: Sequence[str]) -> str | None:
    if not (given.metadata and old.metadata and kept_columns):
        return given.metadata or old.metadata
    kept = {key: value for key, value in json.loads(old.metadata).items() if key in kept_columns}
    return canonical_json(kept | json.loads(given.metadata))
