"""Ordering the inbox by how much a label would teach, which is margin-based uncertainty sampling."""

import heapq
import json
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace

from ngstore.api import Texts, chunks
from ngstore.core.documents import Document, clean_text, digest
from ngstore.errors import InputError
from ngstore.messages import Message
from ngstore.models.model import Model
from ngstore.models.training import InMemory
from ngstore.prediction.predictor import Predictor
from ngstore.prediction.serving.predictors import Predictors
from ngstore.readers.objects import one_label
from ngstore.results import Waiting
from ngstore.runtime.progress import note, task
from ngstore.storage.tables import categories, documents
from ngstore.storage.tables.cache import FitCache
from ngstore.storage.tables.documents import StoredDocument

#: With fewer letters than this, a text teaches nothing, however unsure the model is of it.
_FEWEST_LETTERS = 3
_BULK_TEXTS = 500


def listed(
    fits: FitCache,
    predictors: Predictors,
    model: str | None,
    top: int | None,
    sample: int | None,
    skip: set[str],
    descriptions: Mapping[str, str],
) -> list[Waiting]:
    """List the inbox's texts with a suggested label for each, as `Store.inbox` describes."""
    transaction, predictor = fits.transaction, None
    seed = f"{transaction.state.revision} {len(skip)}"
    texts = (
        documents.waiting(transaction)
        if sample is None
        else documents.waiting_sample(transaction, sample + len(skip), seed)
    )
    if descriptions:
        predictor = _from_descriptions(predictors.model(transaction, model), descriptions)
    elif len(categories.in_order(transaction)) > 1:
        predictor = predictors.for_transaction(
            fits, model, bulk=documents.count_waiting(transaction) >= _BULK_TEXTS
        )
    return _most_useful(predictor, (text for text in texts if text.id not in skip), top)


def _from_descriptions(model: Model, descriptions: Mapping[str, str]) -> Predictor:
    """Fit a predictor on one document for each category, made of its name and its description."""
    texts = {
        one_label(name): re.sub(r"[_./-]+", " ", name) + (f": {about}" if about else "")
        for name, about in descriptions.items()
    }
    data = InMemory.of(Document(clean_text(text), (name,)) for name, text in texts.items())
    if len(data.categories) < 2:
        message = Message("{option.categories} must name at least two to choose between")
        raise InputError(message, parameter="categories")
    if not model.encoders:
        note(f"'{model.spec}' has no encoder, so only words shared with a description count.")
    return Predictor.fit(replace(model, decision="best"), data, confidence=False)


def _most_useful(
    predictor: Predictor | None, texts: Iterable[StoredDocument], top: int | None
) -> list[Waiting]:
    """Sort texts by the best category's lead over the runner-up, the smallest first.

    Copies and texts with hardly any letters go last. Without a predictor, the order is otherwise unchanged.
    """
    seen: set[str] = set()

    def usefulness(waiting: Waiting) -> tuple[bool, float]:
        is_copy = (key := digest(waiting.text)) in seen
        seen.add(key)
        return is_copy or sum(map(str.isalpha, waiting.text[:1000])) < _FEWEST_LETTERS, waiting.lead or 0

    if top is None:
        return sorted(_with_guesses(predictor, map(_unguessed, texts)), key=usefulness)
    # A confidence costs more than the scores do, and only the texts that are listed need one.
    uncalibrated = predictor and replace(predictor, calibration=None)
    chosen = heapq.nsmallest(top, _with_guesses(uncalibrated, map(_unguessed, texts)), usefulness)
    return list(_with_guesses(predictor, chosen))


def _unguessed(text: StoredDocument) -> Waiting:
    return Waiting(text.id, None, None, None, text.text, json.loads(text.metadata) if text.metadata else None)


def _with_guesses(predictor: Predictor | None, texts: Iterable[Waiting]) -> Iterator[Waiting]:
    """Yield each waiting text with the predictor's guess, confidence and lead, if it has them."""
    with task("Ranking") as advance:
        for chunk in chunks(texts, lambda waiting: waiting.text):
            metadata = [waiting.metadata for waiting in chunk]
            decisions = None
            if predictor:
                features = map(predictor.features, metadata)
                decisions = predictor.decide(Texts((waiting.text for waiting in chunk), features))
            for row, text in enumerate(chunk):
                guess = confidence = lead = None
                if predictor and decisions and not decisions.abstentions[row]:
                    best, second = decisions.order[row, :2]
                    guess, confidence = predictor.data.categories[best], decisions.confidence(row, 0)
                    lead = float(decisions.scores[row, best] - decisions.scores[row, second])
                yield Waiting(text.id, guess, confidence, lead, text.text, metadata[row])
            advance(len(chunk))
