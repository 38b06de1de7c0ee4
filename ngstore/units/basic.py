"""Bytes, characters, words, and the beginnings of words."""

import re
import unicodedata
from functools import cache
from typing import Literal

from ngstore.api import unicode, unit

#: `fold` also makes one letter of I, ı, İ and i, so that a word meets itself in Turkish and in English.
Casing = Literal["fold", "turkish", "keep"]

_PLANE = 0x10000


@unit(version="1")
def byte(text: str) -> bytes:
    """The text's UTF-8 bytes, with no folding."""
    return text.encode()


@unit(version="1", portable=True)
def char(text: str, *, casing: Casing = "fold", punctuation: bool = True, edges: bool = True) -> str:
    """Characters, with white space made single spaces and, with `edges`, a space at each end."""
    parts = normalise(text, casing).split() if punctuation else word(text, casing=casing, punctuation=False)
    joined = " ".join(parts)
    return f" {joined} " if edges and joined else joined


@unit(version="1", portable=True)
def word(text: str, *, casing: Casing = "fold", punctuation: bool = True) -> list[str]:
    """Runs of letters, digits and marks; each punctuation mark; each Han or kana character."""
    text = normalise(text, casing)
    planes = 0 if text.isascii() else 1 if len(text.encode("utf-16-le")) == 2 * len(text) else 2
    return _word_pattern(planes, punctuation).findall(text)


@unit(version="1", portable=True)
def prefix(text: str, *, size: int = 4, casing: Casing = "fold", punctuation: bool = True) -> list[str]:
    """The first letters of each word: prefix3, prefix4 and so on."""
    if size < 1:
        raise ValueError("a prefix has at least one letter")
    return [token[:size] for token in word(text, casing=casing, punctuation=punctuation)]


def normalise(text: str, casing: Casing) -> str:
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
    """The pattern for ASCII text (0), for the basic plane (1), or for all of Unicode (2).

    All three find the same words in a text that they cover. The narrower are quicker to build and to run.
    """
    letters = "0-9A-Za-z"
    if planes:
        # Beyond these two planes there are only Han characters, tags and variation selectors.
        letters = _letters_below(planes * _PLANE)
    return re.compile(f"[{letters}]+|" + (r"\S" if punctuation else f"[{unicode.UNSPACED}]"))


def _letters_below(limit: int) -> str:
    """Letters, digits and combining marks as character ranges; `re` has no class for the marks."""
    spaced = re.sub(f"[{unicode.UNSPACED}]+", lambda run: " " * len(run[0]), "".join(map(chr, range(limit))))
    classes = "".join(map(unicodedata.category, unicode.mask_newer(spaced)))[::2]
    return "".join(f"{chr(run.start())}-{chr(run.end() - 1)}" for run in re.finditer("[LNM]+", classes))
