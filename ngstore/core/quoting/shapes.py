"""Recognising what a single line looks like: a name, a rule, a field, a date or an address.

Each function takes a line that is not blank and has no white space at its ends.
"""

import re
import unicodedata
from functools import cached_property

from ngstore.core.quoting import phrases

COLONS = (":", "：")
COMMAS = (",", "，", "،", "、")
RULE_CHARACTERS = "-_=*~#+—–─━═"

#: The small words that a name can have between its capitalised ones.
_PARTICLES = frozenset({"van", "von", "der", "den", "de", "del", "da", "di", "la", "al", "bin", "of", "&"})


class Pattern:
    """A regular expression that is compiled on first use, since most texts need none."""

    def __init__(self, source: str) -> None:
        self.source = source

    @cached_property
    def compiled(self) -> re.Pattern[str]:
        return re.compile(self.source)


_WORD = Pattern(r"[^\s!-/:-@\[-`{-~，。、！？：；،’—–─━═\u200b-\u200f\u202a-\u202e\ufeff]+")
_FIELD = Pattern(r"\*{0,2}([^\s\d:：*>][^\d:：*,.]{0,24})\*{0,2}[:：](?!//)")
CLOCK = Pattern(r"\d(?:[:h]\d\d|\.\d\d\b(?![./]))")
DATE = Pattern(r"(?<!\d)(?:(?:19|20)\d\d(?!\d)|\d\d?[./-]\d\d?[./-]\d\d)")
ADDRESS = Pattern(r"@(?<=\w@)[\w-]{1,63}\.\w")
BRACKETED_ADDRESS = Pattern(r"[<(\[] ?[^\s<(\[@]{1,80}@[^\s>)\]]{1,80} ?[>)\]]")
_PHONE_OR_SITE = Pattern(r"[+(\d](?:[ ()./-]{0,2}\d){8}|www\.|https?://")


def words(line: str) -> list[str]:
    """Return a line's words in lower case, without punctuation."""
    return _WORD.compiled.findall(line.replace("İ", "i").lower())


def key(line: str) -> str:
    """Return a line in the form in which `phrases` lists it."""
    return " ".join(words(line))


def is_rule(line: str) -> bool:
    """Return whether a line is only drawn across the page, with dashes or the like."""
    return len(line) >= 3 and not line.strip(RULE_CHARACTERS + " ")


def field_name(line: str) -> str | None:
    """Return the name of a line such as `Sent: Monday` as it is written, or None for any other line."""
    match = _FIELD.compiled.match(line)
    return match[1] if match and len(match[1].split()) <= 3 else None


def is_name(line: str) -> bool:
    """Return whether a line could be a name, alone or before a comma or a bar and a job."""
    name = line[:80].lstrip("-–—~*_/ ")
    for separator in (",", "|", " - ", " – ", " — ", "·", "•", "(", "<", " / "):
        name = name.partition(separator)[0]
    parts = name.rstrip("*_ ").split()
    if not 1 <= len(parts) <= 5 or line.endswith(("?", "!", "。", "？", "！", *COLONS)):
        return False
    if line.endswith(".") and len(line.rsplit(None, 1)[-1]) > 4 and len(parts) == 1:
        return False  # This is a sentence, such as "Also, it fails."
    if unicodedata.category(parts[0][0]) == "Lo":
        # A script without capitals has only the length to go by.
        return len(parts) <= 3 and len(name) <= (20 if len(parts) > 1 else 12)
    return all(map(_is_part_of_name, parts)) and parts[0] != "I"


def _is_part_of_name(word: str) -> bool:
    if word in _PARTICLES:
        return True
    return unicodedata.category(word[0]) == "Lu" and not any(character in word for character in ":=_;")


def is_greeting(line: str) -> bool:
    """Return whether a line only opens a message, as "Hi team," does."""
    if len(line) > 40:
        return False
    found = words(line)
    if not found or found[0] not in phrases.GREETINGS:
        return False
    return len(found) <= 2 or (len(found) <= 5 and line.endswith(COMMAS))


def has_contact(line: str) -> bool:
    """Return whether a line has a mail address, a phone number or a web site."""
    return bool(ADDRESS.compiled.search(line) or _PHONE_OR_SITE.compiled.search(line))
