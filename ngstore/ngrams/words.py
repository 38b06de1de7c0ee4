"""The words of a batch of texts, held as numbers into a list of the distinct words."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import chain, count
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ngstore.core import unicode
from ngstore.kernels import SEED
from ngstore.kernels import words as kernel
from ngstore.ngrams.arrays import Ints, starts_of
from ngstore.ngrams.spelling import code_points


@dataclass(frozen=True, eq=False)
class Words(Sequence[list[str]]):
    """A sequence with each text's list of words. Counting it makes no string for an occurrence."""

    #: The distinct words, and the index among them of every text's tokens, end to end.
    distinct: Sequence[str]
    tokens: NDArray[np.uint32]
    #: The place of each text's first token, followed by the number of tokens.
    starts: Ints

    @staticmethod
    def of(texts: Sequence[Sequence[str]]) -> "Words":
        """Return the words of texts that are split already."""
        if isinstance(texts, Words):
            return texts
        # Each occurrence costs one dictionary look-up, with no Python loop. A new word gets the next number.
        numbers: dict[str, int] = defaultdict(count().__next__)
        tokens = np.fromiter(map(numbers.__getitem__, chain.from_iterable(texts)), np.uint32)
        return Words(list(numbers), tokens, starts_of(texts))

    def __len__(self) -> int:
        return len(self.starts) - 1

    def __getitem__(self, text: Any) -> Any:
        if isinstance(text, slice):
            return [self[row] for row in range(len(self))[text]]
        row = range(len(self))[text]
        return [
            self.distinct[token] for token in self.tokens[self.starts[row] : self.starts[row + 1]].tolist()
        ]

    def mapped(self, change: Callable[[str], str]) -> "Words":
        """Replace each word with a non-empty one. `change` is called once for each distinct word."""
        changed = Words.of([list(map(change, self.distinct))])
        return Words(changed.distinct, changed.tokens[self.tokens], self.starts)


def split_words(texts: Sequence[str], *, punctuation: bool = True) -> Words:
    """Split texts into runs of letters, digits and marks, single Han or kana characters, and punctuation."""
    joined = "".join(texts)
    characters = code_points(joined)
    if not joined.isascii():
        for code in kernel.unknown_characters(characters, _CLASSES):
            _CLASSES[code] = _class_of(chr(code))
    return Words(*kernel.number_words(joined, characters, starts_of(texts), _CLASSES, punctuation, SEED))


def _class_of(character: str) -> int:
    if character.isspace():
        return kernel.SPACE
    if not character.isascii() and re.match(f"[{unicode.UNSPACED}]", character):
        return kernel.UNSPACED
    # Beyond the first two planes there are only Han characters, tags and variation selectors.
    is_letter = character < "\U00020000" and unicodedata.category(unicode.mask_newer(character))[0] in "LNM"
    return kernel.LETTER if is_letter else kernel.PUNCTUATION


#: The class of each code point. Beyond ASCII, it is filled in as characters are met.
_CLASSES = np.zeros(0x110000, np.uint8)
_CLASSES[:128] = [_class_of(chr(code)) for code in range(128)]
