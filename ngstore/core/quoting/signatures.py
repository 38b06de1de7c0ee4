"""Finding where a message's signature or footer begins."""

from ngstore.core.quoting import phrases, shapes
from ngstore.core.quoting.lines import Lines
from ngstore.core.quoting.shapes import Pattern

#: A signature with its legal notices has at most this many lines, and one with a weak marker has fewer.
_MAX_LINES = 30
_MAX_SHORT_LINES = 10

_POSTSCRIPT = Pattern(r"(?i)\(?(?:p\.? ?){1,2}[sd][.: ]|追伸|추신")


def signature(lines: Lines, start: int, stop: int) -> range:
    """Return the lines of the signature that ends the lines from `start` up to `stop`, which may be none."""
    for at in range(max(start, stop - _MAX_LINES), stop):
        if _begins_signature(lines, at, stop):
            return range(at, stop)
    return range(stop, stop)


def postscript(lines: Lines, signed: range) -> range:
    """Return the paragraph of a signature that begins with "P.S.", which may be none."""
    for start in signed:
        if _POSTSCRIPT.compiled.match(lines[start]):
            stop = start + 1
            while stop < signed.stop and not (
                lines.follows_blank(stop) or _begins_signature(lines, stop, signed.stop)
            ):
                stop += 1
            return range(start, stop)
    return range(0)


def _begins_signature(lines: Lines, at: int, stop: int) -> bool:
    line = lines[at]
    if line in ("--", "—", "__"):
        return True
    if line[0] in shapes.RULE_CHARACTERS and shapes.is_rule(line):
        return _is_rule_before_footer(lines, at, stop)
    if len(line) <= 60 and (_is_closing(lines, at, stop) or is_tagline(line)):
        return True
    if at and not lines.follows_blank(at) and not lines[at - 1].endswith((".", "?", "!")):
        return False
    return is_notice(" ".join(lines[at : min(at + 3, stop)]), len(line)) or _is_contact_block(lines, at, stop)


def _is_closing(lines: Lines, at: int, stop: int) -> bool:
    """Return whether a line is a closing such as "Best regards,", with or without a name after it."""
    line = lines[at]
    phrase = shapes.key(line)
    if phrase in phrases.CLOSINGS:
        return True
    ends_in_comma = line.endswith(shapes.COMMAS)
    if phrase in phrases.THANKS:
        return at + 1 == stop or shapes.is_name(lines[at + 1]) or (ends_in_comma and stop - at <= 2)
    before, _, after = line.replace(" / ", ",").partition(",")
    if after.strip():
        first = shapes.key(before)
        if first in phrases.CLOSINGS:
            return shapes.is_name(after.strip()) or shapes.key(after) in phrases.CLOSINGS
        is_followed_by_name = at + 1 == stop or shapes.is_name(lines[at + 1])
        return first in phrases.THANKS and shapes.is_name(after.strip()) and is_followed_by_name
    # In any language, a closing is a short paragraph that ends in a comma, and a name follows it.
    return (
        ends_in_comma
        and lines.follows_blank(at)
        and 1 < stop - at <= _MAX_SHORT_LINES
        and phrase.count(" ") < 4
        and line[:-1].replace(" ", "").isalpha()
        and not shapes.is_greeting(line)
        and shapes.is_name(lines[at + 1])
        and not lines[at + 1].endswith((".", *shapes.COMMAS))
        and not lines[at - 1].endswith(shapes.COLONS)
    )


def is_tagline(line: str) -> bool:
    """Return whether a line only says what the message was sent with."""
    lowered = line.lower().strip("-_*[]().。 \u200f\u202b\u202c")
    if not (lowered.startswith(phrases.TAGLINE_STARTS) or lowered.endswith(phrases.TAGLINE_ENDS)):
        return False
    return any(device in lowered for device in phrases.DEVICES)


def is_notice(paragraph: str, first_line: int) -> bool:
    """Return whether a paragraph is a legal notice. Its first line has `first_line` characters."""
    lowered = paragraph[:400].lower().lstrip("*_[( ")
    if lowered.startswith(phrases.NOTICE_STARTS):
        return True
    opening = lowered[: min(first_line, 60)]
    if not any(word in opening for word in phrases.MESSAGE_WORDS):
        return False
    return sum(word in lowered for word in phrases.LEGAL_WORDS) >= 2


def _is_rule_before_footer(lines: Lines, at: int, stop: int) -> bool:
    """Return whether a rule sets off a footer, and not a heading, a listing or the next part of the text."""
    if at + 1 == stop or not at or lines[at - 1].endswith(shapes.COLONS):
        return False
    rule, below = lines[at], lines[at + 1 : stop]
    if not lines.follows_blank(at) and abs(len(rule) - len(lines[at - 1])) <= 2:
        return False
    if any(line.startswith(("# ", "## ", "### ", "```")) for line in lines[max(at - _MAX_LINES, 0) : stop]):
        return False
    if is_notice(" ".join(below[:3]), len(below[0])):
        return True
    if len(below) > _MAX_SHORT_LINES or any(map(shapes.is_rule, lines[max(at - _MAX_LINES, 0) : at])):
        return False
    if any(map(shapes.has_contact, below)):
        return True
    # Markdown has blank lines around a short rule.
    return len(rule) >= 10 or (lines.follows_blank(at) and not lines.follows_blank(at + 1))


def _is_contact_block(lines: Lines, at: int, stop: int) -> bool:
    """Return whether a paragraph begins with a name, and goes on to a job or a way to reach that person."""
    if stop - at > _MAX_SHORT_LINES or not lines.follows_blank(at) or lines[at - 1].endswith(shapes.COLONS):
        return False
    if not shapes.is_name(lines[at]) or shapes.is_greeting(lines[at]):
        return False
    block = [line for line in lines[at : min(at + 5, stop)] if len(line) <= 120]
    if any(map(shapes.has_contact, block)):
        return True
    return any(not phrases.JOB_WORDS.isdisjoint(shapes.words(line)) for line in block[:2]) and stop - at > 1
