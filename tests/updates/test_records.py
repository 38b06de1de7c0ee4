"""Random histories of a ticket table. No step erases a text unasked, and no rename alters an outcome."""

from contextlib import suppress

import pytest
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, rule, run_state_machine_as_test
from support.helpers import MACHINE, contents, synthetic

from ngstore import Document, Store
from ngstore.errors import ConfirmationError, InputError

TICKETS = {row.id: row for row in synthetic(24, noise=0.4)}
SOME_IDS = st.sets(st.sampled_from(sorted(TICKETS)), min_size=1, max_size=3)
IDS = SOME_IDS | st.integers(4, 20).map(lambda size: set(list(TICKETS)[:size]))
NAMES = st.sampled_from(["sport", "food", "space", "misc", "other"])
MEANINGS = st.sampled_from(["old", "new"])


def records(new_db):
    class Records(RuleBasedStateMachine):
        @initialize()
        def begin(self):
            self.store = Store(new_db())
            #: The user's table: by id, the text and the team.
            self.table = {name: [row.text, None] for name, row in TICKETS.items()}
            for name in list(TICKETS)[:12]:
                self.table[name][1] = TICKETS[name].labels[0]
            self.store.train(self.rows(), source="table", model="naive-bayes")
            self.answer(inbox=False)
            self.route(ids=set(list(TICKETS)[12:18]), team=None)
            self.sync(inbox=False, agree=False)

        def rows(self):
            return [
                Document(text, (team,) if team else (), name, {"customer": name}, "table")
                for name, (text, team) in self.table.items()
            ]

        def texts(self):
            rows = self.store.sql(
                "select id, text, source from documents union select id, text, source from inbox"
            )
            return {row["id"]: (row["text"], row["source"]) for row in rows}

        def answered(self):
            return {row["document"] for row in self.store.sql("select document from predictions")}

        def outcomes(self):
            rows = self.store.sql(
                "select document, revision, correct, guess_correct from prediction_outcomes"
            )
            found = {row.pop("document"): row for row in rows}
            assert len(found) == len(rows)
            return found

        def attempt(self, change, *arguments, agree=False, **named):
            """Run a change, and return the texts that it erased unasked. None if it was refused."""
            before, everything, asked = self.texts(), contents(self.store), []
            try:
                change(*arguments, yes=lambda question: asked.append(question) or agree, **named)
            except (ConfirmationError, InputError):
                assert contents(self.store) == everything
                return None
            after = {name: text for name, (text, _) in self.texts().items()}
            return {} if asked else {name: x for name, x in before.items() if after.get(name) != x[0]}

        @rule(ids=IDS, team=st.none() | NAMES)
        def route(self, ids, team):
            for name in ids:
                self.table[name] = [
                    self.table.get(name, [TICKETS[name].text])[0],
                    team or TICKETS[name].labels[0],
                ]

        @rule(ids=IDS, action=st.sampled_from(["clear", "edit", "delete"]), agree=st.booleans())
        def change_the_table(self, ids, action, agree):
            for name in ids & self.table.keys():
                text, team = self.table.pop(name)
                if action != "delete":
                    self.table[name] = [text, None] if action == "clear" else [f"{text} again", team]
            self.sync(inbox=False, agree=agree)

        @rule(inbox=st.booleans(), agree=st.booleans())
        def sync(self, inbox, agree):
            before, answered = self.texts(), self.answered()
            unasked = self.attempt(
                self.store.train, self.rows(), source="table", sync=True, inbox=inbox, agree=agree
            )
            if unasked is None:
                return
            after = self.texts()
            own = {name for name, (_, source) in before.items() if source == "table"}
            gone = unasked.keys() - after.keys()
            assert 2 * len(gone) <= len(own | answered)
            assert all(after[name][0] == self.table[name][0] for name in unasked.keys() - gone)
            # A deleted row leaves nothing, an open one loses nothing, and other sources' texts are untouched.
            assert (after.keys() | self.answered()) & TICKETS.keys() <= self.table.keys()
            open_ids = {name for name, (_, team) in self.table.items() if not team}
            assert (before.keys() & open_ids <= after.keys(), answered & open_ids <= self.answered()) == (
                True,
                True,
            )
            assert all(after[name] == before[name] for name in before.keys() - TICKETS.keys())

        @rule(inbox=st.booleans())
        def answer(self, inbox):
            open_rows, outcomes = [row for row in self.rows() if not row.labels], self.outcomes()
            if len(self.store.categories()) > 1:
                self.store.classify(open_rows, save=True)
            if inbox:
                unasked = self.attempt(self.store.add_to_inbox, open_rows) or {}
                assert unasked.keys() <= {row.id for row in open_rows} & self.texts().keys()
            assert self.outcomes() == outcomes

        @rule(number=st.integers(0, 3))
        def chat(self, number):
            assert not self.attempt(
                self.store.add_to_inbox, [Document("hello", id=f"c{number}")], source="chat"
            )

        @rule(ids=SOME_IDS, name=NAMES, then_undo=st.booleans())
        def relabel(self, ids, name, then_undo):
            outcomes, revision = self.outcomes(), self.store.status().revision
            assert not self.attempt(self.store.relabel, dict.fromkeys(ids & self.texts().keys(), name))
            if then_undo and self.store.status().revision > revision:
                self.store.undo()
                assert self.outcomes() == outcomes

        @rule(ids=SOME_IDS)
        def remove(self, ids):
            assert self.attempt(self.store.remove, ids, missing_ok=True).keys() <= ids
            assert not ids & (self.texts().keys() | self.answered())

        @rule(name=NAMES, agree=st.booleans())
        def remove_category(self, name, agree):
            assert not self.attempt(self.store.remove_category, name, agree=agree)

        @rule(merge=st.booleans(), old=NAMES, new=NAMES, meaning=MEANINGS, undos=st.integers(0, 2))
        def change_names(self, merge, old, new, meaning, undos):
            outcomes, revision = self.outcomes(), self.store.status().revision
            change = self.store.merge_categories if merge else self.store.rename_category
            assert not self.attempt(change, old, new, inputs_mean=meaning)
            assert self.outcomes() == outcomes
            for _ in range(undos if self.store.status().revision > revision else 0):
                self.store.undo()
                assert self.outcomes() == outcomes

        @rule(age=st.integers(0, 4), agree=st.booleans())
        def undo(self, age, agree):
            revision, outcomes = (
                self.store.history()[max(-age - 1, 1 - self.store.status().revision)],
                self.outcomes(),
            )
            assert not self.attempt(self.store.undo, revision.id, agree=agree)
            if revision.command in ("category rename", "category merge"):
                assert self.outcomes() == outcomes

        def teardown(self):
            with self.store, Store(new_db()) as fresh:
                fresh.train(list(self.store.export()))
                assert (contents(fresh), self.store.check()) == (contents(self.store), [])
                verdicts = [x["correct"] for x in self.outcomes().values() if x["correct"] is not None]
                with suppress(InputError):  # every answer may have been erased
                    weeks = self.store.live_report().weeks
                    assert (sum(x.judged for x in weeks), sum(x.right for x in weeks)) == (
                        len(verdicts),
                        sum(verdicts),
                    )

    return Records


@pytest.mark.slow
def test_state_machine(new_db):
    run_state_machine_as_test(records(new_db), settings=MACHINE)
