"""Splitting a text into passages, by the rules for replies and signatures."""

from itertools import pairwise
from typing import NamedTuple

from ngstore.core import unicode
from ngstore.core.quoting import attributions, flattened, headers, replies, shapes, signatures
from ngstore.core.quoting.lines import Lines

#: Only this many characters are examined, which bounds time and memory. The last passage gets the others.
_MAX_EXAMINED = 100_000
#: A text of more lines than a subject and a body has kept its line breaks.
_MAX_FLATTENED_LINES = 2
#: Under a subject such as "Fwd: card", a comment of up to this many words only points to what is quoted.
_MAX_POINTER_WORDS = 12
#: A forwarded message whose lines are marked is split in its turn, down to this many levels of `>`.
_MAX_DEPTH = 3


class Passage(NamedTuple):
    """A stretch of a text, which begins and ends at white space or at an end of the text."""

    text: str
    #: Whether these are the writer's own words, and not a quotation or a signature.
    is_own: bool


def passages(text: str) -> list[Passage]:
    """Split a text into alternating passages that join to it exactly. At least one is the writer's own.

    >>> passages("Where is my card?\\n\\nSent from my iPhone")
    [Passage(text='Where is my card?\\n\\n', is_own=True), Passage(text='Sent from my iPhone', is_own=False)]
    """
    if "\n" not in text and "\r" not in text and not flattened.may_have_marker(text):
        return [Passage(text, True)]
    # Neither step moves a character, so offsets in the lines are offsets in the text.
    lines = Lines(attributions.on_own_line(unicode.mask_newer(text[:_MAX_EXAMINED])))
    own = _own_lines(lines) if len(lines) > 1 else [True]
    if all(own):
        is_flattened = 0 < len(lines) <= _MAX_FLATTENED_LINES
        return _split_last_line(text, lines) if is_flattened else [Passage(text, True)]
    changes = [at for at in range(1, len(own)) if own[at] != own[at - 1]]
    cuts = pairwise([0, *lines.offsets(changes), len(text)])
    return [Passage(text[start:stop], own[at]) for at, (start, stop) in zip([0, *changes], cuts, strict=True)]


def _own_lines(lines: Lines, depth: int = 0) -> list[bool]:
    """Return whether each line is the writer's own."""
    own = [True] * len(lines)
    # A signature ends a section: the lines between two messages that are quoted.
    body = section = headers.end_of_heading(lines)
    heading = lines[:body]
    expects_forward = headers.has_forward_subject(heading)
    for found in replies.earlier_messages(lines, body):
        if isinstance(found, replies.Quote):
            if found.has_attribution:
                _mark_signature(lines, own, range(section, found.start))
                section = found.stop
            _mark(own, range(found.start, found.stop), False)
            continue
        _mark_signature(lines, own, range(section, found.start))
        said = [lines[at] for at in range(body, found.start) if own[at]]
        is_forward = found.is_forward or expects_forward
        if not is_forward and _is_substantial(said, heading):
            _mark(own, range(found.start, len(lines)), False)
            return own
        # The earlier message is what the text is about, so it is read in the same way.
        body = section = found.stop
        heading = []
        expects_forward = headers.has_forward_subject(lines[found.start : found.stop])
        if replies.has_mark(lines[found.stop - 1]):
            # Apple Mail marks each line of a forwarded message, so all of it has been found.
            body, expects_forward = found.start, False
            if depth < _MAX_DEPTH:
                own[found.start : found.stop] = _own_marked_lines(lines[found.start : found.stop], depth + 1)
        elif is_forward:
            for at in range(found.start, found.stop):
                own[at] = not headers.is_routing(lines[at])
    _mark_signature(lines, own, range(section, len(lines)))
    if all(own) or _is_substantial([lines[at] for at in range(body, len(lines)) if own[at]], heading):
        return own
    return [True] * len(lines)


def _own_marked_lines(marked: list[str], depth: int) -> list[bool]:
    """Return whether each line of a forwarded message is its writer's own, once one `>` is taken off."""
    unmarked = list(map(replies.without_mark, marked))
    found = iter(_own_lines(Lines("\n".join(unmarked)), depth))
    own, is_own = [], True
    for line in unmarked:
        if line:  # A blank line goes with the line before it.
            is_own = next(found)
        own.append(is_own)
    return own


def _mark(own: list[bool], where: range, is_own: bool) -> None:
    own[where.start : where.stop] = [is_own] * len(where)


def _mark_signature(lines: Lines, own: list[bool], section: range) -> None:
    signed = signatures.signature(lines, own, section)
    if signed:
        _mark(own, signed, False)
        _mark(own, signatures.postscript(lines, signed), True)


def _split_last_line(text: str, lines: Lines) -> list[Passage]:
    """Split a text at the first marker inside its last line, if something of substance comes before that."""
    line = lines[-1]
    rest = flattened.start_of_rest(line, expects_forward=headers.has_forward_subject(lines[:-1]))
    if not rest or not _is_substantial([line[:rest].rstrip()], lines[:-1]):
        return [Passage(text, True)]
    (start,) = lines.offsets([len(lines) - 1])
    cut = len(text) - len(text[start:].lstrip()) + rest
    return [Passage(text[:cut], True), Passage(text[cut:], False)]


def _is_substantial(said: list[str], heading: list[str]) -> bool:
    """Return whether a writer's lines say more than a greeting, or more than "FYI" under "Fwd:"."""
    words: list[str] = []
    for line in said:
        if not shapes.is_greeting(line):
            words += shapes.words(line[:200])
        if len(words) > _MAX_POINTER_WORDS:
            return True
    # Scripts without spaces have about two characters to a word.
    count = sum(len(word) // 2 if word[0] >= "\u2e80" else 1 for word in words)
    if headers.has_forward_subject(heading):
        return count > _MAX_POINTER_WORDS
    return bool(words)
