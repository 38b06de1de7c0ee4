"""Migrations, and stores from other releases."""

import shutil
import sqlite3
import uuid
from contextlib import closing
from pathlib import Path

import pytest
from alembic.script import ScriptDirectory
from sqlalchemy import MetaData, make_url
from support.helpers import contents, inspected, labels, run, synthetic

from ngstore import Store
from ngstore.errors import StoreError
from ngstore.storage import migrate, schema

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
            assert reader.classify("rocket launch").confidence > 0.5
            with pytest.raises(StoreError, match="permission denied"):
                reader.remove("d0")
            release_next()
            owner.upgrade()
            assert reader.sql("select count(*) as n from categories") == [{"n": 3}]
            assert reader.sql("select * from _later") == []
            assert reader.classify("rocket launch").label == "space"
        admin.execute(f"DROP OWNED BY {role}; DROP ROLE {role}")
