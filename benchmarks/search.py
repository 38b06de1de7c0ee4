"""Measure how often `similar` finds the article that an excerpt is from, and its time from a cold start.

python benchmarks/search.py CORPORA
"""

import random
import tempfile
from pathlib import Path

from measuring import NGSTORE, TEXT, measure, parser_for, quickest, read_rows

from ngstore import Store

QUERIES, WORDS, STEM = 1_000, 12, 5


def excerpts(corpus: Path, folder: Path) -> None:
    """Print how often the best match for an excerpt contains it, with whole and with truncated words."""
    rows = [row for part in ("train", "test") for row in read_rows(corpus / f"{part}.jsonl.gz")]
    spaced = {row["id"]: " ".join(row["text"].split()) for row in rows}
    generator, found = random.Random(0), {"whole words": 0, f"words cut to {STEM} letters": 0}
    with Store(folder / "articles") as store:
        store.train(rows, model="profile:n=1", document_profile_length=0)
        for text in generator.choices(
            [text for text in spaced.values() if text.count(" ") >= WORDS], k=QUERIES
        ):
            first = generator.randrange(text.count(" ") - WORDS + 2)
            words = text.split()[first : first + WORDS]
            for kind, query in zip(found, (words, [word[:STEM] for word in words]), strict=True):
                best = store.similar(" ".join(query), top=1)
                found[kind] += bool(best) and " ".join(words) in spaced[best[0].id]
    for kind, right in found.items():
        print(f"{corpus.name}, {QUERIES:,} excerpts of {WORDS} {kind}: {right / QUERIES:.1%} first")


def cold_start(corpus: Path, folder: Path) -> None:
    """Print the time of the first search, which builds the index, of later searches and of a classify."""
    store = "--db", folder / "news"
    measure(*NGSTORE, "train", corpus / "train.jsonl.gz", *store)
    indexing = measure(*NGSTORE, "similar", "--text", TEXT, *store)
    similar, classify = (
        quickest(*NGSTORE, verb, "--text", TEXT, *store).wall for verb in ("similar", "classify")
    )
    print(f"{corpus.name}: the first search takes {indexing.wall:.2f} s, and later ones {similar:.2f} s.")
    print(f"A cold classify takes {classify:.2f} s.")


def main() -> None:
    corpora = parser_for(__doc__).parse_args().corpora
    with tempfile.TemporaryDirectory() as folder:
        excerpts(corpora / "tr-ttc3600", Path(folder))
        cold_start(corpora / "20ng", Path(folder))


if __name__ == "__main__":
    main()
