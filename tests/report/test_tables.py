"""Tables as CSV, Markdown and LaTeX, and writing files from the command line."""

import csv
from dataclasses import replace

import pytest
from support.helpers import run, synthetic

from ngstore.errors import InputError
from ngstore.readers.formulas import unguard
from ngstore.report.files import write_figures, write_html, write_tables
from ngstore.report.table_formats import as_latex
from ngstore.report.tables import Table


def read(path):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.reader(file))


def test_csv_keeps_every_digit(report, tmp_path):
    write_tables(report, tmp_path, "csv")
    header, *rows = read(tmp_path / "categories.csv")
    assert header == ["category", "documents", "precision", "recall", "F1"]
    assert [(row[0], float(row[4])) for row in rows] == [(c.category, c.f1) for c in report.categories]
    assert len(read(tmp_path / "coverage.csv")) == len(report.coverage) + 1


def test_csv_guards_formulas_and_loses_nothing(hostile, tmp_path):
    write_tables(hostile, tmp_path, "csv")
    labels = [row[0] for row in read(tmp_path / "categories.csv")[1:]]
    assert "'=1+1" in labels
    assert list(map(unguard, labels)) == [metrics.category for metrics in hostile.categories]


def test_markdown_renders_labels_as_plain_text(hostile, tmp_path):
    from markdown_it import MarkdownIt  # comes with Rich

    write_tables(hostile, tmp_path, "md")
    tokens = MarkdownIt().enable("table").parse((tmp_path / "categories.md").read_text("utf-8"))
    cells = [token.children for token in tokens if token.type == "inline"]
    assert [[part.type for part in cell] for cell in cells] == [["text"]] * 5 * 9
    changed = {"رياضة!": "\u2068رياضة!\u2069", "evil\u202egnp\x07": r"evil\u202egnp\x07"}
    labels = [changed.get(metrics.category, metrics.category) for metrics in hostile.categories]
    assert [cell[0].content for cell in cells[5::5]] == labels


def test_a_pivot_has_the_best_over_the_other_options(experiment, tmp_path):
    worse = [replace(r, point={**r.point, "unit": "char"}, macro_f1=0.0) for r in experiment.runs]
    better = [replace(r, point={**r.point, "unit": "word"}) for r in experiment.runs]
    paths = write_tables(replace(experiment, runs=[*better, *worse]), tmp_path, "csv")
    assert len(paths) == 1 + 3 * 2
    header, *rows = read(tmp_path / "macro-f1-by-order-and-smoothing.csv")
    cells = {(row[0], name): float(x) for row in rows for name, x in zip(header[1:], row[1:], strict=True)}
    assert cells == {(r.point["order"], r.point["smoothing"]): r.macro_f1 for r in experiment.runs}


def test_the_command_writes_all_three_for_a_run_and_an_experiment(store, db, tmp_path):
    store.train(synthetic(30))
    store.sweep("profile:n=2..3", folds=2, name="lengths")
    for subject, first in ((["1"], "categories.md"), (["--experiment", "lengths"], "runs.md")):
        out = tmp_path / first[:-3]
        files = "--html", out / "page.html", "--figures", out, "--tables", out, "--table-format", "md"
        assert run("report", "--db", db, *subject, *files).code == 0
        assert {path.suffix for path in out.iterdir()} == {".html", ".svg", ".md"}
        assert (out / first).read_text("utf-8").startswith("| ")


def test_what_cannot_be_written_is_an_input_error(hostile, experiment, tmp_path):
    (tmp_path / "file").write_text("")
    with pytest.raises(InputError, match="cannot write"):
        write_html(hostile, tmp_path)
    with pytest.raises(InputError, match="is a file, not a folder"):
        write_tables(hostile, tmp_path / "file", "csv")
    with pytest.raises(InputError, match="svg, png or pdf"):
        write_figures(hostile, tmp_path, "eps")
    with pytest.raises(InputError, match="varies no option"):
        write_figures(replace(experiment, runs=experiment.runs[:1]), tmp_path, "svg")


def test_a_report_never_overwrites_a_store(tmp_path):
    db = tmp_path / "s.db"
    (tmp_path / "a.csv").write_text("text,label\none,a\nuno,a\ntwo,b\ndos,b\n")
    run("train", "--db", db, tmp_path / "a.csv")
    run("evaluate", "--db", db, "--folds", 2)
    refused = run("report", "--db", db, "--html", db)
    assert (refused.code, "is a database" in refused.err) == (1, True)
    assert len(run("runs", "--db", db, "--format", "json").json) == 1


def test_latex_has_no_command_of_the_users():
    cells = ["[a] *b --c", r"\input{x} 5% & $_#^~ <|>"]
    written = as_latex(Table("t", "T", ["n_gram", "F1"], [[cells[0], -0.5], [cells[1], None]], "a&b"))
    assert written.splitlines()[2:6] == [
        r"n\_gram & F1 \\",
        r"\hline",
        r"{[}a] {*}b -{}-c & $-$0.5000 \\",
        r"\textbackslash{}input\{x\} 5\% \& \$\_\#\textasciicircum{}\textasciitilde{} "
        r"\textless{}\textbar{}\textgreater{} &  \\",
    ]
    assert written.startswith(r"\begin{tabular}{lr}") and r"a\&b" in written
