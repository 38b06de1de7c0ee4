"""A model's answers, their explanations, and the texts that it suggests for review."""

from dataclasses import dataclass, field
from typing import Any, Literal

Abstention = Literal["empty", "unknown script", "no evidence", "low confidence"]


@dataclass(frozen=True)
class Score:
    """One category's score for a text."""

    label: str
    #: Higher is better.
    score: float
    confidence: float | None


@dataclass(frozen=True)
class Prediction:
    """The answer for one text."""

    id: str | None
    #: The best label, or None when it abstains.
    label: str | None
    labels: list[str]
    #: The probability that the best label is right. None if it cannot be known.
    confidence: float | None
    scores: list[Score]
    model: str
    revision: int
    #: Why there is no label.
    abstained: Abstention | None = None
    #: The stored documents that the answer rests on, where the classifier names them.
    neighbours: list[dict[str, Any]] | None = None
    #: The best category, also where `min_confidence` withheld it or gave its parent instead.
    best_guess: str | None = None


@dataclass(frozen=True)
class Waiting:
    """A text in the inbox."""

    id: str
    suggestion: str | None
    confidence: float | None
    #: How far the suggestion's score is above the runner-up's.
    lead: float | None
    text: str
    metadata: dict[str, Any] | None


@dataclass(frozen=True)
class Contribution:
    """One n-gram's part in the scores of the label and of the runner-up."""

    unit: str
    n: int
    ngram: str
    #: Its occurrences in the text.
    count: int
    contribution: float
    runner_up_contribution: float
    #: Above 0, it speaks for the label; below, for the runner-up.
    difference: float


@dataclass(frozen=True)
class Span:
    """A word of the text, with its share of the differences of the n-grams that it is in."""

    text: str
    weight: float


@dataclass(frozen=True)
class Similar:
    """A stored document that is like a text. The higher its score, the more so."""

    id: str
    score: float
    labels: list[str]
    excerpt: str


@dataclass(frozen=True)
class Explanation:
    """`score` is `base` plus all the contributions, and likewise for the runner-up."""

    label: str
    confidence: float | None
    score: float
    base: float
    runner_up: str
    runner_up_score: float
    runner_up_base: float
    #: From the strongest for the label to the strongest against it.
    contributions: list[Contribution]
    #: Joined, they are the text.
    spans: list[Span]
    model: str
    revision: int
    #: The stored documents that are most like the text, where the classifier names them.
    neighbours: list[Similar] = field(default_factory=list)


@dataclass(frozen=True)
class Suspect:
    """A stored document whose label is probably wrong."""

    id: str
    #: The label that is suggested instead.
    label: str
    current_labels: list[str]
    #: That the suggestion is right.
    confidence: float | None
    #: From 0 to 1: how far its own label is behind, against both the scores' range and their size.
    suspicion: float
    excerpt: str
    #: The same for a whole list. By it `relabel_from` knows a list that nobody has edited.
    sheet: str = ""
    text: str = ""
    metadata: dict[str, Any] | None = None
