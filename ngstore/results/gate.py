"""The verdict on an import that was scored on a test file."""

from dataclasses import dataclass

from ngstore.results.base import Compound, Result

#: A fall that equals its limit may exceed it by this much through rounding.
_ROUNDING = 1e-9


@dataclass(frozen=True)
class CategoryChange(Result):
    """One category's F1 in two runs, or before and after an import."""

    category: str
    support: int
    f1_a: float
    f1_b: float
    difference: float


@dataclass(frozen=True)
class GateFigure(Result):
    """One metric before and after an import, and the most by which it may fall."""

    metric: str
    before: float
    after: float
    max_drop: float

    @property
    def fell_too_far(self) -> bool:
        return self.before - self.after > self.max_drop + _ROUNDING


@dataclass(frozen=True)
class GateVerdict(Compound):
    """How an import changes the default model's answers to a test file."""

    passed: bool
    #: Whether the store could answer before the import. If not, the figures before are 0.
    has_baseline: bool
    #: The number of test documents that were scored.
    documents: int
    figures: list[GateFigure]
    #: The categories whose F1 fell, the furthest first, and the names of those that collapsed.
    fell: list[CategoryChange]
    collapsed: list[str]
    #: The numbers of test documents that were left out: the import teaches their text, the store had learnt
    #: it already, or the store lacked one of their labels.
    taught: int
    stored: int
    unknown: int
