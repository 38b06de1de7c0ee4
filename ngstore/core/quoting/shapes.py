"""Recognising what a single line looks like: a name, a rule, a field, a date or an address.

Each function takes a line that is not blank and has no white space at its ends.
"""

import re
import unicodedata
from functools import cached_property

from ngstore.core.quoting import phrases

COLONS = (":", "：")
COMMAS = (",", "，", "،", "、")
RULE_CHARACTERS = "-_=*~#+‐—–─━═＝"
SENTENCE_ENDS = (".", "?", "!", "。", "？", "！", "؟")

#: The small words that a name can have between its capitalised ones.
_PARTICLES = frozenset({"van", "von", "der", "de", "del", "da", "dos", "di", "la", "al", "bin", "i.", "&"})
_NOT_IN_NAMES = frozenset(":=_;0123456789")


class Pattern:
    """A regular expression that is compiled on first use, since most texts need none."""

    def __init__(self, source: str) -> None:
        self.source = source

    @cached_property
    def compiled(self) -> re.Pattern[str]:
        return re.compile(self.source)


_WORD = Pattern(r"[^\s!-/:-@\[-`{-~，。、！？：；،’‐—–─━═\u200b-\u200f\u202a-\u202e\ufeff]+")
_FIELD = Pattern(r"\*{0,2}((?:[^\s\d:：*>,.]{1,25}\s){0,2}[^\s\d:：*>,.]{1,25})\s{0,9}\*{0,2}[:：](?!//)")
_PROSE = Pattern(r"(?:[A-Za-z']+ ){1,5}[a-z]{4}")
_AFTER_NAME = Pattern(r", (?![a-z]+ )|[|·•<]| [-–—/] | \(")
CLOCK = Pattern(r"\d(?:[:h]\d\d|\.\d\d\b(?![./]))")
DATE = Pattern(r"(?<!\d)(?:(?:19|20)\d\d(?!\d)|\d\d?[./-]\d\d?[./-]\d\d)")
_DATE_OR_CLOCK = Pattern(rf"(?=\d)(?:{DATE.source}|{CLOCK.source})")
ADDRESS = Pattern(r"@(?<=\w@)[\w-]{1,63}\.\w")
BRACKETED_ADDRESS = Pattern(r"[<(\[] ?[^\s<(\[@]{1,80}@[^\s>)\]]{1,80} ?[>)\]]")
_PHONE_OR_SITE = Pattern(r"[+(\d](?:(?:[ .-]|[ -]?[(/] ?|\)[ -]?)?\d){8}|www\.|https?://")


def words(line: str) -> list[str]:
    """Return a line's words in lower case, without punctuation."""
    return _WORD.compiled.findall(line.replace("İ", "i").lower())


def key(line: str) -> str:
    """Return a line in the form in which `phrases` lists it."""
    return " ".join(words(line))


def is_rule(line: str) -> bool:
    """Return whether a line is only drawn across the page, with dashes or the like."""
    return len(line) >= 3 and not line.strip(RULE_CHARACTERS + " ")


def is_field(line: str) -> bool:
    """Return whether a line is one such as `Sent: Monday`, with at most three words before its colon."""
    return _FIELD.compiled.match(line) is not None


def field_name(line: str) -> str:
    """Return the name of a line such as `Sent: Monday` in lower case, or "" for any other line."""
    match = _FIELD.compiled.match(line)
    return key(match[1]) if match else ""


def is_name(line: str) -> bool:
    """Return whether a line could be a name, alone or before a comma or a bar and a job."""
    if len(line) > 120 or line.endswith(("?", "!", "。", "？", "！", *COLONS)):
        return False
    if _PROSE.compiled.match(line):
        return False  # This only saves time.
    name, *after = _AFTER_NAME.compiled.split(line.lstrip("-–—~*_/ "), maxsplit=1)
    parts = name.rstrip("*_ ").split()
    if not 1 <= len(parts) <= 5:
        return False
    if after and (line.endswith(".") or after[0].startswith("I ")) and len(parts) == 1:
        return False  # This is a sentence, such as "Also, PayPal fails."
    if unicodedata.category(parts[0][0]) == "Lo":
        # A script without capitals has only the length to go by.
        return len(parts) <= 3 and len(name) <= (20 if len(parts) > 1 else 12)
    return all(map(_is_part_of_name, parts)) and parts[0] != "I"


def is_capitalised(word: str) -> bool:
    """Return whether a word begins with a capital letter."""
    return unicodedata.category(word[0]) == "Lu"


def is_lower_case(word: str) -> bool:
    """Return whether a word begins with a small letter."""
    return unicodedata.category(word[0]) == "Ll"


def _is_part_of_name(word: str) -> bool:
    if word in _PARTICLES:
        return True
    return is_capitalised(word) and _NOT_IN_NAMES.isdisjoint(word)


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
    return bool(ADDRESS.compiled.search(line) or _PHONE_OR_SITE.compiled.search(line[:300]))


def has_date(line: str) -> bool:
    """Return whether a line has a year, a date in figures or a time of day."""
    return bool(_DATE_OR_CLOCK.compiled.search(line))
