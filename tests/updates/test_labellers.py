"""Several labellers on one inbox, and changes that are sent twice."""

import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from sqlalchemy import create_engine, event
from support.helpers import labels, synthetic

from ngstore import Document, Store
from ngstore.errors import ConflictError, InputError
from ngstore.prediction.predictor import Predictor


@pytest.fixture
def inbox(store):
    store.add_to_inbox([Document(f"rocket soup number {n}", id=f"w{n}") for n in range(12)])
    return store


def ids(waiting):
    return {text.id for text in waiting}


def test_a_hold_does_not_read_the_whole_inbox(tmp_path):
    engine, steps = create_engine(f"sqlite:///{tmp_path / 'store.db'}"), []
    event.listen(engine, "connect", lambda raw, _: raw.set_progress_handler(lambda: steps.append(100), 100))
    with Store(engine) as store:
        store.add_to_inbox([Document(f"rocket soup number {n}", id=f"w{n}") for n in range(2_000)])
        store.hold(["w1"], labeller="Ann")
        steps.clear()
        assert store.hold(["w1", "w2"], labeller="Bob").ids == ["w2"]
    engine.dispose()
    assert sum(steps) < 2_000


def test_labellers_who_ask_at_once_get_different_texts(inbox, db):
    def take(name):
        with Store(db) as own:
            return ids(own.inbox(top=3, labeller=name))

    with ThreadPoolExecutor(4) as pool:
        shares = list(pool.map(take, "abcd"))
    assert ([len(share) for share in shares], len(set().union(*shares))) == ([3] * 4, 12)
    assert (inbox.inbox(labeller="e"), len(inbox.inbox()), take(" A ")) == ([], 12, shares[0])


def test_a_hold_covers_copies_and_ends_when_it_is_handed_back_or_runs_out(inbox, monkeypatch):
    inbox.add_to_inbox([Document("rocket soup number 0", id="copy")])
    assert inbox.hold(["w0", "w1", "gone"], labeller="Ann", minutes=5).ids == ["w0", "w1"]
    assert vars(inbox.hold(["w1", "copy", "w2"], labeller="Bob")) == {"ids": ["w2"], "by_others": 3}
    inbox.hold(["w0"], labeller="Ann", minutes=5)
    assert ids(inbox.inbox()) - ids(inbox.inbox(labeller="Bob")) == {"w0", "copy"}
    later = time.time() + 301
    monkeypatch.setattr(time, "time", lambda: later)
    assert len(inbox.inbox(labeller="Bob")) == 13


def test_a_hold_makes_no_revision_and_no_fit_and_is_neither_copied_nor_left_behind(
    inbox, new_db, monkeypatch
):
    inbox.train(synthetic(30))
    inbox.load_model()
    monkeypatch.setattr(Predictor, "fit", None)
    assert len(inbox.inbox(labeller="Ann")) == 12
    assert (inbox.classify("rocket moon").label, inbox.status().revision) == ("space", 2)
    inbox.copy(target := new_db())
    with Store(target) as copy:
        assert copy.hold([], labeller="Bob").by_others == 0
    inbox.remove(["w3"])
    assert list(inbox.sql("SELECT count(*) AS held FROM _leases")) == [{"held": 11}]


@pytest.mark.parametrize("given", [{"labeller": " "}, {"labeller": "Ann", "minutes": 0}])
def test_a_hold_needs_a_name_and_a_time(tmp_path, given):
    with pytest.raises(InputError, match=r"blank|positive"):
        Store(tmp_path / "none.db").inbox(**given)


def test_a_change_that_is_sent_again_is_applied_once(inbox):
    def label(request_id, name="space"):
        return inbox.relabel({"w0": name}, revision=1, request_id=request_id)

    first, again = label("a"), label("a")
    assert [(x.revision, x.added, x.revised) for x in (first, again)] == [(2, 1, True)] * 2
    for request_id, name in [("b", "space"), ("a", "food")]:
        with pytest.raises(ConflictError):
            label(request_id, name)
    undone = [inbox.undo(2, request_id="c") for _ in range(2)]
    assert [(x.revision, x.undoes) for x in undone] == [(3, 2)] * 2
    # The first attempt may have been held up until after the undo.
    assert (label("a").revision, inbox.status().revision, labels(inbox)) == (2, 3, {})
