"""The tokens of a batch of texts, and the distinct n-grams of each text. The kernels work on these."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ngstore.kernels import SEED, counting
from ngstore.ngrams import spelling
from ngstore.ngrams.arrays import Ints, run_lengths, starts_of
from ngstore.ngrams.schemes import Kind, Unit
from ngstore.ngrams.vocabulary import sorted_words
from ngstore.ngrams.words import Words


class Stream(NamedTuple):
    """The tokens of all the texts, end to end."""

    kind: Kind
    #: Bytes, code points, or indices into `words`, which are in no particular order.
    tokens: NDArray[np.uint32]
    words: Sequence[str]
    #: The place of each text's first token, followed by the number of tokens.
    starts: Ints

    @staticmethod
    def of(texts: Sequence[Any], unit: Unit, boundaries: bool) -> "Stream":
        """Tokenise the texts, and add boundary marks if they are wanted."""
        pieces: Sequence[Any] = unit.tokenize(texts)
        if unit.kind == "words":
            if boundaries:
                pieces = [[spelling.START, *piece, spelling.END] for piece in pieces]
            words = Words.of(pieces)
            return Stream(unit.kind, words.tokens, spelling.shortened(words.distinct), words.starts)
        if unit.kind == "bytes":
            pieces = [piece.decode("latin-1") for piece in pieces]
        if boundaries:
            pieces = [spelling.START + piece + spelling.END for piece in pieces]
        return Stream(unit.kind, spelling.code_points("".join(pieces)), (), starts_of(pieces))

    def distinct(self, n: int) -> "Distinct":
        return Distinct(self, n, *counting.distinct(self.tokens, self.starts, n, SEED))

    def sorted(self) -> "Stream":
        """Return the same stream with its words in sorted order, as `Ngrams` has them."""
        if self.kind != "words":
            return self
        words, numbers = sorted_words(self.words)
        return Stream(self.kind, numbers.take(self.tokens), words, self.starts)


class Distinct(NamedTuple):
    """The distinct n-grams of each text, in the order in which they first occur.

    A *pair* is a text with one of its n-grams. The pairs of text t are those from `starts[t]` up to
    `starts[t + 1]`.
    """

    stream: Stream
    n: int
    starts: Ints
    #: For each pair, the place in the stream where the n-gram first occurs, and how often it occurs.
    firsts: NDArray[np.int32]
    counts: NDArray[np.int32]

    @property
    def sizes(self) -> Ints:
        """Return the number of distinct n-grams in each text."""
        return run_lengths(self.starts)

    @property
    def totals(self) -> Ints:
        """Return the number of n-grams in each text, with repeats."""
        return np.maximum(run_lengths(self.stream.starts) - self.n + 1, 0)

    @property
    def texts(self) -> Ints:
        """Return the text of each pair."""
        return np.arange(len(self.starts) - 1, dtype=np.int32).repeat(self.sizes)
