"""Reports that compare saved answers with the labels that their texts were given later."""

from dataclasses import dataclass

from ngstore.results.base import Result, Tabular


@dataclass(frozen=True)
class Week(Result):
    """The figures for the texts whose first saved answer was made in one week."""

    #: The date of the week's Monday, in UTC.
    week: str
    texts: int
    #: The number of texts that the model gave a label.
    answered: int
    #: The number of answers that can be judged, because their text has been labelled since.
    judged: int
    #: The number of judged answers that were right.
    right: int
    #: For each category, the number of texts for which it was the model's best guess.
    guesses: dict[str, int]
    #: For each category, the number of texts that were given that label later.
    labels: dict[str, int]

    @property
    def accuracy(self) -> float | None:
        return self.right / self.judged if self.judged else None

    @property
    def share_answered(self) -> float | None:
        return self.answered / self.texts if self.texts else None


@dataclass(frozen=True)
class Movement(Result):
    """A statistically significant change in a weekly figure."""

    week: str
    #: The figure that changed: "accuracy", "answered", or a category's share of the "labels" or "guesses".
    kind: str
    category: str | None
    before: float
    now: float
    p_value: float


@dataclass(frozen=True)
class LiveReport(Tabular):
    """The quality of the saved answers by week, and the significant changes in it."""

    _main_table = "weeks"

    model: str | None
    weeks: list[Week]
    movements: list[Movement]
    #: Whether any week had an earlier one to be compared with.
    compared: bool = True
