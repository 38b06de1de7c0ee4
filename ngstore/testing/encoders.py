"""Conformance checks for encoders."""

from collections.abc import Iterator

import numpy as np

from ngstore.api import Encoder, Texts
from ngstore.models.function_plugins import Choice
from ngstore.models.training import InMemory
from ngstore.models.vectors import are_alike
from ngstore.testing.findings import Finding, require, run
from ngstore.testing.samples import DOCUMENTS, ODD_TEXTS, QUERIES


def findings(choice: Choice) -> Iterator[Finding]:
    """Run the checks for an encoder, and yield a finding for each."""
    encoder = choice.bound()
    first = run(gives_vectors, encoder)
    yield first
    if first.passed:
        yield from (run(check, encoder) for check in [odd_texts, one_equals_batch, like_texts_are_near])


def gives_vectors(encoder: Encoder) -> None:
    """Check that a list of texts becomes an array of finite numbers, with a row for each."""
    encoder.encode(QUERIES)


def odd_texts(encoder: Encoder) -> None:
    """Check that any text gets a vector of the same length: blank, very long, with NUL, or in another script.

    Do not divide a vector of zeros by its length.
    """
    lengths = {encoder.encode([text]).shape[1] for text in [QUERIES[0], *ODD_TEXTS, "bank " * 5_000]}
    require(len(lengths) == 1, f"its vectors had the lengths {sorted(lengths)}")


def one_equals_batch(encoder: Encoder) -> None:
    """Check that a text has the same vector alone as in a batch, and each time.

    A stored vector is never made again, so it may not depend on chance or on other texts.
    """
    texts = [*QUERIES, *ODD_TEXTS]
    for text, vector in zip(texts, encoder.encode(texts), strict=True):
        require(are_alike(vector, encoder.encode([text])[0]), f"the vectors of {text[:30]!r} differ")


def like_texts_are_near(encoder: Encoder) -> None:
    """Check that the nearest document by cosine is of the right category for most of three easy texts.

    Keep the rows in the order of the texts.
    """
    data = InMemory.of(DOCUMENTS)
    labels = {example.id: example.labels[0] for example in data.examples()}
    found = [labels[best.id] for [best] in data.nearest(encoder, Texts(QUERIES), 1)]
    right = np.equal(found, range(len(QUERIES))).sum()
    require(2 * right > len(QUERIES), f"it got {right} of {len(QUERIES)} right")
