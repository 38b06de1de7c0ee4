"""Cards, each of which shows a text with the model's suggestions for it."""

from contextlib import suppress
from itertools import zip_longest
from typing import Any, NamedTuple

from ngstore import results
from ngstore.core.documents import Document
from ngstore.errors import NgstoreError
from ngstore.store import Store

_SUGGESTIONS = 9
#: A text with more characters than this is shown without highlighted words.
_LONGEST_EXPLAINED = 20_000


class Card(NamedTuple):
    """A text with the model's suggestions for it, and the reasons for the best one."""

    id: str | None
    text: str
    metadata: dict[str, Any] | None
    scores: list[results.Score]
    #: The labels that the model would give it.
    given: list[str]
    #: This is None if the model has no answer, or cannot explain it.
    reasons: results.Explanation | None


def cards_for(store: Store, texts: list[Document], status: results.Status) -> list[Card]:
    """Make a card for each text. If the model has no answer, the card suggests the largest categories."""
    answers = _answers(store, texts, status.revision) if texts and status.categories > 1 else []
    categories = store.categories() if status.categories else []
    largest = [results.Score(x.name, 0, None) for x in sorted(categories, key=lambda x: -x.documents)]
    found = []
    for text, answer in zip_longest(texts, answers):
        scores, given, reasons = largest, list[str](), None
        if answer and answer.scores:
            scores, given = answer.scores, answer.labels
            if len(text.text) <= _LONGEST_EXPLAINED:
                with suppress(NgstoreError):  # Not every classifier can explain its scores.
                    reasons = store.explain(text)
        metadata = dict(text.metadata or {})
        found.append(Card(text.id, text.text, metadata, scores[:_SUGGESTIONS], given, reasons))
    return found


def _answers(store: Store, texts: list[Document], revision: int) -> list[results.Prediction]:
    """Classify texts with a model that has learnt every label up to this revision."""
    answers = store.classify(texts, top=_SUGGESTIONS)
    if answers[0].revision >= revision:
        return answers
    # Another worker saved the last label, and one of this worker's threads is still fitting the new model.
    store.load_model()
    return store.classify(texts, top=_SUGGESTIONS)
