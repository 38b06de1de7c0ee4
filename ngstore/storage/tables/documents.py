"""Stored documents, and the ways of finding them.

A text in the inbox is a document that has no label. A look-up by id, number or source finds both kinds. Any
other function finds labelled documents only, unless it says otherwise.
"""

import json
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from functools import lru_cache
from itertools import islice, starmap
from typing import Any

from sqlalchemy import bindparam, func, literal_column, select

from ngstore.core.documents import digest
from ngstore.core.draws import RESERVED_BELOW
from ngstore.core.features import features_of
from ngstore.core.labelling import Labelling
from ngstore.models.corpus_stats import CorpusStats
from ngstore.readers import mapping
from ngstore.storage import schema
from ngstore.storage.backends.base import Transaction, batches, to_json
from ngstore.storage.schema import DocumentRow

_documents, _columns = schema.documents, schema.documents.c
_PAGE_SIZE = 500
_ROWS = select(*(_columns[field.name] for field in fields(DocumentRow)))
_HEADER = select(*(column for column in _columns if column.name not in ("text", "exact")))
# The partial indexes are used only if a query contains this literal, and not a bound parameter.
NO_LABELS: Any = literal_column("'[]'")
IS_LABELLED, IS_WAITING = _columns.labels != NO_LABELS, _columns.labels == NO_LABELS
_WAITING_NUMBERS = select(_columns.number).where(IS_WAITING).order_by(_columns.hash, _columns.id)


@dataclass(frozen=True, slots=True)
class DocumentHeader:
    """A stored document without its text. This is all that an import needs to compare."""

    id: str
    hash: str
    labelling: Labelling
    source: str | None
    #: The path at which its file was last seen, if it came from a folder.
    path: str | None
    #: The metadata as a JSON object.
    metadata: str | None

    @property
    def labels(self) -> tuple[str, ...]:
        return self.labelling.labels

    def features(self, columns: Sequence[str]) -> dict[str, tuple[str, ...]]:
        """Return its values in these feature columns."""
        return features_of(json.loads(self.metadata), columns) if columns and self.metadata else {}


@dataclass(frozen=True, slots=True)
class StoredDocument(DocumentHeader):
    text: str
    #: Its key in the tables, or 0 until it is stored.
    number: int = 0
    #: The writing systems of its letters, with spaces between them.
    scripts: str = ""
    #: When its id was first stored.
    added_at: str | None = None
    #: The revision since which it has had a label, and that revision's time.
    labelled_in: int | None = None
    labelled_at: str | None = None
    #: Its value in the store's time column, in seconds since 1970.
    time: float | None = None

    def with_header(self, header: DocumentHeader) -> "StoredDocument":
        """Return a copy with the header's labelling, source, path and metadata."""
        return replace(
            self, labelling=header.labelling, source=header.source, path=header.path, metadata=header.metadata
        )


def stats(transaction: Transaction) -> CorpusStats:
    """Return the corpus statistics that the state table keeps."""
    state = transaction.state
    return CorpusStats(state.documents, state.several, Counter(json.loads(state.scripts)))


def save_stats(transaction: Transaction, new: CorpusStats) -> None:
    """Write the corpus statistics to the state table."""
    scripts = to_json(dict(sorted((+new.scripts).items())))
    transaction.set_state(documents=new.documents, several=new.multilabel, scripts=scripts)


def insert(transaction: Transaction, new: Iterable[StoredDocument]) -> None:
    """Insert new documents. A text with a NUL, which Postgres cannot hold, is also stored as bytes."""
    rows = (
        DocumentRow(
            number=document.number,
            id=document.id,
            hash=document.hash,
            length=len(document.text),
            exact=document.text.encode() if "\0" in document.text else None,
            text=document.text.replace("\0", "\ufffd"),
            added_at=document.added_at,
            **_mutable_columns(document),
        )
        for document in new
    )
    transaction.insert(_documents, rows)


def update(transaction: Transaction, changed: Iterable[StoredDocument]) -> None:
    """Write the changes to existing documents, apart from their texts."""
    if values := [{"which": document.number, **_mutable_columns(document)} for document in changed]:
        transaction.run(_documents.update().where(_columns.number == bindparam("which")), values)


def headers(transaction: Transaction, ids: Iterable[str]) -> dict[str, DocumentHeader]:
    """Return the headers of the stored texts that have these ids, by id."""
    return {row.id: _header(row) for row in transaction.rows_in(_HEADER, _columns.id, ids)}


def headers_in_categories(transaction: Transaction, category_ids: Sequence[int]) -> list[DocumentHeader]:
    """Return the headers of the documents that are in any of these categories."""
    rows = transaction.run(_HEADER.where(in_any_category(category_ids)).order_by(_columns.number))
    return [_header(row) for row in rows]


def headers_by_number(transaction: Transaction, numbers: Iterable[int]) -> dict[int, DocumentHeader]:
    return {row.number: _header(row) for row in transaction.rows_in(_HEADER, _columns.number, numbers)}


def headers_of_files(transaction: Transaction) -> list[DocumentHeader]:
    """Return the documents and waiting texts that came from files in folders."""
    rows = transaction.run(_HEADER.where(_columns.path.is_not(None)).order_by(_columns.id))
    return [_header(row) for row in rows]


def headers_with_metadata(transaction: Transaction) -> Iterator[DocumentHeader]:
    """Yield the documents and waiting texts that have any metadata."""
    query = _HEADER.where(_columns.metadata.is_not(None)).order_by(_columns.number)
    return map(_header, transaction.run(query))


def time_in(transaction: Transaction, metadata: str | None) -> float | None:
    """Return the time that the store's mapping reads from a document's metadata."""
    columns = mapping.unpacked(transaction.state.mapping)
    return mapping.time_in(json.loads(metadata), columns) if columns.time_column and metadata else None


def wrong_times(transaction: Transaction) -> dict[int, float | None]:
    """Return the right time of each document or waiting text that is stored with another, by number."""
    rows = transaction.run(select(_columns.number, _columns.metadata, _columns.time))
    return {row.number: time for row in rows if (time := time_in(transaction, row.metadata)) != row.time}


def has_time_between(transaction: Transaction, low: float, high: float) -> bool:
    """Return whether a labelled document has a time of at least `low` and below `high`."""
    query = select(_columns.time).where(IS_LABELLED, _columns.time >= low, _columns.time < high)
    return transaction.run(query.order_by(_columns.time.desc()).limit(1)).first() is not None


def set_times(transaction: Transaction, times: Mapping[int, float | None]) -> None:
    """Write the times of the documents with these numbers."""
    if values := [{"which": number, "time": time} for number, time in times.items()]:
        transaction.run(_documents.update().where(_columns.number == bindparam("which")), values)


def from_source(transaction: Transaction, source: str | None) -> Sequence[Any]:
    """Return `id`, `copied_from`, `is_labelled` and `came_unlabelled` for each stored text of a source."""
    flags = IS_LABELLED.label("is_labelled"), (_columns.imported == NO_LABELS).label("came_unlabelled")
    query = select(_columns.id, _columns.copied_from, *flags).where(_columns.source == source)
    return transaction.run(query).all()


def sources(transaction: Transaction) -> Sequence[str | None]:
    """Return the sources of all the documents and waiting texts."""
    distinct = select(_columns.source).distinct().order_by(_columns.source.nulls_first())
    return transaction.run(distinct).scalars().all()


def reviewed_ids(transaction: Transaction) -> set[str]:
    """Return the ids of the documents whose labels a person has confirmed or changed."""
    is_reviewed = (_columns.confirmed == 1) | (_columns.reviewed == 1)
    return set(transaction.run(select(_columns.id).where(is_reviewed)).scalars())


def learnt_by(transaction: Transaction, ids: Iterable[str], revision: int) -> set[str]:
    """Return those of the ids whose documents already had their label at this revision."""
    learnt = select(_columns.id).where(IS_LABELLED, func.coalesce(_columns.labelled_in, 0) <= revision)
    return {row.id for row in transaction.rows_in(learnt, _columns.id, ids)}


def by_number(transaction: Transaction, numbers: Iterable[int]) -> Iterator[StoredDocument]:
    """Yield the stored texts with these primary keys, in the order given. Missing ones are skipped."""
    return _paged(transaction, "number", numbers)


def by_id(transaction: Transaction, ids: Iterable[str]) -> Iterator[StoredDocument]:
    """Yield the stored texts with these ids, in the order given. Missing ones are skipped."""
    return _paged(transaction, "id", ids)


def everything(transaction: Transaction, *order: str) -> Iterator[StoredDocument]:
    """Yield all labelled documents, sorted by the named columns or else by number."""
    return _labelled_where(transaction, order=order)


def in_order_of_arrival(transaction: Transaction) -> Iterator[StoredDocument]:
    """Yield the documents and waiting texts, in the order in which their rows were first read."""
    numbers = transaction.run(select(_columns.number).order_by(_columns.number)).scalars().all()
    return _paged(transaction, "number", numbers)


def waiting(transaction: Transaction) -> Iterator[StoredDocument]:
    """Yield the texts in the inbox in the order of their hashes, which is as good as random."""
    return _paged(transaction, "number", transaction.run(_WAITING_NUMBERS).scalars().all())


def waiting_sample(transaction: Transaction, size: int, seed: str) -> Iterator[StoredDocument]:
    """Yield a random sample of the inbox. It has copies and reserved texts only for want of others."""
    start = digest(seed)
    while start < RESERVED_BELOW:
        start = digest(start)
    distinct = select(func.min(_columns.number)).where(IS_WAITING).group_by(_columns.hash)
    # Hash order is as good as random. The sample starts at the seed's hash and wraps around.
    ranges = (
        _columns.hash > start,
        _columns.hash.between(RESERVED_BELOW, start),
        _columns.hash < RESERVED_BELOW,
    )
    queries = [distinct.where(part).order_by(_columns.hash) for part in ranges]
    numbers: dict[int, None] = {}
    for query in (*queries, _WAITING_NUMBERS):
        if len(numbers) < size:
            numbers |= dict.fromkeys(transaction.run(query.limit(size)).scalars())
    return _paged(transaction, "number", islice(numbers, size))


def count_waiting(transaction: Transaction, up_to: int | None = None) -> int:
    """Count the texts in the inbox. With `up_to`, stop at that many."""
    waiting = select(_columns.hash).where(IS_WAITING).limit(up_to).subquery()
    return int(transaction.run(select(func.count()).select_from(waiting)).scalar_one())


def ids_by_number(transaction: Transaction) -> dict[int, str]:
    rows = transaction.run(select(_columns.number, _columns.id).where(IS_LABELLED))
    return {row.number: row.id for row in rows}


def with_hashes(transaction: Transaction, hashes: Sequence[str]) -> Iterator[StoredDocument]:
    """Yield the documents whose texts have these hashes."""
    return _labelled_where(transaction, _columns.hash.in_(hashes))


def repeated(transaction: Transaction) -> Iterator[StoredDocument]:
    """Yield the documents whose text is also that of another document."""
    return _labelled_where(transaction, _has_copies(2), order=["id"])


def all_metadata(transaction: Transaction) -> Iterator[dict[str, Any]]:
    """Yield the metadata of every document and waiting text that has any."""
    query = select(_columns.metadata).where(_columns.metadata.is_not(None))
    return map(json.loads, transaction.run(query).scalars())


def in_categories(
    transaction: Transaction, category_ids: Sequence[int], *order: str
) -> Iterator[StoredDocument]:
    """Yield the documents in any of these categories, sorted by the named columns."""
    return _labelled_where(transaction, in_any_category(category_ids), order=order)


def lowest_hashes(transaction: Transaction, limit: int) -> Sequence[Any]:
    """Return the `number`, `hash` and `length` of the documents with the lowest hashes, a stable sample."""
    head = select(_columns.number, _columns.hash, _columns.length).where(IS_LABELLED)
    return transaction.run(head.order_by(_columns.hash, _columns.id).limit(limit)).all()


def latest(transaction: Transaction, limit: int) -> list[tuple[int, int]]:
    """Return the number and the length of up to `limit` documents, in the order of `TrainingData.latest`.

    The list is empty if no document has a time.
    """
    head = select(_columns.number, _columns.length).where(IS_LABELLED)
    dated = head.where(_columns.time.is_not(None)).order_by(_columns.time.desc(), _columns.hash, _columns.id)
    rows = list(transaction.run(dated.limit(limit)))
    if 0 < len(rows) < min(limit, transaction.state.documents):
        undated = head.where(_columns.time.is_(None)).order_by(_columns.hash, _columns.id)
        rows += transaction.run(undated.limit(limit - len(rows)))
    return [(row.number, row.length) for row in rows]


def copies(transaction: Transaction, fewest: int) -> Sequence[Any]:
    """Return `id`, `hash`, `length` and `labels` for the documents whose text has at least `fewest` copies.

    They are in the order of their hashes, and the labels are JSON.
    """
    query = select(_columns.id, _columns.hash, _columns.length, _columns.labels)
    query = query.where(IS_LABELLED, _has_copies(fewest)).order_by(_columns.hash)
    return transaction.run(query).all()


def texts_by_hash(transaction: Transaction, hashes: Iterable[str]) -> dict[str, str]:
    """Return the labelled texts that have these hashes. Only one copy of each is read."""
    first_copies = select(func.min(_columns.number)).where(IS_LABELLED).group_by(_columns.hash)
    numbers = [row[0] for row in transaction.rows_in(first_copies, _columns.hash, hashes)]
    return {document.hash: document.text for document in by_number(transaction, numbers)}


def stored_hashes(transaction: Transaction, hashes: Iterable[str]) -> set[str]:
    """Return those of the hashes that belong to the text of a labelled document."""
    labelled = select(_columns.hash).where(IS_LABELLED)
    return {row.hash for row in transaction.rows_in(labelled, _columns.hash, hashes)}


def _has_copies(fewest: int) -> Any:
    hashes = select(_columns.hash).where(IS_LABELLED).group_by(_columns.hash).having(func.count() >= fewest)
    return _columns.hash.in_(hashes)


def in_any_category(category_ids: Sequence[int]) -> Any:
    """Return the SQL condition that a document is in one of these categories."""
    labels = schema.document_labels.c
    return _columns.number.in_(select(labels.document).where(labels.category.in_(category_ids)))


def _labelled_where(
    transaction: Transaction, *conditions: Any, order: Sequence[str] = ()
) -> Iterator[StoredDocument]:
    """Yield the labelled documents that meet the SQLAlchemy conditions."""
    numbers = select(_columns.number).where(IS_LABELLED, *conditions).order_by(*order or ["number"])
    return _paged(transaction, "number", transaction.run(numbers).scalars().all())


def _paged(transaction: Transaction, column: str, keys: Iterable[object]) -> Iterator[StoredDocument]:
    """Yield the stored texts whose `column` has one of the keys, in the order of the keys.

    Each page is read in full before it is yielded, so the caller may write to the tables while it iterates.
    """
    for page in batches(keys, _PAGE_SIZE):
        # A dataclass's fields are read many times faster than those of SQLAlchemy's rows.
        rows = starmap(DocumentRow, transaction.run(_ROWS.where(_columns[column].in_(page))).all())
        found = {getattr(row, column): row for row in rows}
        for row in (found[key] for key in page if key in found):
            text = row.text if row.exact is None else row.exact.decode()
            dates = row.added_at, row.labelled_in, row.labelled_at, row.time
            header = row.id, row.hash, _labelling(row), row.source, row.path, row.metadata
            yield StoredDocument(*header, text, row.number, row.scripts, *dates)


def _header(row: Any) -> DocumentHeader:
    return DocumentHeader(row.id, row.hash, _labelling(row), row.source, row.path, row.metadata)


def _labelling(row: Any) -> Labelling:
    return Labelling(
        _names(row.labels),
        _names(row.imported),
        row.corrected,
        bool(row.confirmed),
        row.copied_from,
        bool(row.reviewed),
        row.votes or 1,
        row.sampling,
    )


@lru_cache(maxsize=4096)
def _names(labels: str) -> tuple[str, ...]:
    """Parse a JSON array of labels. Many documents have the same one."""
    return tuple(json.loads(labels))


@lru_cache(maxsize=4096)
def _names_json(labels: tuple[str, ...]) -> str:
    return to_json(labels)


def _mutable_columns(document: StoredDocument) -> dict[str, Any]:
    """Return the values of the columns that can change while the text stays the same."""
    return {
        "labels": _names_json(document.labels),
        "imported": _names_json(document.labelling.imported),
        "corrected": document.labelling.corrected,
        "confirmed": int(document.labelling.confirmed) or None,
        "copied_from": document.labelling.copied_from,
        "reviewed": int(document.labelling.reviewed) or None,
        "votes": document.labelling.votes if document.labelling.votes > 1 else None,
        "sampling": document.labelling.sampling,
        "scripts": document.scripts,
        "labelled_in": document.labelled_in,
        "labelled_at": document.labelled_at,
        "source": document.source,
        "path": document.path,
        "metadata": document.metadata,
        "time": document.time,
    }
