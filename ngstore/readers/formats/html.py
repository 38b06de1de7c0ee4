"""Web pages, as the text that a browser would show."""

from contextlib import suppress

from ngstore.core.documents import clean_text, id_for
from ngstore.errors import InputError
from ngstore.readers.formats.text import whole_text
from ngstore.readers.markup import former_visible_text, visible_text
from ngstore.readers.plugin import InputFile, reader
from ngstore.readers.rows import Row, Rows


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
