"""The one path by which documents change. Every add, edit, relabel and removal is a `Change`."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence

from ngstore.documents import label_key, label_keys
from ngstore.labelling import Labelling
from ngstore.results import Revision, Update
from ngstore.storage.backends.base import now
from ngstore.storage.tables import cache, categories, predictions, revisions, runs
from ngstore.storage.tables.documents import DocumentHeader
from ngstore.updates.edit import Edit
from ngstore.updates.inbox import taking_out
from ngstore.updates.journal import is_minor
from ngstore.updates.writer import Change, Writer, kind_of


class Summary:
    """What a series of changes comes to. It needs no texts, so a plan can have one too."""

    def __init__(self, categories: Iterable[str]) -> None:
        self._known = set(label_keys(categories))
        self.kinds: Counter[str] = Counter()
        self.new_categories: list[str] = []
        self.dropped_corrections: list[str] = []

    def add(self, old: DocumentHeader | None, new: DocumentHeader | None) -> None:
        self.kinds[kind_of(old, new)] += 1
        for label in new.labels if new else ():
            if (key := label_key(label)) not in self._known:
                self._known.add(key)
                self.new_categories.append(label)
        if old and new and drops_correction(old.labelling, new.labelling):
            self.dropped_corrections.append(old.id)

    def update(self, revision: int, *, revised: bool = False, dry_run: bool = False) -> Update:
        new, dropped = sorted(self.new_categories), sorted(self.dropped_corrections)
        return Update(
            revision,
            **self.kinds,
            new_categories=new,
            dropped_corrections=dropped,
            revised=revised,
            dry_run=dry_run,
        )


def drops_correction(old: Labelling, new: Labelling) -> bool:
    return bool(old.corrected and not new.corrected) and label_keys(old.labels) != label_keys(new.labels)


def apply(
    edit: Edit,
    command: str,
    changes: Iterable[Change],
    *,
    source: str | None = None,
    undoes: int | None = None,
    renamed: Mapping[str, str] | None = None,
    then: Callable[[], None] = lambda: None,
) -> Update:
    """Make a revision of the changes and of what the journal holds, unless that is nothing.

    `renamed` has the old and the new key of each category whose documents all get a new name. `then` is
    for what belongs to this revision and needs its documents written.
    """
    transaction = edit.transaction
    summary = Summary(row.name for row in categories.in_order(transaction))
    if edit.dry_run:
        for change in changes:
            summary.add(*change)
        return summary.update(transaction.state.revision, dry_run=True)
    significant, erased_metadata = False, set[str | None]()

    def record(chunk: Sequence[Change]) -> None:
        nonlocal significant
        edit.journal.record_documents(chunk)
        for old, new in chunk:
            summary.add(old, new)
            significant |= not (old and new and is_minor(old, new))
        gone = [old for old, new in chunk if old and not new]
        erased_metadata.update(
            old.metadata for old, new in chunk if old and (not new or new.metadata != old.metadata)
        )
        if undoes:  # the answers that were saved before a text was added outlast it
            predictions.erase_since(transaction, (old.id for old in gone), undoes)
        else:
            predictions.erase(transaction, (old.id for old in gone))

    writer = Writer(transaction, record)
    writer.write(taking_out(edit, changes), edit.workers, renamed or {})
    then()
    runs.forget_values(transaction, erased_metadata)
    if not (significant or undoes or transaction.erased or edit.journal.changes_rules):
        return summary.update(transaction.state.revision)
    update = summary.update(transaction.state.revision + 1, revised=True)
    edit.journal.save()
    tallies = update.added, update.changed, update.removed
    revision = Revision(update.revision, now(), command, *tallies, edit.author, source, undoes)
    revisions.add(transaction, revision, changes_answers=writer.counts_changed or writer.labels_changed)
    if writer.counts_changed:
        # A text that an undo sends back to the inbox is not erased, but its counts must go all the same.
        (cache.clear if writer.texts_deleted else cache.clear_fits)(transaction)
    if sum(tallies) > max(transaction.state.documents // 5, 100):
        transaction.analyze()
    return update
