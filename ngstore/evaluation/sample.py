"""Which of a store's documents are a fair sample of the texts that its model will meet."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass

from ngstore.core.draws import FEWEST
from ngstore.storage.backends.base import Transaction
from ngstore.storage.tables import draws

#: Once at most this share of the inbox's texts went without a label, the others are a fair sample of them.
_MOST_NEVER_LABELLED = 0.05
#: A test set is called selective if more than this share of it was picked for being hard.
_MOST_PICKED = 0.05


@dataclass(frozen=True)
class Sample:
    """The ids of some documents, divided by how they came to be labelled."""

    #: Those whose labels came with their input.
    imported: frozenset[str]
    random: frozenset[str]
    #: Those that were labelled because the model found them hard, or because a person sought them out.
    picked: frozenset[str]

    @staticmethod
    def among(transaction: Transaction, ids: Iterable[str]) -> "Sample":
        """Divide up the labelled documents that have these ids."""
        ids, sampling = frozenset(ids), draws.by_id(transaction)
        fair = {"random"}
        if sampling and draws.count_never_labelled(transaction) <= _MOST_NEVER_LABELLED * len(sampling):
            fair.add("selective")
        random = frozenset(name for name, kind in sampling.items() if kind in fair) & ids
        return Sample(ids.difference(sampling), random, ids.intersection(sampling) - random)

    @property
    def is_mostly_imported(self) -> bool:
        return len(self.imported) >= len(self.random) + len(self.picked)

    @property
    def tested(self) -> frozenset[str]:
        """The documents to measure the model on.

        Imported ones may be examples that somebody chose or wrote, so they are dropped once the random ones
        are twice as many. Dropping them sooner would make the figure jump.
        """
        if self.picked and len(self.random) >= max(2 * len(self.imported), FEWEST):
            return self.random
        return self.imported | self.random

    @property
    def lacking(self) -> int:
        """How many more random texts a figure needs."""
        if not self.picked or self.is_mostly_imported:
            return 0
        return max(FEWEST - len(self.tested), 0)

    def is_selective(self, tested: Collection[str]) -> bool:
        """Tell whether so many of these test documents were picked that their metrics would mislead."""
        return len(self.picked.intersection(tested)) > _MOST_PICKED * len(tested)

    def why_no_figure(self) -> str:
        """Say why the sample is too small, and what to do."""
        return (
            "There is no fair figure yet. The inbox offers the hardest texts first, so accuracy is measured "
            f"only on those that it draws at random. That needs {FEWEST}, and there are {len(self.tested)}. "
            f"Label about {2 * self.lacking} more texts in the inbox's order."
        )
