import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from support.helpers import synthetic

from ngstore import Store
from ngstore.sklearn import NgramClassifier

DOCUMENTS = synthetic(90)
X, Y = [d.text for d in DOCUMENTS], [d.labels[0] for d in DOCUMENTS]
PROBES = [d.text for d in synthetic(30, seed=1, noise=0.7)] + ["", "Привет"]


def test_it_scores_as_a_store_does(tmp_path):
    with Store(tmp_path / "store.db") as store:
        store.train(DOCUMENTS)
        answers = store.classify(PROBES[:-2])
    fitted = NgramClassifier().fit(X, Y)
    assert fitted.predict(PROBES[:-2]).tolist() == [answer.label for answer in answers]
    assert fitted.decision_function(PROBES[:-2]).max(axis=1).tolist() == [a.scores[0].score for a in answers]


@pytest.mark.parametrize("size", [6, 90])
def test_probabilities_sum_to_one_and_agree_with_predict(size):
    fitted = NgramClassifier().fit(X[:size], Y[:size])
    probabilities = fitted.predict_proba(PROBES)
    assert probabilities.sum(axis=1) == pytest.approx(1)
    assert (fitted.classes_[probabilities.argmax(axis=1)] == fitted.predict(PROBES)).all()


@pytest.mark.parametrize("model", ["weighted", "language-model", "linear"])
def test_partial_fit_with_new_classes_equals_fit(model):
    stepwise = NgramClassifier(model).partial_fit(X[2::3], Y[2::3]).partial_fit(X[0::3], Y[0::3])
    assert set(stepwise.predict(PROBES)) == {"space", "sport"}
    stepwise.partial_fit(X[1::3], Y[1::3])
    whole = NgramClassifier(model).fit(X, Y)
    assert stepwise.decision_function(PROBES) == pytest.approx(whole.decision_function(PROBES))
    assert stepwise.predict_proba(PROBES) == pytest.approx(whole.predict_proba(PROBES))


def test_numbers_as_classes_and_classes_not_yet_seen():
    fitted = NgramClassifier().partial_fit(["aaa", "bbb"], [10, 2], classes=[2, 5, 10])
    assert fitted.predict(["aaa"]).tolist() == [10]
    assert fitted.predict_proba(["aaa"])[0, 1] == 0
    binary = fitted.fit(["aaa", "bbb"], [True, False]).decision_function(["aaa", "bbb"])
    assert np.sign(binary).tolist() == [1, -1]


def test_pipelines_searches_clones_and_pickles():
    pipeline = make_pipeline(FunctionTransformer(lambda frame: frame["body"]), NgramClassifier())
    assert cross_val_score(pipeline, pd.DataFrame({"body": X}), Y, cv=3).mean() > 0.8
    search = GridSearchCV(
        NgramClassifier(), {"model": ["profile:n=1,length=2", "naive-bayes"]}, cv=3, scoring="neg_log_loss"
    )
    best = search.fit(X, Y).best_estimator_
    assert best.model == "naive-bayes"
    assert (pickle.loads(pickle.dumps(best)).predict_proba(PROBES) == best.predict_proba(PROBES)).all()
    with pytest.raises(NotFittedError):
        clone(best).predict(PROBES)


@pytest.mark.parametrize("classes", ["abb", "abbc"])
def test_a_tie_goes_to_the_same_class_whatever_is_asked(classes):
    fitted = NgramClassifier().fit([f"text{n}" for n in range(len(classes))], list(classes))
    scores = fitted.decision_function([""])
    by_score = int(scores[0] > 0) if scores.ndim == 1 else scores.argmax()
    assert (fitted.predict([""]).tolist(), by_score, fitted.predict_proba([""]).argmax()) == (["b"], 1, 1)
