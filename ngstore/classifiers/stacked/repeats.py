"""The labels of the texts that are stored many times, such as the payees in a ledger.

For such a text, its copies say more than its n-grams. The mix cannot learn that, since it is fitted with the
copies of each text held out together.
"""

import hashlib
from collections.abc import Iterable, Sequence

import numpy as np

from ngstore.api import Counts, Example, Floats, Ints, Ngrams, Table, Texts, unicode

#: The votes of a repeated text's n-grams weigh as much as this many copies.
_VOTES_AS_COPIES = 1.0


def table(repeated: Sequence[Example], width: int) -> Table:
    """Return the number of copies of each text in each category, with the texts' hashes for n-grams."""
    hashes, rows = _hashed(example.text for example in repeated)
    labels = np.array([label for example in repeated for label in example.labels], np.int64)
    ones = np.ones(len(labels), np.int64)
    counts = Counts.summed(hashes, width, rows.repeat([len(x.labels) for x in repeated]), labels, ones, ones)
    return counts.with_values(counts.values)


def bonus(copies: Table, texts: Texts, scores: Floats) -> Floats:
    """Return what to add to the scores, so that a repeated text's are the logarithms of its label counts.

    The probabilities that the scores give serve as the prior of those counts. Any other text gets 0.
    """
    added = np.zeros(scores.shape)
    if not len(copies.ngrams):
        return added
    hashes, rows = _hashed(texts)
    found = copies.select(hashes)
    for text in np.flatnonzero(found.row_lengths[rows]):
        entries = slice(found.starts[rows[text]], found.starts[rows[text] + 1])
        columns = found.columns[entries]
        log_prior = scores[text, columns] - np.logaddexp.reduce(scores[text])
        added[text, columns] = np.logaddexp(0, np.log(found.values[entries] / _VOTES_AS_COPIES) - log_prior)
    return added


def _hashed(texts: Iterable[str]) -> tuple[Ngrams, Ints]:
    """Return the distinct hashes of the texts, whatever their case and spacing, and each text's row."""
    folded = (" ".join(unicode.casefold(text).split()).encode(errors="surrogatepass") for text in texts)
    hashes = [hashlib.blake2b(text, digest_size=12).hexdigest() for text in folded]
    words, numbers = np.unique(np.array(hashes, str), return_inverse=True)
    return Ngrams.of("words", numbers.astype(np.uint32)[:, None], words.tolist())
