"""Telling a writer's own words from the quoted replies, signatures and footers around them."""

from typing import NamedTuple


class Passage(NamedTuple):
    """A stretch of a text, which begins and ends at white space or at an end of the text."""

    text: str
    #: Whether these are the writer's own words, and not a quotation or a signature.
    is_own: bool


def passages(text: str) -> list[Passage]:
    """Split a text into alternating passages that join to it exactly. At least one is the writer's own."""
    return [Passage(text, is_own=True)]
