"""Changes that a person makes to stored documents, and that the next import must not undo."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

from ngstore.documents import label_key
from ngstore.errors import InputError
from ngstore.labelling import Aliases
from ngstore.results import Update
from ngstore.storage.backends.base import Transaction
from ngstore.storage.schema import CategoryRow
from ngstore.storage.tables import aliases, categories, documents, tombstones
from ngstore.storage.tables.documents import StoredDocument
from ngstore.updates.apply import Change, apply
from ngstore.workers import Workers


def remove(transaction: Transaction, workers: Workers, ids: Iterable[str]) -> Update:
    found = _all_of(transaction, ids)
    tombstones.save(transaction, dict.fromkeys(key for old in found for key in tombstones.hashes_of(old)))
    return apply(transaction, workers, "remove", [Change(old, None) for old in found])


def relabel(transaction: Transaction, workers: Workers, labels: Mapping[str, tuple[str, ...]]) -> Update:
    if bare := [document_id for document_id, new in labels.items() if not new]:
        message = f"'{bare[0]}' needs at least one label; `Store.remove()` takes a document out"
        raise InputError(message, parameter="labels")
    found = _all_of(transaction, labels)
    changes = [
        Change(old, replace(old, labelling=old.labelling.corrected_to(labels[old.id]))) for old in found
    ]
    return apply(transaction, workers, "relabel", changes)


def rename_category(transaction: Transaction, workers: Workers, name: str, new_name: str) -> Update:
    category, new_key = categories.named(transaction, name), label_key(new_name)
    if any(row.folded == new_key != category.folded for row in categories.in_order(transaction)):
        message = f"there is already a category '{new_name}': `Store.merge_categories()` joins two"
        raise InputError(message, parameter="new_name")
    changes = _redirected(transaction, [category], new_name)
    return apply(transaction, workers, "category rename", changes, {category.folded: new_key})


def merge_categories(
    transaction: Transaction, workers: Workers, names: Sequence[str], into: str | None
) -> Update:
    if not names:
        raise InputError("name the categories to merge", parameter="names")
    merged = [categories.named(transaction, name) for name in names]
    target = merged.pop().name if into is None else into
    spellings = {row.folded: row.name for row in categories.in_order(transaction)}
    changes = _redirected(transaction, merged, spellings.get(label_key(target), target))
    return apply(transaction, workers, "category merge", changes)


def remove_category(transaction: Transaction, workers: Workers, name: str) -> Update:
    changes = _redirected(transaction, [categories.named(transaction, name)], None)
    return apply(transaction, workers, "category remove", changes)


def _redirected(
    transaction: Transaction, rows: Sequence[CategoryRow], target: str | None
) -> Iterator[Change]:
    """Move the categories' documents to `target`, or with None take the categories away."""
    step = Aliases(dict.fromkeys((row.folded for row in rows), target))
    all_steps = aliases.read(transaction).redirected(set(step.targets), target)
    aliases.save(transaction, all_steps)
    marks = {
        key: old._replace(labels=labels) if (labels := step.resolve(old.labels)) else None
        for key, old in tombstones.read(transaction).items()
        if old and step.touch(old.labels)
    }
    for document in documents.in_categories(transaction, [row.id for row in rows]):
        if labels := step.resolve(document.labels):
            yield Change(document, replace(document, labelling=document.labelling._replace(labels=labels)))
            continue
        if all_steps.resolve(document.labelling.imported):  # its input has it in another category
            marks |= dict.fromkeys(tombstones.hashes_of(document))
        yield Change(document, None)
    tombstones.save(transaction, marks)


def _all_of(transaction: Transaction, ids: Iterable[str]) -> list[StoredDocument]:
    wanted = dict.fromkeys(ids)
    found = list(documents.by_id(transaction, wanted))
    if unknown := sorted(wanted.keys() - {document.id for document in found}):
        more = f" and {len(unknown) - 5:,} more" if len(unknown) > 5 else ""
        raise InputError(
            f"no stored document has the id {', '.join(map(repr, unknown[:5]))}{more}. Nothing was changed; "
            "the view `documents` lists the ids.",
            code="unknown_document",
        )
    return found
