"""A store's decision policy as it is kept: its thresholds, its retired categories and its rules."""

import json
from collections import Counter
from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import Any, Literal, NamedTuple

from ngstore.core.documents import label_key


class Entry(NamedTuple):
    """One part of a policy. It is stored as a JSON array, which the views read by position."""

    kind: Literal["threshold", "retired", "rule"]
    category: str
    threshold: float | None = None
    #: A rule's id, and its phrase. With a column, the phrase is a value of that column.
    number: int | None = None
    phrase: str | None = None
    column: str | None = None

    @property
    def key(self) -> str:
        """The name under which it is journalled. A later entry with the same key replaces it."""
        return (
            rule_key(self.number or 0) if self.kind == "rule" else f"{self.kind} {label_key(self.category)}"
        )

    @property
    def rule_fields(self) -> tuple[int, str, str, str | None]:
        """The fields of a rule's public form, `Rule`."""
        return self.number or 0, self.phrase or "", self.category, self.column

    @staticmethod
    def checked(fields: Any) -> "Entry":
        """Rebuild an entry that came from a file. Raise `ValueError` or `TypeError` if it is not one."""
        entry = Entry(*fields)
        types = {
            "threshold": (str, float, type(None), type(None)),
            "retired": (str, type(None), type(None), type(None)),
            "rule": (str, type(None), int, str),
        }.get(entry.kind)
        is_sound = tuple(map(type, entry[1:5])) == types and isinstance(entry.column, str | None)
        if not is_sound or not 0 <= (entry.threshold or 0) <= 1 or not 0 <= (entry.number or 0) < 2**31:
            raise ValueError("an entry of the policy is malformed")
        return entry


#: A whole policy, by the keys of its entries.
Entries = Mapping[str, Entry]


def rule_key(number: int) -> str:
    return f"rule {number}"


def by_key(entries: Iterable[Entry]) -> dict[str, Entry]:
    """Return entries by their keys, with the rules in the order in which they are tried."""
    return {x.key: x for x in sorted(entries, key=lambda x: (x.kind, x.number or 0, x.key))}


def retirements(entries: Entries) -> Entries:
    """Return the policy without its thresholds and its rules."""
    return {key: entry for key, entry in entries.items() if entry.kind == "retired"}


def active(entries: Entries, categories: Iterable[str]) -> set[str]:
    """Return those of these categories that are not retired."""
    return {name for name in categories if Entry("retired", name).key not in entries}


def packed(entries: Entries) -> str | None:
    """Return a policy as JSON, or None if it is empty."""
    return json.dumps(list(by_key(entries.values()).values()), ensure_ascii=False) if entries else None


@lru_cache(maxsize=1)
def unpacked(text: str | None) -> Entries:
    return by_key(map(Entry.checked, json.loads(text or "[]")))


def summary(entries: Entries) -> str | None:
    """Count a policy's entries in words, as in "3 thresholds, 1 rule". An empty one gives None."""
    counts = Counter(entry.kind for entry in entries.values())
    nouns = {
        "threshold": ("threshold", "thresholds"),
        "retired": ("retired category", "retired categories"),
        "rule": ("rule", "rules"),
    }
    parts = [f"{count:,} {nouns[kind][count != 1]}" for kind, count in counts.items()]
    return ", ".join(parts) or None
