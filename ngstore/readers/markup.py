"""Extracts the text that a browser would show from HTML."""

import re
from collections.abc import Collection
from typing import Any

from ngstore.readers.html_nesting import check_nesting

_UNSEEN = frozenset({"script", "style", "template", "noscript", "svg", "iframe", "object"})
#: Each of these elements starts and ends a line.
_BLOCKS = frozenset(
    {"address", "article", "aside", "blockquote", "br", "caption", "center", "dd", "details", "dialog", "dir"}
    | {"div", "dl", "dt", "fieldset", "figcaption", "figure", "footer", "form", "h1", "h2", "h3", "h4", "h5"}
    | {"h6", "header", "hgroup", "hr", "legend", "li", "listing", "main", "menu", "nav", "ol", "option", "p"}
    | {"plaintext", "pre", "search", "section", "summary", "table", "td", "th", "title", "tr", "ul", "xmp"}
)
#: XHTML allows these tags to be self-closing. In HTML, such a tag would swallow the rest of the page.
_SELF_CLOSED = re.compile(r"<(?:script|style|title|textarea|iframe|object)\b[^<>]*/>", re.IGNORECASE)
_HIDING = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden", re.IGNORECASE)


def visible_text(page: str, *, inline: Collection[str] = ()) -> str:
    """Return the visible text of an HTML page, with a line for each paragraph, cell or heading.

    The block-level elements that are named in `inline` do not start a line. A page that is nested too deeply
    raises `BadFileError`.
    """
    from selectolax.lexbor import LexborHTMLParser

    page = _SELF_CLOSED.sub("", page)
    check_nesting(page, _BLOCKS)
    pieces = []
    # An explicit stack is used, because pages can nest deeper than Python's recursion limit.
    waiting: list[Any] = [LexborHTMLParser(page).root]
    while waiting:
        node = waiting.pop()
        if isinstance(node, str):
            pieces.append(node)
        elif node.tag == "-text":
            text = node.text_content or ""
            pieces.append(text if node.parent.tag == "pre" else text.replace("\n", " "))
        elif node.is_element_node and not _is_hidden(node):
            edge = "\n" if node.tag in _BLOCKS and node.tag not in inline else ""
            waiting += [edge, *reversed(list(node.iter(include_text=True))), edge]
    return "\n".join(filter(None, (" ".join(line.split()) for line in "".join(pieces).split("\n"))))


def _is_hidden(node: Any) -> bool:
    """Return whether a browser would show none of an element's text."""
    attributes = node.attributes
    style = attributes.get("style") or ""
    return node.tag in _UNSEEN or "hidden" in attributes or bool(_HIDING.search(style))
