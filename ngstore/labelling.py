"""Whose labels a document gets: its input's, or those that a person has given it. No SQL here."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Literal, NamedTuple

from ngstore.documents import clean_labels, label_key, label_keys


class Labelling(NamedTuple):
    labels: tuple[str, ...]
    #: What its input last said.
    imported: tuple[str, ...]
    #: When a person last relabelled it, if that correction still stands.
    corrected: str | None = None

    @staticmethod
    def read(packed: str) -> "Labelling":
        labels, imported, corrected = json.loads(packed)
        return Labelling(tuple(labels), tuple(imported), corrected)

    def corrected_to(self, labels: tuple[str, ...]) -> "Labelling":
        return Labelling(labels, self.imported, datetime.now(UTC).isoformat(timespec="microseconds"))


@dataclass(frozen=True)
class Aliases:
    """Where an input's labels lead after renames, merges and removals. One step: a target is final."""

    #: By folded label. None for a category that was removed.
    targets: Mapping[str, str | None]

    def touch(self, labels: Sequence[str]) -> bool:
        return bool(self.targets) and not label_keys(labels).isdisjoint(self.targets)

    def resolve(self, labels: Sequence[str]) -> tuple[str, ...]:
        if not self.touch(labels):
            return tuple(labels)
        return clean_labels(self.targets.get(label_key(label), label) or "" for label in labels)

    def redirected(self, keys: set[str], target: str | None) -> "Aliases":
        """After the categories of `keys` have become `target`. Labels that led to them follow."""
        following = {key: target for key, old in self.targets.items() if old and label_key(old) in keys}
        return Aliases(dict.fromkeys(keys, target) | dict(self.targets) | following)


#: Why a row's labels were not taken as they are.
Reason = Literal["kept_relabels", "redirected", "kept_out"]


def settle(given: Labelling, stored: Labelling | None, aliases: Aliases) -> tuple[Labelling, Reason | None]:
    """`given` is a row's. Only a row of an export has a correction, or other labels than it imported."""
    resolved, aliased = aliases.resolve(given.labels), aliases.touch(given.labels)
    outcome = given._replace(labels=resolved)
    if stored:
        same_input = label_keys(stored.imported) == label_keys(given.imported)
        newer_correction = (given.corrected or "") > (stored.corrected or "")
        if same_input and stored.corrected and not newer_correction:
            if label_keys(stored.labels) != label_keys(resolved):
                return stored, "kept_relabels"
            outcome = stored
        elif aliased and same_input and not newer_correction:
            outcome = stored  # it has been through the renames already
        elif aliased and label_keys(given.labels) == label_keys(stored.labels):
            outcome = given._replace(labels=stored.labels)  # the row knows that the name has a new owner
    if outcome.labels == given.labels or not aliased:
        return outcome, None
    return outcome, "redirected" if outcome.labels else "kept_out"
