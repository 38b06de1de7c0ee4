"""P-values against scipy and scikit-learn, and by simulation under a true null."""

import numpy as np
import pytest
from scipy import stats
from sklearn.metrics import f1_score
from support.helpers import run, synthetic

from ngstore.evaluation import significance
from ngstore.storage.tables.runs import Outcome, Verdict


def outcomes(expected, predicted, fold=0, repeats=1):
    """A prediction of -1 is no label."""
    return [
        Outcome(
            fold,
            str(row),
            1,
            "",
            None,
            None,
            False,
            [Verdict(str(x), x == a, x == b, None, None) for x in {a, b} - {-1}],
        )
        for row, (a, b) in enumerate(zip(expected, predicted, strict=True))
        for _ in range(repeats)
    ]


def answers(random, truth, accuracy):
    return np.where(
        random.random(len(truth)) < accuracy, truth, random.integers(-1, truth.max() + 1, len(truth))
    )


@pytest.mark.slow
@pytest.mark.parametrize(("size", "tolerance"), [(8, 1e-9), (120, 0.06)], ids=["exact", "sampled"])
def test_they_are_scipys_permutation_test_and_mcnemars(size, tolerance):
    random = np.random.default_rng(1)
    truth = random.integers(4, size=size)
    first, second = answers(random, truth, 0.5), answers(random, truth, 0.7)
    found = significance.p_values(outcomes(truth, first), outcomes(truth, second))

    fixed, broken = ((second == truth) & (first != truth)).sum(), ((first == truth) & (second != truth)).sum()
    assert found["accuracy"] == pytest.approx(stats.binomtest(fixed, fixed + broken).pvalue)
    for average in ("micro", "macro"):

        def gain(a, b, average=average):
            scores = [f1_score(truth, x, labels=sorted({*truth, *x} - {-1}), average=average) for x in (a, b)]
            return round(abs(scores[1] - scores[0]), 10)

        expected = stats.permutation_test(
            (first, second),
            gain,
            permutation_type="samples",
            alternative="greater",
            n_resamples=400,
            random_state=0,
        )
        assert found[f"{average}_f1"] == pytest.approx(expected.pvalue, abs=tolerance)


def test_repeats_add_no_evidence_and_folds_have_twice_the_variance():
    random = np.random.default_rng(0)
    truth = random.integers(3, size=200)
    pair = answers(random, truth, 0.6), answers(random, truth, 0.8)
    once, thrice, folded = (
        significance.p_values(*(outcomes(truth, x, **how) for x in pair))["macro_f1"]
        for how in ({}, {"repeats": 3}, {"fold": 1})
    )
    assert thrice == once < 0.05
    assert folded == pytest.approx(2 * stats.norm.sf(stats.norm.isf(once / 2) / np.sqrt(2)), abs=0.01)
    far_apart = significance.p_values(
        *(outcomes(truth, x, fold=1) for x in (answers(random, truth, 0), truth))
    )
    assert max(far_apart.values()) < 1e-4
    assert set(significance.p_values(*[outcomes(truth, pair[0])] * 2).values()) == {1}


@pytest.mark.slow
def test_under_a_true_null_at_most_six_in_a_hundred_are_significant(monkeypatch):
    """The test is exact, so the true share is at most 5%; 3,000 trials measure it to 0.4%."""
    monkeypatch.setattr(significance, "DRAWS", 500)
    random, found = np.random.default_rng(0), []
    for categories, size in [(2, 30), (10, 60), (4, 200)] * 1_000:
        truth = random.integers(categories, size=size)
        found.append(significance.p_values(*(outcomes(truth, answers(random, truth, 0.7)) for _ in "ab")))
    shares = [np.mean([p[metric] < 0.05 for p in found]) for metric in found[0]]
    assert max(shares) <= 0.06 and max(shares) > 0.02


def test_holms_correction():
    assert significance.holm([0.01, 0.04, 0.03, 0.005, 0.6]) == pytest.approx([0.04, 0.09, 0.09, 0.025, 0.6])
    assert significance.holm([0.5, 0.6]) == [1, 1] and significance.holm([]) == []


def test_an_experiment_against_a_baseline(store, db, tmp_path):
    store.train(synthetic(90))
    weak, *others = store.sweep(
        "(profile:n=1,length=2)|weighted|naive-bayes", synthetic(150, 1, prefix="t")
    ).runs
    found = store.compare_experiment(metric="macro_f1")
    singly = [store.compare(weak.id, other.id).figures[2] for other in others]
    assert found.baseline == weak and [x.p_value for x in found.rivals] == [x.p_value for x in singly]
    assert [x.adjusted_p_value for x in found.rivals] == significance.holm([x.p_value for x in singly])
    assert [x.run for x in store.compare_experiment(baseline=others[0].id).rivals] == [weak.id, others[1].id]

    assert run("compare", "--experiment", 1, "--db", db, "-o", tmp_path / "t.tex").code == 0
    assert (tmp_path / "t.tex").read_text().count(r"\rlap{$^{***}$}") == 2
    assert "p_value" in run("compare", 1, 2, "--db", db, "--format", "json").json["figures"][0]
    assert "--metric is one of" in run("compare", "--experiment", 1, "--metric", "f2", "--db", db).err
    assert run("compare", 1, "--db", db).code == 2
