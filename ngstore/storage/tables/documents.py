"""Stored documents, and the ways of finding them."""

import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import select

from ngstore.documents import digest
from ngstore.labelling import Labelling
from ngstore.storage import schema
from ngstore.storage.backends.base import Transaction, batches, to_json
from ngstore.storage.tables import tombstones as memory

_documents = schema.documents
_PAGE = 500


@dataclass(frozen=True, slots=True)
class Record:
    id: str
    text: str
    labelling: Labelling
    source: str | None = None
    #: Where in a folder its file was last seen.
    path: str | None = None
    #: JSON.
    metadata: str | None = None
    #: Its key in the tables, or 0 until it is stored.
    number: int = 0
    #: The scripts that were tallied for it.
    scripts: str = ""

    @property
    def labels(self) -> tuple[str, ...]:
        return self.labelling.labels

    def hashes(self) -> list[str]:
        return memory.hashes_of(self.id, self.path, digest(self.text))

    @property
    def details(self) -> dict[str, Any] | None:
        """The metadata, parsed."""
        return dict(json.loads(self.metadata)) if self.metadata else None

    def row(self) -> tuple[Any, ...]:
        return (
            self.number,
            self.id,
            digest(self.text),
            len(self.text),
            self.scripts,
            to_json(self.labels),
            to_json(self.labelling.imported),
            self.labelling.corrected,
            self.source,
            self.path,
            self.metadata,
            self.text.encode() if "\0" in self.text else None,
            self.text.replace("\0", "\ufffd"),
        )


def labelling_of(row: Any) -> Labelling:
    return Labelling(tuple(json.loads(row.labels)), tuple(json.loads(row.imported)), row.corrected)


def _record(row: Any) -> Record:
    text = row.text if row.exact is None else row.exact.decode()
    return Record(
        row.id, text, labelling_of(row), row.source, row.path, row.metadata, row.number, row.scripts
    )


def by_id(transaction: Transaction, ids: Iterable[str]) -> dict[str, Record]:
    found: dict[str, Record] = {}
    for batch in batches(ids):
        rows = transaction.run(select(_documents).where(_documents.c.id.in_(batch)))
        found |= {row.id: _record(row) for row in rows}
    return found


def by_number(transaction: Transaction, numbers: Iterable[int]) -> Iterator[Record]:
    """In the order given, a page at a time, so the tables may change in between."""
    for page in batches(numbers, _PAGE):
        rows = transaction.run(select(_documents).where(_documents.c.number.in_(page))).all()
        found = {row.number: _record(row) for row in rows}
        yield from (found[number] for number in page)


def everything(transaction: Transaction, *order: Any) -> Iterator[Record]:
    numbers = select(_documents.c.number).order_by(*order or [_documents.c.number])
    return by_number(transaction, transaction.run(numbers).scalars().all())


def with_hashes(transaction: Transaction, hashes: Sequence[str]) -> Iterator[Record]:
    numbers = select(_documents.c.number).where(_documents.c.hash.in_(hashes))
    return by_number(transaction, transaction.run(numbers).scalars().all())


def labelled(transaction: Transaction, categories: Sequence[int]) -> Iterator[Record]:
    labels = schema.document_labels.c
    numbers = (
        select(labels.document).where(labels.category.in_(categories)).distinct().order_by(labels.document)
    )
    return by_number(transaction, transaction.run(numbers).scalars().all())
