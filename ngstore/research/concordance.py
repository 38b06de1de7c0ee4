"""Where an n-gram occurs, in the documents' own spelling.

A unit does not say where its tokens came from. So each word, or character, is given to it alone, and the
tokens that come back are taken to stand there.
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

#: Characters on each side.
CONTEXT = 40
_BATCH_CHARACTERS = 200_000
_UNSPACED = re.compile(f"[{UNSPACED}]")

#: A token, and where in the text it begins and ends.
Placed = tuple[Any, int, int]


def occurrences(stored: Iterable[StoredDocument], ngram: str, unit: Unit) -> Iterator[Occurrence]:
    """`ngram` is as `profile` shows it, or as a text has it."""
    locator = _Locator(unit)
    if not (wanted := locator.tokens_of_ngram(ngram)):
        raise InputError(f"the unit '{unit.name}' finds no token in the n-gram", parameter="ngram")
    for chunk in chunks(stored, lambda document: document.text, _BATCH_CHARACTERS):
        for document, tokens in zip(chunk, unit.tokenize([x.text for x in chunk]), strict=True):
            if not _holds(tokens, wanted):
                continue
            text, placed = document.text, locator.placed(document.text, tokens)
            found = [token for token, _, _ in placed]
            for first in (x for x, token in enumerate(found) if token == wanted[0]):
                if found[first : first + len(wanted)] == wanted:
                    start, end = placed[first][1], placed[first + len(wanted) - 1][2]
                    before, after = text[max(start - CONTEXT, 0) : start], text[end : end + CONTEXT]
                    yield Occurrence(document.id, before, text[start:end], after)


def _holds(tokens: Any, wanted: Sequence[Any]) -> bool:
    """A quick test, which may pass a text that then has no occurrence."""
    if isinstance(tokens, bytes):
        return bytes(wanted) in tokens
    return "".join(wanted) in (tokens if isinstance(tokens, str) else "".join(tokens))


class _Locator:
    def __init__(self, unit: Unit) -> None:
        self._unit = unit
        self._tokens = cache(unit)

    def tokens_of_ngram(self, ngram: str) -> list[Any]:
        if self._unit.kind == "bytes":
            return list(spelling.read_bytes(ngram))
        text = spelling.read_word(ngram)
        if self._unit.kind == "words":
            return list(self._unit(text))
        # The unit would add a space at each end, or take one away.
        return list(re.sub(" +", " ", "".join(self._letters(character) or " " for character in text)))

    def placed(self, text: str, tokens: Any) -> list[Placed]:
        if self._unit.kind == "characters":
            return self._characters(text, tokens)
        shapes = "." * len(text) if self._unit.kind == "bytes" else "".join(map(_shape, text))
        spans = (piece.span() for piece in re.finditer(r"w+|\.", shapes))
        return [(token, start, end) for start, end in spans for token in self._tokens(text[start:end])]

    def _characters(self, text: str, tokens: str) -> list[Placed]:
        """A space stands for whatever lies between its neighbours."""
        # A mark may merge with the character before it, so the two are given to the unit together.
        starts = [start for start, character in enumerate(text) if not start or not _is_mark(character)]
        spans = iter(
            [span for span in pairwise([*starts, len(text)]) for _ in self._letters(text[slice(*span)])]
        )
        nowhere = len(text), len(text)
        placed, done, (start, end) = [], 0, next(spans, nowhere)
        for token in tokens:
            if token == " ":
                placed.append((token, min(done, start), start))
            else:
                placed.append((token, start, done := end))
                start, end = next(spans, nowhere)
        return placed

    def _letters(self, piece: str) -> str:
        return str(self._tokens(piece)).replace(" ", "")


@cache
def _is_mark(character: str) -> bool:
    return bool(unicodedata.combining(unicodedata.normalize("NFKC", character)[0]))


@cache
def _shape(character: str) -> str:
    """`w` for a part of a word, and a full stop for a character that stands alone."""
    plain = unicodedata.normalize("NFKC", character)
    in_word = unicodedata.category(plain[0])[0] in "LNM" and not _UNSPACED.match(plain)
    return " " if character.isspace() else "w" if in_word else "."
