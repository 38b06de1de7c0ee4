"""Training data in which each stored document is a category, so that a classifier compares documents."""

from collections.abc import Mapping, Sequence, Set

import numpy as np

from ngstore.api import Counts, Scheme, Texts
from ngstore.models.training import TrainingData
from ngstore.ngrams.packed import PackedTable
from ngstore.storage.document_index import segments
from ngstore.storage.tables import documents
from ngstore.storage.tables.cache import FitCache


class EachDocument(TrainingData):
    """Training data whose categories are the sorted ids of all documents, or of those in `only`."""

    def __init__(self, fits: FitCache, only: Set[str] | None = None) -> None:
        ids = documents.ids_by_number(fits.transaction)
        numbers = sorted((x for x, name in ids.items() if only is None or name in only), key=ids.__getitem__)
        super().__init__([ids[number] for number in numbers], np.ones(len(numbers), np.int64))
        self._fits = fits
        self._column_of = np.full(max(ids, default=0) + 1, -1, np.int32)
        self._column_of[numbers] = np.arange(len(numbers))

    def _count(self, schemes: Sequence[Scheme]) -> Mapping[Scheme, Counts]:
        return {scheme: self._from_index(scheme) for scheme in schemes}

    def _from_index(self, scheme: Scheme) -> Counts:
        """Assemble a scheme's counts from the search index, with one column per document."""
        width = len(self.categories)
        parts = [Texts([]).count(scheme).regroup([], width)]
        for counts, numbers, _ in segments(self._fits, scheme):
            table = counts.unpacked() if isinstance(counts, PackedTable) else counts
            columns = self._column_of[numbers][table.columns]
            ones = np.ones(len(columns), np.int8)
            whole = Counts(table.ngrams, width, table.starts, columns, table.values, ones)
            parts.append(whole.keep(columns >= 0).compact())
        return Counts.total(parts)
