"""A document, and the rules that make two texts, ids or labels the same."""

import hashlib
import re
import unicodedata
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from itertools import combinations, groupby
from typing import Any

from ngstore.core import unicode
from ngstore.errors import InputError

MAX_TEXT_LENGTH = 20_000_000
MAX_LABEL_LENGTH = 500
MAX_ID_BYTES = 2_000
#: Normalising sorts each run of combining marks, in a time that grows with the square of its length.
MAX_COMBINING_MARKS = 1_000

# A quick first test. Of all that decomposes into combining marks, only two half-width kana marks are `\w`.
_MAYBE_MARK = r"(?:[^\w\x00-\x7f]|[\uff9e\uff9f])"
_MAYBE_TOO_MANY_MARKS = re.compile(rf"(?<!{_MAYBE_MARK}){_MAYBE_MARK}{{{MAX_COMBINING_MARKS + 1},}}+")


@dataclass(frozen=True, slots=True)
class Document:
    """A text with its labels. Without an `id`, it is given one made from its text when it is stored."""

    text: str
    labels: tuple[str, ...] = ()
    id: str | None = None
    metadata: Mapping[str, Any] | None = None
    #: The input that supplied it: an absolute path, or a name that the user chose.
    source: str | None = None
    #: For a file in a folder: the folder's tag and the path below it.
    path: str | None = None
    #: What `export` wrote in the `ngstore` column, so that corrections survive the round trip.
    exported: Mapping[str, Any] | None = field(default=None, repr=False)
    #: Where it was read, for messages: "tickets.csv, line 7".
    place: str | None = field(default=None, compare=False, repr=False)
    #: Ids under which an earlier release stored this text. Their removals and corrections hold for it.
    former_ids: tuple[str, ...] = field(default=(), compare=False, repr=False, kw_only=True)
    #: The labels as an earlier release read them, if they differ. What was done to those holds for it.
    former_labels: tuple[str, ...] = field(default=(), compare=False, repr=False, kw_only=True)
    #: The whole input row, for output that gives the user's columns back.
    columns: Mapping[str, Any] | None = field(default=None, compare=False, repr=False)


def clean_text(text: str) -> str:
    """The form in which a text is stored and scored: NFC, with line feeds for line ends."""
    if len(text) > MAX_TEXT_LENGTH:
        raise InputError(f"the text is longer than the limit of {MAX_TEXT_LENGTH:,} characters")
    return _composed(text, "text").replace("\r\n", "\n").replace("\r", "\n")


def clean_id(document_id: str) -> str:
    cleaned = _name(document_id, "id")
    if len(cleaned.encode()) > MAX_ID_BYTES:
        raise InputError(f"the id is longer than the limit of {MAX_ID_BYTES:,} bytes")
    return cleaned


def clean_labels(labels: Iterable[str]) -> tuple[str, ...]:
    """Labels without blanks, surrounding spaces or repeats, in an order that ignores the input's."""
    by_key: dict[str, str] = {}
    for label in sorted(_name(label, "label") for label in labels):
        if len(label) > MAX_LABEL_LENGTH:
            raise InputError(f"a label is longer than the limit of {MAX_LABEL_LENGTH} characters")
        if label and (twin := by_key.setdefault(label_key(label), label)) != label:
            check_same_word([twin, label])
    return tuple(by_key.values())


def label_key(label: str) -> str:
    """What labels that differ only in case have in common, Turkish dotted and dotless i included."""
    return unicode.normalize("NFC", unicode.casefold(label).replace("i\u0307", "i").replace("ı", "i"))


def check_same_word(spellings: Iterable[str]) -> None:
    """Spellings with one key may still be two words: sınır and sinir, or Maße and Masse."""
    for first, second in combinations(sorted(spellings), 2):
        if any(
            a and b and a != b
            for a, b in zip(_telling_letters(first), _telling_letters(second), strict=False)
        ):
            raise InputError(
                f"the labels '{first}' and '{second}' are different words that are equal in capitals, so a "
                "store cannot keep them apart. Rename one, or spell them alike if they are one category",
                code="ambiguous_labels",
            )


def _telling_letters(label: str) -> list[str | None]:
    """For each letter of its key, the small letter that it stands for, where that can be told."""
    telling = {"i": "i", "İ": "i", "ı": "ı", "s": "s", "ß": "ß", "ẞ": "ß"}
    return [telling.get(letter) for letter in label.replace("i\u0307", "i") for _ in label_key(letter)]


def label_keys(labels: Iterable[str]) -> frozenset[str]:
    return frozenset(map(label_key, labels))


def usual_spelling(spellings: Mapping[str, int]) -> str:
    """A category's name: the spelling that most of its documents use. Ties go by code point."""
    return min(spellings, key=lambda spelling: (-spellings[spelling], spelling))


def digest(text: str) -> str:
    """128 bits of a text's SHA-256, in hexadecimal."""
    return hashlib.sha256(text.encode()).hexdigest()[:32]


def id_for(text: str) -> str:
    """Return the id of a row that brings none."""
    return id_for_hash(digest(text))


def id_for_hash(text_hash: str) -> str:
    return text_hash[:20]


def sheet_checksum(labels: Mapping[str, Iterable[str]]) -> str:
    """Of labels by id, in any order. The prefix keeps a spreadsheet from taking it for a number."""
    return "audit-" + digest(repr(sorted((key, *own) for key, own in labels.items())))[:8]


def excerpt(text: str, length: int = 200) -> str:
    """The text's beginning, on one line."""
    words = " ".join(text[: 10 * length].split())
    return words if len(words) <= length else words[: length - 1] + "…"


def _name(value: str, what: str) -> str:
    if "\0" in value:
        raise InputError(f"the {what} holds a NUL character")
    return _composed(value, what).strip()


def _composed(value: str, what: str) -> str:
    if value.isascii():
        return value
    try:
        value.encode()
    except UnicodeEncodeError as error:
        half = f"U+{ord(value[error.start]):04X}"
        raise InputError(f"the {what} holds half of a character (the lone surrogate {half})") from None
    if len(value) > MAX_COMBINING_MARKS and _has_too_many_marks(value):
        raise InputError(
            f"the {what} has more than the limit of {MAX_COMBINING_MARKS:,} combining marks in a row"
        )
    return unicode.normalize("NFC", value)


def _has_too_many_marks(text: str) -> bool:
    def is_mark(character: str) -> bool:
        return bool(unicodedata.combining(unicodedata.normalize("NFKD", character)[0]))

    runs = (run for suspect in _MAYBE_TOO_MANY_MARKS.findall(text) for run in groupby(suspect, is_mark))
    return any(marks and len(list(run)) > MAX_COMBINING_MARKS for marks, run in runs)
