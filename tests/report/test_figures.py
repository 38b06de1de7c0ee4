"""Figures as files, and the confusion matrix behind one of them."""

import logging
from dataclasses import replace
from xml.etree import ElementTree

import matplotlib
import pytest
from support.helpers import synthetic

from ngstore import Store
from ngstore.report import drawing, experiment_charts, run_charts
from ngstore.report.files import write_figures
from ngstore.report.matrix import confusion_matrix
from ngstore.report.text import figure_label

pytestmark = pytest.mark.filterwarnings("error")

SVG = "{http://www.w3.org/2000/svg}"


def texts(svg):
    return {element.text: element for element in ElementTree.fromstring(svg).iter(f"{SVG}text")}


def test_a_run_has_five_figures_in_either_format(report, tmp_path):
    for kind, start in (("svg", b"<?xml"), ("png", b"\x89PNG")):
        paths = write_figures(report, str(tmp_path / "new" / "folder"), kind)
        assert [path.stem for path in paths] == [
            "confusion-matrix",
            "f1-by-length",
            "f1-by-words",
            "reliability",
            "coverage",
        ]
        assert all(path.suffix == f".{kind}" and path.read_bytes().startswith(start) for path in paths)


def test_labels_stay_text_in_svg(hostile):
    svg = drawing.render(run_charts.confusion(hostile), "svg")
    assert {r"$\frac{$ | *b* [c](d) _e_", "<script>window.ran = 1</script>", "体育"} <= texts(svg).keys()
    assert {"\u2068رياضة!\u2069", r"evil\u202egnp\x07"} <= texts(svg).keys()
    assert b"<script" not in svg


def test_png_has_no_missing_glyphs_even_where_no_font_has_them(hostile, report_of, caplog):
    assert drawing.render(run_charts.confusion(hostile), "png").startswith(b"\x89PNG")
    unassigned = run_charts.confusion(report_of([(["\U000e0fff"], ["b"])]))
    with caplog.at_level(logging.INFO, "ngstore"):
        drawing.render(unassigned, "png")
    assert "escaped" in caplog.text
    assert "\U000e0fff" in texts(drawing.render(unassigned, "svg"))


def test_the_users_matplotlib_settings_are_neither_used_nor_changed(report):
    chart = run_charts.length(report)
    plain = drawing.render(chart, "svg")
    with matplotlib.rc_context({"text.usetex": True, "font.size": 30}):
        before = matplotlib.rcParams.copy()
        assert drawing.render(chart, "svg") == plain
        assert dict.items(matplotlib.rcParams) == dict.items(before)


@pytest.mark.parametrize(
    ("values", "places"),
    [(["4", "1", "2"], [1, 0, 1 / 3]), (["1000", "auto", "10", "100"], [0.8, 1, 0, 0.4])],
    ids=["linear", "logarithmic, with a word at the end"],
)
def test_numeric_options_lie_on_an_axis(experiment, values, places):
    runs = [
        replace(run, point={"length": value}) for run, value in zip(experiment.runs, values, strict=False)
    ]
    labels = texts(drawing.render(next(experiment_charts.charts(replace(experiment, runs=runs))), "svg"))
    xs = [float(labels["1,000" if value == "1000" else value].get("x")) for value in values]
    assert [(x - min(xs)) / (max(xs) - min(xs)) for x in xs] == pytest.approx(places, abs=1e-4)


def test_long_labels_keep_both_ends():
    assert figure_label("billing/refunds/late", 12) == "billin…/late"


def test_the_matrix_counts_every_document_once(report_of):
    matrix = confusion_matrix(report_of([(["a"], ["a"])] * 3 + [(["a"], ["b"]), (["b"], [])]))
    assert (matrix.rows, matrix.columns) == (["a", "b"], ["a", "b", None])
    cells = [{column: (c.documents, c.share, c.right) for column, c in row.items()} for row in matrix.cells]
    assert cells == [{0: (3, 0.75, True), 1: (1, 0.25, False)}, {2: (1, 1.0, False)}]


def test_a_large_matrix_keeps_confused_categories_and_puts_them_side_by_side(report_of):
    names = [f"c{number:02}" for number in range(40)]
    report = report_of([([name], [name]) for name in names] + [(["c03"], ["c38"])])
    rows = confusion_matrix(report).rows
    assert abs(rows.index("c03") - rows.index("c38")) == 1
    assert sorted(confusion_matrix(report, 2).rows) == ["c03", "c38"]


def test_a_saved_figure_says_that_each_point_is_the_best_of_several(tmp_path):
    with Store(tmp_path / "s.db") as store:
        store.train(synthetic(12))
        experiment = store.sweep("profile:n=2..3,length=20|50,measure=keselj|cosine", folds=2)
    figures = write_figures(experiment, tmp_path / "figures")
    assert len(figures) == 6
    assert all("point is the best over" in figure.read_text(encoding="utf-8") for figure in figures)
