"""Held-out scores for the calibration sample of documents that have times."""

from dataclasses import replace

import numpy as np
import pytest
from support.helpers import synthetic

from ngstore import Document
from ngstore.api import Texts
from ngstore.models import held_out
from ngstore.models.parsing import parse
from ngstore.models.training import InMemory


def dated(documents):
    return [replace(document, time=float(number)) for number, document in enumerate(documents)]


@pytest.mark.parametrize("spec", ["weighted", "naive-bayes", "linear"])
def test_each_block_of_a_dated_sample_is_scored_from_the_documents_before_it(spec):
    documents, model = dated(synthetic(240)), parse(spec)
    data = InMemory.of(documents)
    assert [example.id for example in data.sample()] == [document.id for document in documents[120:]]
    expected = [
        model.fit(InMemory.of(documents[:start])).score(Texts.of(documents[start : start + 40])).values
        for start in (120, 160, 200)
    ]
    assert model.fit(data).score_sample().values == pytest.approx(np.vstack(expected))


def test_a_category_comes_last_until_an_earlier_block_has_it():
    documents = synthetic(240)
    for number in range(180, 240, 2):
        documents[number] = Document(f"a parcel went missing {number}", ("zzz",), f"late{number}")
    scores = parse("weighted").fit(InMemory.of(dated(documents))).score_sample().values
    assert (scores[60:80].argmin(axis=1) == 3).all() and (scores[80::2].argmax(axis=1) == 3).all()


def test_an_audit_scores_dated_documents_from_all_the_others():
    documents = synthetic(240)
    scores = []
    for data in InMemory.of(documents), InMemory.of(dated(documents)):
        parts = held_out.held_out(parse("weighted").fit(data), data.examples())
        scores.append(held_out.in_order(data, data.examples(), parts).values)
    assert np.array_equal(*scores)
