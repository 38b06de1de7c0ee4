"""Run ngstore and its peers on the same corpora, each on one core, and print a table for each corpus.

    python benchmarks/side_by_side.py CORPORA --corpus 20ng --peers-python .venv-peers/bin/python

A cell is wall seconds / CPU seconds / peak MB, process start included. fastText, Vowpal Wabbit and BornSQL
need an environment of their own (benchmarks/peers/requirements.txt), and are left out without one.
"""

import json
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from measuring import (
    NGSTORE,
    PEERS,
    REPEATS,
    SVM,
    TEXT,
    Usage,
    corpus_names,
    measure,
    parser_for,
    print_header,
    print_row,
    quickest,
    read_rows,
    write_rows,
)

WARM = """
import statistics, sys, timeit
import ngstore
model = getattr(ngstore, sys.argv[1])(sys.argv[2])
print(statistics.median(timeit.repeat(lambda: model.classify(sys.argv[3]), repeat=101, number=1)))
"""
COLD = "import sys, ngstore; print(ngstore.load(sys.argv[1]).classify(sys.argv[2]).labels)"


@dataclass(frozen=True)
class Peer:
    """A tool that is measured through the command line of benchmarks/peers/command_line.py."""

    command: Sequence[object]
    model: Path
    #: Whether it can add documents without training again.
    updates: bool = False

    def train(self, corpus: Path) -> Usage:
        return measure(*self.command, "train", corpus, self.model)

    def classify(self, corpus: Path) -> Usage:
        return measure(*self.command, "classify", self.model, corpus)

    def one(self) -> Usage:
        """Classify one text in a new process."""
        return measure(*self.command, "one", self.model, TEXT)

    def warm(self) -> float:
        """Return the seconds that one text takes once the model is loaded."""
        return float(measure(*self.command, "warm", self.model, TEXT).printed)

    def update(self, more: Path) -> Usage:
        return measure(*self.command, "update", self.model, more)


class Ngstore(Peer):
    """The ngstore command, on an SQLite store."""

    def train(self, corpus: Path) -> Usage:
        return measure(*self.command, "train", corpus, "--db", self.model)

    def classify(self, corpus: Path) -> Usage:
        return measure(*self.command, "classify", corpus, "--format", "jsonl", "--db", self.model)

    def one(self) -> Usage:
        return measure(*self.command, "classify", "--text", TEXT, "--db", self.model)

    def warm(self) -> float:
        return float(measure(sys.executable, "-c", WARM, "Store", self.model, TEXT).printed)

    def update(self, more: Path) -> Usage:
        return self.train(more)


class ModelFile(Peer):
    """An ngstore model file. Its training time is that of a store plus the export of an exact copy."""

    def train(self, corpus: Path) -> Usage:
        store = self.model.with_suffix(".db")
        steps = [
            Ngstore(self.command, store).train(corpus),
            measure(*self.command, "model", "export", self.model, "--min-documents", 1, "--db", store),
        ]
        return Usage(sum(s.wall for s in steps), sum(s.cpu for s in steps), max(s.memory for s in steps), "")

    def classify(self, corpus: Path) -> Usage:
        return measure(*self.command, "classify", corpus, "--format", "jsonl", "--model-file", self.model)

    def one(self) -> Usage:
        return measure(*self.command, "classify", "--text", TEXT, "--model-file", self.model)

    def warm(self) -> float:
        return float(measure(sys.executable, "-c", WARM, "load", self.model, TEXT).printed)


def micro_f1(printed: str, test: Sequence[dict[str, Any]]) -> float:
    """Compute the micro-F1 of the JSON Lines that a tool printed for the test rows."""
    answers = [set(json.loads(line)["labels"]) for line in printed.splitlines()]
    pairs = list(zip(answers, (set(row["labels"]) for row in test), strict=True))
    return 2 * sum(len(a & b) for a, b in pairs) / sum(len(a) + len(b) for a, b in pairs)


def trial(tool: Peer, corpus: Path, folder: Path) -> dict[str, str]:
    """Measure one tool on one corpus, and return its column of the table."""

    def cell(usage: Usage) -> str:
        """Format wall seconds, CPU seconds and peak memory."""
        return f"{usage.wall:.2f} / {usage.cpu:.2f} / {usage.memory:,.0f}"

    test = read_rows(corpus / "test.jsonl.gz")
    training = tool.train(corpus / "train.jsonl.gz")
    size = tool.model.stat().st_size
    batch, *again = (tool.classify(corpus / "test.jsonl.gz") for _ in range(3))
    cold, warm = min(tool.one() for _ in range(REPEATS)), tool.warm()
    updates, firsts = [training], [cold]  # A tool that cannot update must train again and start cold.
    if tool.updates:
        updates, firsts = [], []
        for start in range(0, 10 * REPEATS, 10):
            updates.append(tool.update(write_rows(folder / "more.jsonl", test[start : start + 10])))
            firsts.append(tool.one())
    return {
        "micro-F1": f"{micro_f1(batch.printed, test):.4f}",
        "full training": cell(training),
        "classifying the test file": cell(batch),
        "the same again": cell(min(again)),
        "one text, cold": cell(cold),
        "one text, warm (ms)": f"{warm * 1000:.2f}",
        "10-document update": cell(min(updates)),
        "first answer after it": cell(min(firsts)),
        "size on disk (MB)": f"{size / 1e6:,.0f}",
    }


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--corpus", action="append", help="only this corpus; may be repeated")
    parser.add_argument("--peers-python", help="the Python that has fastText, Vowpal Wabbit and BornSQL")
    parser.add_argument("--tool", action="append", help="only this tool; may be repeated")
    arguments = parser.parse_args()

    for name in corpus_names(arguments.corpora, arguments.corpus):
        with tempfile.TemporaryDirectory() as temporary:
            folder = Path(temporary)
            tools = {
                "ngstore": Ngstore(NGSTORE, folder / "ngstore", updates=True),
                "model file": ModelFile(NGSTORE, folder / "shipped"),
                "SVM word+char": Peer(SVM, folder / "both"),
                "SVM word": Peer([*SVM, "--features", "word"], folder / "word"),
            }
            if python := arguments.peers_python:
                tools["fastText"] = Peer([python, PEERS / "fasttext_peer.py"], folder / "fasttext")
                tools["Vowpal Wabbit"] = Peer(
                    [python, PEERS / "vowpal_wabbit.py"], folder / "vw", updates=True
                )
                tools["BornSQL"] = Peer([python, PEERS / "born.py"], folder / "born", updates=True)
            chosen = arguments.tool or list(tools)
            results = [trial(tools[tool], arguments.corpora / name, folder) for tool in chosen]
            print_header(name, *chosen)
            for work in results[0]:
                print_row(work, *(result[work] for result in results))
            if "model file" in chosen:
                script = quickest(sys.executable, "-c", COLD, folder / "shipped", TEXT)
                print(f"\nOne text from a Python script with the model file takes {script.wall:.2f} s.")
    floor = quickest(sys.executable, "-c", "import sqlalchemy, numpy, click")
    print(f"\nImporting SQLAlchemy, numpy and Click takes {floor.wall:.2f} s.")


if __name__ == "__main__":
    main()
