"""A server that is stopped, killed or started again, and clients that do not keep up."""

import json
import os
import re
import shutil
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from pathlib import Path

import httpx
import pytest
from support.helpers import ROOT, labels, require, synthetic, writer_paused
from web.waiting import eventually

from ngstore import Document, Store

pytestmark = pytest.mark.slow


@pytest.fixture
def connect():
    """Opens a connection to a server, and sends the start of a request."""
    with ExitStack() as stack:

        def start(server, sent):
            client = stack.enter_context(socket.socket())
            client.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
            client.settimeout(60)
            client.connect(("127.0.0.1", httpx.URL(server.url).port))
            client.sendall(sent)
            return client

        yield start


def head(server, path, length, *more):
    lines = [f"POST {path} HTTP/1.1", "Host: localhost", f"Authorization: Bearer {server.token}", *more]
    return "\r\n".join(
        [*lines, "Content-Type: application/json", f"Content-Length: {length}", "", ""]
    ).encode()


def read_until_closed(client):
    received = b""
    with suppress(ConnectionResetError):
        while chunk := client.recv(65536):
            received += chunk
    return received


def kill(server):
    server.process.kill()
    server.process.wait(60)


def test_the_next_server_finishes_the_erasure_of_one_that_was_killed(serve, store, db):
    store.train(synthetic(40))
    killed = serve(db)
    assert killed.post("remove", ids=["d0"]).json()["removed"] == 1
    kill(killed)
    assert store.status().erasure_pending
    serve(db)
    eventually(lambda: not store.status().erasure_pending)


def test_a_server_that_is_killed_leaves_no_upload_behind(serve, store, db, connect, tmp_path, monkeypatch):
    store.train(synthetic(9))
    (temporary := tmp_path / "temporary").mkdir()
    monkeypatch.setenv("TMPDIR", str(temporary))
    server = serve(db)
    connect(
        server, head(server, "/api/upload?name=a.csv", 900_000) + b"text,label\n" + b"soup,food\n" * 9_000
    )

    def holds_the_upload():
        with suppress(FileNotFoundError):
            files = Path(f"/proc/{server.process.pid}/fd").iterdir()
            return any(os.readlink(x).startswith(str(temporary)) and x.stat().st_size for x in files)

    eventually(holds_the_upload)
    kill(server)
    assert list(temporary.iterdir()) == []


@pytest.mark.parametrize("new_db", ["sqlite"], indirect=True)
def test_clients_that_stall_are_dropped_but_slow_work_and_a_slow_upload_are_not(serve, store, db, connect):
    store.train(synthetic(40))
    server = serve(db, "--wait", "120")
    server.client.get("health")
    with Store(db) as other, ThreadPoolExecutor(1) as pool:
        with writer_paused(other):
            waiting = pool.submit(server.post, "remove", ids=["d0"])
            body = json.dumps({"texts": ["soup"]}).encode().ljust(1_000_000)
            slow = connect(server, head(server, "/api/classify", len(body)))
            stalled = [
                connect(server, b""),
                connect(server, b"GET /health HTTP/1.1\r\nHo"),
                connect(server, head(server, "/api/classify", 100) + b"{"),
                connect(server, head(server, "/api/upload?name=a.csv", 100) + b"text"),
            ]
            second_request = connect(server, b"GET /health HTTP/1.1\r\nHost: localhost\r\n\r\n")
            assert second_request.recv(1000).startswith(b"HTTP/1.1 200")
            second_request.sendall(b"GET /hea")

            trickling = connect(server, b"GET /health HTTP/1.1\r\nPadding: ")
            with pytest.raises(ConnectionError):
                for _ in range(120):
                    slow.sendall(body[:2_000])
                    body = body[2_000:]
                    trickling.sendall(b"x")
                    time.sleep(0.5)
            assert [read_until_closed(client) for client in stalled] == [b""] * len(stalled)
            assert b"HTTP/1.1" not in read_until_closed(second_request)
            slow.sendall(body)
            assert slow.recv(1000).startswith(b"HTTP/1.1 200")
        assert waiting.result().json()["removed"] == 1


@pytest.mark.parametrize(("new_db", "workers"), [("sqlite", "1"), ("postgres", "2")], indirect=["new_db"])
def test_sigterm_waits_for_work_and_not_for_a_client_that_stalls(serve, store, db, connect, workers):
    store.train(synthetic(40))
    server = serve(db, "--workers", workers)
    server.client.get("health")
    # This makes a reply that is too large for the system's buffers.
    store.add_to_inbox([Document("soup " * 2_000_000)])
    request = f"GET /api/inbox HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {server.token}\r\n\r\n"
    never_reads = connect(server, request.encode())
    assert int(re.search(rb"content-length: (\d+)", never_reads.recv(1000))[1]) > 9_000_000

    def begin(path, length, sent):
        """Send a body, or its start, once a worker has taken the request up."""
        client = connect(server, head(server, path, length, "Expect: 100-continue"))
        assert client.recv(1000) == b"HTTP/1.1 100 Continue\r\n\r\n"
        client.sendall(sent)
        return client

    with Store(db) as other, writer_paused(other):
        body = json.dumps({"ids": ["d0"]}).encode()
        removing = begin("/api/remove", len(body), body)
        stalled = begin("/api/classify", 100, b"{")
        server.process.terminate()
        assert read_until_closed(stalled) == b""
        time.sleep(1.5)  # The removal outlasts the limit at which the other client was dropped.
    assert json.loads(read_until_closed(removing).partition(b"\r\n\r\n")[2])["removed"] == 1
    server.process.wait(60)
    assert ("d0" in labels(store), store.status().erasure_pending) == (False, False)


def test_copying_rubbish_over_a_served_model_file_changes_no_answer(serve, tmp_path):
    with Store(tmp_path / "store.db") as store:
        store.train(synthetic(300))
        store.export_model(tmp_path / "served")
    server = serve(None, "--model-file", "served")
    before = server.post("classify", texts=["the moon"]).json()
    (tmp_path / "other").write_text("short")
    shutil.copyfile(tmp_path / "other", tmp_path / "served")
    assert server.post("classify", texts=["the moon"]).json() == before


def test_make_serve_keeps_its_labels_through_a_restart_and_the_demo(tmp_path):
    make = require(shutil.which("make"), "make")
    for name in ("Makefile", "pyproject.toml", "examples"):
        (tmp_path / name).symlink_to(ROOT / name)
    (tmp_path / ".venv").mkdir()
    (tmp_path / ".venv" / "bin").symlink_to(Path(sys.executable).parent)
    # The environment of the tests stands in for the one that make would install.
    command = [make, "--silent", "--old-file=kernels", "--old-file=.venv/installed-for-serving"]
    settings = {"cwd": tmp_path, "env": os.environ | {"MAKEFLAGS": "", "NGSTORE_TOKEN": "a-long-token"}}

    def while_serving(action):
        serving = [*command, "serve", "OPTIONS=--port 0"]
        with subprocess.Popen(serving, stdout=subprocess.PIPE, text=True, **settings) as process:
            try:
                url = next(line.strip() for line in process.stdout if line.startswith("http://"))
                headers = {"authorization": "Bearer a-long-token"}
                with httpx.Client(base_url=url, headers=headers, timeout=60, trust_env=False) as client:
                    return action(client)
            finally:
                process.terminate()

    def label_one(client):
        waiting = client.get("api/inbox").json()[0]["id"]
        client.post("api/relabel", json={"labels": {waiting: "my own"}, "yes": True}).raise_for_status()
        return client.get("api/categories").json()

    categories = while_serving(label_one)
    assert {"name": "my own", "documents": 1} in categories
    subprocess.run([*command, "demo"], check=True, capture_output=True, **settings)
    assert while_serving(lambda client: client.get("api/categories").json()) == categories
