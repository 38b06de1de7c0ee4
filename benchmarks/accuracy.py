"""Train models in memory on each corpus of a folder, and print their F1 on its test file.

    python benchmarks/accuracy.py CORPORA --model blend --model 'profile:n=5..7' --corpus 20ng

A corpus is a folder with train.jsonl.gz and test.jsonl.gz. Each text gets its best label only, whatever the
model's `decision`: this measures classifiers, and `ngstore evaluate` measures the whole product.
"""

import argparse
import gzip
import json
import time
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from sklearn.metrics import f1_score
from sklearn.preprocessing import MultiLabelBinarizer

from ngstore.api import Texts, chunks
from ngstore.documents import Document, clean_text
from ngstore.models import spec
from ngstore.models.model import Fitted
from ngstore.models.parsing import parse
from ngstore.models.training import InMemory


def read(path: Path) -> list[Document]:
    with gzip.open(path, "rt", encoding="utf-8") as lines:
        rows = map(json.loads, lines)
        return [Document(clean_text(row["text"]), tuple(row["labels"]), row["id"]) for row in rows]


def best_labels(fitted: Fitted, categories: Sequence[str], documents: Sequence[Document]) -> list[list[str]]:
    """No label for a text of which the model knows nothing."""
    labels = []
    for chunk in chunks(documents, lambda document: document.text):
        scores = fitted.score(Texts(document.text for document in chunk))
        assert scores.evidence is not None
        best = zip(scores.values.argmax(axis=1), scores.evidence, strict=True)
        labels += [[categories[column]] if known else [] for column, known in best]
    return labels


def micro_and_macro_f1(expected: list[list[str]], predicted: list[list[str]]) -> tuple[float, float]:
    binarizer = MultiLabelBinarizer().fit(expected + predicted)
    truth, guess = binarizer.transform(expected), binarizer.transform(predicted)
    return f1_score(truth, guess, average="micro"), f1_score(truth, guess, average="macro")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("corpora", type=Path, help="a folder of corpora")
    parser.add_argument("--corpus", action="append", help="only this corpus; may be repeated")
    parser.add_argument(
        "--model", action="append", help="a spec or a grid; may be repeated (default: weighted)"
    )
    arguments = parser.parse_args()
    names = arguments.corpus or sorted(
        path.parent.name for path in arguments.corpora.glob("*/train.jsonl.gz")
    )
    if not names:
        parser.error(f"no folder in {arguments.corpora} has a train.jsonl.gz")
    models = [
        parse(point, files=True) for grid in arguments.model or ["weighted"] for point, _ in spec.grid(grid)
    ]

    print(f"{'corpus':<20} micro-F1 macro-F1    fit  score  model (times are CPU seconds; counts are shared)")
    micro = np.zeros((len(names), len(models)))
    for row, name in enumerate(names):
        training = InMemory.of(read(arguments.corpora / name / "train.jsonl.gz"))
        test = read(arguments.corpora / name / "test.jsonl.gz")
        for column, model in enumerate(models):
            start = time.process_time()
            training.count(model.schemes())
            fitted = model.fit(training)
            middle = time.process_time()
            predicted = best_labels(fitted, training.categories, test)
            times = f"{middle - start:6.1f} {time.process_time() - middle:6.1f}"
            micro[row, column], macro = micro_and_macro_f1([list(d.labels) for d in test], predicted)
            chosen = "".join(f" ({option} {value})" for option, value in fitted.resolved.items())
            print(
                f"{name:<20} {micro[row, column]:8.4f} {macro:8.4f} {times}  {model.spec}{chosen}", flush=True
            )
            training.states.clear()
    if len(names) > 1:
        for model, mean in zip(models, micro.mean(axis=0), strict=True):
            print(f"{'mean':<20} {mean:8.4f} {'':22}  {model.spec}")


if __name__ == "__main__":
    main()
