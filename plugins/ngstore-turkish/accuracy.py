"""Measure roots and tags against a Universal Dependencies treebank: python accuracy.py FILE.conllu[.gz]"""

import argparse
import gzip
import time
from collections.abc import Callable, Iterable, Iterator
from difflib import SequenceMatcher
from pathlib import Path
from typing import NamedTuple

import numpy as np
from ngstore_turkish.readings import Reading, reading_of
from ngstore_turkish.tagger import tag
from ngstore_turkish.words import lower

Tagger = Callable[[str], Iterable[tuple[str, Reading]]]

#: The zemberek tag that corresponds to each universal one.
TAGS = {
    "ADJ": "Adj",
    "ADP": "Postp",
    "ADV": "Adv",
    "AUX": "Verb",
    "CCONJ": "Conj",
    "DET": "Det",
    "INTJ": "Interj",
    "NOUN": "Noun",
    "NUM": "Num",
    "PART": "Conj",
    "PRON": "Pron",
    "PROPN": "Noun",
    "PUNCT": "Punc",
    "SCONJ": "Conj",
    "VERB": "Verb",
}


class Word(NamedTuple):
    form: str
    root: str
    pos: str


def read_treebank(path: Path) -> Iterator[tuple[str, list[Word]]]:
    """Yield each sentence's text and words. A word that the treebank splits counts as its first part."""
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8") as file:
        blocks = file.read().strip().split("\n\n")
    for block in blocks:
        lines = block.split("\n")
        text = next(line.removeprefix("# text = ") for line in lines if line.startswith("# text = "))
        rows = (line.split("\t") for line in lines if not line.startswith("#"))
        words = []
        for row in rows:
            first, _, last = row[0].partition("-")
            head, *_ = [next(rows) for _ in range(int(first), int(last) + 1)] if last else [row]
            pos = "Ques" if head[4] == "Ques" and head[3] in ("AUX", "PART") else TAGS.get(head[3], head[3])
            words.append(Word(row[1], lower(head[2]), pos))
        yield text, words


def align(gold: list[Word], tagged: list[tuple[str, Reading]]) -> Iterator[tuple[Word, Reading]]:
    """Yield the words that the treebank and the tagger tokenise identically, each with its reading."""
    forms = [word.form.replace("’", "'") for word in gold]
    matcher = SequenceMatcher(a=forms, b=[form for form, _ in tagged], autojunk=False)
    for i, j, size in matcher.get_matching_blocks():
        yield from ((gold[i + k], tagged[j + k][1]) for k in range(size))


def plain_zemberek() -> Tagger:
    """Return a tagger that uses zemberek's own pipeline, for comparison."""
    from zemberek import TurkishMorphology

    morphology = TurkishMorphology.create_with_defaults()

    def tag_plainly(text: str) -> Iterator[tuple[str, Reading]]:
        with np.errstate(over="ignore"):
            words = morphology.analyze_and_disambiguate(text).word_analyses
        for word in words:
            form, best = word.word_analysis.inp, word.best_analysis
            yield form, Reading(lower(form), "Unk") if best.is_unknown() else reading_of(best)

    return tag_plainly


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("treebank", type=Path)
    parser.add_argument("--plain", action="store_true", help="measure zemberek's own pipeline instead")
    args = parser.parse_args()
    tagger = plain_zemberek() if args.plain else tag
    treebank = list(read_treebank(args.treebank))

    start = time.process_time()
    results = [(gold, list(tagger(text))) for text, gold in treebank]
    seconds = time.process_time() - start

    words = sum(word.pos != "Punc" for _, gold in treebank for word in gold)
    pairs = [pair for result in results for pair in align(*result) if pair[0].pos != "Punc"]
    print(f"{len(treebank)} sentences, {words} words, {words / seconds:.0f} words per CPU second")
    print(f"split alike  {len(pairs) / words:.4f}")
    print(f"lemma        {sum(word.root == found.root for word, found in pairs) / words:.4f}")
    print(f"tag          {sum(word.pos == found.pos for word, found in pairs) / words:.4f}")
    print(f"both         {sum((w.root, w.pos) == (f.root, f.pos) for w, f in pairs) / words:.4f}")


if __name__ == "__main__":
    main()
