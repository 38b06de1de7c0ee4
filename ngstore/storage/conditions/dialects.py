"""How each database spells the operations of a condition, so that both give the same result."""

from typing import NamedTuple

from sqlglot import exp
from sqlglot.errors import ErrorLevel, UnsupportedError

from ngstore.errors import InputError
from ngstore.results import Rows
from ngstore.storage.backends.base import Transaction
from ngstore.storage.conditions import sqlite_functions
from ngstore.storage.conditions.values import (
    FALSE_WORDS,
    INTEGER_LIMIT,
    LONGEST_NUMBER,
    MOMENT_PATTERN,
    NUMBER_PATTERN,
    TRUE_WORDS,
    Kind,
    Value,
)

_FAILURES = "ngstore.function_failures"


class Spelling(NamedTuple):
    """One operation's SQL on each database, as templates for `str.format`."""

    sqlite: str
    postgres: str


def _pattern(regex: str) -> str:
    return "'^(" + regex.replace("{", "{{").replace("}", "}}") + ")$'"


def _exact(number: str) -> str:
    """Return SQL that converts a number through text, because a direct cast keeps only 15 digits."""
    return f"CAST(CAST({number} AS text) AS numeric)"


def _double(number: str) -> str:
    return _exact(f"CAST({number} AS float8)")


def _bigint(number: str) -> str:
    """Return SQL that converts a value to an integer, or to NULL if it does not fit in 64 bits.

    `greatest` turns a NULL into the lower limit, which then becomes NULL again.
    """
    clamped = f"least(greatest({number}, -{INTEGER_LIMIT}), {INTEGER_LIMIT})"
    return f"CAST(nullif(nullif({clamped}, {INTEGER_LIMIT}), -{INTEGER_LIMIT}) AS bigint)"


def _moment(kind: str) -> str:
    return f"CAST(substring({{0}} FROM {_pattern(MOMENT_PATTERN)}) AS {kind})"


def _arithmetic(kind: str, operator: str, postgres: str) -> Spelling:
    finish = _bigint if kind == "integer" else _double
    return Spelling(
        f"ngstore_{kind}_arithmetic('{operator}', {{0}}, {{1}})",
        finish(postgres.format(_exact("{0}"), _exact("{1}"))),
    )


# A failed cast would stop Postgres only on the rows that its plan happens to test, so each cast is
# guarded and gives NULL instead.
_NUMERIC = "CAST({0} AS numeric)"
_TEXT_TO_NUMBER = f"""(CASE
    WHEN {{0}} ~ {_pattern("[0-9]{1,18}")} THEN {_NUMERIC}
    WHEN {{0}} = 'true' THEN 1
    WHEN {{0}} = 'false' THEN 0
    WHEN length({{0}}) <= {LONGEST_NUMBER} AND btrim({{0}}) ~ {_pattern(NUMBER_PATTERN)} THEN CASE
        WHEN {_NUMERIC} = trunc({_NUMERIC}) AND abs({_NUMERIC}) < {INTEGER_LIMIT} THEN {_NUMERIC}
        ELSE {_double("{0}")} END
    END)"""
_WORD = 'lower(btrim({0}) COLLATE "C")'
_TEXT_TO_BOOLEAN = (
    f"(CASE WHEN {_WORD} IN {TRUE_WORDS} THEN true WHEN {_WORD} IN {FALSE_WORDS} THEN false END)"
)

_SPELLINGS = {
    # JSON
    "->": Spelling("ngstore_json_member({0}, {1}, false, false)", "({0} -> {1})"),
    "->>": Spelling("ngstore_json_member({0}, {1}, false, true)", "({0} ->> {1})"),
    "#>": Spelling("ngstore_json_member({0}, {1}, true, false)", "({0} #> ARRAY[{1}])"),
    "#>>": Spelling("ngstore_json_member({0}, {1}, true, true)", "({0} #>> ARRAY[{1}])"),
    "json as text": Spelling("ngstore_json_text({0})", "CAST({0} AS text)"),
    "json scalar": Spelling("ngstore_json_scalar({0})", "({0} #>> '{{}}')"),
    "json for equality": Spelling("ngstore_json_key({0})", "{0}"),
    # Conversions
    "text to json": Spelling("ngstore_json_text({0})", "CAST({0} AS jsonb)"),
    "text to number": Spelling("ngstore_number({0})", _TEXT_TO_NUMBER),
    "text to boolean": Spelling("ngstore_boolean({0})", _TEXT_TO_BOOLEAN),
    "text to timestamp": Spelling("ngstore_timestamp({0}, true)", _moment("timestamptz")),
    "text to local timestamp": Spelling("ngstore_timestamp({0}, false)", _moment("timestamp")),
    "number to integer": Spelling("ngstore_integer({0})", _bigint(f"round({_exact('{0}')})")),
    "boolean to integer": Spelling("{0}", "CAST({0} AS integer)"),
    "date to timestamp": Spelling("({0} || ' 00:00:00')", "CAST({0} AS timestamptz)"),
    "timestamp to date": Spelling("substr({0}, 1, 10)", "CAST({0} AS date)"),
    "unknown for reading": Spelling("{0}", "CAST({0} AS text)"),
    "text beside unknown": Spelling("ngstore_comparable({0}, {1})", "{0}"),
    "timestamp literal": Spelling("{0}", "CAST({0} AS timestamptz)"),
    "null": Spelling("NULL", "CAST(NULL AS {0})"),
    # Numbers. The scale of 100 makes a quotient exact to far more digits than a double has.
    "integer +": _arithmetic("integer", "+", "{} + {}"),
    "integer -": _arithmetic("integer", "-", "{} - {}"),
    "integer *": _arithmetic("integer", "*", "{} * {}"),
    "integer /": _arithmetic("integer", "div", "div({}, nullif({}, 0))"),
    "integer %": _arithmetic("integer", "%", "mod({}, nullif({}, 0))"),
    "number +": _arithmetic("number", "+", "{} + {}"),
    "number -": _arithmetic("number", "-", "{} - {}"),
    "number *": _arithmetic("number", "*", "{} * {}"),
    "number /": _arithmetic("number", "/", "{} * round(1, 100) / nullif({}, 0)"),
    "number %": _arithmetic("number", "%", "mod({}, nullif({}, 0))"),
    "round": Spelling("ngstore_round({0}, {1})", _double(f"round({_exact('{0}')}, CAST({{1}} AS integer))")),
    "avg": Spelling("avg({0})", _double("avg({0})")),
    # Times
    "shift": Spelling(
        "ngstore_shift({0}, {1}, {2})", "({0} + {1} * interval '1 month' + {2} * interval '1 second')"
    ),
    # Text. ICU's root locale maps case as Python does, whatever locale the database has.
    "in code point order": Spelling("{0}", '({0} COLLATE "C")'),
    "lower": Spelling(
        "ngstore_lower({0})", """(lower(replace({0}, 'İ', 'i') COLLATE "und-x-icu") COLLATE "C")"""
    ),
    "upper": Spelling("ngstore_upper({0})", '(upper({0} COLLATE "und-x-icu") COLLATE "C")'),
    "like": Spelling("({0} GLOB ngstore_glob({1}, {2}))", "({0} LIKE {1} ESCAPE {2})"),
    "strpos": Spelling("instr({0}, {1})", "strpos({0}, {1})"),
    "btrim": Spelling("trim({0}, {1})", "btrim({0}, {1})"),
    "left": Spelling("ngstore_left({0}, {1})", "left({0}, CAST({1} AS integer))"),
    "right": Spelling("ngstore_right({0}, {1})", "right({0}, CAST({1} AS integer))"),
    "suffix": Spelling("ngstore_substring({0}, {1})", "substr({0}, CAST({1} AS integer))"),
    "substring": Spelling(
        "ngstore_substring({0}, {1}, {2})",
        "substr({0}, CAST({1} AS integer), CAST(CASE WHEN {2} >= 0 THEN {2} END AS integer))",
    ),
    # Others. SQLite would take the first of a scalar subquery's rows, where Postgres refuses several.
    "is not distinct": Spelling("({0} IS {1})", "({0} IS NOT DISTINCT FROM {1})"),
    "scalar subquery": Spelling(
        "(WITH _rows (value) AS {0} SELECT CASE WHEN ngstore_at_most_one(count(*)) THEN min(value) END "
        "FROM _rows)",
        "{0}",
    ),
}


class Dialect:
    """The database that a condition is translated for and runs on."""

    def __init__(self, transaction: Transaction) -> None:
        self._transaction = transaction
        self.is_sqlite = transaction.connection.dialect.name == "sqlite"
        self._failures: list[BaseException] = []
        if self.is_sqlite:
            # SQLite refuses to redefine a function while a statement is open, so do it once a connection.
            info = transaction.connection.info
            if _FAILURES not in info:
                info[_FAILURES] = []
                sqlite_functions.register(transaction.raw, info[_FAILURES])
            self._failures = info[_FAILURES]
        else:
            transaction.raw.execute("SET LOCAL timezone = 'UTC'; SET LOCAL extra_float_digits = 1")

    def query(self, statement: str) -> Rows:
        try:
            return self._transaction.query(statement)
        except InputError:
            if self._failures:
                raise self._failures.pop() from None
            raise

    def apply(self, operation: str, kind: Kind, *operands: Value | str) -> Value:
        """Return the SQL of an operation whose result has this kind. A `str` operand is already SQL."""
        spelling = _SPELLINGS[operation]
        template = spelling.sqlite if self.is_sqlite else spelling.postgres
        return Value(template.format(*(x if isinstance(x, str) else x.sql for x in operands)), kind)

    def string(self, text: str) -> Value:
        return Value(self.generate(exp.Literal.string(text)), Kind.TEXT, literal=text)

    def identifier(self, name: exp.Expr) -> str:
        """Quote a name. SQLite gets backticks, because it reads an unknown double-quoted name as a string."""
        if name.args.get("quoted") and self.is_sqlite:
            return "`" + name.name.replace("`", "``") + "`"
        return self.generate(name)

    def generate(self, node: exp.Expr) -> str:
        try:
            return node.sql("sqlite" if self.is_sqlite else "postgres", unsupported_level=ErrorLevel.RAISE)
        except UnsupportedError as error:
            raise InputError(str(error)) from None
