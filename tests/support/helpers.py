"""Helpers that many tests share: sample documents, ways to run the command, and a store's contents."""

import contextlib
import io
import json
import os
import random
import sqlite3
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import is_dataclass, replace
from pathlib import Path
from typing import NamedTuple

import pytest
from hypothesis import HealthCheck, Phase, settings
from sqlalchemy import create_engine

from ngstore import Document
from ngstore.cli.main import main
from ngstore.runtime import progress
from ngstore.storage import schema

ROOT = Path(__file__).parents[2]
EXAMPLES = ROOT / "examples" / "support"
INPUTS = ROOT / "tests" / "readers" / "inputs"
COMMAND = [sys.executable, "-m", "ngstore"]
CLASSIFIERS = [
    "stacked",
    "blend:weights=fitted",
    "weighted",
    "profile:n=4",
    "language-model:order=3",
    "naive-bayes",
    "knn",
    "linear",
    "blend",
]
CONTENT_VIEWS = [
    "documents",
    "inbox",
    "document_labels",
    "categories",
    "category_profiles",
    "document_profiles",
]

#: `make test-long` runs the state machines for longer, and with new histories each time.
IS_LONG_RUN = bool(os.environ.get("NGSTORE_TEST_LONG"))
MACHINE = settings(
    max_examples=100 if IS_LONG_RUN else 10,
    stateful_step_count=30 if IS_LONG_RUN else 12,
    derandomize=not IS_LONG_RUN,
    deadline=None,
    database=None,
    phases=[Phase.generate],  # shrinking takes minutes when each step is a transaction
    suppress_health_check=list(HealthCheck),
)

TOPICS = {
    "sport": "goal match team coach league score striker keeper cup referee",
    "food": "bread cheese soup oven spice recipe butter garlic roast flour",
    "space": "orbit rocket moon launch comet probe galaxy crater shuttle planet",
}
FILLER = "the a of today very some new old big small and with about we they saw"


def require(found, what):
    """Skip the test if a tool is missing, or fail it in CI, which installs every tool."""
    if not found:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {what}")
    return found


def corpus(name, part):
    """Return the path of a public corpus's file, or skip the test if it is absent."""
    path = ROOT.parent / "shared" / "corpora" / name / f"{part}.jsonl.gz"
    if not path.exists():
        pytest.skip(f"needs the public corpus {name}")
    return path


def synthetic(count, seed=0, noise=0.25, prefix="d"):
    """Generate documents of three topics, with a `noise` share of topical words from a random topic."""
    generator, names = random.Random(seed), list(TOPICS)
    documents = []
    for number in range(count):
        label = names[number % len(names)]
        topics = [generator.choice(names) if generator.random() < noise else label for _ in range(4)]
        words = [generator.choice(TOPICS[topic].split()) for topic in topics] + generator.sample(
            FILLER.split(), 4
        )
        generator.shuffle(words)
        documents.append(Document(" ".join(words), (label,), f"{prefix}{number}"))
    return documents


def with_metadata(documents, **keys):
    """Return the documents with metadata. Each keyword's function maps a document's index to a value."""
    return [
        replace(x, metadata={key: value(n) for key, value in keys.items()}) for n, x in enumerate(documents)
    ]


def in_full(value):
    """Return all that a result holds as one string, since its `repr` leaves much out."""
    return json.dumps(value, ensure_ascii=False, default=lambda x: vars(x) if is_dataclass(x) else repr(x))


def every_table(store, but=None):
    """Return the rows of every table except `but`, as one string to compare."""
    return in_full([store.sql(f"select * from {table}") for table in schema.metadata.tables if table != but])


def write_jsonl(path, documents):
    rows = ({"id": d.id, "text": d.text, "labels": list(d.labels)} for d in documents)
    Path(path).write_text("".join(json.dumps(row) + "\n" for row in rows))
    return str(path)


def contents(store, views=CONTENT_VIEWS):
    """Return the sorted rows of each view, without the time of adding, which alone depends on history."""
    timeless = {"added_at": None, "added_at_ts": None}
    return {
        view: sorted(repr(row | timeless) for row in store.sql(f"select * from {view}")) for view in views
    }


def labels(store):
    """Map each document's id to its sorted labels."""
    found = {}
    for row in store.sql("select document, category from document_labels order by 1, 2"):
        found.setdefault(row["document"], []).append(row["category"])
    return found


def scores(store, model, texts):
    return [(answer.labels, answer.scores) for answer in store.classify(texts, model=model, top=9)]


def exported(store):
    """Return a store's export, without the origin and the time of each row."""
    return [row | {"ngstore": row["ngstore"] | {"origin": None, "added_at": None}} for row in store.export()]


class Result(NamedTuple):
    code: int
    out: str
    err: str

    @property
    def json(self):
        assert self.code == 0, self.err
        return json.loads(self.out)


def run(*arguments):
    """Run the ngstore command in this process."""
    out, err, code = io.StringIO(), io.StringIO(), 0
    with contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
        try:
            main(list(map(str, arguments)))
        except SystemExit as stop:
            code = stop.code or 0
    return Result(code, out.getvalue(), err.getvalue())


def spawn(*arguments, **settings):
    """Run the ngstore command in a process of its own."""
    done = subprocess.run(
        [*COMMAND, *map(str, arguments)], capture_output=True, text=True, timeout=120, **settings
    )
    return Result(done.returncode, done.stdout, done.stderr)


@contextlib.contextmanager
def connected(db):
    """Yield a driver's own connection to a store's database, which commits each statement."""
    if "://" not in str(db):
        with contextlib.closing(sqlite3.connect(db, isolation_level=None)) as connection:
            yield connection
        return
    import psycopg

    url, _, schema = db.rpartition("schema=")
    with psycopg.connect(url[:-1], autocommit=True, options=f"-c search_path={schema}") as connection:
        yield connection


@contextlib.contextmanager
def writer_paused(store):
    """Start an update that holds the write lock until the block ends, and yield its future."""
    locked, go_on = threading.Event(), threading.Event()

    def pause(description, total):
        if description == "Counting":
            locked.set()
            assert go_on.wait(60)
        return contextlib.nullcontext(lambda amount: None)

    def update():
        with progress.shown_on(pause):
            return store.train(synthetic(3, prefix="paused"))

    with ThreadPoolExecutor(1) as pool:
        result = pool.submit(update)
        try:
            assert locked.wait(60), result.result(0)
            yield result
        finally:
            go_on.set()


@contextlib.contextmanager
def inspected(db):
    """Yield an SQLAlchemy connection, for reading a store's catalogue."""
    with connected(db) as connection:
        dialect = "postgresql+psycopg" if "://" in db else "sqlite"
        with create_engine(f"{dialect}://", creator=lambda: connection).connect() as wrapped:
            yield wrapped
