"""Stored evaluations, sweeps and tunings."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True, kw_only=True)
class Run:
    """One evaluation. Its figures are those of all the answers together, with or without folds."""

    id: int = 0
    name: str | None = None
    created_at: str = ""
    model: str
    #: With every option.
    spec: str
    classifier: str
    #: As resolved: `length=auto` has become a number here.
    options: Mapping[str, Any]
    decision: str | None
    revision: int
    documents: int
    accuracy: float
    micro_f1: float
    macro_f1: float
    #: With folds: the sample standard deviation and the mean of the folds' own figures.
    accuracy_sd: float | None = None
    micro_f1_sd: float | None = None
    macro_f1_sd: float | None = None
    accuracy_mean: float | None = None
    micro_f1_mean: float | None = None
    macro_f1_mean: float | None = None
    calibration_error: float | None
    folds: int | None
    seed: int
    #: The share of the training documents that was used.
    fraction: float
    source: str | None
    #: A fingerprint of the test documents and their labels.
    data: str
    #: How many test texts the model was also trained on.
    seen_in_training: int
    unknown_labels: Sequence[str]
    versions: Mapping[str, Any]
    fit_seconds: float
    score_seconds: float
    experiment: int | None = None
    #: The values that its sweep varied.
    point: Mapping[str, str] | None = None
    #: Equal for two runs that must give the same result.
    fingerprint: str = ""
    repeats: int = 1
    group_by: str | None = None
    #: The conditions `where` and `test_where`, without the values that might be someone's name.
    selection: str | None = None
    test_selection: str | None = None

    @property
    def ranking_key(self) -> tuple[float, float]:
        """What runs are ranked by. Higher is better."""
        return self.micro_f1, self.macro_f1


@dataclass(frozen=True)
class Experiment:
    """The runs of one sweep or tuning."""

    id: int
    name: str | None
    created_at: str
    grid: str
    runs: Sequence[Run]

    @property
    def best(self) -> Run:
        return max(self.runs, key=lambda run: run.ranking_key)

    @property
    def optimistic(self) -> bool:
        """Whether the best was chosen on the very test file that its figures come from."""
        return len(self.runs) > 1 and self.best.folds is None


@dataclass(frozen=True)
class CategoryMetrics:
    """`support` is the number of test documents that have the label."""

    category: str
    support: int
    precision: float
    recall: float
    f1: float


@dataclass(frozen=True)
class Tuning:
    """What a search for a better default model found."""

    #: The default model before and after.
    previous: str
    model: str
    changed: bool
    #: The best other model, its micro-F1 less the previous one's, and the 95% interval of that.
    challenger: str | None
    gain: float
    low: float
    high: float
    #: What an update costs now: the schemes to count, and the wait for the first answer after it.
    schemes: list[str]
    first_answer_seconds: float
    experiment: int
    #: The previous model's first.
    runs: list[Run]
