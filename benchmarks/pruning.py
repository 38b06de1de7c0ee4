"""Measure the space that `model export` saves by pruning, and what it costs in accuracy and calibration.

python benchmarks/pruning.py CORPORA --corpus 20ng
"""

import random
import tempfile
import time
from pathlib import Path

import numpy as np
from measuring import corpus_names, parser_for, print_header, print_row, read_rows

import ngstore
from ngstore.evaluation.confidence import BINS


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--corpus", action="append", help="only this corpus; may be repeated")
    parser.add_argument("--documents", type=int, help="train on only this many, chosen at random")
    parser.add_argument("--min-documents", type=int, nargs="+", default=[1, 2])
    parser.add_argument("--model", default="stacked")
    arguments = parser.parse_args()
    print_header(
        *("corpus", "`--min-documents`", "MB", "seconds to export", "printed change"),
        *("accuracy", "mean confidence", "calibration error"),
    )
    for name in corpus_names(arguments.corpora, arguments.corpus):
        train, test = (read_rows(arguments.corpora / name / f"{part}.jsonl.gz") for part in ("train", "test"))
        if arguments.documents:
            train = random.Random(0).sample(train, min(arguments.documents, len(train)))
        with tempfile.TemporaryDirectory() as folder, ngstore.Store(Path(folder, "store")) as store:
            store.train(train, model=arguments.model, yes=True)
            for fewest in arguments.min_documents:
                started = time.perf_counter()
                exported = store.export_model(Path(folder, "model"), min_documents=fewest)
                seconds, cost = time.perf_counter() - started, exported.cost
                change = f"{cost.pruned_accuracy - cost.whole_accuracy:+.3f}" if cost else ""
                answers = ngstore.load(exported.path).classify(test)
                figures = f"{exported.bytes / 1e6:.1f}", f"{seconds:.1f}", change
                print_row(name, fewest, *figures, *(f"{x:.3f}" for x in quality(answers, test)))


def quality(answers: list[ngstore.Prediction], test: list[dict]) -> tuple[float, float, float]:
    """Return the accuracy, the mean confidence and the expected calibration error."""
    right = np.array([x.label in row["labels"] for x, row in zip(answers, test, strict=True)])
    confidences = np.array([answer.confidence or 0 for answer in answers])
    bins = np.minimum((confidences * BINS).astype(int), BINS - 1)
    error = np.abs(np.bincount(bins, confidences - right)).sum() / len(test)
    return right.mean(), confidences.mean(), error


if __name__ == "__main__":
    main()
