"""The report on one run, which is computed from the run's stored rows."""

from bisect import bisect_left
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain
from statistics import stdev

from ngstore.core import taxonomy
from ngstore.core.documents import Document, digest, excerpt, label_key
from ngstore.evaluation import confidence, confusions, intervals, metrics
from ngstore.readers.mapping import separator_of
from ngstore.results import (
    Headline,
    LengthMetrics,
    LevelMetrics,
    Mistake,
    Report,
    WordLengthMetrics,
)
from ngstore.storage.backends.base import Transaction
from ngstore.storage.tables import runs
from ngstore.storage.tables.documents import with_hashes
from ngstore.storage.tables.runs import Outcome, Verdict

MISTAKES = 50
#: The maximum number of bins by length in words, and the smallest bin size to aim for.
_WORD_BINS, _SMALLEST_BIN = 10, 20


def _most_confident_mistakes(outcomes: Sequence[Outcome]) -> list[Outcome]:
    """Return the wrong answers with the highest confidence, listing each document once."""
    wrong = [outcome for outcome in outcomes if outcome.label is not None and not outcome.correct]
    once: dict[tuple[str, str], Outcome] = {}
    for outcome in sorted(wrong, key=lambda outcome: -(outcome.confidence or 0)):
        once.setdefault((outcome.document, outcome.hash), outcome)
    return list(once.values())[:MISTAKES]


def report(transaction: Transaction, which: int | str | None, texts: Iterable[Document]) -> Report:
    """Build the report on the run with this number or name, or on the latest run.

    A run stores no text, so the excerpts of its mistakes come from the stored documents or from `texts`.
    """
    run = runs.find(transaction, which)
    outcomes = runs.outcomes(transaction, run)
    worst = _most_confident_mistakes(outcomes)
    wanted = {outcome.hash for outcome in worst}
    known = chain((d.text for d in with_hashes(transaction, sorted(wanted))), (d.text for d in texts))
    excerpts = {key: excerpt(text) for text in known if (key := digest(text)) in wanted}
    mistakes = [
        Mistake(x.document, sorted(x.expected), sorted(x.predicted), x.confidence, excerpts.get(x.hash))
        for x in worst
    ]
    separator = separator_of(transaction.state.mapping)
    return Report(
        run,
        [Headline(name, e.value, *e.interval()) for name, e in intervals.estimates(outcomes).items()],
        metrics.by_category(outcomes),
        confusions.counted(outcomes),
        mistakes,
        _by_length(outcomes),
        confidence.reliability(outcomes),
        confidence.coverage(outcomes),
        runs.slices(transaction, run),
        _by_level(outcomes, separator) if separator else [],
        _by_words(outcomes),
        runs.periods(transaction, run),
    )


def _by_level(outcomes: Sequence[Outcome], separator: str) -> list[LevelMetrics]:
    """Return the metrics at each level of a label hierarchy, with the labels cut to that depth."""
    names = {verdict.category for outcome in outcomes for verdict in outcome.verdicts}
    levels = []
    for level in range(1, max(len(taxonomy.ancestors(name, separator)) for name in names) + 1):
        cut = {name: label_key(taxonomy.at_level(name, level, separator)) for name in names}
        coarser = [_with_renamed_categories(outcome, cut) for outcome in outcomes]
        levels.append(LevelMetrics(level, len(set(cut.values())), *metrics.figures(coarser)))
    return levels


def _with_renamed_categories(outcome: Outcome, names: Mapping[str, str]) -> Outcome:
    """Return the outcome with its expected and predicted categories mapped through `names`."""
    expected, predicted = ({names[name] for name in side} for side in (outcome.expected, outcome.predicted))
    verdicts = [
        Verdict(name, name in expected, name in predicted, None, None) for name in expected | predicted
    ]
    return outcome._replace(verdicts=verdicts)


def _by_length(outcomes: Sequence[Outcome]) -> list[LengthMetrics]:
    """Return micro-F1 for bands of length in characters, each twice as wide as the one before."""
    bands: dict[int, list[Outcome]] = {}
    for outcome in outcomes:
        bands.setdefault(outcome.length.bit_length(), []).append(outcome)
    return [
        LengthMetrics(2**bits // 2, 2**bits - 1, len(members), metrics.micro_f1(members))
        for bits, members in sorted(bands.items())
    ]


def _by_words(outcomes: Sequence[Outcome]) -> list[WordLengthMetrics]:
    """Return micro-F1 for bins of about equal size by the number of words.

    Documents of equal length stay in one bin, so the sizes differ where many are equally long.
    """
    lengths = sorted(outcome.words for outcome in outcomes if outcome.words is not None)
    if not lengths:
        return []
    count = min(max(len(lengths) // metrics.repeats_in(outcomes) // _SMALLEST_BIN, 1), _WORD_BINS)
    bins: dict[int, list[Outcome]] = {}
    for outcome in sorted(outcomes, key=lambda outcome: outcome.words or 0):
        bins.setdefault(bisect_left(lengths, outcome.words or 0) * count // len(lengths), []).append(outcome)
    return [
        WordLengthMetrics(x[0].words or 0, x[-1].words or 0, len(x), metrics.micro_f1(x), _micro_f1_sd(x))
        for x in bins.values()
    ]


def _micro_f1_sd(outcomes: Sequence[Outcome]) -> float:
    """Return micro-F1's standard deviation over the folds, or its standard error if there is one fold."""
    if len(folds := {outcome.fold for outcome in outcomes}) > 1:
        return stdev(metrics.micro_f1([x for x in outcomes if x.fold == fold]) for fold in sorted(folds))
    return intervals.estimates(outcomes)["micro_f1"].standard_error
