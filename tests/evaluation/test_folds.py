import random
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import f1_score
from support.helpers import CLASSIFIERS, run, synthetic

from ngstore import Document, Store
from ngstore.errors import InputError


@pytest.fixture
def store(tmp_path):
    with Store(tmp_path / "store.db") as opened:
        yield opened


def folds_of(store, run):
    return {r["document"]: r["fold"] for r in store.sql(f"select * from run_documents where run = {run.id}")}


def rows(store, condition):
    columns = "document, category, expected, predicted, score, confidence"
    found = store.sql(f"select {columns} from run_predictions where {condition} order by 1, 2")
    return [value for row in found for value in row.values()]


@pytest.mark.slow
@pytest.mark.parametrize("model", [*CLASSIFIERS, "weighted:decision=threshold"])
def test_a_fold_equals_a_real_training_on_the_others(store, tmp_path, model):
    documents = [*synthetic(80, noise=0.5), Document("violin cello", ("music",), "lone")]
    store.train(documents, model=model)
    folds = folds_of(store, store.evaluate(folds=3))
    for fold in {folds["lone"], folds["lone"] % 3 + 1}:
        with Store(tmp_path / f"{fold}.db") as real:
            real.train([d for d in documents if folds[d.id] != fold], model=model)
            real.evaluate([d for d in documents if folds[d.id] == fold])
            assert rows(store, f"fold = {fold}") == pytest.approx(rows(real, "true"), abs=1e-7)


@pytest.mark.slow
@pytest.mark.parametrize("model", CLASSIFIERS)
def test_shuffled_labels_score_at_chance(store, model):
    documents = synthetic(300)
    labels = random.Random(0).sample([d.labels for d in documents], len(documents))
    shuffled = [replace(d, labels=x) for d, x in zip(documents, labels, strict=True)]
    # A copy in the training folds would give its twin's label away.
    store.train([*shuffled, *(replace(d, id=f"copy of {d.id}") for d in shuffled)])
    assert store.evaluate(model=model, folds=3).micro_f1 == pytest.approx(1 / 3, abs=0.09)


def test_folds_are_stratified_and_seeded(store):
    documents = synthetic(62)
    store.train(documents)
    first, again, other = (store.evaluate(folds=4, seed=seed) for seed in (0, 0, 1))
    folds = folds_of(store, first)
    assert folds == folds_of(store, again) != folds_of(store, other)
    assert set(Counter((folds[d.id], d.labels) for d in documents).values()) == {5, 6}

    query = f"select avg(correct) as a from run_documents where run = {first.id} group by fold"
    by_fold = [row["a"] for row in store.sql(query)]
    assert (first.accuracy_mean, first.accuracy_sd) == pytest.approx(
        (np.mean(by_fold), np.std(by_fold, ddof=1))
    )


def test_too_many_folds(store):
    store.train(synthetic(6))
    with pytest.raises(InputError, match="`folds`"):
        store.evaluate(folds=7)


@pytest.mark.slow
def test_the_headline_is_of_all_the_answers_together_and_compare_agrees(store):
    generator = random.Random(0)
    store.train(replace(d, labels=(f"{d.labels[0]}{generator.randrange(6)}",)) for d in synthetic(120))
    run = store.evaluate(folds=20)
    answers = store.sql(
        "select label, category from run_documents join document_labels using (document) order by document"
    )
    pooled = f1_score([a["category"] for a in answers], [a["label"] for a in answers], average="macro")
    assert run.macro_f1 == pytest.approx(pooled)
    assert run.macro_f1 != pytest.approx(run.macro_f1_mean, abs=0.01)
    assert store.compare(run.id, run.id).figures[2].a == run.macro_f1
    assert all(0 <= h.low < h.value < h.high <= 1 for h in store.report().headlines)


def test_many_copies_are_pointed_out(store, tmp_path):
    def evaluate(*options):
        return run("evaluate", *options, "--db", tmp_path / "store.db", "--format", "table")

    store.train(
        [*synthetic(120, noise=0.5), *(Document("CORNER MART", ("shop",), f"a{n}") for n in range(2))]
    )
    few = evaluate()
    assert "same text" not in few.err
    assert f"mean confidence {store.report().run.mean_confidence:.4f}" in few.out
    store.train([Document("CITY MART", ("shop",), f"b{n}") for n in range(40)])
    many = evaluate()
    assert "42 of the 162 documents have the same text as another" in many.err and "--replay" in many.err
    assert "same text" not in evaluate("--replay", 50).err
