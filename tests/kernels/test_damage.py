"""No model file and no cache entry can make a kernel read or write out of bounds."""

import json
import os
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from support.helpers import ROOT, synthetic

import ngstore
from ngstore import NgstoreError, ReadOptions, Store
from ngstore.api import Matcher, Scheme, Texts
from ngstore.models import packing
from ngstore.models.function_plugins import unit_named
from ngstore.ngrams.packed import PackedTable
from ngstore.prediction.model_files import format
from ngstore.storage import packed_counts

SEED = os.environ.get("NGSTORE_FUZZ_SEED", "0")
ROUNDS = int(os.environ.get("NGSTORE_FUZZ_ROUNDS", "150"))


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    """Return a store that has a feature column, times and a repeated text, with all that it can cache."""
    documents = synthetic(240)
    rows = [
        {
            "id": number,
            "text": document.text,
            "label": document.labels[0],
            "sender": f"{document.labels[0]}@example.com",
            "sent": f"2020-01-01T{number // 60:02}:{number % 60:02}:00",
        }
        for number, document in enumerate([*documents, *documents[:1] * 10])
    ]
    path = tmp_path_factory.mktemp("trained") / "store.db"
    with pytest.MonkeyPatch.context() as patch, Store(path) as store:
        patch.setattr(packed_counts, "FEWEST_ROWS", 0)
        store.train(rows, options=ReadOptions(feature_columns=("sender",), time_column="sent"))
        store.prepare()
        store.export_model(path.with_suffix(".ngmodel"), min_documents=1)
    return path


def fuzz(path, rounds):
    """Run the fuzzer in a process of its own, so that a crash fails only this test."""
    command = [sys.executable, "-P", ROOT / "tests/support/fuzzing.py", path, SEED, str(rounds)]
    done = subprocess.run(command, capture_output=True, text=True, timeout=120 + rounds)
    assert done.returncode == 0, done.stderr[done.stderr.rfind("round ") :]
    return json.loads(done.stdout)


@pytest.mark.slow
@pytest.mark.fuzz
@pytest.mark.parametrize(
    "model", ["stacked", "weighted:chars=20", "profile:n=3", "language-model:order=2", "linear"]
)
def test_a_fuzzed_model_file_answers_or_is_refused(trained, tmp_path, model):
    with Store(shutil.copy(trained, tmp_path)) as store:
        store.export_model(tmp_path / "sound.ngmodel", model=model, min_documents=1)
    outcomes = fuzz(tmp_path / "sound.ngmodel", ROUNDS * (3 if model == "stacked" else 1))
    assert outcomes["answered"] and outcomes["refused"]


@pytest.mark.slow
@pytest.mark.fuzz
def test_a_store_with_a_fuzzed_cache_answers_or_gives_an_error(trained, tmp_path):
    assert fuzz(Path(shutil.copy(trained, tmp_path)), ROUNDS // 3)["answered"]


def with_first(array, *values):
    return np.concatenate([np.array(values, array.dtype), array[len(values) :]])


def with_index(table, **changes):
    return replace(table, index=replace(table.index, **changes))


def with_entries(table, place, array):
    return replace(table, entries=[array if at == place else x for at, x in enumerate(table.entries)])


BAD_TABLES = {
    "falling offsets": lambda x: replace(x, starts=with_first(x.starts, 0, 2, 1)),
    "an offset past the end": lambda x: replace(x, starts=with_first(x.starts, 0, x.starts[-1] + 1)),
    "a row longer than the width": lambda x: replace(x, starts=with_first(x.starts, 0, 0, 0, 0, 0)),
    "too few offsets": lambda x: replace(x, starts=x.starts[1:]),
    "signed offsets": lambda x: replace(x, starts=x.starts.astype(np.int64)),
    "repeated columns": lambda x: with_entries(x, 0, np.zeros_like(x.entries[0])),
    "a column past the width": lambda x: with_entries(x, 0, x.entries[0] + 1),
    "columns of floats": lambda x: replace(x, types=["float64", *x.types[1:]]),
    "too few values": lambda x: with_entries(x, 2, x.entries[2][1:]),
    "a wider table": lambda x: replace(x, width=x.width + 1),
    "unsorted keys": lambda x: with_index(x, keys=x.index.keys[::-1]),
    "a repeated key": lambda x: with_index(x, keys=with_first(x.index.keys, x.index.keys[1])),
    "a negative key": lambda x: with_index(x, keys=with_first(x.index.keys, -1)),
    "keys of floats": lambda x: with_index(x, keys=x.index.keys.astype(np.float64)),
    "an unsorted alphabet": lambda x: with_index(x, alphabet=x.index.alphabet[::-1]),
    "an alphabet past the words": lambda x: with_index(x, alphabet=x.index.alphabet + 1),
    "a word that is a number": lambda x: with_index(x, words=[0, *x.index.words[1:]]),
    "a huge length": lambda x: with_index(x, n=10**12),
}


@pytest.fixture
def is_refused(trained, tmp_path, monkeypatch):
    """Return a function that changes one value of a model file, and tells whether it is called damaged."""
    monkeypatch.setattr(PackedTable, "of", lambda table: table)
    monkeypatch.setattr(packing, "Table", PackedTable)

    def try_with(name, change):
        facts, states = format.read(trained.with_suffix(".ngmodel"))
        if name in vars(facts):
            vars(facts)[name] = change(vars(facts)[name])
        else:
            place, name = name if isinstance(name, tuple) else ([name in x for x in states].index(True), name)
            states[place][name] = change(states[place][name])
        (tmp_path / "changed").write_bytes(b"".join(format.encoded(facts, states)))
        try:
            ngstore.load(tmp_path / "changed")
        except NgstoreError as error:
            return error.code == "damaged"
        return False

    return try_with


def test_a_file_that_is_written_again_unchanged_is_not_refused(is_refused):
    assert not is_refused("word 2", lambda table: table)


@pytest.mark.parametrize("damage", BAD_TABLES)
def test_a_bad_table_is_refused(is_refused, damage):
    assert is_refused("word 2", BAD_TABLES[damage])


@pytest.mark.parametrize(
    "name", [(1, "word 1"), "weights", "biases", "recent sizes", "best", "means", "scope"], ids=str
)
def test_an_array_of_the_wrong_shape_or_with_nan_is_refused(is_refused, name):
    assert is_refused(name, lambda array: array.ravel()[1:])
    assert is_refused(name, lambda array: array[..., :0])
    assert is_refused(name, lambda array: np.concatenate([array, array], axis=-1))
    assert is_refused(name, lambda array: array * np.nan)


def test_categories_that_do_not_match_their_sizes_are_refused(is_refused):
    assert is_refused("sizes", lambda sizes: sizes[1:])
    assert is_refused("sizes", lambda sizes: [-1, *sizes[1:]])
    assert is_refused("categories", lambda names: [*names, "more"])
    assert is_refused("categories", lambda names: [names[1], *names[1:]])


def test_a_matcher_refuses_a_scheme_of_another_length():
    texts, word = Texts(["one two three"]), unit_named("word")
    with pytest.raises(ValueError, match="are 3 long"):
        Matcher(texts.count(Scheme(word, 3))).match(texts, Scheme(word, 1))
