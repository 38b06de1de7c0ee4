"""The distances between every two categories, or documents."""

from ngstore.api import Example
from ngstore.errors import InputError, SpecError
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
#: The measure is called for every pair.
MOST = 2_000


def distances(fits: FitCache, model: Model, *, of_documents: bool, where: str | None) -> Distances:
    transaction = fits.transaction
    if where is not None and not of_documents:
        raise InputError("`where` selects documents, so it is for distances between those", parameter="where")
    only = None if where is None else selection.document_ids(transaction, where)
    data: TrainingData = EachDocument(fits, only) if of_documents else Snapshot(transaction, fits)
    names = groups = list(data.categories)
    if not 2 <= len(names) <= MOST:
        what = "documents" if of_documents else "categories"
        cure = ": select some with `where`" if of_documents and len(names) > MOST else ""
        raise InputError(f"distances need 2 to {MOST:,} {what}, and there are {len(names):,}{cure}")
    scorer = measuring(model, data).scorer
    if of_documents:
        headers = documents.headers(transaction, names)
        groups = [", ".join(sorted(headers[name].labels)) for name in names]
    with task("Measuring"), naming_plugin(model.plugins[0]):
        return Distances(model.spec, names, groups, scorer.distances())


def measuring(model: Model, data: TrainingData) -> Fitted:
    """It is tried on one word first, so that a model with no distances is refused before any work."""
    if not hasattr(model.fit(InMemory(["any"], [Example("", "word", (0,))])).scorer, "distances"):
        message = f"'{model.spec}' measures no distances: give a `model` such as {DEFAULT_MODEL}"
        raise SpecError(message, parameter="model")
    return model.fit(data)
