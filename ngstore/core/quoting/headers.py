"""Recognising the headers of a message: lines such as `From: Ann`, and the separator above them."""

from typing import Literal

from ngstore.core.quoting import phrases, shapes
from ngstore.core.quoting.lines import Lines
from ngstore.core.quoting.shapes import Pattern

_MAX_FIELDS = 12
_FIRST_FIELDS = phrases.FROM_FIELDS | phrases.SUBJECT_FIELDS | phrases.SENT_FIELDS | {"date", "to"}

#: Outlook draws one of these above its headers, in every language.
_OUTLOOK_RULE = Pattern(r"_{32}|-----[^\s-].{0,40}[^\s-]-----")
_REPLY_ABOVE = Pattern(r"(?:reply|write|respond|type)\b.{0,30} (?:above|below) this line")


def end_of_heading(lines: Lines) -> int:
    """Return the first line after the text's own block of headers, or after a subject such as "Re: card"."""
    first = shapes.field_name(lines[0])
    if first in phrases.REPLY_PREFIXES or first in phrases.FORWARD_PREFIXES:
        return 1
    if not first:
        return 0
    stop = 1
    while stop < len(lines) and not lines.follows_blank(stop):
        if not shapes.is_field(lines[stop]) and not lines.is_indented(stop):
            break
        stop += 1
    names = map(shapes.field_name, lines[:stop])
    return stop if any(name in phrases.FROM_FIELDS or name in phrases.SUBJECT_FIELDS for name in names) else 0


def has_forward_subject(heading: list[str]) -> bool:
    """Return whether the subject among a text's first lines begins with a prefix such as "Fwd:"."""
    for line in heading:
        name = shapes.field_name(line)
        if name in phrases.SUBJECT_FIELDS:
            name = shapes.field_name(line.replace("：", ":").partition(":")[2].strip())
        if name in phrases.FORWARD_PREFIXES:
            return True
    return False


def separator(line: str) -> Literal["reply", "forward"] | None:
    """Return what a line such as `-----Original Message-----` introduces, or None for any other line."""
    if len(line) > 120:
        return None
    if line.startswith(">>> ") and line.endswith(" >>>"):
        return "reply" if shapes.has_date(line) else None  # GroupWise gives the sender and the time there.
    if line.startswith("##-") and line.endswith("-##"):
        return "reply"
    is_drawn = line[0] in shapes.RULE_CHARACTERS and line[-1] in shapes.RULE_CHARACTERS
    if not is_drawn and not (len(line) < 50 and line.endswith(shapes.COLONS)):
        return None
    title = shapes.key(line.strip(shapes.RULE_CHARACTERS))
    if title in phrases.FORWARDED_MESSAGE or (is_drawn and title.startswith("forwarded ")):
        return "forward"
    if is_drawn and (title in phrases.ORIGINAL_MESSAGE or _REPLY_ABOVE.compiled.search(title)):
        return "reply"
    return None


def end_of_fields(lines: Lines, start: int) -> int:
    """Return the first line from `start` on that is not in a block of `Name: value` lines.

    A value may go on to a second line, as a long list of recipients or the cell of a table does.
    """
    stop = start
    for at in range(start, min(len(lines), start + _MAX_FIELDS)):
        if shapes.is_field(lines[at]):
            stop = at + 1
        elif at > stop or at == start or lines.follows_blank(at):
            break
    return stop


def can_be_first(line: str) -> bool:
    """Return whether a block of mail headers can begin with this line."""
    start = line[:40]
    if ":" not in start and "：" not in start:
        return False
    name = shapes.field_name(line)
    return name in _FIRST_FIELDS or (bool(name) and "@" in line)


def is_routing(line: str) -> bool:
    """Return whether a line of a header only sets it off, or says who sent the message, to whom or when."""
    if shapes.is_rule(line) or separator(line):
        return True
    return can_be_first(line) and shapes.field_name(line) not in phrases.SUBJECT_FIELDS


def are_mail_headers(fields: list[str], rule: str, follows_blank: bool) -> bool:
    """Return whether `Name: value` lines are the headers of a message, and not the fields of a form.

    `rule` is the rule above them, or "" if there is none.
    """
    names = list(map(shapes.field_name, fields))
    if len(names) < 2 or not phrases.FORM_FIELDS.isdisjoint(names[:5]):
        return False
    has_address = any(shapes.ADDRESS.compiled.search(line) for line in fields[:3])
    has_subject = not phrases.SUBJECT_FIELDS.isdisjoint(names)
    if names[0] in phrases.FROM_FIELDS:
        if not phrases.SENT_FIELDS.isdisjoint(names):
            return True
        if has_subject and (rule or len(names) > 2):
            return True
        return has_address and (bool(rule) or follows_blank or any(map(shapes.has_date, fields)))
    if has_subject and not phrases.FROM_FIELDS.isdisjoint(names):
        return names[0] in _FIRST_FIELDS
    if len(fields) >= 3 and _OUTLOOK_RULE.compiled.fullmatch(rule):
        return True
    # In an unknown language, the sender comes first and the time of sending soon after.
    has_sender = shapes.BRACKETED_ADDRESS.compiled.search(fields[0]) or (rule and "@" in fields[0])
    return bool(has_sender) and len(fields) >= 3 and any(map(shapes.CLOCK.compiled.search, fields[1:3]))
