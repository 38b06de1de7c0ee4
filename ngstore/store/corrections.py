"""Changes that a person makes to stored documents, and that the next import must not undo."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from sqlalchemy import select

from ngstore.documents import clean_id, clean_labels, digest, label_key
from ngstore.errors import InputError
from ngstore.store import categories, records, schema
from ngstore.store.database import Transaction, batches
from ngstore.store.records import Record
from ngstore.store.revising import Change


@dataclass(frozen=True)
class Aliases:
    """Where an input's labels lead after renames, merges and removals. One step: a target is final."""

    #: By folded label. None for a category that was removed.
    targets: Mapping[str, str | None]

    @staticmethod
    def of(transaction: Transaction) -> "Aliases":
        return Aliases(dict(map(tuple, transaction.run(select(schema.aliases)))))

    def resolve(self, labels: Sequence[str]) -> tuple[str, ...]:
        if not self.targets:
            return tuple(labels)
        return clean_labels(self.targets.get(label_key(label), label) or "" for label in labels)

    def redirected(self, keys: set[str], target: str | None) -> "Aliases":
        """After the categories of `keys` have become `target`. Labels that led to them follow."""
        following = {key: target for key, old in self.targets.items() if old and label_key(old) in keys}
        return Aliases(dict.fromkeys(keys, target) | dict(self.targets) | following)

    def save(self, transaction: Transaction) -> None:
        transaction.run(schema.aliases.delete())
        transaction.insert(schema.aliases, self.targets.items())


def removed_among(transaction: Transaction, ids: Iterable[str]) -> set[str]:
    hashes, column = {digest(document_id): document_id for document_id in ids}, schema.removed.c.hash
    found = (transaction.run(select(column).where(column.in_(batch))).scalars() for batch in batches(hashes))
    return {hashes[hit] for hits in found for hit in hits}


def keep_out(transaction: Transaction, hashes: Iterable[str]) -> None:
    distinct = sorted(set(hashes))
    transaction.delete(schema.removed.c.hash, distinct)
    transaction.insert(schema.removed, ((value,) for value in distinct))


def removals(transaction: Transaction, ids: Iterable[str]) -> list[Change]:
    found = _all_of(transaction, ids).values()
    keep_out(transaction, (value for record in found for value in _hashes(record)))
    return [Change(record, None) for record in found]


def relabels(transaction: Transaction, labels: Mapping[str, Iterable[str]]) -> list[Change]:
    cleaned = {clean_id(document_id): clean_labels(new) for document_id, new in labels.items()}
    if bare := [document_id for document_id, new in cleaned.items() if not new]:
        raise InputError(f"'{bare[0]}' needs at least one label; `ngstore remove` takes a document out")
    found = _all_of(transaction, cleaned)
    return [Change(record, replace(record, labels=cleaned[record.id])) for record in found.values()]


def redirections(transaction: Transaction, names: Sequence[str], target: str | None) -> Iterator[Change]:
    """Move the categories' documents to `target`, or with None take the categories away."""
    rows = {row.folded: row for row in (categories.named(transaction, name) for name in names)}
    step = Aliases(dict.fromkeys(rows, target))
    aliases = Aliases.of(transaction).redirected(set(rows), target)
    aliases.save(transaction)
    returning = []
    for record in records.labelled(transaction, [row.id for row in rows.values()]):
        labels = step.resolve(record.labels)
        if not labels and aliases.resolve(record.imported):
            returning += _hashes(record)  # its input has it in another category
        yield Change(record, replace(record, labels=labels) if labels else None)
    keep_out(transaction, returning)


def _hashes(record: Record) -> list[str]:
    """A moved file comes in under its path, not under the id that it has kept."""
    return [digest(name) for name in (record.id, record.path) if name]


def _all_of(transaction: Transaction, ids: Iterable[str]) -> dict[str, Record]:
    wanted = list(dict.fromkeys(map(clean_id, ids)))
    found = records.by_id(transaction, wanted)
    if unknown := [document_id for document_id in wanted if document_id not in found]:
        more = f" and {len(unknown) - 5:,} more" if len(unknown) > 5 else ""
        raise InputError(
            f"no stored document has the id {', '.join(f'{x!r}' for x in unknown[:5])}{more}. Nothing was "
            "changed; `ngstore sql 'select id from documents'` lists the ids."
        )
    return found
