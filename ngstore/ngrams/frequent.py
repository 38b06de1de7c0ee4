"""A corpus's most frequent n-grams, as the columns of a table of texts."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from ngstore.ngrams.arrays import Floats, Ints
from ngstore.ngrams.schemes import Scheme
from ngstore.ngrams.sparse import Counts
from ngstore.ngrams.texts import Texts, chunks
from ngstore.ngrams.vocabulary import Ngrams

Values = Literal["count", "frequency", "z"]


@dataclass(frozen=True)
class Frequent:
    ngrams: Ngrams
    #: The row in `ngrams` of each column: the most frequent first, and ties in the order of their bytes.
    order: Ints

    @staticmethod
    def among(texts: Iterable[str], scheme: Scheme, top: int | None) -> "Frequent":
        total = Texts([]).count(scheme).regroup([], 1)
        for chunk in chunks(texts, str):
            total = Counts.total([total, Texts(chunk).count(scheme).regroup([[(0, 1)]] * len(chunk), 1)])
        kept = total.keep(total.ranks < (len(total.values) if top is None else top)).compact()
        return Frequent(kept.ngrams.tidied(), kept.ranking[0])

    def spell(self) -> list[str]:
        return self.ngrams.spell(self.order)

    def table(self, texts: Iterable[str], scheme: Scheme, *, relative: bool) -> Any:
        """A sparse row a text: its counts or, if `relative`, their shares of all of its n-grams."""
        from scipy.sparse import vstack

        parts = []
        for chunk in list(chunks(texts, str)) or [[]]:
            seen = Texts(chunk).count(scheme)
            own = seen.select(self.ngrams)
            values = own.values / seen.column_sums[own.columns] if relative else own.values
            parts.append(own.with_values(values).matrix()[self.order].T)
        return vstack(parts, format="csr").astype(float if relative else np.int64)


def moments(frequencies: Floats) -> tuple[Floats, Floats]:
    """Each column's mean and standard deviation. One that does not vary gets z-scores of 0."""
    varies = np.ptp(frequencies, axis=0) > 0
    return np.where(varies, frequencies.mean(axis=0), frequencies[0]), np.where(
        varies, frequencies.std(axis=0), 1
    )
