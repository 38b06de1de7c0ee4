"""Rendering a chart as SVG, PNG or PDF, in one style and with fonts that cover the users' scripts."""

import io
import textwrap
import threading
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.text import Text

from ngstore.report import fonts
from ngstore.report.text import escaped, visible
from ngstore.runtime.progress import note

BLUE, RED, GREY, PALE = "#2166ac", "#c43e1c", "#66707c", "#dde2e8"

_STYLE: dict[Any, Any] = {
    # An SVG keeps its text as text, so that the viewer can shape it with its own fonts.
    "svg.fonttype": "none",
    "svg.hashsalt": "ngstore",
    "pdf.fonttype": 42,  # This selects TrueType, because publishers reject the default, Type 3.
    "text.parse_math": False,
    "font.size": 9,
    "axes.edgecolor": GREY,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "axes.formatter.useoffset": False,
    "grid.color": "#eceff2",
    "legend.frameon": False,
    "lines.markersize": 4.5,
}
#: The metadata to omit from each kind of file, so that the same chart always gives the same bytes.
_UNDATED: dict[str, Any] = {
    "svg": {"Date": None, "Creator": None},
    "png": None,
    "pdf": {"CreationDate": None},
}
KINDS = tuple(_UNDATED)
_PNG_DPI = 150
_CAPTION_CHARACTERS_PER_INCH = 14
#: Two points hide each other if they are within this share of the height of the axes.
_OVERLAP = 0.006
_UNDRAWN = frozenset("\n\u2068\u2069")

# Matplotlib's settings are global, so only one chart is drawn at a time.
_settings_lock = threading.Lock()


@dataclass(frozen=True)
class Chart:
    """A figure that has not been drawn yet."""

    #: The stem of the chart's file name.
    name: str
    title: str
    caption: str
    draw: Callable[[Axes], None]
    #: The width and the height in inches. Labels and legends may add to it.
    size: tuple[float, float] = (5.2, 3.2)


def render(chart: Chart, kind: str, *, with_caption: bool = False) -> bytes:
    """Draw a chart, and return the bytes of its file. `kind` is one of `KINDS`.

    The user's own matplotlib settings are neither used nor changed.
    """
    defaults = {name: value for name, value in matplotlib.rcParamsDefault.items() if name != "backend"}
    with _settings_lock, matplotlib.rc_context(defaults | _STYLE), warnings.catch_warnings():
        figure = Figure(chart.size)
        chart.draw(axes := figure.add_subplot())
        if with_caption and chart.caption:
            caption = textwrap.fill(visible(chart.caption), int(chart.size[0] * _CAPTION_CHARACTERS_PER_INCH))
            below = {"xycoords": ("axes fraction", axes.xaxis.label), "textcoords": "offset points"}
            axes.annotate(caption, (0, 0), (0, -8), va="top", color=GREY, fontsize=8, **below)  # type: ignore[arg-type]
        _set_fonts(figure, kind)
        if kind == "svg":
            warnings.filterwarnings("ignore", "Glyph .* missing from|Matplotlib currently does not support")
        out = io.BytesIO()
        figure.savefig(out, format=kind, dpi=_PNG_DPI, bbox_inches="tight", metadata=_UNDATED[kind])
        return out.getvalue()


def widen_hidden_lines(axes: Axes) -> None:
    """Widen each line that later ones would cover, so that it shows on both sides of them. No point moves.

    Call this before making the legend, which copies the lines' styles.
    """
    low, high = axes.get_ylim()
    above: list[tuple[Line2D, int]] = []
    for line in reversed(axes.get_lines()):
        depths = [depth + 1 for other, depth in above if _covers(other, line, _OVERLAP * (high - low))]
        depth = max(depths, default=0)
        line.set_linewidth(line.get_linewidth() + 2 * depth)
        line.set_markersize(line.get_markersize() + 3.5 * depth)
        above.append((line, depth))


def _covers(upper: Line2D, lower: Line2D, tolerance: float) -> bool:
    """Tell whether a line passes through two successive points of another, or through its only point."""
    heights = dict(np.asarray(upper.get_xydata()).tolist())
    points = np.asarray(lower.get_xydata()).tolist()
    hidden = [x in heights and abs(heights[x] - y) <= tolerance for x, y in points]
    return hidden == [True] or any(a and b for a, b in pairwise(hidden))


def _set_fonts(figure: Figure, kind: str) -> None:
    """Choose fonts that cover the figure's text. Except in SVG, escape any character that no font has."""
    texts = figure.findobj(Text)
    families, lacking = fonts.covering(frozenset("".join(text.get_text() for text in texts)) - _UNDRAWN)
    for text in texts:
        text.set_fontfamily(families)
    if lacking and kind != "svg":
        note("No installed font has some of a figure's characters, so they are escaped. SVG keeps them.")
        escapes = {ord(character): escaped(character) for character in lacking}
        for axis in (axis for axes in figure.axes for axis in (axes.xaxis, axes.yaxis)):
            # Matplotlib regenerates tick labels when it draws, so they must be changed through their axis.
            labels = [label.get_text() for label in axis.get_ticklabels()]
            if lacking.intersection("".join(labels)):
                axis.set_ticklabels([label.translate(escapes) for label in labels])
        for text in texts:
            text.set_text(text.get_text().translate(escapes))
