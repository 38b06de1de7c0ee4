"""Confidence does not reach beyond the texts that it was learnt on."""

import numpy as np
import pytest
from support.helpers import CLASSIFIERS, synthetic

from ngstore import Document, Store
from ngstore.prediction.calibration.parts import said_once

OFF_TOPIC = "the weather in Paris is lovely, and a rocket was seen by nobody over there. "


@pytest.fixture(scope="module")
def noisy(tmp_path_factory):
    with Store(tmp_path_factory.mktemp("confidence") / "store.db") as store:
        store.train(synthetic(300, noise=0.4))
        yield store


def confidences(store, texts, model):
    return np.array([answer.confidence or 0 for answer in store.classify(texts, model=model)])


@pytest.mark.parametrize("model", CLASSIFIERS)
def test_scraps_and_texts_of_another_kind_get_little_and_the_stores_own_kind_much(noisy, model):
    assert confidences(noisy, ["ok", "hi", ".", "?", "the", OFF_TOPIC], model).max() < 0.5
    assert np.median(confidences(noisy, [d.text for d in synthetic(30, seed=1, noise=0)], model)) > 0.7


@pytest.mark.parametrize("model", CLASSIFIERS)
def test_saying_it_again_adds_none(noisy, model):
    texts = [OFF_TOPIC, *(f"{document.text} " for document in synthetic(20, seed=1, noise=0.6))]
    for times in (3, 1000):
        repeated = confidences(noisy, [text * times for text in texts], model)
        assert (repeated - confidences(noisy, texts, model)).max() <= 0.05


def test_a_passage_is_found_with_or_without_spaces_between_its_repeats():
    assert [said_once(text) for text in ("a b\na b  a b ", "荷物です。" * 4, "a b a", "", " ")] == [
        "a b",
        "荷物です。",
        "a b a",
        "",
        " ",
    ]


def test_with_one_document_a_category_there_is_none_and_the_margin_ranks(store):
    store.train([Document(f"only w{n} and x{n}", (f"c{n}",)) for n in range(40)], yes=True)
    assert store.classify("w1 x1").confidence is None
    rows = [
        Document(text, id=name) for name, text in [("clear", "w1 and x1"), ("torn", "w1 w2"), ("fair", "w3")]
    ]
    chosen = list(store.classify_files(rows, least_confident=2, top=1))
    assert [document.id for document, _ in chosen] == ["torn", "fair"]
    assert len(chosen[1][1].scores) == 1
