import os
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
from support.helpers import CLASSIFIERS, synthetic

from ngstore import Store
from ngstore.storage import snapshot
from ngstore.storage.tables import cache

PROBES = [document.text for document in synthetic(5, seed=3)]


def cached(store):
    return store.sql("select count(*) as n from _cache")[0]["n"]


@pytest.mark.parametrize("model", CLASSIFIERS)
def test_a_cached_model_answers_as_the_one_that_was_computed(store, db, model, monkeypatch):
    store.train(synthetic(40), model=model)
    first = store.classify(PROBES)
    assert cached(store) > 0
    monkeypatch.setattr(cache, "pack", None)  # nothing is left to compute
    with Store(db) as later:
        assert later.classify(PROBES) == first


def test_a_model_that_is_not_kept_caches_only_its_calibration_unless_it_is_prepared(store):
    store.train(synthetic(40))
    store.classify(PROBES, model="profile")
    assert cached(store) == 1
    store.prepare("profile")
    assert cached(store) == 2


def test_a_revision_empties_it_and_a_late_write_is_dropped(store):
    store.train(synthetic(40))
    store.prepare()
    with store._database.reading() as transaction:
        stamp = transaction.state.stamp
    store.remove("d0")
    cache.write(store._database, stamp, {"late": {}})
    assert cached(store) == 0


def test_a_damaged_entry_is_computed_again(store, db):
    store.train(synthetic(40), model="linear")
    first = store.classify(PROBES)
    with store._database.writing() as transaction:
        transaction.sql("update _cache set arrays = substr(arrays, 1, 400)")
    with Store(db) as later:
        assert later.classify(PROBES) == first


def test_look_ups_and_a_loaded_scheme_give_the_same_answers(store, db, monkeypatch):
    store.train(synthetic(60))
    monkeypatch.setattr(snapshot, "_PAGE_ROWS", 100)
    by_index, loaded = store.classify(PROBES), store.classify(PROBES)
    assert by_index == loaded == [store.classify(text) for text in PROBES]

    monkeypatch.setattr("ngstore.ngrams.texts.CHUNK_TEXTS", 2)
    monkeypatch.setattr(snapshot, "MAX_LOADED_ROWS", 10)
    monkeypatch.setattr(snapshot.Snapshot, "_pages", None)  # too large, so never loaded
    with Store(db, jobs=2) as cramped:
        assert cramped.classify(PROBES) == cramped.classify(PROBES) == loaded


# Root may write anywhere, so it loads the code first and then becomes nobody.
AS_A_READER = """
import os, sys
from ngstore import Store

assert Store(sys.argv[2]).classify("rocket launch").label
if os.geteuid() == 0:
    os.setuid(65534)
answer = Store(sys.argv[1]).classify("rocket launch")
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
