"""The figures of an experiment, which plot each F1 score against each option that it varied."""

import math
import textwrap
from collections.abc import Iterator, Mapping, Sequence
from functools import partial

import numpy as np
from matplotlib.axes import Axes

from ngstore.errors import InputError
from ngstore.messages import Message, Option
from ngstore.report import grid
from ngstore.report.drawing import BLUE, GREY, Chart, widen_hidden_lines
from ngstore.report.text import F1_METRICS, METRICS, figure_label, metric_name, visible
from ngstore.results import Experiment

#: Each line's colour and marker. The colours follow Okabe and Ito's palette for colour-blind readers.
LINES = list(
    zip([BLUE, "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000"], "osD^vPX", strict=True)
)
_MOST_ROWS = 40
_ROW_LABEL_WIDTH = 36
#: Values whose largest is this many times their smallest get a logarithmic axis.
_LOGARITHMIC_FROM = 16
#: About how many digits fit along an axis.
_AXIS_DIGITS = 52


def charts(experiment: Experiment, axis: str | None = None, series: str | None = None) -> Iterator[Chart]:
    """Yield a chart of each F1 score against each option that the experiment varied.

    `axis` restricts the charts to one option. `series` names the option that gets a line for each of its
    values.
    """
    values = grid.swept(experiment)
    for parameter, option in (("axis", axis), ("series", series)):
        if option is not None and option not in values:
            message = Message(
                "{parameter} must be an option that the experiment varies: {varied}",
                parameter=Option(parameter),
                varied=", ".join(values) or "none",
            )
            raise InputError(message, parameter=parameter)
    if series and (series == axis or len(values[series]) > len(LINES)):
        message = Message(
            "{option.series} must differ from the axis, and have at most {most} values", most=len(LINES)
        )
        raise InputError(message, parameter="series")
    options = [axis] if axis else sorted(values, key=lambda option: not grid.is_numeric(values[option]))
    for option in (option for option in options if option != series or len(values) == 1):
        for metric in F1_METRICS:
            if grid.is_numeric(values[option]) or series not in (None, option):
                yield _curves(experiment, values, option, None if series == option else series, metric)
            else:
                yield _dots(experiment, values, option, metric)


def _curves(
    experiment: Experiment, values: Mapping[str, list[str]], option: str, series: str | None, metric: str
) -> Chart:
    """Return a line chart of a metric against an option.

    Without a `series`, the lines stand for another option that has few values, preferably a non-numeric one.
    """
    others = [other for other in values if other != option]
    few = (other for other in others if len(values[other]) <= len(LINES))
    series = series or min(few, key=lambda x: (grid.is_numeric(values[x]), len(values[x])), default=None)
    hidden = ", ".join(other for other in others if other != series)
    caption = f"Each point is the best over {hidden}. " if hidden else ""
    caption += "Bands are one standard deviation over the folds." if experiment.best.folds else ""
    name = metric_name(metric, experiment.runs)
    title = f"Learning curve: {name}" if option == "fraction" else f"{name} by {option}"
    draw = partial(_draw_curves, experiment, values, option, series, metric)
    return Chart(f"{METRICS[metric]}-by-{option}", title, caption, draw)


def _draw_curves(
    experiment: Experiment,
    values: Mapping[str, list[str]],
    option: str,
    series: str | None,
    metric: str,
    axes: Axes,
) -> None:
    """Draw a line for each value of `series`, with a band for the standard deviation over the folds."""
    places, logarithmic = _axis_positions(values[option])
    # Without a series there is one line. Every run has the value "" for the option "".
    best = grid.best_by(experiment, metric, series or "", option)
    names, handles = values[series] if series else [""], []
    for name, (colour, marker) in zip(names, LINES, strict=False):
        runs = {value: best[name, value] for value in places if (name, value) in best}
        numeric = [value for value in runs if grid.number(value) is not None]
        xs, ys = [places[value] for value in numeric], [getattr(runs[value], metric) for value in numeric]
        handles += axes.plot(xs, ys, color=colour, marker=marker, linewidth=1.4)
        if experiment.best.folds:
            deviations = np.array([getattr(runs[value], f"{metric}_sd") for value in numeric])
            lower, upper = np.clip([ys - deviations, ys + deviations], 0, 1)
            axes.fill_between(xs, lower, upper, color=colour, alpha=0.09, linewidth=0)
        for word in (value for value in runs if value not in numeric):
            axes.plot(places[word], getattr(runs[word], metric), color=colour, marker=marker)
    widen_hidden_lines(axes)

    if series:
        labels = [figure_label(name, 24) for name in names]
        columns = 3 if max(map(len, labels)) > 8 else len(labels)
        title = visible(series)
        axes.legend(handles, labels, title=title, loc="lower center", bbox_to_anchor=(0.5, 1), ncols=columns)
    if grid.is_numeric(places):
        ticks = _ticks(places)
        axes.set_xticks(list(ticks), list(ticks.values()))
    else:
        axes.set_xticks(list(places.values()), [figure_label(x, 24) for x in places], rotation=30, ha="right")
    name = "share of the training documents" if option == "fraction" else visible(option)
    axes.set(
        xlabel=name + (" (logarithmic)" if logarithmic else ""), ylabel=metric_name(metric, experiment.runs)
    )
    axes.grid()


def _axis_positions(values: Sequence[str]) -> tuple[dict[str, float], bool]:
    """Return each value's position on the axis, and whether the scale is logarithmic.

    Values that are not numbers, such as `auto`, come after the numbers.
    """
    numbers = {value: number for value in values if (number := grid.number(value)) is not None}
    if not numbers:
        return {value: place for place, value in enumerate(values)}, False
    least, most = min(numbers.values()), max(numbers.values())
    gaps = {round(b - a, 9) for a, b in zip(numbers.values(), list(numbers.values())[1:], strict=False)}
    logarithmic = least > 0 and most / least >= _LOGARITHMIC_FROM and len(gaps) > 1
    places = {value: math.log10(number) if logarithmic else number for value, number in numbers.items()}
    last = max(places.values())
    step = (last - min(places.values())) / 4 or 1
    words = (value for value in values if value not in numbers)
    return places | {word: last + step * count for count, word in enumerate(words, 1)}, logarithmic


def _ticks(places: Mapping[str, float]) -> dict[float, str]:
    """Return the tick labels by position, skipping any that would overlap the one before."""
    digit = (max(places.values()) - min(places.values())) / _AXIS_DIGITS
    ticks, free_from = {}, -math.inf
    for value, place in places.items():
        label = f"{int(value):,}" if value.isdecimal() else figure_label(value, 12)
        half = (len(label) + 1) * digit / 2
        if place - half >= free_from:
            ticks[place], free_from = label, place + half
    return ticks


def _dots(experiment: Experiment, values: Mapping[str, list[str]], option: str, metric: str) -> Chart:
    """Return a dot plot of a metric for each value of a non-numeric option, best first."""
    best = grid.best_by(experiment, metric, option)
    ranked = sorted(values[option], key=lambda value: -getattr(best[value,], metric))[:_MOST_ROWS]
    labels = {value: textwrap.fill(figure_label(value, 100), _ROW_LABEL_WIDTH) for value in ranked}
    caption = f"The best {_MOST_ROWS} values. " if len(ranked) < len(values[option]) else ""
    if others := ", ".join(other for other in values if other != option):
        caption += f"Each blue point is the best over {others}; grey points are the other runs. "
    caption += "Bars are one standard deviation over the folds." if experiment.best.folds else ""
    lines = max(label.count("\n") + 1 for label in labels.values())
    size = (4, 0.6 + len(ranked) * (0.18 + 0.16 * lines))
    draw = partial(_draw_dots, experiment, option, labels, metric)
    title = f"{metric_name(metric, experiment.runs)} by {option}"
    return Chart(f"{METRICS[metric]}-by-{option}", title, caption, draw, size)


def _draw_dots(
    experiment: Experiment, option: str, labels: Mapping[str, str], metric: str, axes: Axes
) -> None:
    """Draw a row of dots for each value: its best run in blue with an error bar, and the others in grey."""
    best = grid.best_by(experiment, metric, option)
    for row, value in enumerate(labels):
        scores = [getattr(run, metric) for run in experiment.runs if grid.setting(run, option) == value]
        axes.plot(scores, [row] * len(scores), "o", color=GREY, alpha=0.35, markeredgewidth=0)
        deviation = getattr(best[value,], f"{metric}_sd")
        error_bar = deviation and [[min(deviation, max(scores))], [min(deviation, 1 - max(scores))]]
        axes.errorbar(max(scores), row, xerr=error_bar, fmt="o", color=BLUE, markersize=6, linewidth=1)
        axes.text(
            1.02, row, f"{max(scores):.4f}", transform=axes.get_yaxis_transform(), va="center", color=BLUE
        )
    axes.set_yticks(range(len(labels)), list(labels.values()))
    axes.set(xlabel=metric_name(metric, experiment.runs), ylim=(len(labels) - 0.5, -0.5))
    axes.locator_params("x", nbins=5)
    axes.grid()
