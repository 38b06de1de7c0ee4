"""Stored evaluations, sweeps and tunings."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ngstore.results.base import Result, Tabular


@dataclass(frozen=True, kw_only=True)
class Run(Result):
    """One stored evaluation. With folds, its metrics are computed from all the folds' answers together."""

    key_fields = ("id", "name", "model", "point", "documents", "accuracy", "micro_f1", "macro_f1")

    id: int = 0
    name: str | None = None
    created_at: str = ""
    #: The model's shortest spec, which leaves out the options that have their default values.
    model: str
    #: The model's spec with every option written out.
    spec: str
    classifier: str
    #: The values that the options had after fitting. For example, `length=auto` is a number here.
    options: Mapping[str, Any]
    decision: str | None
    revision: int
    documents: int
    accuracy: float
    micro_f1: float
    macro_f1: float
    #: The sample standard deviations and the means of the per-fold metrics. They are None without folds.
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
    #: The number of test texts that the model was also trained on.
    seen_in_training: int
    #: The test labels that the training documents lack.
    unknown_labels: Sequence[str]
    versions: Mapping[str, Any]
    fit_seconds: float
    score_seconds: float
    experiment: int | None = None
    #: This run's values for the options that its sweep varied.
    point: Mapping[str, str] | None = None
    #: Two runs with the same fingerprint must give the same result, so a resumed sweep can skip one.
    fingerprint: str = ""
    repeats: int = 1
    group_by: str | None = None
    #: The conditions `where` and `test_where`, without any literal that could identify a person.
    selection: str | None = None
    test_selection: str | None = None
    #: For a replay, the number of documents in a step, and where they came from: "store" or "input".
    replay: int | None = None
    replayed: str | None = None
    #: The mean confidence of the best labels, in which an abstention counts as 0.
    mean_confidence: float | None = None
    #: "random" if the test documents are the store's random sample, which leaves out the hard texts that the
    #: inbox picked. "selective" if many are such texts, so that the metrics are too low. Otherwise None.
    sampling: str | None = None
    #: What the policy that applied to the answers held, as in "3 thresholds, 1 rule", or None.
    policy: str | None = None

    @property
    def tests_stored_documents(self) -> bool:
        """Whether the test documents came from the store, and not from a file or a program."""
        return bool(self.folds or self.test_selection) or self.replayed == "store"

    @property
    def ranking_key(self) -> tuple[float, float]:
        """The key for ranking runs: micro-F1, with ties broken by macro-F1."""
        return self.micro_f1, self.macro_f1


@dataclass(frozen=True)
class Experiment(Tabular):
    """The runs of one sweep or tuning."""

    _main_table = "runs"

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
        """Whether the best run's metrics are biased upwards, because its own test file selected it."""
        best = self.best
        is_later_half = best.replayed == "store" and not best.test_selection
        return len(self.runs) > 1 and best.folds is None and not is_later_half


@dataclass(frozen=True)
class CategoryMetrics(Result):
    """The precision, recall and F1 of one category."""

    category: str
    #: The number of test documents that have this label.
    support: int
    precision: float
    recall: float
    f1: float


@dataclass(frozen=True)
class CurvePoint(Result):
    """The accuracy of a model that has learnt only the first labels, with its 95% interval."""

    labels: int
    accuracy: float
    low: float
    high: float


@dataclass(frozen=True)
class LearningCurve(Tabular):
    """How the accuracy on the store's random sample has grown with the number of labels."""

    _main_table = "points"

    #: The last point is for all the labels. There is none if the sample is too small.
    points: list[CurvePoint]
    #: The number of documents in the sample, and how many more it needs for a figure.
    tested: int
    lacking: int
    #: What the later half of the labels added to the accuracy, or None if that cannot be measured.
    gain: float | None
    #: Whether that gain is small enough, and certain enough, to say that more labels have stopped helping.
    levelled: bool
    #: What all this means, in a sentence or two.
    summary: str


@dataclass(frozen=True)
class Tuning(Tabular):
    """The result of a search for a better default model."""

    _main_table = "runs"

    #: The default model before the search.
    previous: str
    #: The default model after it.
    model: str
    changed: bool
    #: The best of the other models that were tried.
    challenger: str | None
    #: The challenger's micro-F1 minus the previous model's. `low` and `high` bound its 95% interval.
    gain: float
    low: float
    high: float
    #: The n-gram schemes that each update now has to count.
    schemes: list[str]
    #: How long the first answer after an update now takes.
    first_answer_seconds: float
    experiment: int
    #: The runs of the search, starting with the previous model's.
    runs: list[Run]
