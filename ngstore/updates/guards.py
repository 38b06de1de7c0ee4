"""The checks that stop a change which looks like a mistake, until someone confirms it."""

from collections.abc import Iterator

from ngstore.storage.backends.base import Transaction
from ngstore.updates.plan import Plan


def of_import(
    transaction: Transaction, plan: Plan, label_column: str | None, skipped_rows: int
) -> Iterator[str]:
    """A sentence for each doubt."""
    for source, (missing, total) in plan.missing.items():
        if 2 * len(missing) > total:
            share = f"{len(missing):,} of the {total:,} documents"
            yield f"Syncing would remove {share} from {source or 'programs'}."
    if skipped_rows and plan.tally["removed"]:
        yield "Syncing would remove documents that may be among the bad rows that were skipped."
    usual, relabelled = transaction.state.label_column, plan.tally["relabelled"]
    if usual and label_column not in (None, usual) and relabelled:
        yield (
            f"This store's labels came from the column '{usual}', and '{label_column}' would overwrite those "
            f"of {relabelled:,} documents. A second task needs a second store (`db`)."
        )
