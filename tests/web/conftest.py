"""A real server, started as a user starts it, and a browser that is signed in to it."""

import os
import subprocess
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import httpx
import pytest
from support.helpers import COMMAND, synthetic
from web.screens import ANN, MARKUP, ODD_ID, SPACE

from ngstore import Document

TOKEN, READ_TOKEN = "token-that-may-write", "token-that-only-reads"


class Server(NamedTuple):
    process: subprocess.Popen
    #: As it was printed, and without any token.
    address: str
    url: str
    log: Path
    client: httpx.Client
    token: str = TOKEN
    read_token: str = READ_TOKEN

    def post(self, route, **body):
        return self.client.post(f"api/{route}", json=body)


@pytest.fixture
def serve(tmp_path):
    started = []

    def start(db, *flags, token=TOKEN):
        log = tmp_path / f"server-{len(started)}.log"
        with log.open("w") as errors:
            process = subprocess.Popen(
                [*COMMAND, "serve", "--port", "0", *(["--db", str(db)] if db else []), *flags],
                env=os.environ | {"NGSTORE_TOKEN": token, "NGSTORE_READ_TOKEN": READ_TOKEN},
                stdout=subprocess.PIPE,
                stderr=errors,
                text=True,
                cwd=tmp_path,
            )
        address = process.stdout.readline().strip()
        url = address.partition("#")[0]
        client = httpx.Client(
            base_url=url,
            headers={"authorization": f"Bearer {TOKEN}"},
            timeout=60,
            trust_env=False,
            # The server closes an idle connection after 5 seconds, which is the client's default too.
            limits=httpx.Limits(keepalive_expiry=2),
        )
        started.append(Server(process, address, url, log, client))
        assert address, log.read_text()
        return started[-1]

    yield start
    for server in started:
        server.client.close()
        server.process.terminate()
        server.process.communicate(timeout=60)
        assert "Error at" not in server.log.read_text()


@pytest.fixture
def expect():
    from playwright.sync_api import expect

    expect.set_options(timeout=30_000)
    return expect


@pytest.fixture
def serve_flags():
    """The options of the server behind `visit`. A test module can override this fixture."""
    return []


@pytest.fixture
def visit(browser, serve, serve_flags, db):
    """Opens a screen as a person who has signed in and given a name."""
    server, faults, contexts = serve(db, *serve_flags), [], []

    def open_screen(path="", name=ANN, **settings):
        contexts.append(browser.new_context(base_url=server.url, **settings))
        page = contexts[-1].new_page()
        page.on("request", lambda r: r.url.startswith((server.url, "data:")) or faults.append(r.url))
        page.on("console", lambda m: "Failed to load resource" in m.text or faults.append(m.text))
        page.on("pageerror", lambda error: faults.append(error))
        page.goto(path)
        page.get_by_label("Token").fill(server.token)
        page.keyboard.press("Enter")
        page.get_by_role("dialog").get_by_label("Name").fill(name)
        page.keyboard.press("Enter")
        page.locator("#author", has_text=name).wait_for()
        page.wait_for_load_state()
        return page

    open_screen.server = server
    yield open_screen
    for context in contexts:
        assert context.pages[0].locator("img[src=x]").count() == 0
        context.close()
    assert faults == []


@pytest.fixture
def corpus(store):
    documents = [replace(x, labels=(SPACE,)) if x.labels == ("space",) else x for x in synthetic(90, noise=0)]
    planted = Document(f"rocket moon orbit comet {MARKUP}", ("food",), ODD_ID, {MARKUP: MARKUP})
    copies = [Document("مرحبا بالعالم soup bread 汤!", (name,), f"copy-{name}") for name in ("food", "sport")]
    store.train([*documents, *copies, planted], author=MARKUP, source=MARKUP)
    return store
