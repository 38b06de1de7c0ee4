"""Recognising the line that says who is quoted, such as "On 5 May 2024, Ann <ann@example.com> wrote:"."""

from ngstore.core.quoting import phrases, shapes
from ngstore.core.quoting.lines import Lines
from ngstore.core.quoting.shapes import Pattern

MAX_LENGTH = 250

#: Clients put dashes or marks of writing direction after the last word.
_TRAILING = "-_ \u200e\u200f\u202c"
_ON_WEEKDAY = Pattern(r"On (?:Mon|Tues?|Wed(?:nes)?|Thu(?:rs)?|Fri|Sat(?:ur)?|Sun)(?:day)?\b")
_NUMERIC_DATE = Pattern(r"\d[./-]\d\d?[./-]\d")
#: Yahoo Mail puts the attribution on the last line of the reply.
_RUN_ON = Pattern(rf" (?<![>|:-] )(?={_ON_WEEKDAY.source}, .{{10,150}} wrote:[ \xa0]{{0,9}}[\r\n])")


def on_own_line(text: str) -> str:
    """Replace the space before an attribution that continues a line with a line break."""
    return _RUN_ON.compiled.sub("\n", text) if " wrote:" in text else text


def has_verb(line: str) -> bool:
    """Return whether a line has a word for "wrote"."""
    if not phrases.WROTE.isdisjoint(shapes.words(line)):
        return True
    return not line.isascii() and any(verb in line for verb in phrases.WROTE_UNSPACED)


def ends_as_one(line: str) -> bool:
    """Return whether a line ends as an attribution does."""
    return line.rstrip(_TRAILING).endswith((*shapes.COLONS, "wrote"))


def is_unmistakable(line: str) -> bool:
    """Return whether a line is so plainly an attribution that no marked line has to follow it."""
    if len(line) > MAX_LENGTH or not ends_as_one(line):
        return False
    if line.endswith("writes:"):
        return False  # News readers write this, and their users reply below the quote.
    has_address = "@" in line and bool(shapes.BRACKETED_ADDRESS.compiled.search(line))
    has_date = shapes.has_date(line)
    if has_address and has_date:
        return True
    if not (has_date or "@" in line or _ON_WEEKDAY.compiled.match(line)) or not has_verb(line):
        return False
    if has_address or shapes.CLOCK.compiled.search(line):
        return True
    # "In 1905, Einstein wrote:" is prose, so a year alone is not enough.
    if sum(map(str.isdecimal, line)) == 4 and "@" not in line:
        return False
    if _NUMERIC_DATE.compiled.search(line) and len(line) <= 60 and not line.startswith("I "):
        return True
    return len(line) <= 100 and (
        has_verb(line.rstrip(_TRAILING)[-12:]) or line.split()[0] in phrases.ATTRIBUTION_STARTS
    )


def is_plausible(line: str) -> bool:
    """Return whether a line is an attribution, given that a marked line follows it."""
    if len(line) > MAX_LENGTH:
        return False
    if line.rstrip(_TRAILING).endswith(shapes.COLONS):
        return "@" in line or line.count(" ") < 3 or has_verb(line) or shapes.has_date(line)
    return ("@" in line or shapes.has_date(line)) and has_verb(line[-25:])


def is_wrapped(lines: Lines, at: int) -> bool:
    """Return whether the attribution that ends on this line began on the line before."""
    first, second = lines[at - 1], lines[at]
    if lines.follows_blank(at) or not 30 <= len(first) <= MAX_LENGTH or first.endswith(shapes.SENTENCE_ENDS):
        return False
    if second.split(maxsplit=1)[0] in phrases.ATTRIBUTION_STARTS:
        return False
    if shapes.BRACKETED_ADDRESS.compiled.search(first):
        return True
    return shapes.has_date(first) and not shapes.DATE.compiled.search(second)
