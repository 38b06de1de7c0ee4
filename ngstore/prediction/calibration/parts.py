"""Limiting a text's confidence by what its parts say on their own.

A score adds up evidence, so a passage that is repeated, or a footer that nothing marks, can make it large.
"""

import re
from collections.abc import Callable

import numpy as np

from ngstore.api import Floats, Ints, Texts

#: A function that classifies texts, and returns the confidence of each in each category.
Classify = Callable[[Texts], Floats]

#: The usual lengths are those of this many documents. The calibration sample favours short ones.
LENGTH_SAMPLE = 500
#: A text has parts if it is this many times as long as the sample's median.
_LONG = 1.75
#: No footer outweighs a text that is longer than this, so a store of such texts is spared the second look.
_LONGEST_MEDIAN = 400
#: A logistic model of whether a long text's answer comes from something appended to it. It was fitted on
#: texts of several corpora, as they are and spliced with footers and with each other.
_INTERCEPT, _RARITY_WEIGHT, _SUPPORT_WEIGHT, _DISSENT_WEIGHT = -8.5, -1.1, -1.3, 1.65
#: A confident dissent of the rest counts in full if at most this share of the store's texts are as long.
_RARE = 0.08
_SENTENCE_END = re.compile(r"\n|[.!?؟।]\s|[。！？]")


def usual_lengths(texts: Texts) -> Floats:
    """Return the quantiles of the texts' lengths, which `without_conflict` needs."""
    return np.asarray(np.quantile(texts.lengths, np.linspace(0, 1, 200)))


def without_repetition(texts: Texts, confidence: Floats, classify: Classify) -> Floats:
    """Give a repeated passage no more confidence than it would get if it were said once."""
    passages = {row: once for row, text in enumerate(texts) if (once := said_once(text)) != text}
    limited = confidence.copy()
    if passages:
        rows = list(passages)
        most = classify(Texts(passages.values(), [texts.features[row] for row in rows])).max(axis=1)
        limited[rows] = np.minimum(confidence[rows], most)
    return limited


def without_conflict(
    texts: Texts, best: Ints, confidence: Floats, lengths: Floats, classify: Classify
) -> Floats:
    """Lower the confidence of a long text whose opening and rest do not both point to its `best` category.

    `lengths` are the quantiles of the lengths of the store's texts.
    """
    typical = lengths[len(lengths) // 2]
    rows = np.flatnonzero(texts.lengths >= _LONG * typical)
    if typical > _LONGEST_MEDIAN or not len(rows):
        return confidence
    parts = [part for row in rows.tolist() for part in _opening_and_rest(texts[row], typical)]
    by_part = classify(Texts(parts, [texts.features[row] for row in rows.repeat(2).tolist()])).reshape(
        len(rows), 2, -1
    )
    places = np.arange(len(rows))
    support = by_part[places, 0, best[rows]]
    by_part[places, :, best[rows]] = 0
    opening_dissent, rest_dissent = by_part.max(axis=2).T

    share_as_long = 1 - lengths.searchsorted(texts.lengths[rows]) / len(lengths)
    log_odds = (
        _INTERCEPT
        + _RARITY_WEIGHT * np.log(share_as_long + 0.005)
        + _SUPPORT_WEIGHT * np.log(support + 0.01)
        + _DISSENT_WEIGHT * opening_dissent
    )
    against_opening = 1 / (1 + np.exp(-log_odds))
    against_rest = rest_dissent**4 / (1 + np.maximum(share_as_long / _RARE, 1) ** 2)
    # Either of two unrelated parts may decide the label, so the answer loses at most half its confidence.
    limited = confidence.copy()
    limited[rows] *= 1 - np.maximum(against_opening, against_rest) / 2
    return limited


def _opening_and_rest(text: str, typical: float) -> tuple[str, str]:
    """Cut a text at the sentence end that is nearest to a typical text's length, or else at a space there."""
    ends = [match.end() for match in _SENTENCE_END.finditer(text, int(typical / 3), int(1.5 * typical))]
    if ends:
        cut = min(ends, key=lambda end: abs(end - typical))
    else:
        cut = max(text.find(" ", int(typical), int(1.5 * typical)), int(typical))
    return text[:cut], text[cut:]


def said_once(text: str) -> str:
    """Return the passage that a text repeats from start to end, or else the text itself."""
    # The first and the last word of a passage come again with it, which rules out most texts quickly.
    ends = text.split(maxsplit=1)[:-1] + text.rsplit(maxsplit=1)[1:]
    if any(text.count(word) == 1 for word in ends):
        return text
    spaced = " ".join(text.split())
    for looped in (spaced + " ", spaced):
        # A string is found inside its own double, short of the middle, only if it has a period.
        period = (looped + looped).find(looped, 1)
        if 0 < period < len(looped):
            return looped[:period].rstrip()
    return text
