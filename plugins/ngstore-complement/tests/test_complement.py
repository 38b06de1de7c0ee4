import numpy as np
import pytest
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.naive_bayes import ComplementNB

from ngstore.api import Texts
from ngstore.core.documents import Document
from ngstore.errors import SpecError
from ngstore.models.parsing import parse
from ngstore.models.training import InMemory
from ngstore.testing import assert_conforms

TRAINING = {
    "the bank cut the rate": "money",
    "prices rose and the bank fell": "money",
    "the team won the match": "sport",
    "rain and wind and rain": "weather",
}


def test_conforms():
    assert_conforms("classifier", "complement")


@pytest.mark.parametrize("alpha", [1.0, 0.3])
def test_scores_equal_scikit_learns(alpha):
    texts = ["the bank won", "rain rain unheard match", ""]
    words = CountVectorizer().fit(TRAINING)
    reference = ComplementNB(alpha=alpha).fit(words.transform(TRAINING), list(TRAINING.values()))
    source = InMemory.of(Document(text, (label,)) for text, label in TRAINING.items())
    found = parse(f"complement:alpha={alpha}").fit(source).score(Texts(texts))
    np.testing.assert_allclose(found.values, reference.predict_joint_log_proba(words.transform(texts)))
    assert found.evidence.tolist() == [True, True, False]


def test_alpha_must_be_positive():
    with pytest.raises(SpecError, match="above 0"):
        parse("complement:alpha=0")
