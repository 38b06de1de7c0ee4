"""A model's answers."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields
from typing import Any, Literal, Self

from ngstore.errors import InputError
from ngstore.results.base import Result, Results, data_frame

Abstention = Literal["empty", "unknown script", "no evidence", "low confidence"]


@dataclass(frozen=True)
class Score(Result):
    """One category's score for a text."""

    label: str
    #: Higher is better. The scale depends on the classifier.
    score: float
    #: The probability that this label is right, or None if the model is not calibrated.
    confidence: float | None


@dataclass(frozen=True)
class Rule(Result):
    """A phrase, or a column's value, that decides the answer whatever the model thinks."""

    id: int
    #: With a `column`, this is a value of that column.
    phrase: str
    label: str
    column: str | None = None

    def __str__(self) -> str:
        condition = f"{self.column} is" if self.column else "the text says"
        return f'rule {self.id}: {condition} "{self.phrase}"'


@dataclass(frozen=True)
class Prediction(Result):
    """The answer for one text."""

    id: str | None
    #: The best label, or None if the model abstains.
    label: str | None
    #: Every label that was given. There can be several with `decision=threshold`, or on a tie.
    labels: list[str]
    #: The probability that the best label is right, or None if the model is not calibrated.
    confidence: float | None
    #: The highest-scoring categories, best first.
    scores: list[Score]
    model: str
    revision: int
    #: The reason why there is no label, if the model abstains.
    abstained: Abstention | None = None
    #: The stored documents that the answer is based on, for classifiers such as `knn` that name them.
    neighbours: list[dict[str, Any]] | None = None
    #: The best category, even if `min_confidence` withheld it or replaced it with its parent.
    best_guess: str | None = None
    #: The rule that decided the answer, if one did. The confidence is then 1, and `scores` are the model's.
    rule: Rule | None = None


class Answers(Results[Prediction]):
    """A list of predictions, which remembers the index of the pandas series or frame that they answer."""

    _index: Any = None
    #: The answers in the order of the index, since the list itself may be sorted or sliced.
    _in_order: Sequence[Prediction] = ()

    @classmethod
    def to(cls, given: Any, answers: Iterable[Prediction]) -> Self:
        """Return the answers to an input, with its index if it has one."""
        found = cls(answers)
        if hasattr(given, "iloc"):
            found._index, found._in_order = given.index, tuple(found)
        return found

    def row_names(self) -> Any:
        """Return the index entry of each answer, or nothing if those are not known."""
        if self._index is None or len(self._index) != len(self._in_order):
            return ()
        places = {id(answer): place for place, answer in enumerate(self._in_order)}
        if not all(id(answer) in places for answer in self):
            return ()
        return self._index.take([places[id(answer)] for answer in self])

    def to_frame(self) -> Any:
        """Return a pandas data frame with a row for each answer, under the index of the input."""
        frame = data_frame(self, columns=[x.name for x in fields(Prediction)])
        if self._index is not None:
            names = self.row_names()
            if len(names) != len(self):
                raise InputError(
                    "the answers cannot be matched with the input's index, because rows were left out or "
                    "answers were added. pandas.DataFrame(answers) lists them without it"
                )
            frame.index = names if len(self) else self._index[:0]
        return frame.astype({"confidence": float})
