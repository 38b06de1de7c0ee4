"""Analyses of one run, and comparisons between runs."""

from dataclasses import dataclass, field

from ngstore.results.runs import CategoryMetrics, Run


@dataclass(frozen=True)
class Reliability:
    """The answers in one bin of confidence: their mean confidence, and the share that were right."""

    confidence: float
    accuracy: float
    documents: int


@dataclass(frozen=True)
class Coverage:
    """With this `min_confidence`: the share of documents answered, and of answers that are right."""

    threshold: float
    coverage: float
    accuracy: float


@dataclass(frozen=True)
class Headline:
    """One of a run's main figures."""

    metric: str
    value: float
    #: The 95% interval.
    low: float
    high: float


@dataclass(frozen=True)
class Confusion:
    """How often one label was given in place of another."""

    expected: str
    #: None where the label was missed and no wrong one was given in its place.
    predicted: str | None
    documents: int


@dataclass(frozen=True)
class Mistake:
    """A test document whose best label is wrong."""

    document: str
    expected: list[str]
    predicted: list[str]
    confidence: float | None
    excerpt: str | None


@dataclass(frozen=True)
class LengthMetrics:
    """Test documents of `shortest` to `longest` characters."""

    shortest: int
    longest: int
    documents: int
    micro_f1: float


@dataclass(frozen=True)
class WordLengthMetrics:
    """Test documents of `shortest` to `longest` words. The bins are of about equal size."""

    shortest: int
    longest: int
    documents: int
    micro_f1: float
    #: Over the folds; for a test file, the figure's standard error.
    deviation: float


@dataclass(frozen=True)
class Slice:
    """The figures of the test documents that have one value for a metadata key, or none."""

    key: str
    value: str | None
    documents: int
    accuracy: float
    micro_f1: float
    macro_f1: float


@dataclass(frozen=True)
class LevelMetrics:
    """The figures when every label is cut to its first `level` parts."""

    level: int
    categories: int
    accuracy: float
    micro_f1: float
    macro_f1: float


@dataclass(frozen=True)
class Report:
    """Everything that is known of one run."""

    run: Run
    headlines: list[Headline]
    #: Over all the folds at once.
    categories: list[CategoryMetrics]
    #: The cells of the confusion matrix off its diagonal, the fullest first.
    confusions: list[Confusion]
    #: The most confident first.
    mistakes: list[Mistake]
    lengths: list[LengthMetrics]
    reliability: list[Reliability]
    coverage: list[Coverage]
    slices: list[Slice] = field(default_factory=list)
    #: Empty unless the store's labels are paths.
    levels: list[LevelMetrics] = field(default_factory=list)
    #: Empty for a run from before words were counted.
    word_lengths: list[WordLengthMetrics] = field(default_factory=list)

    def threshold_for(self, accuracy: float) -> Coverage | None:
        """The `min_confidence` that answers the most documents at this accuracy, if any does."""
        return next((point for point in reversed(self.coverage) if point.accuracy >= accuracy), None)


@dataclass(frozen=True)
class FigureChange:
    """One metric in two runs."""

    metric: str
    a: float
    b: float
    #: b minus a, and its 95% interval.
    difference: float
    low: float
    high: float
    #: Two-sided, from a paired permutation test.
    p_value: float

    @property
    def significant(self) -> bool:
        return self.p_value < 0.05 and (self.low > 0 or self.high < 0)


@dataclass(frozen=True)
class CategoryChange:
    """One category's F1 in two runs."""

    category: str
    support: int
    f1_a: float
    f1_b: float
    difference: float


@dataclass(frozen=True)
class Flip:
    """A document that exactly one of the runs got right."""

    document: str
    change: str
    expected: list[str]
    a: list[str]
    b: list[str]


@dataclass(frozen=True)
class RunComparison:
    """How run `b` differs from run `a`."""

    a: Run
    b: Run
    figures: list[FigureChange]
    #: The largest change first.
    categories: list[CategoryChange]
    flips: list[Flip]


@dataclass(frozen=True)
class Rival:
    """One run against a baseline."""

    run: int
    model: str
    #: The values that tell it from the experiment's other runs.
    point: dict[str, str]
    value: float
    #: Its value less the baseline's, with a 95% interval that is not corrected.
    difference: float
    low: float
    high: float
    p_value: float
    #: By Holm's method, for all the rivals together.
    adjusted_p_value: float


@dataclass(frozen=True)
class BaselineComparison:
    """An experiment's runs against one run, by one metric."""

    baseline: Run
    metric: str
    rivals: list[Rival]
