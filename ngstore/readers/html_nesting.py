"""Checks how deeply an HTML page nests, before the page is parsed.

An HTML parser searches its open elements at most tags, so deep nesting takes quadratic time. Lexbor has no
limit of its own, and cannot be interrupted.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Set

from ngstore.readers.rows import BadFileError

#: The limit on the sum of the depths of a page's tags. 14,000 nested elements come close to it.
MAX_TOTAL_DEPTH = 100_000_000

_TAG = re.compile(
    r"<!--.*?(?:-->|\Z)|<(script|style)\b.*?(?:</\1|\Z)|<(?P<end>/?)(?P<name>[a-z][^\s/<>]*)[^<>]*",
    re.IGNORECASE | re.DOTALL,
)
_VOID = frozenset(
    {"area", "base", "br", "col", "embed", "hr", "img", "input", "link", "meta", "param", "source", "track"}
    | {"wbr"}
)
_TABLE_PARTS = frozenset({"td", "th", "tr"})
_OPTIONAL_END_TAG = _TABLE_PARTS | {"dd", "dt", "li", "option", "p"}


def check_nesting(page: str, blocks: Set[str]) -> None:
    """Refuse a page that would take too long to parse. `blocks` names the block-level elements."""
    if page.count("<") ** 2 // 2 <= MAX_TOTAL_DEPTH:
        return
    if sum(_depths(page, blocks)) > MAX_TOTAL_DEPTH:
        raise BadFileError(
            "the HTML is nested too deeply: the depths of its tags add up to more than the limit of "
            f"{MAX_TOTAL_DEPTH:,}"
        )


def _depths(page: str, blocks: Set[str]) -> Iterator[int]:
    """Estimate the number of open elements at each tag, by HTML's main rules for omitted end tags."""
    # Each open element's name, and the position in this stack of the innermost container at or around it.
    stack: list[tuple[str, int]] = []
    positions: defaultdict[str, list[int]] = defaultdict(list)
    for tag in _TAG.finditer(page):
        name = (tag["name"] or "").lower()
        if not name or name in _VOID or (tag[0].endswith("/") and name not in blocks):
            continue
        yield len(stack)
        if positions[name] and (tag["end"] or name in _OPTIONAL_END_TAG):
            position = positions[name][-1]
            if name in _TABLE_PARTS:
                closes = bool(positions["table"]) and position > positions["table"][-1]
            else:
                closes = position > stack[-1][1] or (bool(tag["end"]) and name in blocks and name != "p")
            if closes:
                while len(stack) > position:
                    positions[stack.pop()[0]].pop()
        if not tag["end"]:
            container = stack[-1][1] if stack else -1
            if name in blocks and name not in _OPTIONAL_END_TAG:
                container = len(stack)
            positions[name].append(len(stack))
            stack.append((name, container))
