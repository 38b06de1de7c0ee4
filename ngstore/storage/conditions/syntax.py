"""Parsing a condition, in the syntax of Postgres, and changing its syntax tree."""

from sqlglot import Dialect, exp
from sqlglot.errors import ParseError, TokenError
from sqlglot.tokenizer_core import Token, TokenType

from ngstore.errors import InputError

_POSTGRES = Dialect.get_or_raise("postgres")

_MATCHES = (
    exp.EQ,
    exp.NullSafeEQ,
    exp.In,
    exp.Between,
    exp.Like,
    exp.ILike,
    exp.Glob,
    exp.SimilarTo,
    exp.RegexpLike,
    exp.RegexpILike,
)
_MISMATCHES = (exp.NEQ, exp.NullSafeNEQ)


def tokenize(where: str) -> list[Token]:
    if any(character == "\0" or "\ud800" <= character <= "\udfff" for character in where):
        raise InputError("it holds a NUL, or bytes that are not UTF-8")
    try:
        return _POSTGRES.tokenize(where)
    except TokenError:
        raise InputError("a quote or a comment is not closed, or a literal is malformed") from None


def parse(where: str) -> exp.Expr:
    """Return the syntax tree of exactly one expression, without its comments."""
    try:
        trees = _POSTGRES.parser().parse_into(exp.Condition, _prepared(tokenize(where)), where)
    except ParseError as error:
        near = error.errors[0].get("highlight") if error.errors else None
        raise InputError(f"syntax error near '{near}'" if near else "syntax error") from None
    if len(trees) != 1 or trees[0] is None:
        raise InputError("give exactly one condition")
    for node in trees[0].walk():
        node.comments = None
        if isinstance(node, exp.Identifier) and not node.quoted:
            node.set("this", node.name.lower())
    return trees[0]


def _prepared(tokens: list[Token]) -> list[Token]:
    """Keep sqlglot from reading function calls as other dialects would."""
    prepared: list[Token] = []
    for index, token in enumerate(tokens):
        # This documented comment keeps a call as it was written. Without it, sqlglot would take
        # SQLite's json_extract(a, b) for Postgres's a -> b, which gives another type.
        token.comments = [exp.SQLGLOT_ANONYMOUS] if token.token_type == TokenType.R_PAREN else []
        # sqlglot takes the argument in f(metadata -> 'a') for a lambda, unless a unary plus precedes it.
        starts_argument = index >= 2 and tokens[index - 2].token_type in (TokenType.L_PAREN, TokenType.COMMA)
        if token.token_type == TokenType.ARROW and starts_argument and prepared[-1].text != ")":
            prepared.insert(-1, Token(TokenType.PLUS, "+"))
        prepared.append(token)
    return prepared


def fold_id_tests(tree: exp.Expr) -> exp.Expr:
    """Replace each test of equality, membership or pattern on `id` by its result for an id that fails it.

    Subqueries are left alone: for a NULL id, one that looks the id up already finds no row.
    """
    root = exp.Paren(this=tree)
    # Inner tests come first, so that in (id IN (...)) = false only the IN is folded.
    for node in reversed(_outside_subqueries(root)):
        if isinstance(node, exp.Is) and isinstance(node.expression, exp.Null):
            is_test = _is_id(node.this.unnest())
        else:
            is_test = isinstance(node, _MATCHES + _MISMATCHES) and any(map(_is_id, _outside_subqueries(node)))
        if is_test:
            negated = isinstance(node, _MISMATCHES) or bool(node.args.get("negate"))
            whole = node.parent if isinstance(node.parent, exp.Escape) else node
            whole.replace(exp.Boolean(this=negated))
    return root


def _outside_subqueries(tree: exp.Expr) -> list[exp.Expr]:
    return list(tree.bfs(prune=lambda node: isinstance(node, exp.Query)))


def _is_id(node: exp.Expr) -> bool:
    return isinstance(node, exp.Column) and node.name == "id"
