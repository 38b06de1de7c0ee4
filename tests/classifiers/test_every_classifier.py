"""What holds for all the built-in classifiers alike."""

import pickle
import random
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from classifiers.fitting import CLASSIFIERS, corpus, fit, labelled, scores

from ngstore import Store
from ngstore.api import Texts
from ngstore.errors import SpecError
from ngstore.models.parsing import parse
from ngstore.models.training import InMemory, Without

pytestmark = pytest.mark.filterwarnings("error")

VARIANTS = [
    *CLASSIFIERS,
    "profile:n=3,measure=cosine",
    "language-model:unit=prefix3,order=3,smoothing=kneser-ney",
    "blend:models=naive-bayes+(profile:n=4),weights=1+2",
]
TEXTS = [*(document.text for document in corpus(8, seed=1)), "", "Ωμέγα"]


@pytest.fixture(scope="module")
def five_megabytes():
    return Texts([" ".join(document.text for document in corpus(1_000, seed=2)) * 100])


@pytest.mark.parametrize("spec", CLASSIFIERS)
def test_easy_texts_are_classified_rightly(spec):
    tests = corpus(60, seed=1)
    best = scores(spec, corpus(120), [document.text for document in tests]).argmax(axis=1)
    assert np.mean(["abcd"[k] in document.labels for k, document in zip(best, tests, strict=True)]) >= 0.9


@pytest.mark.parametrize("spec", CLASSIFIERS)
def test_a_one_word_category_an_empty_text_and_a_huge_one(spec, five_megabytes):
    assert len(five_megabytes[0].encode()) > 5_000_000
    fitted = fit(spec, [*corpus(20), *labelled(one=["word"], none=[""])])
    small, huge = fitted.score(Texts(["", "word"])), fitted.score(five_megabytes)
    assert np.isfinite(small.values).all() and np.isfinite(huge.values).all()
    assert not small.evidence[0] and huge.evidence[0]


@pytest.mark.parametrize("spec", CLASSIFIERS)
@pytest.mark.slow
def test_a_huge_training_text(spec):
    documents = [*corpus(20), *labelled(huge=["the hhh of hhhing " * 280_000])]
    assert np.isfinite(scores(spec, documents, TEXTS)).all()


@pytest.mark.parametrize("spec", VARIANTS)
def test_a_fold_equals_a_fresh_training(spec):
    documents = [*corpus(40), *labelled(b_gone=["aaa soon gone"])]
    whole = InMemory.of(documents)
    gone = {"b_gone0", *(document.id for document in documents[::3])}
    fold = Without(whole, [example for example in whole.examples() if example.id in gone])
    expected = scores(spec, [document for document in documents if document.id not in gone], TEXTS)
    np.testing.assert_allclose(parse(spec).fit(fold).score(Texts(TEXTS)).values, expected, atol=1e-9)


@pytest.mark.parametrize("spec", CLASSIFIERS)
def test_the_order_of_the_documents_does_not_matter(spec, tmp_path):
    """Stored a few at a time, they get other numbers, and so do their categories."""
    documents, found = corpus(40), []
    for name, order in enumerate([documents, random.Random(0).sample(documents, len(documents))]):
        with Store(tmp_path / f"{name}.db") as store:
            for first in range(0, len(order), 10):
                store.train(order[first : first + 10], model=spec)
            found.append(store.classify(TEXTS, top=4))
    assert found[0] == found[1]


@pytest.mark.parametrize("spec", CLASSIFIERS)
def test_fits_in_several_threads_agree(spec):
    documents = corpus(150)
    with ThreadPoolExecutor(3) as pool:
        results = list(pool.map(lambda _: scores(spec, documents, TEXTS), range(3)))
    for result in results:
        np.testing.assert_array_equal(result, scores(spec, documents, TEXTS))


@pytest.mark.parametrize("spec", [spec for spec in VARIANTS if spec != "knn"])
def test_reasons_add_up_to_the_score(spec):
    fitted = fit(spec, corpus(40))
    for texts in (Texts([text]) for text in TEXTS[-4:]):
        for category, score in enumerate(fitted.score(texts).values[0]):
            reasons = fitted.explain(texts, category)
            assert reasons.base + sum(part.sum() for part in reasons.parts.values()) == pytest.approx(score)


@pytest.mark.parametrize("spec", CLASSIFIERS)
def test_a_model_can_be_sent_to_a_worker(spec):
    model, source = pickle.loads(pickle.dumps((parse(spec), InMemory.of(corpus(20)))))
    np.testing.assert_array_equal(
        model.fit(source).score(Texts(TEXTS)).values, scores(spec, corpus(20), TEXTS)
    )


@pytest.mark.parametrize(
    ("spec", "reason"),
    [
        ("weighted:words=0", "above 0"),
        ("profile:length=0", "at least 1"),
        ("profile:n=0", "1 to 32 long"),
        ("language-model:order=0", "at least 1"),
        ("knn:k=0", "at least 1"),
        ("linear:cost=0", "above 0"),
        ("linear:words=0,chars=0", "words or chars"),
        ("blend:weights=1", "a weight for each"),
    ],
)
def test_an_unusable_option_is_refused_with_the_reason(spec, reason):
    with pytest.raises(SpecError, match=reason):
        parse(spec)
