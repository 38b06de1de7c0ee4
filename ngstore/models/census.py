"""What is tallied about documents besides their n-grams."""

import unicodedata
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cache

from ngstore.api import Example

_ASCII_LETTERS = frozenset("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ")


@dataclass
class Census:
    documents: int = 0
    #: How many of them have more than one label.
    several: int = 0
    #: How many of them have letters of each script.
    scripts: Counter[str] = field(default_factory=Counter)

    def add(self, scripts: Iterable[str], labels: int, sign: int = 1) -> None:
        self.documents += sign
        self.several += sign * (labels > 1)
        for script in scripts:
            self.scripts[script] += sign

    def with_examples(self, examples: Iterable[Example], sign: int = 1) -> "Census":
        census = Census(self.documents, self.several, self.scripts.copy())
        for example in examples:
            census.add(scripts_of(example.text), len(example.labels), sign)
        return census

    def is_foreign(self, text: str) -> bool:
        """Whether the text has letters, and none of a script that any document has."""
        scripts = scripts_of(text)
        return bool(scripts) and not any(self.scripts[script] > 0 for script in scripts)


def scripts_of(text: str) -> list[str]:
    if text.isascii():
        return [] if _ASCII_LETTERS.isdisjoint(text) else ["LATIN"]
    return sorted(set(map(_script, set(text))) - {""})


@cache
def _script(character: str) -> str:
    """A letter's Unicode name begins with its script: LATIN, CYRILLIC, CJK."""
    plain = unicodedata.normalize("NFKC", character)[0]
    is_letter = unicodedata.category(plain) in ("Lu", "Ll", "Lt", "Lo")
    return unicodedata.name(plain, "UNNAMED").split()[0] if is_letter else ""
