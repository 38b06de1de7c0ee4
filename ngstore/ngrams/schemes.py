"""What is counted: a unit turns a text into tokens, and a scheme takes them n at a time."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

#: Bytes are a token each, a string is a token per character, and a list holds word-like tokens.
Tokens = bytes | str | Sequence[str]
Kind = Literal["bytes", "characters", "words"]

# An n-gram of the longest tokens must fit a Postgres index entry, which holds about 2,700 bytes.
MAX_N: dict[Kind, int] = {"bytes": 32, "characters": 32, "words": 10}


@dataclass(frozen=True)
class Unit:
    """A unit plugin with its options chosen. Call it on a text to get the tokens."""

    name: str
    #: The options that differ from their defaults, as in a spec.
    variant: str
    #: Changes whenever the same text might give other tokens.
    version: str
    kind: Kind = field(compare=False)
    tokenize: Callable[[Sequence[str]], Sequence[Tokens]] = field(compare=False, repr=False)
    options: Mapping[str, Any] = field(default_factory=dict, compare=False, repr=False)

    def __call__(self, text: str) -> Tokens:
        return self.tokenize([text])[0]


@dataclass(frozen=True)
class Scheme:
    """N-grams of one unit. With `boundaries`, one mark precedes a text's tokens and one follows them."""

    unit: Unit
    n: int
    boundaries: bool = False

    def __post_init__(self) -> None:
        if not 1 <= self.n <= MAX_N[self.unit.kind]:
            raise ValueError(
                f"n-grams of {self.unit.name} are 1 to {MAX_N[self.unit.kind]} long, not {self.n}"
            )

    @property
    def variant(self) -> str:
        return ",".join(filter(None, [self.unit.variant, "boundaries" if self.boundaries else ""]))

    def __str__(self) -> str:
        return f"{self.unit.name} {self.n}" + (f" ({self.variant})" if self.variant else "")
