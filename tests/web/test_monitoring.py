"""Probes, metrics, the access log, and a model file that is replaced."""

import json
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest
from fastapi.testclient import TestClient
from support.helpers import synthetic
from web.waiting import eventually

from ngstore import Document, Store
from ngstore.web import served_file
from ngstore.web.app import create_app
from ngstore.web.settings import Settings

ODD = 'Müller "VIP" \\ {a="b"} 1'


def samples(text, name):
    """Return a metric's values, by the values of their labels."""
    from prometheus_client.parser import text_string_to_metric_families

    found = [sample for family in text_string_to_metric_families(text) for sample in family.samples]
    return {tuple(v for _, v in sorted(x.labels.items())): x.value for x in found if x.name == name}


@pytest.mark.slow
def test_metrics_add_up_over_workers_and_forget_an_erased_category(serve, tmp_path, monkeypatch):
    (temporary := tmp_path / "temporary").mkdir()
    monkeypatch.setenv("TMPDIR", str(temporary))
    with Store(db := tmp_path / "store.db") as store:
        store.train([*synthetic(30), Document("zebra grazes", (ODD,), "odd")], model="weighted")
        store.add_rule("zebra", ODD)
    server = serve(db, "--workers", "2", "--access-log")

    def get(path, **headers):
        return httpx.get(server.url + path, headers=headers, timeout=60, trust_env=False)

    def metrics(name):
        return samples(get("metrics", authorization=f"Bearer {server.read_token}").text, name)

    def classify(_):
        body = {"texts": ["a zebra", "rocket moon orbit", "zebra", ""]}
        return server.client.post("api/classify", json=body, headers={"connection": "close"}).status_code

    def workers_that_counted():
        return sum(b"ngstore_answers" in file.read_bytes() for file in temporary.glob("*/counter*"))

    eventually(lambda: get("ready", host="any.example").is_success)
    assert get("health", host="any.example").is_success
    assert get("metrics").status_code == get("metrics", accept="text/html").status_code == 401
    sent = 0
    with ThreadPoolExecutor(4) as pool:
        while workers_that_counted() < 2:
            assert set(pool.map(classify, range(8))) == {200}
            sent += 8
            assert sent < 20_000

    expected = {(ODD,): 2 * sent, ("space",): sent, ("food",): 0, ("sport",): 0}
    eventually(lambda: metrics("ngstore_answers_total") == expected)
    eventually(lambda: metrics("ngstore_abstentions_total") == {("empty",): sent})
    assert metrics("ngstore_requests_total")["/api/classify", "200"] == sent
    assert metrics("ngstore_request_duration_seconds_count")["/api/classify",] == sent
    assert metrics("ngstore_revision") == {(): 2}
    assert not any(b"VIP" in file.read_bytes() for file in temporary.glob("*/*.db"))

    assert server.post("remove", ids=["odd"], yes=True).is_success
    eventually(lambda: (ODD,) not in metrics("ngstore_answers_total"))
    server.client.get("zebra?words=zebra")
    server.process.terminate()
    server.process.wait(60)
    assert not list(temporary.glob("ngstore-metrics-*"))
    log = server.log.read_text()
    assert not any(word in log for word in ("zebra", "VIP", "space", server.token, server.read_token))
    entries = [json.loads(line) for line in log.splitlines() if line.startswith("{")]
    fields = ("method", "status", "texts", "abstentions", "revision")
    answered = [tuple(map(x.get, fields)) for x in entries if x["route"] == "/api/classify"]
    assert answered == [("POST", 200, 4, 1, 2)] * sent


def test_a_replaced_model_file_is_picked_up_unless_it_is_bad(tmp_path, monkeypatch):
    monkeypatch.setattr(served_file, "_POLL_SECONDS", 0.02)
    file = tmp_path / "served"
    with Store(tmp_path / "store.db") as store:
        store.train(synthetic(30), model="weighted")
        store.export_model(file, min_documents=1)
        store.rename_category("space", "sky")
        store.export_model(tmp_path / "newer", min_documents=1)
    newer = (tmp_path / "newer").read_bytes()
    app = create_app(Settings(None, "a-long-token", model_file=str(file)))
    with TestClient(app, "http://localhost", headers={"authorization": "Bearer a-long-token"}) as client:

        def state():
            [answer] = client.post("/api/classify", json={"texts": ["rocket moon orbit"]}).json()["answers"]
            return answer["label"], client.get("/api/status").json()["revision"], client.get("/ready").json()

        def fails_with(cause):
            return cause in (client.get("/api/status").json()["error"] or "")

        assert state() == ("space", 1, {"status": "ok"})
        file.write_bytes(newer[:-100])
        eventually(lambda: fails_with("is damaged"))
        file.unlink()
        eventually(lambda: fails_with("cannot read"))
        assert state() == ("space", 1, {"status": "stale"})
        file.write_bytes(newer)
        eventually(lambda: state() == ("sky", 2, {"status": "ok"}))
        metrics = client.get("/metrics").text
        assert set(samples(metrics, "ngstore_answers_total")) == {("food",), ("sky",), ("sport",)}
        assert samples(metrics, "ngstore_revision") == {(): 2}
