"""Conformance checks for classifiers."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from ngstore.api import Counts, Floats, Texts
from ngstore.core.documents import Document
from ngstore.models.model import Model
from ngstore.models.parsing import parse
from ngstore.models.training import InMemory, TrainingData, Without
from ngstore.testing.findings import Finding, require, require_close, run
from ngstore.testing.samples import DOCUMENTS, ODD_DOCUMENTS, ODD_TEXTS, QUERIES, RECORDS

_ALL_DOCUMENTS = [*DOCUMENTS, *ODD_DOCUMENTS]


def findings(model: Model) -> Iterator[Finding]:
    """Run the checks for a classifier, and yield a finding for each."""
    first = run(finite, model)
    yield first
    if not first.passed:
        return
    checks = [higher_is_better, repeatable, inputs_unchanged, declares_schemes]
    scorer = model.fit(InMemory.of(DOCUMENTS)).scorer
    if hasattr(scorer, "explain"):
        checks.append(reasons_add_up)
    if hasattr(scorer, "score_left_out"):
        checks.append(left_out_equals_removed)
    yield from (run(check, model) for check in checks)
    yield from findings_as_host(model)


def findings_as_host(model: Model) -> Iterator[Finding]:
    """Run the checks that a model can fail because of its unit, measure or smoother."""
    return (run(check, model) for check in [odd_data, one_equals_batch, incremental_equals_fresh])


def finite(model: Model) -> None:
    """Check that `fit(training).score(texts)` gives finite scores, a row per text and a column per category.

    Smooth any count before taking its logarithm.
    """
    _scores(model, InMemory.of(DOCUMENTS), QUERIES)


def higher_is_better(model: Model) -> None:
    """Check that the right category has the highest score for most of three easy texts.

    Negate a distance, and keep the columns in the order of `training.categories`.
    """
    right = (_scores(model, InMemory.of(DOCUMENTS), QUERIES).argmax(axis=1) == range(len(QUERIES))).sum()
    require(2 * right > len(QUERIES), f"it got {right} of {len(QUERIES)} right")


def repeatable(model: Model) -> None:
    """Check that fitting or scoring again gives the same scores.

    Seed every random number, and change nothing that `training.cached` returned.
    """
    data = InMemory.of(DOCUMENTS)
    fitted = model.fit(data)
    first = fitted.score(Texts(QUERIES)).values.copy()
    require_close(first, fitted.score(Texts(QUERIES)).values, "two calls of `score`")
    require_close(first, _scores(model, data, QUERIES), "a fit and a fit from its cache")
    require_close(first, _scores(model, InMemory.of(DOCUMENTS), QUERIES), "two fits")


def inputs_unchanged(model: Model) -> None:
    """Check that the counts and documents are left as they were.

    Other models share them, so work on copies: `table.with_values(table.values * 2)`.
    """
    data, fresh, texts = InMemory.of(DOCUMENTS), InMemory.of(DOCUMENTS), Texts(QUERIES)
    model.fit(data).score(texts)
    require(list(data.examples()) == list(fresh.examples()), "`training.examples()` was changed")
    require(np.array_equal(data.sizes, fresh.sizes), "`training.sizes` was changed")
    for scheme in model.schemes():
        require(
            _equal_counts(data.counts(scheme), fresh.counts(scheme)), f"the training's {scheme} was changed"
        )
        require(
            _equal_counts(texts.count(scheme), Texts(QUERIES).count(scheme)),
            f"the texts' {scheme} was changed",
        )


def declares_schemes(model: Model) -> None:
    """Check that `schemes()` names every scheme whose category counts are read.

    A store keeps only those and the feature columns'. Any other is counted from the documents at each use.
    """
    data = InMemory.of(DOCUMENTS)
    _scores(model, data, QUERIES)
    missing = sorted(map(str, data.schemes_in_memory - {*model.schemes(), *data.feature_schemes}))
    require(not missing, f"it also read {', '.join(missing)}")


def odd_data(model: Model) -> None:
    """Check that empty texts, unknown scripts, a one-word category and a lone category get finite scores.

    A text or a category may have no n-grams at all, so guard each division by a total. A text may have
    no value in a feature column, or a new one, or several.
    """
    for documents in (_ALL_DOCUMENTS, DOCUMENTS[:1], ODD_DOCUMENTS[-1:]):
        data = InMemory.of(documents)
        _scores(model, data, [*QUERIES, *ODD_TEXTS])
        _scores(model, data, [""])
        model.fit(data).score(Texts.of(RECORDS))


def one_equals_batch(model: Model) -> None:
    """Check that a text scores the same alone as in a batch.

    Take statistics such as IDF or the vocabulary's size from the training, never from the texts being scored.
    """
    fitted, records = model.fit(InMemory.of(DOCUMENTS)), [*map(Document, [*QUERIES, *ODD_TEXTS]), *RECORDS]
    alone = [fitted.score(Texts.of([record])).values[0] for record in records]
    together = fitted.score(Texts.of(records)).values
    require_close(alone, together, "its scores alone and in a batch", _tolerance(model))


def incremental_equals_fresh(model: Model) -> None:
    """Check that after documents are removed, the scores are those of a fresh training on the rest.

    Keep fitted state in the scorer that `fit` returns, not in the classifier, its class or a global.
    """
    kept = DOCUMENTS[1:]
    # The spec is parsed again, because earlier checks have fitted `model`'s classifier on other documents.
    expected = _scores(parse(model.full_spec, files=True), InMemory.of(kept), QUERIES)
    whole = InMemory.of(_ALL_DOCUMENTS)
    _scores(model, whole, QUERIES)
    updated = Without(whole, [e for e in whole.examples() if e.id not in {document.id for document in kept}])
    found = _scores(model, updated, QUERIES)
    require_close(found, expected, "the scores after a removal and afresh", _tolerance(model))


def reasons_add_up(model: Model) -> None:
    """Check that the parts and the base that `explain` returns add up to the score.

    Give a value per n-gram of `texts.count(scheme)`, and put the rest, such as a prior, in `base`. The
    same goes for `quoted`, which can have only the schemes that `parts` has.
    """
    fitted = model.fit(InMemory.of(_ALL_DOCUMENTS))
    for record in [*map(Document, [*QUERIES, "", "zebra"]), *RECORDS]:
        texts = Texts.of([record])
        for category, score in enumerate(fitted.score(texts).values[0]):
            reasons = fitted.explain(texts, category)
            quoted = reasons.quoted or {}
            strays = [str(scheme) for scheme in quoted if scheme not in reasons.parts]
            require(not strays, f"`quoted` has {', '.join(strays)}, which `parts` lacks")
            for scheme, values in [*reasons.parts.items(), *quoted.items()]:
                size = len(texts.count(scheme).ngrams)
                require(len(values) == size, f"it gave {len(values)} values for {size} n-grams of {scheme}")
            total = reasons.base + sum(values.sum() for values in reasons.parts.values())
            require_close(total, score, "the sum of the reasons and the score", tolerance=1e-6)


def left_out_equals_removed(model: Model) -> None:
    """Check that `score_left_out` gives a document the scores that it gets once it is really removed.

    Take it out once for each of its labels, which repeat for copies of the text. Take it out of the totals
    too, and out of the number of categories if it is its category's last.
    """
    documents = [*_ALL_DOCUMENTS, replace(_ALL_DOCUMENTS[0], id="a copy")]
    whole = InMemory.of(documents)
    texts = list(dict.fromkeys(document.text for document in documents))
    labels = [tuple(x for e in whole.examples() if e.text == text for x in e.labels) for text in texts]
    features = {document.text: document.features for document in documents}
    left_out = model.fit(whole).score_left_out(Texts(texts, features.values()), labels)
    for text, row in zip(texts, left_out.values, strict=True):
        rest = InMemory.of(document for document in documents if document.text != text)
        columns = [whole.categories.index(category) for category in rest.categories]
        removed = model.fit(rest).score(Texts([text], [features[text]])).values[0]
        require_close(row[columns], removed, "the scores left out and removed")


def _tolerance(model: Model) -> float:
    """Return the allowed difference in scores. An encoder's last digits depend on the rest of its batch."""
    return 1e-3 if model.encoders else 1e-9


def _scores(model: Model, data: TrainingData, texts: Sequence[str]) -> Floats:
    """Fit the model on `data`, and return its scores for the texts."""
    return model.fit(data).score(Texts(texts)).values


def _equal_counts(first: Counts, second: Counts) -> bool:
    arrays = ("starts", "columns", "values", "documents")
    return all(np.array_equal(getattr(first, name), getattr(second, name)) for name in arrays)
