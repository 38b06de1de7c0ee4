"""The figures of a live report."""

from collections.abc import Sequence
from functools import partial

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, PercentFormatter

from ngstore.report import live
from ngstore.report.drawing import BLUE, PALE, RED, Chart
from ngstore.report.text import figure_label
from ngstore.results import LiveReport

_LABEL_LENGTH, _MOST_TICKS = 24, 7
#: The hues of tab10 without its grey, which stands for the other categories.
_HUES = [colormaps["tab10"](index) for index in (0, 1, 2, 3, 4, 5, 6, 8, 9)]


def charts(report: LiveReport) -> list[Chart]:
    """Return the weekly charts of accuracy, the share of texts answered, and the mix of categories."""
    band = "The band is a 95% interval, and a red ring marks a fall by more than chance."
    accuracy = partial(_draw_share, report, "accuracy", [(x.right, x.judged) for x in report.weeks])
    answered = partial(_draw_share, report, "answered", [(x.answered, x.texts) for x in report.weeks])
    found = [
        Chart("accuracy", "Accuracy", f"Of the answers whose text has since got a label. {band}", accuracy),
        Chart("answered", "Share answered", f"Of all the texts. {band}", answered),
    ]
    for kind, title in (("guesses", "Mix of best guesses"), ("labels", "Mix of the labels that came later")):
        if live.mix(report, kind):
            found.append(Chart(f"mix-of-{kind}", title, "", partial(_draw_mix, report, kind), (4.4, 3.2)))
    return found


def _draw_share(report: LiveReport, kind: str, counts: Sequence[tuple[int, int]], axes: Axes) -> None:
    """Draw a weekly proportion with its 95% interval. `counts` has each week's numerator and denominator."""
    successes, sizes = np.array(counts, float).T
    sizes[sizes == 0] = np.nan
    shares, middle = successes / sizes, (successes + 2) / (sizes + 4)  # This is the Agresti-Coull interval.
    margin, places = 1.96 * np.sqrt(middle * (1 - middle) / (sizes + 4)), np.arange(len(counts))
    axes.fill_between(places, np.maximum(middle - margin, 0), np.minimum(middle + margin, 1), color=PALE)
    axes.plot(places, shares, "o-", color=BLUE, clip_on=False)
    fell = [week.week in {x.week for x in report.movements if x.kind == kind} for week in report.weeks]
    axes.scatter(
        places[fell], shares[fell], 130, "none", edgecolors=RED, linewidths=1.8, zorder=3, clip_on=False
    )
    axes.set_ylim(max(min(axes.get_ylim()[0], 0.8), 0), 1)
    axes.grid(axis="y")
    _format_weekly_axes(report, axes)


def _draw_mix(report: LiveReport, kind: str, axes: Axes) -> None:
    """Draw each week's shares of the categories as a stacked bar."""
    places, bottom, bars, labels = np.arange(len(report.weeks)), np.zeros(len(report.weeks)), [], []
    # A category keeps its colour from the chart of labels, and the others take the colours that are left.
    own, other = (list(live.mix(report, name)) for name in (kind, "labels"))
    free = (hue for place, hue in enumerate(_HUES) if place >= len(other) or other[place] not in own)
    for name, shares in live.mix(report, kind).items():
        heights = np.array([share or 0 for share in shares])
        colour = _HUES[other.index(name)] if name in other else next(free)
        bars.append(axes.bar(places, heights, 0.9, bottom, color=colour))
        labels.append(figure_label(name, _LABEL_LENGTH))
        bottom = bottom + heights
    rest = np.array([bool(getattr(week, kind)) for week in report.weeks]) - bottom
    if rest.max() > 1e-9:
        bars.append(axes.bar(places, rest, 0.9, bottom, color=PALE))
        labels.append("(others)")
    axes.legend(bars[::-1], labels[::-1], loc="upper left", bbox_to_anchor=(1, 1), fontsize=8)
    # The axis is cropped, because among many categories the named ones would be too thin to see.
    axes.set_ylim(0, min(1.3 * bottom.max(), 1))
    _format_weekly_axes(report, axes)


def _format_weekly_axes(report: LiveReport, axes: Axes) -> None:
    """Label the x axis with weeks, and the y axis with percentages."""
    last = len(report.weeks) - 1
    places = range(last, -1, -(last // _MOST_TICKS + 1))
    axes.set_xticks(places, [report.weeks[place].week[5:] for place in places])
    axes.set(xlabel="week of (month-day)", xlim=(-0.6, len(report.weeks) - 0.4))
    axes.yaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
    axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
