"""Checking a state that may have come from a file, before its arrays reach the kernels."""

from typing import Any

import numpy as np

from ngstore.api import Table
from ngstore.classifiers.stacked.channels import Layout
from ngstore.classifiers.stacked.learning import recent_name


def check_state(state: Any, layout: Layout, width: int) -> None:
    """Raise `ValueError` unless the state's arrays fit the layout and this number of categories."""
    tables = ["repeats"]
    shapes: dict[str, tuple[int, ...]] = {"quoted weight": ()}
    if state.keys() & {"weights", "biases", "columns"}:
        mixes = max(len(state.get("weights", ())), 1)
        shapes["weights"] = mixes, layout.size
        shapes["biases"] = mixes, width
        shapes["columns"] = mixes, len(layout.columns)
    for channel in layout.channels:
        if channel.half_life:
            shapes["recent sizes"] = len(layout.half_lives), width
            shapes[recent_name(channel, "totals")] = (width,)
            tables.append(recent_name(channel, "counts"))

    for name, shape in shapes.items():
        array = state.get(name)
        if not isinstance(array, np.ndarray) or array.shape != shape or np.isnan(array).any():
            raise ValueError(f"its fitted '{name}' is not an array of numbers with the shape {shape}")
    for name in tables:
        table = state.get(name)
        if not isinstance(table, Table) or table.width != width or np.isnan(table.values).any():
            raise ValueError(f"its fitted '{name}' is not a table of numbers with {width} columns")
