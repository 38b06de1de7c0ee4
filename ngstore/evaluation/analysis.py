"""Everything that a report says about one run, from its stored rows alone."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import chain

from ngstore.documents import Document, digest, excerpt
from ngstore.evaluation import confidence, intervals, metrics
from ngstore.results import Confusion, Headline, LengthMetrics, Mistake, Report
from ngstore.storage.backends.base import Transaction
from ngstore.storage.tables import runs
from ngstore.storage.tables.documents import with_hashes
from ngstore.storage.tables.runs import Outcome

MISTAKES = 50


def _worst(outcomes: Sequence[Outcome]) -> list[Outcome]:
    wrong = [outcome for outcome in outcomes if outcome.label is not None and not outcome.correct]
    return sorted(wrong, key=lambda outcome: -(outcome.confidence or 0))[:MISTAKES]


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
