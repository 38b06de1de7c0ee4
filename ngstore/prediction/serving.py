"""Predictors that follow a changing store, for a process that lives through many revisions."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from threading import Lock

from ngstore.errors import SpecError
from ngstore.models.model import Model
from ngstore.models.parsing import DEFAULT_MODEL, parse
from ngstore.prediction.predictor import Predictor, require_categories
from ngstore.store import kept
from ngstore.store.database import Database, Transaction
from ngstore.store.snapshot import Snapshot

_MODELS_IN_MEMORY = 4


@dataclass
class _Slot:
    """One model's place in memory."""

    lock: Lock = field(default_factory=Lock)
    #: The source that it was last fitted on, for its states and its stamp.
    last: Snapshot | None = None
    #: Needs no connection.
    resident: Predictor | None = None
    too_large: bool = False


class Serving:
    """A revision's first call looks its n-grams up; its second loads the model, which later calls share."""

    def __init__(self, database: Database, jobs: int) -> None:
        self._jobs = jobs
        self._database = database
        self._slots: dict[str, _Slot] = {}
        self._parsed: dict[str, Model] = {}
        self._lock = Lock()

    def model(self, transaction: Transaction, wanted: str | None) -> Model:
        """A kept model's name, else a spec; None for the default."""
        rows = kept.model_rows(transaction)
        name = wanted or transaction.state.default_model or DEFAULT_MODEL
        spec = rows[name].full_spec if name in rows else name
        if model := self._parsed.get(spec):
            return model
        try:
            model = parse(spec, files=bool(wanted) and name not in rows)
        except SpecError as error:
            if name in rows or ":" in name or not rows:
                raise
            raise SpecError(f"{error}. This store's models are {', '.join(rows)}.") from None
        if all(plugin.package for plugin in model.plugins):  # any other may be edited between two calls
            self._parsed[spec] = model
        return model

    @contextmanager
    def predictor(self, wanted: str | None, *, bulk: bool = False) -> Iterator[tuple[Predictor, Transaction]]:
        """Good for one revision until the block ends. For `bulk` work, the model is loaded at once."""
        with self._database.reading() as transaction:
            predictor, source = self._current(transaction, self.model(transaction, wanted), bulk=bulk)
            yield predictor, transaction
        if source:
            source.close(self._database)

    def _current(
        self, transaction: Transaction, model: Model, *, bulk: bool
    ) -> tuple[Predictor, Snapshot | None]:
        """The predictor, and its source if that was opened in this transaction."""
        slot, stamp = self._slot(model), transaction.state.stamp
        resident, last = slot.resident, slot.last
        known = last is not None and last.stamp == stamp
        if resident and known and resident.source is last:
            return resident, None
        if not slot.lock.acquire(blocking=not resident and not known):
            # Another thread is making the next one ready.
            return (resident, None) if resident else self._fitted(transaction, model, last, load=False)
        try:
            last = slot.last if slot.last and slot.last.stamp == stamp else None
            if last and slot.resident:
                return slot.resident, None
            slot.too_large &= last is not None
            load = (bulk or last is not None) and not slot.too_large
            predictor, source = self._fitted(transaction, model, last, load=load)
            slot.resident = predictor if source.holds(model.schemes()) else None
            slot.too_large |= load and not slot.resident
            slot.last = source
            return predictor, source
        finally:
            slot.lock.release()

    def _slot(self, model: Model) -> _Slot:
        with self._lock:
            slot = self._slots[model.fingerprint] = self._slots.pop(model.fingerprint, _Slot())
            if len(self._slots) > _MODELS_IN_MEMORY:
                del self._slots[next(iter(self._slots))]
        return slot

    def _fitted(
        self, transaction: Transaction, model: Model, last: Snapshot | None, *, load: bool
    ) -> tuple[Predictor, Snapshot]:
        source = Snapshot(transaction)
        require_categories(source)
        if last:
            source.states, source.tables = dict(last.states), dict(last.tables)
        source.note_unkept(model.schemes(), model.spec)
        if load and self._jobs > 1:
            source.load_in_threads(self._database, model.schemes(), self._jobs)
        if load:
            source.load(model.schemes())
        return Predictor(model, source, source.revision), source
