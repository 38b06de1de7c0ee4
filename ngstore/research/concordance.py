"""A concordance: the occurrences of an n-gram, in the documents' original spelling.

A unit does not report the positions of its tokens. Each word or character is therefore tokenised on its own,
and the resulting tokens are assigned its position.
"""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import pairwise
from typing import Any

from ngstore.api import Unit, chunks
from ngstore.core.unicode import UNSPACED
from ngstore.errors import InputError
from ngstore.ngrams import spelling
from ngstore.results import Occurrence
from ngstore.storage.tables.documents import StoredDocument

#: The number of characters of context to show on each side.
CONTEXT = 40
_BATCH_CHARACTERS = 200_000
_UNSPACED = re.compile(f"[{UNSPACED}]")

#: A token, and where in the text it begins and ends.
Placed = tuple[Any, int, int]


def occurrences(stored: Iterable[StoredDocument], ngram: str, unit: Unit) -> Iterator[Occurrence]:
    """Yield each occurrence of an n-gram in the documents, with the text on both sides of it.

    `ngram` may be written as a profile shows it, or as it appears in a text.
    """
    locator = _TokenLocator(unit)
    if not (wanted := locator.tokens_of_ngram(ngram)):
        raise InputError(f"the unit '{unit.name}' finds no token in the n-gram", parameter="ngram")
    for chunk in chunks(stored, lambda document: document.text, _BATCH_CHARACTERS):
        for document, tokens in zip(chunk, unit.tokenize([x.text for x in chunk]), strict=True):
            if not _may_contain(tokens, wanted):
                continue
            text, placed = document.text, locator.locate(document.text, tokens)
            found = [token for token, _, _ in placed]
            for first in (x for x, token in enumerate(found) if token == wanted[0]):
                if found[first : first + len(wanted)] == wanted:
                    start, end = placed[first][1], placed[first + len(wanted) - 1][2]
                    before, after = text[max(start - CONTEXT, 0) : start], text[end : end + CONTEXT]
                    yield Occurrence(document.id, before, text[start:end], after)


def _may_contain(tokens: Any, wanted: Sequence[Any]) -> bool:
    """Return whether a text's tokens may contain the wanted ones. This fast test has false positives."""
    if isinstance(tokens, bytes):
        return bytes(wanted) in tokens
    return "".join(wanted) in (tokens if isinstance(tokens, str) else "".join(tokens))


class _TokenLocator:
    """Maps a unit's tokens back to positions in the original text."""

    def __init__(self, unit: Unit) -> None:
        self._unit = unit
        self._tokens = cache(unit)

    def tokens_of_ngram(self, ngram: str) -> list[Any]:
        """Split the n-gram that the user typed into the unit's tokens."""
        if self._unit.kind == "bytes":
            return list(spelling.read_bytes(ngram))
        text = spelling.read_word(ngram)
        if self._unit.kind == "words":
            return list(self._unit(text))
        # Convert each character separately, because the unit would add or strip spaces at the ends.
        return list(re.sub(" +", " ", "".join(self._letters(character) or " " for character in text)))

    def locate(self, text: str, tokens: Any) -> list[Placed]:
        """Return each of a text's tokens with its start and end in the text."""
        if self._unit.kind == "characters":
            return self._locate_characters(text, tokens)
        shapes = "." * len(text) if self._unit.kind == "bytes" else "".join(map(_character_class, text))
        spans = (piece.span() for piece in re.finditer(r"w+|\.", shapes))
        return [(token, start, end) for start, end in spans for token in self._tokens(text[start:end])]

    def _locate_characters(self, text: str, tokens: str) -> list[Placed]:
        """Locate character tokens. A space token covers everything between its two neighbours."""
        # A mark may merge with the character before it, so the two are given to the unit together.
        starts = [start for start, character in enumerate(text) if not start or not _is_mark(character)]
        pieces = pairwise([*starts, len(text)])
        spans = (span for span in pieces for _ in self._letters(text[slice(*span)]))
        nowhere = len(text), len(text)
        placed, done, (start, end) = [], 0, next(spans, nowhere)
        for token in tokens:
            if token == " ":
                placed.append((token, min(done, start), start))
            else:
                placed.append((token, start, end))
                done = end
                start, end = next(spans, nowhere)
        return placed

    def _letters(self, piece: str) -> str:
        """Return the characters that the unit makes of a piece of text, without spaces."""
        return str(self._tokens(piece)).replace(" ", "")


@cache
def _is_mark(character: str) -> bool:
    return bool(unicodedata.combining(unicodedata.normalize("NFKC", character)[0]))


@cache
def _character_class(character: str) -> str:
    """Return "w" for part of a word, " " for whitespace, and "." for a character that stands alone."""
    plain = unicodedata.normalize("NFKC", character)
    if character.isspace():
        return " "
    in_word = unicodedata.category(plain[0])[0] in "LNM" and not _UNSPACED.match(plain)
    return "w" if in_word else "."
