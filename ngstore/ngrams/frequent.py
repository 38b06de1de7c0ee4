"""Document-term matrices over the most frequent n-grams of a corpus."""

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
    """The most frequent n-grams of a corpus, which are the columns of a document-term matrix."""

    ngrams: Ngrams
    #: The row in `ngrams` of each column. The most frequent come first, and ties are in byte order.
    order: Ints

    @staticmethod
    def among(texts: Iterable[str], scheme: Scheme, top: int | None) -> "Frequent":
        """Find the `top` most frequent n-grams of the texts, or rank all of them if `top` is None."""
        total = Texts([]).count(scheme).pooled()
        for chunk in chunks(texts, str):
            total = Counts.total([total, Texts(chunk).count(scheme).pooled()])
        kept = total.keep(total.ranks < (len(total.values) if top is None else top)).compact()
        return Frequent(kept.ngrams.tidied(), kept.ranking[0])

    def spell(self) -> list[str]:
        """Return the n-gram of each column as text."""
        return self.ngrams.spell(self.order)

    def table(self, texts: Iterable[str], scheme: Scheme, *, relative: bool) -> Any:
        """Return a sparse matrix of counts, with a row per text.

        If `relative` is true, each count is divided by the text's total number of n-grams.
        """
        from scipy.sparse import vstack

        parts = []
        for chunk in list(chunks(texts, str)) or [[]]:
            counts = Texts(chunk).count(scheme)
            selected = counts.select(self.ngrams)
            values = selected.values / counts.column_sums[selected.columns] if relative else selected.values
            parts.append(selected.with_values(values).matrix()[self.order].T)
        return vstack(parts, format="csr").astype(float if relative else np.int64)


def moments(frequencies: Floats) -> tuple[Floats, Floats]:
    """Return each column's mean and standard deviation, for computing z-scores.

    A constant column gets its exact value and a deviation of 1, so that its z-scores are 0.
    """
    varies = np.ptp(frequencies, axis=0) > 0
    means = np.where(varies, frequencies.mean(axis=0), frequencies[0])
    return means, np.where(varies, frequencies.std(axis=0), 1)
