"""A store that is backed up and restored as the manual says is the same store."""

import os
import re
import shlex
import subprocess
from string import Template

import pytest
from support import postgres_server
from support.helpers import ROOT, require, synthetic
from support.manual import run_successfully

from ngstore import Document, Store


def fill(store):
    store.train(synthetic(30), model="weighted")
    store.add_to_inbox([Document("soup on the moon")])
    store.classify([Document("a rocket", id="ticket")], save=True)
    store.add_rule("comet", "food")


def contents(store):
    views = [
        sorted(store.sql(f"select * from {view}"), key=str) for view in ("documents", "inbox", "predictions")
    ]
    return views, store.history(), store.policy(), store.classify(["a comet", "the moon"])


def assert_restored(location, expected):
    with Store(location) as restored:
        assert contents(restored) == expected
        restored.undo()
        restored.train([Document("bread", ("food",))])
        assert (restored.policy().rules, restored.check()) == ([], [])


def test_a_copy_restores_the_store(store, new_db, tmp_path):
    fill(store)
    expected = contents(store)
    store.copy(tmp_path / "backup.db")
    store.remove(["d0"], compact=False)
    with Store(tmp_path / "backup.db") as backup:
        backup.copy(target := new_db())
    assert_restored(target, expected)


@pytest.mark.slow
def test_a_postgres_dump_restores_the_store(postgres, in_a_clone):
    import psycopg

    programs = (require(postgres_server.binaries(), "pg_dump") / "initdb").resolve().parent
    names = {
        variable: f"backup_{os.getpid()}_{n}"
        for n, variable in enumerate(("DATABASE_URL", "NEW_DATABASE_URL"))
    }
    urls = {
        variable: re.sub(r"/\w+(?=$|\?)", f"/{name}", postgres, count=1) for variable, name in names.items()
    }
    block = re.search("^pg_dump .*?(?=^```)", (ROOT / "docs/production.md").read_text("utf-8"), re.M | re.S)[
        0
    ]
    with psycopg.connect(postgres, autocommit=True) as admin:
        try:
            for name in names.values():
                admin.execute(f"CREATE DATABASE {name}")
            with Store(urls["DATABASE_URL"]) as store:
                fill(store)
                expected = contents(store)
            *tools, check = Template(block).substitute(urls).splitlines()
            for program, *arguments in map(shlex.split, tools):
                subprocess.run([programs / program, *arguments], check=True)
            run_successfully(check)
            assert_restored(urls["NEW_DATABASE_URL"], expected)
        finally:
            for name in names.values():
                admin.execute(f"DROP DATABASE IF EXISTS {name} WITH (FORCE)")
