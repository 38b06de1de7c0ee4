"""Web pages, as the text that a browser would show."""

import re
from typing import Any

from ngstore.readers.formats.text import whole_text
from ngstore.readers.plugin import InputFile, reader
from ngstore.readers.rows import Row, Rows

_UNSEEN = frozenset({"script", "style", "template", "noscript", "svg", "iframe", "object"})
_BLOCKS = frozenset(
    {"address", "article", "aside", "blockquote", "br", "caption", "dd", "div", "dl", "dt", "figcaption"}
    | {"footer", "form", "h1", "h2", "h3", "h4", "h5", "h6", "header", "hr", "li", "main", "nav", "ol"}
    | {"option", "p", "pre", "section", "summary", "table", "td", "th", "title", "tr", "ul"}
)
#: XHTML may close these at once. In HTML, such a tag would swallow the rest of the page.
_SELF_CLOSED = re.compile(r"<(?:script|style|title|textarea|iframe|object)\b[^<>]*/>", re.IGNORECASE)
_HIDING = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden", re.IGNORECASE)


@reader(suffixes=(".html", ".htm", ".xhtml"), columns=("text",), one_document=True)
def html(file: InputFile) -> Rows:
    """A web page's title and visible text."""
    yield Row({"text": visible_text(whole_text(file))}, "")


def visible_text(page: str) -> str:
    """A line for each paragraph, cell or heading."""
    from selectolax.lexbor import LexborHTMLParser

    pieces = []
    waiting: list[Any] = [
        LexborHTMLParser(_SELF_CLOSED.sub("", page)).root
    ]  # a stack, since pages nest deeper than Python recurses
    while waiting:
        node = waiting.pop()
        if isinstance(node, str):
            pieces.append(node)
        elif node.tag == "-text":
            text = node.text_content or ""
            pieces.append(text if node.parent.tag == "pre" else text.replace("\n", " "))
        elif node.is_element_node and not _is_hidden(node):
            edge = "\n" * (node.tag in _BLOCKS)
            waiting += [edge, *reversed(list(node.iter(include_text=True))), edge]
    return "\n".join(filter(None, (" ".join(line.split()) for line in "".join(pieces).split("\n"))))


def _is_hidden(node: Any) -> bool:
    attributes = node.attributes
    return (
        node.tag in _UNSEEN or "hidden" in attributes or bool(_HIDING.search(attributes.get("style") or ""))
    )
