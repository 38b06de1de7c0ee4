"""A row of a source is one record, whether it is answered, waiting or labelled."""

import sqlite3
from contextlib import closing
from dataclasses import replace

import pytest
from support.helpers import contents, every_table, labels, run, synthetic, write_jsonl

from ngstore import Document, NgstoreError, ReadOptions, Store
from ngstore.errors import ConfirmationError
from ngstore.readers.folders import folder_tag

OPEN = "SELECT * FROM tickets WHERE team IS NULL"


class Helpdesk:
    """A table of 60 routed tickets and 9 open ones, and the commands of the manual."""

    def __init__(self, path, db):
        self.path, self.db = path, db
        self.execute("create table tickets (ticket_no integer primary key, body, customer, team)")
        for number, row in enumerate(synthetic(69, noise=0)):
            team = row.labels[0] if number < 60 else None
            self.execute(
                "insert into tickets values (?, ?, ?, ?)", number, row.text, f"c{number}@x.org", team
            )

    def execute(self, statement, *values):
        with closing(sqlite3.connect(self.path, isolation_level=None)) as connection:
            connection.execute(statement, values)

    def run(self, *arguments):
        return run(*arguments, self.path, "--db", self.db, "--format", "json").json

    def sync(self, *flags):
        columns = "--id-column ticket_no --label-column team --keep-column customer"
        return self.run("train", "--table", "tickets", "--sync", *columns.split(), *flags)


@pytest.fixture
def desk(tmp_path, db):
    return Helpdesk(tmp_path / "helpdesk.sqlite", db)


def ids(store, view, column="id"):
    return sorted({row[column] for row in store.sql(f"select {column} from {view}")})


@pytest.mark.slow
@pytest.mark.parametrize("name", [[], ["--source", "helpdesk"]])
@pytest.mark.parametrize("synced_between", [False, True])
def test_a_deleted_ticket_leaves_nothing_behind(store, desk, name, synced_between):
    desk.sync(*name)
    desk.run("classify", "--query", OPEN, "--save")
    desk.run("inbox", "add", "--query", "select * from tickets where ticket_no in (61, 62, 63)")
    store.relabel({"62": "food"})
    store.add_to_inbox([Document("from a chat", id="chat")], source="chat")
    store.classify([Document("rocket", id="call")], save=True)
    if synced_between:
        before = labels(store), ids(store, "inbox"), ids(store, "predictions", "document")
        assert not desk.sync(*name)["revised"]
        assert (labels(store), ids(store, "inbox"), ids(store, "predictions", "document")) == before

    desk.execute("delete from tickets where ticket_no in (0, 60, 61, 62)")
    summary = desk.sync(*name)
    assert [summary[key] for key in ("removed", "inbox_removed", "answers_removed")] == [2, 1, 1]
    assert not any(f"'c{number}@" in every_table(store).replace('"', "'") for number in (0, 60, 61, 62))
    assert ids(store, "inbox") == ["63", "chat"]
    assert ids(store, "predictions", "document") == [*map(str, range(63, 69)), "call"]
    assert (store.check(), store.status().erasure_pending) == ([], False)


def test_a_sync_adopts_the_answers_and_waiting_texts_of_its_rows(store):
    rows, open_rows = synthetic(30), [Document(f"rocket {name}", id=name) for name in "ab"]
    store.train(rows, source="desk")
    store.classify(open_rows[:1], save=True)
    store.add_to_inbox(open_rows[1:], source="api")
    store.train(rows + open_rows, source="desk", sync=True)
    assert (ids(store, "inbox"), ids(store, "predictions", "document")) == (["b"], ["a"])
    store.train(rows, source="desk", sync=True)
    assert (ids(store, "inbox"), ids(store, "predictions", "document")) == ([], [])


def test_a_sync_leaves_the_answer_for_another_sources_text_with_the_same_id(store):
    store.train(rows := synthetic(9), source="desk")
    store.classify([Document("soup", id="7"), Document("moon", id="8")], save=True, source="chat")
    store.train([*rows, Document("rocket", id="7"), Document("moon", id="8")], source="desk", sync=True)
    store.train(rows, source="desk", sync=True)
    assert ids(store, "predictions", "document") == ["7"]


def test_a_sync_corrects_the_metadata_of_an_answered_ticket(store, desk):
    desk.sync()
    desk.run("classify", "--query", OPEN, "--save")
    desk.execute("update tickets set customer = 'ann@x.org' where ticket_no = 60")
    assert [desk.sync()["revised"] for _ in range(2)] == [True, False]
    assert "c60@" not in every_table(store)
    assert store.remove(where="metadata ->> 'customer' = 'ann@x.org'").answers_removed == 1


def test_an_input_says_what_it_takes_over_and_leaves_waiting_texts_with_their_source(store):
    rows = [*synthetic(6), Document("rocket", id="open")]
    store.train(rows, source="desk", inbox=True)
    assert (
        store.train(rows, source="export", inbox=True)
        .effects[0]
        .startswith("Source changed: 6 records, until now from desk.")
    )
    assert store.document("open").source == "desk"


def test_a_redaction_reaches_saved_answers(store):
    store.train(rows := synthetic(9), source="desk")
    asked = [
        Document(text, id=text or "blank", metadata={"mail": f"{text}@x.org"})
        for text in ("soup", "moon", "")
    ]
    store.classify(asked, save=True, source="desk")
    store.train([replace(asked[1], labels=("space",))], source="desk")
    rows += [
        replace(asked[0], text=""),
        replace(asked[1], labels=("space",), metadata={"mail": "-"}),
        asked[2],
    ]
    with pytest.raises(ConfirmationError, match="empty text for 1 document"):
        store.train(rows, source="desk")
    store.train(rows, source="desk", yes=True)
    assert not store.train(rows, source="desk", sync=True).revised
    assert ids(store, "predictions", "document") == ["blank", "moon"]
    assert not any(trace in every_table(store) for trace in ("soup@", "moon@"))


def test_a_sync_under_a_name_erases_what_was_answered_from_its_file(store, db, tmp_path):
    def export(rows):
        return write_jsonl(tmp_path / "export.jsonl", rows)

    rows = synthetic(9)
    store.train(export(rows), source="desk")
    run("classify", export([Document("rocket", id="gone")]), "--save", "--db", db)
    run("classify", "--text", "soup", "--save", "--source", "desk", "--db", db)
    assert store.train(export(rows), source="desk", sync=True).answers_removed == 2


def test_a_ticket_whose_team_is_cleared_waits_and_keeps_its_answers(store, desk, new_db):
    desk.sync()
    [answer] = desk.run("classify", "--query", f"{OPEN} AND ticket_no = 60", "--save")
    desk.execute("update tickets set team = ? where ticket_no = 60", answer["label"])
    desk.sync()
    store.classify([Document("soup", id="60")], save=True)  # it has been learnt, so this proves nothing
    labelled = contents(store)

    desk.execute("update tickets set team = null where ticket_no = 60")
    summary = desk.sync()
    assert [summary[key] for key in ("removed", "changed", "to_inbox", "unlabelled")] == [0, 1, 1, 8]
    assert (ids(store, "inbox"), len(store.sql("select * from predictions"))) == (["60"], 2)
    assert (store.sql("select * from prediction_outcomes"), store.check()) == ([], [])
    with Store(new_db()) as fresh:
        fresh.train(store.export())
        assert contents(fresh) == contents(store)
    store.undo()
    assert contents(store) == labelled
    assert store.sql("select revision, correct from prediction_outcomes") == [{"revision": 1, "correct": 1}]


def test_train_keeps_unlabelled_rows_only_with_inbox(store, desk):
    assert (desk.sync()["unlabelled"], store.status().inbox) == (9, 0)
    summary = desk.sync("--inbox")
    assert (summary["inbox_added"], summary["unlabelled"], store.status().inbox) == (9, 0, 9)
    desk.execute("update tickets set body = 'a longer story' where ticket_no = 60")
    assert (desk.sync()["inbox_changed"], store.document("60").text) == (1, "a longer story")


def test_a_row_with_no_label_leaves_another_sources_document_alone(store):
    store.train(rows := synthetic(6), source="a")
    before = contents(store)
    bare = [replace(row, labels=()) for row in rows]
    store.train(bare, source="b", inbox=True)
    store.train(bare, source="a")
    store.add_to_inbox(bare, source="a")
    assert contents(store) == before


def test_an_export_of_only_the_labelled_rows_asks_before_it_erases_the_others(store):
    rows, open_rows = synthetic(60), [Document(f"open {number}", id=f"o{number}") for number in range(20)]
    store.train(rows + open_rows, source="desk", inbox=True)
    store.relabel({"o0": "food"})
    with pytest.raises(ConfirmationError, match="remove 20 texts and answered ids that came without a label"):
        store.train(rows, source="desk", sync=True)


def test_a_label_from_the_inbox_outlasts_a_row_that_is_missing_once(store):
    rows = [*synthetic(6), Document("rocket", id="open")]
    store.train(rows, source="desk", inbox=True)
    store.relabel({"open": "space"})
    assert store.train(rows[:-1], source="desk", sync=True).removed == 1
    store.train(rows, source="desk", sync=True)
    assert labels(store)["open"] == ["space"]


def test_files_outside_a_categorys_folder_wait_and_are_not_taken_for_deleted(store, tmp_path):
    root = tmp_path / "notes"
    for name in ("food/a.txt", "space/b.txt", "c.txt"):
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(f"about {name}")
    assert store.train(root, inbox=True).inbox_added == 1
    assert not store.train(root, sync=True).revised
    (root / "c.txt").rename(root / "food/c.txt")
    store.train(root, sync=True)
    assert (store.status().documents, store.status().inbox) == (3, 0)


def test_a_search_finds_waiting_texts_and_similar_finds_one_that_is_labelled_late(store, monkeypatch):
    monkeypatch.setattr("ngstore.storage.document_index.FEWEST_CHARACTERS", 1)
    store.add_to_inbox([Document("violin cello viola", id="early")])
    store.train(synthetic(9))
    assert ([x.id for x in store.documents("cello").documents], store.documents().total) == (["early"], 9)
    assert store.similar("violin cello") == []
    store.relabel({"early": "music"})
    assert ([x.id for x in store.similar("violin cello")], store.check()) == (["early"], [])
    store.undo()
    assert store.similar("violin cello") == []


@pytest.mark.parametrize("method", ["train", "add_to_inbox"])
def test_overwritten_metadata_is_an_erasure_and_added_metadata_is_not(store, method):
    def write(**metadata):
        getattr(store, method)([Document("text", ("a",), "1", metadata)], compact=False)
        return store.status().erasure_pending

    assert [write(who="ann"), write(who="ann", day=1), write(who="(removed)", day=1)] == [False, False, True]


def test_mail_that_the_first_release_removed_or_corrected_stays_so(store, tmp_path):
    """That release stored a whole mailbox as one document, and a Maildir message under its file's path."""
    root, envelope = tmp_path / "mail", "From a@x.org Mon Jan  5 10:00:00 2026\n"
    names = ["billing/cur/1:2,S", "billing/new/2", "billing/cur/3:2,", "lost/old.mbox", "lost/all.mbox"]
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(envelope * name.endswith("mbox") + f"Subject: about {name}\n\nthe body\n")
    former = [f"{folder_tag(root)}/{name}" for name in names]
    raw = [Document(f"raw {x}", (x.split("/")[1],), x, source=str(root), path=x) for x in former]
    store.train(raw)
    store.remove([former[0], former[3]])
    store.relabel({former[1]: "refunds", former[4]: "found"})
    (root / names[0]).rename(root / "billing/cur/1:2,RS")
    (root / names[1]).rename(root / "billing/cur/2:2,S")

    for _ in range(2):
        assert store.train(root, sync=True, yes=True).kept_out == 2
        stored = {x.text.split()[1]: x.labels for x in store.documents().documents}
        assert stored == {names[1]: ["refunds"], names[2]: ["billing"], names[4]: ["found"]}


def test_answers_that_could_never_be_joined_are_not_saved(store, desk):
    desk.sync()
    failed = run("classify", desk.path, "--query", "select body from tickets", "--save", "--db", desk.db)
    assert (failed.code, "no 'ticket_no'" in failed.err) == (1, True)
    with pytest.raises(NgstoreError, match="no 'ticket_no'"):
        store.classify([{"body": "rocket"}], inbox=True)
    assert store.sql("select * from predictions") == []
    store.classify([{"body": "rocket"}], save=True, options=ReadOptions(forget_mapping=True))
    store.classify("soup", save=True)
    assert len(store.sql("select * from predictions")) == 2


def test_a_second_stores_columns_do_not_overwrite_the_firsts(store, db, tmp_path):
    store.train(synthetic(9))
    (path := tmp_path / "new.csv").write_text("text\nrocket moon\n")
    command = ["classify", path, "--all-columns", "-o", path, "--db", db]
    assert run(*command).code == 0
    answered = path.read_text()
    assert ("--output-prefix" in run(*command).err, path.read_text()) == (True, answered)
    assert run(*command, "--output-prefix", "team_").code == 0
    header = path.read_text().splitlines()[0].split(",")
    assert (header[1], header[4]) == ("predicted_label", "team_label")
    assert run(*command, "--output-prefix", "predicted_").code == 0


def test_audit_leaves_a_document_that_a_person_has_just_relabelled(store):
    def audited():
        return {suspect.id for suspect in store.audit()}

    rows = synthetic(60, noise=0)
    store.train(rows)
    store.add_to_inbox([Document("rocket moon orbit", id="new")])
    store.relabel({"d0": "food", "new": "food"})
    store.relabel("food", where="id = 'd3'")
    assert audited() & {"d0", "d3", "new"} == {"d3", "new"}
    store.train([replace(rows[0], text="goal match team")])
    assert "d0" in audited()


def test_an_id_typed_as_the_table_shows_it_is_never_taken_for_a_missing_one(store, tmp_path):
    (export := tmp_path / "export.csv").write_text("id,text,label\n103.0,a refund,bill\n104.0,a box,ship\n")
    store.train(export)
    for change in (lambda: store.remove("103.0", missing_ok=True), lambda: store.relabel({"103.0": "ship"})):
        with pytest.raises(NgstoreError, match="is stored as '103'"):
            change()
    assert len(store.history()) == 1
    assert store.remove("105.0", missing_ok=True).missing == 1
