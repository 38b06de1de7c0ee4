"""Where the labels of an input lead, after categories have been renamed, merged or removed."""

from sqlalchemy import select

from ngstore.labelling import Aliases
from ngstore.storage import schema
from ngstore.storage.backends.base import Transaction
from ngstore.storage.schema import AliasRow


def read(transaction: Transaction) -> Aliases:
    rows = transaction.rows(AliasRow, select(schema.aliases).order_by(schema.aliases.c.folded))
    return Aliases({row.folded: row.target for row in rows})


def save(transaction: Transaction, new: Aliases) -> None:
    transaction.run(schema.aliases.delete())
    transaction.insert(schema.aliases, (AliasRow(key, target) for key, target in new.targets.items()))
