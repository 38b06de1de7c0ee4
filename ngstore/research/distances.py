"""Pairwise distances between categories or between documents."""

from ngstore.api import Example
from ngstore.errors import InputError, SpecError
from ngstore.messages import Message
from ngstore.models.model import Fitted, Model, naming_plugin
from ngstore.models.training import InMemory, TrainingData
from ngstore.research.each_document import EachDocument
from ngstore.results import Distances
from ngstore.runtime.progress import task
from ngstore.storage import selection
from ngstore.storage.snapshot import Snapshot
from ngstore.storage.tables import documents
from ngstore.storage.tables.cache import FitCache

DEFAULT_MODEL = "profile:unit=char,n=3,length=all,measure=cosine"
#: The number of items is limited because the measure is called for every pair.
MAX_ITEMS = 2_000


def distances(fits: FitCache, model: Model, *, of_documents: bool, where: str | None) -> Distances:
    """Return the matrix of distances between all categories, or between the selected documents."""
    transaction = fits.transaction
    if where is not None and not of_documents:
        message = Message("{option.where} selects documents, so it is for distances between those")
        raise InputError(message, parameter="where")
    only = None if where is None else selection.document_ids(transaction, where)
    data: TrainingData = EachDocument(fits, only) if of_documents else Snapshot(transaction, fits)
    names = groups = list(data.categories)
    if not 2 <= len(names) <= MAX_ITEMS:
        what = "documents" if of_documents else "categories"
        cause = f"distances need 2 to {MAX_ITEMS:,} {what}, and there are {len(names):,}"
        if of_documents and len(names) > MAX_ITEMS:
            raise InputError(Message("{cause}: select some with {option.where}", cause=cause))
        raise InputError(cause)
    scorer = fit_for_distances(model, data).scorer
    if of_documents:
        headers = documents.headers(transaction, names)
        groups = [", ".join(sorted(headers[name].labels)) for name in names]
    with task("Measuring"), naming_plugin(model.plugins[0]):
        return Distances(model.spec, names, groups, scorer.distances())


def fit_for_distances(model: Model, data: TrainingData) -> Fitted:
    """Fit a model, or raise an error if it cannot measure distances.

    The model is first fitted on a single word, so that an unsuitable one is refused before any real work.
    """
    if not hasattr(model.fit(InMemory(["any"], [Example("", "word", (0,))])).scorer, "distances"):
        template = "'{spec}' measures no distances: give a {option.model} such as {example}"
        raise SpecError(Message(template, spec=model.spec, example=DEFAULT_MODEL), parameter="model")
    return model.fit(data)
