"""Removing what could name a person from a condition, so that a run can keep it."""

import re

from sqlglot.tokenizer_core import Token, TokenType

from ngstore.storage.conditions.syntax import tokenize

_GAP = " … "
_LONGEST_BOUND = 4
_DATE = re.compile(r"\d{4}(?:-\d\d){1,2}(?:[T ][\d:.]+Z?)?")

_ARROWS = {TokenType.ARROW, TokenType.DARROW, TokenType.HASH_ARROW, TokenType.DHASH_ARROW}
_ORDERINGS = {TokenType.LT, TokenType.LTE, TokenType.GT, TokenType.GTE}
_BEFORE_BOUND = _ORDERINGS | {TokenType.BETWEEN, TokenType.MOD, TokenType.SLASH}


def redact(where: str) -> str:
    """Replace comments, and values other than keys, dates and small bounds, by an ellipsis."""
    tokens = tokenize(where)
    parts, position = [], 0
    for index, token in enumerate(tokens):
        parts.append(_without_comments(where[position : token.start]))
        position = token.end + 1
        parts.append(_GAP if _is_private(tokens, index) else where[token.start : position])
    parts.append(_without_comments(where[position:]))
    return " ".join("".join(parts).split())


def _without_comments(between_tokens: str) -> str:
    return _GAP if between_tokens.strip() else between_tokens


def _is_private(tokens: list[Token], index: int) -> bool:
    token = tokens[index]
    # The few tokens before this one, the nearest first, without minus signs.
    earlier = [x.token_type for x in reversed(tokens[max(index - 5, 0) : index]) if x.text != "-"]
    if earlier and earlier[0] in _ARROWS:
        return False
    if token.token_type == TokenType.NUMBER:
        is_bound = (
            not _BEFORE_BOUND.isdisjoint(earlier[:1])
            or earlier[:3] == [TokenType.AND, TokenType.NUMBER, TokenType.BETWEEN]
            or any(x.token_type in _ORDERINGS for x in tokens[index + 1 : index + 2])
        )
        return not is_bound or any(len(digits) > _LONGEST_BOUND for digits in token.text.split("."))
    is_string = token.token_type.name.endswith("STRING") or token.token_type == TokenType.HINT
    return is_string and not _DATE.fullmatch(token.text)
