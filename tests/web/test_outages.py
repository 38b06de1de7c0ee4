"""A server whose database stops or hangs, and the standby that answers in its place."""

from contextlib import contextmanager

import pytest
from fastapi.testclient import TestClient
from support import postgres_server
from support.helpers import require, synthetic
from support.tickets import OPTIONS, from_each_sender, tickets
from web.waiting import eventually

from ngstore import Store
from ngstore.errors import StoreError
from ngstore.web import outages
from ngstore.web.app import create_app
from ngstore.web.settings import Settings

TEXT = "rocket moon orbit"


@contextmanager
def served(db, grace):
    app = create_app(Settings(db, "a-long-token", grace=grace))
    with TestClient(app, "http://localhost", headers={"authorization": "Bearer a-long-token"}) as client:
        eventually(lambda: client.get("/ready").is_success)
        yield client


def classify(client, **more):
    return client.post("/api/classify", json={"texts": [TEXT], **more})


def test_a_standby_follows_the_policy_and_lets_go_after_an_erasure(store, db):
    store.train(tickets(), options=OPTIONS, model="weighted")
    standby, rows = store.standby(), from_each_sender()
    assert not standby.can_answer(600)
    store.load_model()
    with Store(db) as other:
        other.add_rule("soup", "support")
        standby.refresh()
        answers = standby.classify(rows, within=600)
        assert answers == other.classify(rows)
        assert {answer.rule.phrase for answer in answers} == {"soup"}
        with pytest.raises(StoreError, match="too long ago"):
            standby.classify(rows, within=0)

        other.relabel({"d0": "support"})
        standby.refresh()
        assert standby.classify(rows, within=600)[0].revision == 1
        other.remove(["d1"], compact=False)
    standby.refresh()
    assert not standby.can_answer(600)
    store.load_model()
    assert standby.classify(rows, within=600) == store.classify(rows)


def test_a_standby_lets_go_of_a_store_that_is_deleted(tmp_path):
    with Store(tmp_path / "store.db") as store:
        store.train(synthetic(30), model="weighted")
        standby = store.standby()
        store.load_model()
        (tmp_path / "store.db").unlink()
        with pytest.raises(StoreError, match="no store"):
            standby.refresh()
        assert (standby.can_answer(600), standby.categories) == (False, [])


@pytest.mark.slow
def test_answers_go_on_through_a_postgres_restart_but_not_beyond_the_bound(monkeypatch):
    require(postgres_server.binaries(), "Postgres")
    # Here the database fails outright. One that is only slow, on a busy machine, must not count as an outage.
    for name in ("_SLOW_SECONDS", "_HUNG_SECONDS"):
        monkeypatch.setattr(outages, name, 60)
    with postgres_server.restartable("fsync=off") as (url, stopped), Store(url) as store:
        store.train(synthetic(30), model="weighted")
        with served(url, grace=600) as client:
            store.add_rule("moon", "food")
            before = classify(client).json()
            assert before["answers"][0]["label"] == "food"
            with stopped():
                assert classify(client).json() == before
                for needs_store in ({"save": True}, {"inbox": True}, {"model": "weighted"}):
                    reply = classify(client, **needs_store)
                    assert (reply.status_code, reply.json()["error"]["code"]) == (503, "unreachable")
                eventually(lambda: client.get("/ready").json() == {"status": "stale"})
                assert classify(client).json() == before
                assert 'category="food"} 3.0' in client.get("/metrics").text

                client.app.state.source.grace = 1
                statuses = classify(client), client.get("/ready"), client.get("/health")
                assert [reply.status_code for reply in statuses] == [503, 503, 200]
                metrics = client.get("/metrics").text
                assert ("food" in metrics, "ngstore_ready 0" in metrics) == (False, True)
            assert classify(client, save=True).json() == before
            eventually(lambda: client.get("/ready").json() == {"status": "ok"})
        assert len(store.sql("select * from predictions")) == 1


@pytest.mark.slow
def test_a_postgres_that_hangs_holds_up_no_answer_and_no_probe(new_schema, postgres, monkeypatch):
    import psycopg

    for name, seconds in {"_POLL_SECONDS": 0.1, "_SLOW_SECONDS": 0.5, "_HUNG_SECONDS": 1}.items():
        monkeypatch.setattr(outages, name, seconds)
    with Store(url := new_schema()) as store:
        store.train(synthetic(30), model="weighted")
        schema = url.rpartition("schema=")[2]
    with served(url, grace=600) as client:
        before = classify(client).json()
        with psycopg.connect(postgres) as blocker:
            blocker.execute(f'LOCK TABLE "{schema}"._state')
            assert classify(client).json() == before
            assert client.get("/ready").json() == {"status": "stale"}
            assert "does not reply" in classify(client, save=True).json()["error"]["message"]
            assert "ngstore_stale 1" in client.get("/metrics").text
            client.app.state.source.grace = 0.5
            assert classify(client).status_code == client.get("/ready").status_code == 503
        eventually(lambda: classify(client).json() == before)
