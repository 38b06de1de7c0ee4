"""The text that a browser would show of some HTML."""

import re
from collections.abc import Set
from typing import Any

from ngstore.readers.html_nesting import check_nesting

_UNSEEN = frozenset({"script", "style", "template", "noscript", "svg", "iframe", "object"})
#: The elements that ngstore 0.2.0 set on lines of their own. Ids that it made from a text depend on them.
_FORMER_BLOCKS = frozenset(
    {"address", "article", "aside", "blockquote", "br", "caption", "dd", "div", "dl", "dt", "figcaption"}
    | {"footer", "form", "h1", "h2", "h3", "h4", "h5", "h6", "header", "hr", "li", "main", "nav", "ol"}
    | {"option", "p", "pre", "section", "summary", "table", "td", "th", "title", "tr", "ul"}
)
_BLOCKS = (
    _FORMER_BLOCKS
    | {"center", "details", "dialog", "dir", "fieldset", "figure", "hgroup", "legend", "listing", "menu"}
    | {"plaintext", "search", "xmp"}
)
#: XHTML may close these at once. In HTML, such a tag would swallow the rest of the page.
_SELF_CLOSED = re.compile(r"<(?:script|style|title|textarea|iframe|object)\b[^<>]*/>", re.IGNORECASE)
_HIDING = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden", re.IGNORECASE)


def visible_text(page: str) -> str:
    """Return a page's text, with a line for each paragraph, cell or heading.

    Raises:
        BadFileError: If the page is nested too deeply.
    """
    return _text(page, _BLOCKS)


def former_visible_text(page: str) -> str:
    """Return a page's text as ngstore 0.2.0 read it, to find the id that it had then."""
    return _text(page, _FORMER_BLOCKS)


def _text(page: str, blocks: Set[str]) -> str:
    from selectolax.lexbor import LexborHTMLParser

    page = _SELF_CLOSED.sub("", page)
    check_nesting(page, _BLOCKS)
    pieces = []
    # This is a stack, because pages nest deeper than Python recurses.
    waiting: list[Any] = [LexborHTMLParser(page).root]
    while waiting:
        node = waiting.pop()
        if isinstance(node, str):
            pieces.append(node)
        elif node.tag == "-text":
            text = node.text_content or ""
            pieces.append(text if node.parent.tag == "pre" else text.replace("\n", " "))
        elif node.is_element_node and not _is_hidden(node):
            edge = "\n" * (node.tag in blocks)
            waiting += [edge, *reversed(list(node.iter(include_text=True))), edge]
    return "\n".join(filter(None, (" ".join(line.split()) for line in "".join(pieces).split("\n"))))


def _is_hidden(node: Any) -> bool:
    attributes = node.attributes
    return (
        node.tag in _UNSEEN or "hidden" in attributes or bool(_HIDING.search(attributes.get("style") or ""))
    )
