import os
import subprocess
import sys
import tempfile
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from pathlib import Path

import pytest
from support.helpers import CLASSIFIERS, connected, contents, synthetic

from ngstore import Store
from ngstore.runtime import progress
from ngstore.storage import costs, counting
from ngstore.storage.tables import cache, counts

PROBES = [document.text for document in synthetic(5, seed=3)]

BY_NAME = """
import numpy as np

class Longest:
    def schemes(self): return []
    def fit(self, training):
        self.state = training.cached(lambda: {"lengths": np.array(list(map(len, training.categories)))})
        return self
    def score(self, texts): return np.tile(self.state["lengths"], (len(texts), 1))
"""


def cached(store):
    return store.sql("select count(*) as n from _cache")[0]["n"]


def fitted_keys(store):
    rows = store.sql("select distinct fingerprint from _cache")
    return [row["fingerprint"] for row in rows if not row["fingerprint"].startswith("counts ")]


@contextmanager
def work_done():
    """The names of the long tasks that are started in the block, such as Calibrating."""
    tasks = []
    with progress.shown_on(lambda name, total: nullcontext(tasks.append(name) or (lambda amount: None))):
        yield tasks


@pytest.mark.parametrize("model", CLASSIFIERS)
@pytest.mark.slow
def test_a_cached_model_answers_as_the_one_that_was_computed(store, db, model, monkeypatch):
    store.train(synthetic(40), model=model)
    first = store.classify(PROBES)
    assert cached(store) > 0
    monkeypatch.setattr(cache, "put", None)  # nothing is left to compute
    with Store(db) as later:
        assert later.classify(PROBES) == first


@pytest.mark.slow
@pytest.mark.parametrize("model", [*CLASSIFIERS, "weighted:decision=threshold"])
def test_a_rename_recounts_nothing_and_keeps_what_is_fitted(store, new_db, model, monkeypatch):
    documents = [
        replace(d, labels=(*d.labels, "extra")) if n % 9 == 0 else d for n, d in enumerate(synthetic(60))
    ]
    store.train(documents, model=model)
    store.classify(PROBES), store.classify(PROBES)
    with Store(new_db()) as fresh:
        fresh.train(
            [replace(d, labels=tuple(x.replace("food", "victuals") for x in d.labels)) for d in documents],
            model=model,
        )
        expected = [replace(answer, revision=2) for answer in fresh.classify(PROBES, top=4)]
        with monkeypatch.context() as patch:
            patch.setattr(counting, "count_chunk", None)
            patch.setattr(cache, "put", None)
            store.rename_category("food", "victuals")
            assert store.classify(PROBES, top=4) == expected
        assert contents(store) == contents(fresh)


def test_a_classifier_that_may_use_the_names_is_fitted_again_after_a_rename(store, tmp_path):
    (plugin := tmp_path / "by_name.py").write_text(BY_NAME)
    store.train(synthetic(9))
    assert store.classify("a text", model=f"{plugin}:Longest").label == "space"
    store.rename_category("food", "foodstuffs")
    assert store.classify("a text", model=f"{plugin}:Longest").label == "foodstuffs"


def test_a_change_to_metadata_alone_keeps_the_loaded_model(store, db, monkeypatch):
    store.train(synthetic(40))
    store.classify(PROBES), (before := store.classify(PROBES))
    monkeypatch.setattr(counting, "count_chunk", None)
    assert store.train([replace(d, metadata={"seen": True}) for d in synthetic(40)]).changed == 40
    with work_done() as tasks, Store(db) as other:
        assert other.classify(PROBES) == [replace(answer, revision=2) for answer in before]
        monkeypatch.setattr(counts.StoredCounts, "__init__", None)
        assert store.classify(PROBES) == [replace(answer, revision=2) for answer in before]
    assert tasks == []


@pytest.mark.parametrize(
    "model", ["profile", "linear", "blend:models=linear+weighted", "profile:unit=word,n=1"]
)
@pytest.mark.slow
def test_a_model_that_is_not_kept_caches_only_its_calibration_unless_it_is_prepared(store, tmp_path, model):
    store.train(synthetic(40))
    store.classify(PROBES, model=model)
    store.explain(PROBES[0], model=model)
    store.audit(model=model)
    store.export_model(tmp_path / "file", model=model)
    assert [key.split()[0] for key in fitted_keys(store)] == ["calibration"]
    store.prepare(model)
    assert len(fitted_keys(store)) == 2


def test_the_members_of_a_kept_blend_are_cached(store):
    store.train(synthetic(40))
    store.add_model("blend:models=linear+profile", "both")
    store.classify(PROBES, model="both")
    assert len(fitted_keys(store)) == 3


def test_a_revision_empties_it_and_a_late_write_is_dropped(store, db):
    store.train(synthetic(40))
    store.prepare()
    with Store(db) as slow:
        answers = slow.classify_files(synthetic(3), model="knn")
        next(answers)
        store.remove("d0")
        list(answers)
    assert cached(store) == 0


def test_a_damaged_entry_is_computed_again(store, db):
    store.train(synthetic(40), model="linear")
    first = store.classify(PROBES)
    with connected(db) as connection:
        connection.execute("update _cache set arrays = substr(arrays, 1, 400)")
    with Store(db) as later:
        assert later.classify(PROBES) == first


def test_look_ups_and_a_loaded_scheme_give_the_same_answers(store, db, monkeypatch):
    store.train(synthetic(60))
    monkeypatch.setattr(counts, "PAGE_ROWS", 100)
    by_index, loaded = store.classify(PROBES), store.classify(PROBES)
    assert by_index == loaded == [store.classify(text) for text in PROBES]

    monkeypatch.setattr("ngstore.ngrams.texts.CHUNK_TEXTS", 2)
    monkeypatch.setattr(costs, "MAX_LOADED_ROWS", 10)
    monkeypatch.setattr(counts.StoredCounts, "read_all", None)  # too large, so never loaded
    with Store(db, jobs=2) as cramped:
        assert cramped.classify(PROBES) == cramped.classify(PROBES) == loaded


# Root may write anywhere, so it loads the code first and then becomes nobody.
AS_A_READER = """
import os, sys
from ngstore import Store

assert Store(sys.argv[2]).classify("rocket launch").label
if os.geteuid() == 0:
    os.setuid(65534)
answer = Store(sys.argv[1]).classify("we saw a rocket launch and the new moon")
print(answer.label, answer.confidence > 0.5)
"""


def test_a_store_in_a_read_only_folder_classifies(tmp_path):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "store.db")
        for place in (path, tmp_path / "warm.db"):
            with Store(place) as store:
                store.train(synthetic(40))
        path.chmod(0o444)
        os.chmod(folder, 0o555)
        done = subprocess.run(
            [sys.executable, "-c", AS_A_READER, path, tmp_path / "warm.db"], capture_output=True
        )
        assert (done.stdout, os.listdir(folder)) == (b"space True\n", ["store.db"]), done.stderr
