"""Descriptions of kept models, model files and plugins."""

from dataclasses import dataclass

from ngstore.results.base import Result


@dataclass(frozen=True)
class KeptModel(Result):
    """A model whose counts the store keeps up to date."""

    name: str
    spec: str
    default: bool
    #: The kinds of n-gram that the model needs counted, such as "word 2".
    schemes: tuple[str, ...]


@dataclass(frozen=True)
class Prepared(Result):
    """A model that is fitted and calibrated for one revision."""

    model: str
    revision: int
    #: "best" if the model gives one label, or "threshold" if it can give several.
    decision: str
    #: False if the store has too few documents to calibrate a confidence.
    calibrated: bool
    seconds: float


@dataclass(frozen=True)
class PruningCost(Result):
    """A model's accuracy on held-out documents, with its rare n-grams and without them."""

    documents: int
    whole_accuracy: float
    pruned_accuracy: float


@dataclass(frozen=True)
class ExportedModel(Result):
    """A model file that has been written."""

    path: str
    model: str
    revision: int
    #: The number of n-grams in the file.
    ngrams: int
    bytes: int
    #: False if the store had too few documents to calibrate a confidence.
    calibrated: bool
    #: The number of n-grams that were left out because they occur in too few texts.
    ngrams_left_out: int
    #: The accuracy that this cost. It is None for an exact copy, or if there were too few documents to tell.
    cost: PruningCost | None
    #: The categories that have too few different texts to keep any n-gram of their own.
    small_categories: list[str]
    #: The feature columns whose values are among the file's n-grams.
    feature_columns: list[str]


@dataclass(frozen=True)
class PluginInfo(Result):
    """An installed or registered plugin."""

    kind: str
    name: str
    package: str | None
    version: str | None
    #: The default value of each option, written as it would be in a spec.
    options: dict[str, str]
    summary: str
    #: The reason why the plugin cannot be used, or None if it can.
    error: str | None
