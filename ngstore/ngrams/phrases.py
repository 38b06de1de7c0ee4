"""Finding the words and phrases of a search in a text, in any script."""

import re
import unicodedata
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from functools import cache
from itertools import accumulate, islice

import numpy as np

from ngstore.core import unicode
from ngstore.kernels.folding import fold

#: A phrase in quotes, of which the closing one may be missing, or else a word.
_TERMS = re.compile(r'["«「『]([^"»」』]*)["»」』]?|(\S+)')
#: Arabic vowel signs and the tatweel are optional, and the other characters here are invisible.
_IGNORED = re.compile("[\u064b-\u065f\u0670\u0640\u0307\xad\u200b\u200d-\u200f\u2060\ufe0e\ufe0f\ufeff]")
_VARIANTS = str.maketrans("’‘“”„أإآٱىیک", '\'\'"""ااااييك')
#: Han, kana, Thai, Lao, Tibetan, Myanmar and Khmer have no spaces between words, and Korean none before
#: its particles.
_UNSPACED = re.compile(f"[{unicode.UNSPACED}\u0e00-\u109f\u1780-\u17ff\uac00-\ud7a3]")
_ARABIC_WORD = re.compile("[\u0621-\u064a]{3}")
#: Arabic joins "and" and the article, with any preposition before that, to the next word.
_ARABIC_PREFIX = "(?:[وف]?(?:[بك]?ال|لل)|و)?"
_MOST_HIGHLIGHTS = 100

#: What each code point folds to. It is filled in as characters are met.
_FOLDED = np.zeros((0x110000, 4), np.uint32)


class Query:
    """The terms of a search. Each is a word or a quoted phrase, and a `*` at its end matches any letters."""

    def __init__(self, words: str) -> None:
        terms = (" ".join((phrase or word).split()) for phrase, word in _TERMS.findall(_folded(words)))
        self._terms = [_Term(term) for term in dict.fromkeys(terms) if term]
        whole = _folded(words).strip()
        self._as_id = {whole, whole.strip('"')}

    @staticmethod
    def of_phrase(phrase: str) -> "Query":
        """Return the search for one phrase, in which a quotation mark is a character like any other."""
        query, folded = Query(""), " ".join(_folded(phrase).split())
        query._terms = [_Term(folded)] if folded else []
        return query

    def is_id(self, name: str) -> bool:
        """Return whether the whole search is this id, apart from case."""
        return _folded(name) in self._as_id

    def is_in(self, text: str) -> bool:
        """Return whether the text has every term. A search with no term matches nothing."""
        folded = _folded(text)
        for term in self._terms:
            if term.needle not in folded or not any(term.spans(folded)):
                return False
        return bool(self._terms)

    def highlights(self, text: str) -> list[tuple[int, int]]:
        """Return the start and the end of the first matches in the text, in order and without overlaps."""
        folded = _folded(text)
        spans = sorted(span for term in self._terms for span in islice(term.spans(folded), _MOST_HIGHLIGHTS))
        if spans and not text.isascii():
            # Folding can drop a character or make several of it.
            ends = list(accumulate(map(_folded_length, text)))
            spans = [
                (bisect_right(ends, start), max(bisect_left(ends, end) + 1, bisect_right(ends, end)))
                for start, end in spans
            ]
        merged: list[tuple[int, int]] = []
        for start, end in spans:
            if merged and start <= merged[-1][1]:
                merged[-1] = merged[-1][0], max(end, merged[-1][1])
            else:
                merged.append((start, end))
        return merged


class _Term:
    """One folded word or phrase of a search."""

    def __init__(self, written: str) -> None:
        bare = written.strip("* ") or written
        self._starts_word = _is_in_spaced_word(bare[0]) and not written.startswith("*")
        self._ends_word = _is_in_spaced_word(bare[-1]) and not written.endswith("*")
        prefix = _ARABIC_PREFIX if _ARABIC_WORD.match(bare) else ""
        self._pattern = re.compile(prefix + r"\s+".join(map(re.escape, bare.split())))
        #: A string that every match holds, and that is much quicker to look for.
        self.needle = max(bare.split(), key=len)

    def spans(self, folded: str) -> Iterator[tuple[int, int]]:
        """Yield the start and the end of each match in a folded text."""
        position = 0
        while match := self._pattern.search(folded, position):
            start, end = match.span()
            if self._is_whole(folded[start - 1 : start], folded[end : end + 1]):
                yield start, end
                position = end
            else:
                position = start + 1

    def _is_whole(self, before: str, after: str) -> bool:
        """Return whether a match between these characters cuts neither a word nor a letter in two."""
        if before and self._starts_word and _is_in_spaced_word(before):
            return False
        if not after:
            return True
        if _UNSPACED.match(after):
            return not unicodedata.category(after).startswith("M")
        return not (self._ends_word and _is_in_spaced_word(after))


@cache
def _is_in_spaced_word(character: str) -> bool:
    """Return whether a character is a letter, a mark or a digit of a script that separates its words."""
    return unicodedata.category(character)[0] in "LMN" and not _UNSPACED.match(character)


def _folded(text: str) -> str:
    """Return a text without the differences of case, width and spelling that a search ignores."""
    return text.lower() if text.isascii() else fold(text, _FOLDED, _fold_character)


@cache
def _fold_character(character: str) -> str:
    plain = unicode.casefold(unicode.normalize("NFKC", character))
    folded = _IGNORED.sub("", plain).translate(_VARIANTS)
    return folded if len(folded) <= 3 else character  # The kernel has room for three.


@cache
def _folded_length(character: str) -> int:
    return len(_folded(character))
