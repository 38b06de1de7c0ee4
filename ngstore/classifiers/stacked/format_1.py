"""The state of `stacked` in a model file of format 1, which must go on giving the same answers."""

import numpy as np

from ngstore.api import State
from ngstore.classifiers.stacked import repeats
from ngstore.classifiers.stacked.channels import Layout
from ngstore.classifiers.weighted import Weighted

#: It has weights for this many of the first votes, which read the whole text.
_VOTES = 7


def is_its_state(state: State) -> bool:
    return "quoted weight" not in state


def upgraded(state: State, base: Weighted, width: int) -> State:
    """Return the present form of a state. Every feature that format 1 lacks has the weight 0."""
    common: State = {"quoted weight": np.array(1.0), "repeats": repeats.table([], [], width)}
    if not state:
        return common
    layout, old = Layout(base, [], is_dated=False), np.asarray(state["weights"])
    weights = layout.arranged(layout.filled(0, base=old[-2], sizes=old[-1]))
    for channel, of_scheme in zip(layout.text, old[:-2].reshape(-1, _VOTES), strict=True):
        weights.votes[channel][0, :_VOTES] = of_scheme
    return {
        **common,
        "weights": layout.flattened(weights)[None],
        "biases": np.asarray(state["biases"])[None],
        "columns": np.zeros((1, 0), bool),
    }
