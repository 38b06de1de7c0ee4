"""BornSQL on SQLite, on lower-cased word counts. It predicts one label at most."""

import re
from collections import Counter
from pathlib import Path

from bornrule.sql import BornClassifierSQL
from command_line import Corpus, Predictor, run
from sqlalchemy import String

WORD = re.compile(r"\w+")


def count_words(texts: list[str]) -> list[Counter[str]]:
    return [Counter(WORD.findall(text.lower())) for text in texts]


def connect(path: Path) -> BornClassifierSQL:
    return BornClassifierSQL(engine=f"sqlite:///{path}", type_class=String)


def train(corpus: Corpus, path: Path) -> None:
    path.unlink(missing_ok=True)
    update(corpus, path)


def update(corpus: Corpus, path: Path) -> None:
    classifier = connect(path)
    classifier.partial_fit(count_words(corpus.texts), [dict.fromkeys(labels, 1) for labels in corpus.labels])
    classifier.deploy(overwrite=True)


def load(path: Path) -> Predictor:
    classifier = connect(path)

    def predict(texts: list[str]) -> list[list[str]]:
        # A text with no known word gets NaN.
        return [[label] if isinstance(label, str) else [] for label in classifier.predict(count_words(texts))]

    return predict


if __name__ == "__main__":
    run(train, load, update)
