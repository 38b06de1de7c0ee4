"""Turning a model file into a predictor."""

import os
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from ngstore.api import Totals
from ngstore.errors import PluginError, SpecError
from ngstore.models import packing
from ngstore.models.corpus_stats import CorpusStats
from ngstore.models.model_data import ModelData
from ngstore.models.parsing import parse
from ngstore.ngrams.packed import PackedTable
from ngstore.prediction import policy
from ngstore.prediction.calibration import fit as calibration
from ngstore.prediction.model_files import format
from ngstore.prediction.predictor import Predictor
from ngstore.readers.mapping import from_fields
from ngstore.results import ColumnMapping


def read(path: str | os.PathLike[str]) -> tuple[Predictor, ColumnMapping, str | None]:
    """Return the file's predictor, the columns in which its store found a row's parts, and its policy."""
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
        predictor, applied = (
            Predictor.fit(model, data, facts.revision),
            policy.stored(facts.policy, data.categories),
        )
        return replace(predictor, separator=mapping.path_separator, policy=applied), mapping, facts.policy
    except packing.DAMAGE as error:
        raise format.damaged(path, _cause(error)) from error
    except PluginError as error:
        # A built-in classifier fails here only on arrays that it did not write. Another may have a bug.
        if model.plugins[0].package == "ngstore" and isinstance(error.__cause__, packing.DAMAGE):
            raise format.damaged(path, _cause(error.__cause__)) from error
        raise


def _cause(error: Exception) -> str:
    return str(error) if type(error) is ValueError else f"it lacks what its model needs ({error!r})"


def _model_data(
    facts: format.Facts, mapping: ColumnMapping, counts: Any, totals: Any, *fitted: packing.Packed
) -> ModelData:
    """Arrange a file's arrays as the data of a loaded model. The counts stay in their packed form."""
    stats = CorpusStats(facts.stats["documents"], facts.stats["multilabel"], Counter(facts.stats["scripts"]))
    sizes = np.array(facts.sizes, np.int64)
    _check_counts(counts, totals, len(sizes))
    data = ModelData(facts.categories, sizes, stats, mapping.feature_columns, has_documents=False)
    data.is_loaded = True
    data.tables = dict(counts)
    data.scheme_totals = {scheme: Totals(*rows) for scheme, rows in totals.items()}
    states = [packing.unpacked(state) for state in fitted]
    if facts.state_names is None:
        data.unnamed_states = states
    else:
        data.states = dict(zip(map(_present_name, facts.state_names), states, strict=True))
    if any(np.isnan(array).any() for array in _calibration_arrays(data)):
        raise ValueError("its calibration holds a value that is not a number")
    return data


def _calibration_arrays(data: ModelData) -> Iterable[Any]:
    # A file of format 1 has the calibration last.
    return (data.unnamed_states[-1] if data.unnamed_states else data.states[calibration.STATE_NAME]).values()


def _check_counts(counts: packing.Packed, totals: Any, width: int) -> None:
    """Raise `ValueError` unless the counts and their totals are numbers, with a column for each category."""
    for scheme, table in counts.items():
        if not isinstance(table, PackedTable) or table.width != width:
            raise ValueError(f"the counts of {scheme} are not a table of the categories")
        if [array.dtype.kind for array in table.entries] != ["u"] * 3:
            raise ValueError(f"the counts of {scheme} are not whole numbers")
    for scheme, rows in totals.items():
        if rows.shape != (2, width) or not (np.isfinite(rows) & (rows >= 0)).all():
            raise ValueError(f"the totals of {scheme} are not a count for each category")


def _present_name(name: str) -> str:
    """Return a state's name as this release writes it, since its classifier may have gained options."""
    if name == calibration.STATE_NAME:
        return name
    spec, _, number = name.rpartition("#")
    return parse(spec).state_name(int(number))
