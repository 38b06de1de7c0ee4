"""Stored documents whose labels the rest of the corpus disagrees with."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ngstore.prediction.calibration.held_out import HeldOut, held_out
from ngstore.prediction.predictor import Predictor
from ngstore.progress import task

_EXCERPT = 200


@dataclass(frozen=True)
class Suspect:
    id: str
    #: The label that is suggested instead.
    label: str
    current_labels: list[str]
    #: That the suggestion is right.
    confidence: float | None
    #: From 0 to 1: how far its own label is behind, against both the scores' range and their size.
    suspicion: float
    excerpt: str


def audit(predictor: Predictor) -> list[Suspect]:
    """Every document whose best label, when it is held out, is none of its own; most suspect first."""
    examples, suspects = predictor.source.examples(), list[Suspect]()
    with task("Auditing", len(examples)) as advance:
        for part in held_out(predictor.fitted, predictor.source, examples):
            suspects += _suspects(predictor, part)
            advance(len(part.examples))
    return sorted(
        suspects, key=lambda suspect: (-round(suspect.suspicion, 9), -(suspect.confidence or 0), suspect.id)
    )


def _suspects(predictor: Predictor, part: HeldOut) -> Iterator[Suspect]:
    source, calibration, scores = predictor.source, predictor.calibration, part.ranking.scores
    best, own = scores[:, 0], np.where(part.truth, scores, scores[:, -1:]).max(axis=1)
    suspicion = (best - own) ** 2 / np.maximum((best - scores[:, -1]) * (np.abs(best) + np.abs(own)), 1e-24)
    confidences = (
        calibration.confidences(part.ranking, source.sizes, exclusive=False) if calibration else None
    )
    for row in np.flatnonzero(suspicion > 0).tolist():
        example = part.examples[row]
        if source.sizes[list(example.labels)].max() > 1:  # nothing can vouch for a category's only document
            yield Suspect(
                example.id,
                source.categories[part.ranking.categories[row, 0]],
                [source.categories[label] for label in example.labels],
                None if confidences is None else float(confidences[row, 0]),
                float(suspicion[row]),
                excerpt(example.text),
            )


def excerpt(text: str) -> str:
    words = " ".join(text[: 10 * _EXCERPT].split())
    return words if len(words) <= _EXCERPT else words[: _EXCERPT - 1] + "…"
