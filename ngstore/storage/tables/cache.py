"""What models have fitted on the present documents, kept as plain arrays. Deleting it loses nothing."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field

from sqlalchemy import select

from ngstore.api import Scheme, State
from ngstore.errors import StoreError
from ngstore.models import packing
from ngstore.storage import schema
from ngstore.storage.backends.base import Database, Transaction
from ngstore.storage.schema import CacheRow

#: How the key of a scheme's packed counts begins, whether they are by category or by document.
_COUNTS = "counts "
_PART_BYTES = 4_000_000
_cache = schema.cache


@dataclass
class FitCache:
    """The cache as one reader sees it. What the reader adds is saved once its transaction has ended."""

    transaction: Transaction
    ignore_stored: bool = False
    #: Whether to save what a model has fitted even if the store does not keep that model.
    keep_everything: bool = False
    added: dict[str, State] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self._stamp = self.transaction.state.stamp

    def get(self, key: str) -> State | None:
        """Return a cached state, or None if it is missing or damaged."""
        with suppress(*packing.DAMAGE):
            return packing.unpacked(found) if (found := self.get_packed(key)) is not None else None
        return None

    def get_packed(self, key: str) -> packing.Packed | None:
        """Return a cached state with its tables still packed, or None if it is missing or damaged."""
        parts = select(_cache.c.arrays).where(_cache.c.fingerprint == key).order_by(_cache.c.part)
        packed = bytearray()
        for part in [] if self.ignore_stored else self.transaction.run(parts).scalars():
            packed += part
        try:
            return packing.unpack(memoryview(packed))[0][0] if packed else None
        except packing.DAMAGE:
            return None  # The caller computes it again.

    def save(self, database: Database, *, wait: bool = False) -> None:
        """Write the added states, unless the store has changed since they were fitted.

        Without `wait`, they are also dropped if the store is busy or read-only.
        """
        if not self.added:
            return
        try:
            with database.writing(wait=wait) as writer:
                if writer.state.stamp == self._stamp:
                    for key, state in self.added.items():
                        put(writer, key, state)
        except StoreError:
            if wait:
                raise


@contextmanager
def reading(database: Database) -> Iterator[FitCache]:
    """Open a read transaction in which models are fitted, and afterwards save what they have added."""
    with database.reading() as transaction:
        yield (fits := FitCache(transaction))
    fits.save(database)


def put(transaction: Transaction, key: str, state: State) -> None:
    """Write a state to the cache, in place of any with the same key."""
    packed = packing.pack([state])
    starts = enumerate(range(0, len(packed), _PART_BYTES))
    transaction.delete(_cache.c.fingerprint, [key])
    transaction.insert(_cache, (CacheRow(key, part, packed[at : at + _PART_BYTES]) for part, at in starts))


def keys_with(transaction: Transaction, part: str) -> Sequence[str]:
    """List the cache's keys that contain this text."""
    keys = select(_cache.c.fingerprint).where(_cache.c.part == 0, _cache.c.fingerprint.contains(part))
    return transaction.run(keys).scalars().all()


def clear_fits(transaction: Transaction) -> None:
    """Delete everything from the cache but the packed counts, which can be brought up to date."""
    transaction.run(_cache.delete().where(~_cache.c.fingerprint.startswith(_COUNTS)))


def clear_counts(transaction: Transaction, schemes: Iterable[Scheme]) -> None:
    """Delete the packed counts of these schemes, for every version of their units."""
    for scheme in schemes:
        transaction.run(
            _cache.delete().where(_cache.c.fingerprint.startswith(_prefix(scheme), autoescape=True))
        )


def counts_key(scheme: Scheme) -> str:
    """Return the key under which a scheme's packed counts are cached."""
    return _prefix(scheme) + scheme.unit.version


def _prefix(scheme: Scheme) -> str:
    return f"{_COUNTS}{scheme}: "


def clear(transaction: Transaction) -> None:
    transaction.run(_cache.delete())
