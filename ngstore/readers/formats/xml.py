"""XML news items, one or many to a file, with or without a root element."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any
from xml.etree.ElementTree import Element, ParseError, TreeBuilder
from xml.parsers.expat import ErrorString

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import DefusedXMLParser

from ngstore.readers.columns import ColumnRules, column_key
from ngstore.readers.decoding import MAX_ROW_LENGTH, ROW_TOO_LONG, UNDECODABLE, UNDECODABLE_CAUSE
from ngstore.readers.plugin import InputFile, reader
from ngstore.readers.rows import BadFileError, BadRow, Row, Rows

# Put around every file, so that one without a root element parses too.
_ROOT = "ngstore-file"
_PROLOG = re.compile(r"(?:\s|<\?.*?\?>|<!--.*?-->|<!DOCTYPE[^\[>]*(?:\[.*?\]\s*)?>)*+", re.DOTALL)
# Files that are joined end to end repeat these. A CDATA section is matched only to be left alone.
_DECLARATION = re.compile(r"(<!\[CDATA\[.*?\]\]>)|<\?xml\s[^<>\n]*\?>", re.DOTALL)
_LONGEST_DECLARATION = 200
_MAX_DEPTH = 200
_BLOCK_TAGS = frozenset({"p", "br", "div", "li", "para", "paragraph"})


@reader(suffixes=(".xml",), opening=r"(?is)<\?xml\s|<(?=.*?<text[\s>])", in_folders=True)
def xml(file: InputFile) -> Rows:
    """XML items, one or many to a file."""
    items = _Items(file.rules)
    parser: Any = DefusedXMLParser(target=items)
    items.expat = expat = parser.parser
    line = 1
    unread = 0
    try:
        for chunk in _rooted(file.text()):
            if (position := chunk.find(UNDECODABLE)) >= 0:
                line += chunk.count("\n", 0, position)
                raise BadFileError(UNDECODABLE_CAUSE, f"line {line}")
            line += chunk.count("\n")
            parser.feed(chunk)
            unread = 0 if items.rows else unread + len(chunk)
            if unread > MAX_ROW_LENGTH:
                raise BadFileError(ROW_TOO_LONG, f"line {expat.CurrentLineNumber}")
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
        raise BadFileError(
            "the XML has no item with a <text> element; name the element with `text_columns`, "
            "or read the file as one document with `input_format` text",
            parameter="text_columns",
        )


def _rooted(chunks: Iterable[str]) -> Iterator[str]:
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


class _Items:
    """The parser's target. An item is an element with a text element in it; it is dropped once read."""

    expat: Any

    def __init__(self, rules: ColumnRules) -> None:
        self._text_keys = set(map(column_key, rules.text_names))
        self._label_keys = set(map(column_key, rules.label_names))
        self._id_keys = set(map(column_key, rules.id_names))
        self._rules = rules
        self._builder = TreeBuilder()
        self._open: list[tuple[Element, int]] = []
        #: How many of the open elements have held an item. These are no items, whatever else they hold.
        self._containers = 0
        self._bare = Element(_ROOT)
        self._bare_line = 0
        self.data = self._builder.data
        self.rows: list[Row | BadRow] = []
        self.item_tags: set[str] = set()
        self.tags_seen = False

    def take(self) -> list[Row | BadRow]:
        rows, self.rows = self.rows, []
        return rows

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        line = self.expat.CurrentLineNumber
        if len(self._open) > _MAX_DEPTH:
            raise BadFileError("the XML is nested too deeply", f"line {line}")
        self.tags_seen = bool(self._open)
        element = self._builder.start(_local(tag), {_local(k): v for k, v in attributes.items()})
        self._open.append((element, line))

    def end(self, tag: str) -> None:
        self._builder.end(_local(tag))
        element, line = self._open.pop()
        if not self._open:
            self._end_bare_item()
        elif len(self._open) < self._containers:
            self._containers = len(self._open)
            self._open[-1][0].remove(element)
        elif self._is_item(element):
            self._add(element, line)
            self._containers = len(self._open)
            self._open[-1][0].remove(element)
        elif len(self._open) == 1:
            self._add_bare_field(element, line)
            self._open[0][0].remove(element)

    def _is_item(self, element: Element) -> bool:
        keys = {column_key(child.tag) for child in element}
        if not keys and element.tag not in self.item_tags:
            return False
        # Markup in a text may have a <body> of its own.
        in_text = any(column_key(outer.tag) == "text" for outer in (element, *(e for e, _ in self._open)))
        if in_text and not keys & self._label_keys:
            return False
        textless = bool(keys & self._label_keys and keys & (self._id_keys | {"title"}))
        sibling = element.tag in self.item_tags and column_key(element.tag) not in self._text_keys
        return bool(keys & self._text_keys) or sibling or textless

    def _add_bare_field(self, element: Element, line: int) -> None:
        """Fields may stand in the file with no element around them. A repeated one starts the next item."""
        tags = [field.tag for field in self._bare]
        another_label = column_key(element.tag) in self._label_keys and tags[-1:] == [element.tag]
        if element.tag in tags and not another_label:
            self._end_bare_item()
        if not len(self._bare):
            self._bare_line = line
        self._bare.append(element)

    def _end_bare_item(self) -> None:
        if any(column_key(field.tag) in self._text_keys for field in self._bare):
            self._add(self._bare, self._bare_line)
        self._bare = Element(_ROOT)

    def _add(self, item: Element, line: int) -> None:
        self.item_tags.add(item.tag)
        fields: dict[str, list[str]] = {}
        for child in item:
            nested = len(child) and column_key(child.tag) in self._label_keys
            fields.setdefault(child.tag, []).extend(_text(e).strip() for e in (child if nested else [child]))
        values: dict[str, Any] = dict(item.attrib)
        for name, texts in fields.items():
            if len(texts) > 1 and column_key(name) in self._id_keys:
                cause = f"<{item.tag}> holds more than one <{name}>; put each item in an element of its own"
                self.rows.append(BadRow(cause, f"line {line}"))
                return
            several_labels = len(texts) > 1 and column_key(name) in self._label_keys
            values[name] = texts if several_labels else "\n".join(texts)
        title = next((name for name in values if column_key(name) == "title"), None)
        if title and not self._rules.filled(list(values)).text_columns:
            text = next((name for name in values if column_key(name) in self._text_keys), "text")
            values[text] = "\n".join(filter(None, [values[title], values.get(text)]))
        self.rows.append(Row(values, f"line {line}"))


def _local(name: str) -> str:
    return name.rpartition("}")[2]


def _text(element: Element) -> str:
    """The text with its markup removed. Paragraphs are kept apart even where the file has no line ends."""
    parts = [element.text or ""]
    for child in element:
        if child.tag.lower() in _BLOCK_TAGS:
            if not parts[-1].strip():
                parts.pop()
            parts.append("\n" + _text(child))
        else:
            parts.append(_text(child))
        parts.append(child.tail or "")
    return "".join(parts)
