"""By simulation: an interval holds the true figure about as often as it claims to."""

import numpy as np
import pytest
from support.helpers import synthetic

from ngstore import Store
from ngstore.evaluation import intervals, metrics
from ngstore.storage.tables.runs import Outcome, Verdict

TRIALS = 200
#: Three standard errors below 95%.
LEAST_COVERAGE = 0.95 - 3 * (0.95 * 0.05 / TRIALS) ** 0.5


def outcome(expected, predicted):
    verdicts = [Verdict(str(x), x in expected, x in predicted, None, None) for x in {*expected, *predicted}]
    return Outcome(0, "", 1, "", None, None, False, verdicts)


class Simulated:
    """A classifier whose confusion matrix, and so whose true figures, are known."""

    def __init__(self, shares, recalls, random):
        self.answers = random.dirichlet(np.full(len(shares), 0.3), len(shares)) * np.sqrt(shares) + 1e-12
        np.fill_diagonal(self.answers, 0)
        self.answers *= ((1 - recalls) / self.answers.sum(axis=1))[:, None]
        np.fill_diagonal(self.answers, recalls)
        joint = shares[:, None] * self.answers
        macro = np.mean(2 * joint.diagonal() / (joint.sum(axis=0) + joint.sum(axis=1)))
        self.truth = {"accuracy": joint.trace(), "micro_f1": joint.trace(), "macro_f1": macro}

    def estimates(self, labels, draws):
        given = (draws[:, None] > self.answers.cumsum(axis=1)[labels]).sum(axis=1)
        return intervals.estimates([outcome([a], [b]) for a, b in zip(labels, given, strict=True)])


@pytest.mark.slow
@pytest.mark.parametrize("recall", [(0.1, 0.4), (0.4, 0.8), (0.9, 1)], ids=str)
@pytest.mark.parametrize(
    ("categories", "documents", "skew"),
    [(77, 154, None), (77, 154, 0), (2, 20, 0), (2, 200, 4), (5, 400, 0), (50, 250, 1)],
    ids=["two of each", "two on average", "tiny", "one rare", "plenty", "long tail"],
)
def test_coverage(categories, documents, skew, recall):
    random = np.random.default_rng(0)
    shares = np.arange(1.0, categories + 1) ** -(skew or 0)
    shares /= shares.sum()
    recalls = random.uniform(*recall, categories)
    first, second = Simulated(shares, recalls, random), Simulated(shares, recalls**0.8, random)
    covered, widths, values = [], [], []
    for _ in range(TRIALS):
        labels = (
            np.arange(documents) % categories
            if skew is None
            else random.choice(categories, documents, p=shares)
        )
        draws = random.random(documents)
        a, b = first.estimates(labels, draws), second.estimates(labels, draws)
        claims = [(first.truth[m], *a[m].interval()) for m in a]
        claims += [(second.truth[m] - first.truth[m], *b[m].interval_of_gain(a[m])) for m in a]
        covered.append([low <= truth <= high for truth, low, high in claims])
        widths.append([high - low for _, low, high in claims[:3]])
        values.append([estimate.value for estimate in a.values()])
    assert np.mean(covered, axis=0).min() >= LEAST_COVERAGE
    if categories == 5:  # with documents enough, it is also no wider than it must be
        assert np.mean(widths, axis=0) == pytest.approx(2 * 1.96 * np.std(values, axis=0), rel=0.15)


@pytest.mark.slow
def test_the_interval_of_folds_covers_the_accuracy_on_new_documents(tmp_path):
    new, covered = synthetic(900, seed=-1, noise=0.6), 0
    for seed in range(30):
        with Store(tmp_path / f"{seed}.db") as store:
            store.train(synthetic(90, seed=seed + 2, noise=0.6), model="naive-bayes")
            headline = store.report(store.sweep("naive-bayes", folds=10).best.id).headlines[0]
            covered += headline.low <= store.sweep("naive-bayes", new).best.accuracy <= headline.high
    assert covered >= 27


def test_leaving_out_equals_computing_again():
    random = np.random.default_rng(0)
    sets = [
        (random.choice(25, random.integers(1, 3)), random.choice(25, random.integers(3))) for _ in range(30)
    ]
    outcomes = [outcome(expected.tolist(), predicted.tolist()) for expected, predicted in sets]
    again = [metrics.figures(outcomes[:n] + outcomes[n + 1 :]) for n in range(30)]
    found = [estimate.left_out for estimate in intervals.estimates(outcomes).values()]
    assert np.transpose(found) == pytest.approx(np.array(again))
