"""Choosing documents by a condition of the user's, which runs under the same guard as any query."""

import re

from ngstore.errors import InputError
from ngstore.storage.backends.base import Transaction

#: Each has the columns of the view `documents`.
_INBOX = "SELECT * FROM inbox"
_PREDICTIONS = """SELECT document AS id, CAST(NULL AS text) AS text, source, {metadata} AS metadata,
                  created_at AS added_at FROM _predictions"""
_LITERAL = re.compile(r"(->>?\s*)?'((?:[^']|'')*)'")
_DATE = re.compile(r"\d{4}(?:-\d\d){1,2}(?:[T ][\d:.]+Z?)?")


def document_ids(transaction: Transaction, where: str, parameter: str = "where") -> set[str]:
    return _ids(transaction, "documents", where, parameter)


def inbox_ids(transaction: Transaction, where: str) -> set[str]:
    return _ids(transaction, f"({_INBOX}) AS documents", where, "where")


def predicted_ids(transaction: Transaction, where: str) -> set[str]:
    """Of the saved predictions that no stored text stands for. They have no `text` to meet a condition."""
    is_postgres = transaction.connection.dialect.name == "postgresql"
    rows = _PREDICTIONS.format(metadata="CAST(metadata AS jsonb)" if is_postgres else "metadata")
    return _ids(transaction, f"({rows}) AS documents", where, "where")


def without_values(where: str) -> str:
    """For keeping: a quoted value may be someone's name, unless it is a key or a date."""
    return _LITERAL.sub(lambda x: x[0] if x[1] or _DATE.fullmatch(x[2]) else "'…'", " ".join(where.split()))


def _ids(transaction: Transaction, rows: str, where: str, parameter: str) -> set[str]:
    if not where.strip():
        raise InputError(
            f"`{parameter}` is empty: give a condition on the view `documents`", parameter=parameter
        )
    try:
        return {row["id"] for row in transaction.query(f"SELECT id FROM {rows} WHERE (\n{where}\n)")}
    except InputError as error:
        cause = str(error).removeprefix("the query failed: ")
        columns = "It can use id, text, source, metadata and added_at"
        raise InputError(f"`{parameter}` failed: {cause}. {columns}", parameter=parameter) from None
