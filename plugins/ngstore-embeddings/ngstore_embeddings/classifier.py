"""A linear classifier on the documents' stored embedding vectors."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from ngstore.api import Encoder, Floats, Reasons, Scheme, Scores, State, Texts, Training, Vectors, plugin
from ngstore_embeddings import softmax

NEIGHBOURS = 5
#: Vectors that vary less than this are copies of one another.
_LEAST_VARIANCE = 1e-4


@dataclass(frozen=True)
class Embedding:
    """Softmax regression on the vectors of a pretrained encoder."""

    encoder: Encoder = plugin("sentence-transformers")
    cost: float | Literal["auto"] = "auto"

    def __post_init__(self) -> None:
        if self.cost != "auto" and self.cost <= 0:
            raise ValueError("cost must be above 0")

    def schemes(self) -> list[Scheme]:
        return []

    def fit(self, training: Training) -> "EmbeddingScorer":
        return EmbeddingScorer(self.encoder, training, training.cached(lambda: self._solve(training)))

    def _solve(self, training: Training) -> State:
        """Fit the regression, and return its weights and biases. Several labels share a document equally."""
        vectors = _normalised(training.vectors(self.encoder))
        targets = np.zeros((len(vectors), len(training.categories)), np.float32)
        for row, example in enumerate(training.examples()):
            targets[row, list(example.labels)] = 1 / len(example.labels)
        cost = _automatic_cost(vectors, targets.shape[1]) if self.cost == "auto" else self.cost
        weights, biases = softmax.fit(vectors, targets, cost)
        return {"weights": weights, "biases": biases}


class EmbeddingScorer:
    """A scorer that encodes texts and applies the fitted regression."""

    def __init__(self, encoder: Encoder, training: Training, state: Any) -> None:
        self._encoder, self._training, self._state = encoder, training, state
        self._directions = _normalised(state["weights"].T)

    def score(self, texts: Texts) -> Scores:
        """Return the logits, centred on 0 for each text."""
        vectors = _normalised(self._training.encode(self._encoder, texts))
        logits: Floats = vectors @ self._state["weights"] + self._state["biases"]
        # A low cosine with every category's weights tells calibration that the text may be off topic.
        best_cosine = (vectors @ self._directions.T).max(axis=1).clip(1e-3)
        has_text = np.array([bool(text.strip()) for text in texts], bool)
        return Scores(logits - logits.mean(axis=1, keepdims=True), has_text, strength=best_cosine)

    def explain(self, texts: Texts, category: int) -> Reasons:
        """Return the score with the nearest training documents, since it has no parts by n-gram."""
        [neighbours] = self._training.nearest(self._encoder, texts, NEIGHBOURS)
        return Reasons(base=float(self.score(texts).values[0, category]), neighbours=neighbours)


def _automatic_cost(vectors: Vectors, categories: int) -> float:
    """Return a cost with which the fit does not depend on how close together an encoder's vectors lie.

    Dividing the cost by the total variance is the same as scaling the vectors to a total variance of 1.
    """
    # The more categories there are, the larger the weights must be to tell them apart.
    cost = min(max(0.4 * categories, 2), 30)
    return cost / max(float(vectors.var(axis=0, dtype=np.float64).sum()), _LEAST_VARIANCE)


def _normalised(vectors: Vectors) -> Vectors:
    """Scale each vector to unit length. A vector of zeros stays as it is."""
    return np.asarray(vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-12))
