"""Turning a model file into a predictor."""

import os
from collections import Counter
from dataclasses import replace
from typing import Any

import numpy as np

from ngstore.api import Totals
from ngstore.errors import PluginError, SpecError
from ngstore.models import packing
from ngstore.models.corpus_stats import CorpusStats
from ngstore.models.model_data import ModelData
from ngstore.models.parsing import parse
from ngstore.prediction.calibration import fit as calibration
from ngstore.prediction.model_files import format
from ngstore.prediction.predictor import Predictor
from ngstore.readers.mapping import from_fields
from ngstore.results import ColumnMapping


def read(path: str | os.PathLike[str]) -> tuple[Predictor, ColumnMapping]:
    """Return the file's predictor, and the columns in which its store found a row's text, id and values."""
    facts, states = format.read(path)
    try:
        model = parse(facts.spec)
    except SpecError as error:
        needs = ", ".join(f"{name} ({version})" for name, version in facts.versions.items())
        raise PluginError(f"{path} cannot be used here: {error}. It needs {needs}") from None
    present = format.versions_of(model)
    for name, version in facts.versions.items():
        if present.get(name) != version:
            raise PluginError(
                f"{path} was made with {name} at '{version}', and here it is at '{present.get(name)}': "
                "install that version, or export the model again"
            )
    try:
        mapping = from_fields(facts.mapping)
        data = _model_data(facts, mapping, *states)
        return replace(Predictor.fit(model, data, facts.revision), separator=mapping.path_separator), mapping
    except packing.DAMAGE as error:
        raise format.damaged(path, f"it lacks what its model needs ({error!r})") from None


def _model_data(
    facts: format.Facts, mapping: ColumnMapping, counts: Any, totals: Any, *fitted: packing.Packed
) -> ModelData:
    """Arrange a file's arrays as the data of a loaded model. The counts stay in their packed form."""
    stats = CorpusStats(facts.stats["documents"], facts.stats["multilabel"], Counter(facts.stats["scripts"]))
    sizes = np.array(facts.sizes, np.int64)
    data = ModelData(facts.categories, sizes, stats, mapping.feature_columns, has_documents=False)
    data.is_loaded = True
    data.tables = dict(counts)
    data.scheme_totals = {scheme: Totals(*rows) for scheme, rows in totals.items()}
    states = [packing.unpacked(state) for state in fitted]
    if facts.state_names is None:
        data.unnamed_states = states
    else:
        data.states = dict(zip(map(_present_name, facts.state_names), states, strict=True))
    return data


def _present_name(name: str) -> str:
    """Return a state's name as this release writes it, since its classifier may have gained options."""
    if name == calibration.STATE_NAME:
        return name
    spec, _, number = name.rpartition("#")
    return parse(spec).state_name(int(number))
