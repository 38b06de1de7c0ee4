"""Fitting a model again on what its file recorded, which computes nothing."""

import os
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ngstore.api import Counts, Encoder, Neighbour, Ngrams, Scheme, State, Texts, Totals
from ngstore.errors import PluginError, SpecError
from ngstore.models import packing
from ngstore.models.corpus_stats import CorpusStats
from ngstore.models.parsing import parse
from ngstore.models.training import Owner, Reorder, TrainingData
from ngstore.prediction.model_files import format
from ngstore.prediction.predictor import Predictor
from ngstore.readers.mapping import from_fields
from ngstore.results import ColumnMapping


def read(path: str | os.PathLike[str]) -> tuple[Predictor, ColumnMapping]:
    facts, states = format.read(path)
    try:
        model = parse(facts.spec)
    except SpecError as error:
        needs = ", ".join(f"{name} ({version})" for name, version in facts.versions.items())
        raise PluginError(f"{path} cannot be used here: {error}. It needs {needs}") from None
    present = format.versions_of(model)
    for name, version in facts.versions.items():
        if present.get(name) != version:
            raise PluginError(
                f"{path} was made with {name} at '{version}', and here it is at '{present.get(name)}': "
                "install that version, or export the model again"
            )
    try:
        mapping, data = from_fields(facts.mapping), Recorded(os.path.abspath(path), facts, *states)
        return replace(Predictor.fit(model, data, facts.revision), separator=mapping.path_separator), mapping
    except packing.DAMAGE as error:
        raise format.damaged(path, f"it lacks what its model needs ({error!r})") from None


class Recorded(TrainingData):
    """Counts are looked up in the packed form that they have in the file."""

    self_contained = True

    def __init__(
        self, path: str, facts: format.Facts, counts: Any, totals: Any, *cached: packing.Packed
    ) -> None:
        super().__init__(facts.categories, np.array(facts.sizes, np.int64))
        self.stats = CorpusStats(
            facts.stats["documents"], facts.stats["multilabel"], Counter(facts.stats["scripts"])
        )
        self._path, self._packed, self._totals, self._cached = path, counts, totals, cached

    def lookup(self, scheme: Scheme, ngrams: Ngrams) -> Counts:
        counts: Counts = self._table(scheme).select(ngrams)
        return counts

    def totals(self, scheme: Scheme) -> Totals:
        return Totals(*self._totals[str(scheme)])

    def nearest(self, encoder: Encoder, texts: Texts, count: int) -> list[list[Neighbour]]:
        return [[] for _ in texts]

    def cached(self, key: str, compute: Callable[[], State], reorder: Reorder | None, owner: Owner) -> State:
        # A key holds a hash of the code, which any release may change. The order stays.
        return super().cached(key, lambda: packing.unpacked(self._cached[len(self._states)]), reorder, owner)

    def _count(self, schemes: Sequence[Scheme]) -> Mapping[Scheme, Counts]:
        return {scheme: self._table(scheme).unpacked() for scheme in schemes}

    def _table(self, scheme: Scheme) -> Any:
        if str(scheme) not in self._packed:
            raise PluginError(
                f"{self._path} lacks the counts of {scheme}, which its model did not use before"
            )
        return self._packed[str(scheme)]
