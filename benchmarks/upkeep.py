"""Measure the alarms of `report --live`, parents in a taxonomy, and `duplicates --near`.

python benchmarks/upkeep.py CORPORA live|taxonomy|duplicates
"""

import random
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from datetime import date, timedelta
from pathlib import Path
from time import perf_counter
from unittest import mock

import numpy as np
from measuring import parser_for, print_header, print_row

from ngstore import Document, Movement, Reader, Store

MONDAY, WEEKS, TEXTS_A_WEEK, FIRST_TRAINING = date(2026, 1, 5), 13, 300, 2_000
NEW_TOPIC_WEEK, FALL_WEEK = 5, 9


@contextmanager
def new_store() -> Iterator[Store]:
    with tempfile.TemporaryDirectory() as folder, Store(Path(folder, "store.db")) as store:
        yield store


def simulate_quarter(corpus: list[Document], seed: int, *, quiet: bool) -> tuple[list[Movement], str]:
    """Simulate 13 weeks of use, and return the live report's alarms and the topic that was held back.

    Each week's texts are classified, and 70% of them are then labelled and trained on. Unless `quiet` is
    set, the held-back topic appears in NEW_TOPIC_WEEK, and accuracy falls from FALL_WEEK on.
    """
    generator = random.Random(seed)
    topic = generator.choice(corpus).labels
    texts = generator.sample(corpus, len(corpus))
    usual, held_back = ([x for x in texts if (x.labels == topic) == is_new] for is_new in (False, True))
    with new_store() as store:
        store.train([usual.pop() for _ in range(FIRST_TRAINING)], document_profile_length=0)
        for week in range(WEEKS):
            new = 0 if quiet or week < NEW_TOPIC_WEEK else min(TEXTS_A_WEEK // 20, len(held_back))
            batch = [held_back.pop() for _ in range(new)] + [usual.pop() for _ in range(TEXTS_A_WEEK - new)]
            if not quiet and week >= FALL_WEEK:  # A fifth of the texts get another ticket's body.
                batch = [
                    replace(x, text=generator.choice(usual).text) if generator.random() < 0.2 else x
                    for x in batch
                ]
            day = f"{MONDAY + timedelta(weeks=week)}T12:00:00Z"
            with mock.patch("ngstore.updates.answers.now", return_value=day):
                store.classify(batch, min_confidence=0.6, save=True)
            store.train([x for x in batch if generator.random() < 0.7], yes=True)
        return store.live_report().movements, topic[0]


def live(corpora: Path) -> None:
    """Count the planted changes that the live report finds in time, and its false alarms."""
    corpus = list(Reader([corpora / "banking77" / "train.jsonl.gz"]))

    def in_time(found: list[Movement], kind: str, category: str | None, week: int) -> bool:
        """Tell whether such an alarm was raised in the given week or the next."""
        weeks = {str(MONDAY + timedelta(weeks=week + delay)) for delay in (0, 1)}
        return any((x.kind, x.category) == (kind, category) and x.week in weeks for x in found)

    eventful = [simulate_quarter(corpus, seed, quiet=False) for seed in range(10)]
    print_header("of 10 quarters: new topic named in time", "fall named in time", "alarms in 20 quiet ones")
    print_row(
        str(sum(in_time(found, "labels", topic, NEW_TOPIC_WEEK) for found, topic in eventful)),
        str(sum(in_time(found, "accuracy", None, FALL_WEEK) for found, _ in eventful)),
        str(sum(len(simulate_quarter(corpus, seed, quiet=True)[0]) for seed in range(100, 120))),
    )


def taxonomy(corpora: Path) -> None:
    """Measure the share of texts that get an answer at a given precision, with and without parents.

    An answer that names a parent category is right if the text's label is below that parent.
    """
    test = list(Reader([corpora / "20ng" / "test.jsonl.gz"]))
    curves: dict[str | None, list[tuple[float, float]]] = {None: [], ".": []}
    with new_store() as store:
        store.train(corpora / "20ng" / "train.jsonl.gz", document_profile_length=0)
        for separator, curve in curves.items():
            store.set_path_separator(separator)
            for least in (0.5, 0.6, 0.7, 0.75, 0.8, 0.85, 0.9, 0.925, 0.95, 0.965, 0.98):
                answers = zip(store.classify(test, min_confidence=least), test, strict=True)
                right = [
                    f"{x.labels[0]}.".startswith(f"{answer.label}.") for answer, x in answers if answer.label
                ]
                curve.append((sum(right) / len(right), len(right) / len(test)))
    print_header("precision", "share answered, abstaining", "with parents")
    for precision in (0.92, 0.94, 0.96):
        shares = (np.interp(precision, *zip(*curve, strict=True)) for curve in curves.values())
        print_row(f"{precision:.2f}", *(f"{share:.3f}" for share in shares))


def duplicates(corpora: Path) -> None:
    """Measure the recall and the time of `duplicates --near` on planted near-copies.

    Each text has 30 to 81 words, in three stretches from different places in 20ng.
    """
    generator = random.Random(0)
    words = [word for x in Reader([corpora / "20ng" / "train.jsonl.gz"]) for word in x.text.split()]

    def stretch() -> list[str]:
        """Return 10 to 27 consecutive words from a random place."""
        start = generator.randrange(len(words) - 30)
        return words[start : start + generator.randint(10, 27)]

    def edited(text: list[str]) -> list[str]:
        """Return a copy with one word replaced, one dropped and two appended."""
        copy = [*text, *generator.choices(words, k=2)]
        copy[generator.randrange(len(text))] = generator.choice(words)
        del copy[generator.randrange(len(text))]
        return copy

    print_header("documents", "planted copies found", "seconds")
    for size in (10_000, 100_000):
        texts = [stretch() + stretch() + stretch() for _ in range(size - size // 50)]
        texts += map(edited, texts[: size // 50])
        with new_store() as store:
            documents = (Document(" ".join(text), ("a",), str(n)) for n, text in enumerate(texts))
            store.train(documents, model="naive-bayes", document_profile_length=0)
            started = perf_counter()
            groups = {int(x.id): x.group for x in store.duplicates(near=True)}
            seconds = perf_counter() - started
        found = sum(groups.get(n, 0) == groups.get(size - size // 50 + n) for n in range(size // 50))
        print_row(f"{size:,}", f"{found / (size // 50):.3f}", f"{seconds:.2f}")


def main() -> None:
    parser, parts = parser_for(__doc__), {"live": live, "taxonomy": taxonomy, "duplicates": duplicates}
    parser.add_argument("part", choices=parts)
    arguments = parser.parse_args()
    parts[arguments.part](arguments.corpora)


if __name__ == "__main__":
    main()
