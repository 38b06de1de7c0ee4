"""Splitting a text into passages, by the rules for replies and signatures."""

from itertools import pairwise
from typing import NamedTuple

from ngstore.core import unicode
from ngstore.core.quoting import phrases, replies, shapes, signatures
from ngstore.core.quoting.lines import Lines

#: Only this many characters are examined, which bounds time and memory. The last passage gets the rest.
_MAX_EXAMINED = 100_000


class Passage(NamedTuple):
    """A stretch of a text, which begins and ends at white space or at an end of the text."""

    text: str
    #: Whether these are the writer's own words, and not a quotation or a signature.
    is_own: bool


def passages(text: str) -> list[Passage]:
    """Split a text into alternating passages that join to it exactly. At least one is the writer's own."""
    if "\n" not in text and "\r" not in text:
        return [Passage(text, True)]
    lines = Lines(unicode.mask_newer(text[:_MAX_EXAMINED]))
    own = _own_lines(lines)
    if all(own) or not any(own):
        return [Passage(text, True)]
    changes = [at for at in range(1, len(own)) if own[at] != own[at - 1]]
    cuts = [0, *lines.offsets(changes), len(text)]
    return [Passage(text[a:b], own[at]) for at, (a, b) in zip([0, *changes], pairwise(cuts), strict=True)]


def _own_lines(lines: Lines) -> list[bool]:
    """Return whether each line is the writer's own."""
    own = [True] * len(lines)
    body = start = _end_of_heading(lines)
    stop = len(lines)
    for found in replies.earlier_messages(lines, body):
        if isinstance(found, replies.Quote):
            if found.has_attribution:
                _mark_signature(lines, own, start, found.start)
                start = found.stop
            _mark(own, range(found.start, found.stop), False)
            continue
        _mark_signature(lines, own, start, found.start)
        if _is_substantial(lines, own, range(body, found.start), found.is_forward or _is_forward(lines)):
            _mark(own, range(found.start, stop), False)
            return own
        # The earlier message is what the text is about, so it is read in the same way.
        body = start = found.stop
    _mark_signature(lines, own, start, stop)
    return own if _is_substantial(lines, own, range(body, stop), False) else [True] * stop


def _mark(own: list[bool], where: range, is_own: bool) -> None:
    own[where.start : where.stop] = [is_own] * len(where)


def _mark_signature(lines: Lines, own: list[bool], start: int, stop: int) -> None:
    signed = signatures.signature(lines, start, stop)
    _mark(own, signed, False)
    _mark(own, signatures.postscript(lines, signed), True)


def _end_of_heading(lines: Lines) -> int:
    """Return the first line after the text's own block of headers, or after a subject such as "Re: card"."""
    if not lines:
        return 0
    name = shapes.key(shapes.field_name(lines[0]) or "")
    if name in phrases.REPLY_PREFIXES or name in phrases.FORWARD_PREFIXES:
        return 1
    if name not in phrases.FROM_FIELDS and name not in phrases.SUBJECT_FIELDS:
        return 0
    at = 1
    while at < len(lines) and not lines.follows_blank(at) and shapes.field_name(lines[at]):
        at += 1
    return at


def _is_forward(lines: Lines) -> bool:
    return shapes.key(shapes.field_name(lines[0]) or "") in phrases.FORWARD_PREFIXES


def _is_substantial(lines: Lines, own: list[bool], where: range, before_forward: bool) -> bool:
    """Return whether the own lines in a range say more than a greeting, or than "FYI" before a forward."""
    said = (lines[at] for at in where if own[at] and not shapes.is_greeting(lines[at]))
    if not before_forward:
        return any(map(shapes.words, said))
    comment = " ".join(said)
    found = shapes.words(comment)
    if len(found) <= 12 and not phrases.POINTERS.isdisjoint(found):
        return False
    return len(found) > 2 or len(comment.encode("utf-8", "replace")) > 20
