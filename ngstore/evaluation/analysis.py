"""Everything that a report says about one run, from its stored rows alone."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from ngstore.evaluation import confidence, intervals, metrics
from ngstore.evaluation.confidence import Coverage, Reliability
from ngstore.storage.tables.runs import CategoryMetrics, Outcome, Run

MISTAKES = 50


@dataclass(frozen=True)
class Headline:
    metric: str
    value: float
    #: The 95% interval.
    low: float
    high: float


@dataclass(frozen=True)
class Confusion:
    expected: str
    #: None where the label was missed and no wrong one was given in its place.
    predicted: str | None
    documents: int


@dataclass(frozen=True)
class Mistake:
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
class Report:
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

    def threshold_for(self, accuracy: float) -> Coverage | None:
        """The `min_confidence` that answers the most documents at this accuracy, if any does."""
        return next((point for point in reversed(self.coverage) if point.accuracy >= accuracy), None)


def worst(outcomes: Sequence[Outcome]) -> list[Outcome]:
    wrong = [outcome for outcome in outcomes if outcome.label is not None and not outcome.correct]
    return sorted(wrong, key=lambda outcome: -(outcome.confidence or 0))[:MISTAKES]


def analyse(run: Run, outcomes: Sequence[Outcome], excerpts: Mapping[str, str]) -> Report:
    """`excerpts` are by the hash of the text."""
    return Report(
        run,
        [Headline(name, e.value, *e.interval()) for name, e in intervals.estimates(outcomes).items()],
        metrics.by_category(outcomes),
        _confusions(outcomes),
        [
            Mistake(o.document, sorted(o.expected), sorted(o.predicted), o.confidence, excerpts.get(o.hash))
            for o in worst(outcomes)
        ],
        _by_length(outcomes),
        confidence.reliability(outcomes),
        confidence.coverage(outcomes),
    )


def _confusions(outcomes: Sequence[Outcome]) -> list[Confusion]:
    pairs: Counter[tuple[str, str | None]] = Counter()
    for outcome in outcomes:
        wrong: Sequence[str | None] = sorted(outcome.predicted - outcome.expected)
        pairs.update(
            (missed, given) for missed in outcome.expected - outcome.predicted for given in wrong or [None]
        )
    ordered = sorted(pairs, key=lambda pair: (-pairs[pair], pair[0], pair[1] or ""))
    return [Confusion(*pair, pairs[pair]) for pair in ordered]


def _by_length(outcomes: Sequence[Outcome]) -> list[LengthMetrics]:
    bands: dict[int, list[Outcome]] = {}
    for outcome in outcomes:
        bands.setdefault(outcome.length.bit_length(), []).append(outcome)
    return [
        LengthMetrics(2**bits // 2, 2**bits - 1, len(members), metrics.micro_f1(members))
        for bits, members in sorted(bands.items())
    ]
