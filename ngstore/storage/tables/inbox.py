"""Texts that wait for a label. They are in no profile."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice, takewhile
from typing import Any

from sqlalchemy import func, select

from ngstore.documents import digest
from ngstore.storage import schema
from ngstore.storage.backends.base import Transaction, batches
from ngstore.storage.schema import InboxRow

_inbox, _columns = schema.inbox, schema.inbox.c
_PAGE = 500


@dataclass(frozen=True)
class InboxText:
    id: str
    text: str
    source: str | None
    #: JSON.
    metadata: str | None
    added_at: str
    #: The identity of the store whose export or copy brought it.
    copied_from: str | None = None


def size(transaction: Transaction) -> int:
    return int(transaction.run(select(func.count()).select_from(_inbox)).scalar_one())


def is_empty(transaction: Transaction) -> bool:
    return not transaction.run(select(_columns.key).limit(1)).first()


def insert(transaction: Transaction, texts: Iterable[InboxText]) -> None:
    rows = (
        InboxRow(
            key=digest(x.id),
            id=x.id,
            source=x.source,
            metadata=x.metadata,
            added_at=x.added_at,
            copied_from=x.copied_from,
            exact=x.text.encode() if "\0" in x.text else None,
            text=x.text.replace("\0", "\ufffd"),
        )
        for x in texts
    )
    transaction.insert(_inbox, rows)


def delete(transaction: Transaction, ids: Iterable[str]) -> None:
    transaction.delete(_columns.key, map(digest, ids))


def by_id(transaction: Transaction, ids: Iterable[str]) -> dict[str, InboxText]:
    return by_key(transaction, map(digest, ids))


def by_key(transaction: Transaction, keys: Iterable[str]) -> dict[str, InboxText]:
    """By id, of those that are there. A key is the hash of an id, as in the journal."""
    queries = (select(_inbox).where(_columns.key.in_(batch)) for batch in batches(keys, _PAGE))
    return {row.id: _text(row) for query in queries for row in transaction.run(query)}


def everything(transaction: Transaction, after: str = "") -> Iterator[InboxText]:
    """In the order of their keys, which is as good as random."""
    while rows := transaction.run(
        select(_inbox).where(_columns.key > after).order_by(_columns.key).limit(_PAGE)
    ).all():
        yield from map(_text, rows)
        after = rows[-1].key


def sample(transaction: Transaction, size: int, seed: str) -> list[InboxText]:
    later = list(islice(everything(transaction, start := digest(seed)), size))
    earlier = takewhile(lambda text: digest(text.id) <= start, everything(transaction))
    return later + list(islice(earlier, size - len(later)))


def ids_copied_from(transaction: Transaction, store: str) -> set[str]:
    return set(transaction.run(select(_columns.id).where(_columns.copied_from == store)).scalars())


def _text(row: Any) -> InboxText:
    text = row.text if row.exact is None else row.exact.decode()
    return InboxText(row.id, text, row.source, row.metadata, row.added_at, row.copied_from)
