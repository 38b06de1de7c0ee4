"""Helpers that both scripts use to parse options, sample a corpus and print tables."""

import argparse
import contextlib
import hashlib
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Sequence

from ngstore import Document, NgstoreError, Reader, Store
from ngstore.errors import NoStoreError


def parser(description: str | None) -> argparse.ArgumentParser:
    """Build an argument parser with the options that both scripts take."""
    argument_parser = argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawTextHelpFormatter
    )
    argument_parser.add_argument(
        "--db", required=True, help="a store for this corpus alone; a second call resumes"
    )
    argument_parser.add_argument(
        "--sample", type=int, metavar="N", help="take at most N documents of each category"
    )
    argument_parser.add_argument("--jobs", type=int, default=1, help="processes to use")
    return argument_parser


def start(reproduce: Callable[[Store, argparse.Namespace], None], arguments: argparse.Namespace) -> None:
    """Open the store and run `reproduce` on it. An ngstore error ends the script with its message."""
    try:
        with Store(arguments.db, jobs=arguments.jobs) as store:
            reproduce(store, arguments)
    except NgstoreError as error:
        sys.exit(str(error))
    print(f"For a page with figures: ngstore report --db {arguments.db} --experiment NAME --html page.html")


def read(paths: Sequence[str], sample: int | None) -> list[Document]:
    """Read labelled documents, keeping at most `sample` of each category.

    The sample is chosen by the texts' hashes, so it is the same on every machine.
    """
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
    """Train the store on the documents. Exit if it holds any others, which would distort the results."""
    with contextlib.suppress(NoStoreError):
        stored = {row["text"] for row in store.sql("SELECT text FROM documents")}
        if stored - {document.text for document in documents}:
            sys.exit("The store holds other documents than these: give a new --db.")
    # The sweeps count in memory, so the store need only keep the smallest profile there is.
    store.train(documents, model="profile:unit=byte,n=1", document_profile_length=0)
    print(f"{len(documents):,} documents in {len(store.categories())} categories.\n")


def show(title: str, header: Sequence[object], rows: Iterable[Sequence[object]]) -> None:
    """Print a table as Markdown."""
    print(f"{title}\n")
    for row in (header, ["---"] * len(header), *rows):
        print("|", " | ".join(f"{cell:.4f}" if isinstance(cell, float) else str(cell) for cell in row), "|")
    print(flush=True)


def show_grid(title: str, runs: Sequence, down: str, across: str, *figures: str) -> None:
    """Print a metric in a table whose rows and columns are the options `down` and `across`.

    `figures` names the metric, and may then name its standard deviation.
    """
    cells = {
        (run.options[down], run.options[across]): " ± ".join(f"{getattr(run, name):.4f}" for name in figures)
        for run in runs
    }
    rows, columns = (list(dict.fromkeys(values)) for values in zip(*cells, strict=True))
    show(title, [down, *columns], ([row, *(cells[row, column] for column in columns)] for row in rows))
