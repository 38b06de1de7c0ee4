"""What is particular to Postgres: its roles, its poolers, its URLs and its files."""

import os
import shutil
import stat
import uuid
from urllib.parse import quote

import psycopg
import pytest
from sqlalchemy import event, make_url
from support import postgres_server
from support.helpers import connected, in_full, require, run, synthetic, writer_paused

from ngstore import Document, Store
from ngstore.errors import InputError, StoreError


@pytest.fixture
def db(new_schema):
    with Store(url := new_schema()) as store:
        store.train([*synthetic(40), Document("zyxwvutsrq owes money", ("food",), "secret")])
    return url


@pytest.fixture
def role(db):
    """The name and the URL of a role that may change the store's rows, but owns nothing."""
    name, schema = f"role_{uuid.uuid4().hex}", make_url(db).query["schema"]
    with connected(db) as admin:
        admin.execute(f"CREATE ROLE {name} LOGIN PASSWORD 'its-own'")
        admin.execute(f"GRANT USAGE ON SCHEMA {schema} TO {name}")
        admin.execute(f"GRANT SELECT, INSERT, UPDATE, DELETE ON ALL TABLES IN SCHEMA {schema} TO {name}")
        yield name, make_url(db).set(username=name, password="its-own").render_as_string(hide_password=False)
        admin.execute(f"DROP OWNED BY {name}; DROP ROLE {name}")


@pytest.mark.parametrize(
    "statement",
    [
        "explain analyze create table leak as select * from documents",
        "explain analyze select * into leak from documents",
        "select lo_create(0)",
        "select lo_export(lo_from_bytea(0, 'text'), 'leak')",
        "copy (select * from documents) to '{folder}/leak'",
        "/* select /* nested */ select */ copy documents to stdout",
        "do $$ begin copy (select 1) to '{folder}/leak'; end $$",
        "select pg_advisory_lock(1)",
        "prepare leak as select 1",
        "select pg_create_physical_replication_slot('leak')",
    ],
)
def test_nothing_that_sql_runs_lasts(store, db, statement):
    with connected(db) as admin:
        (folder,) = admin.execute("show data_directory").fetchone()
        with pytest.raises(InputError, match="read-only"):
            store.sql(statement.replace("{folder}", folder))
        traces = admin.execute(
            """select to_regclass('leak'), pg_stat_file('leak', true),
               (select max(oid) from pg_largeobject_metadata),
               (select max(slot_name) from pg_replication_slots),
               (select max(pid) from pg_locks where locktype = 'advisory' and classid = 0 and objid = 1)"""
        )
        assert traces.fetchone() == (None,) * 5


def test_sql_still_explains_and_shows_and_its_settings_end_with_it(store):
    assert "Scan" in in_full(store.sql("-- a plan\nEXPLAIN (select * from documents)"))
    store.sql("select set_config('work_mem', '77MB', false)")
    assert store.sql("show work_mem") != [{"work_mem": "77MB"}]


def in_the_files(db):
    with connected(db) as admin:
        admin.execute("checkpoint")
        return (
            b"zyxwvutsrq"
            in admin.execute("select pg_read_binary_file(pg_relation_filepath('_documents'))").fetchone()[0]
        )


def test_a_removal_rewrites_the_tables(store, db):
    assert in_the_files(db)
    store.remove("secret")
    assert not in_the_files(db)


def test_a_removal_by_a_role_that_cannot_rewrite_stays_pending(store, db, role):
    with Store(role[1]) as other:
        assert other.remove("secret").removed == 1
    assert store.info().erasure_pending
    store.compact()
    assert not store.info().erasure_pending


def test_compact_fails_for_a_role_that_cannot_rewrite(store, db, role):
    store.remove("secret", compact=False)
    with Store(role[1]) as other, pytest.raises(StoreError, match="as their owner"):
        other.compact()
    assert in_the_files(db)
    store.compact()
    assert not in_the_files(db)


def test_compact_fails_while_an_older_transaction_can_see_the_text(db):
    with Store(db, wait=0.2) as store, connected(db) as older, connected(db) as newer:
        older.execute("begin isolation level repeatable read; select 1")
        store.remove("secret")
        with pytest.raises(StoreError, match=f"process {older.info.backend_pid}"):
            store.compact()
        older.execute("rollback")
        newer.execute("begin isolation level repeatable read; select 1")
        store.compact()
    assert not in_the_files(db)


def test_a_roles_timeouts_do_not_cut_the_wait_short(store, db, role):
    with connected(db) as admin:
        admin.execute(f"ALTER ROLE {role[0]} SET statement_timeout = '1s'")
    with (
        Store(role[1], wait=1.5) as other,
        writer_paused(store),
        pytest.raises(StoreError, match=r"after 1\.5 s"),
    ):
        other.remove("d0")


def test_urls_that_psql_takes(db):
    url = make_url(db)
    with connected(db) as admin:
        (sockets,) = admin.execute("show unix_socket_directories").fetchone()
    login, rest = f"{url.username}:{url.password}", f"{url.database}?schema={url.query['schema']}"
    for hosts in [
        f"127.0.0.1:{postgres_server.free_port()},{url.host}:{url.port}",
        f"{quote(sockets.split(',')[0], safe='')}:{url.port}",
    ]:
        with Store(f"postgresql://{login}@{hosts}/{rest}") as store:
            assert (store.info().documents, url.password in store.info().store) == (41, False)


@pytest.mark.slow
def test_pgbouncer_in_transaction_mode(db):
    require(shutil.which("pgbouncer", path=postgres_server.SEARCH_PATH), "PgBouncer")
    with postgres_server.pooled(db) as url:
        for number in range(3):
            with Store(url) as store:
                for round_ in range(7):
                    store.train(synthetic(3, prefix=f"{number}-{round_}-"))
                    assert store.classify("rocket").label == "space"
                assert (store.sql("select 1 as one"), store.check()) == ([{"one": 1}], [])


def test_files_made_from_a_postgres_store_are_private(db, tmp_path):
    for command in (["export"], ["db", "copy"]):
        assert run(*command, path := tmp_path / command[0], "--db", db).code == 0
        assert stat.S_IMODE(os.stat(path).st_mode) == 0o600


def test_a_connection_that_is_lost_as_a_transaction_begins_logs_no_traceback(new_schema, postgres, caplog):
    def terminate(raw, *_):
        with psycopg.connect(postgres) as other:
            other.execute("SELECT pg_terminate_backend(%s, 60000)", [raw.info.backend_pid])

    with Store(new_schema()) as store:
        store.train(synthetic(9))
        event.listen(store._database._engine, "checkout", terminate, once=True)
        with pytest.raises(StoreError):
            store.status()
        assert [record.message for record in caplog.records if record.exc_info] == []
        assert store.status().documents == 9
