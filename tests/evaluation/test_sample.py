"""The inbox's random draws, and the figures that rest on them."""

import pytest
from support.helpers import run, synthetic

from ngstore import Document, NgstoreError, Store
from ngstore.core.documents import digest

MODEL = "weighted"
POOL = synthetic(600, noise=0.6)
TRUTH = {document.id: document.labels for document in POOL}


@pytest.fixture
def local(tmp_path):
    with Store(tmp_path / "local.db") as store:
        yield store


def label_in_order(store, count, step=20):
    """Label the texts that the inbox offers, and return those that it said were random."""
    drawn = []
    for _ in range(count // step):
        offered = store.inbox(top=step, sample=200)
        store.relabel({x.id: TRUTH[x.id] for x in offered}, yes=True)
        drawn += [x.id for x in offered if x.at_random]
    return drawn


def samplings(store):
    return {row["document"]: row["sampling"] for row in store.sql("select * from inbox_labels")}


def with_sampling(store, wanted):
    return {name for name, sampling in samplings(store).items() if sampling == wanted}


def ids_tested_in(store, run):
    return {
        row["document"] for row in store.sql("select document from run_documents where run = ?", [run.id])
    }


def test_only_the_random_draws_are_tested(store, tmp_path):
    store.add_to_inbox(POOL)
    drawn = label_in_order(store, 40)
    with pytest.raises(NgstoreError, match=r"needs 30, and there are 20\. Label about 20 more") as refusal:
        store.evaluate()
    assert refusal.value.code == "too_few_random"
    curve = store.learning_curve()
    assert (curve.points, curve.tested, curve.lacking, curve.levelled) == ([], 20, 10, False)

    drawn += label_in_order(store, 80, step=40)
    # The draws follow the hashes, whatever the model makes of the texts.
    assert drawn == [x.id for x in sorted(POOL, key=lambda x: digest(x.text))][:50]
    assert with_sampling(store, "random") == set(drawn)
    fair, every = store.evaluate(model=MODEL), store.evaluate(model=MODEL, folds=5)
    assert (fair.sampling, ids_tested_in(store, fair)) == ("random", set(drawn))
    assert (every.sampling, every.documents) == ("selective", 120)
    curve = store.learning_curve(model=MODEL)
    assert [point.labels for point in curve.points] == [30, 60, 90, 120]
    assert curve.points[-1].accuracy == fair.accuracy

    before = samplings(store)
    with Store(tmp_path / "mirror.db") as mirror:
        mirror.train(store.export())
        assert samplings(mirror) == before
    store.undo()
    assert len(samplings(store)) == 80
    store.undo(store.status().revision)
    # Neither a correction nor an input that repeats the labels changes how a text was sampled.
    store.relabel({drawn[0]: ["food", "sport"]})
    store.train([x for x in POOL if x.id in before], yes=True)
    assert samplings(store) == before
    assert store.check() == []


def test_one_text_in_five_is_drawn_after_the_first_fifty(local):
    local.add_to_inbox(POOL)
    assert sum(x.at_random for x in local.inbox(top=500)) == 100


@pytest.mark.parametrize("model", ["weighted", "linear"])
def test_the_random_draws_have_no_say_in_which_texts_are_picked(local, model):
    local.train(POOL[:30], model=model)
    local.add_to_inbox(POOL[30:])
    before = local.inbox(top=40)
    drawn = [x.id for x in before if x.at_random]
    local.relabel({name: TRUTH[name] for name in drawn}, yes=True)
    picked = [x.id for x in before if not x.at_random]
    assert [x.id for x in local.inbox(top=40) if not x.at_random] == picked


def test_texts_that_a_person_seeks_out_are_not_random(local):
    pool = synthetic(3000)
    local.add_to_inbox(pool)
    local.relabel({x.id: x.labels for x in pool[::10]}, yes=True)
    # Only those few count whose turn had nearly come.
    next_in_turn = {x.id for x in sorted(pool, key=lambda x: digest(x.text))[:65]}
    assert with_sampling(local, "random") < next_in_turn
    assert local.learning_curve().lacking > 15


def test_skipped_draws_do_not_hold_up_the_others(local):
    local.add_to_inbox(POOL)
    skipped = [x.id for x in local.inbox(top=60) if x.at_random]
    offered = local.inbox(top=10, skip=skipped)
    local.relabel({x.id: TRUTH[x.id] for x in offered}, yes=True)
    assert with_sampling(local, "random") == {x.id for x in offered if x.at_random} != set()


def test_a_finished_inbox_is_a_fair_sample_unless_the_rest_was_erased(local):
    local.add_to_inbox(POOL[:60])
    label_in_order(local, 60)
    assert local.evaluate(model=MODEL).documents == 60
    local.add_to_inbox(POOL[60:200])
    label_in_order(local, 60)
    local.remove([x.id for x in local.inbox()])
    assert ids_tested_in(local, local.evaluate(model=MODEL)) == with_sampling(local, "random")


def test_imported_documents_are_tested_until_the_random_ones_are_twice_as_many(local):
    local.train(POOL[:25], model=MODEL)
    local.add_to_inbox(POOL[25:])
    label_in_order(local, 80)
    assert local.evaluate().documents == 25 + 40
    label_in_order(local, 20)
    assert local.evaluate().documents == 50


def test_unanswered_texts_are_tested_only_once_an_input_labels_them(local):
    local.train(POOL[:90])
    local.classify([Document(x.text, id=x.id) for x in POOL[90:130]], min_confidence=1, inbox=True)
    assert label_in_order(local, 40) == []
    assert set(samplings(local).values()) == {"unsure"}
    assert local.evaluate(model=MODEL).documents == 90
    local.train(POOL[:130])
    assert local.evaluate(model=MODEL).documents == 130


def test_a_copy_of_a_tested_text_is_not_learnt(local):
    copies = [Document(x.text, id=f"copy of {x.id}") for x in POOL]
    local.add_to_inbox([*POOL, *copies])
    local.relabel({x.id: x.labels for x in sorted(POOL, key=lambda x: digest(x.text))[:40]}, yes=True)
    alone = local.evaluate(model="knn")
    local.relabel({f"copy of {name}": TRUTH[name] for name in with_sampling(local, "random")}, yes=True)
    with_copies = local.evaluate(model="knn")
    assert with_copies.documents == alone.documents == 40
    assert with_copies.accuracy < 1


@pytest.mark.parametrize(("count", "noise", "levelled"), [(400, 0, True), (36, 0.7, False)])
def test_the_curve_says_when_more_labels_have_stopped_helping(tmp_path, count, noise, levelled):
    with Store(tmp_path / "store.db") as store:
        store.train(synthetic(count, noise=noise), model=MODEL)
        assert store.learning_curve().levelled == levelled
    assert (
        "stopped helping" in run("inbox", "curve", "--db", tmp_path / "store.db", "--format", "table").out
    ) == levelled


def test_audit_spares_hard_texts_but_not_a_slip(local, tmp_path):
    local.add_to_inbox(POOL)
    label_in_order(local, 200, step=50)
    local.add_to_inbox([Document("rocket moon orbit launch comet probe galaxy again", id="slip")])
    local.relabel({"slip": "food"})
    doubted = [x.id for x in local.audit()]
    # The same labels in an ordinary import are doubted whenever the model disagrees.
    with Store(tmp_path / "imported.db") as imported:
        imported.train(Document(x["text"], x["labels"], x["id"]) for x in local.export() if x["labels"])
        disagreements = imported.audit()
    assert "slip" in doubted
    assert doubted == [x.id for x in disagreements if x.confidence >= 0.7]
    assert len(doubted) < len(disagreements) / 2
