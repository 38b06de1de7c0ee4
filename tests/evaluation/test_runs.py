import random
from dataclasses import replace

import numpy as np
import pytest
from sklearn import metrics as theirs
from sklearn.preprocessing import MultiLabelBinarizer
from support.helpers import run, synthetic, write_jsonl

from ngstore import Document
from ngstore.errors import InputError


def answers(documents, labels, **extra):
    return [{"id": d.id, "text": "", "labels": x, **extra} for d, x in zip(documents, labels, strict=True)]


@pytest.fixture
def trained(store):
    store.train(synthetic(60))
    return store


def test_metrics_agree_with_scikit_learn(trained):
    generator = random.Random(0)
    expected = [generator.sample("abcde", generator.choice([1, 1, 2])) for _ in range(200)]
    predicted = [
        x if generator.random() < 0.5 else generator.sample("bcdef", generator.randrange(3)) for x in expected
    ]
    documents = [Document("text", tuple(x), str(n)) for n, x in enumerate(expected)]
    ours = trained.evaluate(documents, predictions=answers(documents, predicted)[::-1])

    truth, guess = map(MultiLabelBinarizer().fit(["abcdef"]).transform, (expected, predicted))
    assert ours.accuracy == pytest.approx(theirs.accuracy_score(truth, guess))
    assert ours.micro_f1 == pytest.approx(theirs.f1_score(truth, guess, average="micro"))
    assert ours.macro_f1 == pytest.approx(theirs.f1_score(truth, guess, average="macro"))
    rows = trained.sql('select "precision", recall, f1, support from run_metrics order by category')
    table = np.array(theirs.precision_recall_fscore_support(truth, guess, zero_division=0)).T
    assert np.array([list(row.values()) for row in rows]) == pytest.approx(table)


def test_a_run_records_what_it_needs_to_be_understood(trained):
    test = [*synthetic(3), Document("violin", ("Music",), "v"), Document("", ("SPORT",), "empty")]
    found = trained.evaluate(test, model="profile:n=3", name="first")
    assert (found.documents, found.seen_in_training, found.unknown_labels) == (5, 3, ["Music"])
    assert isinstance(found.options["length"], int)
    assert found.versions["measure keselj"]["package"] == "ngstore"
    assert trained.runs() == [found]
    assert trained.sql(
        "select category, expected, predicted from run_predictions where document = 'empty'"
    ) == [{"category": "sport", "expected": 1, "predicted": 0}]


def test_a_test_file_may_use_a_categorys_old_name(trained):
    before = trained.evaluate(synthetic(30, seed=1))
    trained.rename_category("sport", "games")
    after = trained.evaluate(synthetic(30, seed=1))
    assert (after.micro_f1, after.unknown_labels) == (before.micro_f1, [])


def test_report_reads_the_stored_run_alone(trained, tmp_path):
    documents = [Document(f"text number {n}", ("a",), str(n)) for n in range(10)]
    given = [
        {"id": d.id, "text": "", "labels": "ab"[n in (1, 5)], "metadata": {"confidence": (n + 0.5) / 10}}
        for n, d in enumerate(documents)
    ]
    trained.evaluate(documents, predictions=given)
    trained.remove(d.id for d in synthetic(60))
    report = trained.report(texts=write_jsonl(tmp_path / "test.jsonl", documents))
    assert [tuple(vars(c).values()) for c in report.confusions] == [("a", "b", 2)]
    assert [(m.document, m.excerpt) for m in report.mistakes] == [
        ("5", "text number 5"),
        ("1", "text number 1"),
    ]
    assert tuple(vars(report.threshold_for(0.85)).values()) == (0.25, 0.8, 7 / 8)
    gaps = [(n + 0.5) / 10 if n in (1, 5) else 1 - (n + 0.5) / 10 for n in range(10)]
    assert report.run.calibration_error == pytest.approx(np.mean(gaps))
    assert all(headline.low < headline.value < headline.high for headline in report.headlines)


def test_compare_pairs_the_documents(trained):
    documents = [Document("text", ("ab"[n % 2],), str(n)) for n in range(400)]
    for wrong in (range(100), range(20, 101)):
        labels = ["ab"[(n + (n in wrong)) % 2] for n in range(400)]
        trained.evaluate(documents[:: 1 if wrong[0] else -1], predictions=answers(documents, labels))
    found = trained.compare(1, 2)
    accuracy = found.figures[0]
    assert accuracy.difference == pytest.approx(19 / 400)
    # Only the 21 flips vary, so the interval is far narrower than either run's own.
    error = np.sqrt(21 - 19**2 / 400) / 400
    assert (accuracy.low, accuracy.high) == pytest.approx(
        19 / 400 + np.array([-1.96, 1.96]) * error, abs=0.004
    )
    assert [flip.document for flip in found.flips if flip.change == "broken"] == ["100"]
    assert len(found.flips) == 21


def test_compare_refuses_other_test_data(trained):
    documents = synthetic(9, seed=1)
    trained.evaluate(documents)
    trained.evaluate([*documents[:-1], Document(documents[-1].text, ("food",), documents[-1].id)])
    with pytest.raises(InputError, match="different data"):
        trained.compare(1, 2)


def test_ngstores_own_output_can_be_scored_as_another_tools(trained, db, tmp_path):
    test = write_jsonl(tmp_path / "test.jsonl", synthetic(30, seed=1, noise=0.6))
    run("classify", test, "-o", tmp_path / "answers.csv", "--db", db)
    own, other = trained.evaluate(test), trained.evaluate(test, predictions=tmp_path / "answers.csv")
    assert (other.micro_f1, other.calibration_error) == (own.micro_f1, own.calibration_error)
    assert (other.model, trained.compare(1, 2).flips) == ("answers.csv", [])
    with pytest.raises(InputError, match="no answer for 'd30'"):
        trained.evaluate(synthetic(31, seed=1), predictions=tmp_path / "answers.csv")


def test_runs_are_named_filtered_and_deleted(trained):
    test = synthetic(9, seed=1)
    trained.evaluate(test, name="base line")
    trained.evaluate(test, model="knn")
    with pytest.raises(InputError, match="already named"):
        trained.name_run(2, "base line")
    trained.name_run(2, "near")
    assert [r.id for r in trained.runs(classifier="knn")] == [r.id for r in trained.runs(name="ea")] == [2]
    trained.delete_runs(["near"])
    assert trained.sql("select distinct run from run_predictions") == [{"run": 1}]
    assert trained.evaluate(test).id == 3


def test_a_test_file_is_read_as_train_would_read_it(trained):
    trained.rename_category("sport", "games")
    trained.rename_category("food", "sport", inputs_mean="old")
    assert trained.evaluate(synthetic(30, seed=1, noise=0)).accuracy == 1


def test_another_tools_confidence_is_read_as_people_write_it(trained):
    documents = synthetic(3)
    given = [
        {"id": d.id, "label": "food", "Confidence": x}
        for d, x in zip(documents, ["0,5", "25%", 1.00001], strict=True)
    ]
    trained.evaluate(documents, predictions=given)
    assert [row["confidence"] for row in trained.sql("select * from run_documents order by document")] == [
        0.5,
        0.25,
        1,
    ]
    with pytest.raises(InputError, match="'87' is not a number from 0 to 1"):
        trained.evaluate(documents, predictions=[row | {"Confidence": 87} for row in given])


def test_lengths_in_words_come_in_bins_of_equal_size_with_a_deviation(store):
    padded = [
        replace(d, text=d.text + " and" * n + "好" * (n % 2)) for n, d in enumerate(synthetic(100, noise=0.6))
    ]
    store.train(padded)
    found = store.report(store.evaluate(folds=4).id).word_lengths
    assert all(abs(x.documents - 20) <= 1 for x in found)
    assert (len(found), found[0].shortest, found[-1].longest) == (5, 8, 108)
    rows = store.sql("select fold, correct from _run_documents where words <= ?", [found[0].longest])
    by_fold = [
        np.mean([row["correct"] for row in rows if row["fold"] == k]) for k in {row["fold"] for row in rows}
    ]
    assert found[0].deviation == pytest.approx(np.std(by_fold, ddof=1))
    mean = sum(len(d.text.replace("好", " 好").split()) for d in padded) / 100
    assert {x.tokens_per_document for x in store.info().schemes if x.unit == "word"} == {round(mean, 1)}
