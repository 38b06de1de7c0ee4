"""Morphological disambiguation: a Viterbi search over each word's readings, with zemberek's features.

The features are grouped by how many words they involve, so that unigram and bigram features are not scored
again for every trigram. Their numeric prefixes are those of zemberek's model.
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
    """The best sequence of readings that ends in one pair of readings."""

    score: float
    reading: Reading
    #: The reading before this one.
    previous: Reading
    #: An index into the paths that end one word earlier.
    origin: int


def best_readings(candidates: Sequence[Sequence[Reading]]) -> list[Reading]:
    """Choose one candidate reading for each word of a sentence. The earlier candidate wins a tie."""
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
    """Return the best path to `reading` through each reading of the previous word."""
    best: dict[Reading, tuple[float, int]] = {}
    for origin, path in enumerate(paths):
        score = path.score + _trigram_score(path.previous, path.reading, reading)
        if path.reading not in best or score > best[path.reading][0]:
            best[path.reading] = score, origin
    return [
        _Path(score + _bigram_score(previous, reading) + _unigram_score(reading), reading, previous, origin)
        for previous, (score, origin) in best.items()
    ]


def _feature_text(reading: Reading) -> str:
    """Format a reading's lemma and inflectional groups as they appear in the model's features."""
    return "+".join((reading.lemma, *reading.groups))


def _total_weight(features: list[str]) -> float:
    """Add up the model's weights for the features."""
    # The built-in `sum` rounds differently from Python 3.12 on, which could break a tie differently.
    return fsum(map(weight, features))


@lru_cache(maxsize=100_000)
def _unigram_score(word: Reading) -> float:
    """Score the features that involve one reading."""
    groups = [f"20:{k}-{group}" for k, group in enumerate(word.groups)]
    return _total_weight([f"4:{_feature_text(word)}", f"10:{word.lemma}", f"22:{len(word.groups)}", *groups])


def _bigram_score(first: Reading, second: Reading) -> float:
    """Score the features that involve two consecutive readings."""
    groups = [f"17:{first.groups[-1]}{group}" for group in second.groups]
    pairs = [f"3:{_feature_text(first)}-{_feature_text(second)}", f"9:{first.lemma}-{second.lemma}"]
    return _total_weight([*pairs, f"10b:{first.lemma}", *groups])


def _trigram_score(first: Reading, second: Reading, third: Reading) -> float:
    """Score the features that involve three consecutive readings."""
    groups = [f"15:{first.groups[-1]}-{second.groups[-1]}-{group}" for group in third.groups]
    trigram = f"2:{first.lemma}{'+'.join(second.groups)}{_feature_text(third)}"
    return _total_weight([trigram, f"10c:{first.lemma}", *groups])
