"""Units and schemes. A unit splits a text into tokens, and a scheme takes those tokens n at a time."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

#: A unit returns bytes (a token per byte), a string (a token per character) or a list of words.
Tokens = bytes | str | Sequence[str]
Kind = Literal["bytes", "characters", "words"]

# An n-gram of the longest tokens must fit a Postgres index entry, which holds about 2,700 bytes.
MAX_N: dict[Kind, int] = {"bytes": 32, "characters": 32, "words": 10}

#: The unit of a feature column's scheme. Its variant is the column's name, and its tokens are the values.
COLUMN_UNIT = "column"


@dataclass(frozen=True)
class Unit:
    """A unit plugin with its options chosen. Call it on a text to get the tokens."""

    name: str
    #: The options that differ from their defaults, as in a spec.
    variant: str
    #: The version changes whenever the same text might give different tokens.
    version: str
    kind: Kind = field(compare=False)
    tokenize: Callable[[Sequence[str]], Sequence[Tokens]] = field(compare=False, repr=False)
    options: Mapping[str, Any] = field(default_factory=dict, compare=False, repr=False)

    def __call__(self, text: str) -> Tokens:
        return self.tokenize([text])[0]


@dataclass(frozen=True)
class Scheme:
    """The n-grams of one unit. With `boundaries`, a start mark and an end mark surround each text."""

    unit: Unit
    n: int
    boundaries: bool = False

    def __post_init__(self) -> None:
        if not 1 <= self.n <= MAX_N[self.unit.kind]:
            raise ValueError(
                f"n-grams of {self.unit.name} are 1 to {MAX_N[self.unit.kind]} long, not {self.n}"
            )

    def __hash__(self) -> int:
        # A scheme is a key in several dictionaries for each answer, so this spares hashing the whole unit.
        return hash(self.unit.name) + self.n

    @staticmethod
    def of_column(name: str) -> "Scheme":
        """Return the scheme that counts the values of a feature column, each as one word."""
        return Scheme(Unit(COLUMN_UNIT, name, version="1", kind="words", tokenize=list), 1)

    @property
    def column(self) -> str | None:
        """Return the name of the feature column that the scheme counts, or None if it counts the text."""
        return self.unit.variant if self.unit.name == COLUMN_UNIT else None

    @property
    def variant(self) -> str:
        """Return the unit's non-default options and the `boundaries` flag as one string."""
        return ",".join(filter(None, [self.unit.variant, "boundaries" if self.boundaries else ""]))

    def __str__(self) -> str:
        return f"{self.unit.name} {self.n}" + (f" ({self.variant})" if self.variant else "")
