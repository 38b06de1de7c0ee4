"""Choosing a reading for each word of a sentence: Viterbi search with zemberek's trigram features.

The features are grouped by how many words they see, so that each is weighed once, not once a trigram.
"""

from collections.abc import Sequence
from functools import lru_cache
from math import fsum
from operator import attrgetter
from typing import NamedTuple

from ngstore_turkish.readings import Reading
from ngstore_turkish.weights import weight

#: The model reads the edges of a sentence as unknown words.
_EDGE = Reading("", "Unk")


class _Path(NamedTuple):
    score: float
    reading: Reading
    #: The reading before this one.
    previous: Reading
    #: An index into the paths that end one word earlier.
    origin: int


def best_readings(candidates: Sequence[Sequence[Reading]]) -> list[Reading]:
    """One of each word's candidates. Between equal scores, the earlier candidate wins."""
    columns = [[_Path(0.0, _EDGE, _EDGE, 0)]]
    for readings in [*candidates, [_EDGE]]:
        columns.append([path for reading in readings for path in _extend(columns[-1], reading)])

    path = max(columns[-1], key=attrgetter("score"))
    chosen = []
    for column in reversed(columns[1:-1]):
        path = column[path.origin]
        chosen.append(path.reading)
    return chosen[::-1]


def _extend(paths: list[_Path], reading: Reading) -> list[_Path]:
    """The best way to reach `reading` from each reading of the word before."""
    best: dict[Reading, tuple[float, int]] = {}
    for origin, path in enumerate(paths):
        score = path.score + _trigram_score(path.previous, path.reading, reading)
        if path.reading not in best or score > best[path.reading][0]:
            best[path.reading] = score, origin
    return [
        _Path(score + _bigram_score(previous, reading) + _unigram_score(reading), reading, previous, origin)
        for previous, (score, origin) in best.items()
    ]


def _spelt(reading: Reading) -> str:
    return "+".join((reading.lemma, *reading.groups))


def _total(features: list[str]) -> float:
    # The built-in `sum` rounds differently from Python 3.12 on, which could turn a tie.
    return fsum(map(weight, features))


@lru_cache(maxsize=100_000)
def _unigram_score(word: Reading) -> float:
    groups = [f"20:{k}-{group}" for k, group in enumerate(word.groups)]
    return _total([f"4:{_spelt(word)}", f"10:{word.lemma}", f"22:{len(word.groups)}", *groups])


def _bigram_score(first: Reading, second: Reading) -> float:
    groups = [f"17:{first.groups[-1]}{group}" for group in second.groups]
    return _total(
        [
            f"3:{_spelt(first)}-{_spelt(second)}",
            f"9:{first.lemma}-{second.lemma}",
            f"10b:{first.lemma}",
            *groups,
        ]
    )


def _trigram_score(first: Reading, second: Reading, third: Reading) -> float:
    groups = [f"15:{first.groups[-1]}-{second.groups[-1]}-{group}" for group in third.groups]
    return _total([f"2:{first.lemma}{'+'.join(second.groups)}{_spelt(third)}", f"10c:{first.lemma}", *groups])
