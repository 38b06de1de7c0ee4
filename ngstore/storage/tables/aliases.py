"""Aliases, which redirect an input's labels after categories are renamed, merged or removed."""

from collections.abc import Mapping

from sqlalchemy import select

from ngstore.core.labelling import Alias, Renames
from ngstore.storage import schema
from ngstore.storage.backends.base import Transaction
from ngstore.storage.schema import AliasRow


def read(transaction: Transaction) -> dict[str, Alias]:
    """Return all aliases, by case-folded label."""
    rows = transaction.rows(AliasRow, select(schema.aliases).order_by(schema.aliases.c.folded))
    return {row.folded: Alias(row.target, row.copied_from) for row in rows}


def renames(transaction: Transaction) -> Renames:
    """Return the aliases as a `Renames`, which applies them to labels."""
    return Renames({key: alias.target for key, alias in read(transaction).items()})


def write(transaction: Transaction, changed: Mapping[str, Alias | None]) -> None:
    """Store aliases by case-folded label. A value of None deletes the alias."""
    transaction.delete(schema.aliases.c.folded, changed)
    transaction.insert(schema.aliases, (AliasRow(key, *alias) for key, alias in changed.items() if alias))
