"""What models have fitted on the present documents, kept as plain arrays. Deleting it loses nothing."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from sqlalchemy import select

from ngstore.api import State
from ngstore.errors import StoreError
from ngstore.models.packing import pack, unpack
from ngstore.storage import schema
from ngstore.storage.backends.base import Database, Transaction
from ngstore.storage.schema import CacheRow

_PART_BYTES = 32_000_000
_cache = schema.cache


@dataclass
class FitCache:
    """The cache as one reader sees it. What the reader adds is saved once its transaction has ended."""

    transaction: Transaction
    ignore_stored: bool = False
    #: Whether to save even the tables of a model whose schemes the store does not keep.
    keep_everything: bool = False
    added: dict[str, State] = field(default_factory=dict)

    def get(self, key: str) -> State | None:
        parts = select(_cache.c.arrays).where(_cache.c.fingerprint == key).order_by(_cache.c.part)
        packed = b"" if self.ignore_stored else b"".join(self.transaction.run(parts).scalars())
        try:
            return unpack(packed) if packed else None
        except (ValueError, KeyError, EOFError, TypeError):
            return None  # damaged, so computed again

    def save(self, database: Database, *, wait: bool = False) -> None:
        """Dropped if the store has changed since; without `wait`, also if it is busy or read-only."""
        rows = [
            CacheRow(key, part, packed[first : first + _PART_BYTES])
            for key, packed in zip(self.added, map(pack, self.added.values()), strict=True)
            for part, first in enumerate(range(0, len(packed), _PART_BYTES))
        ]
        if not rows:
            return
        try:
            with database.writing(wait=wait) as writer:
                if writer.state.stamp == self.transaction.state.stamp:
                    writer.delete(_cache.c.fingerprint, self.added)
                    writer.insert(_cache, rows)
        except StoreError:
            if wait:
                raise


@contextmanager
def reading(database: Database) -> Iterator[FitCache]:
    """A read transaction in which models are fitted."""
    with database.reading() as transaction:
        yield (fits := FitCache(transaction))
    fits.save(database)


def clear(transaction: Transaction) -> None:
    transaction.run(_cache.delete())
