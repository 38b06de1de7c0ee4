"""The default classifier, which learns for each store how to combine several votes on `weighted`'s counts.

Only the combination is fitted, on a sample of bounded size, so the first answer after an update stays quick.
docs/classifiers.md has the formulas. The "base" scores in this package are those that `weighted` gives.
"""

from dataclasses import dataclass

from ngstore.api import Scheme, Scorer, Training, Unit, plugin
from ngstore.classifiers.stacked import format_1
from ngstore.classifiers.stacked.learning import Learner
from ngstore.classifiers.stacked.scorer import StackedScorer
from ngstore.classifiers.weighted import Weighted


@dataclass(frozen=True)
class Stacked:
    """Several votes from the same counts as `weighted`, mixed by weights that are learnt for each store."""

    unit: Unit = plugin("word")
    words: int = 2
    char_unit: Unit = plugin("char")
    chars: int = 5
    penalty: float = 4.0
    balance: float = 0.1

    per_category = ("biases", "recent *", "repeats")

    def __post_init__(self) -> None:
        if self.words < 1 or self.chars < 0 or self.penalty <= 0:
            raise ValueError("words and penalty must be above 0, and chars at least 0")

    @property
    def base(self) -> Weighted:
        """Return the `weighted` classifier that has the same schemes."""
        return Weighted(self.unit, self.words, self.char_unit, self.chars)

    def schemes(self) -> list[Scheme]:
        return self.base.schemes()

    def fit(self, training: Training) -> Scorer:
        learner = Learner(self.base, self.penalty, training)
        state = training.cached(learner.state)
        if format_1.is_its_state(state):
            state = format_1.upgraded(state, self.base, len(training.categories))
        return StackedScorer(self.base, self.balance, training, learner, state)
