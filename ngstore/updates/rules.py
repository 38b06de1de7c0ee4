"""Whose labels a document gets when a row meets what the store remembers of it. No SQL here."""

from dataclasses import dataclass
from typing import Literal

from ngstore.core.documents import label_keys
from ngstore.core.labelling import Labelling, Origin, Renames

#: Why a row's labels were not taken as they are.
Reason = Literal["kept_relabels", "redirected", "kept_out"]


@dataclass(frozen=True)
class Knowledge:
    """What a row's writer knew of this store. For a row that is of no export, that is nothing."""

    #: The renames that it did not know of.
    renames: Renames
    origin: Origin | None = None
    #: Whether it is an export of this very store.
    own: bool = False

    def knows(self, copied_from: str | None) -> bool:
        return bool(self.origin and self.origin.knows(copied_from))


def settle(
    row: Labelling, stored: Labelling | None, knowledge: Knowledge, *, edited: bool
) -> tuple[Labelling, Reason | None]:
    """`edited` is for a row of an export whose labels a person has changed, which is a new correction."""
    # An export's labels are final, so where they are the stored ones, no name in them has another meaning.
    agrees = knowledge.origin and stored and not knowledge.own and row.labels == stored.labels
    labels = row.labels if agrees else knowledge.renames.resolve(row.labels)
    if stored and not edited and _store_knows_better(row, stored, knowledge):
        if label_keys(stored.labels) != label_keys(labels):
            return stored, "kept_relabels"
        outcome = stored
    else:
        copied = (row.corrected or not row.labels) and knowledge.origin and not (edited or knowledge.own)
        outcome = row._replace(
            labels=labels, copied_from=knowledge.origin.tag if copied and knowledge.origin else None
        )
        if stored and outcome._replace(copied_from=stored.copied_from) == stored:
            outcome = stored
    return outcome, None if labels == row.labels else "redirected" if outcome.labels else "kept_out"


def _store_knows_better(row: Labelling, stored: Labelling, knowledge: Knowledge) -> bool:
    if label_keys(row.imported) != label_keys(stored.imported):
        return False  # the input has changed its mind
    if knowledge.own:
        return True  # whatever differs has happened since the export
    return bool(
        stored.corrected
        and stored.corrected >= (row.corrected or "")
        and not knowledge.knows(stored.copied_from)
    )
