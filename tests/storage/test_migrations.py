"""Migrations, and stores from other releases."""

import shutil
import sqlite3
import uuid
from contextlib import closing
from pathlib import Path

import pytest
from alembic.script import ScriptDirectory
from sklearn.metrics import accuracy_score, f1_score
from sqlalchemy import MetaData, make_url
from support.helpers import connected, contents, inspected, labels, run, synthetic

from ngstore import Status, Store
from ngstore.errors import InputError, StoreError
from ngstore.storage import migrate, schema
from ngstore.storage.backends.location import locate

ASSETS = Path(__file__).parent / "formats"

NEXT_MIGRATION = """
from alembic import op

revision, down_revision = "9000", "{head}"

def upgrade():
    op.execute("DROP VIEW categories")
    op.execute("CREATE VIEW categories AS SELECT name, documents, 1 AS extra FROM _categories")
    op.execute("CREATE TABLE _later (x integer)")
    op.execute("{last}")
"""


@pytest.fixture
def release_next(tmp_path, monkeypatch):
    """Makes this ngstore one whose format is a migration further on."""

    def release(last="SELECT 1"):
        folder = shutil.copytree(migrate.FOLDER, tmp_path / "migrations")
        (folder / "versions/9000.py").write_text(NEXT_MIGRATION.format(head=schema.FORMAT, last=last))
        monkeypatch.setattr(migrate, "FOLDER", str(folder))
        monkeypatch.setattr(schema, "FORMAT", "9000")

    return release


def test_the_migrations_build_the_declared_schema(store, db):
    def described(table):
        columns = {column.name: (column.type.python_type, column.nullable) for column in table.columns}
        return columns, table.primary_key.columns.keys()

    assert ScriptDirectory(migrate.FOLDER).get_current_head() == schema.FORMAT
    store.train(synthetic(3))
    with inspected(db) as connection:
        (built := MetaData()).reflect(connection)
    found = {name: described(table) for name, table in built.tables.items() if name != schema.VERSION_TABLE}
    assert found == {name: described(table) for name, table in schema.metadata.tables.items()}


def test_a_new_sqlite_store_is_exactly_what_the_migrations_make(tmp_path, monkeypatch):
    identities = set()

    def made(name):
        with locate(tmp_path / name, 1).writing(create=True) as transaction:
            identities.add(transaction.state.identity)
            transaction.set_state(identity=None)
            names = transaction.raw.execute("SELECT type, name, sql FROM sqlite_master ORDER BY rowid")
            return names.fetchall(), list(transaction.raw.iterdump())

    assert migrate.new_store_script().exists(), "run tests/storage/new_store.py"
    by_script = made("script.db")
    assert made("another.db") == by_script
    monkeypatch.setattr(migrate, "new_store_script", lambda: tmp_path / "missing.sql")
    assert by_script == made("migrations.db"), "run tests/storage/new_store.py"
    assert [len(identity) for identity in identities] == [16, 16, 16]


@pytest.mark.parametrize("revision", list(ScriptDirectory(migrate.FOLDER).walk_revisions()))
def test_a_store_of_each_format_opens_whole(revision, tmp_path, new_db):
    path = tmp_path / "old.db"
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript((ASSETS / f"{revision.revision}.sql").read_text(encoding="utf-8"))
    with Store(path) as old, Store(db := new_db()) as store:
        old.upgrade()
        old.copy(db)
        assert labels(store) == {"1": ["sky"], "2": ["sea"], "3": ["sea", "sky"]}
        assert store.sql("select metadata from documents where id = '1'") == [{"metadata": '{"day": 1}'}]
        assert [(r.name, r.documents, r.accuracy) for r in store.runs()] == [("first", 1, 1.0)]
        assert store.report().categories[0].category == "sky"
        assert len(store.sql("select * from predictions")) == 1
        assert [model.name for model in store.models()] == ["bytes", "weighted"]
        assert store.classify("moon").label == "sky"
        again = [{"id": "4", "text": "gone", "labels": "sea"}, {"id": "5", "text": "sun", "labels": "space"}]
        summary = store.train(again)
        assert (summary.kept_out, summary.redirected, store.check()) == (1, 1, [])


def restore(db, name):
    """Load the dump of a store that a release wrote on the same kind of database."""
    with connected(db) as connection:
        if "://" in db:
            script = (ASSETS / f"{name}-postgres.sql").read_text(encoding="utf-8")
            connection.execute(script.replace("released", make_url(db).query["schema"]))
        else:
            connection.executescript((ASSETS / f"{name}-sqlite.sql").read_text(encoding="utf-8"))


@pytest.fixture
def released(db):
    """A store as the first release wrote it, after corrections, a run in folds and, on Postgres, grants."""
    restore(db, "0001-corrected")
    with Store(db) as store:
        assert store.upgrade() == ("0001", schema.FORMAT)
        yield store


@pytest.fixture
def second_release(db):
    """A store of format 0002, with an inbox and saved answers.

    Revision 2 labelled w2 from the inbox, 3 labelled w3, and 4 undid that. Revision 6 renamed sky to space, 7
    renamed land to sky, 8 trained the answered text `late`, and 9 renamed air to weather. The text `mixed`
    was answered fire, and labelled smoke by revision 11, and 12 merged those two.
    """
    restore(db, "0002-inbox")
    with connected(db) as connection:
        connection.execute("create view mine as select id from inbox union select document from predictions")
    with Store(db) as store:
        assert store.upgrade() == ("0002", schema.FORMAT)
        yield store


def rows(store, query):
    return [tuple(row.values()) for row in store.sql(query)]


def test_the_second_releases_inbox_is_whole_and_its_moves_can_be_undone(second_release):
    store = second_release
    first = store.document("w1")
    assert (first.text, first.metadata, first.source) == ("moon\0star", {"who": "bob"}, "table")
    assert (store.status(), store.check()) == (Status(12, 13, 5, 2, False), [])
    assert len(store.sql("select * from mine")) == 7
    store.undo(2)
    assert sorted(x.id for x in store.inbox()) == ["w1", "w2", "w3"]
    for number in (9, 8, 7):
        store.undo(number, yes=True)
    store.undo(4)
    assert (store.document("w3").labels, store.check()) == (["land"], [])
    assert "air1" not in [suspect.id for suspect in store.audit()]


def test_the_second_releases_answers_follow_its_renames(second_release):
    store, names = second_release, "select document, category from predictions order by revision, document"
    renamed = {"late": "space", "only": "weather", "sky0": "space", "w1": "space", "w2": "sea", "w3": "sky"}
    assert rows(store, names)[:6] == list(renamed.items())
    outcomes = "select document, correct from prediction_outcomes order by 1"
    assert rows(store, outcomes) == [("late", 1), ("mixed", 0), ("w2", 1)]
    store.undo()
    store.undo(9)
    assert rows(store, "select category, correct from prediction_outcomes where document = 'mixed'") == [
        ("fire", 0)
    ]
    store.relabel({"w3": "sky"})
    assert (rows(store, names)[1], rows(store, outcomes)[3]) == (("only", "air"), ("w3", 1))


def test_a_sync_reaches_what_the_second_release_kept_of_open_tickets(second_release):
    kept = [
        {"id": x["id"], "text": x["text"], "labels": x["ngstore"].get("imported", x["labels"])}
        for x in second_release.export()
    ]
    summary = second_release.train([x for x in kept if x["labels"]], source="table", sync=True)
    assert (summary.removed, summary.inbox_removed, summary.answers_removed) == (1, 2, 1)


def test_the_first_releases_corrections_hold_and_cannot_be_undone(released):
    texts = {row["id"]: row["text"] for row in released.sql("select id, text from documents")}
    original = zip("0123456789", ["space"] * 4 + ["sea"] * 5 + ["mine"], strict=True)
    rows = [{"id": name, "text": texts.get(name, "gone"), "label": label} for name, label in original]
    summary = released.train(rows, source="export")
    assert (summary.revised, summary.kept_relabels, summary.redirected, summary.kept_out) == (False, 1, 3, 2)
    assert [(x.revision, x.category, x.change) for x in released.document_history("3")] == [
        (2, "space", "removed"),
        (2, "sea", "added"),
    ]
    with pytest.raises(InputError, match="before this store had a journal"):
        released.undo()
    before = contents(released)
    released.train(rows, source="export", override=True)
    released.undo()
    assert (contents(released), released.check()) == (before, [])
    assert released.train(rows, source="export").kept_relabels == 1


def test_the_first_releases_folds_get_pooled_figures(released):
    pairs = [
        [
            row["category"]
            for row in released.sql(
                f"select category from run_predictions where {column} = 1 order by document"
            )
        ]
        for column in ("expected", "predicted")
    ]
    (found,) = released.runs()
    assert found.accuracy == pytest.approx(accuracy_score(*pairs)) != found.accuracy_mean
    assert found.macro_f1 == pytest.approx(f1_score(*pairs, average="macro")) != found.macro_f1_mean


@pytest.mark.parametrize("new_db", ["postgres"], indirect=True)
def test_the_first_releases_grants_cover_the_new_tables(released):
    allowed = released.sql(
        """select relname, has_table_privilege('public', oid, 'select') as reads from pg_class
           where relnamespace = current_schema()::regnamespace and relkind in ('r', 'v')"""
    )
    assert (
        {row["relname"] for row in allowed if row["reads"]}
        == {row["relname"] for row in allowed}
        > {"_journal"}
    )


def test_an_older_store_says_how_to_upgrade(store, db, release_next):
    store.train(synthetic(3))
    current = schema.FORMAT
    release_next()
    assert "ngstore db upgrade" in run("info", "--db", db).err
    assert run("db", "upgrade", "--db", db).out == f"Upgraded from format {current} to 9000.\n"
    assert store.sql("select sum(extra) as n from categories") == [{"n": 3}]


def test_a_failed_upgrade_changes_nothing(store, release_next, monkeypatch):
    store.train(synthetic(3))
    before, current = contents(store), schema.FORMAT
    release_next(last="SELECT * FROM nowhere")
    with pytest.raises(StoreError, match="nowhere"):
        store.upgrade()
    monkeypatch.setattr(schema, "FORMAT", current)
    assert contents(store) == before


def test_a_newer_store_is_refused_untouched(store, db, release_next, monkeypatch):
    current = schema.FORMAT
    release_next()
    store.train(synthetic(3))
    before = contents(store)
    with monkeypatch.context() as patch:
        patch.setattr(schema, "FORMAT", current)
        for command in (["info"], ["remove", "d0"], ["db", "upgrade"]):
            assert "upgrade ngstore" in run(*command, "--db", db).err
    assert contents(store) == before


def test_a_role_that_may_only_select_classifies_before_and_after_an_upgrade(
    postgres, new_schema, release_next
):
    import psycopg

    url, role = make_url(new_schema()), f"reader_{uuid.uuid4().hex}"
    as_reader = url.set(username=role, password="only-reads").render_as_string(hide_password=False)
    with (
        Store(url.render_as_string(hide_password=False)) as owner,
        psycopg.connect(postgres, autocommit=True) as admin,
    ):
        owner.train(synthetic(40))
        admin.execute(f"CREATE ROLE {role} LOGIN PASSWORD 'only-reads'")
        admin.execute(f"GRANT USAGE ON SCHEMA {url.query['schema']} TO {role}")
        admin.execute(f"GRANT SELECT ON ALL TABLES IN SCHEMA {url.query['schema']} TO {role}")
        with Store(as_reader) as reader:
            assert reader.classify("we saw a rocket launch and the new moon").confidence > 0.5
            with pytest.raises(StoreError, match="permission denied"):
                reader.remove("d0")
            release_next()
            owner.upgrade()
            assert reader.sql("select count(*) as n from categories") == [{"n": 3}]
            assert reader.sql("select * from _later") == []
            assert reader.classify("rocket launch").label == "space"
        admin.execute(f"DROP OWNED BY {role}; DROP ROLE {role}")


@pytest.mark.parametrize("dump", ["0001-corrected", "0002-inbox"])
def test_an_upgrade_keeps_every_label_change_until_its_document_is_erased(db, dump):
    query = "select revision, document, category, change from label_changes order by 1, 2, 3"
    restore(db, dump)
    with connected(db) as connection:
        before = [tuple(row) for row in connection.execute(query).fetchall()]
    with Store(db) as store:
        store.upgrade()
        assert rows(store, query) == before
        for revision, document, category, change in before:
            history = [(x.revision, x.category, x.change) for x in store.document_history(document)]
            assert (revision, category, change) in history
        erased = before[0][1]
        store.remove(erased)
        store.train([{"id": erased, "text": "back again", "label": "sea"}], restore_removed=True)
        assert rows(store, query) == [row for row in before if row[1] != erased]
        assert [x.category for x in store.document_history(erased)] == [None, "sea"]
