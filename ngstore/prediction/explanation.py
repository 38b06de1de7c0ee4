"""Why a text got its label: each n-gram's part in the winner's score and in the runner-up's."""

import re
from collections.abc import Sequence

import numpy as np

from ngstore.api import Floats, Neighbour, Scheme, Texts
from ngstore.core.documents import excerpt
from ngstore.core.unicode import UNSPACED
from ngstore.errors import InputError
from ngstore.models.training import TrainingData
from ngstore.prediction.predictor import Predictor
from ngstore.results import Contribution, Explanation, Similar, Span

# A Han or kana character, a run of other letters, or any other mark; each with the space after it.
_PIECE = re.compile(rf"\s*(?:[{UNSPACED}]|[^\s{UNSPACED}]+)\s*")


def explain(predictor: Predictor, text: str) -> Explanation:
    """Classify a text, and compare each n-gram's part in its best two categories' scores."""
    texts = Texts([text])
    decisions = predictor.decide(texts)
    if decisions.abstentions[0]:
        raise InputError(
            f"the text gets no label ({decisions.abstentions[0]}), so there is none to explain",
            parameter="text",
        )
    winner, runner_up = decisions.order[0, :2].tolist()
    with predictor.reading():
        ours, theirs = predictor.fitted.explain(texts, winner), predictor.fitted.explain(texts, runner_up)
        neighbours = described(predictor.data, ours.neighbours)

    pieces = _PIECE.findall(text)
    weights = np.zeros(len(pieces))
    contributions = []
    for scheme in {**ours.parts, **theirs.parts}:
        seen = texts.count(scheme)
        mine, other = (reasons.parts.get(scheme, np.zeros(len(seen.ngrams))) for reasons in (ours, theirs))
        rows = zip(seen.ngrams.spell(), seen.values.tolist(), mine.tolist(), other.tolist(), strict=True)
        contributions += [
            Contribution(scheme.unit.name, scheme.n, ngram, count, a, b, a - b)
            for ngram, count, a, b in rows
            if a or b
        ]
        if len(seen.ngrams):
            weights += _by_piece(((mine - other) / seen.values)[texts.occurrences(scheme)], scheme, pieces)

    names, scores = predictor.data.categories, decisions.scores[0].tolist()
    return Explanation(
        label=names[winner],
        confidence=decisions.confidence(0, 0),
        score=scores[winner],
        base=float(ours.base),
        runner_up=names[runner_up],
        runner_up_score=scores[runner_up],
        runner_up_base=float(theirs.base),
        contributions=sorted(contributions, key=lambda contribution: -contribution.difference),
        spans=list(map(Span, pieces, weights.tolist())),
        model=predictor.model.spec,
        revision=predictor.revision,
        neighbours=neighbours,
    )


def described(data: TrainingData, neighbours: Sequence[Neighbour]) -> list[Similar]:
    """Look up the labels and an excerpt of each neighbour."""
    wanted = {near.id for near in neighbours}
    found = {example.id: example for example in data.examples() if example.id in wanted} if wanted else {}
    return [
        Similar(name, score, [data.categories[k] for k in found[name].labels], excerpt(found[name].text))
        for name, score in neighbours
    ]


def _by_piece(by_position: Floats, scheme: Scheme, pieces: list[str]) -> Floats:
    """Turn a weight for each n-gram position into a weight for each piece of the text.

    Each n-gram's weight is spread over its tokens, and each piece gets as many tokens as it makes on its own.
    A unit does not say where its tokens came from, so this is a close fit and not an exact one.
    """
    by_token = np.convolve(by_position, np.full(scheme.n, 1 / scheme.n))
    lengths = [
        len(tokens.strip()) + piece[-1].isspace() if isinstance(tokens, str) else len(tokens)
        for piece, tokens in zip(pieces, scheme.unit.tokenize(pieces), strict=True)
    ]
    edges = np.cumsum([0, *lengths]) / max(sum(lengths), 1) * (len(by_token) - 2 * scheme.boundaries)
    edges += scheme.boundaries
    edges[0], edges[-1] = 0, len(by_token)
    return np.asarray(
        np.diff(np.interp(edges, np.arange(len(by_token) + 1), np.append(0, by_token.cumsum())))
    )
