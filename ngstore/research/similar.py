"""Ranking of the stored documents by their similarity to a text."""

import re
from collections.abc import Sequence

import numpy as np

from ngstore.api import Encoder, Floats, Scheme, Texts, sums
from ngstore.core.documents import excerpt
from ngstore.core.unicode import UNSPACED
from ngstore.models.model import Model
from ngstore.research.distances import fit_for_distances
from ngstore.research.each_document import EachDocument
from ngstore.results import Similar
from ngstore.storage.backends.base import Transaction
from ngstore.storage.document_index import segments
from ngstore.storage.snapshot import Snapshot
from ngstore.storage.tables import documents
from ngstore.storage.tables.cache import FitCache

#: Dirichlet smoothing: each document is taken to have this many more n-grams, drawn from the whole corpus.
PRIOR = 3_000

#: Document ids and their scores. A higher score means more similar.
Scored = tuple[Sequence[str], Floats]


def default_ngram_length(text: str) -> int:
    """Return the length of the character n-grams with which to search for a text.

    It is shorter for Han and kana, because one such character carries as much as several letters.
    """
    return 2 if 3 * len(re.findall(f"[{UNSPACED}]", text)) > len(text) else 5


def by_language_models(fits: FitCache, text: str, scheme: Scheme) -> Scored:
    """Score documents by query likelihood with Dirichlet smoothing.

    The score is the mean log ratio of the n-grams' probability under the document's model to that under the
    corpus's model. Documents that share no n-gram with the text are left out.
    """
    query = Texts([text]).count(scheme)
    found = [(x.counts.select(query.ngrams), x.numbers, x.totals) for x in segments(fits, scheme)]
    in_corpus = np.zeros(len(query.ngrams))
    for counts, _, _ in found:
        in_corpus += sums(counts.rows, counts.values, len(query.ngrams))
    if not (length := query.values[in_corpus > 0].sum()):
        return [], np.zeros(0)
    expected = PRIOR * in_corpus / sum(totals.sum() for _, _, totals in found)
    ids, names, scores = documents.ids_by_number(fits.transaction), [], []
    for counts, numbers, totals in found:
        gains = query.values[counts.rows] * np.log1p(counts.values / expected[counts.rows])
        summed = sums(counts.columns, gains, len(numbers))
        names += [ids[number] for number in numbers[summed > 0].tolist()]
        scores.append((summed / length + np.log(PRIOR / (totals + PRIOR)))[summed > 0])
    return names, np.concatenate(scores)


def by_encoder(fits: FitCache, text: str, encoder: Encoder) -> Scored:
    """Score documents by the cosine similarity of their vectors to the text's vector."""
    snapshot = Snapshot(fits.transaction, fits)
    [nearest] = snapshot.nearest(encoder, Texts([text]), snapshot.stats.documents)
    return [near.id for near in nearest], np.array([near.similarity for near in nearest])


def by_measure(fits: FitCache, text: str, model: Model) -> Scored:
    """Score documents by the negative of the model's distance from the text."""
    data = EachDocument(fits)
    scores = fit_for_distances(model, data).score(Texts([text]))
    return (data.categories, scores.values[0]) if np.any(scores.evidence) else ([], np.zeros(0))


def best(transaction: Transaction, scored: Scored, top: int, exclude: str | None) -> list[Similar]:
    """Return the `top` documents with the highest scores, apart from `exclude`. Ties go by id."""
    ids, values = scored
    ranked = sorted(
        (-score, name) for name, score in zip(ids, values.tolist(), strict=True) if name != exclude
    )
    scores = {name: -negated for negated, name in ranked[: max(top, 0)]}
    nearest = documents.by_id(transaction, scores)
    return [Similar(x.id, scores[x.id], list(x.labels), excerpt(x.text)) for x in nearest]
