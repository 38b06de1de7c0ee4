"""Keeps each model fitted to the latest revision of a store, in a process that lives through many revisions.

A model is fitted once for each stamp, which changes whenever the labelled documents do. Its first call looks
n-grams up in the database. Its second call, or a first call with much text, loads the counts into memory if
they fit there. After a small update, both steps start from the counts that were last loaded.

One thread fits or loads a model while the others go on answering. During a load they use look-ups. During a
fit they use the revision before, if that may still answer.
"""

from collections.abc import Hashable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass, field, replace
from threading import Lock
from time import perf_counter
from typing import Protocol

from ngstore.api import Scheme
from ngstore.core.quoting.own import remembering
from ngstore.errors import SpecError
from ngstore.messages import Command, Message
from ngstore.models.model import Model
from ngstore.models.model_data import ModelData
from ngstore.models.parsing import DEFAULT_MODEL, parse
from ngstore.prediction import policy
from ngstore.prediction.predictor import Predictor, require_categories
from ngstore.readers.mapping import separator_of
from ngstore.results import Prepared
from ngstore.runtime.progress import note
from ngstore.storage.backends.base import Database, Transaction
from ngstore.storage.patching import Earlier
from ngstore.storage.schema import StateRow
from ngstore.storage.snapshot import Snapshot
from ngstore.storage.tables import cache, models, revisions, vectors
from ngstore.storage.tables.cache import FitCache

_MODELS_IN_MEMORY = 4


@dataclass
class _Served:
    """A model that has been fitted to one state of the store."""

    stamp: str
    data: ModelData
    predictor: Predictor
    load_was_tried: bool
    #: The counts that were last loaded, for this state or an earlier one.
    counts: dict[Scheme, Earlier]
    #: The own words of the texts that the fit has read.
    own_words: Mapping[str, str]


@dataclass
class _Slot:
    """The place in memory of one model."""

    #: The thread that fits or loads the model holds this lock.
    lock: Lock = field(default_factory=Lock)
    served: _Served | None = None

    def current(self, transaction: Transaction) -> _Served | None:
        """Return the fitted model, unless the store has changed since it was fitted."""
        served = self.served
        if served and served.stamp == transaction.state.stamp:
            return served
        return None


class Observer(Protocol):
    """An object that is shown each transaction that uses a model, and each use of the default model."""

    def see(self, transaction: Transaction) -> None: ...

    def keep(self, predictor: Predictor, state: StateRow) -> None: ...


class Predictors:
    """The fitted models of one store. It is safe to share between threads."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._slots: dict[str, _Slot] = {}
        self._parsed: dict[str, Model] = {}
        self._lock = Lock()
        #: The model's name and the file's version at the last call, and the loaded predictor that answered.
        self._last: tuple[tuple[str | None, Hashable], Predictor] | None = None
        self.observer: Observer | None = None

    def model(self, transaction: Transaction, wanted: str | None) -> Model:
        """Return the model that `wanted` means: the name of a kept model, a spec, or None for the default."""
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
            message = Message(
                "{cause}. This store's models are {names}.", cause=error.message, names=", ".join(kept)
            )
            raise SpecError(message, parameter="model") from None
        if _cannot_change(model):
            self._parsed[spec] = model
        return model

    def ready(self, wanted: str | None, *, bulk: bool = False) -> AbstractContextManager[Predictor]:
        """Give a predictor that is valid until the block ends. For `bulk` work it is loaded at once."""
        version, last = self._database.file_version(), self._last
        if version and last and last[0] == (wanted, version):
            return nullcontext(last[1])
        return self._in_transaction(wanted, version, bulk=bulk)

    @contextmanager
    def _in_transaction(self, wanted: str | None, version: Hashable, *, bulk: bool) -> Iterator[Predictor]:
        """Give the present revision's predictor, and remember it for this version of the file."""
        with cache.reading(self._database) as fits:
            state = fits.transaction.state
            predictor = self.for_transaction(fits, wanted, bulk=bulk, older_will_do=True)
            predictor = replace(predictor, separator=separator_of(state.mapping))
            is_current = predictor.revision == state.revision
            if is_current and predictor.is_loaded and _cannot_change(predictor.model):
                self._last = ((wanted, version), predictor)
            else:
                self._last = None
            yield predictor

    def for_transaction(
        self, fits: FitCache, wanted: str | None, *, bulk: bool, older_will_do: bool = False
    ) -> Predictor:
        """Return a predictor that is valid while the transaction of `fits` lasts.

        With `older_will_do`, it may be of an earlier revision while another thread fits the present one.
        """
        if self.observer:
            self.observer.see(fits.transaction)
        predictor = self._fitted(fits, wanted, bulk=bulk, older_will_do=older_will_do)
        if self.observer and wanted is None:
            self.observer.keep(predictor, fits.transaction.state)
        return replace(
            predictor, policy=policy.stored(fits.transaction.state.policy, predictor.data.categories)
        )

    def _fitted(self, fits: FitCache, wanted: str | None, *, bulk: bool, older_will_do: bool) -> Predictor:
        """Return what `for_transaction` does, without the store's policy."""
        transaction = fits.transaction
        model = self.model(transaction, wanted)
        slot = self._slot(model)
        served = slot.current(transaction)
        if served and served.predictor.is_loaded:
            return replace(served.predictor, revision=transaction.state.revision)

        snapshot = Snapshot(transaction, fits)
        older = self._older(slot, transaction) if older_will_do and not served else None
        must_wait = not older and (bulk or not served)
        if slot.lock.acquire(blocking=must_wait):
            try:
                served = self._fit_or_load(slot, model, snapshot, bulk=bulk)
            finally:
                slot.lock.release()
        elif older:
            return older
        assert served
        source = None if served.predictor.is_loaded else snapshot
        return replace(served.predictor, revision=snapshot.revision, source=source)

    def prepare(self, wanted: str | None, *, anew: bool = False) -> Prepared:
        """Fit and calibrate a model, and wait for a turn to cache it. `anew` ignores what is cached."""
        started = perf_counter()
        with self._database.reading() as transaction:
            fits = FitCache(transaction, ignore_stored=anew, keep_everything=True)
            snapshot = Snapshot(transaction, fits)
            predictor = Predictor.fit(self.model(transaction, wanted), snapshot, snapshot.revision)
        fits.save(self._database, wait=True)
        calibrated, seconds = predictor.calibration is not None, perf_counter() - started
        return Prepared(predictor.model.spec, predictor.revision, predictor.decision, calibrated, seconds)

    def _fit_or_load(self, slot: _Slot, model: Model, snapshot: Snapshot, *, bulk: bool) -> _Served:
        """Fit the model if this is its first call at this revision, and load it if it is the second."""
        served = slot.current(snapshot.transaction)
        if served:
            if not served.load_was_tried:
                snapshot.earlier = served.counts
                _load(model, served.data, snapshot)
                served.load_was_tried = True
            return served

        self._forget_erased(snapshot.transaction)
        require_categories(snapshot)
        _note_unkept(snapshot, model)
        last = slot.served
        if last and revisions.counts_can_be_patched(
            snapshot.transaction, last.predictor.revision, last.stamp
        ):
            snapshot.earlier = dict(last.counts)
        data = ModelData.like(snapshot)
        if bulk:
            # Only the first load renews the cache, or a server would rewrite it after every update.
            _load(model, data, snapshot, renew=slot.served is None)
        with data.reading(snapshot), remembering(last.own_words if last else {}) as own_words:
            predictor = Predictor.fit(model, data, snapshot.revision)
        # This thread goes on to answer from its snapshot while another loads, so they cannot share these.
        counts = dict(snapshot.earlier)
        served = _Served(snapshot.transaction.state.stamp, data, predictor, bulk, counts, own_words)
        slot.served = served
        return served

    def _forget_erased(self, transaction: Transaction) -> None:
        """Free every model that was fitted before an erasure, since it may hold the erased text."""
        for slot in list(self._slots.values()):
            served = slot.served
            if not served or served.predictor.revision >= transaction.state.revision:
                continue
            if not revisions.nothing_erased_since(transaction, served.predictor.revision, served.stamp):
                slot.served = None

    def _older(self, slot: _Slot, transaction: Transaction) -> Predictor | None:
        """Return the loaded predictor of an earlier revision, if it may still answer.

        It may not after an update that this process made, or after an erasure that anyone made.
        """
        served = slot.served
        if not served or not served.predictor.is_loaded:
            return None
        revision = served.predictor.revision
        if revision < self._database.own_revision:
            return None
        if not revisions.nothing_erased_since(transaction, revision, served.stamp):
            return None
        return served.predictor

    def _slot(self, model: Model) -> _Slot:
        """Return the model's slot, and drop the least recently used slot if there are too many."""
        with self._lock:
            slot = self._slots.pop(model.fingerprint, _Slot())
            self._slots[model.fingerprint] = slot
            if len(self._slots) > _MODELS_IN_MEMORY:
                del self._slots[next(iter(self._slots))]
        return slot


def _load(model: Model, data: ModelData, snapshot: Snapshot, *, renew: bool = False) -> None:
    """Bring the model's counts and vectors into memory, unless one of its schemes is too large."""
    # Any classifier may read the feature columns' counts, which `schemes` cannot name.
    schemes = [*model.schemes(), *data.feature_schemes]
    missing = [scheme for scheme in schemes if str(scheme) not in data.tables]
    tables = snapshot.tables_if_they_fit(missing, renew=renew)
    if tables is None:
        return
    with data.reading(snapshot):
        for scheme, table in tables.items():
            data.tables[str(scheme)] = table
            totals = data.totals(scheme).counts
            # A changed document no longer shows its old value in a feature column, so that cannot be patched.
            if not scheme.column and snapshot.stored.keeps(scheme):
                snapshot.earlier[scheme] = Earlier(
                    table, snapshot.stored.category_ids, totals, snapshot.revision
                )
        for encoder in model.encoders:
            data.vectors(encoder)
    data.is_loaded = True


def _cannot_change(model: Model) -> bool:
    """Tell whether a model uses only installed plugins and names no file, which might be edited."""
    return all(plugin.package for plugin in model.plugins) and not model.files


def _note_unkept(snapshot: Snapshot, model: Model) -> None:
    """Tell the user about the counts and vectors that the model needs and the store does not keep."""
    kept = {(row.name, row.variant, row.version) for row in vectors.encoders(snapshot.transaction)}
    unkept = [str(scheme) for scheme in model.schemes() if not snapshot.stored.keeps(scheme)]
    for encoder in model.encoders:
        if (encoder.name, encoder.variant, encoder.version) not in kept:
            unkept.append(f"the vectors of {encoder.name}")
    if not unkept:
        return
    remark = f"The store does not keep {', '.join(unkept)}, so it is counted in memory."
    if all(plugin.package for plugin in model.plugins):
        remark = Message(
            "{remark} {cure} keeps the counts.", remark=remark, cure=Command("add_model", model.spec)
        )
    note(remark)
