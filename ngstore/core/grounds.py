"""What is kept with a saved answer, so that it can be explained after the model has changed."""

from typing import NamedTuple

#: The reasons of a model that gives none. They are None only once they have been erased, or with no guess.
NO_REASONS = "[]"


class Grounds(NamedTuple):
    """The category that a best guess was weighed against, and the evidence that counted most."""

    runner_up: str | None = None
    #: A JSON array of [n-gram, difference], with [None, difference, name] for a feature column.
    reasons: str | None = None
