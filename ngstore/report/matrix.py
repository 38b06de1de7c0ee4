"""The confusion matrix, ordered so that categories which are confused with each other are adjacent."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import chain

import numpy as np
from scipy.cluster.hierarchy import leaves_list, linkage
from scipy.spatial.distance import squareform

from ngstore.results import Report

#: The most categories in the overview matrix, and in the full one.
GLANCE, MOST = 25, 300

_RIGHT, _WRONG = np.array([33, 102, 172]), np.array([196, 62, 28])


@dataclass(frozen=True)
class Cell:
    """A cell of the matrix. It is `right` if it lies on the diagonal."""

    documents: int
    #: The cell's share of the documents in its row's category.
    share: float
    right: bool

    @property
    def _intensity(self) -> float:
        # Mistakes have small shares, so the square root is taken to make them visible.
        return 0.1 + 0.9 * min(self.share if self.right else float(np.sqrt(self.share)), 1)

    @property
    def background(self) -> str:
        """The cell's colour, which is blue for right answers and red for mistakes."""
        mixed = 255 + ((_RIGHT if self.right else _WRONG) - 255) * self._intensity
        return "#" + bytes(mixed.round().astype(int).tolist()).hex()

    @property
    def ink(self) -> str:
        """A text colour that is legible on the background."""
        return "#ffffff" if self._intensity > 0.7 else "#1c2430"


@dataclass(frozen=True)
class Matrix:
    #: The expected categories, down the side.
    rows: list[str]
    #: The predicted categories in the same order. A last column, None, counts misses with no other label.
    columns: list[str | None]
    #: Each row's non-empty cells, in ascending order of their column numbers.
    cells: list[Mapping[int, Cell]]


def confusion_matrix(report: Report, limit: int = MOST) -> Matrix:
    """Build a run's confusion matrix. With over `limit` categories, keep those that are most confused."""
    by_name = {metrics.category: metrics for metrics in report.categories}
    confused = (
        name for pair in report.confusions if pair.predicted for name in (pair.expected, pair.predicted)
    )
    names = sorted(list(dict.fromkeys(chain(confused, by_name)))[:limit])
    counts: dict[tuple[str, str | None], int] = {
        (pair.expected, pair.predicted): pair.documents for pair in report.confusions
    }
    counts |= {(name, name): round(by_name[name].recall * by_name[name].support) for name in names}
    if len(by_name) > GLANCE:
        names = _clustered(names, counts)

    columns: list[str | None] = list(names)
    if any((name, None) in counts for name in names):
        columns.append(None)
    cells: list[Mapping[int, Cell]] = [
        {
            number: Cell(documents, documents / by_name[row].support, row == column)
            for number, column in enumerate(columns)
            if (documents := counts.get((row, column)))
        }
        for row in names
    ]
    return Matrix(names, columns, cells)


def _clustered(names: list[str], counts: Mapping[tuple[str, str | None], int]) -> list[str]:
    """Order the categories by hierarchical clustering, so that often confused ones are adjacent."""
    mixed = np.array([[counts.get((row, column), 0) for column in names] for row in names])
    distances = squareform(1 / (1 + mixed + mixed.T), checks=False)
    return [names[leaf] for leaf in leaves_list(linkage(distances, "average", optimal_ordering=True))]
