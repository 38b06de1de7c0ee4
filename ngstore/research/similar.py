"""The stored documents that are nearest to a text."""

import re
from collections.abc import Sequence

import numpy as np

from ngstore.api import Encoder, Floats, Scheme, Texts, sums
from ngstore.core.documents import excerpt
from ngstore.core.unicode import UNSPACED
from ngstore.models.model import Model
from ngstore.research.distances import measuring
from ngstore.research.each_document import EachDocument
from ngstore.results import Similar
from ngstore.storage.backends.base import Transaction
from ngstore.storage.document_index import segments
from ngstore.storage.snapshot import Snapshot
from ngstore.storage.tables import documents
from ngstore.storage.tables.cache import FitCache

#: Dirichlet smoothing: each document is taken to have this many more n-grams, drawn from the whole corpus.
PRIOR = 3_000

Scored = tuple[Sequence[str], Floats]


def usual_length(text: str) -> int:
    """Of the character n-grams to search by. A Han or kana character says as much as several letters."""
    return 2 if 3 * len(re.findall(f"[{UNSPACED}]", text)) > len(text) else 5


def by_language_models(fits: FitCache, text: str, scheme: Scheme) -> Scored:
    """The mean log of how much likelier the text's n-grams are under a document's model than the corpus's."""
    query = Texts([text]).count(scheme)
    found = [(x.counts.select(query.ngrams), x.numbers, x.totals) for x in segments(fits, scheme)]
    in_corpus = sum(
        (sums(held.rows, held.values, len(query.ngrams)) for held, _, _ in found), np.zeros(len(query.ngrams))
    )
    if not (length := query.values[in_corpus > 0].sum()):
        return [], np.zeros(0)
    expected = PRIOR * in_corpus / sum(totals.sum() for _, _, totals in found)
    ids, names, scores = documents.ids_by_number(fits.transaction), [], []
    for held, numbers, totals in found:
        gains = query.values[held.rows] * np.log1p(held.values / expected[held.rows])
        summed = sums(held.columns, gains, len(numbers))
        names += [ids[number] for number in numbers[summed > 0].tolist()]
        scores.append((summed / length + np.log(PRIOR / (totals + PRIOR)))[summed > 0])
    return names, np.concatenate(scores)


def by_encoder(fits: FitCache, text: str, encoder: Encoder) -> Scored:
    """The cosine."""
    snapshot = Snapshot(fits.transaction, fits)
    [nearest] = snapshot.nearest(encoder, Texts([text]), snapshot.stats.documents)
    return [near.id for near in nearest], np.array([near.similarity for near in nearest])


def by_measure(fits: FitCache, text: str, model: Model) -> Scored:
    """Minus the distance."""
    data = EachDocument(fits)
    scores = measuring(model, data).score(Texts([text]))
    return (data.categories, scores.values[0]) if np.any(scores.evidence) else ([], np.zeros(0))


def best(transaction: Transaction, scored: Scored, top: int, but: str | None) -> list[Similar]:
    """Ties go by id."""
    ranked = sorted(
        (-score, name) for name, score in zip(scored[0], scored[1].tolist(), strict=True) if name != but
    )
    scores = {name: -negated for negated, name in ranked[: max(top, 0)]}
    return [
        Similar(x.id, scores[x.id], list(x.labels), excerpt(x.text))
        for x in documents.by_id(transaction, scores)
    ]
