"""Web pages, as the text that a browser would show."""

import re
from collections.abc import Set
from contextlib import suppress
from typing import Any

from ngstore.documents import clean_text, id_for
from ngstore.errors import InputError
from ngstore.readers.formats.html_nesting import check_nesting
from ngstore.readers.formats.text import whole_text
from ngstore.readers.plugin import InputFile, reader
from ngstore.readers.rows import Row, Rows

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


@reader(suffixes=(".html", ".htm", ".xhtml"), columns=("text",), one_document=True)
def html(file: InputFile) -> Rows:
    """A web page's title and visible text."""
    page = whole_text(file)
    text = visible_text(page)
    former_ids: tuple[str, ...] = ()
    # A piped or uploaded page has no path, so its id is made from its text.
    if (file.name is None or file.options.upload_name) and (former := former_visible_text(page)) != text:
        with suppress(InputError):  # such a text was never stored
            former_ids = (id_for(clean_text(former)),)
    yield Row({"text": text}, "", former_ids)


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
