"""Saved predictions by week, against the labels that came later; and what has moved by more than chance."""

from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import date, timedelta
from typing import NamedTuple

from ngstore.errors import InputError
from ngstore.results import LiveReport, Movement, Week
from ngstore.storage.backends.base import Transaction
from ngstore.storage.tables import predictions
from ngstore.storage.tables.predictions import Tally

#: The chance that a week in which nothing has changed raises an alarm. Each kind of figure has a share of it.
FALSE_ALARM = 0.001
_SHARES = {"accuracy": 0.4, "answered": 0.2, "labels": 0.3, "guesses": 0.1}
#: The last week, and the last two, are each set against this many weeks before them.
_WINDOWS, _BASELINE = (1, 2), 8
#: With many texts, any difference is more than chance. A smaller one than this is not worth naming.
_LEAST_CHANGE, _LEAST_RATIO = 0.03, 1.5


class _Series(NamedTuple):
    kind: str
    category: str | None
    #: For each week: the texts that count for it, and of how many.
    counts: Sequence[tuple[int, int]]
    chance: float


def live_report(transaction: Transaction, model: str | None, weeks: int) -> LiveReport:
    if weeks < 1:
        raise InputError("`weeks` is 1 or more", parameter="weeks")
    if not (tallies := predictions.tallies(transaction, model)):
        whose = f" by the model '{model}'" if model else ""
        message = f"the store has no saved predictions{whose} for new texts: classify with `save`"
        raise InputError(message, code="no_predictions")
    by_monday: dict[date, list[Tally]] = {}
    for tally in tallies:
        day = date.fromisoformat(tally.day)
        by_monday.setdefault(day - timedelta(day.weekday()), []).append(tally)
    first, last = min(by_monday), max(by_monday)
    mondays = [first + timedelta(weeks=n) for n in range((last - first).days // 7 + 1)][-weeks - _BASELINE :]
    found = [_week(monday, by_monday.get(monday, [])) for monday in mondays]
    shown = found[-weeks:]
    compared = any(
        found[last].texts and any(week.texts for week in found[max(last - _BASELINE - 1, 0) : last])
        for last in range(len(found) - len(shown), len(found))
    )
    return LiveReport(model, shown, [x for x in movements(found) if x.week >= shown[0].week], compared)


def _week(monday: date, tallies: Sequence[Tally]) -> Week:
    guesses: Counter[str] = Counter()
    labels: Counter[str] = Counter()
    for tally in tallies:
        guesses.update({tally.best_guess: tally.texts} if tally.best_guess else {})
        labels.update({tally.label: tally.texts} if tally.label else {})
    texts, answered = sum(x.texts for x in tallies), sum(x.texts * x.answered for x in tallies)
    judged, right = (
        sum(x.texts for x in tallies if x.correct is not None),
        sum(x.texts for x in tallies if x.correct),
    )
    return Week(
        monday.isoformat(),
        texts,
        answered,
        judged,
        right,
        dict(sorted(guesses.items())),
        dict(sorted(labels.items())),
    )


def movements(weeks: Sequence[Week]) -> list[Movement]:
    """Each week is judged by the weeks up to it alone, so a later one never takes an alarm back."""
    found = [movement for series in _series(weeks) for movement in _movements(series, weeks)]
    return sorted(
        found, key=lambda movement: (movement.week, list(_SHARES).index(movement.kind), movement.p_value)
    )


def _series(weeks: Sequence[Week]) -> Iterator[_Series]:
    yield _Series("accuracy", None, [(x.right, x.judged) for x in weeks], _SHARES["accuracy"])
    yield _Series("answered", None, [(x.answered, x.texts) for x in weeks], _SHARES["answered"])
    for kind, mixes in (("labels", [x.labels for x in weeks]), ("guesses", [x.guesses for x in weeks])):
        names, totals = sorted({name for mix in mixes for name in mix}), [sum(mix.values()) for mix in mixes]
        for name in names:
            counts = [(mix.get(name, 0), total) for mix, total in zip(mixes, totals, strict=True)]
            yield _Series(kind, name, counts, _SHARES[kind] / len(names) / 2)  # it may rise or fall


def _movements(series: _Series, weeks: Sequence[Week]) -> Iterator[Movement]:
    """By Fisher's exact test. After a movement, the weeks before it are no longer the baseline."""
    from scipy.stats import hypergeom

    def added(first: int, beyond: int) -> tuple[int, int]:
        return sum(x for x, _ in series.counts[first:beyond]), sum(x for _, x in series.counts[first:beyond])

    earliest = 0
    for last in range(len(weeks)):
        for start in (last + 1 - length for length in _WINDOWS if last + 1 - length > earliest):
            (hits, size), (old_hits, old_size) = (
                added(start, last + 1),
                added(max(earliest, start - _BASELINE), start),
            )
            if (
                not size
                or not old_size
                or not _matters(series, before := old_hits / old_size, now := hits / size)
            ):
                continue
            urn = size + old_size, hits + old_hits, size
            p_value = float(hypergeom.cdf(hits, *urn) if now < before else hypergeom.sf(hits - 1, *urn))
            if p_value < FALSE_ALARM * series.chance / len(_WINDOWS):
                yield Movement(weeks[last].week, series.kind, series.category, before, now, p_value)
                earliest = start
                break


def _matters(series: _Series, before: float, now: float) -> bool:
    """Accuracy and the share answered rise as a store learns, which is no alarm."""
    if series.category is None:
        return before - now >= _LEAST_CHANGE
    low, high = sorted((before, now))
    return high - low >= _LEAST_CHANGE / 3 and high >= _LEAST_RATIO * low
