"""The stable identities by which saved answers refer to categories, whatever those are called later."""

from collections.abc import Iterable, Mapping

from sqlalchemy import func, select

from ngstore.core.labelling import Identity
from ngstore.storage import schema
from ngstore.storage.backends.base import Transaction
from ngstore.storage.schema import IdentityRow


def read(transaction: Transaction) -> dict[int, Identity]:
    """Return every identity by its id."""
    rows = transaction.rows(IdentityRow, select(schema.identities).order_by(schema.identities.c.id))
    return {row.id: Identity(row.name, row.folded, bool(row.merged)) for row in rows}


def names(transaction: Transaction) -> dict[int, str]:
    """Return today's name of every identity, spelt as its category is if that still exists."""
    own, categories = schema.identities.c, schema.categories.c
    query = select(own.id, func.coalesce(categories.name, own.name))
    joined = query.outerjoin_from(schema.identities, schema.categories, categories.folded == own.folded)
    return {row[0]: row[1] for row in transaction.run(joined)}


def write(transaction: Transaction, changed: Mapping[int, Identity]) -> None:
    """Insert or replace identities by id."""
    transaction.delete(schema.identities.c.id, changed)
    rows = (IdentityRow(number, x.name, x.key, int(x.merged)) for number, x in changed.items())
    transaction.insert(schema.identities, rows)


def of_names(transaction: Transaction, names: Iterable[str]) -> dict[str, int]:
    """Return the id of the identity that each name stands for today, and create those that are missing."""
    known = read(transaction)
    by_key = {identity.key: number for number, identity in known.items() if not identity.merged}
    found: dict[str, int] = {}
    created: dict[int, Identity] = {}
    for name in sorted(set(names)):
        identity = Identity.named(name)
        if identity.key not in by_key:
            by_key[identity.key] = max(known, default=0) + len(created) + 1
            created[by_key[identity.key]] = identity
        found[name] = by_key[identity.key]
    if created:
        write(transaction, created)
    return found
