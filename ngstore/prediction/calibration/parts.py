"""Limiting a text's confidence by what its parts say on their own.

A score adds up evidence, so a passage that is repeated, or a footer that nothing marks, can make it large.
"""

import math
import re
from bisect import bisect_left
from collections.abc import Callable, Sequence

import numpy as np

from ngstore.api import Floats, Texts
from ngstore.models.model import Fitted
from ngstore.prediction.calibration.features import Ranking

#: A function that classifies texts, and returns the confidence of each in its best few categories.
Classify = Callable[[Texts], list[dict[int, float]]]

#: The usual lengths are those of this many documents. The calibration sample favours short ones.
_LENGTH_SAMPLE = 500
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


def usual_lengths(fitted: Fitted) -> Floats:
    """Return the quantiles of the lengths of what a model reads of the store's texts, for `UsualLengths`."""
    if fitted.reads_own_words:
        lengths = Texts.of(fitted.data.first(_LENGTH_SAMPLE)).own.lengths.tolist()
    else:
        lengths = fitted.data.first_lengths(_LENGTH_SAMPLE)
    return np.asarray(np.quantile(lengths, np.linspace(0, 1, 200)))


class UsualLengths:
    """The lengths of a store's texts, as their quantiles describe them."""

    def __init__(self, quantiles: Floats) -> None:
        self._quantiles = [float(length) for length in quantiles]
        self.typical = self._quantiles[len(quantiles) // 2]
        #: The length from which a text has parts.
        self.long = _LONG * self.typical if self.typical <= _LONGEST_MEDIAN else math.inf

    def share_as_long(self, length: int) -> float:
        """Return the share of the store's texts that have at least this length."""
        return 1 - bisect_left(self._quantiles, length) / len(self._quantiles)


def limit_repeated(ranking: Ranking, rows: Sequence[int], confidences: Floats, classify: Classify) -> None:
    """Give each repeated passage in these rows no more confidence than it would get if it were said once."""
    texts = ranking.texts
    passages = {row: once for row in rows if (once := said_once(texts[row])) != texts[row]}
    if not passages:
        return
    answers = classify(Texts(passages.values(), [texts.features[row] for row in passages]))
    for row, answer in zip(passages, answers, strict=True):
        confidences[row] *= min(max(answer.values()) / max(confidences[row, 0], 1e-12), 1)


def limit_conflicting(
    ranking: Ranking, rows: Sequence[int], confidences: Floats, classify: Classify, lengths: UsualLengths
) -> None:
    """Lower the confidences of the long texts in these rows whose opening or rest points elsewhere."""
    texts = ranking.texts
    parts = [part for row in rows for part in _opening_and_rest(texts[row], lengths.typical)]
    answers = classify(Texts(parts, [texts.features[row] for row in rows for _ in range(2)]))
    for row, opening, rest in zip(rows, answers[::2], answers[1::2], strict=True):
        best, share_as_long = ranking.categories.item(row, 0), lengths.share_as_long(len(texts[row]))
        log_odds = (
            _INTERCEPT
            + _RARITY_WEIGHT * math.log(share_as_long + 0.005)
            + _SUPPORT_WEIGHT * math.log(opening.get(best, 0) + 0.01)
            + _DISSENT_WEIGHT * _dissent(opening, best)
        )
        against_opening = 1 / (1 + math.exp(-log_odds))
        against_rest = _dissent(rest, best) ** 4 / (1 + max(share_as_long / _RARE, 1) ** 2)
        # Either of two unrelated parts may decide the label, so the answer loses at most half its confidence.
        confidences[row] *= 1 - max(against_opening, against_rest) / 2


def _dissent(answer: dict[int, float], best: int) -> float:
    """Return a part's highest confidence in a category other than the whole text's best."""
    return max([confidence for category, confidence in answer.items() if category != best])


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
