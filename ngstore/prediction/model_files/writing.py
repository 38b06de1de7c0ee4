"""Finding out what a model reads once it has been fitted, and writing just that."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ngstore.api import Counts, Encoder, Example, Neighbour, Ngrams, Scheme, State, Table, Texts, Totals
from ngstore.errors import InputError, SpecError
from ngstore.models import spec
from ngstore.models.model import Model
from ngstore.models.training import Owner, Reorder, TrainingData
from ngstore.prediction.calibration import familiarity
from ngstore.prediction.calibration.fit import cache_key
from ngstore.prediction.model_files import format
from ngstore.prediction.model_files.pruning import Pruned, Pruner, require_prunable
from ngstore.prediction.model_files.validation import validate
from ngstore.prediction.predictor import Predictor
from ngstore.results import ColumnMapping, ExportedModel, PruningCost
from ngstore.runtime.destinations import replacing
from ngstore.runtime.registry import IN_FILE

#: A model is watched as it answers this many documents.
_PROBES = 10


class _Contents(NamedTuple):
    """What a file holds of a model's n-grams, and what is known about the ones that it leaves out."""

    counts: State
    #: By key, in the order in which fitting asks for them.
    cached: Mapping[str, State]
    cost: PruningCost | None = None
    small_categories: Sequence[str] = ()

    @property
    def ngrams(self) -> int:
        values = (value for state in (self.counts, *self.cached.values()) for value in state.values())
        return sum(len(value.ngrams) for value in values if isinstance(value, Table))


def write(
    predictor: Predictor, path: str | os.PathLike[str], mapping: ColumnMapping, min_documents: int, mode: int
) -> ExportedModel:
    """Write a model without the n-grams that fewer than `min_documents` texts hold.

    `mode` limits a new file's permissions.
    """
    model, data = predictor.model, predictor.data
    if min_documents < 1:
        raise InputError("`min_documents` is 1 or more", parameter="min_documents")
    if unshipped := next((plugin for plugin in model.plugins if IN_FILE.fullmatch(plugin.name)), None):
        raise SpecError(f"a model file runs no code, so install {unshipped} as a package", parameter="model")

    recorder = _Recorder(data, model)
    probes = Texts(example.text for example in data.first(_PROBES, len))
    watched = Predictor.fit(model, recorder)
    watched.decide(probes)
    recorder.watch_explaining(watched, Texts([probes[0]]))
    whole = _Contents({str(scheme): data.counts(scheme) for scheme in recorder.looked_up}, recorder.states)
    contents = whole
    if min_documents > 1:
        own_states = [state for key, state in whole.cached.items() if key != cache_key(model)]
        require_prunable(model, own_states, recorder.whole_counts, len(data.categories))
        schemes = [*recorder.looked_up, *probes.schemes, *familiarity.schemes()]
        pruner = Pruner.of(data.examples(), schemes, min_documents)
        contents = _pruned(model, data, whole, recorder.looked_up, pruner)

    name, options = spec.read(model.full_spec)
    read_as = ColumnMapping(
        mapping.text_columns, id_column=mapping.id_column, html_columns=mapping.html_columns
    )
    facts = format.Facts(
        spec=spec.write(name, options | {"decision": model.decision}),
        revision=predictor.revision,
        written_by=version("ngstore"),
        versions=format.versions_of(model),
        categories=list(data.categories),
        sizes=data.sizes.tolist(),
        stats=vars(data.stats) | {"scripts": dict(sorted((+data.stats.scripts).items()))},
        mapping=vars(replace(read_as, path_separator=mapping.path_separator)),
    )
    totals = {str(scheme): np.array(data.totals(scheme)) for scheme in recorder.totalled}
    parts = format.encoded(facts, [contents.counts, totals, *contents.cached.values()])
    with replacing(Path(path), mode) as file:
        file.writelines(parts)
    return ExportedModel(
        path=os.fspath(path),
        model=model.spec,
        revision=predictor.revision,
        ngrams=contents.ngrams,
        bytes=sum(map(len, parts)),
        calibrated=bool(contents.cached[cache_key(model)]),
        ngrams_left_out=whole.ngrams - contents.ngrams,
        cost=contents.cost,
        small_categories=list(contents.small_categories),
    )


def _pruned(
    model: Model, data: TrainingData, whole: _Contents, schemes: Iterable[Scheme], pruner: Pruner
) -> _Contents:
    """Leave out the rare n-grams, and replace the store's calibration with one for what is left."""
    pruned = Pruned(data, pruner)
    counts = {str(scheme): pruned.counts(scheme) for scheme in schemes}
    cached = {key: pruner.prune_state(state) for key, state in whole.cached.items()}
    if whole.ngrams and not _Contents(counts, cached).ngrams:
        raise InputError(
            f"no n-gram is in {pruner.min_documents} different texts, so the file could answer nothing. Add "
            "documents, or set `min_documents` to 1 for an exact copy, which can give away a name or a "
            "number",
            code="cannot_prune",
            parameter="min_documents",
        )
    cost, calibration = validate(model, data, pruner)
    return _Contents(counts, cached | {cache_key(model): calibration}, cost, pruner.small_categories(data))


class _Recorder(TrainingData):
    """Stands before data that holds the model's cached states, and notes what else is asked of it."""

    def __init__(self, data: TrainingData, model: Model) -> None:
        super().__init__(data.categories, data.sizes)
        self.stats = data.stats
        self._data, self._model, self.vector_index = data, model, data.vector_index
        self.looked_up: dict[Scheme, None] = {}
        self.totalled: dict[Scheme, None] = {}

    @property
    def states(self) -> dict[str, State]:
        return dict(self._states)

    @property
    def whole_counts(self) -> list[Counts]:
        return list(self._counts.values())

    def watch_explaining(self, predictor: Predictor, text: Texts) -> None:
        with suppress(SpecError):  # it cannot explain
            predictor.fitted.explain(text, 0)

    def examples(self) -> Sequence[Example]:
        raise SpecError(
            f"'{self._model.spec}' reads the documents themselves in order to answer, "
            "and a model file holds none: choose another `model`",
            code="needs_documents",
            parameter="model",
        )

    def lookup(self, scheme: Scheme, ngrams: Ngrams) -> Counts:
        self.looked_up[scheme] = None
        return self._data.lookup(scheme, ngrams)

    def totals(self, scheme: Scheme) -> Totals:
        self.totalled[scheme] = None
        return self._data.totals(scheme)

    def nearest(self, encoder: Encoder, texts: Texts, count: int) -> list[list[Neighbour]]:
        return [[] for _ in texts]

    def cached(self, key: str, compute: Callable[[], State], reorder: Reorder | None, owner: Owner) -> State:
        return super().cached(key, lambda: self._data.cached(key, compute, reorder, owner), reorder, owner)

    def _count(self, schemes: Sequence[Scheme]) -> Mapping[Scheme, Counts]:
        self.looked_up |= dict.fromkeys(schemes)
        return {scheme: self._data.counts(scheme) for scheme in schemes}
