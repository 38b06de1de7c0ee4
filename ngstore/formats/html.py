"""Reads web pages, as the text that a browser would show."""

from ngstore.api import InputFile, Row, Rows, reader, reading

#: ngstore 0.2.0 did not start a line at these elements. The ids that it made from a text depend on that.
_FORMERLY_INLINE = frozenset(
    {"center", "details", "dialog", "dir", "fieldset", "figure", "hgroup", "legend", "listing", "menu"}
    | {"plaintext", "search", "xmp"}
)


@reader(suffixes=(".html", ".htm", ".xhtml"), columns=("text",), one_document=True)
def html(file: InputFile) -> Rows:
    """Read a web page's title and visible text."""
    page = file.whole_text()
    text = reading.visible_text(page)
    # The id of a piped or uploaded page is made from its text.
    former = text if file.has_stable_path else former_visible_text(page)
    yield Row({"text": text}, "", reading.former_ids_for(former) if former != text else ())


def former_visible_text(page: str) -> str:
    """Return a page's text as ngstore 0.2.0 read it, to find the id that it had then."""
    return reading.visible_text(page, inline=_FORMERLY_INLINE)
