"""Random histories of imports, corrections, exports and undos, beside a mirror."""

from contextlib import suppress

import pytest
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule, run_state_machine_as_test
from support.helpers import MACHINE, contents, exported, labels, scores, synthetic

from ngstore import Document, Store
from ngstore.errors import InputError

INPUT = synthetic(8)
TEXTS = {document.id: document.text for document in INPUT}
ALL_NAMES = ["sport", "food", "space", "misc", "Sport"]
IDS, NAMES = st.sampled_from(sorted(TEXTS)), st.sampled_from(ALL_NAMES)
LABELS = st.lists(NAMES, min_size=1, max_size=2, unique_by=str.lower)
ROWS = st.lists(
    st.builds(
        lambda x, names, more: Document(TEXTS[x] + more, tuple(names), x),
        IDS,
        LABELS | LABELS | st.just([]),
        st.sampled_from(["", "", " again"]),
    ),
    min_size=1,
    max_size=5,
    unique_by=lambda row: row.id,
)
SOMETIMES = st.sampled_from([False, False, False, True])


def call(method, *arguments, **named):
    return st.tuples(st.just(method), st.tuples(*arguments), st.fixed_dictionaries(named))


YES, MEANING = st.just(True), st.sampled_from(["old", "new"])
SOURCES = st.sampled_from(["here", "there"])
CHANGES = st.one_of(
    call(
        "train",
        ROWS,
        source=SOURCES,
        sync=SOMETIMES,
        inbox=SOMETIMES,
        override=SOMETIMES,
        restore_removed=SOMETIMES,
        yes=YES,
    ),
    call("relabel", st.dictionaries(IDS, LABELS, min_size=1, max_size=2), yes=YES),
    call("remove", IDS, missing_ok=YES),
    call("rename_category", NAMES, NAMES, inputs_mean=MEANING),
    call("merge_categories", NAMES, NAMES, inputs_mean=MEANING),
    call("remove_category", NAMES, yes=YES),
)


def observed(store):
    """The views, the answers, and what each of several imports would do."""
    imports = [INPUT, *([Document(text, (name,), x) for x, text in TEXTS.items()] for name in ALL_NAMES[:4])]
    plans = [vars(store.train(rows, dry_run=True, yes=True)) | {"revision": None} for rows in imports]
    answers = scores(store, None, ["goal and soup", "rocket"]) if len(store.categories()) > 1 else None
    return contents(store), exported(store), answers, plans


def texts(store):
    return {
        row["id"]: row["text"]
        for row in store.sql("select id, text from documents union select id, text from inbox")
    }


def daily_loop(new_db):
    class DailyLoop(RuleBasedStateMachine):
        @initialize()
        def begin(self):
            self.store, self.mirror = Store(new_db()), Store(new_db())
            self.store.train(INPUT[:6], source="here", model="naive-bayes")
            self.exports = [list(self.store.export())]

        @rule(change=CHANGES)
        def change(self, change):
            method, arguments, named = change
            with suppress(InputError):  # such as a category that is no longer there
                getattr(self.store, method)(*arguments, **named)

        @rule(change=CHANGES)
        def change_and_undo(self, change):
            before, old_texts, revision = observed(self.store), texts(self.store), len(self.store.history())
            self.change(change)
            if len(self.store.history()) > revision:
                erased = len(old_texts.items() - texts(self.store).items())
                assert sum(self.store.undo(yes=True).lost_texts.values()) == erased
                assert erased or observed(self.store) == before

        @rule(age=st.integers(0, 4))
        def undo(self, age):
            with suppress(InputError):  # a later revision may be in the way
                self.store.undo(max(len(self.store.history()) - age, 2), yes=True)

        @rule()
        def export(self):
            self.exports.append(list(self.store.export()))
            before = labels(self.store)
            assert not self.store.train(self.exports[-1], sync=True).revised
            assert labels(self.store) == before

        @rule(data=st.data(), names=LABELS, sync=st.booleans())
        def edit_a_fresh_export(self, data, names, sync):
            rows, before = list(self.store.export()), labels(self.store)
            if before or self.store.status().inbox:
                row = data.draw(st.sampled_from(rows))
                row["labels"] = names
                self.store.train(rows, sync=sync, yes=True)
                assert lowered(labels(self.store)) == lowered(before | {row["id"]: names})

        @rule(data=st.data())
        def train_an_old_export(self, data):
            self.store.train(data.draw(st.sampled_from(self.exports)), yes=True)

        @invariant()
        def the_mirror_equals_its_source(self):
            self.mirror.train(list(self.store.export()), sync=True, yes=True)
            assert contents(self.mirror) == contents(self.store)

        def teardown(self):
            with self.store, self.mirror:
                assert self.store.check() == []
                assert observed(self.mirror) == observed(self.store)

    return DailyLoop


def lowered(labels_by_id):
    return {key: sorted(map(str.lower, names)) for key, names in labels_by_id.items()}


@pytest.mark.slow
def test_state_machine(new_db):
    run_state_machine_as_test(daily_loop(new_db), settings=MACHINE)
