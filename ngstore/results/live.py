"""How saved answers have fared against the labels that came later."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Week:
    """The texts whose first saved answer is from the week that begins on this Monday, in UTC."""

    week: str
    texts: int
    answered: int
    #: The answers whose text has since got a label, and those of them that were right.
    judged: int
    right: int
    #: Texts by their best guess, and by the label that came later.
    guesses: dict[str, int]
    labels: dict[str, int]

    @property
    def accuracy(self) -> float | None:
        return self.right / self.judged if self.judged else None

    @property
    def share_answered(self) -> float | None:
        return self.answered / self.texts if self.texts else None


@dataclass(frozen=True)
class Movement:
    """A share that has moved by more than chance."""

    week: str
    #: `accuracy` or `answered`; or a category's share of the `labels` or of the `guesses`.
    kind: str
    category: str | None
    before: float
    now: float
    p_value: float


@dataclass(frozen=True)
class LiveReport:
    """How the saved answers have fared."""

    model: str | None
    weeks: list[Week]
    movements: list[Movement]
    #: Whether any week had an earlier one to be compared with.
    compared: bool = True
