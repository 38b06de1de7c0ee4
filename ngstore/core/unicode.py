"""Normalisation and case folding that give the same result on every version of Python.

Each Python brings a newer version of Unicode, but Unicode never changes how an assigned character is
normalised or folded. ngstore therefore uses only the characters of the oldest version that it runs on. It
treats every later character as a symbol that has no case and combines with nothing.
"""

import re
import unicodedata
from collections.abc import Callable
from functools import cache
from typing import Literal

VERSION = "14.0.0"

#: Han and kana, as ranges for a character class. They are written without spaces, so each one is a word.
UNSPACED = (
    "\u3005-\u3007\u3021-\u3029\u3038-\u303b\u3041-\u3096\u309d-\u309f\u30a1-\u30fa\u30fc-\u30ff"
    "\u31f0-\u31ff\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U0003ffff"
)


def normalize(form: Literal["NFC", "NFKC"], text: str) -> str:
    return _on_known_characters(lambda run: unicodedata.normalize(form, run), text)


def casefold(text: str) -> str:
    return _on_known_characters(str.casefold, text)


def lower(text: str) -> str:
    return _on_known_characters(str.lower, text)


def mask_newer(text: str) -> str:
    """Replace each character that is newer than Unicode 14 with U+FFFF, which is never assigned."""
    return _unknown_character().sub("\uffff", text) if _may_be_newer(text) else text


def _on_known_characters(change: Callable[[str], str], text: str) -> str:
    """Apply `change` to each run of Unicode 14 characters, and leave newer characters as they are."""
    if not _may_be_newer(text):
        return change(text)
    parts = _unknown_character().split(text)
    parts[::2] = map(change, parts[::2])
    return "".join(parts)


def _may_be_newer(text: str) -> bool:
    """Return whether this Python could treat some of the text's characters differently from Unicode 14."""
    return unicodedata.unidata_version != VERSION and not text.isascii()


@cache
def _unknown_character() -> re.Pattern[str]:
    """Return a pattern that captures one character which Unicode 14 does not assign.

    The data file lists the assigned ranges of code points in hexadecimal.
    """
    from importlib import resources

    ranges = resources.files("ngstore.core").joinpath("unicode-14.txt").read_text("ascii")
    known = re.sub(r"([0-9A-F]+)\s*", lambda code: re.escape(chr(int(code[1], 16))), ranges)
    return re.compile(f"([^{known}])")
