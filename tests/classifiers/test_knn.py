import math
from collections import Counter

import pytest
from classifiers.fitting import corpus, fit, labelled

from ngstore.api import Texts
from ngstore.units.basic import word


def plain_similarities(documents, text, idf):
    holding = Counter(token for document in documents for token in set(word(document.text)))

    def vector(text):
        weights = Counter(word(text))
        if idf:
            rarity = {token: 1 + math.log((1 + len(documents)) / (1 + holding[token])) for token in weights}
            weights = {token: (1 + math.log(count)) * rarity[token] for token, count in weights.items()}
        return {token: weight / math.hypot(*weights.values()) for token, weight in weights.items()}

    query = vector(text)
    return {d.id: sum(weight * query.get(t, 0) for t, weight in vector(d.text).items()) for d in documents}


@pytest.mark.parametrize("idf", [True, False])
def test_neighbours_and_votes_equal_a_plain_implementation(idf):
    documents, texts = corpus(50), [document.text for document in corpus(8, seed=1)]
    labels = {document.id: document.labels for document in documents}
    found = fit(f"knn:k=5,idf={idf}", documents).score(Texts(texts))
    for text, row, neighbours in zip(texts, found.values, found.neighbours, strict=True):
        expected = plain_similarities(documents, text, idf)
        similarities = [neighbour.similarity for neighbour in neighbours]
        assert similarities == pytest.approx(sorted(expected.values(), reverse=True)[:5])
        assert similarities == pytest.approx([expected[neighbour.id] for neighbour in neighbours])
        assert row == pytest.approx(
            [sum(expected[n.id] for n in neighbours if k in labels[n.id]) for k in "abcd"]
        )


def test_a_document_that_shares_nothing_is_no_neighbour():
    found = fit("knn", labelled(a=["red apples"], b=["green pears"])).score(Texts(["pears", "plums"]))
    assert [[neighbour.id for neighbour in row] for row in found.neighbours] == [["b0"], []]
    assert found.evidence.tolist() == [True, False]
