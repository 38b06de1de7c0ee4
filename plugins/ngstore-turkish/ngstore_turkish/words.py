"""Splitting of a text into sentences, and of sentences into words and punctuation marks."""

import re
import unicodedata
from collections.abc import Iterator

# `\w` leaves out combining marks, without which Arabic and Indic words fall apart.
_MARKS = "".join(c for c in map(chr, range(0x10000)) if unicodedata.category(c).startswith("M"))
_LETTERS = rf"[^\W_](?:[^\W_]|[{_MARKS}])*"

NUMBER = re.compile(r"\d+(?:[.,:/]\d+)*")
_WORD_OR_MARK = re.compile(rf"(?:{NUMBER.pattern}(?!\w)|{_LETTERS})(?:'{_LETTERS})?|\.\.\.|[^\s{_MARKS}]")
_PLAIN_MARKS = str.maketrans("′´`’‘“”»«″–", "'''''" + '"""""' + "-")
_SENTENCE_ENDS = {".", "!", "?", "...", "…"}


def lower(word: str) -> str:
    """Convert a word to lower case by Turkish rules, in which I becomes ı and İ becomes i."""
    return word.replace("I", "ı").replace("İ", "i").lower()


def sentences(text: str) -> Iterator[list[str]]:
    """Yield each sentence as a list of words and marks. Control and format characters are dropped."""
    sentence = []
    for word in _WORD_OR_MARK.findall(unicodedata.normalize("NFC", text).translate(_PLAIN_MARKS)):
        if not unicodedata.category(word[0]).startswith("C"):
            sentence.append(word)
        if word in _SENTENCE_ENDS:
            yield sentence
            sentence = []
    if sentence:
        yield sentence
