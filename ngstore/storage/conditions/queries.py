"""Translating the subqueries of a condition: their sources, their clauses and their result columns."""

from abc import ABC, abstractmethod

from sqlglot import exp

from ngstore.errors import InputError
from ngstore.storage.conditions import conversions
from ngstore.storage.conditions.columns import Columns, Scope, kind_of
from ngstore.storage.conditions.dialects import Dialect
from ngstore.storage.conditions.values import NUMERIC, Kind, Value


class QueryTranslator(ABC):
    """Rewrites a query in place. A subclass translates the expressions in it."""

    def __init__(self, dialect: Dialect) -> None:
        self.dialect = dialect
        self.scope = Scope.of_record()

    @abstractmethod
    def value(self, node: exp.Expr) -> Value:
        """Translate an expression."""

    @abstractmethod
    def rewrite_operands(self, node: exp.Expr) -> None:
        """Translate the expressions below a node, and leave the node itself to the database."""

    def subquery(self, node: exp.Expr) -> Value:
        """Translate a query in parentheses. The result has the kind of its only column."""
        query = node.unnest()
        kinds = list((self._query(query) or {}).values())
        return Value(f"({self.dialect.generate(query)})", kinds[0] if len(kinds) == 1 else Kind.UNKNOWN)

    def _query(self, node: exp.Expr, *, is_sorted: bool = False) -> Columns:
        outer = self.scope
        self.scope = Scope(outer)
        is_sorted = is_sorted or bool(node.args.get("order"))
        for table in node.ctes if isinstance(node, exp.Query) else ():
            self.scope.tables[table.alias] = None  # a recursive one names itself
            self.scope.tables[table.alias] = _renamed(self._query(table.this), table)
        columns: Columns = None
        if isinstance(node, exp.Select):
            columns = self._select(node, is_sorted)
        elif isinstance(node, exp.SetOperation):
            columns = _combined(
                self._query(node.this, is_sorted=is_sorted), self._query(node.expression, is_sorted=is_sorted)
            )
        elif isinstance(node, exp.Subquery):
            columns = self._query(node.this, is_sorted=is_sorted)
        elif isinstance(node, exp.Values):
            self.rewrite_operands(node)
        else:
            raise InputError("a subquery must be a SELECT, and a join must not be in parentheses")
        self.scope = outer
        return columns

    def _select(self, node: exp.Select, is_sorted: bool) -> Columns:
        joins = node.args.get("joins") or []
        for clause in filter(None, [node.args.get("from_"), *joins]):
            source = clause.this
            found = self._source(source)
            self.scope.sources[source.alias or _name(source)] = found
        columns = self._results(node, is_sorted)
        filters = [node.args.get("where"), node.args.get("having")]
        for condition in [x.this for x in filters if x] + [x.args["on"] for x in joins if x.args.get("on")]:
            substitute(condition, conversions.as_condition(self.dialect, self.value(condition)))
        aliases = {result.alias for result in node.expressions if result.alias}
        for key in node.args["group"].expressions if node.args.get("group") else ():
            if not _names_result(key, aliases):
                substitute(key, self.value(key))
        for key in node.args["order"].expressions if node.args.get("order") else ():
            if not _names_result(key.this, aliases):
                substitute(key.this, conversions.in_order(self.dialect, self.value(key.this)))
        if node.args.get("distinct"):
            self.rewrite_operands(node.args["distinct"])
        return columns

    def _source(self, source: exp.Expr) -> Columns:
        if isinstance(source, exp.Subquery):
            if not source.alias:  # Postgres needs one before version 16
                source.set("alias", exp.TableAlias(this=exp.to_identifier(f"_{len(self.scope.sources)}")))
            return _renamed(self._query(source.this), source)
        if not isinstance(source, exp.Table):
            self.rewrite_operands(source)
            return None
        if not isinstance(source.this, exp.Identifier):  # a function, such as json_each
            self.rewrite_operands(source.this)
            return None
        for scope in self.scope.chain():
            if source.name in scope.tables:
                return _renamed(scope.tables[source.name], source)
        if source.db:
            return None
        names = self.dialect.query(f"SELECT * FROM {self.dialect.identifier(source.this)} LIMIT 0").columns
        # These differ between the databases, and a condition can use their text twins as timestamps anyway.
        names = [name for name in names if not name.endswith("_at_ts")]
        return _renamed({name: kind_of(source.name, name) for name in names}, source)

    def _results(self, node: exp.Select, is_sorted: bool) -> Columns:
        columns: dict[str, Kind] = {}
        is_known = True
        for position, result in enumerate(list(node.expressions)):
            if result.is_star and not isinstance(result, exp.Query):
                table = result.table if isinstance(result, exp.Column) else ""
                for alias, found in self.scope.sources.items():
                    if table in ("", alias):
                        is_known = is_known and found is not None
                        columns |= found or {}
                continue
            expression = result.unalias()
            name = result.alias or (expression.name if isinstance(expression, exp.Column) else "")
            value = self.value(expression)
            if is_sorted and value.kind == Kind.TEXT:  # ORDER BY may name it by its alias or its position
                value = conversions.in_order(self.dialect, value)
            substitute(expression, value)
            columns[name if name and name not in columns else f"?{position}"] = value.kind
        return columns if is_known else None


def substitute(node: exp.Expr, value: Value) -> None:
    """Put translated SQL in the place of a node. sqlglot prints a `Var` as it is."""
    node.replace(exp.Var(this=value.sql))


def _name(source: exp.Expr) -> str:
    """Return the name of the table or the function that a source with no alias reads."""
    return str(source.this.name).lower() if isinstance(source, exp.Table) else source.key


def _names_result(key: exp.Expr, aliases: set[str]) -> bool:
    return isinstance(key, exp.Column) and not key.table and key.name in aliases


def _renamed(columns: Columns, source: exp.Expr) -> Columns:
    """Apply the column names of an alias such as `AS t (a, b)`."""
    if columns is None:
        return None
    names = source.alias_column_names
    return dict(zip([*names, *list(columns)[len(names) :]], columns.values(), strict=False))


def _combined(first: Columns, second: Columns) -> Columns:
    """Return the columns of a UNION, an INTERSECT or an EXCEPT."""
    if first is None or second is None:
        return None
    columns = {}
    for (name, one), other in zip(first.items(), second.values(), strict=False):
        kinds = {one, other} - {Kind.NULL} or {Kind.NULL}
        if len(kinds) > 1 and Kind.UNKNOWN not in kinds and kinds != set(NUMERIC):
            raise InputError(f"a set operation cannot combine the types {one} and {other}: add a cast")
        columns[name] = min(kinds, key=list(Kind).index)
    return columns
