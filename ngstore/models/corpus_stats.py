"""Statistics of a corpus other than its n-gram counts."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cache

from ngstore.api import Example, unicode

_BEYOND_LATIN = re.compile("[^\\x00-\\xb4\\xb6-\\u024f\\u2000-\\u206f]")

#: A corpus is one of label sets once this share of its documents, and this many, have several labels.
SEVERAL_SHARE, SEVERAL_DOCUMENTS = 0.05, 3


@dataclass
class CorpusStats:
    documents: int = 0
    #: How many of them have more than one label.
    multilabel: int = 0
    #: How many of them have letters of each script.
    scripts: Counter[str] = field(default_factory=Counter)

    @property
    def has_label_sets(self) -> bool:
        """Whether enough documents have several labels for this to be a multi-label corpus."""
        return self.multilabel >= max(SEVERAL_SHARE * self.documents, SEVERAL_DOCUMENTS)

    def add(self, scripts: Iterable[str], labels: int, sign: int = 1) -> None:
        """Count one document with these scripts and this many labels. A `sign` of -1 removes it."""
        self.documents += sign
        self.multilabel += sign * (labels > 1)
        for script in scripts:
            self.scripts[script] += sign

    def with_examples(self, examples: Iterable[Example], sign: int = 1) -> "CorpusStats":
        """Return a copy with these documents added, or removed if `sign` is -1."""
        stats = CorpusStats(self.documents, self.multilabel, self.scripts.copy())
        for example in examples:
            stats.add(scripts_of(example.text), len(example.labels), sign)
        return stats

    def is_foreign(self, text: str) -> bool:
        """Tell whether a text has letters, but none in a script that any document uses."""
        has_letters = False
        for character in text:
            if script := _script(character):
                if self.scripts[script] > 0:
                    return False
                has_letters = True
        return has_letters


def scripts_of(text: str) -> list[str]:
    """Return the sorted names of the scripts of a text's letters."""
    if text.isascii() or not _BEYOND_LATIN.search(text):
        return ["LATIN"] if any(map(_script, text)) else []
    return sorted(set(map(_script, set(text))) - {""})


@cache
def _script(character: str) -> str:
    """Return the script of a letter, such as LATIN or CJK, or "" for any other character.

    A letter's Unicode name begins with its script.
    """
    plain = unicodedata.normalize("NFKC", unicode.mask_newer(character))[0]
    is_letter = unicodedata.category(plain) in ("Lu", "Ll", "Lt", "Lo")
    return unicodedata.name(plain, "UNNAMED").split()[0] if is_letter else ""
