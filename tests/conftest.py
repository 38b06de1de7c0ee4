"""Every test that asks for `db` or `store` runs on SQLite and on a real Postgres."""

import gc
import os
import shutil
import uuid

import pytest
from support import postgres_server
from support.helpers import ROOT, require

from ngstore import Store


def pytest_collection_finish():
    """Keep the garbage collector from walking the imported modules and the collected tests repeatedly."""
    gc.freeze()
    gc.set_threshold(20_000)


@pytest.fixture(scope="session")
def postgres():
    """Yield the URL of a Postgres server, with a role that is a superuser."""
    if url := os.environ.get("NGSTORE_TEST_POSTGRES"):
        yield url
        return
    require(postgres_server.binaries(), "Postgres: install it, or set NGSTORE_TEST_POSTGRES")
    with postgres_server.running("fsync=off") as url:
        yield url


@pytest.fixture
def new_schema(postgres):
    """Yield a function that returns the URL of an unused schema, and drop those schemas afterwards."""
    import psycopg

    names = []

    def make():
        names.append(f"test_{uuid.uuid4().hex}")
        return f"{postgres}{'&' if '?' in postgres else '?'}schema={names[-1]}"

    yield make
    with psycopg.connect(postgres, autocommit=True) as connection:
        for name in names:
            connection.execute(f"DROP SCHEMA IF EXISTS {name} CASCADE")


@pytest.fixture(params=["sqlite", "postgres"])
def new_db(request, tmp_path):
    """Return a function that gives a path or a URL at which there is no store yet."""
    if request.param == "postgres":
        return request.getfixturevalue("new_schema")
    return lambda: str(tmp_path / f"{uuid.uuid4().hex}.db")


@pytest.fixture
def db(new_db):
    return new_db()


@pytest.fixture
def store(db):
    with Store(db) as opened:
        yield opened


@pytest.fixture(autouse=True)
def _away_from_real_stores(monkeypatch, tmp_path):
    monkeypatch.setenv("NGSTORE_DB", str(tmp_path / "default.db"))
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))


@pytest.fixture
def in_a_clone(monkeypatch, tmp_path):
    """Work where the manual's reader does: in a folder that has examples/, with no store named."""
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("NGSTORE_DB")


@pytest.fixture(scope="module")
def browser():
    chromium = require(shutil.which("chromium") or shutil.which("chromium-browser"), "Chromium")
    from playwright.sync_api import sync_playwright

    quiet = ["--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"]
    quiet += ["--disable-background-networking", "--disable-component-update"]
    with sync_playwright() as playwright:
        launched = playwright.chromium.launch(executable_path=chromium, args=quiet)
        yield launched
        launched.close()
