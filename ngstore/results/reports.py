"""Analyses of one run, and comparisons between runs."""

from dataclasses import dataclass, field

from ngstore.results.base import Result, Tabular
from ngstore.results.gate import CategoryChange
from ngstore.results.runs import CategoryMetrics, Run


@dataclass(frozen=True)
class Reliability(Result):
    """One bin of a reliability diagram: the mean confidence of its answers, and their accuracy."""

    confidence: float
    accuracy: float
    documents: int


@dataclass(frozen=True)
class Coverage(Result):
    """The share of documents that are answered, and their accuracy, if `min_confidence` is `threshold`."""

    threshold: float
    coverage: float
    accuracy: float


@dataclass(frozen=True)
class Headline(Result):
    """One of a run's main metrics, such as accuracy."""

    metric: str
    value: float
    #: The bounds of its 95% confidence interval.
    low: float
    high: float


@dataclass(frozen=True)
class Confusion(Result):
    """How often one label was given in place of another."""

    expected: str
    #: None if the expected label was missed and no wrong label was given instead.
    predicted: str | None
    documents: int


@dataclass(frozen=True)
class ConfusedText(Result):
    """A test document of one confused pair."""

    id: str
    #: The pair's categories under the names that they have now.
    expected: str
    predicted: str | None
    confidence: float | None
    #: Its labels now, and whether a person has confirmed or changed them.
    current_labels: list[str]
    reviewed: bool
    #: None if the store does not have this text under this id.
    text: str | None


@dataclass(frozen=True)
class Mistake(Result):
    """A test document whose best label is wrong."""

    document: str
    expected: list[str]
    predicted: list[str]
    confidence: float | None
    excerpt: str | None


@dataclass(frozen=True)
class LengthMetrics(Result):
    """The micro-F1 of the test documents that are from `shortest` to `longest` characters long."""

    shortest: int
    longest: int
    documents: int
    micro_f1: float


@dataclass(frozen=True)
class WordLengthMetrics(Result):
    """The micro-F1 of the test documents that are from `shortest` to `longest` words long.

    The bins are chosen to hold about the same number of documents.
    """

    shortest: int
    longest: int
    documents: int
    micro_f1: float
    #: The standard deviation of the micro-F1 over the folds, or its standard error for a test file.
    deviation: float


@dataclass(frozen=True)
class Slice(Result):
    """The metrics of the test documents that have one value for a metadata key."""

    key: str
    #: None stands for the documents that lack the key.
    value: str | None
    documents: int
    accuracy: float
    micro_f1: float
    macro_f1: float


@dataclass(frozen=True)
class Period(Result):
    """The metrics of some consecutive steps of a replay. The steps are numbered from 1."""

    first_step: int
    last_step: int
    #: The days of its earliest and its latest document, in UTC. They are None if no document has a time.
    first_day: str | None
    last_day: str | None
    documents: int
    accuracy: float
    mean_confidence: float | None
    #: The mean confidence minus the share of the best labels that are right.
    overconfidence: float | None

    @property
    def steps(self) -> str:
        """The range of its steps, as in "4 to 6"."""
        return (
            f"{self.first_step}"
            if self.first_step == self.last_step
            else f"{self.first_step} to {self.last_step}"
        )


@dataclass(frozen=True)
class LevelMetrics(Result):
    """The metrics at one level of a taxonomy, with every label cut to its first `level` parts."""

    level: int
    categories: int
    accuracy: float
    micro_f1: float
    macro_f1: float


@dataclass(frozen=True)
class Report(Tabular):
    """The full analysis of one run."""

    _main_table = "categories"

    run: Run
    headlines: list[Headline]
    #: The metrics of each category, computed from the answers of all the folds together.
    categories: list[CategoryMetrics]
    #: The off-diagonal cells of the confusion matrix, largest first.
    confusions: list[Confusion]
    #: The wrong answers, most confident first.
    mistakes: list[Mistake]
    lengths: list[LengthMetrics]
    reliability: list[Reliability]
    coverage: list[Coverage]
    slices: list[Slice] = field(default_factory=list)
    #: This is empty unless the store's labels are paths.
    levels: list[LevelMetrics] = field(default_factory=list)
    #: This is empty for a run from an earlier release that did not record lengths in words.
    word_lengths: list[WordLengthMetrics] = field(default_factory=list)
    #: This is empty unless the run is a replay.
    periods: list[Period] = field(default_factory=list)

    def threshold_for(self, accuracy: float) -> Coverage | None:
        """Return the threshold that answers the most documents with at least this accuracy, or None."""
        return next((point for point in reversed(self.coverage) if point.accuracy >= accuracy), None)


@dataclass(frozen=True)
class FigureChange(Result):
    """The values of one metric in two runs, with a significance test of their difference."""

    metric: str
    a: float
    b: float
    #: The difference is `b` minus `a`. `low` and `high` bound its 95% confidence interval.
    difference: float
    low: float
    high: float
    #: The two-sided p-value of a paired permutation test.
    p_value: float

    @property
    def significant(self) -> bool:
        """Whether the p-value is below 0.05 and the confidence interval excludes 0."""
        return self.p_value < 0.05 and (self.low > 0 or self.high < 0)


@dataclass(frozen=True)
class Flip(Result):
    """A document that exactly one of the runs got right."""

    document: str
    #: "fixed" if only run `b` got it right, or "broken" if only run `a` did.
    change: str
    expected: list[str]
    a: list[str]
    b: list[str]


@dataclass(frozen=True)
class RunComparison(Tabular):
    """How run `b` differs from run `a`."""

    _main_table = "figures"

    a: Run
    b: Run
    figures: list[FigureChange]
    #: They are sorted with the largest change first.
    categories: list[CategoryChange]
    flips: list[Flip]
    #: "worse" if a metric of `b` is significantly lower or a category has collapsed. Otherwise it is "better"
    #: if one is significantly higher, or else "within noise".
    verdict: str
    #: The categories that have lost a third of their F1, and more than noise explains.
    collapsed: list[str]


@dataclass(frozen=True)
class Rival(Result):
    """The comparison of one run of an experiment with the baseline."""

    run: int
    model: str
    #: This run's values for the options that the experiment varied.
    point: dict[str, str]
    value: float
    #: Its value minus the baseline's. The 95% interval is not corrected for multiple comparisons.
    difference: float
    low: float
    high: float
    p_value: float
    #: The p-value after Holm's correction for the number of runs that were compared.
    adjusted_p_value: float


@dataclass(frozen=True)
class BaselineComparison(Tabular):
    """The comparison of every run of an experiment with a baseline run, on one metric."""

    _main_table = "rivals"

    baseline: Run
    metric: str
    rivals: list[Rival]
