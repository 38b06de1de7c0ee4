"""What the two scripts have in common: their options, sampling a corpus, and printing tables."""

import argparse
import contextlib
import hashlib
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Sequence

from ngstore import Document, NgstoreError, Reader, Store
from ngstore.errors import NoStoreError


def parser(description: str | None) -> argparse.ArgumentParser:
    made = argparse.ArgumentParser(description=description, formatter_class=argparse.RawTextHelpFormatter)
    made.add_argument("--db", required=True, help="a store for this corpus alone; a second call resumes")
    made.add_argument("--sample", type=int, metavar="N", help="take at most N documents of each category")
    made.add_argument("--jobs", type=int, default=1, help="processes to use")
    return made


def start(reproduce: Callable[[Store, argparse.Namespace], None], arguments: argparse.Namespace) -> None:
    try:
        with Store(arguments.db, jobs=arguments.jobs) as store:
            reproduce(store, arguments)
    except NgstoreError as error:
        sys.exit(str(error))
    print(f"For a page with figures: ngstore report --db {arguments.db} --experiment NAME --html page.html")


def read(paths: Sequence[str], sample: int | None) -> list[Document]:
    """A sample is drawn by the texts' hashes, so it is the same on every machine."""
    documents = list(Reader(paths))
    if sample is None:
        return documents
    taken: Counter[str] = Counter()
    chosen = []
    for document in sorted(documents, key=lambda document: hashlib.sha256(document.text.encode()).digest()):
        taken[document.labels[0]] += 1
        if taken[document.labels[0]] <= sample:
            chosen.append(document)
    return chosen


def fill(store: Store, documents: Sequence[Document]) -> None:
    """Refuses a store that holds anything else, whose results would not be this corpus's."""
    with contextlib.suppress(NoStoreError):
        stored = {row["text"] for row in store.sql("SELECT text FROM documents")}
        if stored - {document.text for document in documents}:
            sys.exit("The store holds other documents than these: give a new --db.")
    # The sweeps count in memory, so the store need only keep the smallest profile there is.
    store.train(documents, model="profile:unit=byte,n=1", document_profile_length=0)
    print(f"{len(documents):,} documents in {len(store.categories())} categories.\n")


def show(title: str, header: Sequence[object], rows: Iterable[Sequence[object]]) -> None:
    """As Markdown."""
    print(f"{title}\n")
    for row in (header, ["---"] * len(header), *rows):
        print("|", " | ".join(f"{cell:.4f}" if isinstance(cell, float) else str(cell) for cell in row), "|")
    print(flush=True)


def show_grid(title: str, runs: Sequence, down: str, across: str, *figures: str) -> None:
    """One metric by two options. A second figure is its deviation."""
    cells = {
        (run.options[down], run.options[across]): " ± ".join(f"{getattr(run, name):.4f}" for name in figures)
        for run in runs
    }
    rows, columns = (list(dict.fromkeys(values)) for values in zip(*cells, strict=True))
    show(title, [down, *columns], ([row, *(cells[row, column] for column in columns)] for row in rows))
