"""A small encoder of n-gram hashes, and a classifier on any encoder, for the core's tests."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ngstore.api import Encoder, Reasons, encoder, plugin

#: Every text that has been encoded, and the options of every fetch.
ENCODED, FETCHED = [], []


def _fetch(size, revision):
    FETCHED.append((size, revision))
    return {"revision": revision or "r1"}


@encoder(version="1", fetch=_fetch)
def hashed(texts: Sequence[str], *, size: int = 128, revision: str | None = None):
    ENCODED.extend(texts)
    vectors = np.zeros((len(texts), size))
    for row, text in enumerate(texts):
        for start in range(len(text) - 3):
            vectors[row, zlib.crc32(text[start : start + 4].lower().encode()) % size] += 1
    return vectors


@dataclass(frozen=True)
class Centroid:
    encoder: Encoder = plugin("hashed")

    def schemes(self):
        return []

    def fit(self, training):
        def centres():
            members = [[k in e.labels for e in training.examples()] for k in range(len(training.sizes))]
            summed = np.array(members) @ training.vectors(self.encoder).astype(float)
            return {"centres": summed / np.maximum(np.linalg.norm(summed, axis=1, keepdims=True), 1)}

        return _Scorer(self.encoder, training, training.cached(centres)["centres"])


@dataclass
class _Scorer:
    encoder: Encoder
    training: object
    centres: np.ndarray

    def score(self, texts):
        return (self.training.encode(self.encoder, texts)[:, None] * self.centres).sum(axis=2)

    def explain(self, texts, category):
        [near] = self.training.nearest(self.encoder, texts, 2)
        return Reasons(base=self.score(texts)[0, category], neighbours=near)
