"""Everything that a report says about one run, from its stored rows alone."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain
from statistics import stdev

from ngstore.core import taxonomy
from ngstore.core.documents import Document, digest, excerpt, label_key
from ngstore.evaluation import confidence, intervals, metrics
from ngstore.readers.mapping import separator_of
from ngstore.results import (
    Confusion,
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
#: There are at most this many bins of lengths in words, and none is planned smaller than this.
_WORD_BINS, _SMALLEST_BIN = 10, 20


def _worst(outcomes: Sequence[Outcome]) -> list[Outcome]:
    wrong = [outcome for outcome in outcomes if outcome.label is not None and not outcome.correct]
    once: dict[tuple[str, str], Outcome] = {}
    for outcome in sorted(wrong, key=lambda outcome: -(outcome.confidence or 0)):
        once.setdefault((outcome.document, outcome.hash), outcome)
    return list(once.values())[:MISTAKES]


def report(transaction: Transaction, which: int | str | None, texts: Iterable[Document]) -> Report:
    """Mistakes get their excerpts from the stored documents, or from `texts`."""
    run = runs.find(transaction, which)
    outcomes = runs.outcomes(transaction, run)
    wanted = {outcome.hash for outcome in _worst(outcomes)}
    known = chain((d.text for d in with_hashes(transaction, sorted(wanted))), (d.text for d in texts))
    excerpts = {key: excerpt(text) for text in known if (key := digest(text)) in wanted}
    return Report(
        run,
        [Headline(name, e.value, *e.interval()) for name, e in intervals.estimates(outcomes).items()],
        metrics.by_category(outcomes),
        _confusions(outcomes),
        [
            Mistake(o.document, sorted(o.expected), sorted(o.predicted), o.confidence, excerpts.get(o.hash))
            for o in _worst(outcomes)
        ],
        _by_length(outcomes),
        confidence.reliability(outcomes),
        confidence.coverage(outcomes),
        runs.slices(transaction, run),
        _by_level(outcomes, separator) if (separator := separator_of(transaction.state.mapping)) else [],
        _by_words(outcomes),
    )


def _by_level(outcomes: Sequence[Outcome], separator: str) -> list[LevelMetrics]:
    names = {verdict.category for outcome in outcomes for verdict in outcome.verdicts}
    levels = []
    for level in range(1, max(len(taxonomy.ancestors(name, separator)) for name in names) + 1):
        cut = {name: label_key(taxonomy.at_level(name, level, separator)) for name in names}
        coarser = [_renamed(outcome, cut) for outcome in outcomes]
        levels.append(LevelMetrics(level, len(set(cut.values())), *metrics.figures(coarser)))
    return levels


def _renamed(outcome: Outcome, names: Mapping[str, str]) -> Outcome:
    expected, predicted = ({names[name] for name in side} for side in (outcome.expected, outcome.predicted))
    return outcome._replace(
        verdicts=[Verdict(x, x in expected, x in predicted, None, None) for x in expected | predicted]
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


def _by_words(outcomes: Sequence[Outcome]) -> list[WordLengthMetrics]:
    """Documents of one length stay in one bin, so the sizes differ where many are equally long."""
    lengths = sorted(outcome.words for outcome in outcomes if outcome.words is not None)
    count = min(max(len(lengths) // metrics.repeats_in(outcomes) // _SMALLEST_BIN, 1), _WORD_BINS)
    bins: dict[int, list[Outcome]] = {}
    for outcome in sorted(outcomes, key=lambda outcome: outcome.words or 0) if lengths else []:
        bins.setdefault(bisect_left(lengths, outcome.words or 0) * count // len(lengths), []).append(outcome)
    return [
        WordLengthMetrics(
            own[0].words or 0, own[-1].words or 0, len(own), metrics.micro_f1(own), _deviation(own)
        )
        for own in bins.values()
    ]


def _deviation(outcomes: Sequence[Outcome]) -> float:
    if len(folds := {outcome.fold for outcome in outcomes}) > 1:
        return stdev(metrics.micro_f1([x for x in outcomes if x.fold == fold]) for fold in sorted(folds))
    return intervals.estimates(outcomes)["micro_f1"].standard_error
