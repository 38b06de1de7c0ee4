"""Results as an analyst meets them: printed, displayed in a notebook, and turned into data frames."""

import copy
import dataclasses
import inspect
import pickle
import sys

import numpy as np
import pandas as pd
import pytest
from selectolax.lexbor import LexborHTMLParser
from support.helpers import synthetic

import ngstore
from ngstore import Document, Store, results
from ngstore.errors import InputError
from ngstore.results.base import Result, Tabular

MARKUP = "<img src=x>"
TEXTS = ["parcel late", None, "charged twice", np.nan, " ", "parcel lost"]
LABELS = ["shipping", "", "billing", "", "", "shipping"]


@pytest.fixture(scope="module")
def desk(tmp_path_factory):
    with Store(tmp_path_factory.mktemp("notebook") / "desk.db") as store:
        texts = {
            "shipping": "parcel late lost",
            "billing": "charged twice id",
            MARKUP: f"{MARKUP} \x1b\u202e",
        }
        rows = [(f"{text} {n}", label) for label, text in texts.items() for n in range(12)]
        store.train([Document(text, (label,), f"{label}{text}") for text, label in rows], model="weighted")
        store.evaluate(folds=2, name=MARKUP)
        yield store


@pytest.fixture(scope="module", params=["store", "model file"])
def model(request, desk, tmp_path_factory):
    if request.param == "store":
        return desk
    return ngstore.load(desk.export_model(tmp_path_factory.mktemp("model") / "m", min_documents=1).path)


def cells(result, selector="td"):
    return [cell.text() for cell in LexborHTMLParser(result._repr_html_()).css(selector)]


@pytest.mark.parametrize(
    "index",
    [
        [9, 4, 7, 0, 30, 2],
        [1, 1, 0, 0, 1, 5],
        list("fedcba"),
        pd.MultiIndex.from_arrays([list("bbaabb"), [2, 1, 1, 1, 0, 2]], names=["desk", "number"]),
    ],
    ids=["unsorted", "duplicates", "names", "levels"],
)
def test_a_frame_of_answers_has_the_index_of_its_input(model, index):
    table = pd.DataFrame({"text": TEXTS, "expected": LABELS}, index=index)
    for rows in (table, table[table.expected != "billing"], table.iloc[:1], table.iloc[:0]):
        for given in (rows, rows.text, rows.text.astype("string")):
            answers = model.classify(given).to_frame()
            pd.testing.assert_index_equal(answers.index, rows.index)
            joined = pd.concat([rows, answers], axis=1)
            assert list(joined.label.fillna("")) == list(rows.expected)
            assert list(joined.abstained == "empty") == list(rows.expected == "")
            assert answers.confidence.dtype == float


def test_answers_keep_their_rows_when_they_are_sorted_sliced_or_copied(desk):
    answers = desk.classify(pd.Series(TEXTS, index=list("abcdef")))
    answers.sort(key=lambda answer: answer.label or "z")
    for same in (answers, pickle.loads(pickle.dumps(answers)), copy.deepcopy(answers)):
        assert same[:2].to_frame().label.to_dict() == {"c": "billing", "a": "shipping"}
    assert cells(answers, "tbody th") == list("cafbde")
    answers.append(desk.classify("parcel"))
    with pytest.raises(InputError, match="cannot be matched"):
        answers.to_frame()


def test_thresholds_can_be_a_series(model):
    answers = model.classify(["parcel", "charged"], min_confidence=pd.Series({"billing": 1.0}))
    assert [answer.label for answer in answers] == ["shipping", None]
    for wrong in (pd.Series([0.5]), pd.Series({"billing": np.nan}), np.array([0.1, 0.2])):
        with pytest.raises(InputError, match="min_confidence"):
            model.classify("parcel", min_confidence=wrong)


def test_a_row_is_explained_and_a_series_of_texts_says_what_to_write(model):
    table = pd.DataFrame({"text": TEXTS})
    assert model.explain(table.iloc[2]).label == "billing"
    with pytest.raises(InputError, match=r"series.dropna\(\).map"):
        model.explain(table.text)
    explanations = list(table.text[[0, 2]].map(model.explain))
    assert list(pd.DataFrame(explanations).label) == ["shipping", "billing"]


def test_every_result_type_and_every_list_of_results_can_display_itself():
    types = [x for name in dir(results) if dataclasses.is_dataclass(x := getattr(results, name))]
    assert [x.__name__ for x in types if not issubclass(x, Result)] == []
    for name, method in [*vars(Store).items(), *vars(ngstore.ModelFile).items()]:
        if inspect.isfunction(method):
            returned = str(inspect.signature(method).return_annotation)
            assert "list[ngstore.results" not in returned and "list[results" not in returned, name


def test_results_print_briefly_display_text_as_text_and_become_frames(desk):
    report = desk.report()
    found = [
        *(desk.classify(MARKUP), desk.classify([MARKUP] * 500), desk.explain(f"{MARKUP} \x1b " * 500)),
        *(desk.categories(), desk.info(), desk.documents(), desk.document(desk.matrix().ids[0])),
        *(desk.matrix(), desk.distances(), desk.download(), desk.sql("select * from documents")),
        *(desk.runs(), report.run, report.categories, desk.compare(1, 1), desk.similar(MARKUP)),
        *(desk.profile(MARKUP), desk.distinctive(MARKUP), desk.concordance("img"), desk.changes(1)),
        desk.train([("a new text", MARKUP)], dry_run=True),
        desk.add_rule(MARKUP, MARKUP, dry_run=True),
    ]
    for result in found:
        assert len(repr(result)) < 2_500
        html = result._repr_html_()
        assert "img" in html and "<img" not in html
        assert "\x1b" not in html + repr(result) and "\u202e" not in html + repr(result)
        if isinstance(result, list | Tabular):
            pd.testing.assert_frame_equal(result.to_frame(), pd.DataFrame(result))
        else:
            assert len(result.to_frame()) == 1


def test_a_list_is_a_list_that_says_how_much_it_leaves_out(desk):
    rows = desk.sql("select 1 as n from documents a, documents b")
    assert isinstance(rows, list) and rows == [{"n": 1}] * 1296
    assert repr(rows).endswith(f"... {1296 - repr(rows).count('{'):,} more]")
    assert cells(rows) == ["1"] * 25 and cells(rows, "p") == ["The first 25 of 1,296 rows."]
    assert list(rows[:0].to_frame().columns) == cells(rows[:0], "th") == ["n"]
    assert cells(desk.categories()) == [MARKUP, "12", "billing", "12", "shipping", "12"]
    assert cells(desk.duplicates(), "p") == ["0 rows."]


def test_a_matrix_has_a_row_for_each_document_and_keeps_the_word_id_apart(desk):
    matrix = desk.matrix()
    frame = pd.DataFrame(matrix)
    assert list(frame["id"]) == matrix.ids and list(frame["labels"]) == matrix.labels
    assert frame["\\id"].sum() == 12
    assert (frame.iloc[:, 2:].to_numpy() == matrix.values).all()


def test_a_report_prints_briefly_and_displays_as_its_page(desk):
    report = desk.report(desk.evaluate(synthetic(200), name=f"{MARKUP}!").id)
    assert len(repr(report)) < 700 and "headlines=<3 Headline>" in repr(report)
    [frame] = LexborHTMLParser(report._repr_html_()).css("body *")
    assert frame.attributes["sandbox"] == "allow-scripts"
    page = LexborHTMLParser(frame.attributes["srcdoc"])
    assert page.css_first("h1").text() == f"Run {report.run.id}: {MARKUP}!"
    assert list(pd.DataFrame(report).category) == [x.category for x in report.categories]


def test_only_to_frame_needs_pandas(desk, monkeypatch):
    monkeypatch.setitem(sys.modules, "pandas", None)
    answers = desk.classify(["parcel"])
    assert "shipping" in cells(answers)
    with pytest.raises(InputError, match="pip install pandas"):
        answers.to_frame()
