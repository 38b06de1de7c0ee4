"""Descriptions of kept models, model files and plugins."""

from dataclasses import dataclass


@dataclass(frozen=True)
class KeptModel:
    """A model whose counts the store keeps up to date."""

    name: str
    spec: str
    default: bool
    schemes: tuple[str, ...]


@dataclass(frozen=True)
class Prepared:
    """A model that is fitted and calibrated for one revision."""

    model: str
    revision: int
    decision: str
    #: False if there are too few documents for a confidence.
    calibrated: bool
    seconds: float


@dataclass(frozen=True)
class PruningCost:
    """How often a model's best label is right on held-out documents, with and without its rare n-grams."""

    documents: int
    whole_accuracy: float
    pruned_accuracy: float


@dataclass(frozen=True)
class ExportedModel:
    """A model file that has been written."""

    path: str
    model: str
    revision: int
    #: How many n-grams of the documents it holds.
    ngrams: int
    bytes: int
    #: False if there were too few documents for a confidence.
    calibrated: bool
    #: How many n-grams too few texts hold.
    ngrams_left_out: int
    #: None for an exact copy, and if there were too few documents to hold out.
    cost: PruningCost | None
    #: The categories with too few different texts to keep any n-gram that is theirs alone.
    small_categories: list[str]


@dataclass(frozen=True)
class PluginInfo:
    """An installed or registered plugin. `error` says why it cannot be used, if so."""

    kind: str
    name: str
    package: str | None
    version: str | None
    #: Each option's default, as a spec writes it.
    options: dict[str, str]
    summary: str
    error: str | None
