"""Deciding whether an imported row's labels or the stored ones win. This module uses no SQL."""

from dataclasses import dataclass
from typing import Literal

from ngstore.core.documents import label_keys
from ngstore.core.labelling import Labelling, Origin, Renames

#: Why a row's labels were not taken as they are.
Reason = Literal["kept_relabels", "redirected", "kept_out"]


@dataclass(frozen=True)
class Knowledge:
    """What the writer of a row knew about this store. Only the writer of an export knows anything."""

    #: The renames that the writer did not know of, which must be applied to the row's labels.
    renames: Renames
    origin: Origin | None = None
    #: Whether the row comes from an export of this same store.
    own: bool = False

    def knows(self, copied_from: str | None) -> bool:
        """Return whether the row's export is at least as recent as the one that a rule was copied from."""
        return bool(self.origin and self.origin.knows(copied_from))


def settle(
    row: Labelling, stored: Labelling | None, knowledge: Knowledge, *, edited: bool, outdated: bool = False
) -> tuple[Labelling, Reason | None]:
    """Return the labelling that a row's document gets, and the reason if the row's labels are not used.

    `edited` means that a person changed the labels in a row of an export or a download, which is a new
    correction. `outdated` means that the store has replaced the row's labels since it was downloaded.
    """
    # An export's labels have been renamed already, so labels that match the stored ones are left alone.
    agrees = knowledge.origin and stored and not knowledge.own and row.labels == stored.labels
    labels = row.labels if agrees else knowledge.renames.resolve(row.labels)
    if stored and not edited and (outdated or _store_knows_better(row, stored, knowledge)):
        if label_keys(stored.labels) != label_keys(labels):
            return stored, "kept_relabels"
        outcome = stored
    else:
        copied_from = None
        if knowledge.origin and (row.corrected or not row.labels) and not (edited or knowledge.own):
            copied_from = knowledge.origin.tag
        outcome = row._replace(labels=labels, copied_from=copied_from)
        # An input that repeats a person's label, such as a download, does not make the text a random one.
        if labels and stored and stored.sampling != "unsure" and not row.sampling:
            outcome = outcome._replace(sampling=stored.sampling)
        if stored and outcome._replace(copied_from=stored.copied_from) == stored:
            outcome = stored
    if labels == row.labels:
        return outcome, None
    return outcome, "redirected" if outcome.labels else "kept_out"


def _store_knows_better(row: Labelling, stored: Labelling, knowledge: Knowledge) -> bool:
    """Return whether the stored labels reflect a decision that is more recent than the row."""
    if label_keys(row.imported) != label_keys(stored.imported):
        return False  # The input's own labels have changed since the last import.
    if knowledge.own:
        return True  # Any difference arose after the export.
    if not stored.corrected or knowledge.knows(stored.copied_from):
        return False
    return stored.corrected >= (row.corrected or "")
