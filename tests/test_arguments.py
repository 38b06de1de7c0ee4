"""A wrong argument of a `Store` method is refused by name, and the store stays as it was."""

import pytest
from support.helpers import EXAMPLES, every_table, synthetic

from ngstore import Store
from ngstore.errors import InputError, SpecError

TEST = synthetic(6, seed=1, prefix="test")


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    with Store(tmp_path_factory.mktemp("arguments") / "store.db") as store:
        store.train(synthetic(30), model="weighted")
        yield store


@pytest.mark.parametrize(
    ("method", "arguments", "parameter"),
    [
        ("classify", {"texts": "goal", "top": -1}, "top"),
        ("classify", {"texts": "goal", "min_confidence": 1.5}, "min_confidence"),
        ("evaluate", {"predictions": EXAMPLES / "test.jsonl"}, "predictions"),
        ("evaluate", {"documents": TEST, "test_where": "id = 'd1'"}, "test_where"),
        ("evaluate", {"repeats": 0}, "repeats"),
        ("evaluate", {"seed": -1}, "seed"),
        ("evaluate", {"fraction": 0}, "fraction"),
        ("evaluate", {"fraction": 1.5}, "fraction"),
        ("live_report", {"weeks": 0}, "weeks"),
        ("export_model", {"path": "model.ngmodel", "min_documents": 0}, "min_documents"),
        ("concordance", {"ngram": " ", "unit": "word"}, "ngram"),
        ("distances", {"where": "id = 'd1'"}, "where"),
        ("similar", {"text": "goal", "document": "d1"}, "text"),
        ("similar", {}, "text"),
        ("similar", {"text": "goal", "model": "knn", "unit": "word"}, "model"),
        ("matrix", {"values": "squares"}, "values"),
    ],
)
def test_the_error_names_the_argument(trained, method, arguments, parameter, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    before = every_table(trained, but="_cache")
    with pytest.raises(InputError) as refused:
        getattr(trained, method)(**arguments)
    assert refused.value.parameter == parameter
    assert every_table(trained, but="_cache") == before
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(("model", "option"), [("knn:length=0", "length"), ("stacked:penalty=0", "penalty")])
def test_a_classifier_refuses_an_option_that_is_out_of_range(trained, model, option):
    with pytest.raises(SpecError, match=f"{option} must"):
        trained.classify("goal", model=model)


def test_an_evaluation_needs_a_labelled_text(trained):
    with pytest.raises(InputError, match="no labelled"):
        trained.evaluate([])
    assert trained.runs() == []
