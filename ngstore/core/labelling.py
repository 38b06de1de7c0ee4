"""A document's labels, and the records by which a store preserves people's corrections across imports."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, NamedTuple

from ngstore.core.documents import clean_labels, label_key, label_keys
from ngstore.core.draws import Sampling

#: A labeller holds waiting texts for a day by default, which leaves time to fill in a sheet.
DEFAULT_MINUTES = 24 * 60.0


class Labelling(NamedTuple):
    """A document's current labels, and where they came from."""

    #: The current labels. A text in the inbox has none.
    labels: tuple[str, ...]
    #: The labels that its input gave at the last import.
    imported: tuple[str, ...]
    #: When a person last relabelled it, if that correction still stands.
    corrected: str | None = None
    #: Whether that person gave it the labels that it already had.
    confirmed: bool = False
    #: The `Origin.tag` of the export, if the correction or the inbox text came from another store.
    copied_from: str | None = None
    #: Whether a person has looked at this text with its earlier labels, and changed them.
    reviewed: bool = False
    #: How many rows of an input gave the imported labels to this text.
    votes: int = 1
    #: How a text from the inbox came to be labelled.
    sampling: Sampling | None = None

    @staticmethod
    def from_json(fields: Sequence[Any]) -> "Labelling":
        """Rebuild a labelling from the JSON array of its fields."""
        return Labelling(tuple(fields[0]), tuple(fields[1]), *fields[2:])

    def corrected_to(self, labels: tuple[str, ...], *, by_hand: bool = True) -> "Labelling":
        """Return the labelling after a person has given these labels, `by_hand` or through a condition."""
        confirmed = label_keys(labels) == label_keys(self.labels)
        if confirmed and self.confirmed:
            return self._replace(labels=labels)
        now = datetime.now(UTC).isoformat(timespec="microseconds")
        reviewed = by_hand and bool(self.labels)
        return self._replace(
            labels=labels, corrected=now, confirmed=confirmed, copied_from=None, reviewed=reviewed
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
    #: Whether it was merged into that category. New answers then use another identity, so that an undo can
    #: separate the two.
    merged: bool = False

    @staticmethod
    def named(name: str, *, merged: bool = False) -> "Identity":
        """Return the identity of the category that has this name today."""
        return Identity(name, label_key(name), merged)


class Alias(NamedTuple):
    """The category to which an input's label is redirected."""

    #: The category's current name, or None if it was removed.
    target: str | None
    copied_from: str | None = None


class Tombstone(NamedTuple):
    """The record of a removed document, which decides what happens if it is imported again."""

    #: The corrected labels to restore if the document returns, or None if it must not be imported again.
    labelling: Labelling | None
    copied_from: str | None = None


@dataclass(frozen=True)
class Renames:
    """A mapping from old labels to current ones. It is applied once, so a target is never renamed again."""

    #: The current name for each case-folded label, or None if its category was removed.
    targets: Mapping[str, str | None]

    def touch(self, labels: Sequence[str]) -> bool:
        """Return whether any of the labels is renamed or removed."""
        return bool(self.targets) and not label_keys(labels).isdisjoint(self.targets)

    def resolve(self, labels: Sequence[str]) -> tuple[str, ...]:
        """Return the labels under their current names, without those of removed categories."""
        if not self.touch(labels):
            return tuple(labels)
        return clean_labels(self.targets.get(label_key(label), label) or "" for label in labels)

    def then(self, later: "Renames") -> "Renames":
        """Return the mapping that has the effect of applying this one and then `later`."""
        followed = {key: x and later.targets.get(label_key(x), x) for key, x in self.targets.items()}
        return Renames({**later.targets, **followed})


class Origin(NamedTuple):
    """The store and the revision that an export came from. Exports older than the journal name neither."""

    store: str = ""
    revision: int = 0
    stamp: str = ""
    #: Whether that store had aliases or tombstones, which the export's first and last rows carry.
    has_rules: bool = False

    @property
    def tag(self) -> str | None:
        """The value for `copied_from` that marks a record as imported from this export."""
        return f"{self.store}:{self.revision}" if self.store else None

    def knows(self, copied_from: str | None) -> bool:
        """Return whether the tag `copied_from` names this export, or an earlier one of the same store."""
        store, _, revision = (copied_from or "").partition(":")
        return bool(store) and store == self.store and int(revision) <= self.revision
