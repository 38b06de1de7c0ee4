"""Time work inside a process that has its model loaded, and print the seconds. targets.py runs this.

python benchmarks/in_process.py update|threads MODEL TEST_FILE
"""

import statistics
import sys
import timeit
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from measuring import REPEATS, TEXT, read_rows

import ngstore

#: A thread takes this many texts at a time.
BATCH = 500


def update(db: str, rows: list[dict]) -> None:
    """Print the median time to add 10 documents to a warm store and to get its next answer."""
    tens = (rows[start : start + 10] for start in range(0, len(rows), 10))
    with ngstore.Store(db) as store:

        def add_and_answer() -> None:
            store.train([ngstore.Document(x["text"], tuple(x["labels"]), x["id"]) for x in next(tens)])
            store.classify(TEXT)

        def warm_up() -> None:
            for _ in range(3):
                store.classify(TEXT)

        print(statistics.median(timeit.repeat(add_and_answer, warm_up, repeat=REPEATS, number=1)))


def threads(file: str, rows: list[dict]) -> None:
    """Print the shortest time to classify the texts with one thread, and then with two."""
    model, texts = ngstore.load(file), [row["text"] for row in rows]
    batches = [texts[start : start + BATCH] for start in range(0, len(texts), BATCH)]
    model.classify(batches[0])
    for count in (1, 2):
        with ThreadPoolExecutor(count) as pool:
            print(min(timeit.repeat(lambda: list(pool.map(model.classify, batches)), repeat=3, number=1)))


if __name__ == "__main__":
    {"update": update, "threads": threads}[sys.argv[1]](sys.argv[2], read_rows(Path(sys.argv[3])))
