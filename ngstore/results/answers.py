"""A model's answers."""

from dataclasses import dataclass
from typing import Any, Literal

Abstention = Literal["empty", "unknown script", "no evidence", "low confidence"]


@dataclass(frozen=True)
class Score:
    """One category's score for a text."""

    label: str
    #: Higher is better. The scale depends on the classifier.
    score: float
    #: The probability that this label is right, or None if the model is not calibrated.
    confidence: float | None


@dataclass(frozen=True)
class Rule:
    """A phrase, or a column's value, that decides the answer whatever the model thinks."""

    id: int
    #: With a `column`, this is a value of that column.
    phrase: str
    label: str
    column: str | None = None

    def __str__(self) -> str:
        condition = f"{self.column} is" if self.column else "the text says"
        return f'rule {self.id}: {condition} "{self.phrase}"'


@dataclass(frozen=True)
class Prediction:
    """The answer for one text."""

    id: str | None
    #: The best label, or None if the model abstains.
    label: str | None
    #: Every label that was given. There can be several with `decision=threshold`, or on a tie.
    labels: list[str]
    #: The probability that the best label is right, or None if the model is not calibrated.
    confidence: float | None
    #: The highest-scoring categories, best first.
    scores: list[Score]
    model: str
    revision: int
    #: The reason why there is no label, if the model abstains.
    abstained: Abstention | None = None
    #: The stored documents that the answer is based on, for classifiers such as `knn` that name them.
    neighbours: list[dict[str, Any]] | None = None
    #: The best category, even if `min_confidence` withheld it or replaced it with its parent.
    best_guess: str | None = None
    #: The rule that decided the answer, if one did. The confidence is then 1, and `scores` are the model's.
    rule: Rule | None = None
