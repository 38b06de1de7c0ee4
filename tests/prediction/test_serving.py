"""A long-lived store."""

import gc
import sqlite3
import threading
import time
import weakref
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import nullcontext

import pytest
from support.helpers import connected, synthetic

from ngstore import Document, Store
from ngstore.classifiers.stacked import Stacked
from ngstore.core.quoting import own
from ngstore.runtime import progress
from ngstore.storage import costs
from ngstore.storage.backends.sqlite_file import settled_version
from ngstore.storage.tables.counts import StoredCounts


def test_it_classifies_from_memory_and_follows_another_writer(store, db, monkeypatch):
    store.train(synthetic(40))
    store.classify("rocket"), store.classify("rocket")
    with monkeypatch.context() as patch:
        patch.setattr(StoredCounts, "__init__", None)  # no counts are read
        assert store.classify("garlic soup").label == "food"
    with Store(db) as other:
        other.rename_category("food", "cooking")
        other.use_model("naive-bayes")
    answer = store.classify("garlic soup")
    assert (answer.label, answer.model, answer.revision) == ("cooking", "naive-bayes", 2)


def add_elsewhere(store, other):
    other.train([("a new text", "food")])


@pytest.mark.parametrize(
    ("change", "revision"),
    [
        (add_elsewhere, 1),
        (lambda store, other: other.relabel({"d0": "food"}), 1),
        (lambda store, other: other.remove("d0"), 2),
        (lambda store, other: other.train([Document("redacted", ("sport",), "d0")]), 2),
        (lambda store, other: store.relabel({"d0": "food"}), 2),
    ],
    ids=["another's addition", "another's relabel", "a removal", "a replaced text", "its own update"],
)
@pytest.mark.slow
def test_what_answers_while_the_next_revision_is_made_ready(store, db, change, revision):
    store.train(synthetic(40))
    store.classify("rocket"), store.classify("rocket")
    with Store(db) as other:
        change(store, other)
    calibrating, go_on = threading.Event(), threading.Event()

    def pause(description, total):
        calibrating.set()
        assert go_on.wait(30)
        return nullcontext(lambda amount: None)

    def slowly():
        with progress.shown_on(pause):
            return store.classify("rocket")

    with ThreadPoolExecutor(3) as pool:
        first = pool.submit(slowly)
        assert calibrating.wait(30)
        meanwhile, run = pool.submit(store.classify, "rocket"), pool.submit(store.evaluate, synthetic(3))
        wait([meanwhile], timeout=30 if revision == 1 else 0.3)
        go_on.set()
        assert meanwhile.result().revision == revision
        assert first.result().revision == run.result().revision == 2  # a run must not mix two revisions


def test_threads_get_the_answer_of_the_revision_that_they_name(store, new_db):
    batches = [synthetic(40), *(synthetic(5, seed=n, prefix=f"b{n}-") for n in range(1, 5))]
    expected = {}
    with Store(new_db()) as reference:
        for batch in batches:
            revision = reference.train(batch).revision
            expected[revision] = reference.classify("rocket goal soup moon")
    store.train(batches[0])
    with ThreadPoolExecutor(4) as pool:
        answers = []
        for batch in batches[1:]:
            answers += [pool.submit(store.classify, "rocket goal soup moon") for _ in range(25)]
            store.train(batch)
        assert all(answer.result() == expected[answer.result().revision] for answer in answers)


def test_a_file_that_has_been_still_is_not_opened_until_it_changes(tmp_path, monkeypatch):
    with Store(path := tmp_path / "s.db") as store:
        store.train(synthetic(40))
        monkeypatch.setattr(time, "time", lambda now=time.time: now() + 60)
        assert [store.classify("rocket").revision for _ in range(3)] == [1, 1, 1]
        with monkeypatch.context() as patch:
            patch.setattr(sqlite3, "connect", None)
            assert store.classify("garlic soup").label == "food"
        with connected(path) as holder:  # which keeps the next revision in the log
            holder.execute("begin"), holder.execute("select * from categories").fetchall()
            Store(path).remove("d0")
            assert store.classify("rocket").revision == 2
        Store(path).remove("d1")
        assert store.classify("rocket").revision == 3


@pytest.mark.parametrize("fits_in_memory", [True, False])
def test_a_model_is_fitted_once_for_each_revision(store, monkeypatch, fits_in_memory):
    fits, fit = [], Stacked.fit
    monkeypatch.setattr(Stacked, "fit", lambda self, training: fits.append(1) or fit(self, training))
    if not fits_in_memory:
        monkeypatch.setattr(costs, "MAX_LOADED_ROWS", 1)
    store.train(synthetic(60))
    for revisions in (1, 2):
        with ThreadPoolExecutor(3) as pool:
            answers = list(pool.map(store.classify, ["goal match"] * 9))
        assert answers == [answers[0]] * 9
        assert store.explain("goal match").label == answers[0].label
        assert len(fits) == revisions
        store.train([(f"one more text {revisions}", "sport")])


def test_a_model_that_is_no_longer_used_does_not_keep_an_erased_text_in_memory(store):
    store.train([*synthetic(40), Document("a private remark", ("food",), "private")])
    with store._predictors.ready("knn") as predictor:
        assert "private" in [example.id for example in predictor.data._examples]
        data = weakref.ref(predictor.data)
    del predictor
    store.remove("private")
    store.classify("garlic soup")
    gc.collect()
    assert data() is None


@pytest.mark.parametrize("through_link", [False, True])
def test_a_file_has_no_settled_version_while_its_log_holds_commits(tmp_path, monkeypatch, through_link):
    path = file = tmp_path / "store.db"
    file.write_bytes(b"pages")
    if through_link:
        (path := tmp_path / "link.db").symlink_to(file)
    monkeypatch.setattr("time.time", lambda: file.stat().st_ctime + 3)
    assert settled_version(str(path))
    (tmp_path / "store.db-wal").write_bytes(b"a commit")
    assert settled_version(str(path)) is None
    assert settled_version(str(tmp_path / "missing.db")) is None


def test_a_refit_splits_only_new_texts_and_forgets_an_erased_one(store, monkeypatch):
    signed = Document("a zebra grazes\n\nSent from my iPhone", ("food",), "zebra")
    store.train([*synthetic(40), signed])
    store.classify("soup")
    split, passages = [], own.passages
    monkeypatch.setattr(own, "passages", lambda text: split.append(text) or passages(text))
    store.train([Document("a quokka", ("food",))])
    store.load_model()
    assert split == ["a quokka"]
    (slot,) = store._predictors._slots.values()
    assert slot.served.own_words[signed.text] == "a zebra grazes\n\n"
    store.remove("zebra")
    store.load_model()
    assert signed.text not in slot.served.own_words
