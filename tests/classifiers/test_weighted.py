import math
from collections import Counter

import numpy as np
import pytest
from classifiers.fitting import corpus, labelled, scores

from ngstore.api import Texts
from ngstore.models.parsing import parse
from ngstore.models.training import InMemory
from ngstore.units.basic import char, word


def ngrams(tokens, n):
    return Counter(tuple(tokens[i : i + n]) for i in range(len(tokens) - n + 1))


def plain_scores(documents, text):
    categories = sorted({label for document in documents for label in document.labels})
    total = dict.fromkeys(categories, 0.0)
    for unit, n, share in [(char, 5, 0.5), (word, 2, 1), (word, 1, 1)]:
        holding = {
            k: Counter(g for d in documents if k in d.labels for g in ngrams(unit(d.text), n))
            for k in categories
        }
        for g, times in ngrams(unit(text), n).items():
            rates = {k: holding[k][g] / holding[k].total() for k in categories if holding[k][g]}
            p = {k: rate / sum(rates.values()) for k, rate in rates.items()}
            purity = 1 + sum(x * math.log(x) for x in p.values()) / math.log(len(categories))
            support = sum(holding[k][g] for k in categories)
            for k in p:
                weight = max(purity, 0) ** 1.5 * support / (support + 10) * p[k] ** 0.25
                total[k] += share * (1 + math.log(times)) * weight
    # The last scheme was word 1.
    return [total[k] / holding[k].total() ** 0.1 for k in categories]


def test_scores_equal_a_plain_implementation():
    documents, texts = corpus(40), [*(document.text for document in corpus(6, seed=1)), "", "unheard"]
    expected = [plain_scores(documents, text) for text in texts]
    np.testing.assert_allclose(scores("weighted", documents, texts), expected, atol=1e-9)


def test_leaving_one_out_equals_removing_it():
    documents = [*corpus(20), *labelled(only=["the aaa of its kind"], twins=["the same", "the same", ""])]
    whole = InMemory.of(documents)
    examples = whole.examples()
    fitted = parse("weighted").fit(whole)
    left_out = fitted.score_left_out(Texts(e.text for e in examples), [e.labels for e in examples]).values
    for example, row in zip(examples, left_out, strict=True):
        rest = [document for document in documents if document.id != example.id]
        removed = dict(
            zip(InMemory.of(rest).categories, scores("weighted", rest, [example.text])[0], strict=True)
        )
        assert row == pytest.approx([removed.get(category, 0) for category in whole.categories], abs=1e-9)
