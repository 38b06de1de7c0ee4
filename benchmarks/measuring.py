"""Helpers that the benchmarks share: timing whole processes, reading corpora and printing tables."""

import argparse
import compileall
import gzip
import json
import os
import subprocess
import sys
import time
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple


def ngstore_of(python: object) -> list[object]:
    """Return the command that runs the ngstore of this Python, and not one in the working directory."""
    return [python, "-P", "-m", "ngstore"]


NGSTORE = ngstore_of(sys.executable)
PEERS = Path(__file__).parent / "peers"
SVM = [sys.executable, PEERS / "svm.py"]
TEXT = "the shuttle launch was delayed again"
#: Short commands are run this many times, and the quickest counts.
REPEATS = 5


class Usage(NamedTuple):
    """The time and memory that a process used, and its standard output."""

    wall: float
    cpu: float
    #: Peak resident memory, in MB.
    memory: float
    printed: str


def measure(*command: object, cores: int = 1) -> Usage:
    """Run a command, pinned to `cores` cores, and return what it used. Exit if it fails."""
    allowed = sorted(os.sched_getaffinity(0))[:cores]
    started = time.perf_counter()
    with subprocess.Popen(
        list(map(str, command)),
        stdout=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: os.sched_setaffinity(0, allowed),
    ) as process:
        assert process.stdout
        printed = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"failed: {' '.join(map(str, command))}")
    return Usage(
        time.perf_counter() - started, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, printed
    )


def quickest(*command: object, repeats: int = REPEATS, cores: int = 1) -> Usage:
    """Run a command several times, and return the run with the shortest wall time."""
    return min(measure(*command, cores=cores) for _ in range(repeats))


def read_rows(path: Path) -> list[dict[str, Any]]:
    """Read a gzipped JSON Lines file."""
    with gzip.open(path, "rt", encoding="utf-8") as lines:
        return list(map(json.loads, lines))


def write_rows(path: Path, rows: Iterable[dict[str, Any]]) -> Path:
    """Write a JSON Lines file, and return its path."""
    with path.open("w", encoding="utf-8") as file:
        file.writelines(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)
    return path


def print_row(*cells: object) -> None:
    """Print one row of a Markdown table."""
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def print_header(*names: str) -> None:
    """Start a Markdown table with these column names."""
    print()
    print_row(*names)
    print_row(*["---"] * len(names))


def parser_for(description: str | None) -> argparse.ArgumentParser:
    """Return a parser that takes the folder of corpora, after compiling ngstore to bytecode."""
    # pip compiles what it installs, the peers included, but not an editable checkout.
    compileall.compile_dir(Path(__file__).parents[1] / "ngstore", quiet=1)
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("corpora", type=Path, help="holds NAME/train.jsonl.gz and NAME/test.jsonl.gz")
    return parser


def corpus_names(corpora: Path, named: Sequence[str] | None) -> Sequence[str]:
    """Return the corpora that were named, or else all those in the folder."""
    names = named or sorted(path.parent.name for path in corpora.glob("*/train.jsonl.gz"))
    return names or sys.exit(f"no folder in {corpora} has a train.jsonl.gz")
