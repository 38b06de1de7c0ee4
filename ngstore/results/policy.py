"""A store's decision policy, and the results of changing it."""

from dataclasses import dataclass

from ngstore.results.answers import Rule
from ngstore.results.base import Compound, Result, Tabular


@dataclass(frozen=True)
class StoredPolicy(Compound):
    """What limits or overrules the model's answers, as a store or a model file keeps it."""

    #: The least confidence with which a category is answered, for those that have one.
    thresholds: dict[str, float]
    retired: list[str]
    #: The first rule that matches a record decides its answer.
    rules: list[Rule]


@dataclass(frozen=True)
class AddedRule(Result):
    """A new rule, with what the stored documents say about it."""

    revision: int
    dry_run: bool
    rule: Rule
    #: The numbers of labelled documents that it matches, and of those among them that lack its label.
    matches: int
    contradicts: int
    #: The ids of the first few that it contradicts.
    examples: list[str]
    #: How many of its matches an earlier rule decides instead.
    overruled: int


@dataclass(frozen=True)
class ChosenThreshold(Result):
    """The threshold of one category, and what it did to the held-out documents."""

    category: str
    threshold: float
    #: How many of them the model gave this label, and how many of those reach the threshold.
    proposed: int
    answered: int
    #: The share of the answered ones that were right, or None if there is none.
    precision: float | None


@dataclass(frozen=True)
class ChosenThresholds(Tabular):
    """Thresholds that were chosen to reach a precision."""

    _main_table = "categories"

    revision: int
    dry_run: bool
    categories: list[ChosenThreshold]
    #: The number of held-out documents, the share of them that get an answer, and its precision.
    documents: int
    answered: float
    precision: float | None
