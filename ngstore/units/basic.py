"""Units that split a text into bytes, characters, words or word prefixes."""

from collections.abc import Sequence
from typing import Literal

import numpy as np

from ngstore.api import Words, split_words, unicode, unit
from ngstore.kernels.folding import fold
from ngstore.kernels.words import single_spaced

#: `fold` also maps I, ı, İ and i to one letter, so that Turkish and English casings of a word match.
Casing = Literal["fold", "turkish", "keep"]

#: What each code point folds to. It is filled in as characters are met.
_FOLDED = np.zeros((0x110000, 4), np.uint32)


@unit(version="1")
def byte(text: str) -> bytes:
    """Split a text into its UTF-8 bytes, with no case folding."""
    return text.encode()


@unit(version="1", portable=True)
def char(text: str, *, casing: Casing = "fold", punctuation: bool = True, edges: bool = True) -> str:
    """Split a text into characters, with white space collapsed and, with `edges`, a space at each end."""
    text = normalise(text, casing) if punctuation else " ".join(word(text, casing=casing, punctuation=False))
    return single_spaced(text, edges)


def _words(texts: Sequence[str], *, casing: Casing, punctuation: bool) -> Words:
    return split_words([normalise(text, casing) for text in texts], punctuation=punctuation)


@unit(version="1", portable=True, batch=_words)
def word(text: str, *, casing: Casing = "fold", punctuation: bool = True) -> list[str]:
    """Split a text into words, single punctuation marks, and single Han or kana characters."""
    return list(_words([text], casing=casing, punctuation=punctuation)[0])


def _prefixes(texts: Sequence[str], *, size: int, casing: Casing, punctuation: bool) -> Words:
    if size < 1:
        raise ValueError("a prefix has at least one letter")
    return _words(texts, casing=casing, punctuation=punctuation).mapped(lambda token: token[:size])


@unit(version="1", portable=True, batch=_prefixes)
def prefix(text: str, *, size: int = 4, casing: Casing = "fold", punctuation: bool = True) -> list[str]:
    """Keep the first letters of each word: prefix3, prefix4 and so on."""
    return list(_prefixes([text], size=size, casing=casing, punctuation=punctuation)[0])


def normalise(text: str, casing: Casing) -> str:
    """Apply NFKC normalisation and, unless `casing` is "keep", straighten quotes and fold case."""
    if text.isascii() and casing != "turkish":
        return text.lower() if casing == "fold" else text
    # NFKC would make these two common changes too, but it is much quicker on a text that needs none.
    text = unicode.normalize("NFKC", text.replace("\xa0", " ").replace("…", "..."))
    if casing == "fold":
        return fold(text, _FOLDED, _fold_character)
    if casing == "turkish":
        return unicode.lower(_straighten_quotes(text).replace("I", "ı").replace("İ", "i"))
    return text


def _fold_character(character: str) -> str:
    return unicode.casefold(_straighten_quotes(character))


def _straighten_quotes(text: str) -> str:
    return text.replace("’", "'").replace("‘", "'").replace("“", '"').replace("”", '"')
