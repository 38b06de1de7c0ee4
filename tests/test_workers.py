"""Several processes, and a real Dask cluster, give what one process does."""

import os
import signal
import subprocess
import sys

import pytest
from distributed import LocalCluster
from support import postgres_server
from support.helpers import contents, run, synthetic

from ngstore import Store
from ngstore.storage import counting

pytestmark = pytest.mark.slow

DOCUMENTS, TEST = synthetic(300), synthetic(90, seed=1, noise=0.6)


@pytest.fixture(autouse=True)
def _many_chunks(monkeypatch):
    monkeypatch.setattr("ngstore.ngrams.texts.CHUNK_TEXTS", 20)


@pytest.fixture(scope="module")
def cluster():
    with LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as started:
        yield started


def work(store):
    store.train(DOCUMENTS, model=["weighted", "knn"])
    store.add_model("language-model:order=2")
    answers = [store.classify(TEST, model=model.name) for model in store.models()]
    sweep = store.sweep("profile:n=3..4,length=50|auto", folds=2)
    return contents(store), answers, store.evaluate(TEST).micro_f1, [run.micro_f1 for run in sweep.runs]


def test_jobs(new_db):
    with Store(new_db()) as alone, Store(new_db(), jobs=2) as shared:
        assert work(shared) == work(alone)


def test_a_cluster(new_schema, cluster):
    before = cluster.scheduler.n_tasks
    with Store(new_schema()) as alone, Store(new_schema(), scheduler=cluster.scheduler_address) as shared:
        assert work(shared) == work(alone)
    assert cluster.scheduler.n_tasks > before + 50


def test_a_worker_killed_midway(new_schema, cluster, monkeypatch, tmp_path):
    marker, real = str(tmp_path / "killed"), counting.count_chunk

    def dying_once(job, entries):
        if entries[0].profile > 100 and not os.path.exists(marker):
            open(marker, "w").close()
            os.kill(os.getpid(), signal.SIGKILL)
        return real(job, entries)

    with Store(new_schema()) as alone, Store(new_schema(), scheduler=cluster.scheduler_address) as shared:
        alone.train(DOCUMENTS)
        monkeypatch.setattr(counting, "count_chunk", dying_once)
        shared.train(DOCUMENTS)
        assert os.path.exists(marker)
        assert (contents(shared), len(shared.history())) == (contents(alone), 1)


def test_an_unreachable_scheduler(tmp_path, monkeypatch):
    monkeypatch.setattr("ngstore.runtime.workers.CONNECT_SECONDS", 0.2)
    (path := tmp_path / "in.csv").write_text("text,label\nmoon,sky\n")
    result = run("train", path, "--scheduler", f"tcp://127.0.0.1:{postgres_server.free_port()}")
    assert (result.code, "cannot reach the Dask scheduler" in result.err) == (1, True)


UNGUARDED_SCRIPT = """
import multiprocessing, sys
import ngstore

multiprocessing.set_start_method(sys.argv[1])
sign = -1
ngstore.register("measure", lambda c: sign * len(c.document_ranks), "overlap")
ngstore.register("unit", lambda text: [word[:3] for word in text.split()], "short")
store = ngstore.Store(sys.argv[2], jobs=2)
print(store.evaluate(model="profile:unit=short,n=1,measure=overlap", folds=3).micro_f1)
"""


def test_a_script_needs_no_main_guard_and_may_register_functions(tmp_path):
    Store(db := tmp_path / "s.db").train(DOCUMENTS)
    (script := tmp_path / "script.py").write_text(UNGUARDED_SCRIPT)
    printed = {
        subprocess.run(
            [sys.executable, script, method, db], stdout=subprocess.PIPE, check=True, timeout=120
        ).stdout
        for method in ("fork", "spawn", "forkserver")
    }
    assert len(printed) == 1
    assert float(printed.pop()) > 0
