"""Micro-F1 is shown only where it says more than accuracy, and equal lines do not hide each other."""

import io
from dataclasses import replace

import numpy as np
import pytest
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from matplotlib.image import imread
from support.manual import run_successfully

from ngstore.report import drawing, experiment_charts
from ngstore.report.files import write_tables


@pytest.mark.parametrize(("second", "is_shown"), [(["a"], False), ([], True), (["a", "b"], True)])
def test_tables_for_people_have_micro_f1_only_if_it_differs(report_of, tmp_path, second, is_shown):
    report = report_of([(["a"], ["a"]), (["b"], second)])
    for kind in ("md", "tex", "csv"):
        headlines = write_tables(report, tmp_path, kind)[0].read_text()
        assert ("micro-F1" in headlines) == (is_shown or kind == "csv")
        assert "accuracy" in headlines and "macro-F1" in headlines


def test_the_terminal_drops_a_repeated_micro_f1_and_data_formats_keep_it(in_a_clone):
    run_successfully("ngstore train examples/support/train.jsonl --model weighted")
    test = "examples/support/test.jsonl"
    for command in (f"evaluate {test}", f"sweep weighted:words=1..2 {test}", "report", "runs", "compare 1 2"):
        assert "micro" not in run_successfully(f"ngstore {command} --format table").out
        assert "micro_f1" in run_successfully(f"ngstore {command} --format json").out
    assert "micro_f1" in run_successfully("ngstore runs --format csv").out
    run_successfully("ngstore category threshold billing 0.99")
    assert "micro-F1" in run_successfully(f"ngstore evaluate {test} --format table").out


def test_both_of_two_equal_lines_can_be_seen(experiment):
    scores = [0.5, 0.6, 0.8]
    runs = [replace(x, macro_f1=scores[int(x.point["order"]) - 1], folds=None) for x in experiment.runs]
    _, chart = experiment_charts.charts(replace(experiment, runs=runs), "order")
    pixels = imread(io.BytesIO(drawing.render(chart, "png")))[..., :3]
    below_legend = pixels[len(pixels) // 4 :]
    for colour, _ in experiment_charts.LINES[:2]:
        assert (np.abs(below_legend - to_rgb(colour)).max(axis=2) < 0.02).sum() > 800


def test_only_a_line_that_is_covered_is_widened():
    axes = Figure().add_subplot()
    for heights in ([1, 2, 3], [1, 2, 3], [1, 2, 0], [3, 2, 1]):
        axes.plot(heights, linewidth=1)
    drawing.widen_hidden_lines(axes)
    assert [line.get_linewidth() for line in axes.get_lines()] == [5, 3, 1, 1]
