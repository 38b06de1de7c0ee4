"""A long-lived store."""

import threading
from concurrent.futures import ThreadPoolExecutor

from support.helpers import synthetic

from ngstore import Store
from ngstore.prediction.serving import Serving
from ngstore.store.snapshot import Snapshot


def test_it_classifies_from_memory_and_follows_another_writer(store, db, monkeypatch):
    store.train(synthetic(40))
    store.classify("rocket"), store.classify("rocket")
    with monkeypatch.context() as patch:
        patch.setattr(Snapshot, "_table", None)  # no counts are read
        assert store.classify("garlic soup").label == "food"
    with Store(db) as other:
        other.rename_category("food", "cooking")
        other.use_model("naive-bayes")
    answer = store.classify("garlic soup")
    assert (answer.label, answer.model, answer.revision) == ("cooking", "naive-bayes", 2)


def test_it_serves_its_revision_until_the_next_is_ready(store, monkeypatch):
    store.train(synthetic(40))
    store.classify("rocket"), store.classify("rocket")
    store.remove("d0")
    fitting, go_on, real = threading.Event(), threading.Event(), Serving._fitted

    def slowly(*arguments, **named):
        fitting.set()
        assert go_on.wait(30)
        return real(*arguments, **named)

    monkeypatch.setattr(Serving, "_fitted", slowly)
    with ThreadPoolExecutor(1) as pool:
        next_one = pool.submit(store.classify, "rocket")
        assert fitting.wait(30)
        assert store.classify("rocket").revision == 1
        threading.Timer(0.2, go_on.set).start()
        assert store.evaluate(synthetic(3)).revision == 2  # a run must not mix two revisions
        assert next_one.result().revision == store.classify("rocket").revision == 2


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
