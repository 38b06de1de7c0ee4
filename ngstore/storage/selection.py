"""Selection of records by a user's SQL condition.

A condition runs under the same read-only guard as any other query. The functions import `conditions` only
when they are called, because importing sqlglot would slow every start-up.
"""

from ngstore.errors import InputError
from ngstore.messages import Message, Option
from ngstore.storage.backends.base import Transaction

#: Each of these subqueries has the columns of the view `documents`.
_PREDICTIONS = """(
    SELECT document AS id, CAST(NULL AS text) AS text, source, {metadata} AS metadata, created_at AS added_at
    FROM _predictions)"""
_NULL_ROW = """(
    SELECT CAST(NULL AS text) AS id, CAST(NULL AS text) AS text, CAST(NULL AS text) AS source,
           {metadata} AS metadata, CAST(NULL AS text) AS added_at)"""


def document_ids(transaction: Transaction, where: str, parameter: str = "where") -> set[str]:
    """Return the ids of the documents that meet the condition. An error names `parameter`."""
    return _ids(transaction, "documents", where, parameter)


def inbox_ids(transaction: Transaction, where: str) -> set[str]:
    """Return the ids of the inbox texts that meet the condition."""
    return _ids(transaction, "inbox", where, "where")


def predicted_ids(transaction: Transaction, where: str) -> set[str]:
    """Return the ids of the saved predictions that meet the condition. Their `text` is NULL."""
    rows = _PREDICTIONS.format(metadata=_as_json(transaction, "metadata"))
    return _ids(transaction, rows, where, "where")


def matches_null_row(transaction: Transaction, where: str) -> bool:
    """Tell whether a record with no values, whose id matches nothing, would meet the condition."""
    row = _NULL_ROW.format(metadata=_as_json(transaction, "NULL"))
    return bool(_ids(transaction, row, where, "where", id_matches_nothing=True))


def without_values(where: str) -> str:
    """Return the condition without its comments and the values that could name someone."""
    from ngstore.storage.conditions.redaction import redact

    return redact(where)


def _as_json(transaction: Transaction, value: str) -> str:
    """Return SQL that gives an expression the type that the view's `metadata` column has."""
    return value if transaction.connection.dialect.name == "sqlite" else f"CAST({value} AS jsonb)"


def _ids(
    transaction: Transaction, rows: str, where: str, parameter: str, *, id_matches_nothing: bool = False
) -> set[str]:
    """Return the ids in `rows`, a view or a subquery, that meet the condition.

    With `id_matches_nothing`, each test of equality, membership or pattern on the id counts as failed.
    """
    from ngstore.storage.conditions import syntax
    from ngstore.storage.conditions.dialects import Dialect
    from ngstore.storage.conditions.translation import Translator

    name = Option(parameter)
    if not where.strip():
        message = Message("{name} is empty: give a condition on the view `documents`", name=name)
        raise InputError(message, parameter=parameter)
    try:
        tree = syntax.parse(where)
        if id_matches_nothing:
            tree = syntax.fold_id_tests(tree)
        dialect = Dialect(transaction)
        condition = Translator(dialect).condition(tree)
        return {row["id"] for row in dialect.query(f"SELECT id FROM {rows} AS documents WHERE {condition}")}
    except RecursionError:
        cause = "it is nested too deeply"
    except InputError as error:
        cause = str(error).removeprefix("the query failed: ")
    raise InputError(Message("{name} failed: {cause}", name=name, cause=cause), parameter=parameter)
