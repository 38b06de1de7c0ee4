"""The choice of a search method from the arguments of `Store.similar` and `Store.concordance`."""

from itertools import islice

from ngstore.api import Encoder
from ngstore.errors import InputError
from ngstore.messages import Message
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
    """Return the `top` stored documents that are most similar to a text or to a stored document.

    They are ranked by an encoder, by a model's distance measure, or by default by n-gram language models.
    """
    transaction = fits.transaction
    if (text is None) == (document is None):
        raise InputError("give a text or a document's id, and not both", parameter="text")
    if bool(model) + encoder + bool(unit or n) > 1:
        message = Message(
            "rank by one of a {option.model}, the {option.encoder}, "
            "and n-grams of {option.unit} and {option.n}"
        )
        raise InputError(message, parameter="model")
    text = browse.document(transaction, document or "").text if text is None else text
    if not text.strip() or not transaction.state.documents:
        return []
    if encoder or (model and model.encoders):
        scored = similar.by_encoder(fits, text, model.encoders[0] if model else _newest_encoder(transaction))
    elif model:
        scored = similar.by_measure(fits, text, model)
    else:
        is_words = scheme_named(unit or "char", 1).unit.kind == "words"
        scheme = scheme_named(unit or "char", n or (1 if is_words else similar.default_ngram_length(text)))
        scored = similar.by_language_models(fits, text, scheme)
    return similar.best(transaction, scored, top, exclude=document)


def _newest_encoder(transaction: Transaction) -> Encoder:
    """Return the encoder that was added to the store last, or raise an error if there is none."""
    if not (kept := vectors.encoders(transaction)):
        raise InputError("the store keeps no encoder: add a model that has one", parameter="encoder")
    return vectors.encoder_of(transaction, kept[-1])


def occurrences(
    transaction: Transaction, ngram: str, unit: str | None, category: str | None, top: int | None
) -> list[Occurrence]:
    """Return the first `top` occurrences of an n-gram, in one category or in all documents.

    Without a `unit`, the search is for whole words. It is for characters if the n-gram starts or ends with a
    space, or if no document has those words.
    """
    within = [categories.named(transaction, category).id] if category else None

    def search(name: str) -> list[Occurrence]:
        if within:
            stored = documents.in_categories(transaction, within, "id")
        else:
            stored = documents.everything(transaction, "id")
        return list(islice(concordance.occurrences(stored, ngram, scheme_named(name, 1).unit), top))

    if unit or ngram != ngram.strip():
        return search(unit or "char")
    if found := search("word"):
        return found
    if found := search("char"):
        note("No document has that as whole words, so these are matches of its characters.")
    return found
