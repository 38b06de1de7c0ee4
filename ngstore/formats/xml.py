"""Reads XML news items, one or many to a file, with or without a root element."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any
from xml.etree.ElementTree import Element, ParseError, TreeBuilder
from xml.parsers.expat import ErrorString

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import DefusedXMLParser

from ngstore.api import BadFileError, BadRow, ColumnRules, InputFile, Message, Row, Rows, reader, reading

# This element is wrapped around every file, so that one without a root element can be parsed too.
_ROOT = "ngstore-file"
_PROLOG = re.compile(r"(?:\s|<\?.*?\?>|<!--.*?-->|<!DOCTYPE[^\[>]*(?:\[.*?\]\s*)?>)*+", re.DOTALL)
# Concatenated files repeat the declaration. A CDATA section is matched only so that it is left alone.
_DECLARATION = re.compile(r"(<!\[CDATA\[.*?\]\]>)|<\?xml\s[^<>\n]*\?>", re.DOTALL)
_LONGEST_DECLARATION = 200
_MAX_DEPTH = 200
_BLOCK_TAGS = frozenset({"p", "br", "div", "li", "para", "paragraph"})


@reader(suffixes=(".xml",), opening=r"(?is)<\?xml\s|<(?=.*?<text[\s>])", in_folders=True)
def xml(file: InputFile) -> Rows:
    """Read XML items, one or many to a file."""
    items = _ItemCollector(file.rules)
    parser: Any = DefusedXMLParser(target=items)
    items.expat = expat = parser.parser
    line = 1
    unread = 0
    try:
        for chunk in _with_root(file.text()):
            if (position := chunk.find(reading.UNDECODABLE)) >= 0:
                line += chunk.count("\n", 0, position)
                raise BadFileError(reading.UNDECODABLE_CAUSE, f"line {line}")
            line += chunk.count("\n")
            parser.feed(chunk)
            unread = 0 if items.rows else unread + len(chunk)
            if unread > reading.MAX_ROW_LENGTH:
                raise BadFileError(reading.ROW_TOO_LONG, f"line {expat.CurrentLineNumber}")
            yield from items.take()
        parser.close()
    except ParseError as error:
        yield from items.take()
        raise BadFileError(f"not valid XML: {ErrorString(error.code)}", f"line {error.position[0]}") from None
    except DefusedXmlException:
        at = f"line {expat.CurrentLineNumber}"
        raise BadFileError("the XML declares entities of its own, which are not read", at) from None
    yield from items.take()
    if items.tags_seen and not items.item_tags:
        message = Message(
            "the XML has no item with a <text> element; name the element with {option.text_columns}, "
            "or read the file as one document with {option.input_format} text"
        )
        raise BadFileError(message, parameter="text_columns")


def _with_root(chunks: Iterable[str]) -> Iterator[str]:
    """Yield the text without XML declarations, and with a root element around everything after the prolog."""
    waiting = ""
    opened = False
    for chunk in chain(chunks, [""]):
        text, waiting = waiting + chunk, ""
        if chunk and not opened and len(text) < 1 << 16:
            waiting = text
            continue
        # A declaration must not be cut in two.
        if chunk and (cut := text.rfind("<", -_LONGEST_DECLARATION)) >= 0:
            text, waiting = text[:cut], text[cut:]
        text = _DECLARATION.sub(r"\1", text)
        if not opened:
            end = prolog.end() if (prolog := _PROLOG.match(text)) else 0
            text, opened = f"{text[:end]}<{_ROOT}>{text[end:]}", True
        yield text
    yield f"</{_ROOT}>"


class _ItemCollector:
    """A parser target that turns items into rows.

    An item is an element that has a text element among its children. It is removed from the tree once it is
    read, so memory stays bounded.
    """

    expat: Any

    def __init__(self, rules: ColumnRules) -> None:
        self._text_keys = set(map(reading.column_key, rules.text_names))
        self._label_keys = set(map(reading.column_key, rules.label_names))
        self._id_keys = set(map(reading.column_key, rules.id_names))
        self._rules = rules
        self._builder = TreeBuilder()
        self._open: list[tuple[Element, int]] = []
        #: The number of open elements that have contained an item. Such an element is never an item itself.
        self._containers = 0
        #: The fields at the top level of the file that have no item element around them.
        self._bare = Element(_ROOT)
        self._bare_line = 0
        self.data = self._builder.data
        self.rows: list[Row | BadRow] = []
        self.item_tags: set[str] = set()
        self.tags_seen = False

    def take(self) -> list[Row | BadRow]:
        """Return the rows that have been completed since the last call."""
        rows, self.rows = self.rows, []
        return rows

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        """Open an element. The parser calls this at each start tag."""
        line = self.expat.CurrentLineNumber
        if len(self._open) > _MAX_DEPTH:
            raise BadFileError("the XML is nested too deeply", f"line {line}")
        self.tags_seen = bool(self._open)
        element = self._builder.start(_local_name(tag), {_local_name(k): v for k, v in attributes.items()})
        self._open.append((element, line))

    def end(self, tag: str) -> None:
        """Close an element, and make a row of it if it is an item. The parser calls this at each end tag."""
        self._builder.end(_local_name(tag))
        element, line = self._open.pop()
        if not self._open:
            self._end_bare_item()
        elif len(self._open) < self._containers:
            self._containers = len(self._open)
            self._open[-1][0].remove(element)
        elif self._is_item(element):
            self._add_row(element, line)
            self._containers = len(self._open)
            self._open[-1][0].remove(element)
        elif len(self._open) == 1:
            self._add_bare_field(element, line)
            self._open[0][0].remove(element)

    def _is_item(self, element: Element) -> bool:
        """Return whether a completed element is an item.

        It is one if it has a text element, if it has the tag of an earlier item, or if it has a label with an
        id or a title.
        """
        keys = {reading.column_key(child.tag) for child in element}
        if not keys and element.tag not in self.item_tags:
            return False
        # Markup in a text may have a <body> of its own.
        enclosing = [element, *(outer for outer, _ in self._open)]
        in_text = any(reading.column_key(outer.tag) == "text" for outer in enclosing)
        if in_text and not keys & self._label_keys:
            return False
        textless = bool(keys & self._label_keys and keys & (self._id_keys | {"title"}))
        sibling = element.tag in self.item_tags and reading.column_key(element.tag) not in self._text_keys
        return bool(keys & self._text_keys) or sibling or textless

    def _add_bare_field(self, element: Element, line: int) -> None:
        """Collect a field that has no item element around it. A repeated field starts the next item."""
        tags = [field.tag for field in self._bare]
        another_label = reading.column_key(element.tag) in self._label_keys and tags[-1:] == [element.tag]
        if element.tag in tags and not another_label:
            self._end_bare_item()
        if not len(self._bare):
            self._bare_line = line
        self._bare.append(element)

    def _end_bare_item(self) -> None:
        """Make a row of the collected top-level fields if one of them is a text, and start again."""
        if any(reading.column_key(field.tag) in self._text_keys for field in self._bare):
            self._add_row(self._bare, self._bare_line)
        self._bare = Element(_ROOT)

    def _add_row(self, item: Element, line: int) -> None:
        """Make a row of an item's attributes and children. By default, its title is put before its text."""
        self.item_tags.add(item.tag)
        fields: dict[str, list[str]] = {}
        for child in item:
            nested = len(child) and reading.column_key(child.tag) in self._label_keys
            elements = list(child) if nested else [child]
            fields.setdefault(child.tag, []).extend(_element_text(each).strip() for each in elements)
        values: dict[str, Any] = dict(item.attrib)
        for name, texts in fields.items():
            if len(texts) > 1 and reading.column_key(name) in self._id_keys:
                cause = f"<{item.tag}> holds more than one <{name}>; put each item in an element of its own"
                self.rows.append(BadRow(cause, f"line {line}"))
                return
            several_labels = len(texts) > 1 and reading.column_key(name) in self._label_keys
            values[name] = texts if several_labels else "\n".join(texts)
        title = next((name for name in values if reading.column_key(name) == "title"), None)
        if title and not self._rules.effective_options(list(values)).text_columns:
            text = next((name for name in values if reading.column_key(name) in self._text_keys), "text")
            values[text] = "\n".join(filter(None, [values[title], values.get(text)]))
        self.rows.append(Row(values, f"line {line}"))


def _local_name(name: str) -> str:
    """Return a name without its namespace."""
    return name.rpartition("}")[2]


def _element_text(element: Element) -> str:
    """Return an element's text without markup, with a line feed before each paragraph."""
    parts = [element.text or ""]
    for child in element:
        if child.tag.lower() in _BLOCK_TAGS:
            if not parts[-1].strip():
                parts.pop()
            parts.append("\n" + _element_text(child))
        else:
            parts.append(_element_text(child))
        parts.append(child.tail or "")
    return "".join(parts)
