"""Translating the syntax tree of a condition into the SQL of one database.

Postgres's reading is the reference. Each expression gets a kind, by which its operands are converted.
A function or operator that is not known here goes to the database as it is, with translated operands.
"""

import csv
from collections.abc import Callable
from typing import Any

from sqlglot import exp, jsonpath
from sqlglot.errors import SqlglotError

from ngstore.errors import InputError
from ngstore.storage.conditions import conversions, operations
from ngstore.storage.conditions.conversions import NULL, compare, connect, convert, logical_not
from ngstore.storage.conditions.queries import QueryTranslator, substitute
from ngstore.storage.conditions.values import Kind, Value

_COMPARISONS: dict[type, str] = {
    exp.EQ: "=",
    exp.NEQ: "<>",
    exp.LT: "<",
    exp.LTE: "<=",
    exp.GT: ">",
    exp.GTE: ">=",
}
_ARITHMETIC: dict[type, str] = {exp.Add: "+", exp.Sub: "-", exp.Mul: "*", exp.Div: "/", exp.Mod: "%"}
_ARROWS: dict[type, str] = {
    exp.JSONExtract: "->",
    exp.JSONExtractScalar: "->>",
    exp.JSONBExtract: "#>",
    exp.JSONBExtractScalar: "#>>",
}
_CAST_KINDS = {
    **dict.fromkeys(("SMALLINT", "INT", "BIGINT"), Kind.INTEGER),
    **dict.fromkeys(("DECIMAL", "FLOAT", "DOUBLE"), Kind.NUMBER),
    **dict.fromkeys(("TEXT", "VARCHAR"), Kind.TEXT),
    **dict.fromkeys(("TIMESTAMP", "TIMESTAMPTZ"), Kind.TIMESTAMP),
    "BOOLEAN": Kind.BOOLEAN,
    "DATE": Kind.DATE,
    "JSONB": Kind.JSON,
}
#: These are parts of a call or a comparison, which parentheses would break.
_FRAGMENTS = (exp.Any, exp.All, exp.Tuple, exp.Star, exp.Distinct, exp.Order, exp.Kwarg)


class Translator(QueryTranslator):
    def condition(self, tree: exp.Expr) -> str:
        return conversions.as_condition(self.dialect, self.value(tree)).sql

    def value(self, node: exp.Expr) -> Value:
        return _HANDLERS.get(type(node), Translator._native)(self, node)

    def rewrite_operands(self, node: exp.Expr) -> None:
        # These nodes hold a call that must stay bare, as in count(*) FILTER (...) OVER (...).
        holds_call = isinstance(node, exp.Window | exp.Filter | exp.WithinGroup | exp.Lateral | exp.Dot)
        for child in list(node.iter_expressions()):
            if isinstance(child, exp.Literal | exp.DataType):
                continue
            if isinstance(child, exp.Query):
                rows = self.subquery(child)
                substitute(child, Value(rows.sql[1:-1], rows.kind) if _is_bare(child) else rows)
            elif isinstance(child, exp.Paren):  # ANY (...) needs them
                self.rewrite_operands(child)
            elif type(child) in _HANDLERS and not (holds_call and isinstance(child, exp.Anonymous)):
                substitute(child, self.value(child))
            else:
                self.rewrite_operands(child)

    def _native(self, node: exp.Expr) -> Value:
        self.rewrite_operands(node)
        sql = self.dialect.generate(node)
        return Value(sql if isinstance(node, _FRAGMENTS) else f"({sql})", Kind.UNKNOWN)

    def _refused(self, node: exp.Expr) -> Value:
        raise InputError(f"a condition cannot hold {node.sql()}")

    # Literals and names

    def _literal(self, node: exp.Expr) -> Value:
        return conversions.number(node.name) if node.is_number else self.dialect.string(node.name)

    def _negative(self, node: exp.Neg) -> Value:
        if isinstance(node.this, exp.Literal) and node.this.is_number:
            return conversions.number(f"-{node.this.name}")
        operand = self.value(node.this)
        if operand.kind in (Kind.INTEGER, Kind.NUMBER, Kind.UNKNOWN):
            return Value(f"(- {operand.sql})", operand.kind)
        return operations.arithmetic(self.dialect, "-", conversions.number("0"), operand)

    def _column(self, node: exp.Column) -> Value:
        if node.is_star:
            return Value(self.dialect.generate(node), Kind.UNKNOWN)
        sql = ".".join(self.dialect.identifier(part) for part in node.parts)
        return Value(sql, self.scope.resolve(node.table, node.name), column=node.name)

    def _member(self, node: exp.Expr) -> Value:
        arrow = _ARROWS[type(node)]
        value = self.value(node.this)
        if value.kind not in (Kind.JSON, Kind.UNKNOWN):
            raise InputError(f"the left side of {arrow} must be JSON, as in (metadata -> 'a' ->> 'b')")
        *parents, last = self._steps(node.expression, is_array=arrow.startswith("#"))
        for step in parents:
            value = self.dialect.apply(arrow[:2], Kind.JSON, value, step)
        return self.dialect.apply(arrow, Kind.TEXT if arrow.endswith(">>") else Kind.JSON, value, last)

    def _steps(self, path: exp.Expr, *, is_array: bool) -> list[Value]:
        """Return the keys and indexes on the right of a JSON operator."""
        if is_array:
            if isinstance(path, exp.Array) and path.expressions:
                return [convert(self.dialect, self.value(x), Kind.TEXT) for x in path.expressions]
            if not (path.is_string and path.name[:1] + path.name[-1:] == "{}" and path.name[1:-1].strip()):
                raise InputError("give #> and #>> a path such as '{a,b}'")
            [keys] = csv.reader([" ".join(path.name[1:-1].splitlines())], skipinitialspace=True)
            return [self.dialect.string(key.strip()) for key in keys]
        if not isinstance(path, exp.JSONPath):
            return [self.value(path)]
        parts = path.expressions[1:]
        if str(parts[0].this).startswith(("$.", "$[")):  # SQLite's notation for a nested path
            try:
                parts = jsonpath.parse(parts[0].this).expressions[1:]
            except SqlglotError:
                parts = []
        steps = [part.this for part in parts]
        is_plain = all(isinstance(part, exp.JSONPathKey | exp.JSONPathSubscript) for part in parts)
        if not (steps and is_plain and all(isinstance(step, str | int) for step in steps)):
            raise InputError("a JSON path can have only keys and indexes, as in '$.a.b[0]'")
        return [self.dialect.string(x) if isinstance(x, str) else conversions.number(str(x)) for x in steps]

    # Tests

    def _connective(self, node: exp.And | exp.Or) -> Value:
        operands = [self.value(operand) for operand in node.flatten()]
        return connect(self.dialect, "AND" if isinstance(node, exp.And) else "OR", operands)

    def _comparison(self, node: exp.Expr) -> Value:
        left, right = self.value(node.this), self.value(node.expression)
        if self.dialect.is_sqlite and isinstance(node.expression, exp.Any | exp.All):
            raise InputError("SQLite has no ANY or ALL: use IN or EXISTS")
        return compare(self.dialect, _COMPARISONS[type(node)], left, right)

    def _same(self, node: exp.Expr) -> Value:
        """Translate IS and IS DISTINCT FROM, with or without NOT."""
        left, right = self.value(node.this), self.value(node.expression)
        if right.kind == Kind.NULL:
            result = Value(f"({left.sql} IS NULL)", Kind.BOOLEAN)
        elif isinstance(node, exp.Is) and isinstance(node.expression, exp.Boolean):
            result = Value(
                f"({conversions.as_condition(self.dialect, left).sql} IS {right.sql})", Kind.BOOLEAN
            )
        else:
            operands = conversions.comparable(self.dialect, left, right, ordered=False)
            result = self.dialect.apply("is not distinct", Kind.BOOLEAN, *operands)
        is_negated = isinstance(node, exp.NullSafeNEQ) or node.args.get("negate")
        return logical_not(self.dialect, result) if is_negated else result

    def _between(self, node: exp.Between) -> Value:
        value, low, high = (self.value(node.args[name]) for name in ("this", "low", "high"))
        ranges = []
        for first, last in [(low, high), (high, low)] if node.args.get("symmetric") else [(low, high)]:
            bounds = [compare(self.dialect, ">=", value, first), compare(self.dialect, "<=", value, last)]
            ranges.append(connect(self.dialect, "AND", bounds))
        return connect(self.dialect, "OR", ranges)

    def _in(self, node: exp.In) -> Value:
        value = self.value(node.this)
        if query := node.args.get("query"):
            rows = self.subquery(query)
            column = Value("value", rows.kind)
            left, right = conversions.comparable(self.dialect, value, column, ordered=False)
            if right.sql == column.sql:
                return Value(f"({left.sql} IN {rows.sql})", Kind.BOOLEAN)
            converted = f"WITH _rows (value) AS {rows.sql} SELECT {right.sql} FROM _rows"
            return Value(f"({left.sql} IN ({converted}))", Kind.BOOLEAN)
        if not node.expressions:
            raise InputError("IN needs a list of values or a subquery, in parentheses")
        # In a list such as ('none', 0), the left side is converted in one way for each kind.
        lists: dict[str, list[str]] = {}
        for member in node.expressions:
            left, right = conversions.comparable(self.dialect, value, self.value(member), ordered=False)
            lists.setdefault(left.sql, []).append(right.sql)
        tests = [Value(f"({sql} IN ({', '.join(members)}))", Kind.BOOLEAN) for sql, members in lists.items()]
        return connect(self.dialect, "OR", tests)

    def _like(self, node: exp.Expr) -> Value:
        like, escape = node, "\\"
        if isinstance(node, exp.Escape):
            like, escape = node.this, self.value(node.expression).literal or ""
        if not isinstance(like, exp.Like | exp.ILike) or isinstance(like.expression, exp.Any | exp.All):
            return self._native(node)
        text, pattern = self.value(like.this), self.value(like.expression)
        result = operations.like(self.dialect, text, pattern, escape, ignore_case=isinstance(like, exp.ILike))
        return logical_not(self.dialect, result) if like.args.get("negate") else result

    def _scalar_subquery(self, node: exp.Expr) -> Value:
        rows = self.subquery(node)
        return self.dialect.apply("scalar subquery", rows.kind, rows)

    # Calculations

    def _arithmetic(self, node: exp.Expr) -> Value:
        operator, left, right = _ARITHMETIC[type(node)], self.value(node.this), node.expression
        if isinstance(right, exp.Interval) and operator in "+-" and isinstance(right.this, exp.Literal):
            interval = f"{right.name} {right.text('unit')}"
            if shifted := operations.shift(self.dialect, left, interval, 1 if operator == "+" else -1):
                return shifted
        return operations.arithmetic(self.dialect, operator, left, self.value(right))

    def _concatenation(self, node: exp.DPipe) -> Value:
        operands = [self.value(node.this), self.value(node.expression)]
        kinds = {operand.kind for operand in operands}
        if Kind.JSON in kinds:
            raise InputError("|| joins texts: use ->> to get a value as text, in parentheses")
        if Kind.UNKNOWN in kinds:
            return Value(f"({operands[0].sql} || {operands[1].sql})", Kind.UNKNOWN)
        left, right = (convert(self.dialect, operand, Kind.TEXT) for operand in operands)
        return Value(f"({left.sql} || {right.sql})", Kind.TEXT)

    def _cast(self, node: exp.Cast) -> Value:
        name = getattr(node.to.this, "name", "")
        kind = _CAST_KINDS.get(name)
        if kind is None:
            if self.dialect.is_sqlite:  # it accepts any name as a type, and then usually gives 0
                raise InputError(f"on SQLite, a value cannot be cast to {node.to.sql('postgres')}")
            return self._native(node)
        value = convert(self.dialect, self.value(node.this), kind, to_utc=name != "TIMESTAMP")
        sizes = [size.name for size in node.to.expressions]
        if sizes and name == "DECIMAL":
            return self.dialect.apply("round", kind, value, conversions.number([*sizes, "0"][1]))
        if sizes and name == "VARCHAR":
            return self.dialect.apply("left", kind, value, conversions.number(sizes[0]))
        return value if value.is_string_literal else Value(value.sql, kind)

    def _case(self, node: exp.Case) -> Value:
        conditions = [self.value(branch.this) for branch in node.args["ifs"]]
        if node.this:
            subject = self.value(node.this)
            conditions = [compare(self.dialect, "=", subject, value) for value in conditions]
        results = [self.value(branch.args["true"]) for branch in node.args["ifs"]]
        default = self.value(node.args["default"]) if node.args.get("default") else NULL
        return operations.case(self.dialect, conditions, [*results, default])

    def _function(self, node: exp.Anonymous) -> Value:
        if any(isinstance(argument, _FRAGMENTS) for argument in node.expressions):
            value = self._native(node)
        else:
            value = self._call(node.name.lower(), *node.expressions)
        return Value(value.sql, Kind.INTEGER) if node.name.lower() == "count" else value

    def _call(self, name: str, *operands: exp.Expr | None) -> Value:
        arguments = [self.value(operand) for operand in operands if operand is not None]
        if result := operations.call(self.dialect, name, arguments):
            return result
        call = exp.Anonymous(
            this=exp.to_identifier(name), expressions=[exp.Var(this=argument.sql) for argument in arguments]
        )
        return Value(self.dialect.generate(call), Kind.UNKNOWN)

    def _trim(self, node: exp.Trim) -> Value:
        name = {"LEADING": "ltrim", "TRAILING": "rtrim"}.get(str(node.args.get("position")).upper(), "trim")
        return self._call(name, node.this, node.expression)


def _is_bare(query: exp.Expr) -> bool:
    """Tell whether the parentheses around a query belong to its parent, as in ARRAY(SELECT ...)."""
    return not isinstance(query, exp.Subquery) and not isinstance(query.parent, exp.All | exp.Any)


_HANDLERS: dict[type, Callable[[Translator, Any], Value]] = {
    **dict.fromkeys((exp.Literal, exp.RawString, exp.ByteString), Translator._literal),
    **dict.fromkeys((exp.Placeholder, exp.Parameter, exp.Lambda), Translator._refused),
    **dict.fromkeys(_ARROWS, Translator._member),
    **dict.fromkeys(_COMPARISONS, Translator._comparison),
    **dict.fromkeys(_ARITHMETIC, Translator._arithmetic),
    **dict.fromkeys((exp.And, exp.Or), Translator._connective),
    **dict.fromkeys((exp.Is, exp.NullSafeEQ, exp.NullSafeNEQ), Translator._same),
    **dict.fromkeys((exp.Like, exp.ILike, exp.Escape), Translator._like),
    **dict.fromkeys((exp.Subquery, exp.Select), Translator._scalar_subquery),
    exp.Null: lambda self, node: NULL,
    exp.Boolean: lambda self, node: conversions.boolean(node.this),
    exp.Paren: lambda self, node: self.value(node.this),
    exp.Pos: lambda self, node: self.value(node.this),
    exp.Not: lambda self, node: logical_not(self.dialect, self.value(node.this)),
    exp.Exists: lambda self, node: Value(f"(EXISTS {self.subquery(node.this).sql})", Kind.BOOLEAN),
    exp.CurrentTimestamp: lambda self, node: conversions.now(self.dialect),
    exp.CurrentDate: lambda self, node: convert(self.dialect, conversions.now(self.dialect), Kind.DATE),
    exp.StrPosition: lambda self, node: self._call("strpos", node.this, node.args["substr"]),
    exp.Substring: lambda self, node: self._call(
        "substring", node.this, node.args.get("start"), node.args.get("length")
    ),
    exp.Neg: Translator._negative,
    exp.Column: Translator._column,
    exp.Between: Translator._between,
    exp.In: Translator._in,
    exp.DPipe: Translator._concatenation,
    exp.Cast: Translator._cast,
    exp.Case: Translator._case,
    exp.Anonymous: Translator._function,
    exp.Trim: Translator._trim,
}
