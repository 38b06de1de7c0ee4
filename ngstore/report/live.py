"""The sentences and tables of a live report."""

from collections import Counter
from collections.abc import Mapping

from ngstore.report.tables import Table
from ngstore.results import LiveReport, Movement

#: The number of categories that are named in the weekly mix.
SHOWN_CATEGORIES = 9


def sentence(movement: Movement) -> str:
    """Describe a significant change from one week to the next in a sentence."""
    direction = "fell" if movement.now < movement.before else "rose"
    change = f"{direction} from {movement.before:.0%} to {movement.now:.0%}"
    if movement.category is None:
        what = f"{'accuracy' if movement.kind == 'accuracy' else 'the share answered'} {change}"
    elif movement.kind == "labels" and not movement.before:
        what = f"'{movement.category}' is a new topic, with {movement.now:.0%} of the labels"
    else:
        what = f"'{movement.category}' {change} of the {movement.kind}"
    return f"Week of {movement.week}: {what}."


def without_movements(report: LiveReport) -> str:
    """Return the sentence for a report that names no movement."""
    if report.compared:
        return "Nothing has moved by more than chance."
    return "There is no earlier week to compare with yet."


def mix(report: LiveReport, kind: str) -> dict[str, list[float | None]]:
    """Return each category's weekly share of the `labels` or the `guesses`, as `kind` says.

    Only a few categories are included: first those that changed significantly, and then the largest. A week
    without any data has None.
    """
    weeks: list[Mapping[str, int]] = [getattr(week, kind) for week in report.weeks]
    sizes = sum(map(Counter, weeks), Counter[str]())
    moved = {movement.category for movement in report.movements}
    names = sorted(sizes, key=lambda name: (name not in moved, -sizes[name], name))[:SHOWN_CATEGORIES]
    return {
        name: [week.get(name, 0) / sum(week.values()) if week else None for week in weeks] for name in names
    }


def tables(report: LiveReport) -> list[Table]:
    """Return the tables of the weekly figures, the significant changes and the weekly category counts."""
    weeks = [(x.week, x.texts, x.share_answered, x.judged, x.accuracy) for x in report.weeks]
    moved = [(x.week, x.kind, x.category, x.before, x.now, f"{x.p_value:.0e}") for x in report.movements]
    names = sorted({name for week in report.weeks for name in (*week.guesses, *week.labels)})
    counts = [
        (x.week, name, x.guesses.get(name, 0), x.labels.get(name, 0)) for x in report.weeks for name in names
    ]
    return [
        Table("weeks", "By week", ["week", "texts", "share answered", "answers judged", "accuracy"], weeks),
        Table("movements", "What has moved", ["week", "figure", "category", "before", "now", "p"], moved),
        Table("mix", "Categories by week", ["week", "category", "best guesses", "labels"], counts),
    ]
