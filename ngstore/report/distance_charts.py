"""The figures of a table of distances: a heat map, a dendrogram and a map."""

from dataclasses import replace
from functools import partial
from itertools import cycle
from pathlib import PurePosixPath
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from scipy.cluster.hierarchy import dendrogram, leaves_list, linkage
from scipy.spatial.distance import squareform

from ngstore.api import Floats
from ngstore.report.drawing import GREY, Chart
from ngstore.report.experiment_charts import LINES
from ngstore.report.text import figure_label
from ngstore.results import Distances

#: Above these counts, the row labels, the labels of the map's points, and the legend are left out.
_MOST_NAMED, _MOST_NAMED_POINTS, _MOST_IN_LEGEND = 150, 30, 28
_LABEL_LENGTH = 32


def charts(found: Distances) -> list[Chart]:
    """Return the heat map, the dendrogram and the two-dimensional map of a table of distances."""
    found = (
        found if found.groups == found.names else replace(found, names=_without_common_affixes(found.names))
    )
    symmetrised = symmetric(found.values)
    tree = linkage(
        squareform(symmetrised, checks=False), "average", optimal_ordering=len(symmetrised) <= _MOST_NAMED
    )
    side = max(0.17 * min(len(symmetrised), _MOST_NAMED), 3)
    method = f"By {found.model}."
    if not np.allclose(found.values, found.values.T):
        method += " The two directions of a pair are averaged."
    points, share = mapped(symmetrised)
    scaling = f"Classical multidimensional scaling; these two axes hold {share:.0%} of the spread."
    draw_heat_map, draw_tree = partial(_draw_heat_map, found, tree), partial(_draw_tree, found, tree)
    return [
        Chart("heat-map", "Distances", f"By {found.model}.", draw_heat_map, (side + 1, side)),
        Chart("dendrogram", "Dendrogram", f"Average linkage. {method}", draw_tree, (5, side)),
        Chart("map", "Map", f"{scaling} {method}", partial(_draw_map, found, points), (6, 5)),
    ]


def _without_common_affixes(ids: list[str]) -> list[str]:
    """Remove the folder and the file extension that all the ids share."""
    ends = (end for end, character in enumerate(ids[0], 1) if character == "/")
    folder = max((end for end in ends if all(name.startswith(ids[0][:end]) for name in ids)), default=0)
    suffix = PurePosixPath(ids[0]).suffix
    shared = suffix if all(name.endswith(suffix) for name in ids) else ""
    return [name[folder:].removesuffix(shared) for name in ids]


def symmetric(values: Floats) -> Floats:
    """Average each pair's two distances, and make them non-negative with a zero diagonal for clustering."""
    symmetrised = (values + values.T) / 2
    symmetrised -= min(symmetrised.min(), 0)
    np.fill_diagonal(symmetrised, 0)
    return symmetrised


def mapped(distances: Floats) -> tuple[Floats, float]:
    """Embed the distances in two dimensions by classical multidimensional scaling.

    Return the points, and the share of the variance that the two dimensions explain.
    """
    squares = distances**2
    centred = squares - squares.mean(axis=0) - squares.mean(axis=1, keepdims=True) + squares.mean()
    eigenvalues, axes = np.linalg.eigh(-centred / 2)
    eigenvalues, axes = eigenvalues[::-1].clip(0), axes[:, :-3:-1]
    axes *= np.sign(axes[np.abs(axes).argmax(axis=0), [0, 1]])  # Fix each eigenvector's arbitrary sign.
    return axes * np.sqrt(eigenvalues[:2]), float(eigenvalues[:2].sum() / (eigenvalues.sum() or 1))


def _styles(found: Distances) -> dict[str, tuple[str, str]]:
    """Choose a colour and a marker for each category. If the points are categories, all get the same."""
    if found.groups == found.names:
        return dict.fromkeys(found.groups, LINES[0])
    # The markers shift by one each time that the colours repeat, so that every pair is distinct.
    pairs = [
        (colour, LINES[(place + lap) % len(LINES)][1])
        for lap in range(len(LINES))
        for place, (colour, _) in enumerate(LINES)
    ]
    return dict(zip(sorted(set(found.groups)), cycle(pairs)))


def _name_rows(axis: Any, found: Distances, order: Any, places: Any, **text: Any) -> None:
    """Put the rows' names on an axis at `places`, in the given order and in their categories' colours."""
    if len(order) > _MOST_NAMED:
        axis.set_ticks([])
        return
    names, styles = [found.names[row] for row in order], _styles(found)
    axis.set_ticks(places, [figure_label(name, _LABEL_LENGTH) for name in names], size=8, **text)
    if found.groups != found.names:
        for label, row in zip(axis.get_ticklabels(), order, strict=True):
            label.set_color(styles[found.groups[row]][0])


def _draw_heat_map(found: Distances, tree: Any, axes: Axes) -> None:
    """Draw the distances as a grid of colours, in the order of the dendrogram's leaves."""
    order = leaves_list(tree)
    # The diagonal is masked, because its zeros would use up most of the colour scale.
    shown = np.ma.masked_where(np.eye(len(order), dtype=bool), found.values[np.ix_(order, order)])
    image = axes.imshow(shown, cmap="viridis_r", interpolation="none")
    axes.figure.colorbar(image, ax=axes, label="distance", shrink=0.8)
    _name_rows(axes.xaxis, found, order, range(len(order)), rotation=90)
    _name_rows(axes.yaxis, found, order, range(len(order)))


def _draw_tree(found: Distances, tree: Any, axes: Axes) -> None:
    """Draw the dendrogram sideways, with its leaves on the right."""
    drawn = dendrogram(tree, no_plot=True)
    for places, heights in zip(drawn["icoord"], drawn["dcoord"], strict=True):
        axes.plot(heights, places, color=GREY, linewidth=0.9)
    size = len(drawn["leaves"])
    axes.yaxis.tick_right()
    _name_rows(axes.yaxis, found, drawn["leaves"], np.arange(size) * 10 + 5)  # SciPy's leaf positions.
    axes.set(xlabel="distance", xlim=(1.03 * tree[:, 2].max() or 1, 0), ylim=(size * 10, 0))
    axes.tick_params("y", length=0)
    axes.spines["left"].set_visible(False)


def _draw_map(found: Distances, points: Floats, axes: Axes) -> None:
    """Draw the embedded points, coloured by category."""
    groups, styles = np.array(found.groups, object), _styles(found)
    handles = [
        axes.scatter(points[groups == name, 0], points[groups == name, 1], s=22, c=colour, marker=marker)
        for name, (colour, marker) in styles.items()
    ]
    if len(points) <= _MOST_NAMED_POINTS:
        for name, group, point in zip(found.names, found.groups, points, strict=True):
            name = name.removeprefix(f"{group}/")  # The colour already shows the category.
            axes.annotate(
                figure_label(name, _LABEL_LENGTH), point, (4, 3), textcoords="offset points", size=7
            )
    if found.groups != found.names and len(styles) <= _MOST_IN_LEGEND:
        labels = [figure_label(name, _LABEL_LENGTH) for name in styles]
        axes.legend(handles, labels, loc="upper left", bbox_to_anchor=(1.08, 1))
    axes.set_aspect("equal", "datalim")
    axes.set(xlabel="first axis", ylabel="second axis")
    axes.grid()
