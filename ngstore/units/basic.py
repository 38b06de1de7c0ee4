"""Units that split a text into bytes, characters, words or word prefixes."""

import re
import unicodedata
from functools import cache
from typing import Literal

from ngstore.api import unicode, unit

#: `fold` also maps I, ı, İ and i to one letter, so that Turkish and English casings of a word match.
Casing = Literal["fold", "turkish", "keep"]

_PLANE = 0x10000


@unit(version="1")
def byte(text: str) -> bytes:
    """Split a text into its UTF-8 bytes, with no case folding."""
    return text.encode()


@unit(version="1", portable=True)
def char(text: str, *, casing: Casing = "fold", punctuation: bool = True, edges: bool = True) -> str:
    """Split a text into characters, with white space collapsed and, with `edges`, a space at each end."""
    parts = normalise(text, casing).split() if punctuation else word(text, casing=casing, punctuation=False)
    joined = " ".join(parts)
    return f" {joined} " if edges and joined else joined


@unit(version="1", portable=True)
def word(text: str, *, casing: Casing = "fold", punctuation: bool = True) -> list[str]:
    """Split a text into words, single punctuation marks, and single Han or kana characters."""
    text = normalise(text, casing)
    if text.isascii():
        planes = 0
    elif len(text.encode("utf-16-le")) == 2 * len(text):
        planes = 1
    else:
        planes = 2
    return _word_pattern(planes, punctuation).findall(text)


@unit(version="1", portable=True)
def prefix(text: str, *, size: int = 4, casing: Casing = "fold", punctuation: bool = True) -> list[str]:
    """Keep the first letters of each word: prefix3, prefix4 and so on."""
    if size < 1:
        raise ValueError("a prefix has at least one letter")
    return [token[:size] for token in word(text, casing=casing, punctuation=punctuation)]


def normalise(text: str, casing: Casing) -> str:
    """Apply NFKC normalisation and, unless `casing` is "keep", straighten quotes and fold case."""
    text = unicode.normalize("NFKC", text)
    if casing != "keep":
        text = text.replace("’", "'").replace("‘", "'").replace("“", '"').replace("”", '"')
    if casing == "turkish":
        return unicode.lower(text.replace("I", "ı").replace("İ", "i"))
    if casing == "fold":
        return unicode.casefold(text).replace("i\u0307", "i").replace("ı", "i")
    return text


@cache
def _word_pattern(planes: int, punctuation: bool) -> re.Pattern[str]:
    """Compile the pattern for ASCII (0 planes), the Basic Multilingual Plane (1) or all of Unicode (2).

    All three find the same words in a text that they cover, but the narrower ones are quicker to build and to
    run.
    """
    letters = "0-9A-Za-z"
    if planes:
        # Beyond these two planes there are only Han characters, tags and variation selectors.
        letters = _letters_below(planes * _PLANE)
    return re.compile(f"[{letters}]+|" + (r"\S" if punctuation else f"[{unicode.UNSPACED}]"))


def _letters_below(limit: int) -> str:
    """Return regular expression ranges for the letters, digits and combining marks below a code point.

    They are listed because `re` has no character class for combining marks.
    """
    spaced = re.sub(f"[{unicode.UNSPACED}]+", lambda run: " " * len(run[0]), "".join(map(chr, range(limit))))
    classes = "".join(map(unicodedata.category, unicode.mask_newer(spaced)))[::2]
    return "".join(f"{chr(run.start())}-{chr(run.end() - 1)}" for run in re.finditer("[LNM]+", classes))
