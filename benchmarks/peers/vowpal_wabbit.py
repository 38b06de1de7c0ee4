"""Vowpal Wabbit, one against all on words and word pairs. It predicts one label, and learns no new one."""

import json
import random
import re
import tempfile
from pathlib import Path

from command_line import Corpus, Predictor, run
from vowpalwabbit import Workspace

TRAINING = "--ngram 2 --bit_precision 24 --loss_function logistic --passes 5 --holdout_off".split()  # noqa: SIM905

# Its input format gives a meaning to some punctuation marks, so only words and Han characters are kept.
HAN_OR_WORD = re.compile(r"[\u4e00-\u9fff]|[^\W\u4e00-\u9fff]+")


def features(text: str) -> str:
    return "| " + " ".join(HAN_OR_WORD.findall(text.lower()))


def labels_file(path: Path) -> Path:
    """Return the file that names a model's labels, which the model knows by their numbers from 1."""
    return path.with_name(f"{path.name}.labels")


def learn(corpus: Corpus, path: Path, options: list[str]) -> None:
    numbers = {label: number for number, label in enumerate(json.loads(labels_file(path).read_text()), 1)}
    lines = [
        f"{numbers[label]} {features(text)}\n"
        for text, labels in zip(corpus.texts, corpus.labels, strict=True)
        for label in labels
    ]
    random.Random(0).shuffle(lines)
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "data").write_text("".join(lines), encoding="utf-8")
        files = [
            "--data",
            f"{folder}/data",
            "--cache_file",
            f"{folder}/cache",
            "--final_regressor",
            str(path),
        ]
        Workspace(arg_list=["--quiet", *files, *options]).finish()


def train(corpus: Corpus, path: Path) -> None:
    labels = sorted({label for labels in corpus.labels for label in labels})
    labels_file(path).write_text(json.dumps(labels))
    learn(corpus, path, ["--oaa", str(len(labels)), *TRAINING])


def update(corpus: Corpus, path: Path) -> None:
    learn(corpus, path, ["--initial_regressor", str(path)])


def load(path: Path) -> Predictor:
    labels = json.loads(labels_file(path).read_text())
    model = Workspace(arg_list=["--quiet", "--testonly", "--initial_regressor", str(path)])
    return lambda texts: [[labels[model.predict(features(text)) - 1]] for text in texts]


if __name__ == "__main__":
    run(train, load, update)
