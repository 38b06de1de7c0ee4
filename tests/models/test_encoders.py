"""A store keeps a vector for each document, and makes each one once."""

import pickle
from contextlib import ExitStack
from dataclasses import replace

import numpy as np
import pytest
from fastapi.testclient import TestClient
from support.hashed import ENCODED, FETCHED, Centroid, hashed
from support.helpers import connected, run, scores, synthetic, with_metadata

import ngstore
from ngstore import Document, NgstoreError, Store, testing
from ngstore.runtime import registry
from ngstore.sklearn import NgramClassifier
from ngstore.web.app import create_app
from ngstore.web.settings import Settings

BLEND = "blend:models=centroid+stacked,weights=1+0.5,scale=false"
PROBES = [document.text for document in synthetic(4, seed=3)]


@pytest.fixture(autouse=True)
def uninstall():
    with ExitStack() as installed:
        installed.enter_context(registry.restored_afterwards())
        ngstore.register("encoder", hashed)
        ngstore.register("classifier", Centroid, "centroid")
        ENCODED.clear(), FETCHED.clear()
        yield installed.close


def encoded_by(action, *arguments, **named):
    ENCODED.clear()
    action(*arguments, **named)
    return sorted(ENCODED)


def texts(documents):
    return sorted(document.text for document in documents)


def vectors(store):
    return store.sql("select count(*) as n from _vectors")[0]["n"]


def test_only_new_texts_are_encoded_and_any_history_equals_a_fresh_training(store, new_db):
    first, more = synthetic(40), synthetic(10, seed=1, prefix="more")
    assert encoded_by(store.train, first, model=BLEND) == texts(first)
    assert encoded_by(store.train, [*first, *more]) == texts(more)
    assert encoded_by(store.train, [replace(first[0], text="moon soup")]) == ["moon soup"]
    assert not encoded_by(store.relabel, {"d1": "space"})
    assert not encoded_by(store.rename_category, "food", "victuals")
    assert not encoded_by(store.remove, "d2")
    assert not encoded_by(store.add_model, "centroid")
    assert encoded_by(store.classify, PROBES) == sorted(PROBES)
    assert vectors(store) == 49 and not store.check()
    with Store(new_db()) as fresh:
        fresh.train(store.export())
        assert scores(store, None, PROBES) == scores(fresh, None, PROBES)


@pytest.mark.parametrize("jobs", [1, 2])
def test_folds_sweeps_audits_and_tuning_use_the_stored_vectors(db, jobs, monkeypatch):
    with Store(db, jobs=jobs) as store:
        store.train(with_metadata(synthetic(45), late=lambda n: int(n > 30)), model=BLEND)
        test = synthetic(9, seed=2, prefix="test")
        assert encoded_by(store.sweep, "centroid:decision=best|threshold", test) == texts(test)
        monkeypatch.setattr("support.hashed.zlib", None)  # nothing can be encoded, in the workers either
        assert store.evaluate(model="centroid", folds=3).accuracy > 0.5
        assert store.evaluate(test_where="cast(metadata ->> 'late' as int) = 1").documents == 14
        assert len(store.sweep("blend:models=centroid+weighted,weights=1+1|1+2", folds=2).runs) == 2
        assert store.audit(model="centroid") and store.tune(0.01).runs


def test_a_removed_documents_vector_is_gone_from_the_file(tmp_path):
    secret = Document("zyxwvutsrq owes qpqpqpqp money " * 9, ("food",), "secret")
    trace = hashed([secret.text])[0].astype("<f4").tobytes()
    with Store(path := tmp_path / "store.db") as store:
        store.train([*synthetic(40), secret], model="centroid")
        assert store.explain(secret.text).neighbours[0].id == "secret" and trace in path.read_bytes()
        store.remove("secret")
        assert trace not in path.read_bytes()
        assert "secret" not in [near.id for near in store.explain(secret.text).neighbours]


def test_an_encoder_that_is_missing_stops_only_new_texts(store, uninstall):
    store.train(synthetic(40), model=["stacked", "centroid"])
    uninstall()
    assert store.relabel({"d1": "space"}).changed == store.remove("d2").removed == 1
    with pytest.raises(NgstoreError, match=r"remove_model\('centroid'\)"):
        store.train(synthetic(1, prefix="new"))
    assert store.remove_model("centroid") == ["hashed (revision=r1)"] and vectors(store) == 0
    assert store.train(synthetic(1, prefix="new")).added == 1


def test_a_new_version_makes_the_vectors_again(store, db):
    store.train(synthetic(40), model="centroid")
    ngstore.register("encoder", lambda texts, size=128, revision="": hashed(texts, size=32), "hashed")
    with Store(db) as later:
        assert "made by version" in later.check()[0].problem
        assert len(encoded_by(later.train, synthetic(1, seed=1, prefix="new"))) == 41
        assert not later.check()


@pytest.mark.parametrize(
    "damage",
    [
        "delete from _vectors where document = 1",
        "update _vectors set vector = (select vector from _vectors where document = 2) where document = 1",
        "update _vectors set vector = substr(vector, 1, 9) where document = 1",
        "insert into _vectors select 999, encoder, vector from _vectors where document = 1",
    ],
)
def test_check_finds_and_repairs_damage_and_a_copy_has_the_vectors(store, db, new_db, damage):
    store.train(synthetic(9), model="centroid")
    with connected(db) as connection:
        connection.execute(damage)
    assert [found.part for found in store.check(repair=True)] == ["hashed (revision=r1)"]
    target = new_db()
    assert not encoded_by(store.copy, target)
    with Store(target) as copy:
        assert vectors(copy) == 9 and not copy.check()


def test_only_a_spec_that_the_user_gives_is_fetched_and_the_pin_is_stored(store, db, new_db, tmp_path):
    store.train(synthetic(40), model="centroid")
    assert FETCHED == [(128, None)] and store.models()[0].name == "centroid"
    assert "revision=r1" in store.sql("select full_spec from models")[0]["full_spec"]
    with Store(db) as other, Store(new_db()) as mirror:
        other.classify(PROBES), other.train(synthetic(2, prefix="new")), other.evaluate(), other.check()
        other.export_model(tmp_path / "file")
        ngstore.load(tmp_path / "file").classify(PROBES)
        mirror.train(other.export())
        assert mirror.sql("select variant from _encoders") == [{"variant": "revision=r1"}]
    assert len(FETCHED) == 1


def test_reasons_name_the_nearest_documents_but_a_model_file_has_none(store, tmp_path):
    documents = synthetic(40)
    store.train(documents, model=BLEND)
    stored, query = hashed([d.text for d in documents]), hashed(PROBES[:1])[0]
    cosines = stored @ query / np.linalg.norm(stored, axis=1) / np.linalg.norm(query)
    best = documents[cosines.argmax()]
    for _ in range(3):  # by look-ups, and then loaded
        near = store.explain(PROBES[0]).neighbours[0]
        assert near == ngstore.Similar(best.id, pytest.approx(cosines.max()), [*best.labels], best.text)

    store.export_model(file := tmp_path / "file", min_documents=1)
    assert ngstore.load(file).classify(PROBES) == store.classify(PROBES)
    assert ngstore.load(file).explain(PROBES[0]) == replace(store.explain(PROBES[0]), neighbours=[])
    assert not any(vector.astype("<f4").tobytes() in file.read_bytes() for vector in stored)


def test_a_script_that_no_document_has_is_left_to_the_encoder(store):
    store.train(synthetic(40), model=["centroid", "stacked"])
    answers = [store.classify("ракета летит на луну", model=name) for name in ("centroid", "stacked")]
    assert [answer.abstained for answer in answers] == [None, "unknown script"]


def test_names_and_descriptions_give_first_suggestions(store, db):
    store.add_to_inbox([Document("my card payment failed", id="a"), Document("where is the parcel", id="b")])
    store.use_model("centroid")
    assert [waiting.suggestion for waiting in store.inbox()] == [None, None]
    flags = "--category", "card_payment", "--category", "delivery=a late parcel"
    listed = run("inbox", "list", *flags, "--db", db, "--format", "json").json
    assert {row["id"]: row["suggestion"] for row in listed} == {"a": "card_payment", "b": "delivery"}
    assert "--category must name at least two" in run("inbox", "list", *flags[:2], "--db", db).err


def test_the_estimator_encodes_each_text_once_and_pickles():
    first, more = synthetic(40), synthetic(5, seed=1)
    fitted = NgramClassifier("centroid").fit([d.text for d in first], [d.labels[0] for d in first])
    fitted.partial_fit([d.text for d in more], [d.labels[0] for d in more])
    assert encoded_by(fitted.predict, PROBES) == sorted([*PROBES, *texts(more)])
    assert list(pickle.loads(pickle.dumps(fitted)).predict(PROBES)) == list(fitted.predict(PROBES))


@pytest.mark.parametrize(
    ("broken", "check"),
    [
        (lambda texts: hashed(texts)[:1], "gives-vectors"),
        (lambda texts: hashed(texts, size=max(map(len, texts)) + 1), "odd-texts"),
        (lambda texts: (x := hashed(texts)) / x.sum(axis=1, keepdims=True), "odd-texts"),
        (lambda texts: (x := hashed(texts)) - x.mean(axis=0), "one-equals-batch"),
        (lambda texts: np.ones((len(texts), 3)), "like-texts-are-near"),
    ],
)
def test_the_conformance_checks_pass_a_sound_encoder_and_name_each_fault(broken, check):
    testing.assert_conforms("encoder", "hashed:size=256")
    testing.assert_conforms("classifier", "centroid")
    with pytest.raises(AssertionError, match=f"- {check}:"):
        testing.assert_conforms("encoder", broken)


def test_the_page_suggests_with_the_nearest_documents(store, db):
    store.train([*synthetic(40), Document("a <b>zebra</b> grazes", ("food",), "near")], model=BLEND)
    store.add_to_inbox([Document("the zebra grazes")])
    app = create_app(Settings(db, "a-long-token"))
    with TestClient(app, "http://localhost", headers={"authorization": "Bearer a-long-token"}) as client:
        for route, body in {"/cards": {"labeller": "Ann"}, "/trial": {"text": "the zebra grazes"}}.items():
            assert "a &lt;b&gt;zebra&lt;/b&gt; grazes" in client.post(route, json=body).text
