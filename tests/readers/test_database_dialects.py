"""What differs between SQLite, Postgres, MariaDB and DuckDB as inputs. Each is the real thing."""

import uuid

import duckdb
import psycopg
import pytest
import sqlalchemy as sa
from support import mariadb_server
from support.helpers import connected, require, run, spawn

from ngstore import NgstoreError, Reader, ReadOptions


def read(url, **options):
    return [(x.id, x.text, *x.labels) for x in Reader([url], ReadOptions(**options))]


def execute(url, *statements):
    with sa.create_engine(url, poolclass=sa.NullPool).begin() as connection:
        for statement in statements:
            connection.exec_driver_sql(statement, execution_options={"no_parameters": True})


@pytest.fixture(scope="module")
def mariadb_root():
    require(mariadb_server.binary(), "MariaDB")
    with mariadb_server.running() as url:
        yield url


@pytest.fixture
def mariadb(mariadb_root):
    name = f"test_{uuid.uuid4().hex}"
    execute(mariadb_root, f"create database {name} character set utf8mb4")
    return f"{mariadb_root}/{name}"


@pytest.fixture(params=["mariadb", "mysql", "duckdb"])
def tickets(request, tmp_path):
    if request.param == "duckdb":
        url = f"duckdb:///{tmp_path}/tickets.duckdb"
    else:
        url = request.getfixturevalue("mariadb").replace("mariadb", request.param, 1)
    execute(
        url,
        "create table tickets (id integer primary key, body text, label text)",
        "insert into tickets values (1, 'refund 100%', 'a'), (2, 'çok geç 🙂', 'b')",
        "create view recent as select * from tickets where id > 1",
    )
    return url


def test_tables_views_and_queries_are_read(tickets):
    assert read(tickets, table="tickets") == [("1", "refund 100%", "a"), ("2", "çok geç 🙂", "b")]
    assert read(tickets, table="recent") == [("2", "çok geç 🙂", "b")]
    query = "with t as (select * from tickets) select * from t where body like '%100%' and ':a' <> '' -- c"
    assert read(tickets, query=query) == [("1", "refund 100%", "a")]
    assert "Tables found: 'recent', 'tickets'" in run("train", tickets, "--table", "ticket").err
    assert "it cannot be read" in run("train", tickets, "--query", "selec 1").err

    assert run("train", tickets, "--table", "tickets", "--format", "json").json["added"] == 2
    execute(tickets, "update tickets set id = 3 where id = 1")
    assert run("train", tickets, "--table", "tickets", "--sync", "--format", "json").json["removed"] == 1


def test_a_query_keeps_its_order_and_may_repeat_a_name(tickets):
    query = "select * from tickets a join tickets b on a.id + b.id = 3 order by a.id desc;"
    assert [row[:2] for row in read(tickets, query=query)] == [("2", "çok geç 🙂"), ("1", "refund 100%")]


def test_only_a_query_is_run(tickets, tmp_path):
    made = tmp_path / "made"
    for query in (
        "delete from tickets returning *",
        "drop table tickets",
        "select * from tickets; commit; drop table tickets",
        f"select * from tickets into outfile '{made}'",
        f"copy tickets to '{made}'",
        f"attach '{made}' as other",
    ):
        assert run("train", tickets, "--query", query, "--skip-bad").code == 1
    assert (len(read(tickets, table="tickets")), made.exists()) == (2, False)


def test_a_mariadb_function_cannot_write(mariadb):
    execute(
        mariadb,
        "create table log (n int) engine = MyISAM",  # which no rollback would restore
        "create function noted() returns int begin insert into log values (1); return 1; end",
    )
    with pytest.raises(NgstoreError, match="READ ONLY"):
        read(mariadb, query="select 'x' as text, noted() as label")


def test_mariadb_bits_and_binary_strings(mariadb):
    key = uuid.UUID(int=2**127 + 256).hex
    execute(
        mariadb,
        "set sql_mode = ''",
        "create table t (id binary(16), body varbinary(99), label bit, team binary(9), scan blob, due date)",
        f"insert into t values (x'{key}', 'geç', 1, 'sales', x'ff', '0000-00-00')",
    )
    assert read(mariadb, table="t") == [(key, "geç", "1")]
    assert read(mariadb, table="t", label_column="team") == [(key, "geç", "sales")]
    with pytest.raises(NgstoreError, match=r"row 1: .* is not valid UTF-8"):
        read(mariadb, table="t", text_columns="scan")


def test_a_mariadb_query_may_be_left_unfinished(mariadb):
    query = "select seq as id, if(seq = 2, x'ff', 'x') as text, 'a' as label from seq_1_to_5000"
    assert "row 2: " in run("train", mariadb, "--query", query).err


def test_duckdb_is_opened_read_only(tmp_path):
    path = tmp_path / "tickets.duckdb"
    failed = run("train", f"duckdb:///{path}", "--table", "t")
    assert (failed.code, "does not exist" in failed.err, path.exists()) == (1, True, False)

    query = "select 'x' as text, 'a' as label, 'infinity'::date as due"
    execute(f"duckdb:///{path}", f"create table t as {query}")
    with duckdb.connect(path, read_only=True):  # its lock keeps out any writer
        assert spawn("train", f"duckdb:///{path}", "--table", "t").code == 0
    assert read("duckdb:///:memory:", query=query) == [(None, "x", "a")]


@pytest.mark.parametrize("module", ["fts5", "fts4"])
def test_sqlite_full_text_tables(tmp_path, module):
    with connected(path := tmp_path / "mail.db") as connection:
        connection.execute(f"create virtual table t using {module}(body, label)")
        connection.execute("insert into t values ('a refund', 'a'), ('a parcel', 'b')")
    before = path.read_bytes()
    assert len(read(path, table="t")) == 2
    assert read(path, query="select rowid as id, * from t where t match 'parcel'") == [("2", "a parcel", "b")]
    for query in ("insert into t (t) values ('optimize')", "pragma journal_mode = wal"):
        assert run("train", path, "--query", query).code == 1
    assert path.read_bytes() == before


def test_invalid_utf8_in_sqlite_matters_only_where_it_is_used(tmp_path):
    with connected(path := tmp_path / "old.db") as connection:
        connection.execute("create table t (body, label, note)")
        connection.execute("insert into t values ('x', 'a', cast(x'636166e9' as text)), ('y', 'b', 'fine')")
    assert run("train", path, "--table", "t", "--format", "json").json["added"] == 2
    answers = run("classify", path, "--table", "t", "--all-columns", "--format", "json").json
    assert [answer["note"] for answer in answers] == ["caf\ufffd", "fine"]
    for options in (
        {"table": "t", "text_columns": "note"},
        {"table": "t", "label_column": "note"},
        {"table": "t", "id_column": "note"},
        {"table": "t", "keep_columns": "note"},
        {"table": "t", "keep_columns": "note.name"},
        {"query": "select body, label, note as metadata from t"},
        {"query": "select body, label, note as title from t"},
    ):
        with pytest.raises(NgstoreError, match="row 1: the value 'caf\ufffd' is not valid UTF-8"):
            read(path, **options)
    assert read(path, table="t", text_columns="note", skip_bad=True) == [(None, "fine", "b")]


@pytest.mark.parametrize(
    ("kind", "value"),
    [
        ("date", "infinity"),
        ("date", "0044-03-15 BC"),
        ("timestamp", "10000-01-01 00:00:00"),
        ("timestamptz", "-infinity"),
        ("time", "24:00:00"),
        ("interval", "100000000 years"),
        ("date[]", "{infinity}"),
        ("daterange", "[2020-01-01,infinity)"),
        pytest.param("jsonb", "9" * 5000, id="long number"),
    ],
)
def test_a_postgres_value_that_python_lacks_is_text(postgres, kind, value):
    query = f"select 'x' as text, 'a' as label, '{value}'::{kind} as odd, 1.5 as price"
    [document] = Reader([postgres], ReadOptions(query=query, keep_columns=("odd", "price")))
    assert document.metadata == {"odd": value, "price": 1.5}


def test_postgres_with_no_declared_encoding(postgres):
    name = f"test_{uuid.uuid4().hex}"
    url = sa.make_url(postgres).set(database=name).render_as_string(hide_password=False)
    with psycopg.connect(postgres, autocommit=True) as server:
        server.execute(f"create database {name} encoding 'SQL_ASCII' locale 'C' template template0")
        try:
            with psycopg.connect(url) as connection:
                connection.execute(
                    r"""create table "görev" as select 'çok geç'::text as "içerik", array['ödeme'] as label,
                        E'caf\xe9'::text as note""".encode()
                )
            assert read(url, table="görev", text_columns="içerik") == [(None, "çok geç", "ödeme")]
            with pytest.raises(NgstoreError, match="is not valid UTF-8"):
                read(url, table="görev", text_columns="note")
            query = "select E'caf\\xe9' as text, 'a' as label"
            assert read(f"{url}?client_encoding=latin1", query=query) == [(None, "café", "a")]
        finally:
            server.execute(f"drop database {name} with (force)")
