"""Changes that a person makes to stored documents, and that the next import must not undo."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

from ngstore.errors import InputError
from ngstore.labelling import Aliases
from ngstore.storage.backends.base import Transaction
from ngstore.storage.tables import categories
from ngstore.storage.tables import documents as records
from ngstore.storage.tables import tombstones as memory
from ngstore.storage.tables.documents import Record
from ngstore.updates.apply import Change


def removals(transaction: Transaction, ids: Iterable[str]) -> list[Change]:
    found = _all_of(transaction, ids).values()
    memory.note_absences(transaction, dict.fromkeys(key for record in found for key in record.hashes()))
    return [Change(record, None) for record in found]


def relabels(transaction: Transaction, labels: Mapping[str, tuple[str, ...]]) -> list[Change]:
    if bare := [document_id for document_id, new in labels.items() if not new]:
        raise InputError(f"'{bare[0]}' needs at least one label; `ngstore remove` takes a document out")
    return [
        Change(record, replace(record, labelling=record.labelling.corrected_to(labels[record.id])))
        for record in _all_of(transaction, labels).values()
    ]


def redirections(transaction: Transaction, names: Sequence[str], target: str | None) -> Iterator[Change]:
    """Move the categories' documents to `target`, or with None take the categories away."""
    rows = {row.folded: row for row in (categories.named(transaction, name) for name in names)}
    step = Aliases(dict.fromkeys(rows, target))
    aliases = memory.aliases(transaction).redirected(set(rows), target)
    memory.save_aliases(transaction, aliases)
    absences = {
        key: old._replace(labels=labels) if (labels := step.resolve(old.labels)) else None
        for key, old in memory.absences(transaction).items()
        if old and step.touch(old.labels)
    }
    for record in records.labelled(transaction, [row.id for row in rows.values()]):
        if labels := step.resolve(record.labels):
            yield Change(record, replace(record, labelling=record.labelling._replace(labels=labels)))
            continue
        if aliases.resolve(record.labelling.imported):  # its input has it in another category
            absences |= dict.fromkeys(record.hashes())
        yield Change(record, None)
    memory.note_absences(transaction, absences)


def _all_of(transaction: Transaction, ids: Iterable[str]) -> dict[str, Record]:
    wanted = list(dict.fromkeys(ids))
    found = records.by_id(transaction, wanted)
    if unknown := [document_id for document_id in wanted if document_id not in found]:
        more = f" and {len(unknown) - 5:,} more" if len(unknown) > 5 else ""
        raise InputError(
            f"no stored document has the id {', '.join(f'{x!r}' for x in unknown[:5])}{more}. Nothing was "
            "changed; `ngstore sql 'select id from documents'` lists the ids."
        )
    return found
