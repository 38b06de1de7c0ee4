import gzip
import io
import json
import sqlite3
import subprocess
import sys
import threading
import zipfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import asdict

import httpx
import pandas
import pytest
from support.helpers import run, synthetic, with_metadata
from support.tickets import OPTIONS, TEAMS, TICKET, from_each_sender, tickets
from web.waiting import eventually

from ngstore import Document, ReadOptions, Store


@pytest.fixture
def server(serve, store, db):
    store.train(synthetic(60))
    return serve(db)


@pytest.fixture
def simple(serve, tmp_path):
    """For what does not depend on the database."""
    with Store(tmp_path / "simple.db") as store:
        store.train(synthetic(60))
    return serve(tmp_path / "simple.db", "--allow-host", "labels.example")


def problem(reply):
    return reply.status_code, reply.json()["error"]["code"]


@pytest.mark.slow
def test_it_gives_what_the_store_gives(server, store):
    answers = server.post("classify", texts=["rocket moon", ""], top=2).json()["answers"]
    assert answers == list(map(asdict, store.classify(["rocket moon", ""], top=2)))
    assert server.post("explain", text="rocket moon").json() == asdict(store.explain("rocket moon"))
    violin = {"id": 7, "text": "violin cello", "labels": ["music"], "metadata": {"k": 1}}
    assert server.post("train", documents=[violin], author="Ann").json()["new_categories"] == ["music"]
    assert server.post("relabel", labels={"7": "arts"}).json()["changed"] == 1
    assert server.post("undo").json()["undoes"] == 3
    assert (
        server.post(
            "classify", documents=[{"id": "w", "text": "无法登录"}], inbox=True, save=True
        ).status_code
        == 200
    )
    assert server.post("remove", ids=[7, "w"]).json()["inbox"] == 1
    assert [x.author for x in store.history()[1:3]] == ["Ann", "api"]
    assert problem(server.post("relabel", labels={"d0": "foods"})) == (409, "needs_confirmation")
    asked = server.post("undo", revision=1).json()["error"]
    assert problem(server.post("undo", revision=1, yes="0" * 32)) == (409, "needs_confirmation")
    assert server.post("undo", revision=1, yes=asked["confirmation"], dry_run=True).json()["doubts"] == []
    assert problem(server.post("relabel", labels={"nobody": "food"})) == (404, "unknown_document")


def test_a_write_that_names_its_revision_fails_only_if_its_own_document_has_changed(server, store):
    store.relabel({"d0": "food"}, author="Bob")
    store.remove("d2")
    for route, body in [
        ("relabel", {"labels": {"d0": "space"}}),
        ("relabel", {"labels": {"d2": "space"}}),
        ("remove", {"ids": ["d1", "d0"]}),
        ("train", {"documents": [{"id": "d0", "text": "x", "labels": "space"}]}),
    ]:
        assert problem(reply := server.post(route, revision=1, **body)) == (409, "changed")
    assert "Bob has changed 'd0'" in reply.text
    assert server.post("relabel", labels={"d1": "space"}, revision=1).json()["revision"] == 4
    assert server.post("relabel", labels={"d0": "space"}, revision=2).status_code == 200


def test_tokens_hosts_and_origins(simple):
    def status(path="api/status", method="GET", **headers):
        return httpx.request(
            method, simple.url + path, headers=headers, json={"texts": ["x"]}, timeout=60, trust_env=False
        ).status_code

    full, reading = f"Bearer {simple.token}", f"Bearer {simple.read_token}"
    assert [status(path) for path in ("health", "", "openapi.json", "api/status", "static/page.js")] == [
        200,
        401,
        401,
        401,
        401,
    ]
    assert [status(authorization=x) for x in (full, reading)] == [200, 403]
    assert status(authorization="Bearer wrong") == status(f"api/status?token={simple.token}") == 401
    assert status("api/classify", "POST", authorization=reading) == 200
    saving = simple.client.post(
        "api/classify", json={"texts": ["x"], "save": True}, headers={"authorization": reading}
    )
    assert problem(saving) == (403, "read_only")
    assert [
        status(authorization=full, host=x) for x in ("localhost:1", "labels.example", "other.example", "[")
    ] == [200, 200, 400, 400]
    origins = (simple.url.rstrip("/"), "http://other.example", "http://127.0.0.1:1", "null")
    assert [status(authorization=full, origin=x) for x in origins] == [200, 403, 403, 403]
    assert "default-src 'none'" in simple.client.get("health").headers["content-security-policy"]


def test_without_a_token_it_makes_one_whose_cookie_works_only_from_the_page(serve, tmp_path):
    server = serve(tmp_path / "new.db", token="")
    assert server.address.startswith("http://127.0.0.1:")
    with httpx.Client(base_url=server.url, timeout=60, trust_env=False) as browser:
        token = server.address.partition("#token=")[2]
        assert browser.post("", data={"token": "wrong"}).status_code == 401
        assert (
            browser.get(f"?token={token}").status_code == browser.post(f"?token={token}").status_code == 401
        )
        entered = browser.post("", data={"token": token})
        assert (entered.status_code, "HttpOnly" in entered.headers["set-cookie"]) == (303, True)
        assert browser.get("").status_code == 200
        assert problem(browser.post("api/inbox", json={"texts": ["x"]})) == (403, "bad_origin")
        assert (
            browser.post("api/inbox", json={"texts": ["x"]}, headers={"origin": server.url[:-1]}).json()[
                "added"
            ]
            == 1
        )
    assert token not in server.log.read_text()


@pytest.mark.slow
def test_a_store_with_a_time_column_is_replayed_in_a_bounded_number_of_steps(serve, tmp_path):
    documents = with_metadata(synthetic(210), day=lambda n: f"{1800 + n}-01-01")
    with Store(tmp_path / "dated.db") as store:
        store.train(documents, model="weighted", options=ReadOptions(time_column="day"))
    server = serve(tmp_path / "dated.db")
    runs = [server.post("evaluate", **body).json() for body in ({}, {"replay": 50}, {"folds": 2})]
    assert [(x["replay"], x["folds"]) for x in runs] == [(6, None), (50, None), (None, 2)]
    assert "`replay` must be at least 2" in server.post("evaluate", replay=1).json()["error"]["message"]
    assert (
        "in 18 steps, in order of time, from 1905-01-01 to 2009-01-01" in server.client.get("run?id=1").text
    )


def test_a_request_reaches_no_spec_path_or_sql(simple, tmp_path):
    (tmp_path / "x.py").write_text("open('ran', 'w')\ndef f(c): return 0")
    (tmp_path / "secret.csv").write_text("text,label\nsecret,a\n")
    for route, body in [("classify", {"texts": ["x"]}), ("explain", {"text": "x"}), ("evaluate", {})]:
        for model in ("x.py:f", "profile:measure=x.py:f", "weighted"):
            assert problem(simple.post(route, model=model, **body)) == (404, "unknown_model")
    assert simple.post("classify", texts=["x"], model="stacked").status_code == 200
    for route, body in [
        ("train", {"documents": "secret.csv"}),
        ("train", {"documents": ["secret.csv"]}),
        ("remove", {"ids": [], "where": "true"}),
        ("relabel", {"labels": "a", "where": "true"}),
    ]:
        assert problem(simple.post(route, **body)) == (422, "bad_request")
    assert simple.post("inbox", texts=["secret.csv"]).json()["added"] == 1
    assert [x["text"] for x in simple.client.get("api/inbox").json()] == ["secret.csv"]
    assert not (tmp_path / "ran").exists()


def test_an_upload_is_only_rows(serve, tmp_path):
    with Store(tmp_path / "other.db") as other:
        other.train(synthetic(3), model="profile:n=3")
        exported = "\n".join(map(json.dumps, other.export()))
    server = serve(tmp_path / "new.db")
    refused = server.client.post("api/upload?name=../other.db", content=(tmp_path / "other.db").read_bytes())
    assert (refused.status_code, "/tmp" in refused.text, "Tables" in refused.text) == (400, False, False)
    assert server.client.post("api/upload?name=all.jsonl", content=exported).json()["added"] == 3
    with Store(tmp_path / "new.db") as store:
        assert ([x.name for x in store.models()], store.document("d0").source) == (
            ["stacked"],
            "upload all.jsonl",
        )


def test_an_upload_names_feature_and_time_columns(serve, db):
    table = "text,label,who,when\nsoup,food,Ann,01/02/2024\n"
    server, address = serve(db), "api/upload?name=a.csv&feature_column=who&time_column=when"
    assert "give `date_order` day-first or month-first" in server.client.post(address, content=table).text
    summary = server.client.post(f"{address}&date_order=day-first", content=table).json()
    assert summary["mapping_changes"] == [
        "feature columns: 'who'",
        "time: 'when'",
        "order of dates: 'day-first'",
    ]


def test_an_upload_is_read_in_the_format_that_its_name_says(serve, db):
    table, archive, workbook = b"text\tlabel\nsoup, bread\tfood\n", io.BytesIO(), io.BytesIO()
    with zipfile.ZipFile(archive, "w") as zipped:
        zipped.writestr("inner.tsv", table)
    frame = pandas.read_csv(io.BytesIO(table), sep="\t")
    frame.to_excel(workbook, index=False)
    files = {
        "a.tsv.gz": gzip.compress(table),
        "a.zip": archive.getvalue(),
        "a.xlsx": workbook.getvalue(),
        "a.parquet": frame.to_parquet(),
    }
    server = serve(db)
    for name, content in files.items():
        reply = server.client.post(f"api/upload?name={name}&dry_run=true", content=content)
        assert reply.json().get("added") == 1, reply.text
    refused = server.client.post("api/upload?name=a.jsonl", content=table).json()["error"]["message"]
    assert "a.jsonl" in refused and "/dev" not in refused


def test_limits_and_what_is_logged(simple):
    assert problem(simple.post("classify", texts=["x"] * 1001)) == (422, "bad_request")
    assert problem(simple.post("classify", texts=["x" * 10_000_000])) == (413, "too_large")
    chunked = simple.client.post("api/classify", content=(b" " * 1_000_000 for _ in range(11)))
    assert problem(chunked) == (413, "too_large")
    simple.post("train", documents=[{"text": "zyxwv", "labels": "foods"}], dry_run=True)
    simple.post("classify", texts=["zyxwv \0"], top="zyxwv")
    for path in ("zyxwv", "documents?search=zyxwv", "document?id=zyxwv", f"?token={simple.token}"):
        simple.client.get(path)
    log = simple.log.read_text()
    assert ("/api/train 200" in log, "zyxwv" in log, simple.token in log) == (True, False, False)


@pytest.mark.slow
def test_an_erasure_is_finished_after_its_reply(server, store):
    assert server.post("remove", ids=["d0"]).json()["removed"] == 1
    assert store.status().erasure_pending
    eventually(
        lambda: server.post("classify", texts=["soup"]).is_success and not store.status().erasure_pending
    )


@pytest.mark.slow
def test_clients_of_several_workers_each_get_one_revision_and_follow_the_writer(serve, store, db):
    def name_at(revision):
        return f"name{revision // 2}" if revision % 2 == 0 else "space"

    store.train(synthetic(60))
    server, stop = serve(db, "--workers", "2"), threading.Event()

    def client(_):
        seen = set()
        while not stop.is_set():
            answers = server.post("classify", texts=["rocket moon orbit"] * 3).json()["answers"]
            [(revision, label)] = {(x["revision"], x["label"]) for x in answers}
            assert label == name_at(revision)
            seen.add(revision)
        return seen

    server.client.get("health")
    with ThreadPoolExecutor(8) as pool:
        clients = pool.map(client, range(8))
        try:
            for revision in range(2, 6):
                store.rename_category(name_at(revision - 1), name_at(revision))
                eventually(
                    lambda n=revision: (
                        server.post("classify", texts=["x"]).json()["answers"][0]["revision"] == n
                    )
                )
        finally:
            stop.set()
        assert len(set().union(*clients)) > 1


def test_what_keeps_it_from_starting_is_told_at_once(simple, tmp_path, monkeypatch):
    assert "cannot listen" in run("serve", "--port", simple.url.rpartition(":")[2].strip("/")).err
    with closing(sqlite3.connect(tmp_path / "app.db")) as connection:
        connection.execute("create table t (x)")
    assert "not an ngstore store" in run("serve", "--db", tmp_path / "app.db").err
    monkeypatch.setenv("NGSTORE_TOKEN", "short")
    assert "at least 8" in run("serve").err


@pytest.mark.slow
def test_schemathesis_finds_no_failure_and_no_reply_outside_the_spec(server, store, tmp_path):
    store.add_to_inbox([Document("soup", id="0")])
    eventually(lambda: server.client.get("ready").is_success)
    checks = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"
    flags = f"--checks {checks} --max-examples 25 --seed 1 --phases examples,coverage,fuzzing --no-shrink"
    command = [sys.executable, "-m", "schemathesis.cli", "run", f"{server.url}openapi.json", *flags.split()]
    done = subprocess.run(
        [*command, "-H", f"Authorization: Bearer {server.token}"],
        capture_output=True,
        text=True,
        cwd=tmp_path,
        timeout=400,
    )
    assert (done.returncode, "Tested: 30" in done.stdout) == (0, True), done.stdout[-6000:]
    assert store.check() == []


def test_a_model_file_is_served_with_no_store(serve, tmp_path):
    with Store(tmp_path / "gone.db") as store:
        store.train(synthetic(40))
        store.export_model(tmp_path / "shipped", min_documents=1)
        expected = store.classify("the moon", top=1)
    (tmp_path / "gone.db").unlink()
    server = serve(None, "--model-file", "shipped")
    [answer] = server.post("classify", texts=["the moon"], top=1).json()["answers"]
    assert (answer["label"], answer["confidence"]) == (expected.label, expected.confidence)
    assert server.post("explain", text="the moon").json()["label"] == expected.label
    assert server.post("classify", texts=["the moon"], save=True).status_code == 422
    assert server.post("train", documents=[]).status_code == 404
    assert server.client.post("api/classify", headers={"authorization": ""}).status_code == 401
    paths = {
        "/health",
        "/ready",
        "/metrics",
        "/api/status",
        "/api/classify",
        "/api/explain",
        "/api/categories",
    }
    assert set(server.client.get("openapi.json").json()["paths"]) == paths
    assert not list(tmp_path.glob("*.db"))


@pytest.mark.slow
def test_rows_are_read_by_the_store_s_mapping(serve, store, db, tmp_path):
    store.train(tickets(), options=OPTIONS)
    store.export_model(file := tmp_path / "tickets.ngmodel", min_documents=1)
    rows = [*from_each_sender(), {**TICKET, "sender": "new", "unknown": [1]}, {"details": "soup"}]
    expected = list(map(asdict, store.classify(rows)))
    assert [answer["label"] for answer in expected[:3]] == list(TEAMS.values())
    of_store = serve(db)
    for server in (of_store, serve(None, "--model-file", file)):
        assert server.post("classify", rows=rows).json()["answers"] == expected
        assert server.post("explain", row=rows[0]).json() == asdict(store.explain(rows[0]))
        assert server.post("classify", rows=[]).json() == {"answers": []}
        for body in ({"rows": rows, "texts": []}, {"rows": ["soup"]}, {"rows": [TICKET] * 1001}):
            assert problem(server.post("classify", **body)) == (422, "bad_request")
        assert problem(server.post("explain", row=TICKET, text="soup")) == (422, "bad_request")
        without_text = server.post("classify", rows=[{"sender": "bo", "words": "soup"}])
        assert problem(without_text) == (400, "bad_columns")
        assert "`text_column`" not in without_text.json()["error"]["message"]
        assert '"rows"' in server.client.get("openapi.json").text

    history = {"ngstore": {"source": "elsewhere"}}
    assert of_store.post("inbox", rows=[{**rows[1], "id": "new", **history}]).json()["added"] == 1
    assert (store.document("new").source, store.inbox()[0].suggestion) == ("api", "shipping")
