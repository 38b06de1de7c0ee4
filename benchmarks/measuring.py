"""Timing whole processes, and what the benchmarks share besides."""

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

NGSTORE = [sys.executable, "-m", "ngstore"]
PEERS = Path(__file__).parent / "peers"
SVM = [sys.executable, PEERS / "svm.py"]
TEXT = "the shuttle launch was delayed again"
#: Short commands are run this many times, and the quickest counts.
REPEATS = 5


class Usage(NamedTuple):
    wall: float
    cpu: float
    #: Peak resident memory, in MB.
    memory: float
    printed: str


def measure(*command: object, cores: int = 1) -> Usage:
    """Run a command on its first few cores."""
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
    return min(measure(*command, cores=cores) for _ in range(repeats))


def read_rows(path: Path) -> list[dict[str, Any]]:
    with gzip.open(path, "rt", encoding="utf-8") as lines:
        return list(map(json.loads, lines))


def write_rows(path: Path, rows: Iterable[dict[str, Any]]) -> Path:
    with path.open("w", encoding="utf-8") as file:
        file.writelines(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)
    return path


def print_row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def print_header(*names: str) -> None:
    print()
    print_row(*names)
    print_row(*["---"] * len(names))


def parser_for(description: str | None) -> argparse.ArgumentParser:
    # pip compiles what it installs, the peers included, but not an editable checkout.
    compileall.compile_dir(Path(__file__).parents[1] / "ngstore", quiet=1)
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("corpora", type=Path, help="holds NAME/train.jsonl.gz and NAME/test.jsonl.gz")
    return parser


def corpus_names(corpora: Path, named: Sequence[str] | None) -> Sequence[str]:
    names = named or sorted(path.parent.name for path in corpora.glob("*/train.jsonl.gz"))
    return names or sys.exit(f"no folder in {corpora} has a train.jsonl.gz")
