"""Predictors that follow a changing store, for a process that lives through many revisions."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from threading import Lock
from typing import NamedTuple

from ngstore.errors import SpecError
from ngstore.models.model import Model
from ngstore.models.parsing import DEFAULT_MODEL, parse
from ngstore.prediction.predictor import Predictor, require_categories
from ngstore.progress import note
from ngstore.storage.backends.base import Database, Transaction
from ngstore.storage.snapshot import Snapshot
from ngstore.storage.tables import models as kept
from ngstore.updates.apply import nothing_erased_since

_MODELS_IN_MEMORY = 4


class _Last(NamedTuple):
    """What a model was last fitted on."""

    source: Snapshot
    #: Set once the model is in memory whole, and needs no connection.
    resident: Predictor | None
    too_large: bool


@dataclass
class _Slot:
    #: Held by the thread that replaces `last`.
    lock: Lock = field(default_factory=Lock)
    last: _Last | None = None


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
        # Any other plugin, and any file, may be edited between two calls.
        if all(plugin.package for plugin in model.plugins) and not model.files:
            self._parsed[spec] = model
        return model

    @contextmanager
    def predictor(
        self, wanted: str | None, *, bulk: bool = False, latest: bool = False
    ) -> Iterator[tuple[Predictor, Transaction]]:
        """Good for one revision until the block ends: the transaction's, or an older one unless `latest`.

        For `bulk` work, the model is loaded at once.
        """
        with self._database.reading() as transaction:
            model = self.model(transaction, wanted)
            predictor, source = self._current(transaction, model, bulk=bulk, latest=latest)
            yield predictor, transaction
        if source:
            source.close(self._database)

    def _current(
        self, transaction: Transaction, model: Model, *, bulk: bool, latest: bool
    ) -> tuple[Predictor, Snapshot | None]:
        """The predictor, and its source if that was opened in this transaction."""

        def if_current(last: _Last | None) -> _Last | None:
            return last if last and last.source.stamp == transaction.state.stamp else None

        slot = self._slot(model)
        last = slot.last
        current, outgoing = if_current(last), None if latest or not last else last.resident
        if current and current.resident:
            return current.resident, None
        if last and outgoing and not self._may_outlive(transaction, last.source):
            outgoing = None
        if not slot.lock.acquire(blocking=not current and not outgoing):
            # Another thread is making the next one ready.
            return (outgoing, None) if outgoing else self._fitted(transaction, model, current, load=False)
        try:
            current = if_current(slot.last)
            if current and current.resident:
                return current.resident, None
            load = not current.too_large if current else bulk
            predictor, source = self._fitted(transaction, model, current, load=load)
            loaded = source.holds(model.schemes())
            slot.last = _Last(source, predictor if loaded else None, not loaded and (bulk or bool(current)))
            return predictor, source
        finally:
            slot.lock.release()

    def _may_outlive(self, transaction: Transaction, source: Snapshot) -> bool:
        """An older revision never answers after this process's own update, or after anyone's erasure."""
        return source.revision >= self._database.own_revision and nothing_erased_since(
            transaction, source.revision, source.stamp
        )

    def _slot(self, model: Model) -> _Slot:
        with self._lock:
            slot = self._slots[model.fingerprint] = self._slots.pop(model.fingerprint, _Slot())
            if len(self._slots) > _MODELS_IN_MEMORY:
                del self._slots[next(iter(self._slots))]
        return slot

    def _fitted(
        self, transaction: Transaction, model: Model, last: _Last | None, *, load: bool
    ) -> tuple[Predictor, Snapshot]:
        source = Snapshot(transaction)
        require_categories(source)
        if last:
            source.inherit(last.source)
        if unkept := source.unkept(model.schemes()):
            installed = all(plugin.package for plugin in model.plugins)
            cure = f" `ngstore model add {model.spec}` keeps the counts." if installed else ""
            note(f"The store does not keep {', '.join(map(str, unkept))}, so it is counted in memory.{cure}")
        if load and self._jobs > 1:
            source.load_in_threads(self._database, model.schemes(), self._jobs)
        if load:
            source.load(model.schemes())
        return Predictor(model, source, source.revision), source
