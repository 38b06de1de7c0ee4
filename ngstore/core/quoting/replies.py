"""Finding the earlier messages in a text: marked lines, and the headers that introduce a whole message."""

from collections.abc import Iterator
from typing import NamedTuple

from ngstore.core.quoting import attributions, headers, phrases, shapes
from ngstore.core.quoting.lines import Lines
from ngstore.core.quoting.shapes import Pattern

#: `>`, also after the bar that some news readers add. `>5`, `>=` and `>:(` are not quotes.
_QUOTED = Pattern(r"(?:[|:] ?)?(?:[>＞]|&gt;)(?![\d=]|[:_.][(<)])")
#: These mark a quote only once an attribution has introduced them, because tables and code have them too.
_OTHER_MARKS = "|:#}]%"
_FIRST_CHARACTERS = frozenset(">＞&" + _OTHER_MARKS + shapes.RULE_CHARACTERS)


class Quote(NamedTuple):
    """The lines from `start` up to `stop`, which are marked as quoted or say who is quoted."""

    start: int
    stop: int
    has_attribution: bool


class Header(NamedTuple):
    """The lines from `start` up to `stop`, which introduce an earlier message that has no marked end."""

    start: int
    stop: int
    is_forward: bool


def earlier_messages(lines: Lines, start: int) -> Iterator[Quote | Header]:
    """Yield each quote and each header from the line `start` on."""
    floor, other_mark = start, ""
    for at in range(start, len(lines)):
        line = lines[at]
        if at < floor or not (line[0] in _FIRST_CHARACTERS or ":" in line or "：" in line or "wrote" in line):
            continue
        if at > floor and _is_pasted_output(lines, at):
            floor = _end_of_marked(lines, at)
            continue
        found = _marked_lines(lines, at, floor, other_mark) or _header(lines, at, floor)
        if found:
            yield found
            floor = found.stop
            if isinstance(found, Quote) and line[0] in _OTHER_MARKS and not has_mark(line):
                other_mark = line[0]


def has_mark(line: str) -> bool:
    """Return whether a line begins with the `>` of a quote."""
    return _QUOTED.compiled.match(line) is not None


def without_mark(line: str) -> str:
    """Return a line without the first `>` that it begins with."""
    mark = _QUOTED.compiled.match(line)
    return line[mark.end() :].lstrip() if mark else line


def _is_pasted_output(lines: Lines, at: int) -> bool:
    """Return whether marked lines begin here, under a line such as "The app shows:" that quotes nobody."""
    above = lines[at - 1]
    if len(above) > attributions.MAX_LENGTH or not above.endswith(shapes.COLONS) or not has_mark(lines[at]):
        return False
    if phrases.OUTPUT_WORDS.isdisjoint(shapes.words(above)):
        return False
    if "@" in above or shapes.has_date(above) or attributions.has_verb(above):
        return False
    return not attributions.is_unmistakable(lines[at])  # Apple Mail marks the attribution as well.


def _marked_lines(lines: Lines, at: int, floor: int, other_mark: str) -> Quote | Header | None:
    """Return the quote whose first marked line is `at`. Its attribution can begin no earlier than `floor`."""
    line = lines[at]
    if has_mark(line):
        if line.endswith(">>>") and headers.separator(line):
            return None
        start, stop = _start_of_attribution(lines, at, floor), _end_of_marked(lines, at)
        if start == at and headers.separator(line) == "forward":
            return Header(at, stop, is_forward=True)
        if _is_prompt(lines, at, stop) and not (start < at and attributions.has_verb(lines[at - 1])):
            return None
        # Apple Mail marks the attribution as well.
        return Quote(start, stop, start < at or attributions.is_unmistakable(line.lstrip("> ") or line))
    if line[0] not in _OTHER_MARKS or line.startswith("##-"):
        return None
    start = _start_of_attribution(lines, at, floor)
    if line[0] != other_mark and not (start < at and attributions.has_verb(lines[at - 1])):
        return None
    stop = at + 1
    while stop < len(lines) and lines[stop][0] == line[0]:
        stop += 1
    return Quote(start, stop, start < at)


def _end_of_marked(lines: Lines, start: int) -> int:
    """Return the first line from `start` on that has no `>`."""
    is_quoted = _QUOTED.compiled.match
    for at in range(start, len(lines)):
        if lines[at][0] != ">" and not is_quoted(lines[at]):
            return at
    return len(lines)


def _is_prompt(lines: Lines, start: int, stop: int) -> bool:
    """Return whether marked lines are code after `>>>`, or a lone `>>` bullet. Deep quotes are not alone."""
    if stop - start == 1:
        return lines[start].startswith(">>")
    return all(line.startswith(">>> ") for line in lines[start : min(stop, start + 10)])


def _start_of_attribution(lines: Lines, marked: int, floor: int) -> int:
    """Return the first line of the attribution before a marked line, or that line if there is none."""
    at = marked - 1
    if at < floor or not attributions.is_plausible(lines[at]):
        return marked
    return at - 1 if at > floor and attributions.is_wrapped(lines, at) else at


def _header(lines: Lines, at: int, floor: int) -> Quote | Header | None:
    """Return the header that this line begins or, if it is an attribution, ends."""
    return _separator(lines, at) or _fields(lines, at, floor) or _attribution(lines, at, floor)


def _separator(lines: Lines, at: int) -> Quote | Header | None:
    """Return the header that begins with a line such as `-----Original Message-----`."""
    kind = headers.separator(lines[at])
    if kind is None:
        return None
    stop = headers.end_of_fields(lines, at + 1)
    if kind == "forward":
        return Header(at, max(stop, _end_of_marked(lines, at + 1)), is_forward=True)
    if _is_marked(lines, stop):
        return Quote(at, stop, has_attribution=True)
    return Header(at, stop, is_forward=False)


def _fields(lines: Lines, at: int, floor: int) -> Header | None:
    """Return the header that begins with a line such as `From: Ann`, with any rule above it."""
    # The rule may have a title in a language that is not listed.
    rule = lines[at - 1] if at > floor and shapes.is_rule(lines[at - 1][:3] + lines[at - 1][-3:]) else ""
    if not rule and not headers.can_be_first(lines[at]):
        return None
    stop = headers.end_of_fields(lines, at)
    if not headers.are_mail_headers(lines[at:stop], rule, lines.follows_blank(at)):
        return None
    return Header(at - 1 if rule else at, stop, is_forward=False)


def _attribution(lines: Lines, at: int, floor: int) -> Quote | Header | None:
    """Return the attribution that ends on this line, unless it is found with the marked lines after it."""
    start, line = at, lines[at]
    if not attributions.ends_as_one(line) or _is_marked(lines, at + 1):
        return None
    if at > floor and attributions.is_wrapped(lines, at):
        start, line = at - 1, f"{lines[at - 1]} {line}"
    if not attributions.is_unmistakable(line):
        return None
    if _is_marked(lines, at + 2) and attributions.is_plausible(lines[at + 1]):
        return Quote(start, at + 1, has_attribution=True)  # A second attribution comes before the marks.
    return Header(start, at + 1, is_forward=False)


def _is_marked(lines: Lines, at: int) -> bool:
    if at >= len(lines):
        return False
    return lines[at][0] in "|:" or has_mark(lines[at])
