import subprocess
import sys

import pandas as pd
import pytest
from support.helpers import labels, synthetic

from ngstore import ReadOptions
from ngstore.errors import InputError


def test_data_frames_go_in_and_come_out(store):
    frame = pd.DataFrame(
        {"id": [7, 8, 9, 10], "text": ["moon", "soup", "lost", None], "label": [1, 2, None, 1]}
    )
    summary = store.train(frame)
    assert (summary.unlabelled, summary.empty, labels(store)) == (1, 1, {"7": ["1"], "8": ["2"]})
    answers = pd.DataFrame(store.classify(frame))
    assert answers[["id", "label"]].head(2).values.tolist() == [["7", "1"], ["8", "2"]]
    assert len(store.classify(frame["text"])) == 4

    store.evaluate(frame)
    for rows in (
        store.runs(),
        store.history(),
        store.categories(),
        store.profile("1"),
        store.report().categories,
    ):
        assert list(pd.DataFrame(rows).columns) == list(vars(rows[0]))


def test_a_bad_document_is_named_and_nothing_is_stored(store):
    store.train(synthetic(3))
    with pytest.raises(InputError, match="document 2: a value is bytes"):
        store.train([("fine", "a"), (b"bytes", "a")])
    assert store.info().documents == 3


def test_saved_answers(store):
    store.train(synthetic(40))
    for _ in range(2):
        answers = store.classify([{"id": "t1", "text": "rocket"}, {"id": "t2", "text": ""}], save=True)
    assert store.sql(
        "select document, model, revision, category, confidence from predictions order by 1"
    ) == [
        {
            "document": a.id,
            "model": "weighted",
            "revision": 1,
            "category": a.label,
            "confidence": a.confidence,
        }
        for a in answers
    ]


def test_help_loads_nothing_heavy():
    script = (
        "import sys\nfrom ngstore.cli.main import main\ntry: main(['--help'])\nfinally: print(*sys.modules)"
    )
    loaded = set(
        subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout.split()
    )
    assert "ngstore.cli.main" in loaded
    assert not loaded & {"numpy", "sqlalchemy", "ngstore.api", "ngstore.classifiers", "ngstore.units"}


def test_a_data_frames_columns_are_found_as_a_files_are(store):
    frame = pd.DataFrame({"ID": [1, 2], "Message": ["moon", "soup"], "tag": ["sky", pd.NA], "day": [5, 6]})
    with pytest.raises(InputError, match=r"no label column.*'tag'"):
        store.train(frame)
    store.train(frame, options=ReadOptions(label_column="tag", keep_columns=("day",)))
    assert store.sql("select id, metadata from documents") == [{"id": "1", "metadata": '{"day": 5}'}]
    assert store.train(zip(frame["Message"], [pd.NA, pd.NA], strict=True)).unlabelled == 2
    assert store.remove(1).removed == 1


@pytest.mark.parametrize("form", [list, pd.DataFrame])
def test_an_audit_goes_back_as_it_came(store, form):
    store.train(synthetic(60, noise=0))
    store.relabel({"d0": "food"})
    store.relabel_from(form(store.audit(top=1)))
    assert labels(store)["d0"] == ["sport"]
