"""Finding out what a model reads once it has been fitted, and writing just that."""

import os
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path

import numpy as np

from ngstore.api import Counts, Encoder, Example, Neighbour, Ngrams, Scheme, State, Table, Texts, Totals
from ngstore.destinations import replacing
from ngstore.errors import InputError, SpecError
from ngstore.models import spec
from ngstore.models.model import Model
from ngstore.models.training import Reorder, TrainingData
from ngstore.prediction.model_files import format
from ngstore.prediction.model_files.pruning import Pruner
from ngstore.prediction.predictor import Predictor
from ngstore.registry import IN_FILE
from ngstore.results import ColumnMapping, ExportedModel

#: A model is watched as it answers this many documents.
_PROBES = 10


def write(
    predictor: Predictor, path: str | os.PathLike[str], mapping: ColumnMapping, min_documents: int, mode: int
) -> ExportedModel:
    """`mode` limits a new file's permissions."""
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
    counts: State = {str(scheme): data.counts(scheme) for scheme in recorder.looked_up}
    cached = recorder.states
    if min_documents > 1:
        pruner = Pruner(data, [*recorder.looked_up, *probes.schemes], min_documents)
        counts, cached = pruner.counts(recorder.looked_up), list(map(pruner.state, cached))

    name, options = spec.read(model.full_spec)
    read_as = ColumnMapping(mapping.text_columns, id_column=mapping.id_column)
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
    parts = format.encoded(facts, [counts, totals, *cached])
    with replacing(Path(path), mode) as file:
        file.writelines(parts)
    ngrams = sum(len(x.ngrams) for state in (counts, *cached) for x in state.values() if isinstance(x, Table))
    size, calibrated = sum(map(len, parts)), predictor.calibration is not None
    return ExportedModel(os.fspath(path), model.spec, predictor.revision, ngrams, size, calibrated)


class _Recorder(TrainingData):
    """Stands before data that holds the model's cached states, and notes what else is asked of it."""

    def __init__(self, data: TrainingData, model: Model) -> None:
        super().__init__(data.categories, data.sizes)
        self.stats = data.stats
        self._data, self._model, self.vector_index = data, model, data.vector_index
        self.looked_up: dict[Scheme, None] = {}
        self.totalled: dict[Scheme, None] = {}

    @property
    def states(self) -> list[State]:
        return list(self._states.values())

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

    def cached(self, key: str, compute: Callable[[], State], reorder: Reorder | None) -> State:
        return super().cached(key, lambda: self._data.cached(key, compute, reorder), reorder)

    def _count(self, schemes: Sequence[Scheme]) -> Mapping[Scheme, Counts]:
        self.looked_up |= dict.fromkeys(schemes)
        return {scheme: self._data.counts(scheme) for scheme in schemes}
