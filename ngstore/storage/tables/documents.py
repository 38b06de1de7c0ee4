"""Stored documents, and the ways of finding them."""

import json
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import bindparam, func, select

from ngstore.documents import digest
from ngstore.labelling import Labelling
from ngstore.models.corpus_stats import CorpusStats
from ngstore.storage import schema
from ngstore.storage.backends.base import Transaction, batches, to_json
from ngstore.storage.schema import DocumentRow

_documents, _columns = schema.documents, schema.documents.c
_PAGE = 500
_HEADER = select(*(column for column in _columns if column.name not in ("text", "exact")))


@dataclass(frozen=True, slots=True)
class DocumentHeader:
    """All that an import compares, which is everything but the text."""

    id: str
    hash: str
    labelling: Labelling
    source: str | None
    #: Where in a folder its file was last seen.
    path: str | None
    #: JSON.
    metadata: str | None

    @property
    def labels(self) -> tuple[str, ...]:
        return self.labelling.labels


@dataclass(frozen=True, slots=True)
class StoredDocument(DocumentHeader):
    text: str
    #: Its key in the tables, or 0 until it is stored.
    number: int = 0
    #: The writing systems of its letters, with spaces between them.
    scripts: str = ""
    #: When its id was first stored, and by which revision.
    added_at: str | None = None
    added_in: int | None = None


def stats(transaction: Transaction) -> CorpusStats:
    state = transaction.state
    return CorpusStats(state.documents, state.several, Counter(json.loads(state.scripts)))


def save_stats(transaction: Transaction, new: CorpusStats) -> None:
    scripts = to_json(dict(sorted((+new.scripts).items())))
    transaction.set_state(documents=new.documents, several=new.multilabel, scripts=scripts)


def insert(transaction: Transaction, new: Iterable[StoredDocument]) -> None:
    rows = (
        DocumentRow(
            number=document.number,
            id=document.id,
            hash=digest(document.text),
            length=len(document.text),
            scripts=document.scripts,
            exact=document.text.encode() if "\0" in document.text else None,
            text=document.text.replace("\0", "\ufffd"),
            added_at=document.added_at,
            added_in=document.added_in,
            **_changeable(document),
        )
        for document in new
    )
    transaction.insert(_documents, rows)


def update(transaction: Transaction, changed: Iterable[StoredDocument]) -> None:
    """Everything but the text."""
    if values := [{"which": document.number, **_changeable(document)} for document in changed]:
        transaction.run(_documents.update().where(_columns.number == bindparam("which")), values)


def headers(transaction: Transaction, ids: Iterable[str]) -> dict[str, DocumentHeader]:
    rows = (row for batch in batches(ids) for row in transaction.run(_HEADER.where(_columns.id.in_(batch))))
    return {row.id: DocumentHeader(*_header(row)) for row in rows}


def headers_of_files(transaction: Transaction) -> list[DocumentHeader]:
    rows = transaction.run(_HEADER.where(_columns.path.is_not(None)).order_by(_columns.id))
    return [DocumentHeader(*_header(row)) for row in rows]


def ids_from(transaction: Transaction, source: str | None) -> Sequence[str]:
    return transaction.run(select(_columns.id).where(_columns.source == source)).scalars().all()


def sources(transaction: Transaction) -> Sequence[str | None]:
    return (
        transaction.run(select(_columns.source).distinct().order_by(_columns.source.nulls_first()))
        .scalars()
        .all()
    )


def confirmed_ids(transaction: Transaction) -> set[str]:
    return set(transaction.run(select(_columns.id).where(_columns.confirmed == 1)).scalars())


def by_number(transaction: Transaction, numbers: Iterable[int]) -> Iterator[StoredDocument]:
    return _paged(transaction, "number", numbers)


def by_id(transaction: Transaction, ids: Iterable[str]) -> Iterator[StoredDocument]:
    """Those that are stored."""
    return _paged(transaction, "id", ids)


def everything(transaction: Transaction, *order: str) -> Iterator[StoredDocument]:
    return _where(transaction, order=order)


def after(transaction: Transaction, number: int) -> Iterator[StoredDocument]:
    return _where(transaction, _columns.number > number)


def ids_by_number(transaction: Transaction) -> dict[int, str]:
    return {row.number: row.id for row in transaction.run(select(_columns.number, _columns.id))}


def with_hashes(transaction: Transaction, hashes: Sequence[str]) -> Iterator[StoredDocument]:
    return _where(transaction, _columns.hash.in_(hashes))


def newest_first(transaction: Transaction, category: int | None) -> Sequence[int]:
    """The numbers of all the documents, or of one category's."""
    labels = schema.document_labels.c
    query = (
        select(_columns.number)
        if category is None
        else select(labels.document).where(labels.category == category)
    )
    return transaction.run(query.order_by(query.selected_columns[0].desc())).scalars().all()


def repeated(transaction: Transaction) -> Iterator[StoredDocument]:
    """Those whose text another has too."""
    hashes = select(_columns.hash).group_by(_columns.hash).having(func.count() > 1)
    return _where(transaction, _columns.hash.in_(hashes), order=["id"])


def all_metadata(transaction: Transaction) -> Iterator[dict[str, Any]]:
    return map(
        json.loads, transaction.run(select(_columns.metadata).where(_columns.metadata.is_not(None))).scalars()
    )


def in_categories(
    transaction: Transaction, category_ids: Sequence[int], *order: str
) -> Iterator[StoredDocument]:
    labels = schema.document_labels.c
    return _where(
        transaction,
        _columns.number.in_(select(labels.document).where(labels.category.in_(category_ids))),
        order=order,
    )


def lowest_hashes(
    transaction: Transaction, limit: int, size: Callable[[list[int]], int]
) -> Iterator[StoredDocument]:
    """Of the first `limit` by hash, as many as `size` says, given their lengths."""
    head = select(_columns.number, _columns.length).order_by(_columns.hash, _columns.id).limit(limit)
    rows = transaction.run(head).all()
    return _paged(transaction, "number", [row.number for row in rows[: size([row.length for row in rows])]])


def stored_hashes(transaction: Transaction, hashes: Iterable[str]) -> set[str]:
    """Those that stored texts have."""
    queries = (select(_columns.hash).where(_columns.hash.in_(batch)) for batch in batches(hashes))
    return {found for query in queries for found in transaction.run(query).scalars()}


def _where(transaction: Transaction, *conditions: Any, order: Sequence[str] = ()) -> Iterator[StoredDocument]:
    numbers = select(_columns.number).where(*conditions).order_by(*order or ["number"])
    return _paged(transaction, "number", transaction.run(numbers).scalars().all())


def _paged(transaction: Transaction, column: str, keys: Iterable[object]) -> Iterator[StoredDocument]:
    """In the order of `keys`, and a page at a time, so that the tables may change in between."""
    for page in batches(keys, _PAGE):
        rows = transaction.run(select(_documents).where(_columns[column].in_(page)))
        found = {getattr(row, column): row for row in rows}
        for row in (found[key] for key in page if key in found):
            text = row.text if row.exact is None else row.exact.decode()
            yield StoredDocument(*_header(row), text, row.number, row.scripts, row.added_at, row.added_in)


def _header(row: Any) -> tuple[str, str, Labelling, str | None, str | None, str | None]:
    labelling = Labelling(
        tuple(json.loads(row.labels)),
        tuple(json.loads(row.imported)),
        row.corrected,
        bool(row.confirmed),
        row.copied_from,
    )
    return row.id, row.hash, labelling, row.source, row.path, row.metadata


def _changeable(document: StoredDocument) -> dict[str, Any]:
    return {
        "labels": to_json(document.labels),
        "imported": to_json(document.labelling.imported),
        "corrected": document.labelling.corrected,
        "confirmed": int(document.labelling.confirmed) or None,
        "copied_from": document.labelling.copied_from,
        "source": document.source,
        "path": document.path,
        "metadata": document.metadata,
    }
