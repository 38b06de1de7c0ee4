"""Finding the part of a store that a fitted model needs in order to answer."""

from contextlib import suppress
from typing import NamedTuple

from ngstore.api import Scheme, Texts
from ngstore.errors import SpecError
from ngstore.messages import Message
from ngstore.models.model import Model
from ngstore.models.model_data import ModelData, NoDocumentsError
from ngstore.models.training import TrainingData

#: The model answers this many documents, which shows the schemes that it uses.
_PROBES = 10


class Extracted(NamedTuple):
    #: The model's states, counts and totals, with no document.
    data: ModelData
    #: Every scheme under which the model counts a text. Its states may hold n-grams of any of them.
    schemes: list[Scheme]


def extract(model: Model, source: TrainingData) -> Extracted:
    """Copy out of `source` what a model reads when it scores and explains a text.

    The model must have been fitted on `source` already. Its states then come from the cache, so the documents
    and counts that were needed only to compute them are not read.
    """
    data = ModelData.like(source, has_documents=False)
    examples = source.first(_PROBES)
    # Each probe has a value in every column, since a classifier need not look up a column that has none.
    placeholders = dict.fromkeys(source.feature_columns, ("?",))
    probes = Texts((x.text for x in examples), ({**placeholders, **x.features} for x in examples))
    try:
        with data.reading(source):
            fitted = model.fit(data)
            fitted.score(probes)
            with suppress(SpecError):  # Not every classifier can explain.
                fitted.explain(Texts([probes[0]], probes.features[:1]), 0)
    except NoDocumentsError:
        message = Message(
            "'{spec}' reads the documents themselves in order to answer, and a model file holds none: "
            "choose another {option.model}",
            spec=model.spec,
        )
        raise SpecError(message, code="needs_documents", parameter="model") from None
    data.tables = {str(scheme): source.counts(scheme) for scheme in data.schemes_read}
    return Extracted(data, [*data.schemes_read, *probes.schemes])
