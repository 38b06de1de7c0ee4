"""Measure `ngstore serve`: the labelling page's delays, and the API under load.

python benchmarks/serving.py CORPORA page|load [--postgres URL]
"""

import os
import random
import shutil
import subprocess
import tempfile
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import httpx
import numpy as np
import psutil
from measuring import NGSTORE, parser_for, print_header, print_row

from ngstore import Document, Reader, Store

TOKEN = "only-for-the-benchmark"

# This script presses a key, and returns two delays: until a frame shows another text, and until a frame
# shows the suggestions that have learnt the label. Those arrive together with the new counts.
WATCH = """key => new Promise((resolve, reject) => {
  const card = () => document.querySelector("#card article")?.dataset.id;
  const counts = () => document.querySelector("#progress").textContent;
  const [id, before, started] = [card(), counts(), performance.now()];
  let shown;
  setTimeout(() => reject(new Error("the label was not learnt within a minute")), 60_000);
  document.body.dispatchEvent(new KeyboardEvent("keydown", {key, bubbles: true}));
  (function look() {
    requestAnimationFrame(() => {
      if (card() && card() !== id) shown ??= performance.now() - started;
      counts() !== before ? resolve([shown, performance.now() - started]) : look();
    });
  })();
})"""
#: A suggestion ignores its key until the user can have read it.
READABLE = "#card article:not(:has([aria-disabled]))"


@contextmanager
def served(db: str, *flags: str) -> Iterator[tuple[httpx.Client, psutil.Process]]:
    """Start `ngstore serve` on a free port, and yield a signed-in client and the server's process."""
    command = [*NGSTORE, "serve", "--db", db, "--port", "0", *flags]
    settings = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL, "text": True}
    with subprocess.Popen(command, env=os.environ | {"NGSTORE_TOKEN": TOKEN}, **settings) as process:
        headers = {"authorization": f"Bearer {TOKEN}"}
        try:
            with httpx.Client(
                base_url=process.stdout.readline().strip(), headers=headers, timeout=60, trust_env=False
            ) as client:
                yield client, psutil.Process(process.pid)
        finally:
            process.terminate()


def read(corpora: Path, name: str, part: str) -> list[Document]:
    return list(Reader([corpora / name / f"{part}.jsonl.gz"]))


def page(corpora: Path, db: str, presses: int) -> None:
    """Measure the labelling page's delay after a key press, with 100,000 texts in the inbox."""
    from playwright.sync_api import sync_playwright

    generator, texts = random.Random(0), [x.text for x in read(corpora, "banking77", "test")]
    with Store(db) as store:
        store.train(corpora / "banking77" / "train.jsonl.gz")
        store.add_to_inbox(Document(" ".join(generator.sample(texts, 2)), id=f"w{n}") for n in range(100_000))
    with served(db) as (client, _), sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=["--disable-background-networking"]
        )
        tab = browser.new_page()
        tab.add_init_script("localStorage.setItem('ngstore-author', 'benchmark')")
        tab.goto(f"{client.base_url}#token={TOKEN}")
        delays = np.empty((presses, 2))
        for press in range(presses):
            tab.wait_for_selector(READABLE)
            delays[press] = tab.evaluate(WATCH, "1")
    print_header("milliseconds from a key press until", "median", "95th percentile")
    for what, column in zip(("the next text", "suggestions that have learnt it"), delays.T, strict=True):
        print_row(what, *(f"{x:,.0f}" for x in np.percentile(column, [50, 95])))


def load(corpora: Path, db: str) -> None:
    """Measure the server's CPU overhead per request, and its answers under concurrent reads and writes."""
    documents = read(corpora, "banking77", "test")
    texts = [x.text for x in documents]
    with Store(db) as store:
        store.train(corpora / "banking77" / "train.jsonl.gz")
        store.prepare()
        time.sleep(1)  # Each call queries a file that has only just changed, which would add time.
        print_header("texts in a request", "CPU ms in the server", "in a warm `Store.classify`", "ratio")
        with served(db) as (client, process):
            for size, calls in ((1, 2_000), (100, 100), (1_000, 15)):
                batches = [random.Random(n).sample(texts, size) for n in range(calls)]
                asked = cpu_ms_per_call(
                    lambda batch: client.post("api/classify", json={"texts": batch}).raise_for_status(),
                    batches,
                    process,
                )
                direct = cpu_ms_per_call(store.classify, batches, psutil.Process())
                print_row(f"{size:,}", f"{asked:.2f}", f"{direct:.2f}", f"{asked / direct:.2f}")

        print_header(
            "workers",
            "requests in 30 s",
            "failed",
            "of mixed revisions",
            "revisions seen",
            "95th percentile, ms",
        )
        for workers in ("1", "2"):
            with served(db, "--workers", workers) as (client, _):
                client.post("api/classify", json={"texts": texts[:1]})
                replies = under_load(client, texts, store, documents[int(workers) * 100 :])
            revisions = [own for own, _ in replies if own]
            slow = np.percentile([seconds for _, seconds in replies], 95) * 1000
            mixed, seen = sum(len(own) > 1 for own in revisions), len(set().union(*revisions))
            print_row(
                workers, f"{len(replies):,}", len(replies) - len(revisions), mixed, seen, f"{slow:,.0f}"
            )


def cpu_ms_per_call(call, batches: list[list[str]], process: psutil.Process) -> float:
    """Return the milliseconds of CPU time that `process` spends per call, after a warm-up."""
    for batch in batches[:3]:
        call(batch)
    before = sum(process.cpu_times()[:2])
    for batch in batches:
        call(batch)
    return (sum(process.cpu_times()[:2]) - before) / len(batches) * 1000


def under_load(
    client: httpx.Client, texts: list[str], store: Store, new: list[Document]
) -> list[tuple[set[int], float]]:
    """Send requests from 32 clients for 30 seconds, while adding a document each second.

    Return the revisions that each reply names, which are none if it failed, and the seconds that it took.
    """
    stop = threading.Event()

    def ask(seed: int) -> list[tuple[set[int], float]]:
        generator, replies = random.Random(seed), []
        while not stop.is_set():
            reply = client.post("api/classify", json={"texts": generator.sample(texts, 3)})
            revisions = {x["revision"] for x in reply.json()["answers"]} if reply.is_success else set()
            replies.append((revisions, reply.elapsed.total_seconds()))
        return replies

    with ThreadPoolExecutor(32) as pool:
        clients, started = pool.map(ask, range(32)), time.monotonic()
        for second, document in enumerate(new[:30], 1):
            store.train([Document(document.text, document.labels)])
            time.sleep(max(started + second - time.monotonic(), 0))
        stop.set()
        return [reply for replies in clients for reply in replies]


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("part", choices=("page", "load"))
    parser.add_argument("--presses", type=int, default=60, help="how many texts `page` labels")
    parser.add_argument("--postgres", metavar="URL", help="a schema with no store, in place of SQLite")
    arguments = parser.parse_args()
    parts = {"page": partial(page, presses=arguments.presses), "load": load}
    with tempfile.TemporaryDirectory() as folder:
        parts[arguments.part](arguments.corpora, arguments.postgres or f"{folder}/store.db")


if __name__ == "__main__":
    main()
