"""The scripts of examples/papers, run as a user would run them."""

import subprocess
import sys

import pytest
from support.helpers import EXAMPLES, ROOT, synthetic

from ngstore import Store

TRAIN, TEST = EXAMPLES / "train.jsonl", EXAMPLES / "test.jsonl"


def script(name, *arguments):
    command = [sys.executable, ROOT / "examples" / "papers" / name, *arguments]
    return subprocess.run(command, capture_output=True, text=True, timeout=120)


@pytest.mark.slow
def test_byte_profiles_fall_off_the_cliff_unless_padded(tmp_path):
    arguments = "byte_profiles.py", "--db", tmp_path / "s.db", TRAIN, TEST, "--n", "4..5"
    done = script(*arguments)
    assert done.returncode == 0, done.stderr
    with Store(tmp_path / "s.db") as store:
        by_n, by_length, padded = map(store.experiment, ("n", "length", "padded"))
        rules = {(r.options["unit"], r.options["pad"], r.decision) for r in (*by_n.runs, *by_length.runs)}
        assert rules == {("byte", False, "best")}
        assert (len(by_n.runs), len(by_length.runs)) == (6, 21)
        assert f"Best: n={by_n.best.point['n']}," in done.stdout
        fallen = [run for run in by_length.runs if run.point["measure"] == "keselj"][-1]
        assert fallen.options["length"] == padded.runs[-1].options["length"]
        assert fallen.macro_f1 < padded.runs[-1].macro_f1 - 0.1

        assert len({(r.options["rarity"], r.options["length"]) for r in store.experiment("rarity").runs}) == 6
        assert [run.classifier for run in store.experiment("others").runs] == [
            "profile",
            "linear",
            "knn",
            "naive-bayes",
        ]

        stored = store.runs()
        assert script(*arguments).stdout == done.stdout
        assert store.runs() == stored


def test_language_models_by_unit_order_and_smoother(tmp_path):
    units = ["word", "prefix3", "char"]
    options = "--sample", "10", "--folds", "2", "--orders", "1..2", "--units", *units
    done = script("language_models.py", TRAIN, "--db", tmp_path / "s.db", *options)
    assert done.returncode == 0, done.stderr
    with Store(tmp_path / "s.db") as store:
        for unit in units:
            runs = store.experiment(unit).runs
            assert len({(run.options["order"], run.options["smoothing"]) for run in runs}) == 10
            rules = {
                (r.documents, r.folds, r.decision, r.options["casing"], r.options["punctuation"])
                for r in runs
            }
            assert rules == {(60, 2, "best", "turkish", False)}
            assert f"{max(run.macro_f1_mean for run in runs):.4f}" in done.stdout
        assert store.experiment("naive-bayes").best.classifier == "naive-bayes"


def test_vocabulary_sizes_count_tokens_and_not_boundary_marks(tmp_path):
    corpus = tmp_path / "corpus.csv"
    corpus.write_text("text,label\nIşık geldi,a\nışık gelir!,a\nkitap,b\nkitaplar,b\n", encoding="utf-8")
    options = "--folds", "2", "--orders", "1", "--smoothers", "laplace", "--units", "word", "prefix3"
    done = script("language_models.py", corpus, "--db", tmp_path / "s.db", *options)
    assert "| word | 5 |" in done.stdout
    assert "| prefix3 | 3 |" in done.stdout


def test_a_store_of_other_documents_is_refused_and_left_alone(tmp_path):
    with Store(tmp_path / "s.db") as store:
        store.train(synthetic(9))
        done = script("byte_profiles.py", "--db", tmp_path / "s.db", TRAIN, TEST)
        assert done.returncode == 1
        assert "give a new --db" in done.stderr
        assert len(store.history()) == 1
