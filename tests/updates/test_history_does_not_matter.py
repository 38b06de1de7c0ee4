"""Any sequence of changes leaves the profiles and scores of one fresh training on what is left."""

from dataclasses import replace

import pytest
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    precondition,
    rule,
    run_state_machine_as_test,
)
from support.helpers import CLASSIFIERS, MACHINE, contents, labels, scores, synthetic

from ngstore import Document, ReadOptions, Store
from ngstore.core.documents import clean_text
from ngstore.storage import counting

PIECES = [
    "a",
    "b",
    "ab",
    " ",
    "\n",
    "\0",
    "\\",
    "\\x00",
    "\\<s>",
    "😀",
    "é",
    "e\u0301",
    "中",
    '"',
    "\t",
    "x" * 10_000,
]
TEXTS = st.lists(st.sampled_from(PIECES), max_size=6).map("".join)
IDS = st.sampled_from(["1", "2", "3", "4", "5", "007"])
LABELS = st.lists(st.sampled_from(["red", "green", "blue", "ünï, code"]), min_size=1, max_size=2, unique=True)
SOURCES = st.sampled_from(["here", "there"])
MODELS = ["profile:n=3", "language-model:order=2", "language-model:unit=word,order=2", "weighted:chars=2"]
PROBES = ["a b ab", "\0\\😀 é中", "x" * 10_000, "goal soup match a b"]


@pytest.mark.slow
def test_state_machine(new_db):
    class Corpus(RuleBasedStateMachine):
        """`expected` follows the rules in plain Python: id -> (text, labels, source)."""

        def __init__(self):
            super().__init__()
            self.store, self.models = Store(new_db()), ["stacked"]
            self.expected = {}

        @initialize(size=st.sampled_from([0, 45]))  # the larger is enough for a mix and a calibration
        def begin(self, size):
            more = [(d.id, d.text, d.labels) for d in synthetic(size)]
            self.add([("anchor", "a b", ["one"]), ("another", "ab é", ["two"]), *more], "anchors")

        @rule(
            rows=st.lists(st.tuples(IDS, TEXTS, LABELS), max_size=4, unique_by=lambda row: row[0]),
            source=SOURCES,
        )
        def add(self, rows, source, sync=False):
            documents = [Document(text, tuple(names), name) for name, text, names in rows]
            self.store.train(
                documents, source=source, sync=sync, override=True, restore_removed=True, yes=True
            )
            for name, text, _ in rows:
                if not text.strip():
                    self.expected.pop(name, None)
            if sync:
                self.expected = {name: row for name, row in self.expected.items() if row[2] != source}
            self.expected |= {
                name: (clean_text(t), set(names), source) for name, t, names in rows if t.strip()
            }

        @rule(name=IDS, text=TEXTS.filter(str.strip), names=LABELS, source=SOURCES)
        def sync(self, name, text, names, source):
            self.add([(name, text, names)], source, sync=True)

        def changeable(self):
            return sorted(name for name, row in self.expected.items() if row[2] != "anchors")

        @precondition(changeable)
        @rule(data=st.data(), names=LABELS)
        def relabel(self, data, names):
            name = data.draw(st.sampled_from(self.changeable()))
            self.store.relabel({name: names}, yes=True)
            self.expected[name] = (self.expected[name][0], set(names), self.expected[name][2])

        @precondition(changeable)
        @rule(data=st.data())
        def remove(self, data):
            name = data.draw(st.sampled_from(self.changeable()))
            self.store.remove(name)
            del self.expected[name]

        @precondition(changeable)
        @rule(data=st.data(), into=LABELS)
        def merge(self, data, into):
            old = min(self.expected[data.draw(st.sampled_from(self.changeable()))][1])
            self.store.merge_categories([old], into[0], inputs_mean="new")
            for _, names, _ in self.expected.values():
                if old in names:
                    names.remove(old)
                    names.add(into[0])

        @rule(spec=st.sampled_from(MODELS))
        def add_model(self, spec):
            self.store.add_model(spec)
            self.models.append(spec)
            self.store.classify(PROBES, model=spec)  # so that there is a cache to go stale

        def teardown(self):
            with self.store as store, Store(new_db()) as fresh:
                if not self.expected:
                    return
                rows = [Document(t, tuple(names), n, source=s) for n, (t, names, s) in self.expected.items()]
                fresh.train(rows[::-1], model=self.models)
                assert labels(store) == {name: sorted(row[1]) for name, row in self.expected.items()}
                assert contents(store) == contents(fresh)
                for spec in self.models:
                    assert scores(store, spec, PROBES) == scores(fresh, spec, PROBES)
                assert store.check() == []

    run_state_machine_as_test(Corpus, settings=MACHINE)


def dated_records(count):
    """Return rows by id, whose sender hints at the label. Some share a time, and some have none."""
    rows = {}
    for number, document in enumerate(synthetic(count, noise=0.5)):
        sender = document.labels[0] if number % 4 else f"p{number % 5}"
        when = 1_700_000_000 + 3_600 * (number // 2) if number % 20 else None
        columns = {"labels": list(document.labels), "sender": sender, "tags": None, "when": when}
        rows[document.id] = {"id": document.id, "text": document.text, **columns}
    return rows


#: Some of these documents are stored from the start, among the oldest and among the latest.
RECORD_IDS = st.sampled_from(["d0", "d1", "d120", "d238", "d239", "a", "B", "c"])
TOPICS = st.lists(st.sampled_from(["sport", "food", "space", "music"]), min_size=1, max_size=2, unique=True)
CELLS = {
    "sender": st.sampled_from(["sport", "Food", "Ann <a@x.org>", "a@x.org", 503.0, "", None, "é" * 300]),
    "tags": st.lists(st.sampled_from(["x y", "\\", "z"]), max_size=2),
    "when": st.sampled_from([None, "", "2001-01-01", 1_700_216_000, "31.12.2024", "2024-12-31T00:00Z"]),
}
RECORDS = st.fixed_dictionaries(
    {"id": RECORD_IDS, "text": st.sampled_from(["goal soup", "moon"]), "labels": TOPICS}, optional=CELLS
)
RECORD_PROBES = [
    {"text": "goal soup", "sender": "food", "tags": ["x y"], "when": "2025-01-01"},
    {"text": "moon", "sender": "a@x.org"},
    {"text": "the match", "sender": "somebody new"},
    {"text": "rocket oven"},
]


@pytest.mark.slow
def test_state_machine_with_feature_and_time_columns(new_db):
    class Records(RuleBasedStateMachine):
        """`expected` holds each labelled row by id, and `options` the columns that the store should use."""

        def __init__(self):
            super().__init__()
            self.store, self.expected = Store(new_db()), dated_records(240)
            self.options = ReadOptions(keep_columns=tuple(CELLS))

        @initialize(at_once=st.booleans())
        def begin(self, at_once):
            if not at_once:
                self.store.train(self.expected.values(), options=self.options)
            self.name_columns(["sender", "tags"], "when")

        @rule(
            features=st.sampled_from([[], ["sender"], ["sender", "tags"]]),
            time=st.sampled_from(["when", "when", None]),
        )
        def name_columns(self, features, time):
            self.options = replace(self.options, feature_columns=features, time_column=time)
            rows = [dict.fromkeys(CELLS) | row for row in self.expected.values()]
            self.store.train(
                rows, options=replace(self.options, forget_mapping=True), override=True, yes=True
            )

        @rule(rows=st.lists(RECORDS, min_size=1, max_size=4, unique_by=lambda row: row["id"]))
        def add(self, rows):
            self.store.train(rows, override=True, restore_removed=True, yes=True)
            for row in rows:
                self.expected[row["id"]] = self.expected.get(row["id"], {}) | row

        @rule(name=RECORD_IDS, cells=st.fixed_dictionaries({}, optional=CELLS))
        def change_only_columns(self, name, cells):
            if name in self.expected:
                self.add([self.expected[name] | cells])

        @rule(row=RECORDS)
        def label_from_the_inbox(self, row):
            row["id"] = f"waited {self.store.status().revision}"
            self.store.add_to_inbox([row])
            self.store.relabel({row["id"]: row["labels"]}, yes=True)
            self.expected[row["id"]] = row

        @rule(name=RECORD_IDS, names=TOPICS, is_undone=st.booleans())
        def relabel(self, name, names, is_undone):
            if name not in self.expected or not self.store.relabel({name: names}, yes=True).revised:
                return
            if is_undone:
                self.answer()
                self.store.undo(yes=True)
            else:
                self.expected[name] = self.expected[name] | {"labels": names}

        @rule(name=RECORD_IDS)
        def remove(self, name):
            if self.expected.pop(name, None):
                self.store.remove(name)

        @precondition(lambda self: any("food" in row["labels"] for row in self.expected.values()))
        @rule(into=st.sampled_from(["sport", "music"]))
        def merge(self, into):
            self.store.merge_categories(["food"], into, inputs_mean="new")
            for name, row in self.expected.items():
                self.expected[name] = row | {
                    "labels": sorted({into if x == "food" else x for x in row["labels"]})
                }

        @rule()
        def answer(self):
            self.store.classify(RECORD_PROBES)  # This makes a fit and a cache that could go stale.

        def teardown(self):
            with self.store as store, Store(new_db()) as fresh:
                rows = [dict.fromkeys(CELLS) | row for row in self.expected.values()]
                fresh.train(rows[::-1], options=self.options)
                views = ["categories", "category_profiles", "document_labels", "document_profiles"]
                assert contents(store, views) == contents(fresh, views)
                times = 'select id, "time" from _documents order by id'
                assert store.sql(times) == fresh.sql(times)
                assert scores(store, None, RECORD_PROBES) == scores(fresh, None, RECORD_PROBES)
                assert store.check() == []

    run_state_machine_as_test(Records, settings=MACHINE)


@pytest.mark.slow
@pytest.mark.parametrize("model", CLASSIFIERS)
def test_every_classifier_scores_as_after_a_fresh_training(new_db, model):
    documents, probes = synthetic(70), [d.text for d in synthetic(6, seed=1)]
    with Store(new_db()) as changed, Store(new_db()) as fresh:
        changed.train([*documents[30:], Document("violin cello", ("music",), "gone")], model=model)
        changed.classify(probes)
        changed.train([Document("to be edited", ("food",), d.id) for d in documents[:30]])
        changed.train([Document(d.text, ("space",), d.id) for d in documents[:30]], yes=True)
        changed.relabel({d.id: d.labels for d in documents[:30]})
        changed.remove("gone")
        fresh.train(documents, model=model)
        assert scores(changed, None, probes) == scores(fresh, None, probes)


def test_small_chunks_and_early_flushes_change_nothing(new_db, monkeypatch):
    documents = synthetic(90)
    with Store(new_db()) as whole, Store(new_db()) as pieces:
        whole.train(documents)
        monkeypatch.setattr("ngstore.ngrams.texts.CHUNK_TEXTS", 7)
        monkeypatch.setattr(counting, "PENDING_ROWS", 500)
        pieces.train([Document(d.text[::-1], ("other",), d.id) for d in documents[::2]])
        pieces.train(documents, yes=True)
        assert contents(pieces) == contents(whole)
