"""Count the requests that fail while a served model file is replaced, and while Postgres restarts.

python benchmarks/availability.py

It serves the example store with two workers, and starts a Postgres server of its own.
"""

import argparse
import os
import sys
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from subprocess import DEVNULL, PIPE, Popen

import httpx

from ngstore import Store

ROOT = Path(__file__).parent.parent
sys.path.append(str(ROOT / "tests"))
from support import postgres_server  # noqa: E402

TOKEN, CLIENTS, REPLACEMENTS = "only-for-the-benchmark", 4, 50
TRAINING = ROOT / "examples/support/train.jsonl"


@contextmanager
def under_load(*flags: str) -> Iterator[set[int]]:
    """Keep a server busy until the block ends, and give the revisions that have answered so far."""
    command = [sys.executable, "-m", "ngstore", "serve", "--port", "0", "--workers", "2", *flags]
    environment, stop, revisions = os.environ | {"NGSTORE_TOKEN": TOKEN}, threading.Event(), set()

    def send(url: str) -> Counter[object]:
        outcomes, headers = Counter(), {"authorization": f"Bearer {TOKEN}"}
        with httpx.Client(base_url=url, headers=headers, timeout=30, trust_env=False) as client:
            while not stop.is_set():
                try:
                    reply = client.post("api/classify", json={"texts": ["I was charged twice"]})
                except httpx.TransportError as error:
                    outcomes[type(error).__name__] += 1
                    continue
                outcomes[reply.status_code] += 1
                if reply.is_success:
                    revisions.add(reply.json()["answers"][0]["revision"])
        return outcomes

    with Popen(command, env=environment, stdout=PIPE, stderr=DEVNULL, text=True) as server:
        url = server.stdout.readline().strip()
        with ThreadPoolExecutor(CLIENTS) as pool:
            clients = pool.map(send, [url] * CLIENTS)
            try:
                wait_for(1, revisions)
                time.sleep(8)  # Both workers load their model.
                yield revisions
            finally:
                stop.set()
                outcomes = sum(clients, Counter())
                server.terminate()
    print(f"  requests by outcome: {dict(outcomes)}; revisions that answered: {len(revisions)}", flush=True)


def wait_for(revision: int, revisions: set[int]) -> None:
    deadline = time.monotonic() + 60
    while revision not in revisions:
        if time.monotonic() > deadline:
            raise TimeoutError(f"revision {revision} never answered")
        time.sleep(0.01)


def replace_the_file() -> None:
    print(f"Replacing the model file {REPLACEMENTS} times, by a rename and by writing into it in turn:")
    with tempfile.TemporaryDirectory() as folder, Store(Path(folder, "store.db")) as store:
        store.train(TRAINING)
        files = [Path(folder, str(number)) for number in range(REPLACEMENTS + 1)]
        for number, file in enumerate(files):
            store.export_model(file, min_documents=1)
            store.add_rule(f"phrase{number}", "billing")
        with under_load("--model-file", str(files[0])) as revisions:
            for revision, file in enumerate(files[1:], 2):
                if revision % 2:
                    files[0].write_bytes(file.read_bytes())
                else:
                    file.replace(files[0])
                wait_for(revision, revisions)


def restart_postgres() -> None:
    print("Stopping Postgres for 0, 5 and 45 seconds:")
    with postgres_server.restartable() as (url, stopped), Store(url) as store:
        store.train(TRAINING)
        with under_load("--db", url) as revisions:
            for revision, seconds in enumerate((0, 5, 45), 2):
                with stopped():
                    time.sleep(seconds)
                store.add_rule(f"phrase{revision}", "billing")
                wait_for(revision, revisions)
                time.sleep(2)


if __name__ == "__main__":
    argparse.ArgumentParser(description=__doc__).parse_args()
    replace_the_file()
    restart_postgres()
