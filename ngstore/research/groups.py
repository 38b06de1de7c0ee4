"""Grouping the inbox's texts by topic, with TF-IDF, a truncated SVD and k-means."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import islice, pairwise
from math import isqrt
from typing import Any

import numpy as np

from ngstore.api import Floats, Ints, split_words
from ngstore.core import unicode
from ngstore.core.documents import excerpt, label_key
from ngstore.core.draws import is_reserved
from ngstore.core.quoting.own import own_words
from ngstore.errors import InputError
from ngstore.messages import Message, Option
from ngstore.results import Group, TypicalText
from ngstore.storage.backends.base import Transaction
from ngstore.storage.tables import documents
from ngstore.storage.tables.documents import StoredDocument

#: Only a sample of this many texts is grouped, so that a large inbox is no slower.
SAMPLE = 5_000
#: The default number of groups is at most this. It is higher than most tasks' number of categories, because
#: two groups can be given one name, while a mixed group cannot be named at all.
MOST_GROUPS = 24
#: Only the beginning of a text is read, and only the first of its writer's own words are used.
_CHARACTERS, _WORDS = 4_000, 300
#: Words are cut to this many letters, which joins most of their inflected forms.
_STEM = 5
_DIMENSIONS = 50
#: An ending of this many words is a footer, if at least this number and this share of the texts have it.
_FOOTER_WORDS, _FOOTER_TEXTS, _FOOTER_SHARE = 6, 5, 0.005
_DISTINCTIVE_WORDS, _EXCERPT = 8, 300
_is_unspaced = re.compile(f"[{unicode.UNSPACED}]").match


@dataclass(frozen=True)
class _Text:
    """A waiting text, as the grouping sees it."""

    stored: StoredDocument
    #: The text without its quoted replies and signature.
    own: str
    #: Its words in their own spelling, and the term that each one counts as.
    words: list[str]
    terms: list[str]


def sample(transaction: Transaction, seed: int) -> list[StoredDocument]:
    """Return the waiting texts to group."""
    return list(documents.waiting_sample(transaction, SAMPLE, f"groups {seed}"))


def find(waiting: Sequence[StoredDocument], count: int | None, top: int, seed: int) -> list[Group]:
    """Group the texts, as `Store.inbox_groups` describes."""
    for name, value, least in (("groups", count, 1), ("top", top, 1), ("seed", seed, 0)):
        if value is not None and value < least:
            message = Message("{name} must be at least {least}", name=Option(name), least=least)
            raise InputError(message, parameter=name)
    texts, vocabulary = _with_shared_terms(_read(waiting))
    if not texts:
        return []
    weights = _weights(texts, vocabulary)
    count = count or min(max(isqrt(len(texts) // 2), 2), MOST_GROUPS)
    everywhere = _texts_with_term(weights)
    found: list[Group] = []
    for rows in sorted(_clusters(weights, count, seed % 2**32), key=len, reverse=True):
        members = [texts[row] for row in rows]
        strengths = _strengths(_texts_with_term(weights[rows]), len(rows), everywhere, len(texts))
        words = _spelt(_strongest(vocabulary, strengths), members)
        found.append(Group(len(found) + 1, len(rows), len(rows) / len(texts), words, _typical(members, top)))
    return found


def _read(waiting: Sequence[StoredDocument]) -> list[_Text]:
    """Split each text into words, without its quotes, signature and footer. Copies are read once."""
    distinct = list({text.hash: text for text in reversed(waiting)}.values())
    beginnings = [text.text[:_CHARACTERS] for text in distinct]
    # A forwarded message may have no words of its sender's own.
    own = [
        part if part.strip() else whole for part, whole in zip(own_words(beginnings), beginnings, strict=True)
    ]
    split = list(split_words([unicode.normalize("NFKC", text) for text in own], punctuation=False))
    term_of = cache(lambda word: label_key(word)[:_STEM])
    texts = []
    for stored, text, words, footer in zip(distinct, own, split, _footer_lengths(split), strict=True):
        body = words[: min(len(words) - footer, _WORDS)]
        # Han and kana are split into single characters, and most of their words have two.
        pairs = [
            first + second for first, second in pairwise(body) if _is_unspaced(first) and _is_unspaced(second)
        ]
        kept = [word for word in body if not word.isdigit()] + pairs
        texts.append(_Text(stored, text, kept, list(map(term_of, kept))))
    return texts


def _footer_lengths(texts: Sequence[Sequence[str]]) -> list[int]:
    """Return the number of words in each text's footer, which is an ending that many texts share.

    Nothing else marks some footers, and they would group the texts by their senders.
    """
    fewest = max(_FOOTER_TEXTS, _FOOTER_SHARE * len(texts))
    shared = [0] * len(texts)
    pending = [(list(range(len(texts))), 1)]
    while pending:
        rows, length = pending.pop()
        by_word = defaultdict(list)
        for row in rows:
            if len(texts[row]) >= length:
                by_word[texts[row][-length]].append(row)
        for alike in by_word.values():
            if len(alike) >= fewest:
                pending.append((alike, length + 1))
                for row in alike:
                    shared[row] = length
    # An ending that is almost the whole text is its content, as in a notice that a program sends.
    return [
        length if _FOOTER_WORDS <= length <= len(words) - 3 else 0
        for length, words in zip(shared, texts, strict=True)
    ]


def _with_shared_terms(texts: Sequence[_Text]) -> tuple[list[_Text], list[str]]:
    """Return the texts that have a term in common with another text, and all such terms."""
    holding = Counter(term for text in texts for term in set(text.terms))
    shared = {term for term, number in holding.items() if number > 1}
    return [text for text in texts if not shared.isdisjoint(text.terms)], sorted(shared)


def _weights(texts: Sequence[_Text], vocabulary: Sequence[str]) -> Any:
    """Return a sparse matrix with each text's TF-IDF vector."""
    # Importing scikit-learn takes longer than most commands do.
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.preprocessing import normalize

    tf_idf = TfidfVectorizer(analyzer=lambda text: text.terms, vocabulary=vocabulary, sublinear_tf=True)
    # The IDF is applied twice, since common words would otherwise group the texts by their style.
    return normalize(tf_idf.fit_transform(texts).multiply(tf_idf.idf_).tocsr())


def _clusters(weights: Any, count: int, seed: int) -> Iterator[Ints]:
    """Yield the rows of each of up to `count` clusters, starting with the row nearest to its centre."""
    from sklearn.cluster import KMeans
    from sklearn.preprocessing import normalize
    from sklearn.utils.extmath import randomized_svd

    dimensions = min(_DIMENSIONS, 2 * count + 2, *weights.shape)
    _, _, components = randomized_svd(weights, dimensions, n_iter=5, random_state=seed)
    vectors = normalize(weights @ components.T)
    count = min(count, len(np.unique(vectors.round(4), axis=0)))
    means = KMeans(count, n_init=3, random_state=seed).fit(vectors)
    for number, centre in enumerate(means.cluster_centers_):
        rows = np.flatnonzero(means.labels_ == number)
        if len(rows):
            yield rows[np.argsort(-(vectors[rows] @ centre).round(9), kind="stable")]


def _texts_with_term(weights: Any) -> Floats:
    """Count the rows of a sparse matrix that have each term."""
    return np.bincount(weights.indices, minlength=weights.shape[1]).astype(float)


def _strengths(inside: Floats, size: int, everywhere: Floats, total: int) -> Floats:
    """Score how much a group over-uses each term, from the numbers of texts that have it."""
    share, elsewhere = inside / size, (everywhere - inside + 0.5) / (total - size + 1)
    # The logarithm is squared so that a common word which is only a little more common here ranks low.
    return np.asarray(share * np.log(np.maximum(share / elsewhere, 1)) ** 2)


def _strongest(vocabulary: Sequence[str], strengths: Floats) -> list[str]:
    """Return the strongest terms, apart from single characters and those that are far behind the first."""
    ranked = (column for column in np.argsort(-strengths, kind="stable") if len(vocabulary[column]) > 1)
    best = list(islice(ranked, _DISTINCTIVE_WORDS))
    return [vocabulary[column] for column in best if strengths[column] > strengths[best[0]] / 10]


def _spelt(terms: Sequence[str], members: Sequence[_Text]) -> list[str]:
    """Return each term in the spelling that the group uses most."""
    spellings: dict[str, Counter[str]] = {term: Counter() for term in terms}
    for text in members:
        for word, term in zip(text.words, text.terms, strict=True):
            if term in spellings:
                spellings[term][word] += 1
    return [used.most_common(1)[0][0] for used in spellings.values() if used]


def _typical(members: Sequence[_Text], top: int) -> list[TypicalText]:
    """Return a group's first texts. Those kept for the random draws are taken only for want of others."""
    offered = sorted(members, key=lambda text: is_reserved(text.stored.hash, text.stored.labelling.sampling))
    return [TypicalText(x.stored.id, excerpt(x.own, _EXCERPT), x.stored.text) for x in offered[:top]]
