"""The rules by which some of the inbox's texts are drawn at random, to measure the model on.

The inbox offers the hardest texts first, so those that people label are no sample of what the model will
meet. A quarter of the texts are therefore *reserved*, by their hashes. They are offered in the order of their
hashes, which is as good as random, however hard or easy they are.
"""

from typing import Literal, NamedTuple

#: How a text came to be labelled. It is None for a label that came with its input.
#:
#: - `random`: the inbox drew it at random.
#: - `selective`: the inbox offered it as a useful one, or a person sought it out.
#: - `unsure`: it is, or was, in the inbox only because the model gave it no label.
Sampling = Literal["random", "selective", "unsure"]

#: The hashes below this are reserved.
RESERVED_BELOW = "4"
#: A figure needs at least this many random texts.
FEWEST = 30
#: Every second text is a random one until there are this many, so that there soon is a figure.
_EARLY = 50
#: After that, one text in this many is.
_ONE_IN = 5


class Draws(NamedTuple):
    """How many of the labelled documents have each kind of `Sampling`."""

    random: int = 0
    selective: int = 0
    unsure: int = 0

    @property
    def is_due(self) -> bool:
        """Whether the next text should be a random one. Two of those never follow each other."""
        turn = self.random + self.selective + self.unsure + 1
        return turn % 2 == 0 and self.random < max(turn // _ONE_IN, _EARLY)

    @property
    def most_passed_over(self) -> int:
        """How many reserved texts may be skipped or on a colleague's screen, ahead of one that is drawn."""
        return _EARLY + self.random


def is_reserved(text_hash: str, sampling: Sampling | None) -> bool:
    """Tell whether a waiting text is kept for the random draws."""
    return text_hash < RESERVED_BELOW and sampling is None
