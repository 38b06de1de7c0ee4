"""The parts of zemberek that are used, imported without its side effects on the process."""

import logging
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.resources import files
from types import ModuleType
from typing import TextIO

import numpy as np

__all__ = [
    "AttributesHelper",
    "CompressedWeights",
    "DictionaryReader",
    "PerceptronAmbiguityResolver",
    "PhoneticAttribute",
    "RootLexicon",
    "SearchPath",
    "SingleAnalysis",
    "SurfaceTransition",
    "TurkishMorphotactics",
    "resource",
]


def resource(package: str, name: str) -> str:
    """Return the path of a package's data file, as `pkg_resources.resource_filename` did."""
    return str(files(package) / name)


@contextmanager
def _stand_in(name: str, **contents: object) -> Iterator[None]:
    """Provide a substitute for a module that no longer exists, for the duration of an import."""
    stand_in = ModuleType(name)
    vars(stand_in).update(contents)
    sys.modules.setdefault(name, stand_in)
    try:
        yield
    finally:
        if sys.modules[name] is stand_in:
            del sys.modules[name]


@contextmanager
def _root_logger_restored() -> Iterator[None]:
    """Restore the root logger afterwards, because importing zemberek sends all logging to stdout."""
    root = logging.getLogger()
    level, handlers = root.level, root.handlers.copy()
    try:
        yield
    finally:
        root.setLevel(level)
        root.handlers[:] = handlers


with (
    _stand_in("pkg_resources", resource_filename=resource),  # gone from setuptools
    _stand_in("typing.io", TextIO=TextIO),  # gone from Python 3.13, and wanted by zemberek's ANTLR
    _root_logger_restored(),
    np.errstate(),  # zemberek turns numpy's overflow warnings off
    warnings.catch_warnings(action="ignore", category=DeprecationWarning),
):
    from zemberek.core.data.compressed_weights import CompressedWeights
    from zemberek.core.turkish import PhoneticAttribute
    from zemberek.morphology.ambiguity.perceptron_ambiguity_resolver import PerceptronAmbiguityResolver
    from zemberek.morphology.analysis.attributes_helper import AttributesHelper
    from zemberek.morphology.analysis.search_path import SearchPath
    from zemberek.morphology.analysis.single_analysis import SingleAnalysis
    from zemberek.morphology.analysis.surface_transitions import SurfaceTransition
    from zemberek.morphology.lexicon.root_lexicon import DictionaryReader, RootLexicon
    from zemberek.morphology.morphotactics import TurkishMorphotactics
