"""Ordering the inbox by how much a label would teach, which is margin-based uncertainty sampling.

Texts that are drawn at random are mixed in, as `core/draws.py` describes.
"""

import heapq
import json
import re
from collections import deque
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

from ngstore.api import Texts, chunks
from ngstore.core.documents import Document, clean_text
from ngstore.core.draws import Draws, is_reserved
from ngstore.core.policy import retirements, unpacked
from ngstore.errors import InputError
from ngstore.messages import Message
from ngstore.models.model import Model
from ngstore.models.model_data import ModelData
from ngstore.models.training import InMemory, Without
from ngstore.prediction.policy import Policy
from ngstore.prediction.predictor import Predictor, tie_order
from ngstore.prediction.serving.predictors import Predictors
from ngstore.readers.objects import one_label
from ngstore.results import Waiting
from ngstore.runtime.progress import note, task
from ngstore.storage.snapshot import Snapshot
from ngstore.storage.tables import categories, documents, draws
from ngstore.storage.tables.cache import FitCache
from ngstore.storage.tables.documents import StoredDocument

#: With fewer letters than this, a text teaches nothing, however unsure the model is of it.
_FEWEST_LETTERS = 3
_BULK_TEXTS = 500
_SPARE_DRAWS = 20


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
        is_bulk = documents.count_waiting(transaction, up_to=_BULK_TEXTS) == _BULK_TEXTS
        predictor = predictors.for_transaction(fits, model, bulk=is_bulk).without_thresholds()
    # A text that cannot be drawn must not hold up those behind it, so some are fetched to spare.
    wanted = documents.count_waiting(transaction) if top is None else 2 * top + len(skip) + _SPARE_DRAWS
    reserved = [
        replace(_unguessed(text), at_random=True)
        for text in draws.next_reserved(transaction, wanted)
        if text.id not in skip and _has_letters(text.text)
    ]
    taken = skip | {text.id for text in reserved}
    with nullcontext(predictor) if descriptions else _without_draws(predictor, fits) as ranker:
        # A confidence costs more than the scores do, and only the texts that are listed need one.
        has_final_guesses = top is None and ranker is predictor
        if ranker and not has_final_guesses:
            ranker = replace(ranker, calibration=None)
        ranked = _most_useful(ranker, (text for text in texts if text.id not in taken), top)
    if has_final_guesses:
        ranked = ranked._replace(last=list(_with_guesses(predictor, ranked.last)))
        return list(_interleaved(ranked, _with_guesses(predictor, reserved), draws.counted(transaction)))
    chosen = list(islice(_interleaved(ranked, reserved, draws.counted(transaction)), top))
    return list(_with_guesses(predictor, chosen))


@contextmanager
def _without_draws(predictor: Predictor | None, fits: FitCache) -> Iterator[Predictor | None]:
    """Give a predictor that has not learnt the random draws, or None if that leaves too few categories.

    If it had, it would pick no text that is like one of them. Each draw would then lack neighbours when it is
    held out, and the accuracy measured on them would be several points too low.
    """
    numbers = draws.random_numbers(fits.transaction)
    if not predictor or not numbers:
        yield predictor
        return
    assert isinstance(predictor.data, ModelData)
    snapshot = Snapshot(fits.transaction, fits)
    with predictor.data.reading(snapshot):
        rest = Without(predictor.data, snapshot.by_number(numbers))
        if len(rest.categories) < 2:
            yield None
            return
        data = ModelData.like(rest)
        if predictor.fitted.leaves_out and rest.categories == predictor.data.categories:
            # As in leave-one-out, the counts are subtracted and what was fitted is kept.
            data.states = dict(predictor.data.states)
        with data.reading(rest):
            fitted = predictor.model.fit(data)
        ranking_policy = Policy.of(retirements(unpacked(fits.transaction.state.policy)), data.categories)
        yield replace(
            predictor, data=data, fitted=fitted, preferred=tie_order(data), source=rest, policy=ranking_policy
        )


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


class _Ranked(NamedTuple):
    """The texts that are worth labelling, the most useful first, and those that go after all others."""

    useful: list[Waiting]
    last: list[Waiting]


def _most_useful(predictor: Predictor | None, texts: Iterable[StoredDocument], top: int | None) -> _Ranked:
    """Sort texts by the best category's lead over the runner-up, the smallest first.

    Copies, texts with hardly any letters, and reserved texts whose turn has not come go last. Without a
    predictor, the order is otherwise unchanged.
    """
    seen: set[str] = set()
    last: list[Waiting] = []

    def worth_ranking() -> Iterator[Waiting]:
        for text in texts:
            goes_last = text.hash in seen or is_reserved(text.hash, text.labelling.sampling)
            seen.add(text.hash)
            if not goes_last and _has_letters(text.text):
                yield _unguessed(text)
            elif top is None or len(last) < top:
                last.append(_unguessed(text))

    guessed = _with_guesses(predictor, worth_ranking())
    return _Ranked(sorted(guessed, key=_lead) if top is None else heapq.nsmallest(top, guessed, _lead), last)


def _lead(waiting: Waiting) -> float:
    return waiting.lead or 0


def _interleaved(ranked: _Ranked, reserved: Iterable[Waiting], done: Draws) -> Iterator[Waiting]:
    """Yield the texts in the order in which they are to be labelled, after the labels that are `done`."""
    useful, random = deque(ranked.useful), deque(reserved)
    while useful:
        if random and done.is_due:
            yield random.popleft()
            done = done._replace(random=done.random + 1)
        else:
            yield useful.popleft()
            done = done._replace(selective=done.selective + 1)
    yield from random
    yield from ranked.last


def _has_letters(text: str) -> bool:
    return sum(map(str.isalpha, text[:1000])) >= _FEWEST_LETTERS


def _unguessed(text: StoredDocument) -> Waiting:
    return Waiting(text.id, None, None, None, text.text, json.loads(text.metadata) if text.metadata else None)


def _with_guesses(predictor: Predictor | None, texts: Iterable[Waiting]) -> Iterator[Waiting]:
    """Yield each waiting text with the predictor's guess, confidence and lead, if it has them."""
    with task("Ranking") as advance:
        for chunk in chunks(texts, lambda waiting: waiting.text):
            decisions = None
            if predictor:
                features = (predictor.features(Document("", metadata=x.metadata)) for x in chunk)
                decisions = predictor.decide(Texts((waiting.text for waiting in chunk), features))
            for row, text in enumerate(chunk):
                guess = confidence = lead = None
                if predictor and decisions and not decisions.abstentions[row]:
                    best, second = decisions.order[row, :2]
                    answer = decisions.order[row, decisions.chosen[row][0]]
                    guess, confidence = predictor.data.categories[answer], decisions.answer_confidence(row)
                    lead = float(decisions.scores[row, best] - decisions.scores[row, second])
                yield replace(text, suggestion=guess, confidence=confidence, lead=lead)
            advance(len(chunk))
