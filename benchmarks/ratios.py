"""Measure how ngstore's costs grow, as ratios between measurements of one run.

It needs the corpora 20ng, banking77, tr-ttc3600 and langid-udhr.

    python benchmarks/ratios.py CORPORA [--only scale] [--postgres URL]

The URL names a database in which the schema ngstore_benchmark may be made and dropped.
"""

import random
import re
import tempfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from functools import cached_property
from itertools import cycle
from pathlib import Path
from string import ascii_lowercase
from typing import Any

from measuring import (
    NGSTORE,
    REPEATS,
    SVM,
    TEXT,
    Usage,
    measure,
    parser_for,
    print_header,
    print_row,
    quickest,
    read_rows,
    write_rows,
)


@dataclass
class Setting:
    """The corpora, and the stores that the parts of one benchmark run share."""

    corpora: Path
    folder: Path
    postgres: str | None

    def file(self, corpus: str, part: str) -> Path:
        return self.corpora / corpus / f"{part}.jsonl.gz"

    def run(self, store: str, *arguments: object, cores: int = 1) -> Usage:
        """Measure an ngstore command on a store, which is a URL or a name in the temporary folder."""
        return measure(
            *NGSTORE, *arguments, "--db", store if "://" in store else self.folder / store, cores=cores
        )

    @contextmanager
    def schema(self) -> Iterator[str]:
        """Yield the URL of an empty Postgres schema, and drop it afterwards."""
        import psycopg

        assert self.postgres
        try:
            yield f"{self.postgres}{'&' if '?' in self.postgres else '?'}schema=ngstore_benchmark"
        finally:
            with psycopg.connect(self.postgres) as connection:
                connection.execute("DROP SCHEMA IF EXISTS ngstore_benchmark CASCADE")

    @cached_property
    def news(self) -> Usage:
        """Train the store `news` on 20ng, once, and return what that used."""
        return self.run("news", "train", self.file("20ng", "train"))

    @cached_property
    def news_changes(self) -> dict[str, float]:
        """Time small updates to the store `news`, once."""
        assert self.news
        return time_updates(self, "news")

    @cached_property
    def turkish(self) -> Usage:
        """Train the store `turkish` on tr-ttc3600, once, and return what that used."""
        return self.run("turkish", "train", self.file("tr-ttc3600", "train"))


def print_ratio(what: str, ours: float, against: str, theirs: float, memory: float | None = None) -> None:
    """Print a row with a measurement, its baseline and their ratio."""
    print_row(
        what,
        f"{ours:.2f}",
        against,
        f"{theirs:.2f}",
        f"{ours / theirs:.2f}",
        f"{memory:,.0f}" if memory else "",
    )


def enlarged_corpus(rows: Sequence[dict[str, Any]], times: int) -> Iterator[dict[str, Any]]:
    """Yield `times` copies of a corpus, with a vocabulary that grows as a real one would.

    Each copy after the first enciphers a different half of the words of five or more letters.
    """
    yield from rows
    for copy in range(1, times):
        cipher = str.maketrans(ascii_lowercase, ascii_lowercase[copy:] + ascii_lowercase[:copy])

        def respelt(match: re.Match[str], copy: int = copy, cipher: Any = cipher) -> str:
            return (
                match[0] if zlib.crc32(f"{match[0]}{copy}".encode()) % 101 % 2 else match[0].translate(cipher)
            )

        for row in rows:
            yield row | {"id": f"{copy}/{row['id']}", "text": re.sub(r"[a-z]{5,}", respelt, row["text"])}


def time_updates(setting: Setting, store: str) -> dict[str, float]:
    """Return the shortest time that each kind of update of 10 documents takes in a store."""
    test, times = read_rows(setting.file("20ng", "test")), []
    for start in range(0, 10 * REPEATS, 10):
        ten = [row | {"id": f"new/{row['id']}"} for row in test[start : start + 10]]
        added = setting.run(store, "train", write_rows(setting.folder / "ten.jsonl", ten))
        moved = write_rows(setting.folder / "moved.jsonl", [row | {"labels": ["sci.med"]} for row in ten])
        relabelled = setting.run(store, "relabel", "--file", moved)
        removal = "remove", *(row["id"] for row in ten)
        removed = setting.run(store, *removal, "--no-compact")
        setting.run(store, "train", setting.folder / "ten.jsonl", "--restore-removed")
        times.append((added.wall, relabelled.wall, removed.wall, setting.run(store, *removal).wall))
    names = (
        "adding 10 documents",
        "relabelling them",
        "removing them, `--no-compact`",
        "removing them, with the rewrite",
    )
    return dict(zip(names, map(min, zip(*times, strict=True)), strict=True))


def scale(setting: Setting) -> None:
    """Compare a store of ten times 20ng with one of 20ng."""
    large = write_rows(
        setting.folder / "large.jsonl", enlarged_corpus(read_rows(setting.file("20ng", "train")), 10)
    )
    training = setting.run("large", "train", large)
    print_ratio("training on ten times 20ng", training.wall, "20ng", setting.news.wall, training.memory)
    vocabulary = "select count(distinct ngram) from category_profiles where unit = 'word' and n = 1"
    words = [
        int(setting.run(s, "sql", vocabulary, "--format", "csv").printed.split()[-1])
        for s in ("large", "news")
    ]
    print_ratio("its vocabulary, in millions of words", words[0] / 1e6, "20ng", words[1] / 1e6)
    for change, seconds in time_updates(setting, "large").items():
        print_ratio(f"{change}, ten times 20ng", seconds, "20ng", setting.news_changes[change])
    cold = [
        quickest(*NGSTORE, "classify", "-t", TEXT, "--db", setting.folder / s).wall for s in ("large", "news")
    ]
    print_ratio("one text, cold, ten times 20ng", cold[0], "20ng", cold[1])
    batch = [setting.run(s, "classify", setting.file("20ng", "test")) for s in ("large", "news")]
    print_ratio("the test file, ten times 20ng", batch[0].wall, "20ng", batch[1].wall, batch[0].memory)


def updates(setting: Setting) -> None:
    """Compare small updates with a full training, and `stacked` with an SVM and with `weighted`."""
    for change, seconds in setting.news_changes.items():
        print_ratio(f"{change}, 20ng", seconds, "its full training", setting.news.wall)
    train, test = setting.file("20ng", "train"), setting.file("20ng", "test")
    setting.run("stacked", "train", train)
    setting.run("weighted", "train", train, "--model", "weighted")
    rounds = []
    for start in range(0, 30, 10):
        ten = write_rows(setting.folder / "later.jsonl", read_rows(test)[start : start + 10])
        added = setting.run("stacked", "train", ten)
        rounds.append(added.wall + setting.run("stacked", "classify", "-t", TEXT).wall)
    svm = measure(*SVM, "train", train, setting.folder / "svm").wall
    print_ratio(
        "training SVM word+char, 20ng",
        svm,
        "adding 10 documents to `stacked`, and the next answer",
        min(rounds),
    )
    batch = [min(setting.run(s, "classify", test).wall for _ in range(2)) for s in ("stacked", "weighted")]
    print_ratio("the 20ng test file, `stacked`", batch[0], "`weighted`", batch[1])


def cores(setting: Setting) -> None:
    """Compare classifying a file on one core and on two."""
    assert setting.news
    file = setting.folder / "news.ngmodel"
    setting.run("news", "model", "export", file, "--min-documents", "1")
    for name, source in {
        "store": ("--db", setting.folder / "news"),
        "model file": ("--model-file", file),
    }.items():
        command = *NGSTORE, "classify", setting.file("20ng", "test"), "--format", "jsonl", *source
        one, two = (quickest(*command, "--jobs", jobs, cores=jobs, repeats=3).wall for jobs in (1, 2))
        print_ratio(f"the 20ng test file from the {name}, on one core", one, "two cores", two)


def short_texts(rows: Sequence[dict[str, Any]], count: int, prefix: str = "") -> Iterator[dict[str, Any]]:
    """Yield `count` rows by cycling through `rows`, adding a made-up name and order number to each text."""
    generator = random.Random(prefix)
    for number, row in zip(range(count), cycle(rows)):
        name = "".join(generator.choices(ascii_lowercase, k=6))
        yield row | {"id": f"{prefix}{number}", "text": f"{row['text']} {name} {generator.randrange(10**7)}"}


def million(setting: Setting) -> None:
    """Compare a store of a million short documents with one of 10,000."""
    rows = read_rows(setting.file("banking77", "train"))
    random.Random(0).shuffle(rows)
    for name in ["SQLite", "Postgres"] if setting.postgres else ["SQLite"]:
        measured = []
        for size in (1_000_000, 10_000):
            file = write_rows(setting.folder / "short.jsonl", short_texts(rows, size))
            with setting.schema() if name == "Postgres" else nullcontext(f"short-{size}") as store:
                training = setting.run(store, "train", file)
                batch = setting.run(store, "classify", setting.file("banking77", "test"))
                tens = (write_rows(file, short_texts(rows, 10, f"new {n}/")) for n in range(REPEATS))
                measured.append((training, batch, min(setting.run(store, "train", ten) for ten in tens)))
        works = "training", "the banking77 test file", "adding 10"
        for work, large, small in zip(works, *measured, strict=True):
            print_ratio(
                f"{work}, a million short documents, {name}", large.wall, "10,000", small.wall, large.memory
            )


def categories(setting: Setting) -> None:
    """Measure stores with hundreds and with thousands of categories."""
    steps = [
        setting.run("udhr", verb, setting.file("langid-udhr", part))
        for verb, part in (("train", "train"), ("evaluate", "test"))
    ]
    print_ratio(
        "evaluating 457 categories",
        steps[1].wall,
        "training them",
        steps[0].wall,
        max(s.memory for s in steps),
    )
    firsts = []
    for count in (5_000, 50):
        texts = enumerate(short_texts(read_rows(setting.file("banking77", "train")), 25_000))
        rows = (
            row | {"text": f"{row['text']} q{n % count}x", "labels": [f"c{n % count}"]} for n, row in texts
        )
        setting.run(f"wide-{count}", "train", write_rows(setting.folder / "wide.jsonl", rows), "--yes")
        firsts.append(setting.run(f"wide-{count}", "classify", "-t", TEXT))
    print_ratio(
        "the first answer, 25,000 documents in 5,000 categories",
        firsts[0].wall,
        "in 50",
        firsts[1].wall,
        firsts[0].memory,
    )


def postgres(setting: Setting) -> None:
    """Compare training in Postgres with training in SQLite, if a URL was given."""
    if not setting.postgres:
        return
    with setting.schema() as url:
        first = setting.run(url, "train", setting.file("20ng", "train"))
        print_ratio(
            "first training into Postgres, 20ng", first.wall, "SQLite", setting.news.wall, first.memory
        )
        setting.run("added", "train", setting.file("20ng", "train"))
        added = [setting.run(store, "train", setting.file("20ng", "test")).wall for store in (url, "added")]
        print_ratio("adding its 7,532 test documents", added[0], "SQLite", added[1])


def experiments(setting: Setting) -> None:
    """Compare cross-validation, a sweep and a plugin's measure with their simplest counterparts."""
    train, test = setting.file("tr-ttc3600", "train"), setting.file("tr-ttc3600", "test")
    once = setting.turkish.cpu + setting.run("turkish", "classify", train).cpu
    folds = setting.run("turkish", "evaluate", "--folds", 10)
    print_ratio("10 folds of tr-ttc3600 (CPU)", folds.cpu, "training and classifying it", once, folds.memory)
    lengths = "|".join(str(20_000 * step) for step in range(1, 11))
    grid = f"profile:length={lengths},measure=keselj|symmetric-difference|out-of-place"
    sweep, point = (
        setting.run("turkish", "sweep", points, test) for points in (grid, "profile:length=100000")
    )
    print_ratio("a sweep of 10 lengths by 3 measures (CPU)", sweep.cpu, "one point", point.cpu, sweep.memory)
    dice, keselj = (
        setting.run("turkish", "evaluate", test, "-m", f"profile:measure={m}") for m in ("dice", "keselj")
    )
    print_ratio("evaluating the `dice` plugin (CPU)", dice.cpu, "`keselj`", keselj.cpu)


def classifiers(setting: Setting) -> None:
    """Compare the CPU time of a blend and of a language model with that of an SVM."""
    news, model = setting.file("20ng", "train"), setting.folder / "svm"
    steps = [
        setting.run("blend", "train", news, "--model", "blend:models=linear+weighted"),
        setting.run("blend", "model", "prepare"),
    ]
    svm = measure(*SVM, "train", news, model)
    peak = max(step.memory for step in steps)
    print_ratio(
        "training and preparing `blend:models=linear+weighted`, 20ng (CPU)",
        sum(s.cpu for s in steps),
        "SVM word+char",
        svm.cpu,
        peak,
    )
    train, test = setting.file("tr-ttc3600", "train"), setting.file("tr-ttc3600", "test")
    ours = (
        setting.run("lm", "train", train, "-m", "language-model:order=5").cpu
        + setting.run("lm", "classify", test).cpu
    )
    theirs = measure(*SVM, "train", train, model).cpu + measure(*SVM, "classify", model, test).cpu
    print_ratio(
        "character 5-gram model, training and test of tr-ttc3600 (CPU)", ours, "SVM word+char", theirs
    )


PARTS = {
    part.__name__: part
    for part in (cores, postgres, updates, scale, million, categories, experiments, classifiers)
}


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--only", action="append", choices=PARTS)
    parser.add_argument("--postgres", metavar="URL")
    arguments = parser.parse_args()
    print_header("work", "seconds", "against", "seconds", "ratio", "peak MB")
    with tempfile.TemporaryDirectory() as folder:
        setting = Setting(arguments.corpora, Path(folder), arguments.postgres)
        for name in arguments.only or PARTS:
            PARTS[name](setting)


if __name__ == "__main__":
    main()
