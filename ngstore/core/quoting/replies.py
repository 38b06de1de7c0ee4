"""Finding the earlier messages in a text: quoted lines, and the headers that introduce a whole message."""

from collections.abc import Iterator
from typing import NamedTuple

from ngstore.core.quoting import phrases, shapes
from ngstore.core.quoting.lines import Lines
from ngstore.core.quoting.shapes import Pattern

_MAX_ATTRIBUTION = 250
_MAX_HEADERS = 12

#: `>`, also after the bar or the initials that some news readers add. `>5`, `>=` and `>:(` are not quotes.
_QUOTED = Pattern(r"(?:[|:] ?|[A-Z]{2,3})?[>＞](?![\d=]|[:_.][(<)])")
#: These mark a quote only after an attribution, because tables and code begin with them too.
_OTHER_MARKS = "|:#}]%"
_REPLY_ABOVE = Pattern(r"(?i)(?:reply|write|respond|type)\b.{0,30}\b(?:above|below) this line")


class Quote(NamedTuple):
    """The lines from `start` up to `stop`, which are quoted or say who is quoted."""

    start: int
    stop: int
    has_attribution: bool


class Header(NamedTuple):
    """The lines from `start` up to `stop`, which introduce an earlier message whose lines have no mark."""

    start: int
    stop: int
    is_forward: bool


def earlier_messages(lines: Lines, start: int) -> Iterator[Quote | Header]:
    """Yield each quote and each header from the line `start` on."""
    at = floor = start
    while at < len(lines):
        line = lines[at]
        found: Quote | Header | None = None
        if ">" in line[:4] or line[0] in _OTHER_MARKS or line[0] == "＞":
            found = _quote(lines, at, floor)
        if not found and (":" in line or "：" in line or line[0] in "-_=*#—" or line.endswith("wrote")):
            found = _header(lines, at, floor)
        if found:
            yield found
            at = floor = found.stop
        else:
            at += 1


def _quote(lines: Lines, at: int, floor: int) -> Quote | None:
    """Return the quote whose first marked line is `at`. Its attribution can begin no earlier than `floor`."""
    is_quoted = _QUOTED.compiled.match
    mark = lines[at][0]
    stop = at + 1
    if is_quoted(lines[at]):
        start = _start_of_attribution(lines, at, floor)
        if start == at and _is_python_prompt(lines, at):
            return None
        while stop < len(lines) and is_quoted(lines[stop]):
            stop += 1
        return Quote(start, stop, start < at)
    if mark in _OTHER_MARKS and at > floor and _has_verb(lines[at - 1][-_MAX_ATTRIBUTION:]):
        start = _start_of_attribution(lines, at, floor)
        if start < at:
            while stop < len(lines) and lines[stop][0] == mark:
                stop += 1
            return Quote(start, stop, has_attribution=True)
    return None


def _is_python_prompt(lines: Lines, at: int) -> bool:
    """Return whether a line is code after `>>>`. A quote that deep would be next to a shallower one."""
    nearby = lines[at : at + 5]
    return nearby[0].startswith(">>> ") and all(line[0] != ">" or line[:3] == ">>>" for line in nearby)


def _start_of_attribution(lines: Lines, quoted: int, floor: int) -> int:
    """Return the first line of the attribution before a quoted line, or that line if there is none."""
    at = quoted - 1
    if at < floor or len(lines[at]) > _MAX_ATTRIBUTION:
        return quoted
    line = lines[at]
    if _is_separator(line):
        return at
    if line.endswith(shapes.COLONS):
        if not (_has_verb(line) or _has_date(line) or "@" in line or shapes.is_name(line[:-1] or line)):
            return quoted
    elif not (_has_verb(line) and ("@" in line or _has_date(line))):
        return quoted
    return at - 1 if at > floor and _is_wrapped(lines, at) else at


def _is_wrapped(lines: Lines, at: int) -> bool:
    """Return whether the attribution that ends on this line began on the line before."""
    first, second = lines[at - 1], lines[at]
    if lines.follows_blank(at) or len(first) > _MAX_ATTRIBUTION or first.endswith(("?", "!", ".")):
        return False
    if shapes.DATE.compiled.search(second) and shapes.CLOCK.compiled.search(second):
        return False
    return _has_date(first) or bool(shapes.BRACKETED_ADDRESS.compiled.search(first))


def _has_verb(line: str) -> bool:
    if not phrases.WROTE.isdisjoint(shapes.words(line)):
        return True
    return not line.isascii() and any(verb in line for verb in phrases.WROTE_UNSPACED)


def _has_date(line: str) -> bool:
    return bool(shapes.DATE.compiled.search(line) or shapes.CLOCK.compiled.search(line))


def is_attribution(line: str) -> bool:
    """Return whether a line says who wrote a message so plainly that no quoted line has to follow it."""
    if len(line) > _MAX_ATTRIBUTION or not _has_date(line):
        return "@" in line and _has_verb(line[-20:]) and bool(shapes.BRACKETED_ADDRESS.compiled.search(line))
    if shapes.BRACKETED_ADDRESS.compiled.search(line):
        return True
    if not _has_verb(line):
        return False
    return bool(shapes.CLOCK.compiled.search(line)) or shapes.words(line)[-1] in phrases.WROTE


def _header(lines: Lines, at: int, floor: int) -> Header | None:
    """Return the header that this line begins or, if it is an attribution, ends."""
    line = lines[at]
    if _is_separator(line):
        stop = end_of_fields(lines, at + 1)
        if stop == at + 1 and _is_marked(lines, stop):
            return None  # `_quote` takes it for an attribution.
        return Header(at, stop, shapes.key(line) in phrases.FORWARDED_MESSAGE)
    start = at - 1 if at > floor and shapes.is_rule(lines[at - 1]) else at
    stop = end_of_fields(lines, at)
    if stop - at >= 2 and _are_mail_headers(lines[at:stop], after_rule=start < at):
        return Header(start, stop, is_forward=False)
    if line.rstrip("-_ \u200e\u200f\u202c").endswith((*shapes.COLONS, "wrote")) and not _is_marked(
        lines, at + 1
    ):
        if at > floor and _is_wrapped(lines, at) and is_attribution(f"{lines[at - 1]} {line}"):
            return Header(at - 1, at + 1, is_forward=False)
        if is_attribution(line):
            return Header(start, at + 1, is_forward=False)
    return None


def _is_marked(lines: Lines, at: int) -> bool:
    return at < len(lines) and (lines[at][0] in _OTHER_MARKS or bool(_QUOTED.compiled.match(lines[at])))


def _is_separator(line: str) -> bool:
    """Return whether a line is one such as `-----Original Message-----` or `Begin forwarded message:`."""
    if len(line) > 120:
        return False
    if line[0] not in "-_=*#—":
        return line.endswith(shapes.COLONS) and shapes.key(line) in phrases.FORWARDED_MESSAGE
    title = shapes.key(line)
    if title in phrases.ORIGINAL_MESSAGE or title in phrases.FORWARDED_MESSAGE:
        return line[0] != "#"
    return (line.startswith("##-") and line.endswith("-##")) or bool(_REPLY_ABOVE.compiled.search(line))


def end_of_fields(lines: Lines, start: int) -> int:
    """Return the first line from `start` on that is not in a block of `Name: value` lines."""
    at = start
    while at < min(len(lines), start + _MAX_HEADERS) and shapes.field_name(lines[at]):
        at += 1
    return at


def _are_mail_headers(fields: list[str], after_rule: bool) -> bool:
    """Return whether `Name: value` lines are the headers of a message, and not those of a form."""
    names = [shapes.key(shapes.field_name(line) or "") for line in fields]
    has_address = any(shapes.ADDRESS.compiled.search(line) for line in fields[:3])
    is_about_mail = any(name in phrases.SUBJECT_FIELDS or name in phrases.SENT_FIELDS for name in names)
    if names[0] in phrases.FROM_FIELDS:
        return is_about_mail or (has_address and any(map(_has_date, fields)))
    if is_about_mail and not phrases.FROM_FIELDS.isdisjoint(names):
        return names[0] in phrases.SUBJECT_FIELDS or names[0] in ("date", "to")
    # In an unknown language, the sender comes first and the time of sending soon after.
    return (
        len(fields) >= 3
        and bool(shapes.BRACKETED_ADDRESS.compiled.search(fields[0]) or (after_rule and has_address))
        and any(shapes.CLOCK.compiled.search(line) for line in fields[1:4])
    )
