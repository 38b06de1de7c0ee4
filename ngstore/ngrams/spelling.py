r"""Conversion between n-grams and their spellings: the readable text that is stored and shown for them.

Each n-gram has exactly one spelling, and no two n-grams share one.
The escapes are `\\`, `\x00`, `\xNN` for a byte that is not valid UTF-8, `\x20` for a space inside a
word, `\<s>` and `\</s>` for the boundary marks, and `\#` before the hash that ends a very long word.
A spelling never holds NUL, so many are converted at once as one string with NULs between them.
"""

import hashlib
import re
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

# A stored text holds no surrogates, so these marks cannot collide with a user's text.
START, END, _HASH, _NUL = "\ud800", "\ud801", "\ud802", "\ud803"

MAX_WORD_BYTES = 256
_KEPT_CHARACTERS = 40

_ESCAPES = {"\\": r"\\", _NUL: r"\x00", START: r"\<s>", END: r"\</s>", _HASH: r"\#"}
_UNESCAPES = {escape: plain for plain, escape in _ESCAPES.items()} | {r"\x00": "\0", r"\x20": " "}
_ESCAPE = re.compile("|".join(map(re.escape, _UNESCAPES)))


def shortened(words: Sequence[str]) -> Sequence[str]:
    """Return the words with each of them passed through `shorten`."""
    longest = MAX_WORD_BYTES // 4
    if not words or max(map(len, words)) <= longest:
        return words
    return [word if len(word) <= longest else shorten(word) for word in words]


def shorten(word: str) -> str:
    """Replace a word that is too long for a database index with its beginning and its SHA-256 hash."""
    if len(word) <= MAX_WORD_BYTES // 4 or len(word.encode()) <= MAX_WORD_BYTES:
        return word
    return word[:_KEPT_CHARACTERS] + _HASH + hashlib.sha256(word.encode()).hexdigest()


def code_points(text: str) -> NDArray[np.uint32]:
    """Return the Unicode code points of a text, including any surrogates."""
    # Python has a shortcut for this codec's name. It writes a byte-order mark first.
    return np.frombuffer(text.encode("utf-32", "surrogatepass"), np.uint32, offset=4)


def spell_words(words: Sequence[str]) -> list[str]:
    """Escape each word for storage and display."""
    joined = "\0".join(words)
    if joined.count("\0") >= len(words):
        joined = "\0".join([word.replace("\0", _NUL) for word in words])
    return _escape(joined).replace(" ", r"\x20").split("\0") if words else []


def read_word(spelling: str) -> str:
    """Undo the escapes in one word's spelling."""
    return _ESCAPE.sub(lambda match: _UNESCAPES[match[0]], spelling) if "\\" in spelling else spelling


def read_bytes(spelling: str) -> bytes:
    """Return the bytes that the spelling of a byte n-gram stands for."""

    def unescaped(match: re.Match[bytes]) -> bytes:
        return bytes.fromhex(match[1].decode()) if match[1] else b"\\"

    return re.sub(rb"\\\\|\\x([0-9a-f]{2})", unescaped, spelling.encode())


def spell_symbols(tokens: NDArray[np.uint32], *, are_bytes: bool) -> list[str]:
    """Return the spelling of each row of bytes or code points."""
    if not len(tokens):
        return []
    separated = np.zeros((len(tokens), tokens.shape[1] + 1), np.uint32)
    separated[:, :-1] = np.where(tokens == 0, ord(_NUL), tokens)
    flat = separated.ravel()[:-1]
    joined = _escape(flat.view(f"U{len(flat)}").item())
    if are_bytes:
        joined = joined.encode("latin-1").decode("utf-8", "backslashreplace")
    return joined.split("\0")


def read_symbols(joined: bytes, n: int, *, are_bytes: bool) -> NDArray[np.uint32]:
    """Parse NUL-separated spellings into rows of `n` bytes or code points."""
    if not are_bytes:
        joined = joined.decode().encode("latin-1", "backslashreplace")
    # Translating to Python's own escapes lets one codec call decode the whole string.
    joined = joined.replace(rb"\\", rb"\x5c").replace(rb"\<s>", rb"\ud800").replace(rb"\</s>", rb"\ud801")
    return code_points(joined.decode("unicode_escape") + "\0").reshape(-1, n + 1)[:, :n]


def _escape(joined: str) -> str:
    for plain, escape in _ESCAPES.items():
        joined = joined.replace(plain, escape)
    return joined
