"""The confusion matrix, in an order that shows which categories are taken for each other."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import chain

import numpy as np
from scipy.cluster.hierarchy import leaves_list, linkage
from scipy.spatial.distance import squareform

from ngstore.results import Report

#: As many categories as can be read at a glance, and as many as are worth scrolling through.
GLANCE, MOST = 25, 300

_RIGHT, _WRONG = np.array([33, 102, 172]), np.array([196, 62, 28])


@dataclass(frozen=True)
class Cell:
    documents: int
    #: Of the documents of the row's category.
    share: float
    right: bool

    @property
    def _depth(self) -> float:
        # Mistakes are spread thin, so a root makes their small shares visible.
        return 0.1 + 0.9 * min(self.share if self.right else float(np.sqrt(self.share)), 1)

    @property
    def background(self) -> str:
        mixed = 255 + ((_RIGHT if self.right else _WRONG) - 255) * self._depth
        return "#" + bytes(mixed.round().astype(int).tolist()).hex()

    @property
    def ink(self) -> str:
        return "#ffffff" if self._depth > 0.7 else "#1c2430"


@dataclass(frozen=True)
class Matrix:
    #: The expected categories, down the side.
    rows: list[str]
    #: The predicted ones in the same order; then None, if some label was missed with none in its place.
    columns: list[str | None]
    #: For each row, its cells that are not empty, by rising column number.
    cells: list[Mapping[int, Cell]]


def confusion_matrix(report: Report, limit: int = MOST) -> Matrix:
    """Of more than `limit` categories, those in the most confused pairs."""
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

    columns: list[str | None] = [*names, *([None] if any((name, None) in counts for name in names) else [])]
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
    mixed = np.array([[counts.get((row, column), 0) for column in names] for row in names])
    distances = squareform(1 / (1 + mixed + mixed.T), checks=False)
    return [names[leaf] for leaf in leaves_list(linkage(distances, "average", optimal_ordering=True))]
