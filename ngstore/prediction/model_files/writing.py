"""Writing a fitted model to a file."""

import os
from importlib.metadata import version
from pathlib import Path

import numpy as np

from ngstore.api import Table
from ngstore.errors import InputError, SpecError
from ngstore.messages import Message
from ngstore.models import spec
from ngstore.models.model_data import ModelData
from ngstore.prediction.calibration import familiarity
from ngstore.prediction.calibration import fit as calibration
from ngstore.prediction.model_files import format
from ngstore.prediction.model_files.extraction import extract
from ngstore.prediction.model_files.pruning import Pruner, require_prunable
from ngstore.prediction.model_files.validation import validate
from ngstore.prediction.predictor import Predictor
from ngstore.results import ColumnMapping, ExportedModel
from ngstore.runtime.destinations import replacing
from ngstore.runtime.registry import IN_FILE


def write(
    predictor: Predictor,
    path: str | os.PathLike[str],
    mapping: ColumnMapping,
    min_documents: int,
    mode: int,
    policy: str | None = None,
) -> ExportedModel:
    """Write a model without the n-grams that fewer than `min_documents` texts hold.

    `mode` limits a new file's permissions. `policy` is the store's decision policy, packed.
    """
    model, source = predictor.model, predictor.data
    if min_documents < 1:
        raise InputError(Message("{option.min_documents} is 1 or more"), parameter="min_documents")
    if unshipped := next((plugin for plugin in model.plugins if IN_FILE.fullmatch(plugin.name)), None):
        raise SpecError(f"a model file runs no code, so install {unshipped} as a package", parameter="model")

    whole, schemes = extract(model, source)
    if min_documents == 1:
        data, cost, small_categories = whole, None, []
        data.states[calibration.STATE_NAME] = calibration.cached_state(predictor.fitted)
    else:
        require_prunable(model, whole)
        # The model of a fold may use a scheme or a column for which the whole model has found no use.
        usable = [*schemes, *model.schemes(), *source.feature_schemes, *familiarity.schemes()]
        pruner = Pruner.of(source.examples(), usable, min_documents)
        data = pruner.prune(whole)
        if _count_ngrams(whole) and not _count_ngrams(data):
            message = Message(
                "no n-gram is in {count} different texts, so the file could answer nothing. Add documents, "
                "or set {option.min_documents} to 1 for an exact copy, which can give away a name or a "
                "number",
                count=min_documents,
            )
            raise InputError(message, code="cannot_prune", parameter="min_documents")
        # The store's calibration does not hold for what is left, so the file gets one of its own.
        cost, data.states[calibration.STATE_NAME] = validate(predictor.fitted, pruner)
        small_categories = pruner.small_categories(source)

    totals = {scheme: np.array(rows) for scheme, rows in data.scheme_totals.items()}
    counts = {str(scheme): data.counts(scheme) for scheme in whole.schemes_read}
    parts = format.encoded(_facts(predictor, data, mapping, policy), [counts, totals, *data.states.values()])
    with replacing(Path(path), mode) as file:
        file.writelines(parts)
    return ExportedModel(
        path=os.fspath(path),
        model=model.spec,
        revision=predictor.revision,
        ngrams=_count_ngrams(data),
        bytes=sum(map(len, parts)),
        calibrated=bool(data.states[calibration.STATE_NAME]),
        ngrams_left_out=_count_ngrams(whole) - _count_ngrams(data),
        cost=cost,
        small_categories=small_categories,
        feature_columns=sorted({scheme.column for scheme in schemes if scheme.column}),
    )


def _facts(predictor: Predictor, data: ModelData, mapping: ColumnMapping, policy: str | None) -> format.Facts:
    """Describe a model for the header of its file."""
    model = predictor.model
    name, options = spec.read(model.full_spec)
    columns = ColumnMapping(
        mapping.text_columns,
        id_column=mapping.id_column,
        html_columns=mapping.html_columns,
        path_separator=mapping.path_separator,
        feature_columns=data.feature_columns,
    )
    return format.Facts(
        spec=spec.write(name, options | {"decision": model.decision}),
        revision=predictor.revision,
        written_by=version("ngstore"),
        versions=format.versions_of(model),
        categories=list(data.categories),
        sizes=data.sizes.tolist(),
        stats=vars(data.stats) | {"scripts": dict(sorted((+data.stats.scripts).items()))},
        mapping=vars(columns),
        state_names=list(data.states),
        policy=policy,
    )


def _count_ngrams(data: ModelData) -> int:
    """Count the n-grams in a model's counts and in its fitted tables."""
    values = [value for state in (data.tables, *data.states.values()) for value in state.values()]
    return sum(len(value.ngrams) for value in values if isinstance(value, Table))
