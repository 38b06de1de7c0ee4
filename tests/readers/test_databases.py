"""The user's own database, data frames and Parquet."""

import json
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import sqlalchemy as sa
from support.helpers import connected, in_full, labels, run

from ngstore import NgstoreError, Reader, ReadOptions, Store

ROWS = [{"id": 1, "text": "refund 100%", "label": "a"}, {"id": 2, "text": "çok geç", "label": "b"}]


@pytest.fixture
def helpdesk(new_db):
    """A database of the user's, with the name of its table."""
    db = new_db()
    schema = db.rpartition("schema=")[2] if "://" in db else None
    with connected(db) as connection:
        connection.execute(f"create schema {schema}" if schema else "select 1")
        connection.execute('create table "My tickets" (id integer, text text, label text, scan bytea)')
        connection.execute(
            """insert into "My tickets" values (1, 'refund 100%', 'a', 'x'), (2, 'çok geç', 'b', null)"""
        )
    return db, f"{schema}.My tickets" if schema else "My tickets"


def quoted(table):
    return ".".join(f'"{part}"' for part in table.split("."))


def test_a_table_is_trained_synced_classified_and_evaluated(helpdesk):
    db, table = helpdesk
    assert run("train", db, "--table", table, "--format", "json").json["added"] == 2
    with connected(db) as connection:
        connection.execute("""update "My tickets" set id = 3 where id = 1""")
    assert run("train", db, "--table", table, "--sync", "--format", "json").json["removed"] == 1
    query = f"select id, text from {quoted(table)} where text like '%100%' and ':a' <> '';"
    assert [
        (x["id"], x["label"]) for x in run("classify", db, "--query", query, "--format", "json").json
    ] == [("3", "a")]
    assert run("evaluate", db, "--table", table, "--format", "json").json["accuracy"] == 1


def test_nothing_can_be_written_there(helpdesk, tmp_path):
    db, table = helpdesk
    name, made = quoted(table), tmp_path / "made.db"
    for query in (
        f"delete from {name} returning *",
        f"with gone as (delete from {name} returning *) select * from gone",
        f"select * from {name}; commit; drop table {name}",
        f"vacuum into '{made}'",
        f"attach '{made}' as other",
    ):
        assert run("train", db, "--query", query, "--skip-bad").code == 1
    assert (len(list(Reader([db], ReadOptions(table=table)))), made.exists()) == (2, False)


def test_it_reads_one_snapshot(helpdesk):
    db, table = helpdesk
    with connected(db) as connection:
        connection.execute("select 1" if "://" in db else "pragma journal_mode = wal")
        connection.execute("""with recursive n (i) as (select 3 union all select i + 1 from n where i < 5000)
                              insert into "My tickets" select i, 'x', 'a', null from n""")
        documents = iter(Reader([db], ReadOptions(table=table)))
        next(documents)
        connection.execute('delete from "My tickets"')
        assert sum(1 for _ in documents) == 4999


def test_mistakes_name_what_is_there(helpdesk):
    db, table = helpdesk
    assert "Tables found: 'My tickets'" in run("train", db, "--table", table + "s").err
    assert "give --table or --query" in run("train", db).err
    assert (
        "Columns found: 'id'"
        in run(
            "classify",
            db,
            "--query",
            f"select id from {quoted(table)} where 1 = 0",
            "--db",
            _trained(db, table),
        ).err
    )
    assert "are for a database" in run("train", Path(__file__).parent, "--table", "t").err


def _trained(db, table):
    with Store() as store:
        store.train(db, options=ReadOptions(table=table))
        return store.info().store


def test_no_password_url_or_query_is_kept_or_shown(postgres, tmp_path):
    url = sa.make_url(postgres)
    url = url.set(password=url.password or "s3cret-word")
    shown, store = url.render_as_string(hide_password=False), tmp_path / "default.db"
    results = [
        run("train", shown, "--query", "select 'hi' as text, array['a', 'b'] as label -- marker"),
        run("train", shown, "--query", "select nothing"),
        run("train", url.set(database="absent").render_as_string(hide_password=False), "--table", "t"),
        run("train", shown.replace("://", ":/"), "--table", "t"),
        run("train", shown.replace(url.password, f"x@{url.password}"), "--table", "t"),
        run("train", shown.replace("postgresql", "nosuch"), "--table", "t"),
        run("history"),
        run("export"),
    ]
    assert [result.code for result in results] == [0, 1, 1, 1, 1, 1, 0, 0]
    assert url.password not in in_full(results)
    assert not any(
        secret.encode() in store.read_bytes() for secret in (url.password, "marker", "postgresql:")
    )


def test_cursors_results_and_tables_of_a_program(store):
    table, query = pa.Table.from_pylist(ROWS), "select * from t"
    with (
        closing(sqlite3.connect("")) as raw,
        sa.create_engine("sqlite://", creator=lambda: raw).connect() as alchemy,
    ):
        pd.DataFrame(ROWS).to_sql("t", raw, index=False)

        def named_rows():
            cursor = raw.cursor()
            cursor.row_factory = sqlite3.Row
            return cursor.execute(query).fetchall()

        inputs = [
            raw.execute(query),
            named_rows(),
            alchemy.execute(sa.text(query)),
            alchemy.execute(sa.text(query)).mappings(),
            pd.DataFrame(ROWS),
            pl.DataFrame(ROWS),
            pl.LazyFrame(ROWS),
            table,
            table.to_batches()[0],
            table.to_reader(),
        ]
        summaries = [store.train(given) for given in inputs]
        summaries.append(
            store.train(raw.execute(query).fetchall(), options=ReadOptions(columns=("id", "text", "label")))
        )
        assert [(x.added, x.unchanged) for x in summaries] == [(2, 0)] + [(0, 2)] * len(inputs)
        assert labels(store) == {"1": ["a"], "2": ["b"]}
        assert store.train(raw.execute("select text as q, label as a from t")).added == 2


def test_parquet_types_and_the_names_of_numbered_labels(tmp_path):
    features = {"info": {"features": {"label": {"_type": "ClassLabel", "names": ["bad", "good"]}}}}
    columns = {
        "text": ["x", "y"],
        "label": [1, -1],
        "at": pa.array([1, 2], pa.timestamp("ns")),
        "image": [b"\xff", None],
    }
    pq.write_table(pa.table(columns, metadata={"huggingface": json.dumps(features)}), path := tmp_path / "t")
    [document] = Reader([path], ReadOptions(keep_columns=("at",)))
    assert (document.labels, document.metadata) == (("good",), {"at": "1970-01-01 00:00:00.000000001"})
    path.write_bytes(path.read_bytes()[:-9])
    with pytest.raises(NgstoreError, match="cannot be read as Parquet"):
        list(Reader([path]))


def _megabytes_to_read(location, **options):
    """How far a process's peak memory grows after the first rows."""
    script = f"""
import itertools, re, ngstore
peak = lambda: int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1]) // 1024
rows = iter(ngstore.Reader([{str(location)!r}], ngstore.ReadOptions(**{options!r})))
before = peak()
print(sum(1 for _ in rows), peak() - before)"""
    return map(
        int, subprocess.run([sys.executable, "-c", script], capture_output=True, check=True).stdout.split()
    )


@pytest.mark.skipif(not Path("/proc/self/status").exists(), reason="needs Linux's record of peak memory")
class TestMemory:
    """Each input holds 300 MB of text."""

    @pytest.mark.slow
    def test_of_a_query(self, helpdesk):
        filler = "repeat('x', 6000)" if "://" in helpdesk[0] else "hex(zeroblob(3000))"
        query = f"""with recursive n (i) as (select 1 union all select i + 1 from n where i < 50000)
                    select i as id, {filler} as text, 'a' as label from n"""
        rows, growth = _megabytes_to_read(helpdesk[0], query=query)
        assert (rows, growth < 100) == (50_000, True), growth

    @pytest.mark.slow
    def test_of_one_parquet_row_group(self, tmp_path):
        texts = pa.array(f"{n:06}" * 1000 for n in range(50_000))
        pq.write_table(pa.table({"text": texts, "label": ["a"] * 50_000}), tmp_path / "t", compression="none")
        rows, growth = _megabytes_to_read(tmp_path / "t")
        assert (rows, growth < 200) == (50_000, True), growth


def test_names_are_never_passed_over_for_positions(store):
    with closing(sqlite3.connect("")) as raw, pytest.raises(NgstoreError, match="no text column"):
        store.train(raw.execute("select 'billing' as label, 'charged twice' as description"))
    frame = pd.DataFrame([[7, "x", "a", "b"]], columns=["key", "text", "label", "label"]).set_index("key")
    store.train(frame, options=ReadOptions(id_column="key"))
    store.train(pd.DataFrame(ROWS).iterrows())
    assert labels(store) == {"1": ["a"], "2": ["b"], "7": ["a", "b"]}


def test_a_url_in_the_wrong_place_shows_no_password(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    url = "postgresql://ann:s3cret@127.0.0.1:1/db"
    Store().train(ROWS)
    Path("t.json").write_text(json.dumps(ROWS))
    for result in (run("export", url), run("remove", url), run("train", "t.json", "--source", url)):
        assert (result.code, "s3cret" in result.err) == (1, False)
    assert not list(tmp_path.glob("postgres*"))
