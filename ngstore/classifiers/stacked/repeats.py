"""The labels of the texts that are stored many times, such as the payees in a ledger.

For such a text, its copies say more than its n-grams. The mix cannot learn that, since it is fitted with the
copies of each text held out together.
"""

import hashlib
from collections.abc import Sequence

import numpy as np

from ngstore.api import Counts, Example, Floats, Ngrams, Table, Texts, unicode

#: The votes of a repeated text's n-grams weigh as much as this many copies.
_VOTES_AS_COPIES = 1.0


def table(repeated: Sequence[Example], width: int) -> Table:
    """Return the number of copies of each text in each category, with the texts' hashes for n-grams."""
    words, numbers = np.unique(np.array([_hash(x.text) for x in repeated], str), return_inverse=True)
    hashes, rows = Ngrams.of("words", numbers.astype(np.uint32)[:, None], words.tolist())
    labels = np.array([label for example in repeated for label in example.labels], np.int64)
    ones = np.ones(len(labels), np.int64)
    counts = Counts.summed(hashes, width, rows.repeat([len(x.labels) for x in repeated]), labels, ones, ones)
    return counts.with_values(counts.values)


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
