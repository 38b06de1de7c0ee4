"""Runs and experiments to report on. Reports read no database, so one on SQLite serves them all."""

import pytest
from support.helpers import synthetic

from ngstore import Document, Store

HOSTILE_LABELS = [
    "<script>window.ran = 1</script>",
    '"><img src=x onerror="window.ran = 1">',
    "=1+1",
    r"$\frac{$ | *b* [c](d) _e_",
    "{{ 7 * 7 }} &amp;",
    "evil\u202egnp\x07",
    "رياضة!",
    "体育",
]


@pytest.fixture(scope="session")
def topics(tmp_path_factory):
    with Store(tmp_path_factory.mktemp("report") / "topics.db") as store:
        store.train(synthetic(90, noise=0.6))
        yield store


@pytest.fixture(scope="session")
def held_out():
    return synthetic(100, seed=1, noise=0.6, prefix="t")


@pytest.fixture(scope="session")
def report(topics, held_out):
    return topics.report(topics.evaluate(held_out, name="first try").id, texts=held_out)


@pytest.fixture(scope="session")
def experiment(topics):
    return topics.sweep("language-model:unit=word,smoothing=laplace|kneser-ney,order=1..3", folds=2)


@pytest.fixture(scope="session")
def report_of(topics):
    """Makes the report of another tool's answers, from (expected labels, predicted labels) pairs."""

    def make(pairs):
        texts = [f"{' '.join(expected)} {number}" for number, (expected, _) in enumerate(pairs)]
        test, answers = (
            [Document(text, tuple(labels), text) for text, labels in zip(texts, side, strict=True)]
            for side in zip(*pairs, strict=True)
        )
        return topics.report(topics.evaluate(test, predictions=answers).id, texts=test)

    return make


@pytest.fixture(scope="session")
def hostile(report_of):
    """Every label is once right and once taken for the next, and is in its documents' ids and texts."""
    wrong = zip(HOSTILE_LABELS, [*HOSTILE_LABELS[1:], HOSTILE_LABELS[0]], strict=True)
    return report_of([([a], [b]) for a, b in wrong] + [([label], [label]) for label in HOSTILE_LABELS])
