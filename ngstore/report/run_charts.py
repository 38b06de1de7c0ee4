"""The figures of one run."""

from functools import partial

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.collections import PolyCollection
from matplotlib.ticker import FuncFormatter, MaxNLocator, StrMethodFormatter

from ngstore.report.drawing import BLUE, GREY, PALE, RED, Chart, widen_hidden_lines
from ngstore.report.matrix import GLANCE, Matrix, confusion_matrix
from ngstore.report.text import NO_LABEL, NO_VALUE, figure_label
from ngstore.results import Report

#: A point that rests on fewer documents than this is unreliable, so it is drawn hollow.
_FEW = 20
_LABEL_LENGTH = 32


def charts(report: Report) -> list[Chart]:
    """Return all the charts of a run."""
    return [
        *over_time(report),
        confusion(report),
        length(report),
        *length_in_words(report),
        *confidence(report),
    ]


def over_time(report: Report) -> list[Chart]:
    """Return the chart of a replay's accuracy and confidence, as a list that is empty for any other run."""
    caption = "Falling accuracy is a sign of drift."
    if report.coverage:
        caption += " Where the confidence is above the share that is right, it is too high."
    chart = Chart("over-time", "Accuracy over time", caption, partial(_draw_periods, report), (9, 3))
    return [chart] if report.periods else []


def confusion(report: Report) -> Chart:
    """Return the chart of the confusion matrix."""
    matrix = confusion_matrix(report)
    inches = 0.42 if len(matrix.rows) <= GLANCE else 0.17
    size = (max(inches * len(matrix.columns), 2.2), max(inches * len(matrix.rows), 2.2))
    return Chart("confusion-matrix", "Confusion matrix", "", partial(_draw_confusion, matrix), size)


def length(report: Report) -> Chart:
    """Return the chart of F1 by document length in characters."""
    caption = f"Bars count the documents of each length. A hollow point rests on fewer than {_FEW}."
    return Chart("f1-by-length", "F1 by document length", caption, partial(_draw_length, report), (9, 3))


def length_in_words(report: Report) -> list[Chart]:
    """Return the chart of F1 by length in words, as a list that is empty if the run has no such data."""
    deviation = "standard deviation over the folds" if report.run.folds else "standard error"
    caption = f"Each bin holds about as many documents. Bars are one {deviation}."
    chart = Chart("f1-by-words", "F1 by length in words", caption, partial(_draw_words, report), (9, 3))
    return [chart] if report.word_lengths else []


def confidence(report: Report) -> list[Chart]:
    """Return the reliability diagram and the coverage curve, or nothing if the run has no confidences."""
    if not report.coverage:
        return []
    reliability = (
        "On the diagonal, confidence is as high as accuracy; below it, too high. "
        f"Larger points hold more answers, and a hollow one fewer than {_FEW}."
    )
    coverage = "Leaving the least confident documents unanswered raises the accuracy of the rest."
    return [
        Chart("reliability", "Reliability", reliability, partial(_draw_reliability, report)),
        Chart("coverage", "Accuracy against coverage", coverage, partial(_draw_coverage, report)),
    ]


def _draw_periods(report: Report, axes: Axes) -> None:
    """Draw the accuracy and the mean confidence of each period of a replay."""
    periods, places = report.periods, range(len(report.periods))
    axes.plot(places, [x.accuracy for x in periods], "o-", color=BLUE, label="accuracy", clip_on=False)
    if report.coverage:
        means, excess = np.array([(x.mean_confidence, x.overconfidence) for x in periods], float).T
        # With several labels to a document, a confidence is about the best label and accuracy is about all.
        if report.run.decision == "threshold":
            axes.plot(places, means - excess, "^-", color=GREY, label="best label right", clip_on=False)
        axes.plot(places, means, "s--", color=RED, label="mean confidence", clip_on=False)
    widen_hidden_lines(axes)
    axes.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=3)
    is_dated = any(x.first_day for x in periods)
    labels = [(x.first_day or NO_VALUE) if is_dated else x.steps for x in periods]
    axes.set_xticks(places, labels, rotation=30, ha="right", rotation_mode="anchor")
    axes.set(xlabel="first day of the period" if is_dated else "steps", xlim=(-0.5, len(periods) - 0.5))
    low, high = axes.get_ylim()
    axes.set_ylim(max(low - 0.05, 0), min(high + 0.05, 1))
    _in_percent(axes.yaxis)
    axes.grid(axis="y")


def _draw_confusion(matrix: Matrix, axes: Axes) -> None:
    small = len(matrix.rows) > GLANCE
    cells = [(x, y, cell) for y, row in enumerate(matrix.cells) for x, cell in row.items()]
    corners = ((-0.5, -0.5), (0.5, -0.5), (0.5, 0.5), (-0.5, 0.5))
    squares = [[(x + right, y + down) for right, down in corners] for x, y, _ in cells]
    axes.add_collection(PolyCollection(squares, facecolors=[cell.background for *_, cell in cells]))
    for x, y, cell in cells:
        size = 5 if small else 8
        axes.text(
            x, y, str(cell.documents), ha="center", va="center", color=cell.ink, size=size, in_layout=False
        )

    labels = [figure_label(name or NO_LABEL, _LABEL_LENGTH) for name in matrix.columns]
    axes.set_xticks(range(len(labels)), labels, rotation=90 if small else 45, ha="right", va="center")
    for label in axes.get_xticklabels():
        label.set_rotation_mode("anchor")
    axes.set_yticks(range(len(matrix.rows)), labels[: len(matrix.rows)])
    axes.tick_params(labelsize=7 if small else 9)
    axes.set(xlim=(-0.5, len(labels) - 0.5), ylim=(len(matrix.rows) - 0.5, -0.5), aspect="equal")
    axes.set(xlabel="predicted", ylabel="expected")
    axes.grid(small)


def _draw_words(report: Report, axes: Axes) -> None:
    """Draw F1 for each bin of lengths in words, with error bars."""
    bins = report.word_lengths
    error_bars = [
        [min(x.deviation, x.micro_f1) for x in bins],
        [min(x.deviation, 1 - x.micro_f1) for x in bins],
    ]
    axes.errorbar(
        range(len(bins)),
        [x.micro_f1 for x in bins],
        error_bars,
        fmt="o-",
        color=BLUE,
        capsize=3,
        clip_on=False,
    )
    axes.set_xticks(range(len(bins)), [f"{x.shortest:,}–{x.longest:,}\n({x.documents:,})" for x in bins])
    axes.set(xlabel="words (documents)", ylabel="micro-F1", xlim=(-0.5, len(bins) - 0.5))
    axes.set_ylim(max(axes.get_ylim()[0], 0), min(axes.get_ylim()[1], 1))
    axes.grid(axis="y")


def _draw_length(report: Report, axes: Axes) -> None:
    """Draw F1 for each band of lengths in characters, over a histogram of the documents."""
    bands = report.lengths
    # Each band is twice as wide as the one before, so its number is its place on a logarithmic axis.
    places = [band.longest.bit_length() for band in bands]
    counts = axes.twinx()
    counts.bar(places, [band.documents for band in bands], width=0.94, color=PALE)
    counts.set_ylabel("documents", color=GREY)
    counts.yaxis.set_major_locator(MaxNLocator(5, integer=True))
    counts.yaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
    counts.tick_params(colors=GREY)
    axes.set_zorder(counts.get_zorder() + 1)
    axes.patch.set_visible(False)

    scores = [band.micro_f1 for band in bands]
    axes.plot(places, scores, color=BLUE, clip_on=False)
    fills = [BLUE if band.documents >= _FEW else "white" for band in bands]
    axes.scatter(places, scores, 30, fills, edgecolors=BLUE, zorder=3, clip_on=False)
    for place, score in zip(places, scores, strict=True):
        axes.annotate(
            f"{score:.2f}", (place, score), (0, 6), textcoords="offset points", ha="center", color=BLUE
        )
    edges = range(places[0], places[-1] + 2)
    axes.set_xticks([edge - 0.5 for edge in edges], [f"{2**edge // 2:,}" for edge in edges])
    if len(edges) > 14:
        axes.tick_params("x", rotation=45)
    axes.set(xlabel="characters", ylim=(0, 1))
    axes.set_ylabel("micro-F1", color=BLUE)


def _draw_reliability(report: Report, axes: Axes) -> None:
    """Draw accuracy against confidence, with each point's area showing its number of answers."""
    bins = report.reliability
    confidences, accuracies = [part.confidence for part in bins], [part.accuracy for part in bins]
    fullest = max(part.documents for part in bins)
    areas = [16 + 130 * part.documents / fullest for part in bins]
    fills = [BLUE if part.documents >= _FEW else "white" for part in bins]
    axes.plot([0, 1], [0, 1], "--", color=GREY, linewidth=0.8)
    axes.scatter(confidences, accuracies, areas, fills, edgecolors=BLUE, zorder=3, clip_on=False)
    axes.set(xlabel="confidence", ylabel="share of answers that are right", xlim=(0, 1), ylim=(0, 1))
    _in_percent(axes.xaxis, axes.yaxis)
    axes.grid()


def _draw_coverage(report: Report, axes: Axes) -> None:
    """Draw accuracy against the share of documents answered, and mark where it reaches 95% and 99%."""
    points = report.coverage
    axes.plot([point.coverage for point in points], [point.accuracy for point in points], color=BLUE)
    axes.plot(points[-1].coverage, points[-1].accuracy, "o", color=BLUE, clip_on=False)
    for target in (0.95, 0.99):
        if (point := report.threshold_for(target)) and point != points[-1]:
            label = f"{target:.0%} right from a confidence of {100 * point.threshold:g}%"
            style = "s" if target == 0.95 else "D"
            axes.plot(point.coverage, point.accuracy, style, color=RED, label=label, clip_on=False)
            axes.legend(loc="lower left", bbox_to_anchor=(0, 1))
    low, high = axes.get_ylim()
    axes.set(xlim=(0, 1), ylim=(max(min(low, 0.98), -0.002), min(high, 1.002)))
    axes.set(xlabel="documents answered", ylabel="share of answers that are right")
    _in_percent(axes.xaxis, axes.yaxis)
    axes.grid()


def _in_percent(*shares: Axis) -> None:
    """Mark axes that run from 0 to 1 in percentages."""
    for axis in shares:
        axis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10], min_n_ticks=2))
        axis.set_major_formatter(FuncFormatter(lambda share, _: f"{round(100 * share, 1):g}%"))
