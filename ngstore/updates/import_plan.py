"""Planning what an input's rows change. Rows are matched by id, and people's corrections are kept."""

import json
from collections import Counter
from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass, replace
from functools import cache

from ngstore.core.documents import digest, id_for_hash, label_keys
from ngstore.core.draws import Sampling
from ngstore.core.labelling import Labelling, Origin, Renames, Tombstone
from ngstore.core.metadata import canonical_json, key_holding
from ngstore.storage.backends.base import Transaction, batches
from ngstore.storage.tables import aliases, documents, revisions, tombstones
from ngstore.storage.tables.documents import DocumentHeader
from ngstore.storage.tables.tombstones import hashes_of
from ngstore.updates import draws, misreadings, moved_files
from ngstore.updates.download_versions import Difference, Downloads
from ngstore.updates.effects import drops_correction
from ngstore.updates.journal import renames_since
from ngstore.updates.plan import Plan
from ngstore.updates.rules import Knowledge, settle
from ngstore.updates.staging import StagedRow, Staging


@dataclass(frozen=True)
class Request:
    """The options that decide how an input's rows are planned."""

    #: Whether a new row with no label goes to the inbox.
    adds_waiting: bool
    #: Whether a row with no label removes the labels of the document that was imported from it earlier.
    removes_labels: bool
    #: The sources that are being synced with the input, in addition to each row's own.
    synced_sources: Set[str | None]
    #: Whether the input wins over corrections, and whether it wins over removals.
    override: bool
    restore_removed: bool
    #: The keys of metadata that stay as they are stored if the input has no such column.
    kept_columns: Sequence[str]
    #: The feature columns and the time column, whose values stay in the same way.
    evidence_columns: Sequence[str]
    #: Whether a row with no metadata clears the stored metadata, as in a whole export for a mirror.
    exact_metadata: bool
    #: Whether the rows are those that the model could not answer.
    is_unsure: bool
    #: Whether the input is a download that has come back. Its rows stand for stored records, which keep their
    #: sources, and a label that differs is a person's correction.
    is_download: bool


def plan_rows(transaction: Transaction, plan: Plan, staging: Staging, request: Request) -> Counter[str]:
    """Add the staged rows to a plan, and return a tally whose keys are fields of the import's summary."""
    staging.forget_plan()
    samplings = _samplings(transaction, staging) if request.is_download else {}
    downloads = Downloads(transaction) if request.is_download else None
    planner = _RowPlanner(plan, staging, request, samplings)
    knowledge_of = cache(lambda origin: _writer_knowledge(transaction, origin, request))
    moved = moved_files.ids_by_path(transaction, (row.header for row in staging.rows(files_only=True)))
    for batch in batches(staging.rows()):
        rows = [_with_stored_id(row, moved) for row in batch]
        stored = documents.headers(transaction, (row.header.id for row in rows))
        unlearnt = [row for row in rows if row.header.id not in stored or not stored[row.header.id].labels]
        batch_tombstones = tombstones.read(
            transaction, {key for row in unlearnt for key in _tombstone_keys(row)}
        )
        former = documents.headers(transaction, {name for row in unlearnt for name in row.former_ids})
        differences = downloads.differences(rows, stored) if downloads else {}
        for row in rows:
            old, difference = stored.get(row.header.id), differences.get(row.header.id)
            planner.add(row, old, batch_tombstones, former, knowledge_of(row.origin), difference)
    for name, (old, new_id) in planner.superseded.items():
        if not staging.has_planned(name):
            plan.change(old, None)
            plan.answer_ids[name] = new_id
    plan.doubts += misreadings.overturned_majorities(planner.overturned)
    return planner.tally


def _samplings(transaction: Transaction, staging: Staging) -> dict[str, Sampling]:
    """Return the sampling of each waiting text that a download labels. A person chose which to fill in."""
    labelled = (row.header.id for row in staging.rows() if row.header.labels)
    return draws.samplings(transaction, list(documents.headers(transaction, labelled).values()))


def _with_stored_id(row: StagedRow, moved: Mapping[str, str]) -> StagedRow:
    """Give a row the id of its stored document, if it is a file that has moved."""
    if row.header.id not in moved:
        return row
    return row._replace(header=replace(row.header, id=moved[row.header.id]))


def _tombstone_keys(row: StagedRow) -> list[str]:
    """Return every hash under which a tombstone for this row could be stored."""
    return [*hashes_of(row.header), *map(digest, row.former_ids)]


def _writer_knowledge(transaction: Transaction, origin: Origin | None, request: Request) -> Knowledge:
    """Work out which renames and removals the writer of rows from this origin did not know of."""
    is_own = bool(origin and origin.store and revisions.since(transaction, origin.revision, origin.stamp))
    if origin and is_own:
        targets = renames_since(transaction, origin.revision).targets
    elif origin and origin.store == transaction.state.identity:
        targets = {}  # This store is a restored backup, and the export is more recent.
    else:
        targets = {
            key: alias.target
            for key, alias in aliases.read(transaction).items()
            if not (origin and origin.knows(alias.copied_from))
        }
    # `override` suspends renames, and `restore_removed` suspends removals, which have no target.
    in_force = {
        key: target
        for key, target in targets.items()
        if not (request.override if target else request.restore_removed)
    }
    return Knowledge(Renames(in_force), origin, is_own)


class _RowPlanner:
    """Plans staged rows one at a time, and keeps the tallies."""

    def __init__(
        self, plan: Plan, staging: Staging, request: Request, samplings: Mapping[str, Sampling]
    ) -> None:
        self._samplings = samplings
        self._plan = plan
        self._staging = staging
        self._request = request
        self.tally: Counter[str] = Counter()
        #: For each id that a row used to be read under: the stored document, and the row's new id.
        self.superseded: dict[str, tuple[DocumentHeader, str]] = {}
        #: The (old, new) headers of documents whose labels are changed by fewer rows than once gave them.
        self.overturned: list[tuple[DocumentHeader, DocumentHeader]] = []

    def add(
        self,
        row: StagedRow,
        old: DocumentHeader | None,
        batch_tombstones: Mapping[str, Tombstone],
        former: Mapping[str, DocumentHeader],
        knowledge: Knowledge,
        difference: Difference | None,
    ) -> None:
        """Plan one row, whose stored document is `old` if it has one.

        `former` holds the documents that are stored under ids which the batch's rows used to be read with.
        `difference` says why a row of a download has other labels than `old`.
        """
        request, given = self._request, row.header
        # The category may have been renamed or removed under the name that earlier releases read.
        if knowledge.renames.touch(row.former_labels) and not set(given.labels) <= set(row.former_labels):
            given = replace(given, labelling=Labelling(row.former_labels, row.former_labels))
        own_tombstones = {}
        if batch_tombstones and not (old and old.labels):
            own_tombstones = {
                key: batch_tombstones[key] for key in _tombstone_keys(row) if key in batch_tombstones
            }
        remembered = [
            tombstone.labelling
            for tombstone in own_tombstones.values()
            if not knowledge.knows(tombstone.copied_from)
        ]
        if None in remembered and not old and not request.restore_removed:
            self.tally["kept_out"] += 1
            return
        remembered += [former[name].labelling for name in row.former_ids if name in former]
        correction = next((x for x in remembered if x and x.corrected), None)
        if correction and correction.imported and not given.labels:
            # The correction is for a label that the row now lacks, so it is kept until that returns.
            correction, own_tombstones = None, {}
        if not given.labels and not self._accepts_unlabelled(row, old, correction):
            self.tally["labelled" if old and old.labels else "not_stored"] += 1
            return

        # A row without a label cannot override the labels that a person gave.
        overridden = request.override and bool(given.labels)
        outdated = difference == "outdated" and not overridden
        earlier = old.labelling if old and (old.labels or outdated) else correction
        if earlier and row.former_labels and earlier.imported == row.former_labels:
            earlier = earlier._replace(imported=given.labels)  # The same input is now read differently.
        edited = row.edited or difference == "edited"
        labelling, reason = settle(
            given.labelling, None if overridden else earlier, knowledge, edited=edited, outdated=outdated
        )
        if request.is_download and old and given.labels == old.labels:
            labelling, reason = old.labelling, None
        elif request.is_download and old and labelling.labels and labelling is not old.labelling:
            labelling = self._as_correction(old, labelling)
        if reason:
            self.tally[reason] += 1
        if given.labels and not labelling.labels and not outdated:
            return  # Its category has been removed, so a sync treats the row as missing.
        if (request.override or request.restore_removed) and not row.origin:
            self._plan.aliases |= dict.fromkeys(label_keys(given.labels) - knowledge.renames.targets.keys())
        if not (old and old.labels) and earlier and drops_correction(earlier, labelling):
            self._plan.effects.dropped_corrections.append(given.id)
        self._plan.tombstones |= dict.fromkeys(own_tombstones)

        new = given if labelling is given.labelling else replace(given, labelling=labelling)
        if request.is_unsure and not old:
            new = replace(new, labelling=new.labelling._replace(sampling="unsure"))
        if old:
            new = self._merge_with_stored(row, old, new, keeps_labelling=labelling is old.labelling)
            new = self._with_votes(row, old, new)
        self.superseded |= {
            name: (former[name], new.id) for name in row.former_ids if name in former and not old
        }
        self._plan.effects.add(old, new)
        self._staging.plan(row.number, new, writes=new != old)

    def _as_correction(self, old: DocumentHeader, given: Labelling) -> Labelling:
        """Return the labelling of a record whose labels a person has changed in a download."""
        if given.labels == old.labels:  # Its category has been renamed since the download.
            return old.labelling
        if drops_correction(old.labelling, given):
            self._plan.effects.dropped_corrections.append(old.id)
        corrected = old.labelling.corrected_to(given.labels)
        return corrected._replace(sampling=self._samplings.get(old.id, corrected.sampling))

    def _accepts_unlabelled(
        self, row: StagedRow, old: DocumentHeader | None, correction: Labelling | None
    ) -> bool:
        """Decide whether an unlabelled row adds or updates a record. Other sources' labels are safe."""
        request = self._request
        adds_waiting = request.adds_waiting or row.in_inbox
        if not old:
            return adds_waiting or correction is not None
        is_own = old.source == row.header.source or old.source in request.synced_sources
        # A text that was stored unlabelled, perhaps by `classify`, is this row if its id and text match.
        is_same_record = is_own or (not old.labelling.imported and old.hash == row.header.hash)
        if old.labels:
            return request.removes_labels and is_same_record
        return adds_waiting or is_same_record

    def _merge_with_stored(
        self, row: StagedRow, old: DocumentHeader, new: DocumentHeader, *, keeps_labelling: bool
    ) -> DocumentHeader:
        """Return a row's header with the metadata, source and flags that its stored document keeps."""
        if keeps_labelling and old.hash != new.hash:
            new = replace(new, labelling=new.labelling.unreviewed())
        if not self._request.exact_metadata and new.metadata != old.metadata:
            metadata = new.metadata or old.metadata
            if not row.origin and new.metadata and old.metadata:
                metadata = _merged_metadata(new.metadata, old.metadata, self._request)
            new = replace(new, metadata=metadata)
        if not new.labels and not old.labels and not row.origin:
            # A text that is already in the inbox keeps its source, so that a sync of that can erase it.
            stays = old.source and old.hash == new.hash and new.source not in self._request.synced_sources
            source = old.source if stays or not new.source else new.source
            new = replace(new, source=source, labelling=old.labelling)
        if self._request.is_download and not self._request.synced_sources:
            new = replace(new, source=old.source, path=old.path)
        if old.source != new.source and old.labels and label_keys(old.labels) != label_keys(new.labels):
            self.tally["taken_over"] += 1
        return new

    def _with_votes(self, row: StagedRow, old: DocumentHeader, new: DocumentHeader) -> DocumentHeader:
        """Keep the stored vote count if the row agrees with it, or note that fewer rows overturn it."""
        if row.origin or old.labelling.votes <= new.labelling.votes or not new.labels:
            return new
        if label_keys(old.labelling.imported) == label_keys(new.labelling.imported):
            return replace(new, labelling=new.labelling._replace(votes=old.labelling.votes))
        # Votes do not matter if the row has an explicit id, or if a sync supplies all of the source's rows.
        if new.id == id_for_hash(new.hash) and old.source not in self._request.synced_sources:
            self.overturned.append((old, new))
        return new


def _merged_metadata(given: str, stored: str, request: Request) -> str:
    """Return a row's metadata, together with the stored values of the remembered columns that it lacks."""
    if not (request.kept_columns or request.evidence_columns):
        return given
    new, old = json.loads(given), json.loads(stored)
    lacking = [name for name in request.evidence_columns if key_holding(new, name) is None]
    keys = {*request.kept_columns, *(key_holding(old, name) for name in lacking)}
    return canonical_json({key: value for key, value in old.items() if key in keys} | new)
