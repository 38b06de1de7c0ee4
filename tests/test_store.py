import json
import subprocess
import sys
from dataclasses import make_dataclass
from datetime import date
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from support.helpers import labels, synthetic

from ngstore import Document, ReadOptions, Store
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
            "model": "stacked",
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
    store.train([Document(store.document("d0").text, ("food",), "d0")])
    store.relabel_from(form(store.audit(top=1)))
    assert labels(store)["d0"] == ["sport"]


def test_numbers_of_any_type_stay_numbers_in_metadata(store):
    given = {"a": np.int64(3), "b": Decimal("19.90"), "c": np.float32(0.1), "d": np.bool_(True), "e": pd.NA}
    given |= {"f": np.arange(2), "g": Decimal(2**70), "h": date(2024, 2, 1), "i": {"x": (Fraction(1, 2),)}}
    store.train([Document("one", ("a",), "1", given), {"text": "two", "label": "a", "metadata": given}])
    expected = {"a": 3, "b": 19.9, "c": 0.1, "d": True, "e": None, "f": [0, 1], "g": 2**70, "h": "2024-02-01"}
    stored = [row["metadata"] for row in store.sql("select metadata from documents")]
    assert stored == [json.dumps(expected | {"i": {"x": [0.5]}})] * 2


@pytest.mark.parametrize(
    ("document", "limit"),
    [
        (Document("a" + "\u0301\u0316" * 80_000, ("a",)), "1,000 combining marks"),
        (Document("a" + "\uff9e\u0301" * 80_000, ("a",)), "1,000 combining marks"),
        (Document("a", ("a" + "\u0301\u0316" * 80_000,)), "1,000 combining marks"),
        (Document("a", ("a",), metadata=json.loads('{"a":' * 500 + "1" + "}" * 500)), "100 levels"),
        ({"text": "a", "label": json.loads("[" * 500 + "]" * 500)}, "100 levels"),
    ],
    ids=range(5),
)
def test_what_is_past_a_limit_is_refused(tmp_path, document, limit):
    with pytest.raises(InputError, match=f"limit of {limit}"):
        Store(tmp_path / "s.db").train([document])


def test_what_is_just_within_the_limits_is_taken(store):
    deep = json.loads('{"a":' * 100 + "1" + "}" * 100)
    assert store.train([Document("q" + "\u0301\u0316" * 500 + "😀" * 2000, ("a",), metadata=deep)]).added == 1


def test_rows_of_any_class_and_a_single_document(store):
    slotted = make_dataclass("Ticket", ["id", "text", "label"], slots=True)
    store.train([slotted(1, "moon", "sky")])
    store.train(pd.DataFrame({"id": [2], "text": ["soup"], "label": ["food"]}).itertuples())
    assert labels(store) == {"1": ["sky"], "2": ["food"]}
    answer = store.classify(Document("moon", id="asked"))
    assert (answer.id, answer.label) == ("asked", "sky")
    with pytest.raises(InputError, match="name the categories"):
        store.merge_categories([])


def test_a_stream_that_is_closed_early_saves_what_it_answered(store):
    store.train(synthetic(9))
    answers = store.classify_files(synthetic(3), save=True)
    next(answers)
    answers.close()
    assert store.sql("select document from predictions") == [{"document": "d0"}]
