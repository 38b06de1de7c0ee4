"""Why a record got its label: each n-gram's part in the winner's score and in the runner-up's."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ngstore.api import Floats, Neighbour, Reasons, Scheme, Texts
from ngstore.core.documents import Document, excerpt
from ngstore.errors import InputError
from ngstore.models.training import TrainingData
from ngstore.prediction import highlighting
from ngstore.prediction.predictor import Predictor
from ngstore.results import Contribution, Explanation, Similar, Subtotal

#: For each scheme, a row of its n-grams' contributions to the winner, and a row of those to the runner-up.
Shares = Mapping[Scheme, Floats]


def explain(predictor: Predictor, document: Document) -> Explanation:
    """Classify a record, and compare each n-gram's part in its best two categories' scores."""
    texts = Texts([document.text], [predictor.features(document)])
    decisions = predictor.without_thresholds().decide(texts)
    if not decisions.allowed:
        raise InputError("every category is retired, so there is no label to explain")
    if decisions.abstentions[0]:
        raise InputError(
            f"the text gets no label ({decisions.abstentions[0]}), so there is none to explain",
            parameter="text",
        )
    order = decisions.order[0].tolist()
    winner = order.pop(decisions.chosen[0][0])
    runner_up = order[0]
    with predictor.reading():
        ours, theirs = predictor.fitted.explain(texts, winner), predictor.fitted.explain(texts, runner_up)
        neighbours = described(predictor.data, ours.neighbours)

    shares = _paired(texts, ours.parts, theirs.parts)
    of_text = _of_text(shares)
    quoted = _quoted(texts, ours, theirs)
    spans = highlighting.spans(texts, _differences(of_text), None if quoted is None else _differences(quoted))
    if quoted is not None and any(span.quoted for span in spans):
        subtotals = [_subtotal("own", _sum(of_text) - _sum(quoted)), _subtotal("quoted", _sum(quoted))]
    else:
        subtotals = [_subtotal("text", _sum(of_text))]

    names, scores = predictor.data.categories, decisions.scores[0].tolist()
    return Explanation(
        label=names[winner],
        confidence=decisions.answer_confidence(0),
        score=scores[winner],
        base=float(ours.base),
        runner_up=names[runner_up],
        runner_up_score=scores[runner_up],
        runner_up_base=float(theirs.base),
        contributions=_contributions(texts, shares),
        spans=spans,
        model=predictor.model.spec,
        revision=predictor.revision,
        neighbours=neighbours,
        subtotals=subtotals + _column_subtotals(texts, shares, predictor.data.feature_columns),
        rule=decisions.rules.get(0),
    )


def described(data: TrainingData, neighbours: Sequence[Neighbour]) -> list[Similar]:
    """Look up the labels and an excerpt of each neighbour."""
    wanted = {near.id for near in neighbours}
    found = {example.id: example for example in data.examples() if example.id in wanted} if wanted else {}
    return [
        Similar(name, score, [data.categories[k] for k in found[name].labels], excerpt(found[name].text))
        for name, score in neighbours
    ]


def _paired(texts: Texts, ours: Mapping[Scheme, Floats], theirs: Mapping[Scheme, Floats]) -> Shares:
    """Put two categories' values together. A scheme that only one of them lists is 0 for the other."""
    shares = {}
    for scheme in {**ours, **theirs}:
        zeros = np.zeros(len(texts.count(scheme).ngrams))
        shares[scheme] = np.stack([ours.get(scheme, zeros), theirs.get(scheme, zeros)])
    return shares


def _quoted(texts: Texts, ours: Reasons, theirs: Reasons) -> Shares | None:
    """Return the shares of the quoted passages, or None if the classifier does not weigh those apart."""
    if ours.quoted is None and theirs.quoted is None:
        return None
    return _of_text(_paired(texts, ours.quoted or {}, theirs.quoted or {}))


def _of_text(shares: Shares) -> Shares:
    """Leave out the feature columns."""
    return {scheme: pair for scheme, pair in shares.items() if scheme.column is None}


def _differences(shares: Shares) -> dict[Scheme, Floats]:
    return {scheme: ours - theirs for scheme, (ours, theirs) in shares.items()}


def _sum(shares: Shares) -> Floats:
    """Return the sum of the contributions to the winner, and of those to the runner-up."""
    return sum((pair.sum(axis=1) for pair in shares.values()), np.zeros(2))


def _subtotal(part: Any, sums: Floats, column: str | None = None, values: Sequence[str] = ()) -> Subtotal:
    ours, theirs = sums.tolist()
    return Subtotal(part, ours, theirs, ours - theirs, column, list(values))


def _column_subtotals(texts: Texts, shares: Shares, columns: Sequence[str]) -> list[Subtotal]:
    """Return a subtotal for each of the record's columns, with zeros for one that the model does not read."""
    sums = {scheme.column: pair.sum(axis=1) for scheme, pair in shares.items()}
    return [
        _subtotal("column", sums.get(column, np.zeros(2)), column, values)
        for column, values in texts.features[0].items()
        if column in columns
    ]


def _contributions(texts: Texts, shares: Shares) -> list[Contribution]:
    """List the n-grams and values that add to either score, from the strongest for the winner down."""
    found = []
    for scheme, pair in shares.items():
        rows = zip(
            _spellings(texts, scheme), texts.count(scheme).values.tolist(), *pair.tolist(), strict=True
        )
        found += [
            Contribution(scheme.unit.name, scheme.n, ngram, count, ours, theirs, ours - theirs, scheme.column)
            for ngram, count, ours, theirs in rows
            if ours or theirs
        ]
    return sorted(found, key=lambda contribution: -contribution.difference)


def _spellings(texts: Texts, scheme: Scheme) -> list[str]:
    """Spell the n-grams of a scheme. A column's values are given as they are, with no escapes for spaces."""
    if scheme.column is None or scheme.column not in texts.features[0]:
        return texts.count(scheme).ngrams.spell()
    by_row = dict(zip(texts.occurrences(scheme).tolist(), texts.features[0][scheme.column], strict=True))
    return [by_row[row] for row in sorted(by_row)]
