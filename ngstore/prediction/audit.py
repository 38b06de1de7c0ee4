"""Stored documents whose labels the rest of the corpus disagrees with."""

from dataclasses import dataclass

import numpy as np

from ngstore.prediction.calibration import rank
from ngstore.prediction.held_out import held_out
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
    #: How far its own best label is behind the suggestion: 0 if level, 1 if it scores lowest of all.
    suspicion: float
    excerpt: str


def audit(predictor: Predictor) -> list[Suspect]:
    """Every document whose best label, when it is held out, is none of its own; most suspect first."""
    source, calibration = predictor.source, predictor.calibration
    examples, suspects = source.examples(), []
    with task("Auditing", len(examples)) as advance:
        for part in held_out(predictor.fitted, source, examples):
            order = rank(part.scores, part.sizes)
            ranked = np.take_along_axis(part.scores, order, 1)
            own = np.where(part.truth, part.scores, ranked[:, -1:]).max(axis=1)
            suspicion = (ranked[:, 0] - own) / np.maximum(ranked[:, 0] - ranked[:, -1], 1e-12)
            confidences = None
            if calibration:
                lengths = np.array([len(example.text) for example in part.examples], np.int64)
                confidences = calibration.confidences(ranked, part.sizes[order], lengths, exclusive=False)
            for row in np.flatnonzero(suspicion > 0).tolist():
                example = part.examples[row]
                # Nothing can vouch for the only document of a category.
                if source.sizes[list(example.labels)].max() > 1:
                    suspects.append(
                        Suspect(
                            example.id,
                            part.categories[order[row, 0]],
                            [source.categories[label] for label in example.labels],
                            None if confidences is None else float(confidences[row, 0]),
                            float(suspicion[row]),
                            excerpt(example.text),
                        )
                    )
            advance(len(part.examples))
    return sorted(suspects, key=lambda s: (-round(s.suspicion * (s.confidence or 1), 9), s.id))


def excerpt(text: str) -> str:
    words = " ".join(text[: 10 * _EXCERPT].split())
    return words if len(words) <= _EXCERPT else words[: _EXCERPT - 1] + "…"
