"""Recognising the text that a program adds to a message: taglines and legal notices."""

from ngstore.core.quoting import phrases
from ngstore.core.quoting.shapes import Pattern

_OPENING = Pattern("|".join(phrases.THIS_MESSAGE + phrases.COMPANY_NOTICES))
_TAGLINE_ENDS = tuple(phrases.TAGLINE_ENDS)
_DECORATION = "-_*=#[]().。 \u200f\u202b\u202c"


def is_tagline(line: str) -> bool:
    """Return whether a line begins with what the message was sent with: "Sent from my iPhone"."""
    line = line[:100].partition("<")[0].partition(". ")[0].partition(" - ")[0]
    if len(line) > 70:
        return False
    lowered = line.lower().strip(_DECORATION)
    if not (lowered.startswith(phrases.TAGLINE_STARTS) or _ends_as_tagline(lowered)):
        return False
    # A full sentence can begin in the same way: "Sent from my phone, the payment never arrived."
    if lowered.count(" ") > 8 or ("," in lowered and line.endswith(".") and "excuse" not in lowered):
        return False
    return any(device in lowered for device in phrases.DEVICES)


def _ends_as_tagline(line: str) -> bool:
    if not line.endswith(_TAGLINE_ENDS):
        return False
    return any(line.endswith(end) and line.startswith(starts) for end, starts in phrases.TAGLINE_ENDS.items())


def is_notice(lines: list[str]) -> bool:
    """Return whether a legal notice begins on the first of these lines."""
    opening = lines[0][:200].lower().lstrip(_DECORATION)[:70]
    if opening.startswith(phrases.NOTICE_STARTS) or opening.rstrip(_DECORATION) == "disclaimer":
        return True
    found = _OPENING.compiled.search(opening)
    if not found or _is_in_later_sentence(opening[: found.start()]):
        return False
    if found[0] in phrases.COMPANY_NOTICES:
        return True
    paragraph = " ".join(line[:400] for line in lines)[:400].lower()
    if any(word in paragraph for word in phrases.SECRECY_WORDS):
        return True
    return sum(word in paragraph for word in phrases.LEGAL_WORDS) >= 2


def _is_in_later_sentence(before: str) -> bool:
    """Return whether the words before "this message" end a sentence, or are about the writer."""
    return (
        ". " in before.replace("ltd. ", "")
        or "? " in before
        or before.startswith(("i ", "my ", "we ", "why "))
    )
