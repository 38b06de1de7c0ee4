"""Weekly quality of saved predictions, judged by the labels that came later, and detection of drift."""

from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import date, timedelta
from typing import NamedTuple

from ngstore.errors import InputError
from ngstore.messages import Message
from ngstore.results import LiveReport, Movement, Week
from ngstore.storage.backends.base import Transaction
from ngstore.storage.tables import predictions
from ngstore.storage.tables.predictions import Tally

#: The probability of an alarm in a week in which nothing has changed. It is divided among the series.
FALSE_ALARM = 0.001
_ALARM_SHARES = {"accuracy": 0.4, "answered": 0.2, "labels": 0.3, "guesses": 0.1}
#: The last week, and the last two weeks together, are each compared with the eight weeks before them.
_WINDOW_WEEKS, _BASELINE_WEEKS = (1, 2), 8
#: With many texts any difference is significant, so changes smaller than these are not reported.
_LEAST_CHANGE, _LEAST_RATIO = 0.03, 1.5


class _Series(NamedTuple):
    """One proportion that is monitored week by week."""

    kind: str
    category: str | None
    #: The proportion's numerator and denominator in each week.
    counts: Sequence[tuple[int, int]]
    alarm_share: float


def live_report(transaction: Transaction, model: str | None, weeks: int) -> LiveReport:
    """Return the statistics of the last `weeks` weeks, and the significant changes in them."""
    if weeks < 1:
        raise InputError(Message("{option.weeks} is 1 or more"), parameter="weeks")
    if not (tallies := predictions.tallies(transaction, model)):
        whose = f" by the model '{model}'" if model else ""
        template = "the store has no saved predictions{whose} for new texts: classify with {option.save}"
        raise InputError(Message(template, whose=whose), code="no_predictions")
    by_monday: dict[date, list[Tally]] = {}
    for tally in tallies:
        day = date.fromisoformat(tally.day)
        by_monday.setdefault(day - timedelta(day.weekday()), []).append(tally)
    first, last = min(by_monday), max(by_monday)
    mondays = [first + timedelta(weeks=n) for n in range((last - first).days // 7 + 1)]
    found = [_summarise_week(day, by_monday.get(day, [])) for day in mondays[-weeks - _BASELINE_WEEKS :]]
    shown = found[-weeks:]
    compared = any(
        found[last].texts and any(week.texts for week in found[max(last - _BASELINE_WEEKS - 1, 0) : last])
        for last in range(len(found) - len(shown), len(found))
    )
    return LiveReport(model, shown, [x for x in movements(found) if x.week >= shown[0].week], compared)


def _summarise_week(monday: date, tallies: Sequence[Tally]) -> Week:
    """Add up the daily tallies of the week that begins on this Monday."""
    guesses: Counter[str] = Counter()
    labels: Counter[str] = Counter()
    for tally in tallies:
        if tally.best_guess:
            guesses[tally.best_guess] += tally.texts
        if tally.label:
            labels[tally.label] += tally.texts
    return Week(
        monday.isoformat(),
        texts=sum(tally.texts for tally in tallies),
        answered=sum(tally.texts for tally in tallies if tally.answered),
        judged=sum(tally.texts for tally in tallies if tally.correct is not None),
        right=sum(tally.texts for tally in tallies if tally.correct),
        guesses=dict(sorted(guesses.items())),
        labels=dict(sorted(labels.items())),
    )


def movements(weeks: Sequence[Week]) -> list[Movement]:
    """Return the significant changes in accuracy, in the share answered and in each category's share.

    Each week is compared only with earlier weeks, so a later week never withdraws an alarm.
    """
    found = [movement for series in _series(weeks) for movement in _movements(series, weeks)]
    kinds = list(_ALARM_SHARES)
    return sorted(found, key=lambda movement: (movement.week, kinds.index(movement.kind), movement.p_value))


def _series(weeks: Sequence[Week]) -> Iterator[_Series]:
    """Yield each proportion to monitor, with its share of the false alarm rate."""
    yield _Series("accuracy", None, [(x.right, x.judged) for x in weeks], _ALARM_SHARES["accuracy"])
    yield _Series("answered", None, [(x.answered, x.texts) for x in weeks], _ALARM_SHARES["answered"])
    for kind, mixes in (("labels", [x.labels for x in weeks]), ("guesses", [x.guesses for x in weeks])):
        names, totals = sorted({name for mix in mixes for name in mix}), [sum(mix.values()) for mix in mixes]
        for name in names:
            counts = [(mix.get(name, 0), total) for mix, total in zip(mixes, totals, strict=True)]
            # The test is two-sided, because a category's share may rise or fall.
            yield _Series(kind, name, counts, _ALARM_SHARES[kind] / len(names) / 2)


def _movements(series: _Series, weeks: Sequence[Week]) -> Iterator[Movement]:
    """Yield the weeks in which a proportion differs from its baseline, by Fisher's exact test.

    After a change has been found, the weeks before it no longer count towards the baseline.
    """
    from scipy.stats import hypergeom

    def pooled(first: int, beyond: int) -> tuple[int, int]:
        return sum(x for x, _ in series.counts[first:beyond]), sum(x for _, x in series.counts[first:beyond])

    earliest = 0
    for last in range(len(weeks)):
        for start in (last + 1 - length for length in _WINDOW_WEEKS if last + 1 - length > earliest):
            count, size = pooled(start, last + 1)
            old_count, old_size = pooled(max(earliest, start - _BASELINE_WEEKS), start)
            if not size or not old_size:
                continue
            before, now = old_count / old_size, count / size
            if not _is_large_enough(series, before, now):
                continue
            # If nothing has changed, `count` has a hypergeometric distribution with these parameters.
            null = size + old_size, count + old_count, size
            p_value = float(hypergeom.cdf(count, *null) if now < before else hypergeom.sf(count - 1, *null))
            if p_value < FALSE_ALARM * series.alarm_share / len(_WINDOW_WEEKS):
                yield Movement(weeks[last].week, series.kind, series.category, before, now, p_value)
                earliest = start
                break


def _is_large_enough(series: _Series, before: float, now: float) -> bool:
    """Return whether a change in a proportion is large enough to report.

    Only a fall counts for accuracy and for the share answered, because both rise as a store learns.
    """
    if series.category is None:
        return before - now >= _LEAST_CHANGE
    low, high = sorted((before, now))
    return high - low >= _LEAST_CHANGE / 3 and high >= _LEAST_RATIO * low
