"""A document's labels, and what a store remembers in order to keep people's corrections. No SQL here."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, NamedTuple

from ngstore.core.documents import clean_labels, label_key, label_keys


class Labelling(NamedTuple):
    #: Empty for a text that waits in the inbox.
    labels: tuple[str, ...]
    #: What its input last said.
    imported: tuple[str, ...]
    #: When a person last relabelled it, if that correction still stands.
    corrected: str | None = None
    #: Whether that person gave it the labels that it already had.
    confirmed: bool = False
    #: If the correction, or the waiting text, came with another store's export: that export's `Origin.tag`.
    copied_from: str | None = None
    #: Whether a person has looked at this text with its earlier labels, and changed them.
    reviewed: bool = False
    #: How many rows of an input gave the imported labels to this text.
    votes: int = 1

    @staticmethod
    def from_json(fields: Sequence[Any]) -> "Labelling":
        return Labelling(tuple(fields[0]), tuple(fields[1]), *fields[2:])

    def corrected_to(self, labels: tuple[str, ...], *, by_hand: bool = True) -> "Labelling":
        """Return the labelling after a person has given these labels, `by_hand` or through a condition."""
        confirmed = label_keys(labels) == label_keys(self.labels)
        if confirmed and self.confirmed:
            return self._replace(labels=labels)
        now = datetime.now(UTC).isoformat(timespec="microseconds")
        return Labelling(
            labels, self.imported, now, confirmed, reviewed=by_hand and bool(self.labels), votes=self.votes
        )

    def unreviewed(self) -> "Labelling":
        """Return the labelling for a new text under the same id, which nobody has looked at."""
        return self._replace(confirmed=False, reviewed=False)


UNLABELLED = Labelling((), ())


class Identity(NamedTuple):
    """A category as saved answers refer to it. Renames and merges change its name, and never its id."""

    name: str
    #: The folded name of the category that it stands for today. None once another has taken that name.
    key: str | None
    #: Whether it was merged into that category. New answers then use another identity, so undo can part them.
    merged: bool = False

    @staticmethod
    def named(name: str, *, merged: bool = False) -> "Identity":
        return Identity(name, label_key(name), merged)


class Alias(NamedTuple):
    #: None for a category that was removed.
    target: str | None
    copied_from: str | None = None


class Tombstone(NamedTuple):
    #: None for a document that is to stay out; or the corrected labels of one that may come back.
    labelling: Labelling | None
    copied_from: str | None = None


@dataclass(frozen=True)
class Renames:
    """Where labels lead. It is one step: a target is final."""

    #: By folded label. None for a category that was removed.
    targets: Mapping[str, str | None]

    def touch(self, labels: Sequence[str]) -> bool:
        return bool(self.targets) and not label_keys(labels).isdisjoint(self.targets)

    def resolve(self, labels: Sequence[str]) -> tuple[str, ...]:
        if not self.touch(labels):
            return tuple(labels)
        return clean_labels(self.targets.get(label_key(label), label) or "" for label in labels)

    def then(self, later: "Renames") -> "Renames":
        """Both, one after the other."""
        followed = {key: x and later.targets.get(label_key(x), x) for key, x in self.targets.items()}
        return Renames({**later.targets, **followed})


class Origin(NamedTuple):
    """The store and the revision that an export came from. One from before the journal names neither."""

    store: str = ""
    revision: int = 0
    stamp: str = ""
    #: Whether that store had aliases or tombstones, which the export's first and last rows carry.
    has_rules: bool = False

    @property
    def tag(self) -> str | None:
        return f"{self.store}:{self.revision}" if self.store else None

    def knows(self, copied_from: str | None) -> bool:
        """Whether this export is at least as late as the one of the same store that brought something."""
        store, _, revision = (copied_from or "").partition(":")
        return bool(store) and store == self.store and int(revision) <= self.revision
