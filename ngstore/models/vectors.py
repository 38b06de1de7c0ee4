"""Texts' vectors in memory, so that no text is encoded twice."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from ngstore.api import Encoder, Example, Neighbour, Vectors
from ngstore.runtime.progress import task

#: An encoder is given this many texts at a time.
BATCH = 1_000
#: Besides the documents', this many vectors are remembered: the page asks about the same texts often.
_RECENT = 5_000


class VectorIndex:
    """Vectors by encoder and text. Threads may share it, and at worst two of them encode the same text."""

    def __init__(self, known: "VectorIndex | None" = None) -> None:
        self._kept: dict[Encoder, dict[str, Any]] = {}
        if known:
            self._kept = {encoder: dict(vectors) for encoder, vectors in known._kept.items()}
        self._recent: dict[Encoder, dict[str, Any]] = {}

    def add(self, encoder: Encoder, by_text: Mapping[str, Any]) -> None:
        """Keep vectors that have been made already."""
        self._kept.setdefault(encoder, {}).update(by_text)

    def keep(self, encoder: Encoder, texts: Iterable[str]) -> None:
        """Encode the texts that have no vector yet, and keep their vectors."""
        kept = self._kept.get(encoder, {})
        self.add(encoder, encoded(encoder, (text for text in texts if text not in kept)))

    def of(self, encoder: Encoder, texts: Iterable[str]) -> Vectors:
        """Return a vector for each text. Those that had to be encoded are remembered for a while."""
        texts, kept, recent = list(texts), self._kept.get(encoder, {}), self._recent.get(encoder, {})
        new = encoded(encoder, (text for text in texts if text not in kept and text not in recent))
        if 0 < len(new) <= _RECENT:
            self._recent[encoder] = recent | new if len(recent) + len(new) <= _RECENT else new
        found = [
            kept[text] if text in kept else recent[text] if text in recent else new[text] for text in texts
        ]
        return np.stack(found) if found else self.of(encoder, [""])[:0]


def encoded(encoder: Encoder, texts: Iterable[str]) -> dict[str, Any]:
    """Encode each distinct text. They are sorted by length, since a batch is padded to its longest."""
    distinct, vectors = sorted(set(texts), key=lambda text: (len(text), text)), dict[str, Any]()
    if len(distinct) <= BATCH:
        return dict(zip(distinct, encoder.encode(distinct), strict=True)) if distinct else {}
    with task("Encoding", len(distinct)) as advance:
        for batch in (distinct[first : first + BATCH] for first in range(0, len(distinct), BATCH)):
            vectors.update(zip(batch, encoder.encode(batch), strict=True))
            advance(len(batch))
    return vectors


def are_alike(first: Vectors, second: Vectors) -> bool:
    """Tell whether two vectors are equal but for rounding, which varies by processor and by batch."""
    return first.shape == second.shape and bool(
        np.linalg.norm(first - second) <= 1e-3 * np.linalg.norm(first)
    )


def nearest(
    examples: Sequence[Example], stored: Vectors, queries: Vectors, count: int
) -> list[list[Neighbour]]:
    """Return each query's most similar examples by cosine. Ties go by the order of `examples`."""
    lengths = np.maximum(np.linalg.norm(stored, axis=1), 1e-12)
    found = []
    for query in queries:
        cosines = stored @ query / (lengths * max(np.linalg.norm(query), 1e-12))
        best = np.argsort(-cosines, kind="stable")[:count].tolist()
        found.append([Neighbour(examples[row].id, float(cosines[row])) for row in best])
    return found
