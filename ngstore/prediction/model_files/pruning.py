"""Leaving out of a model the n-grams that few texts hold. Nothing is fitted again."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from ngstore.api import Example, Scheme, State, Table
from ngstore.errors import InputError
from ngstore.models.training import TrainingData, count_by_category
from ngstore.prediction.calibration import familiarity


class Pruner:
    def __init__(self, data: TrainingData, schemes: Iterable[Scheme], fewest: int) -> None:
        """`schemes` are all that the model counts a text by."""
        self._data = data
        # The stored counts would take a text that has two labels, or a copy, for two texts.
        texts = [Example("", text, (0,)) for text in dict.fromkeys(e.text for e in data.examples())]
        counted = count_by_category(texts, list(dict.fromkeys([*schemes, *familiarity.schemes()])), 1)
        self._common = {
            s: held.keep(held.documents >= fewest).compact().ngrams for s, held in counted.items()
        }

    def counts(self, schemes: Iterable[Scheme]) -> State:
        return {str(scheme): self._table(self._data.counts(scheme), [scheme]) for scheme in schemes}

    def state(self, state: Any) -> State:
        if familiarity.VOCABULARY in state:
            common = [familiarity.hashes(self._common[scheme])[0] for scheme in familiarity.schemes()]
            known = state[familiarity.VOCABULARY]
            return {**state, familiarity.VOCABULARY: known[np.isin(known, np.concatenate(common))]}
        tables = {name: value for name, value in state.items() if isinstance(value, Table)}
        lengths = {n for table in tables.values() for n in (len(table.ngrams), len(table.values))}
        for name in state.keys() - tables.keys():
            array = np.asarray(state[name])
            if array.dtype.kind in "SU" or lengths & (set(array.shape) - {len(self._data.categories)}):
                raise InputError(
                    f"`min_documents` cannot be used with this model: its array '{name}' may hold n-grams, "
                    "or an element for each",
                    parameter="min_documents",
                )
        return dict(state) | {name: self._table(table, self._common) for name, table in tables.items()}

    def _table(self, table: Table, schemes: Iterable[Scheme]) -> Table:
        """A cached table does not say which scheme it is of, so any of its shape can vouch for a row."""
        wanted = np.zeros(len(table.ngrams), bool)
        for common in (self._common[scheme] for scheme in schemes):
            if (common.kind, common.n) == (table.ngrams.kind, table.ngrams.n):
                wanted |= common.find(table.ngrams) >= 0
        return table.keep(wanted[table.rows]).compact()
