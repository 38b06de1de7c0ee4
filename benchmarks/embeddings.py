"""Compare pretrained encoders with n-grams, and with scikit-learn's logistic regression on the same vectors.

    python benchmarks/embeddings.py CORPORA [--only banking77] [--held-out]

It needs plugins/ngstore-embeddings. --held-out tests on a quarter of each training file instead.
"""

import random
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path
from time import perf_counter
from typing import Any

import numpy as np
from measuring import parser_for, print_header, print_row, read_rows
from ngstore_embeddings.encoder import DEFAULT_MODEL, sentence_transformers
from sklearn.linear_model import LogisticRegression

from ngstore import Store

SMALL = "sentence-transformers/all-MiniLM-L6-v2"
ENCODERS = {"banking77": SMALL, "clinc150": SMALL, "sib200-srp": DEFAULT_MODEL}
BLEND = "blend:models=(embedding:model={})+stacked,weights=1+0.4,scale=false"
#: The numbers of training documents per category at which a corpus is measured too.
FEW_SHOT_SIZES = {"banking77": (5, 10), "clinc150": (5, 10)}
SEEDS = 3

Rows = Sequence[dict[str, Any]]


def timed(work: Callable[[], object]) -> float:
    """Return the seconds that a call takes."""
    started = perf_counter()
    work()
    return perf_counter() - started


def sample_per_category(rows: Rows, each: int, seed: int) -> Rows:
    """Sample up to `each` rows of every category."""
    by_label: dict[str, list[dict[str, Any]]] = {}
    for row in random.Random(seed).sample(list(rows), len(rows)):
        by_label.setdefault(row["labels"][0], []).append(row)
    return [row for own in by_label.values() for row in own[:each]]


def fit_regression(vectors: dict[str, Any], rows: Rows) -> Any:
    """Fit the peer, a logistic regression, on the rows' vectors."""
    known = np.stack([vectors[row["text"]] for row in rows])
    return LogisticRegression(C=30, max_iter=1000).fit(known, [row["labels"][0] for row in rows])


def accuracies(store: Store, encoder: str, train: Rows, test: Rows, vectors: dict[str, Any]) -> list[float]:
    """Return the accuracy of `stacked`, of `embedding`, of their blend and of the logistic regression.

    The first three come from one sweep, so that the test file is encoded only once.
    """
    grid = f"blend:models=(embedding:model={encoder})+stacked,weights=0+1|1+0|1+0.4,scale=false"
    ours = [run.accuracy for run in store.sweep(grid, test).runs]
    guesses = fit_regression(vectors, train).predict(np.stack([vectors[row["text"]] for row in test]))
    return [*ours, float(np.mean([guess in row["labels"] for guess, row in zip(guesses, test, strict=True)]))]


def measure_corpus(name: str, train: Rows, test: Rows, folder: Path) -> None:
    """Print a corpus's accuracies with all and with few training documents, and the cost of an update."""
    encoder, spec = ENCODERS[name], BLEND.format(ENCODERS[name])
    store = Store(folder / "all")
    first = timed(lambda: (store.train(train, model=spec), store.classify(test[0]["text"])))
    # The peer reuses the store's vectors, so that no text is encoded twice.
    stored = store.sql("select text, vector from _documents join _vectors on document = number")
    vectors = {row["text"]: np.frombuffer(row["vector"], "<f4") for row in stored}
    texts = [row["text"] for row in test]
    vectors |= dict(zip(texts, sentence_transformers(texts, model=encoder), strict=True))

    print_row(name, "all", *(f"{x:.4f}" for x in accuracies(store, encoder, train, test, vectors)))
    for each in FEW_SHOT_SIZES.get(name, ()):
        found = []
        for seed in range(SEEDS):
            with Store(folder / f"{each}-{seed}") as small:
                some = sample_per_category(train, each, seed)
                small.train(some, model=spec)
                found.append(accuracies(small, encoder, some, test, vectors))
        print_row(name, each, *(f"{x:.4f}" for x in np.mean(found, axis=0)))

    ten = [row | {"id": f"new/{row['id']}"} for row in test[1:11]]
    update, answer = timed(lambda: store.train(ten)), timed(lambda: store.classify(test[0]["text"]))
    peer = timed(lambda: fit_regression(vectors, [*train, *ten]))
    print(
        f"  first training and answer {first:.1f} s; adding 10 {update:.2f} s; "
        f"the next answer {answer:.2f} s; refitting the regression {peer:.2f} s"
    )


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--only", action="append", choices=ENCODERS)
    parser.add_argument("--held-out", action="store_true")
    arguments = parser.parse_args()
    print_header(
        "corpus", "documents a category", "`stacked`", "`embedding`", "the blend", "logistic regression"
    )
    for name in arguments.only or ENCODERS:
        train, test = (read_rows(arguments.corpora / name / f"{part}.jsonl.gz") for part in ("train", "test"))
        if arguments.held_out:
            random.Random(0).shuffle(train)
            test, train = train[: len(train) // 4], train[len(train) // 4 :]
        with tempfile.TemporaryDirectory() as folder:
            measure_corpus(name, train, test, Path(folder))


if __name__ == "__main__":
    main()
