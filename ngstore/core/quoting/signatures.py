"""Finding where a message's signature or footer begins."""

from itertools import takewhile

from ngstore.core.quoting import footers, phrases, shapes
from ngstore.core.quoting.lines import FENCE, Lines
from ngstore.core.quoting.shapes import Pattern

#: A signature with its legal notices has at most this many lines, and one with a weak marker has fewer.
_MAX_LINES = 30
_MAX_SHORT_LINES = 12

_DELIMITERS = frozenset({"--", "—", "__"})
_POSTSCRIPT = Pattern(r"(?i)\(?(?:(?:p\.? ?){1,2}[sd][.: ]|btw\b|edit:|update:|з\.?ы\b|追伸|추신)")
_FIRST_WORDS = frozenset(phrase.partition(" ")[0] for phrase in phrases.CLOSINGS | phrases.THANKS)


def signature(lines: Lines, own: list[bool], where: range) -> range:
    """Return the lines of the signature that ends a range of lines, which may be none."""
    for at in where[-_MAX_LINES:]:
        if own[at] and _begins_signature(lines, at, where.stop) and not _is_separator(lines, at, where):
            return range(at, where.stop)
    return range(0)


def postscript(lines: Lines, signed: range) -> range:
    """Return the paragraph of a signature that begins with "P.S.", which may be none."""
    for start in signed:
        if _POSTSCRIPT.compiled.match(lines[start]):
            for at in range(start + 1, signed.stop):
                if lines.follows_blank(at) or _begins_signature(lines, at, signed.stop):
                    return range(start, at)
            return range(start, signed.stop)
    return range(0)


def _begins_signature(lines: Lines, at: int, stop: int) -> bool:
    """Return whether a line begins a signature. The tests of length spare most lines the costly rules."""
    line = lines[at]
    if line[0] in shapes.RULE_CHARACTERS:
        if line in _DELIMITERS:
            return True
        if line.startswith("-- ") and _is_only_dash(lines, at, stop):
            return True
        if shapes.is_rule(line):
            return _is_rule_before_footer(lines, at, stop)
    if len(line) <= 50 and _is_closing(lines, at, stop):
        return True
    if "agr" in line and _is_formal_closing(line):
        return True
    if not lines.may_open_paragraph(at):
        return len(line) <= 40 and footers.is_tagline(line)
    if len(line) > 50 and "," in line[:30] and _is_closing_and_name(lines, at, stop):
        return True
    if footers.is_tagline(line) or footers.is_notice(lines[at : min(at + 4, stop)]):
        return True
    return stop - at <= _MAX_SHORT_LINES and _is_contact_block(lines, at, stop)


def _is_separator(lines: Lines, at: int, where: range) -> bool:
    """Return whether a line such as `--` is one of several that divide a message into parts."""
    # Mail clients put a space after the dashes that begin a signature.
    if lines[at] not in _DELIMITERS or lines.ends_in_space(at) or at + 1 == where.stop:
        return False
    if lines[where.start : where.stop].count(lines[at]) < 2:
        return False
    return not shapes.is_name(lines[at + 1]) and not _is_contact_line(lines[at + 1])


def _is_formal_closing(line: str) -> bool:
    """Return whether a line is one such as "Veuillez agréer, Madame, mes salutations distinguées."."""
    if len(line) > 200:
        return False
    words = shapes.words(line)
    return ("agréer" in words or "agreer" in words) and " ".join(words).startswith(
        phrases.FORMAL_CLOSING_STARTS
    )


def _is_only_dash(lines: Lines, at: int, stop: int) -> bool:
    """Return whether a last paragraph begins with a dash, and is not one of a list or of SQL's comments."""
    if not lines.follows_blank(at) or stop - at > 4 or shapes.is_lower_case(lines[at][3:]):
        return False
    return sum("--" in line or line.endswith(";") for line in lines[max(at - _MAX_LINES, 0) : stop]) == 1


def _is_closing(lines: Lines, at: int, stop: int) -> bool:
    """Return whether a line is a closing such as "Best regards,", with or without a name after it."""
    line = lines[at]
    words = shapes.words(line)
    if not words:
        return False
    if words[0] in _FIRST_WORDS:
        phrase = " ".join(words)
        if phrase in phrases.CLOSINGS:
            return True
        if phrase in phrases.THANKS:
            return _is_last_or_signed(lines, at, stop)
        if _is_closing_and_name(lines, at, stop):
            return True
    if not 1 < stop - at <= _MAX_SHORT_LINES or len(words) > 6 or not line[0].isalpha():
        return False
    if not phrases.CLOSING_WORDS.isdisjoint(words):
        return shapes.is_name(lines[at + 1]) and not line.endswith("?") and not shapes.is_lower_case(line)
    return line.endswith(shapes.COMMAS) and len(words) <= 4 and _is_unknown_closing(lines, at)


def _is_opening(lines: Lines, at: int) -> bool:
    """Return whether nothing but a greeting or a subject such as "Re: card" comes right before a line."""
    if not at or shapes.is_greeting(lines[at - 1]):
        return True
    return at == 1 and shapes.field_name(lines[0]) in phrases.REPLY_PREFIXES


def _is_last_or_signed(lines: Lines, at: int, stop: int) -> bool:
    """Return whether a "Thanks" ends the message, and is not followed by more of it."""
    if at + 1 == stop:
        return True
    following = lines[at + 1]
    if _is_opening(lines, at):
        return False
    if shapes.is_name(following):
        return True
    if not lines[at].endswith(shapes.COMMAS):
        return False
    if following.count(" ") < 2:
        return not following.endswith(shapes.SENTENCE_ENDS)  # Some write their name in lower case.
    return lines.follows_blank(at) and stop - at <= 4 and not _continues_sentence(following)


def _continues_sentence(line: str) -> bool:
    return shapes.is_lower_case(line) or line.startswith(("I ", "I'"))


def _is_closing_and_name(lines: Lines, at: int, stop: int) -> bool:
    """Return whether a line is one such as "Thanks, Ann", or has a closing in each of two languages."""
    before, _, after = lines[at][:100].replace("/", ",").replace(" - ", ",").partition(",")
    phrase, name = shapes.key(before), after.strip()
    if not name:
        return False
    if phrase in phrases.CLOSINGS:
        return shapes.is_name(name.partition(". ")[0]) or shapes.key(name) in phrases.CLOSINGS
    if phrase not in phrases.THANKS or not shapes.is_name(name) or _is_opening(lines, at):
        return False
    return at + 1 == stop or (stop - at <= _MAX_SHORT_LINES and not name.endswith("."))


def _is_unknown_closing(lines: Lines, at: int) -> bool:
    """Return whether a short line that ends in a comma is a closing in any language: a name follows it."""
    line, name = lines[at], lines[at + 1]
    if _is_opening(lines, at) or shapes.is_greeting(line) or not lines.may_open_paragraph(at):
        return False
    # Lists and code have commas at the ends of their lines too.
    if lines[at - 1].endswith((*shapes.COLONS, *shapes.COMMAS, "(", "[", "{")) or name.endswith(
        shapes.COMMAS
    ):
        return False
    if at + 2 < len(lines) and not lines.follows_blank(at) and not shapes.is_capitalised(lines[at + 2]):
        return False  # The sentence goes on after the name.
    return shapes.is_name(name) and not name.endswith(".") and not any(x in line[:-1] for x in ',:=(_"')


def _is_rule_before_footer(lines: Lines, at: int, stop: int) -> bool:
    """Return whether a rule sets off a footer, and not a heading, a listing or the next part of the text."""
    rule, above, below = lines[at], lines[max(at - _MAX_LINES, 0) : at], lines[at + 1 : stop]
    if not above or not below:
        return False
    if footers.is_notice(below[:4]):
        return True
    if len(below) > _MAX_SHORT_LINES or above[-1].endswith(shapes.COLONS) or _underlines_heading(lines, at):
        return False
    if any(map(shapes.is_rule, above)) or any(
        x.startswith(("# ", "## ", "### ", FENCE)) for x in above + below
    ):
        return False
    if _is_form(below):
        return False
    # Markdown has a blank line after a short rule.
    is_markdown = len(rule) < 10 and rule[0] != "_" and lines.follows_blank(at + 1)
    return not is_markdown or any(map(_is_contact_line, below))


def _underlines_heading(lines: Lines, at: int) -> bool:
    heading, rule = lines[at - 1], lines[at]
    if lines.follows_blank(at) or rule[0] == "_":
        return False
    return len(rule) == len(heading) or (
        heading.count(" ") < 4 and not heading.endswith(shapes.SENTENCE_ENDS)
    )


def _is_form(lines: list[str]) -> bool:
    """Return whether lines are the fields of a form, and not a writer's phone numbers and addresses."""
    names = list(map(shapes.field_name, lines))
    if not phrases.FORM_FIELDS.isdisjoint(names):
        return True
    return len(lines) > 1 and all(names[:2]) and not shapes.has_contact(lines[0])


def _is_contact_block(lines: Lines, at: int, stop: int) -> bool:
    """Return whether a paragraph begins with a name, and goes on to a job or a way to reach that person."""
    if not _can_be_signer(lines, at):
        return False
    line = lines[at]
    if line.startswith(("-", "— ", "– ")):
        is_in_list = any(other[0] == line[0] for other in (lines[at - 1], *lines[at + 1 : at + 2]))
        return not is_in_list
    if line.count("|") >= 2 or _ends_in_closing(lines[at - 1]):
        return line[0] != "|"
    card = list(takewhile(lambda part: not _is_prose(part), lines[at : min(at + 5, stop)]))
    if _is_form(card[1:]) and not all(map(shapes.has_contact, card[1:])):
        return False
    return any(map(shapes.has_contact, card)) or _is_full_name_and_job(lines, at, card)


def _can_be_signer(lines: Lines, at: int) -> bool:
    """Return whether a line is a name, and not a greeting, a heading or an item of a list."""
    line = lines[at]
    if not shapes.is_name(line) or _is_prose(line) or shapes.is_greeting(line) or _is_opening(lines, at):
        return False
    is_heading = line.isupper() and ("," in line or line.endswith("-"))
    is_item = line.startswith(("- ", "* ")) or lines[at - 1].endswith(shapes.COLONS)
    return not is_heading and not is_item


def _is_full_name_and_job(lines: Lines, at: int, card: list[str]) -> bool:
    """Return whether the lines `card`, which begin at `at`, give a job beside or under a full name."""
    name, _, job = card[0].replace(" | ", ", ").partition(", ")
    if " " not in name or not shapes.is_capitalised(name.lstrip("*_") or name):
        return False
    if job:
        return lines.follows_blank(at) and ("|" in card[0] or _is_job(job))
    is_set_off = lines.follows_blank(at) or lines[at - 1].endswith(shapes.SENTENCE_ENDS)
    return is_set_off and len(card) > 1 and _is_job(card[1])


def _is_job(line: str) -> bool:
    """Return whether a line of a business card gives a job or a company."""
    return not shapes.is_lower_case(line) and not phrases.JOB_WORDS.isdisjoint(shapes.words(line))


def _ends_in_closing(line: str) -> bool:
    """Return whether a line's last sentence is a closing, as in "It still fails. Thanks,"."""
    last = shapes.key(line[-40:].rstrip(".!").replace("?", ".").replace("!", ".").rpartition(". ")[2])
    return last in phrases.CLOSINGS or last in phrases.THANKS


def _is_prose(line: str) -> bool:
    """Return whether a line has too many words in lower case for a line of a business card."""
    return len(line) > 120 or sum(word.isalpha() and shapes.is_lower_case(word) for word in line.split()) > 2


def _is_contact_line(line: str) -> bool:
    return not _is_prose(line) and shapes.has_contact(line)
