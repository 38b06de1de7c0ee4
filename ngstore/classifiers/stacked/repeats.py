"""The labels of the texts that are stored many times, such as the payees in a ledger.

For such a text, its copies say more than its n-grams. The mix cannot learn that, since it is fitted with the
copies of each text held out together.
"""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import accumulate, chain

import numpy as np

from ngstore.api import Example, Floats, Ngrams, Table, Texts, unicode

#: The votes of a repeated text's n-grams weigh as much as this many copies.
_VOTES_AS_COPIES = 1.0
#: With a time column, a copy weighs half after five later copies of its text.
_DECAY = 0.5 ** (1 / 5)


def table(repeated: Sequence[Example], recent: Sequence[Example], width: int) -> Table:
    """Return the weight of each text's copies in each category, with the texts' hashes for n-grams.

    A copy weighs 1, unless the text has copies among the `recent` documents. Then the latest weigh the most,
    so that the answer follows a payee that has moved to another category.
    """
    copies: dict[str, Counter[int]] = defaultdict(Counter)
    for example in repeated:
        copies[_hash(example.text)].update(example.labels)
    latest: dict[str, list[tuple[int, ...]]] = defaultdict(list)
    for example in recent if copies else ():
        latest[_hash(example.text)].append(example.labels)

    hashes, rows = sorted(copies), []
    for text_hash in hashes:
        older = copies[text_hash] - Counter(chain.from_iterable(latest[text_hash]))
        weights: dict[int, float] = dict(older)
        if latest[text_hash]:
            # The older copies are in no known order, so together they weigh no more than a full history does.
            scale = min(1 / (1 - _DECAY) / max(older.total(), 1), 1)
            weights = {label: count * scale for label, count in older.items()}
        for labels in latest[text_hash]:
            weights = {x: _DECAY * weights.get(x, 0) + (x in labels) for x in {*weights, *labels}}
        rows.append(sorted((label, weight) for label, weight in weights.items() if weight > 1e-6))
    columns, values = np.array(list(chain.from_iterable(rows))).reshape(-1, 2).T
    ngrams = Ngrams("words", np.arange(len(hashes), dtype=np.uint32)[:, None], hashes)
    starts = np.array([0, *accumulate(map(len, rows))])
    return Table(ngrams, width, starts, columns.astype(np.int32), values.copy())


class Repeats:
    """Looks texts up in the result of `table`."""

    def __init__(self, copies: Table) -> None:
        self._copies = copies
        hashes = copies.ngrams
        self._rows = {hashes.words[token]: row for row, token in enumerate(hashes.tokens[:, 0].tolist())}

    def bonus(self, texts: Texts, scores: Floats) -> Floats | None:
        """Return what to add to the scores, so that a repeated text's are the logarithms of its label counts.

        The probabilities that the scores give serve as the prior of those counts. Any other text gets 0, and
        the result is None if no text is repeated.
        """
        rows = [self._rows.get(_hash(text)) for text in texts] if self._rows else []
        found = [(text, row) for text, row in enumerate(rows) if row is not None]
        if not found:
            return None
        copies, added = self._copies, np.zeros(scores.shape)
        for text, row in found:
            entries = slice(copies.starts[row], copies.starts[row + 1])
            columns = copies.columns[entries]
            log_prior = scores[text, columns] - np.logaddexp.reduce(scores[text])
            added[text, columns] = np.logaddexp(
                0, np.log(copies.values[entries] / _VOTES_AS_COPIES) - log_prior
            )
        return added


def _hash(text: str) -> str:
    """Return a hash of a text that does not depend on its case or spacing."""
    folded = " ".join(unicode.casefold(text).split())
    return hashlib.blake2b(folded.encode(errors="surrogatepass"), digest_size=12).hexdigest()
