"""The explanations of answers, and the texts that a model suggests for review."""

from dataclasses import dataclass, field
from typing import Any, Literal

from ngstore.results.answers import Abstention, Rule
from ngstore.results.base import Compound, Result


@dataclass(frozen=True)
class Waiting(Result):
    """A text in the inbox, with the label that the model suggests for it."""

    id: str
    suggestion: str | None
    confidence: float | None
    #: How far the suggestion's score is above the runner-up's.
    lead: float | None
    text: str
    metadata: dict[str, Any] | None
    #: Whether it was drawn at random, to measure the model on, and not for being useful.
    at_random: bool = False


@dataclass(frozen=True)
class Held(Result):
    """The waiting texts that one labeller holds."""

    ids: list[str]
    #: How many waiting texts are kept from this labeller, because others hold them or a copy of them.
    by_others: int


@dataclass(frozen=True)
class Contribution(Result):
    """How much one n-gram, or a column's value, adds to the scores of the best label and the runner-up."""

    unit: str
    n: int
    ngram: str
    #: How many times the n-gram occurs in the text.
    count: int
    contribution: float
    runner_up_contribution: float
    #: The first contribution minus the second. It is positive if the n-gram favours the best label.
    difference: float
    #: The feature column whose value `ngram` is, or None for an n-gram of the text.
    column: str | None = None


@dataclass(frozen=True)
class Subtotal(Result):
    """The sum of the contributions of one part of a record."""

    #: It is `own` for the writer's own words, and `quoted` for quoted text and signatures. A text that has
    #: none of those, or that the classifier does not split, is one part, `text`.
    part: Literal["text", "own", "quoted", "column"]
    contribution: float
    runner_up_contribution: float
    difference: float
    #: For a feature column, its name and the record's values in it.
    column: str | None = None
    values: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Span(Result):
    """A piece of an explained text, usually a word, with a weight for highlighting it."""

    text: str
    #: Its share of the `difference` of every n-gram that overlaps it.
    weight: float
    #: Whether the classifier took it for quoted text or a signature, and not for the writer's own words.
    quoted: bool = False


@dataclass(frozen=True)
class Similar(Result):
    """A stored document that is similar to a text. A higher score means that it is more similar."""

    id: str
    score: float
    labels: list[str]
    excerpt: str


@dataclass(frozen=True)
class Explanation(Compound):
    """The reasons why a text got its label rather than the runner-up.

    `score` equals `base` plus all the contributions, and the same holds for the runner-up.
    """

    label: str
    confidence: float | None
    score: float
    #: The part of the score that does not come from an n-gram, such as the category's prior.
    base: float
    runner_up: str
    runner_up_score: float
    runner_up_base: float
    #: They are sorted from the strongest evidence for the label to the strongest evidence against it.
    contributions: list[Contribution]
    #: Joining the spans gives the whole text.
    spans: list[Span]
    model: str
    revision: int
    #: The stored documents that are most similar to the text, if the classifier names them.
    neighbours: list[Similar] = field(default_factory=list)
    #: The contributions added up for each part of the text, and for each feature column that has a value.
    subtotals: list[Subtotal] = field(default_factory=list)
    #: The rule that gave the label, if one did. The rest then says what the model makes of that label.
    rule: Rule | None = None


@dataclass(frozen=True)
class Reason(Result):
    """An n-gram or a feature column that counted for a saved answer, or against it."""

    #: The n-gram, or None for a column, whose value is not repeated here.
    ngram: str | None
    column: str | None
    #: What it added to the best guess's score, minus what it added to the runner-up's.
    difference: float


@dataclass(frozen=True)
class SavedAnswer(Compound):
    """A saved answer, with the reasons from the time when it was given. Categories have today's names."""

    id: str
    created_at: str
    labels: list[str]
    confidence: float | None
    abstained: Abstention | None
    best_guess: str | None
    runner_up: str | None
    model: str
    revision: int
    #: The id of the rule that decided it, if one did, and that rule unless it has been removed.
    rule_id: int | None
    rule: Rule | None
    #: The strongest few, from the evidence for the best guess to that against it. They are empty if
    #: the model gave none, and None if they were erased with the text or were never weighed.
    reasons: list[Reason] | None


@dataclass(frozen=True)
class Suspect(Result):
    """A stored document whose label is probably wrong."""

    id: str
    #: The label that is suggested instead.
    label: str
    current_labels: list[str]
    #: The probability that the suggested label is right.
    confidence: float | None
    #: How far its current label scores below the suggestion, from 0 to 1. docs/answers.md has the formula.
    suspicion: float
    excerpt: str
    #: A checksum of the whole audit, by which `relabel_from` detects a sheet that nobody has edited.
    sheet: str = ""
    text: str = ""
    metadata: dict[str, Any] | None = None
