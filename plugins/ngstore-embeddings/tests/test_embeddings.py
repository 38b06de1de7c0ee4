"""On the real models, which are downloaded once."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

import ngstore
from ngstore import Document, NgstoreError, Store, testing

pytest.importorskip("ngstore_embeddings", reason="needs ngstore-embeddings and PyTorch: make test-embeddings")

from ngstore_embeddings import softmax, sources
from ngstore_embeddings.classifier import Embedding
from ngstore_embeddings.encoder import DEFAULT_MODEL, sentence_transformers

SMALL = "sentence-transformers/all-MiniLM-L6-v2"
E5 = "intfloat/e5-small-v2"
BLEND = "blend:models=embedding+stacked,weights=1+0.4,scale=false"
ENGLISH = {
    "weather": ["It will rain {}.", "Expect snow and wind {}.", "Is it sunny {}?", "A storm is coming {}."],
    "money": [
        "I was charged twice {}.",
        "Please refund me {}.",
        "The invoice came {}.",
        "I paid the fee {}.",
    ],
    "food": ["We bake bread {}.", "The soup was cold {}.", "I am cooking pasta {}.", "We ate cake {}."],
}
DOCUMENTS = [
    Document(text.format(when), (label,), f"{label} {number} {when}")
    for label, texts in ENGLISH.items()
    for number, text in enumerate(texts)
    for when in ("today", "on Monday", "this evening")
]
FOREIGN = {"Yarın hava çok soğuk olacak": "weather", "Верните мне деньги": "money", "这道菜很好吃": "food"}


def command(*arguments, **variables):
    return subprocess.run(
        [sys.executable, "-m", "ngstore", *map(str, arguments)],
        env=os.environ | variables,
        capture_output=True,
        text=True,
        timeout=300,
    )


@pytest.fixture
def store(tmp_path):
    with Store(tmp_path / "store.db") as opened:
        yield opened


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(sources.folder_of(SMALL, **sources.pinned(SMALL, None)), tmp_path / "model")


def test_both_plugins_conform():
    testing.assert_conforms("encoder", "sentence-transformers")
    testing.assert_conforms("classifier", "embedding")


def test_the_head_is_scikit_learns_logistic_regression():
    from sklearn.linear_model import LogisticRegression

    chance = np.random.default_rng(0)
    labels = chance.integers(4, size=300)
    vectors = (chance.normal(size=(4, 20))[labels] + 2 * chance.normal(size=(300, 20))).astype(np.float32) / 9
    weights, biases = softmax.fit(vectors, np.eye(4, dtype=np.float32)[labels], 30)
    odds = np.exp(vectors @ weights + biases)
    expected = LogisticRegression(C=30, tol=1e-8, max_iter=2000).fit(vectors, labels).predict_proba(vectors)
    assert odds / odds.sum(axis=1, keepdims=True) == pytest.approx(expected, abs=0.01)


def scores_of_training_vectors(vectors, labels):
    training = SimpleNamespace(
        categories=sorted(set(labels)),
        examples=lambda: [SimpleNamespace(labels=(label,)) for label in labels],
        vectors=lambda _: vectors,
        encode=lambda *_: vectors,
        cached=lambda compute: compute(),
    )
    return Embedding().fit(training).score(["text"] * len(labels)).values


@pytest.mark.parametrize("spread", [0.4, 0.05])
def test_scores_do_not_depend_on_how_close_together_the_vectors_lie(spread):
    chance = np.random.default_rng(0)
    labels = (chance.random(200) < 0.15).astype(int)
    wide = chance.normal(size=(2, 20))[labels] + chance.normal(size=(200, 20))
    wide /= np.linalg.norm(wide, axis=1, keepdims=True)
    close = np.hstack([spread * wide, np.full((200, 1), np.sqrt(1 - spread**2))])
    expected = scores_of_training_vectors(wide.astype(np.float32), labels)
    assert scores_of_training_vectors(close.astype(np.float32), labels) == pytest.approx(expected, abs=0.01)


def test_identical_vectors_give_the_larger_category():
    scores = scores_of_training_vectors(np.ones((3, 4), np.float32), [0, 1, 1])
    assert list(scores.argmax(axis=1)) == [1, 1, 1]


@pytest.mark.parametrize(
    ("option", "prefix"), [("", "query: "), (",prompt=passage:", "passage: "), (",prompt=none", "")]
)
def test_the_prompt_reaches_stored_vectors_and_model_files(store, tmp_path, option, prefix):
    store.train(DOCUMENTS, model=BLEND.replace("embedding", f"(embedding:model={E5}{option})"))
    [row] = store.sql("select text, vector from _documents join _vectors on document = number limit 1")
    [expected] = sentence_transformers([prefix + row["text"]], model=E5, **sources.pinned(E5, None))
    assert np.frombuffer(row["vector"], "<f4") == pytest.approx(expected, abs=1e-5)
    store.export_model(tmp_path / "file", min_documents=1)
    ours, theirs = ngstore.load(tmp_path / "file").classify("hail today"), store.classify("hail today")
    assert (ours.label, ours.confidence) == (theirs.label, pytest.approx(theirs.confidence, abs=1e-4))


def test_a_model_file_of_format_1_gives_its_answers():
    saved = Path(__file__).parent / "model_files" / "1-embedding"
    sources.pinned(SMALL, "1110a243fdf4706b3f48f1d95db1a4f5529b4d41")
    model = ngstore.load(saved.with_suffix(".ngmodel"))
    for expected in json.loads(saved.with_suffix(".json").read_text()):
        answer = model.classify(expected["text"])
        assert answer.label == expected["label"]
        assert answer.confidence == pytest.approx(expected["confidence"], abs=1e-4)


def test_a_label_given_in_one_language_serves_others_in_a_store_a_worker_and_a_file(
    store, tmp_path, monkeypatch
):
    store.train(DOCUMENTS)
    store.use_model(BLEND)
    assert [answer.label for answer in store.classify(list(FOREIGN))] == list(FOREIGN.values())
    assert store.explain("Верните мне деньги").neighbours[0].labels == ["money"]
    assert store.evaluate(folds=3).accuracy > 0.9 and not store.audit() and not store.check()

    store.export_model(tmp_path / "file", min_documents=1)
    monkeypatch.setattr("ngstore.ngrams.texts.CHUNK_TEXTS", 1)
    answers = ngstore.load(tmp_path / "file", jobs=2).classify(list(FOREIGN))
    for ours, theirs in zip(answers, store.classify(list(FOREIGN)), strict=True):
        assert (ours.label, ours.confidence) == (theirs.label, pytest.approx(theirs.confidence, abs=1e-4))


def test_any_history_gives_the_labels_of_a_fresh_training(store, tmp_path):
    store.train(DOCUMENTS[::2], model=BLEND)
    store.train([*DOCUMENTS[1::2], Document("The oven is hot", ("weather",), "gone")])
    store.relabel({"food 0 today": "money"})
    store.undo(yes=True)
    store.remove("gone")
    probes = [*FOREIGN, "a warm day", "the price of cheese", "hello"]
    with Store(tmp_path / "fresh.db") as fresh:
        fresh.train(DOCUMENTS, model=BLEND)
        assert [x.label for x in store.classify(probes)] == [x.label for x in fresh.classify(probes)]


def test_names_alone_give_suggestions(store):
    store.add_to_inbox([Document(text, id=label) for text, label in FOREIGN.items()])
    assert all(x.suggestion == x.id for x in store.inbox(model="embedding", categories=list(ENGLISH)))


def test_a_long_text_is_the_mean_of_its_first_windows():
    revision = sources.pinned(DEFAULT_MODEL, None)["revision"]
    rain, soup = "It rains all day. " * 30, "We are cooking a soup. " * 40

    def cosine(first, second, windows):
        vectors = sentence_transformers([first, second], revision=revision, windows=windows)
        return vectors[0] @ vectors[1]

    assert cosine(rain + soup, rain, 1) == pytest.approx(1, abs=1e-5)
    assert cosine(rain + soup, soup, 4) > cosine(rain + soup, soup, 1) + 0.3
    assert cosine(rain * 4 + soup, rain * 4, 4) == pytest.approx(1, abs=1e-5)


def test_someone_elses_store_downloads_nothing_and_says_how_to(store, tmp_path):
    store.train(DOCUMENTS, model=f"embedding:model={SMALL}")
    elsewhere = {
        "HF_HOME": str(tmp_path / "hub"),
        "HF_HUB_CACHE": str(tmp_path / "hub"),
        "NGSTORE_DB": str(tmp_path / "store.db"),
    }
    refused = command("classify", "--text", "hail", **elsewhere)
    assert refused.returncode == 1 and not list(tmp_path.glob("hub/**/*.safetensors"))
    assert command("remove", "food 0 today", **elsewhere).returncode == 0

    advice = refused.stderr.partition("ngstore plugins ")[2].split()
    assert sources.pinned(SMALL, None)["revision"] in advice[1]
    offline = command("plugins", *advice, HF_HUB_OFFLINE="1", **elsewhere)
    assert offline.returncode == 1 and "model=FOLDER" in offline.stderr
    assert command("plugins", *advice, **elsewhere).returncode == 0
    assert "weather" in command("classify", "--text", "hail", **elsewhere).stdout


def test_a_folder_is_pinned_by_its_contents(store, folder, tmp_path):
    store.train(DOCUMENTS, model=f"embedding:model={folder}")
    assert store.classify("hail and thunder").label == "weather"
    store.export_model(tmp_path / "file")
    moved, classify = (
        folder.rename(tmp_path / "moved"),
        ("classify", "-t", "hail", "--model-file", tmp_path / "file"),
    )
    assert sources.ELSEWHERE in command(*classify).stderr
    assert "weather" in command(*classify, **{sources.ELSEWHERE: str(moved)}).stdout
    (moved / "vocab.txt").write_text("other words")
    assert "have changed" in command(*classify, **{sources.ELSEWHERE: str(moved)}).stderr


def test_a_models_own_code_is_never_run(store, folder):
    (folder / "custom.py").write_text(f"open({str(folder / 'ran')!r}, 'w')\nclass Module: pass")
    modules = json.loads((folder / "modules.json").read_text())
    (folder / "modules.json").write_text(json.dumps([modules[0] | {"type": "custom.Module"}, *modules[1:]]))
    with pytest.raises(NgstoreError, match="third-party code"):
        store.train(DOCUMENTS, model=f"embedding:model={folder}")
    assert not (folder / "ran").exists()
