"""fastText, with one set of parameters for every corpus."""

import re
import tempfile
from pathlib import Path
from urllib.parse import quote, unquote

import fasttext
from command_line import Corpus, Predictor, run

LABEL_PREFIX = "__label__"
PARAMETERS = {"epoch": 50, "lr": 1.0, "wordNgrams": 2, "dim": 50, "bucket": 500_000, "thread": 10}

# fastText splits at white space only.
PUNCTUATION_OR_HAN = re.compile(r"([^\w\s]|[\u4e00-\u9fff])")


def prepare(text: str) -> str:
    return " ".join(PUNCTUATION_OR_HAN.sub(r" \1 ", text.lower()).split())


def train(corpus: Corpus, path: Path) -> None:
    with tempfile.NamedTemporaryFile("w", encoding="utf-8") as lines:
        for text, labels in zip(corpus.texts, corpus.labels, strict=True):
            print(*(LABEL_PREFIX + quote(label) for label in labels), prepare(text), file=lines)
        lines.flush()
        loss = "ova" if corpus.is_multi_label else "softmax"
        fasttext.train_supervised(lines.name, loss=loss, verbose=0, **PARAMETERS).save_model(str(path))


def load(path: Path) -> Predictor:
    model = fasttext.load_model(str(path))
    most_labels = -1 if model.f.getArgs().loss.name == "ova" else 1

    def predict(texts: list[str]) -> list[list[str]]:
        rankings = model.predict([prepare(text) for text in texts], k=most_labels)
        return [
            [
                unquote(label.removeprefix(LABEL_PREFIX))
                for rank, (label, probability) in enumerate(zip(labels, probabilities, strict=True))
                if rank == 0 or probability >= 0.5
            ]
            for labels, probabilities in zip(*rankings, strict=True)
        ]

    return predict


if __name__ == "__main__":
    run(train, load)
