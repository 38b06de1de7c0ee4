"""Measure how well `inbox groups` finds the topics of 5,000 training texts, and its time on a large inbox.

python benchmarks/groups.py CORPORA
"""

import tempfile
import time
from collections import Counter
from pathlib import Path
from random import Random
from statistics import mean

from mail import messy, with_unmarked_footer
from measuring import parser_for, print_header, print_row, read_rows

from ngstore import Document, Store

TEXTS, SEEDS, LARGE = 5_000, 3, 100_000


def measure(name: str, texts: list[str], topics: list[str]) -> None:
    """Print the fewest topics that any seed finds, the mean purity of the typical texts, and the time."""
    found, purities, seconds = [], [], []
    with tempfile.TemporaryDirectory() as folder, Store(Path(folder) / "inbox.db") as store:
        store.add_to_inbox([Document(text, id=str(number)) for number, text in enumerate(texts)])
        for seed in range(SEEDS):
            start = time.process_time()
            groups = store.inbox_groups(seed=seed)
            seconds.append(time.process_time() - start)
            tallies = [Counter(topics[int(text.id)] for text in group.texts) for group in groups]
            found.append(len({tally.most_common(1)[0][0] for tally in tallies}))
            purities += [max(tally.values()) / tally.total() for tally in tallies]
    print_row(name, f"{min(found)} of {len(set(topics))}", f"{mean(purities):.0%}", f"{min(seconds):.1f}")


def sample(corpus: Path) -> tuple[list[str], list[str]]:
    """Return random training texts and their topics."""
    rows = Random(0).sample(read_rows(corpus / "train.jsonl.gz"), TEXTS)
    return [row["text"] for row in rows], [row["labels"][0] for row in rows]


def main() -> None:
    corpora = parser_for(__doc__).parse_args().corpora
    print_header("texts", "topics found", "purity", "CPU seconds")
    texts, topics = sample(corpora / "tr-news8-short")
    measure("tr-news8-short", texts, topics)
    measure("the same, as mail with quotes and signatures", messy(texts, 0), topics)
    measure("the same, with five unmarked footers", with_unmarked_footer(texts, 0), topics)
    numbered = [f"{number} {texts[number % TEXTS]}" for number in range(LARGE)]
    measure(f"the same, repeated to {LARGE:,} texts", numbered, topics * (LARGE // TEXTS))
    for name in ("zh-thucnews-titles", "20ng"):
        measure(name, *sample(corpora / name))


if __name__ == "__main__":
    main()
