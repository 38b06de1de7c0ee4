"""The command line and the file formats that every peer shares."""

import argparse
import gzip
import json
import statistics
import timeit
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

WARM_REPEATS = 101

Predictor = Callable[[list[str]], list[list[str]]]
"""A function that returns the labels of each text."""


class Corpus(NamedTuple):
    ids: list[str]
    texts: list[str]
    labels: list[list[str]]

    @property
    def is_multi_label(self) -> bool:
        return any(len(labels) > 1 for labels in self.labels)


def read_corpus(path: Path) -> Corpus:
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8") as lines:
        rows = [json.loads(line) for line in lines]
    return Corpus(
        ids=[row["id"] for row in rows],
        texts=[row["text"] for row in rows],
        labels=[row.get("labels", []) for row in rows],
    )


def run(
    train: Callable[[Corpus, Path], None],
    load: Callable[[Path], Predictor],
    update: Callable[[Corpus, Path], None] | None = None,
    argv: list[str] | None = None,
) -> None:
    """Carry out the command in `argv` with one peer's functions."""
    args = _parser(can_update=update is not None).parse_args(argv)
    match args.command:
        case "train":
            train(read_corpus(args.corpus), args.model)
        case "update" if update:
            update(read_corpus(args.corpus), args.model)
        case "classify":
            corpus = read_corpus(args.corpus)
            for document, labels in zip(corpus.ids, load(args.model)(corpus.texts), strict=True):
                print(json.dumps({"id": document, "labels": labels}))
        case "one":
            print(json.dumps({"labels": load(args.model)([args.text])[0]}))
        case "warm":
            predict = load(args.model)
            print(
                statistics.median(timeit.repeat(lambda: predict([args.text]), repeat=WARM_REPEATS, number=1))
            )


def _parser(can_update: bool) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser()
    commands = parser.add_subparsers(dest="command", required=True)

    def add(name: str, purpose: str, **arguments: type) -> None:
        command = commands.add_parser(name, help=purpose)
        for argument, kind in arguments.items():
            command.add_argument(argument, type=kind)

    add("train", "fit a model to a corpus and save it", corpus=Path, model=Path)
    add("classify", "print a JSON line of labels for each row", model=Path, corpus=Path)
    add("one", "print the labels of one text", model=Path, text=str)
    add("warm", "print the median seconds that a loaded model takes for one text", model=Path, text=str)
    if can_update:
        add("update", "add documents to a saved model", model=Path, corpus=Path)
    return parser
