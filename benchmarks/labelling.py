"""Simulate labelling in the inbox's order, and check what the store then says about its own quality.

    python benchmarks/labelling.py CORPORA [--seeds N]

Each run starts from an empty store, with a corpus's training file in the inbox. The page ranks the inbox
again after every label. This ranks it after every 20 or 50, which is no better.
"""

import random
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import mean
from typing import NamedTuple

from measuring import parser_for, print_header, print_row, read_rows

from ngstore import Document, Store
from ngstore.web.labelling_pages import SAMPLE

CHECKPOINTS = (200, 400, 800, 1_200, 1_700, 2_000)
#: At this checkpoint the labels are audited. They are all as the corpus has them.
AUDITED = 800


class Checkpoint(NamedTuple):
    #: The accuracy on the test file, and the store's own estimate of it with its interval.
    accuracy: float
    estimate: float
    low: float
    high: float
    doubted: int | None


def read(path: Path) -> list[Document]:
    return [Document(row["text"], tuple(row["labels"]), row["id"]) for row in read_rows(path)]


@contextmanager
def new_store() -> Iterator[Store]:
    with tempfile.TemporaryDirectory() as folder, Store(Path(folder, "store.db")) as store:
        yield store


def accuracy_of_random_labels(pool: list[Document], test: list[Document], seed: int) -> float:
    with new_store() as store:
        store.train(random.Random(seed).sample(pool, CHECKPOINTS[-1]), document_profile_length=0, yes=True)
        return store.evaluate(test).accuracy


def simulate(pool: list[Document], test: list[Document], seed: int) -> Iterator[Checkpoint]:
    """Label the pool in the inbox's order, and yield the figures at each checkpoint."""
    truth, count = {x.id: x.labels for x in pool}, 0
    with new_store() as store:
        # The draws follow the texts' hashes. Trailing spaces change those, and no n-gram.
        store.add_to_inbox(Document(x.text + " " * seed, id=x.id) for x in pool)
        while count < CHECKPOINTS[-1]:
            offered = store.inbox(top=20 if count < 400 else 50, sample=SAMPLE)
            store.relabel({x.id: truth[x.id] for x in offered}, yes=True)
            count += len(offered)
            if count in CHECKPOINTS:
                estimate = store.report(store.evaluate().id).headlines[0]
                doubted = len(store.audit()) if count == AUDITED else None
                yield Checkpoint(
                    store.evaluate(test).accuracy, estimate.value, estimate.low, estimate.high, doubted
                )


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--seeds", type=int, default=5, help="how many runs to make on each corpus")
    arguments = parser.parse_args()
    seeds = range(arguments.seeds)
    for name in ("banking77", "tr-news8-short"):
        pool, test = (read(arguments.corpora / name / f"{part}.jsonl.gz") for part in ("train", "test"))
        goal = mean(accuracy_of_random_labels(pool, test, seed) for seed in seeds)
        print(f"\n{name}: {CHECKPOINTS[-1]:,} random labels give an accuracy of {goal:.4f}.")
        runs = [list(simulate(pool, test, seed)) for seed in seeds]
        print_header("labels", "accuracy", "lowest", "estimate", "interval's width", "covered", "doubted")
        for labels, found in zip(CHECKPOINTS, zip(*runs, strict=True), strict=True):
            print_row(
                f"{labels:,}",
                f"{mean(x.accuracy for x in found):.4f}",
                f"{min(x.accuracy for x in found):.4f}",
                f"{mean(x.estimate for x in found):.4f}",
                f"{mean(x.high - x.low for x in found):.3f}",
                f"{sum(x.low <= x.accuracy <= x.high for x in found)} of {len(found)}",
                f"{mean(x.doubted or 0 for x in found):.0f}" if labels == AUDITED else "",
            )


if __name__ == "__main__":
    main()
