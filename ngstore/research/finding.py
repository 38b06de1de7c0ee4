"""Turning the arguments of `Store.similar` and `Store.concordance` into a search."""

from itertools import islice

from ngstore.api import Encoder
from ngstore.errors import InputError
from ngstore.models.function_plugins import scheme_named
from ngstore.models.model import Model
from ngstore.research import concordance, similar
from ngstore.results import Occurrence, Similar
from ngstore.runtime.progress import note
from ngstore.storage.admin import browse
from ngstore.storage.backends.base import Transaction
from ngstore.storage.tables import categories, documents, vectors
from ngstore.storage.tables.cache import FitCache


def nearest(
    fits: FitCache,
    text: str | None,
    document: str | None,
    *,
    model: Model | None,
    encoder: bool,
    unit: str | None,
    n: int | None,
    top: int,
) -> list[Similar]:
    transaction = fits.transaction
    if (text is None) == (document is None):
        raise InputError("give a text or a document's id, and not both", parameter="text")
    if bool(model) + encoder + bool(unit or n) > 1:
        raise InputError(
            "rank by one of a `model`, the `encoder`, and n-grams of `unit` and `n`", parameter="model"
        )
    text = browse.document(transaction, document or "").text if text is None else text
    if not text.strip() or not transaction.state.documents:
        return []
    if encoder or (model and model.encoders):
        scored = similar.by_encoder(fits, text, model.encoders[0] if model else _kept_encoder(transaction))
    elif model:
        scored = similar.by_measure(fits, text, model)
    else:
        is_words = scheme_named(unit or "char", 1).unit.kind == "words"
        scheme = scheme_named(unit or "char", n or (1 if is_words else similar.usual_length(text)))
        scored = similar.by_language_models(fits, text, scheme)
    return similar.best(transaction, scored, top, but=document)


def _kept_encoder(transaction: Transaction) -> Encoder:
    """The one that was added last."""
    if not (kept := vectors.encoders(transaction)):
        raise InputError("the store keeps no encoder: add a model that has one", parameter="encoder")
    return vectors.encoder_of(transaction, kept[-1])


def occurrences(
    transaction: Transaction, ngram: str, unit: str | None, category: str | None, top: int | None
) -> list[Occurrence]:
    """With no `unit`, it is words; or characters, if it has a space at an end or no text has those words."""
    within = [categories.named(transaction, category).id] if category else None

    def search(name: str) -> list[Occurrence]:
        stored = (
            documents.in_categories(transaction, within, "id")
            if within
            else documents.everything(transaction, "id")
        )
        return list(islice(concordance.occurrences(stored, ngram, scheme_named(name, 1).unit), top))

    if unit or ngram != ngram.strip():
        return search(unit or "char")
    if not (found := search("word")) and (found := search("char")):
        note("No document has that as whole words, so these are matches of its characters.")
    return found
