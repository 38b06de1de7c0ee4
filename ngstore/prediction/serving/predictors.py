"""Predictors that follow a changing store, for a process that lives through many revisions.

For each model, every revision takes the same steps:

1. Its first call fits the model and looks the n-grams up in the index. That leaves it `_Fitted`.
2. Its second call, or a first with much text, reads the counts into memory: `_Loaded`, or else `_TooLarge`.

One thread takes a step while the others go on answering: by look-ups during the second, and during the first
from the revision before, if that may still answer.
"""

from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from threading import Lock
from time import perf_counter

from ngstore.errors import SpecError
from ngstore.models.model import Model
from ngstore.models.parsing import DEFAULT_MODEL, parse
from ngstore.models.training import Loaded
from ngstore.prediction.predictor import Predictor, require_categories
from ngstore.readers.mapping import separator_of
from ngstore.results import Prepared
from ngstore.runtime.progress import note
from ngstore.storage import loading
from ngstore.storage.backends.base import Database, Transaction
from ngstore.storage.snapshot import Snapshot
from ngstore.storage.tables import cache, models, revisions, vectors
from ngstore.storage.tables.cache import FitCache

_MODELS_IN_MEMORY = 4


@dataclass(frozen=True)
class _Fitted:
    stamp: str
    data: Loaded


class _TooLarge(_Fitted):
    """Its counts stay in the database."""


@dataclass(frozen=True)
class _Loaded:
    stamp: str
    predictor: Predictor


@dataclass
class _Slot:
    #: Held by the thread that takes the next step.
    lock: Lock = field(default_factory=Lock)
    stage: _Fitted | _Loaded | None = None

    def stage_in(self, transaction: Transaction) -> _Fitted | _Loaded | None:
        stage = self.stage
        return stage if stage and stage.stamp == transaction.state.stamp else None


class Predictors:
    def __init__(self, database: Database, threads: int) -> None:
        self._database = database
        self._threads = threads
        self._slots: dict[str, _Slot] = {}
        self._parsed: dict[str, Model] = {}
        self._lock = Lock()
        #: The model's name and the file's version at the last call, and what answered it.
        self._last: tuple[tuple[str | None, Hashable], Predictor] | None = None

    def model(self, transaction: Transaction, wanted: str | None) -> Model:
        """A kept model's name, else a spec; None for the default."""
        kept = models.by_name(transaction)
        name = wanted or transaction.state.default_model or DEFAULT_MODEL
        spec = kept[name].full_spec if name in kept else name
        if model := self._parsed.get(spec):
            return model
        try:
            is_given = bool(wanted) and name not in kept
            model = parse(spec, files=is_given, fetch=is_given)
        except SpecError as error:
            if name in kept or ":" in name or not kept:
                raise
            raise SpecError(
                f"{error}. This store's models are {', '.join(kept)}.", parameter="model"
            ) from None
        if _is_fixed(model):
            self._parsed[spec] = model
        return model

    @contextmanager
    def ready(self, wanted: str | None, *, bulk: bool = False) -> Iterator[Predictor]:
        """A predictor that is good until the block ends. For `bulk` work, it is loaded at once."""
        version, last = self._database.file_version(), self._last
        if version and last and last[0] == (wanted, version):
            yield last[1]
            return
        with cache.reading(self._database) as fits:
            predictor = self.for_transaction(fits, wanted, bulk=bulk, older_will_do=True)
            predictor = replace(predictor, separator=separator_of(fits.transaction.state.mapping))
            current = predictor.revision == fits.transaction.state.revision
            lasting = current and isinstance(predictor.data, Loaded) and _is_fixed(predictor.model)
            self._last = ((wanted, version), predictor) if lasting else None
            yield predictor

    def for_transaction(
        self, fits: FitCache, wanted: str | None, *, bulk: bool, older_will_do: bool = False
    ) -> Predictor:
        transaction = fits.transaction
        model = self.model(transaction, wanted)
        slot = self._slot(model)
        stage = slot.stage_in(transaction)
        if isinstance(stage, _Loaded):
            return replace(stage.predictor, revision=transaction.state.revision)
        if isinstance(stage, _TooLarge):
            return _by_lookups(fits, model, stage)

        older = self._older(slot, transaction) if older_will_do and not stage else None
        if not slot.lock.acquire(blocking=not stage and not older):
            return older or _by_lookups(fits, model, stage)
        try:
            return self._next_step(slot, fits, model, bulk=bulk)
        finally:
            slot.lock.release()

    def prepare(self, wanted: str | None, *, anew: bool = False) -> Prepared:
        """Fit and calibrate a model, and wait for a turn to cache it. `anew` ignores what is cached."""
        started = perf_counter()
        with self._database.reading() as transaction:
            fits = FitCache(transaction, ignore_stored=anew, keep_everything=True)
            predictor = _by_lookups(fits, self.model(transaction, wanted), None)
        fits.save(self._database, wait=True)
        calibrated, seconds = predictor.calibration is not None, perf_counter() - started
        return Prepared(predictor.model.spec, predictor.revision, predictor.decision, calibrated, seconds)

    def _next_step(self, slot: _Slot, fits: FitCache, model: Model, *, bulk: bool) -> Predictor:
        stage, state = slot.stage_in(fits.transaction), fits.transaction.state
        if isinstance(stage, _Loaded):  # by the thread that this one waited for
            return replace(stage.predictor, revision=state.revision)
        snapshot = Snapshot(fits.transaction, fits, stage.data if stage else None)
        require_categories(snapshot)
        if not stage:
            _note_unkept(snapshot, model)
        load = bulk or stage is not None
        if not (load and loading.load(self._database, snapshot, model.schemes(), self._threads)):
            predictor = Predictor.fit(model, snapshot, state.revision)
            slot.stage = (_TooLarge if load else _Fitted)(state.stamp, Loaded(snapshot))
            return predictor
        for encoder in model.encoders:
            snapshot.vectors(encoder)
        if not stage:
            Predictor.fit(model, snapshot)  # brings the documents and cached states that it needs into memory
        slot.stage = _Loaded(state.stamp, Predictor.fit(model, Loaded(snapshot), state.revision))
        return slot.stage.predictor

    def _older(self, slot: _Slot, transaction: Transaction) -> Predictor | None:
        """An older revision never answers after this process's own update, or after anyone's erasure."""
        stage = slot.stage
        if not isinstance(stage, _Loaded) or stage.predictor.revision < self._database.own_revision:
            return None
        intact = revisions.nothing_erased_since(transaction, stage.predictor.revision, stage.stamp)
        return stage.predictor if intact else None

    def _slot(self, model: Model) -> _Slot:
        with self._lock:
            slot = self._slots[model.fingerprint] = self._slots.pop(model.fingerprint, _Slot())
            if len(self._slots) > _MODELS_IN_MEMORY:
                del self._slots[next(iter(self._slots))]
        return slot


def _is_fixed(model: Model) -> bool:
    """A plugin that is not installed, and a file that an option names, may be edited between two calls."""
    return all(plugin.package for plugin in model.plugins) and not model.files


def _by_lookups(fits: FitCache, model: Model, stage: _Fitted | None) -> Predictor:
    snapshot = Snapshot(fits.transaction, fits, stage.data if stage else None)
    return Predictor.fit(model, snapshot, snapshot.revision)


def _note_unkept(snapshot: Snapshot, model: Model) -> None:
    kept = {(row.name, row.variant, row.version) for row in vectors.encoders(snapshot.transaction)}
    unkept = [str(scheme) for scheme in model.schemes() if not snapshot.stored.keeps(scheme)]
    unkept += [
        f"the vectors of {e.name}" for e in model.encoders if (e.name, e.variant, e.version) not in kept
    ]
    if unkept:
        installed = all(plugin.package for plugin in model.plugins)
        cure = f" `Store.add_model('{model.spec}')` keeps the counts." if installed else ""
        note(f"The store does not keep {', '.join(unkept)}, so it is counted in memory.{cure}")
