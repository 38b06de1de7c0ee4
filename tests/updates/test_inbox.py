"""Texts that wait for a label."""

import csv

import pytest
from support.helpers import connected, contents, every_table, labels, run, synthetic

from ngstore import Document, ReadOptions, Store
from ngstore.prediction.predictor import Predictor

TEXTS = [Document("soup\0bread", id="a", metadata={"k": 1}), Document("rocket moon", id="b")]


def waiting(store):
    return sorted(x.id for x in store.inbox())


def test_a_task_starts_with_no_label_and_each_label_can_be_taken_back(store):
    assert store.add_to_inbox(TEXTS, source="chat").waiting == 2
    assert [x.suggestion for x in store.inbox()] == [None, None]
    start = contents(store)
    assert (start["category_profiles"], [x.command for x in store.history()]) == ([], ["inbox add"])
    assert store.relabel({"a": "food", "b": "space"}).added == 2
    labelled = contents(store)
    assert (waiting(store), store.classify("moon").label) == ([], "space")
    for expected in (start, labelled, start):
        assert store.undo().lost_texts == {}
        assert contents(store) == expected
    assert (store.info().erasure_pending, store.check()) == (False, [])
    assert {x.text for x in store.inbox()} == {x.text for x in TEXTS}


def test_a_label_from_an_input_takes_it_out_and_a_sync_leaves_a_persons_label(store):
    store.add_to_inbox(TEXTS, source="table")
    store.relabel({"b": "space"})
    assert (
        store.train([Document(TEXTS[0].text, ("food",), "a"), TEXTS[1]], source="table", sync=True).removed
        == 0
    )
    assert (labels(store), waiting(store)) == ({"a": ["food"], "b": ["space"]}, [])
    assert store.sql("select metadata from documents where id = 'a'") == [{"metadata": '{"k": 1}'}]
    assert store.add_to_inbox(TEXTS).labelled == 2
    store.undo()
    assert waiting(store) == ["a"]


@pytest.mark.parametrize("how", ["remove", "replace", "train", "redact", "blank"])
def test_its_texts_are_erased_as_documents_are(tmp_path, how):
    with Store(path := tmp_path / "s.db") as store:
        store.add_to_inbox([Document("zyxwvutsrq", id="x"), *synthetic(200)])
        store.relabel({"x": "private"})
        store.undo()
        {
            "remove": lambda: store.remove("x"),
            "replace": lambda: store.add_to_inbox([Document("other", id="x")]),
            "train": lambda: store.train([Document("other", ("a",), "x")]),
            "redact": lambda: store.train([Document("", (), "x")], yes=True),
            "blank": lambda: store.add_to_inbox([Document("", (), "x")], yes=True),
        }[how]()
        assert b"zyxwv" not in b"".join(file.read_bytes() for file in tmp_path.glob(f"{path.name}*"))
        assert how != "remove" or "private" not in every_table(store)


def test_it_is_exported_copied_and_mirrored(store, new_db):
    store.train(synthetic(6))
    store.add_to_inbox([*TEXTS, Document("third", id="c")])
    store.copy(place := new_db())
    with Store(place) as copy, Store(new_db()) as mirror:
        mirror.train(store.export())
        assert contents(copy) == contents(mirror) == contents(store)
        dates = "select id, added_at from documents union all select id, added_at from inbox order by 1"
        assert mirror.sql(dates) == store.sql(dates)
        store.remove("a")
        store.relabel({"b": "space"})
        for other in (copy, mirror):
            other.add_to_inbox([Document("its own", id="own")])
            other.train(store.export(), sync=True)
            assert (waiting(other), labels(other)) == (["c", "own"], labels(store))


def test_classify_keeps_what_it_cannot_answer_and_the_list_is_a_sheet(store, db, tmp_path):
    store.train(synthetic(90, noise=0))
    texts = {
        "sure": "we saw a new rocket and the moon orbit launch",
        "torn": "we saw a big rocket moon and some soup bread",
        "foreign": "无法登录账户",
        "scrap": ".",
        "blank": " ",
    }
    store.classify([Document(text, id=name) for name, text in texts.items()], min_confidence=0.9, inbox=True)
    assert waiting(store) == ["foreign", "scrap", "torn"]
    store.add_to_inbox([{"key": "sure", "text": texts["sure"]}], options=ReadOptions(id_column="key"))
    # The second text is a random draw, and only "sure" can be one.
    offered = [(x.id, x.at_random) for x in store.inbox()]
    assert offered == [("foreign", False), ("sure", True), ("torn", False), ("scrap", False)]
    assert store.inbox(top=2) == store.inbox()[:2]

    run("inbox", "list", "--db", db, "-o", sheet := tmp_path / "sheet.csv")
    rows = list(csv.reader(sheet.read_text().splitlines()))
    rows[3][1] = "food"
    with sheet.open("w") as file:
        csv.writer(file).writerows(rows)
    assert run("relabel", "--file", sheet, "--db", db, "--format", "json").json["added"] == 1
    assert labels(store)["torn"] == ["food"]


def test_check_finds_a_waiting_text_that_was_altered(store, db):
    store.train(synthetic(3))
    store.add_to_inbox(TEXTS)
    with connected(db) as connection:
        connection.execute("update _documents set text = 'other' where id = 'b'")
    assert [x.part for x in store.check(repair=True)] == ["documents"]
    assert (store.check(), waiting(store)) == ([], ["a", "b"])


def test_a_sample_prefers_distinct_texts(store):
    store.add_to_inbox(
        [Document("same" if number > 4 else f"text {number}", id=str(number)) for number in range(60)]
    )
    assert len({x.text for x in store.inbox(sample=6)}) == 6
    assert len(store.inbox(sample=100)) == 60


def test_a_full_list_scores_each_text_once_and_agrees_with_a_top(tmp_path, monkeypatch):
    with Store(tmp_path / "once.db") as store:
        store.train(synthetic(90))
        store.add_to_inbox([Document("?!"), *(Document(x.text) for x in synthetic(60, seed=1))])
        expected, scored, decide = store.inbox(top=1000), [], Predictor.decide
        monkeypatch.setattr(
            Predictor, "decide", lambda self, texts: scored.extend(texts) or decide(self, texts)
        )
        assert store.inbox(top=None) == expected
        assert len(scored) == len(expected) == 61
