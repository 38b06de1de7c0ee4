"""Finding the markers that still show in a message whose line breaks an export has turned into spaces.

Nothing shows where a quote ends there, so everything after the first marker is taken for the rest. A
forwarded message is the exception: the first marker inside it counts.
"""

from collections.abc import Iterator
from itertools import takewhile
from typing import Literal, NamedTuple

from ngstore.core.quoting import attributions, footers, headers, phrases, shapes
from ngstore.core.quoting.shapes import Pattern

#: A marker after this many characters is not looked for. The writer's own words outweigh what follows it.
MAX_EXAMINED = 3000
#: This many forwards inside one another are followed.
_MAX_FORWARDS = 5

_COLON = Pattern(r"[:：](?![\d/])")
_RULE = Pattern(r"(?<!\S)(?:[-_=*‐]{3,}|--(?=\s)|##-)")
_TITLED_RULE = Pattern(r"(?:[-_=*‐]{3,40}|##-)[^-_=*‐]{3,80}(?:[-_=*‐]{3}|-##)")
_TOKEN = Pattern(r"\S+")
_APPLE_FORWARD = "Begin forwarded message"

#: The words, as they are written, with which a closing, a tagline or a notice can begin.
_FIRST_WORDS = frozenset(
    form + comma
    for phrase in (*phrases.CLOSINGS, *phrases.THANKS, *phrases.TAGLINE_STARTS, *phrases.THIS_MESSAGE)
    for form in [phrase.partition(" ")[0].capitalize()]
    if shapes.is_capitalised(form)
    for comma in ("", ",", "!")
) | {"Von", "İyi", "CONFIDENTIALITY", "Confidentiality", "DISCLAIMER:", "Disclaimer:"}


class Marker(NamedTuple):
    """The place in a line from which the words are not the writer's own. White space comes before it."""

    start: int
    kind: Literal["signature", "attribution", "headers", "forward"] = "signature"


def may_have_marker(line: str) -> bool:
    """Return False for most lines that have no marker, at very little cost."""
    if ":" in line or "：" in line or _has_rule(line):
        return True
    if line.isascii() and line[1:].islower():
        return False
    return not _FIRST_WORDS.isdisjoint(line[:MAX_EXAMINED].split()[1:])


def start_of_rest(line: str, *, expects_forward: bool) -> int | None:
    """Return where the writer's own words end. With `expects_forward`, the first headers begin a forward."""
    if not may_have_marker(line):
        return None
    line, offset = line[:MAX_EXAMINED], 0
    for _ in range(_MAX_FORWARDS):
        part = line[offset:]
        markers = sorted([*_rules(part), *_at_colons(part), *_signatures(part)])
        message = next((marker for marker in markers if marker.kind != "signature"), None)
        if not message or not (message.kind == "forward" or (message.kind == "headers" and expects_forward)):
            return offset + markers[0].start if markers and markers[0].start else None
        offset += _past_sender_field(part, message.start)
        expects_forward = False
    return None


def _past_sender_field(line: str, start: int) -> int:
    """Return the end of the "From:" of the forward that begins at `start`, or else of its first word."""
    words = list(_TOKEN.compiled.finditer(line, start, start + 120))
    senders = (word for word in words if shapes.key(word[0].partition(":")[0]) in phrases.FROM_FIELDS)
    return next(senders, words[0]).end()


def _has_rule(line: str) -> bool:
    return "--" in line or "___" in line or "===" in line or "***" in line or "‐‐‐" in line or "##-" in line


def _rules(line: str) -> Iterator[Marker]:
    """Yield each separator with a title, and a rule or a `--` that is the only one."""
    if not _has_rule(line):
        return
    rules = list(_RULE.compiled.finditer(line))
    for rule in rules:
        before, after = line[: rule.start()].rstrip(), line[rule.end() :]
        titled = _TITLED_RULE.compiled.match(line, rule.start())
        kind = headers.separator(titled[0]) if titled else None
        if kind == "forward":
            yield Marker(rule.start(), "forward")
        elif not before:
            continue  # No own words come before this rule, so it cannot end them.
        elif kind:
            yield Marker(rule.start(), "headers")
        elif titled and attributions.is_unmistakable(titled[0]):
            yield Marker(rule.start(), "attribution")
        elif rule[0] == "--":
            # A dash in prose looks the same, but has no sentence's end before it and no space of its own.
            is_set_off = before.endswith(shapes.SENTENCE_ENDS) or after.startswith("  ")
            if line.count(" -- ") == 1 and is_set_off and _begins_with_name(after.split(maxsplit=1), 1):
                yield Marker(rule.start())
        elif len(rule[0]) >= 20 and rule is rules[0] and not before.endswith(shapes.COLONS):
            yield Marker(rule.start())


def _at_colons(line: str) -> Iterator[Marker]:
    """Yield each attribution, each "From:" that other headers follow, and each name before a "Tel:"."""
    sender = None
    for colon in _COLON.compiled.finditer(line):
        before = line[max(colon.start() - 150, 0) : colon.start()].rstrip()
        if not before:
            continue
        word = before.rsplit(maxsplit=1)[-1]
        name = shapes.key(word)
        if name in phrases.FROM_FIELDS and sender is None:
            sender = _start_of_word(line, line.rindex(word, 0, colon.start()))
        elif sender is not None and colon.start() - sender < 300 and _is_second_header(line, sender, name):
            yield Marker(sender, "headers")
        elif before.endswith(_APPLE_FORWARD):
            yield Marker(_start_of_word(line, line.rindex(_APPLE_FORWARD, 0, colon.start())), "forward")
        elif name in phrases.PHONE_FIELDS and shapes.has_contact(line[colon.end() : colon.end() + 25]):
            yield from _name_before(line, colon.start())
        elif word.endswith(">") or attributions.has_verb(before[-50:]):
            yield from _attribution(line, colon.end())


def _is_second_header(line: str, sender: int, name: str) -> bool:
    """Return whether a field's name shows the "From:" at `sender` to begin a block of headers."""
    is_header = name in phrases.SENT_FIELDS or name in phrases.SUBJECT_FIELDS
    return is_header and shapes.has_date(line[sender : sender + 300])


def _attribution(line: str, stop: int) -> Iterator[Marker]:
    """Yield the start of the attribution that ends at `stop`, if it is one."""
    window = max(stop - 150, 0)
    is_marked = line[stop : stop + 4].lstrip().startswith(">")
    if not is_marked and not attributions.is_unmistakable(line[window:stop]):
        return
    # It begins at its date or address, or at a word such as "On" just before them.
    parts = (shapes.CLOCK, shapes.DATE, shapes.BRACKETED_ADDRESS)
    starts = [found[-1].start() for x in parts if (found := list(x.compiled.finditer(line, window, stop)))]
    anchor = _start_of_word(line, min(starts, default=stop - 1))
    words = _TOKEN.compiled.finditer(line, _start_of_word(line, max(anchor - 35, 0)), anchor)
    starts = [word.start() for word in words if word[0] in phrases.ATTRIBUTION_STARTS]
    if starts:
        yield Marker(starts[-1], "attribution")
    else:
        # The few words before it are then a name or a weekday, and the reply is somewhere after the quote.
        is_at_start = len(line[:anchor].split()) <= 3 and "?" not in line[:anchor]
        yield Marker(0 if is_at_start else anchor, "attribution")


def _name_before(line: str, stop: int) -> Iterator[Marker]:
    """Yield the start of the capitalised words that end at `stop`, if they can be a name and a job."""
    words = list(_TOKEN.compiled.finditer(line, _start_of_word(line, max(stop - 100, 0)), stop))
    card = list(takewhile(lambda word: _is_on_card(word[0]), reversed(words)))
    # The writer's last words may be "PIN" or "$20", which no name begins with.
    names = [
        word for word in card[2:] if shapes.is_capitalised(word[0]) and shapes.is_lower_case(word[0][-1])
    ]
    if names:
        yield Marker(names[-1].start())


def _is_on_card(word: str) -> bool:
    return not shapes.is_lower_case(word) and not word.endswith(shapes.SENTENCE_ENDS)


def _start_of_word(line: str, at: int) -> int:
    while at and not line[at - 1].isspace():
        at -= 1
    return at


def _signatures(line: str) -> Iterator[Marker]:
    """Yield each closing before a name, each tagline and each legal notice."""
    words = line.split()
    for at in [at for at, word in enumerate(words) if word in _FIRST_WORDS and at]:
        following = words[at : at + 9]
        if (
            _is_closing(following)
            or _is_tagline(following)
            or footers.is_notice([" ".join(words[at : at + 60])])
        ):
            offset = len(line) - len(line.split(maxsplit=at)[-1])
            yield Marker(offset)
            return


def _is_closing(words: list[str]) -> bool:
    """Return whether words begin with a closing and a name."""
    for length in range(1, min(len(words), 6)):
        phrase, name = shapes.key(" ".join(words[:length])), words[length : length + 2]
        has_comma = words[length - 1].endswith(shapes.COMMAS)
        if phrase in phrases.CLOSINGS and (has_comma or length > 1) and _begins_with_name(name, 1):
            return True
        is_punctuated = has_comma or words[length - 1].endswith("!")
        if phrase in phrases.THANKS and is_punctuated and _begins_with_name(name, len(name)):
            return True
    return False


def _begins_with_name(words: list[str], length: int) -> bool:
    name = words[:length]
    return len(name) == length and all(shapes.is_name(word) for word in name) and not name[0].endswith(".")


def _is_tagline(words: list[str]) -> bool:
    return footers.is_tagline(" ".join(words[:4])) and not words[:4][-1].endswith(",")
