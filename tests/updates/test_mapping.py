"""A store remembers how its input was read."""

import json
import re
import shlex

import pytest
from support.helpers import ROOT, connected, labels, run, synthetic

from ngstore import ColumnMapping, NgstoreError, ReadOptions, Store

FLAGS = ReadOptions(("subject", "body"), "team", "ticket", "|", ("customer",))
ROWS = [
    {"ticket": 1, "subject": "refund", "body": "please", "team": "a|b", "customer": "ann", "region": "north"},
    {"ticket": 2, "subject": "parcel", "body": "please", "team": "c", "customer": "bob", "region": "south"},
]


def without(column):
    return [{key: value for key, value in row.items() if key != column} for row in ROWS]


def metadata(store):
    return json.loads(store.sql("select metadata from documents where id = '1'")[0]["metadata"])


def test_later_inputs_need_no_options(store):
    assert len(store.train(ROWS, options=FLAGS).mapping_changes) == 5
    again = store.train(ROWS)
    assert (again.unchanged, again.mapping_changes) == (2, [])
    assert [(x.id, x.label) for x in store.classify(without("team"))] == [("1", "a"), ("2", "c")]
    assert store.evaluate(ROWS).accuracy == 1
    assert store.classify(ROWS, options=ReadOptions(text_columns=("body",)))[1].labels != ["c"]


def test_an_input_with_other_columns_goes_by_the_usual_names(store, caplog):
    store.train(ROWS, options=FLAGS)
    store.train([{"id": 3, "subject": "x", "text": "whole", "label": "c d|e"}], yes=True)
    assert labels(store)["3"] == ["c d|e"]
    assert store.sql("select text from documents where id = '3'") == [{"text": "whole"}]
    with caplog.at_level("INFO", "ngstore"):
        store.classify(without("subject"))
    assert "no column 'subject', which is part of this store's texts" in caplog.text


def test_a_kept_column_is_never_wiped_by_accident(store):
    store.train(ROWS, options=FLAGS)
    changes = store.train(ROWS, options=ReadOptions(keep_columns=("region",))).mapping_changes
    assert changes == ["kept columns: 'customer', 'region' (was 'customer')"]
    assert store.train(without("customer")).unchanged == 2
    assert metadata(store) == {"customer": "ann", "region": "north"}
    store.train(
        ROWS, options=ReadOptions(**vars(FLAGS) | {"keep_columns": ("region",), "forget_mapping": True})
    )
    assert (metadata(store), store.info().mapping.keep_columns) == ({"region": "north"}, ("region",))


def test_half_of_a_table_of_flags_is_refused(store):
    store.train([{"text": "x", "a": 1, "b": 0}], options=ReadOptions(label_column=("a", "b")))
    with pytest.raises(NgstoreError, match="no column 'b', which the store's mapping names"):
        store.train([{"text": "y", "a": 1}])


def test_it_is_undone_exported_and_copied(store, new_db):
    store.train(ROWS, options=FLAGS)
    mapping = store.info().mapping
    store.train(ROWS, options=ReadOptions(text_columns=("body",)), dry_run=True)
    store.train([ROWS[0] | {"ticket": 3}], options=ReadOptions(text_columns=("body",)))
    store.undo(yes=True)
    store.copy(copied := new_db())
    with Store(copied) as copy, Store(new_db()) as mirror:
        mirror.train(store.export())
        assert (
            store.info().mapping == copy.info().mapping == mirror.info().mapping == mapping != ColumnMapping()
        )
        assert labels(mirror) == labels(store)


def test_the_command_shows_it_and_gives_back_only_the_columns_asked_for(tmp_path):
    (path := tmp_path / "t.json").write_text(json.dumps(ROWS))
    flags = "--text-column subject --label-column team --keep-column customer --yes"
    assert "Remembered for later inputs: text: 'subject'" in run("train", path, *flags.split()).out
    assert "labels: 'team'; kept columns: 'customer'" in run("info").out
    assert list(run("classify", path, "--keep-column", "region", "--format", "json").json[0])[:3] == [
        "id",
        "region",
        "predicted_label",
    ]


def test_the_walk_through_from_a_ticket_table(postgres, monkeypatch):
    import psycopg
    from sqlalchemy import make_url

    with psycopg.connect(postgres, autocommit=True) as server:
        server.execute("drop database if exists helpdesk_walk")
        server.execute("create database helpdesk_walk")
    url = make_url(postgres).set(database="helpdesk_walk").render_as_string(hide_password=False)
    monkeypatch.setenv("NGSTORE_DB", url)
    blocks = re.findall(r"^```(sh|sql)\n(.*?)^```", (ROOT / "docs/helpdesk.md").read_text(), re.M | re.S)
    with connected(f"{url}?schema=public") as connection:
        connection.execute(blocks[0][1])
        for number, ticket in enumerate(synthetic(130, noise=0)):
            row = number, ticket.text[:9], ticket.text, "ann", ticket.labels[0] if number < 120 else None
            connection.execute(
                "insert into tickets (ticket_no, subject, body, customer, team) values (%s, %s, %s, %s, %s)",
                row,
            )
        for language, code in blocks[1:]:
            if language == "sql":
                connection.execute(code)
                continue
            for program, *arguments in map(
                shlex.split, code.replace("\\\n", "").replace("$NGSTORE_DB", url).splitlines()
            ):
                assert program == "export" or (result := run(*arguments)).code == 0, result.err
                connection.execute(
                    "delete from tickets where ticket_no = 0 and to_regclass('ngstore.documents') is not null"
                )
        routed = connection.execute(
            "select suggested_team from tickets where team is null order by ticket_no"
        )
        assert [team for (team,) in routed] == [ticket.labels[0] for ticket in synthetic(130, noise=0)[120:]]
        assert connection.execute(
            "select count(metadata ->> 'customer') from ngstore.documents"
        ).fetchone() == (119,)


def test_a_sheet_of_corrections_is_split_as_the_inputs_are(store):
    store.train(ROWS, options=FLAGS)
    store.relabel_from([{"id": 2, "label": "a|c"}])
    assert labels(store)["2"] == ["a", "c"]
