"""A loaded model that can answer while its store cannot be reached."""

import time
from collections.abc import Iterable, Sequence
from dataclasses import replace
from math import inf
from threading import Lock
from typing import NamedTuple

from ngstore.errors import StoreError
from ngstore.prediction import policy
from ngstore.prediction.predictor import Predictor
from ngstore.prediction.serving.classify import Classification, MinConfidence, are_plain
from ngstore.readers import mapping
from ngstore.readers.inputs import Input, Item
from ngstore.readers.options import TEXTS
from ngstore.results import Prediction
from ngstore.runtime.workers import Workers
from ngstore.storage.backends.base import Database, Transaction
from ngstore.storage.schema import StateRow
from ngstore.storage.tables import categories, revisions


def is_outage(error: BaseException | None) -> bool:
    """Tell whether an error is the database's failure, and not its word that the store is gone or unfit."""
    return isinstance(error, StoreError) and error.code in ("unreachable", "store_failed")


class _Seen(NamedTuple):
    """The store as one transaction saw it, and the monotonic time at which that began."""

    at: float
    state: StateRow
    categories: list[str]


class _Held(NamedTuple):
    predictor: Predictor
    stamp: str
    #: The latest state of the store up to which no text has been erased since the fit.
    valid_at: StateRow


class Standby:
    """A store's default model as it was last loaded, with the policy that was last seen.

    Only `refresh` uses the database. It is safe to share between threads.
    """

    def __init__(self, database: Database) -> None:
        self._database = database
        self._seen: _Seen | None = None
        self._held: _Held | None = None
        self._lock = Lock()

    @property
    def age(self) -> float:
        """The seconds since the store was last seen, by `refresh` or by a call that used a model."""
        seen = self._seen
        return time.monotonic() - seen.at if seen else inf

    @property
    def revision(self) -> int:
        seen = self._seen
        return seen.state.revision if seen else 0

    @property
    def categories(self) -> list[str]:
        seen = self._seen
        return seen.categories if seen else []

    def refresh(self) -> None:
        """Look at the store, and let go of the model if a text has been erased or the store is gone."""
        try:
            with self._database.reading() as transaction:
                self.see(transaction)
        except StoreError as error:
            if not is_outage(error):
                with self._lock:
                    self._seen = self._held = None
            raise

    def see(self, transaction: Transaction) -> None:
        """Record what a transaction sees, unless a later one has been recorded."""
        state, seen, held = transaction.state, self._seen, self._held
        if seen and seen.state == state:
            names = seen.categories
        else:
            names = [category.name for category in categories.in_order(transaction)]
        checked = held
        if held and held.valid_at != state:
            is_valid = revisions.nothing_erased_since(transaction, held.predictor.revision, held.stamp)
            checked = held._replace(valid_at=state) if is_valid else None
        with self._lock:
            if self._seen and self._seen.at > transaction.began:
                return
            self._seen = _Seen(transaction.began, state, names)
            if self._held is held:
                self._held = checked

    def keep(self, predictor: Predictor, state: StateRow) -> None:
        """Hold the default model, if it is loaded and was fitted to this state."""
        if predictor.is_loaded and predictor.revision == state.revision:
            with self._lock:
                self._held = _Held(predictor, state.stamp, state)

    def can_answer(self, within: float) -> bool:
        """Tell whether a model is held, and the store was seen within this many seconds."""
        return self._usable(within) is not None

    def classify(
        self,
        texts: Iterable[str | Item],
        *,
        within: float,
        top: int = 3,
        min_confidence: MinConfidence = None,
        only: Sequence[str] = (),
    ) -> list[Prediction]:
        """Answer texts or rows as `Store.classify` does, if the store was seen `within` so many seconds."""
        held = self._usable(within)
        if not held:
            message = (
                "no model in memory may answer, because none is loaded or the store was seen too long ago"
            )
            raise StoreError(message, code="unreachable")
        state, remembered = held.valid_at, mapping.unpacked(held.valid_at.mapping)
        predictor = replace(
            held.predictor,
            revision=state.revision if held.stamp == state.stamp else held.predictor.revision,
            separator=remembered.path_separator,
            policy=policy.stored(state.policy, held.predictor.data.categories),
        )
        call = Classification(predictor, None, Workers(1), top, min_confidence, only)
        if are_plain(texts):
            found = call.of_plain_texts(texts)
            return found if isinstance(found, list) else [found]
        return [answer for _, answer in call.answers(Input(texts, None, TEXTS, remembered, paths=False))]

    def _usable(self, within: float) -> _Held | None:
        with self._lock:
            seen, held = self._seen, self._held
        if seen and held and held.valid_at == seen.state and self.age <= within:
            return held
        return None
