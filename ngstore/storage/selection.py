"""Choosing documents by a condition of the user's, which runs under the same guard as any query."""

import re

from ngstore.errors import InputError
from ngstore.storage.backends.base import Transaction

#: Each has the columns of the view `documents`.
_INBOX = "SELECT * FROM inbox"
_PREDICTIONS = """SELECT document AS id, CAST(NULL AS text) AS text, source, {metadata} AS metadata,
                  created_at AS added_at FROM _predictions"""
_NOBODY = """SELECT ' ' AS id, CAST(NULL AS text) AS text, CAST(NULL AS text) AS source,
             {metadata} AS metadata, CAST(NULL AS text) AS added_at"""
_VALUE = re.compile(r"(->>?\s*)?'((?:[^']|'')*)'|--.*|/\*[\s\S]*?\*/|(?<=[^<>]=) *[\d.]+|\b\d{5,}\b")
_SQLITE_PITFALLS = re.compile(
    r"""(?P<key>(?:\w+\.)?metadata\s*->>\s*'[^']*')(?=\)?\s*(?:=|<>|!=|(?:not\s+)?in\b))|'(?:[^']|'')*'|"(?P<name>[^"`]*)\"""",
    re.IGNORECASE,
)
_DATE = re.compile(r"\d{4}(?:-\d\d){1,2}(?:[T ][\d:.]+Z?)?")


def document_ids(transaction: Transaction, where: str, parameter: str = "where") -> set[str]:
    return _ids(transaction, "documents", where, parameter)


def inbox_ids(transaction: Transaction, where: str) -> set[str]:
    return _ids(transaction, f"({_INBOX}) AS documents", where, "where")


def predicted_ids(transaction: Transaction, where: str) -> set[str]:
    """Of saved predictions. They have no `text` to meet a condition."""
    rows = _PREDICTIONS.format(metadata=_as_json(transaction, "metadata"))
    return _ids(transaction, f"({rows}) AS documents", where, "where")


def is_about_absence(transaction: Transaction, where: str) -> bool:
    """Whether a row of which nothing is known meets it, as with NOT IN or IS NULL."""
    nobody = _NOBODY.format(metadata=_as_json(transaction, "NULL"))
    return bool(_ids(transaction, f"({nobody}) AS documents", where, "where"))


def without_values(where: str) -> str:
    """For keeping: a value or a comment may name someone, unless it is a key or a date."""
    return " ".join(
        _VALUE.sub(lambda x: x[0] if x[1] or _DATE.fullmatch(x[2] or "") else " … ", where).split()
    )


def _as_json(transaction: Transaction, value: str) -> str:
    return value if transaction.connection.dialect.name == "sqlite" else f"CAST({value} AS jsonb)"


def _as_postgres_reads_it(where: str) -> str:
    """In SQLite, the JSON number 42 does not equal '42', and a quoted name that is no column is a string."""
    return _SQLITE_PITFALLS.sub(
        lambda x: f"CAST({x['key']} AS text)" if x["key"] else f"`{x['name']}`" if x["name"] else x[0], where
    )


def _ids(transaction: Transaction, rows: str, where: str, parameter: str) -> set[str]:
    if not where.strip():
        raise InputError(
            f"`{parameter}` is empty: give a condition on the view `documents`", parameter=parameter
        )
    where = _as_postgres_reads_it(where) if transaction.connection.dialect.name == "sqlite" else where
    try:
        return {row["id"] for row in transaction.query(f"SELECT id FROM {rows} WHERE (\n{where}\n)")}
    except InputError as error:
        cause = str(error).removeprefix("the query failed: ")
        columns = "It can use id, text, source, metadata and added_at"
        raise InputError(f"`{parameter}` failed: {cause}. {columns}", parameter=parameter) from None
