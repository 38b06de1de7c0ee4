import shutil
import subprocess

import pytest
from sqlalchemy import create_engine, make_url
from support.helpers import EXAMPLES, connected, contents, require, synthetic

from ngstore import Document, Store
from ngstore.errors import InputError

ODD = Document("tab\there \\N back\\slash \0 nul \x7f 😀 " + "long" * 200, ("odd",), "odd", {"k": [1, "ü"]})


def test_profile_rows(store):
    store.train([Document("to be or not to be", ("a",), "1"), Document("to be", ("a",), "2"), ("else", "b")])
    assert store.sql("select * from category_profiles where ngram = 'to be' and unit = 'word'") == [
        {"category": "a", "unit": "word", "variant": "", "n": 2, "ngram": "to be"}
        | {"count": 3, "documents": 2, "frequency": 3 / 6}
    ]
    ranked = [(row.ngram, row.count) for row in store.document_profile("1", unit="word", n=1)]
    assert ranked == [("be", 2), ("to", 2), ("not", 1), ("or", 1)]
    assert [row.ngram for row in store.profile("A", unit="word", n=1, top=2)] == ["be", "to"]


def test_boundary_marks_are_visible(store):
    store.train([("hi", "a")], model="language-model:unit=word,order=2")
    rows = store.sql("select variant, ngram from category_profiles where n = 2 order by ngram")
    assert [tuple(row.values()) for row in rows] == [("boundaries", r"\<s> hi"), ("boundaries", r"hi \</s>")]


@pytest.mark.slow
def test_both_databases_give_the_same_rows_and_answers(tmp_path, new_schema):
    found = []
    for db in (tmp_path / "store.db", new_schema()):
        with Store(db) as store:
            store.train(EXAMPLES / "train.jsonl", model=["weighted", "profile:n=3", "language-model:order=2"])
            store.train([ODD])
            answers = [store.classify([ODD.text, "refund"], model=model.name) for model in store.models()]
            store.evaluate(EXAMPLES / "test.jsonl")
            runs = contents(store, ["run_documents", "run_predictions", "run_metrics"])
            found.append((contents(store), answers, runs, store.info().schemes))
    assert found[0] == found[1]


def test_the_databases_own_clients_read_the_views(store, db):
    store.train([Document("to be or not to be", ("a",), "1")])
    query = "select ngram, count from document_profiles where document = '1' and n = 2 and rank = 0"
    if db.startswith("postgres"):
        url = make_url(db)
        server = url.difference_update_query(["schema"]).render_as_string(hide_password=False)
        query = query.replace("from ", f"from {url.query['schema']}.")
        command = [require(shutil.which("psql"), "psql"), "-XAt", server, "-c", query]
    else:
        command = [require(shutil.which("sqlite3"), "sqlite3"), db, query]
    assert subprocess.run(command, capture_output=True, text=True).stdout == "to be|2\n"


@pytest.mark.parametrize(
    "query",
    [
        "category_profiles where ngram = 'rocket'",
        "document_profiles where document = 'd7'",
        "run_predictions where run = 1",
        "run_metrics where run = 1",
    ],
)
def test_filters_use_an_index(store, db, query):
    store.train(synthetic(300))
    store.evaluate(synthetic(30, seed=1))
    with connected(db) as connection:
        if db.startswith("postgres"):
            connection.execute("set enable_seqscan = off")  # these tables are small enough to scan
            plan = [line for (line,) in connection.execute(f"explain select * from {query}")]
            assert any("Cond" in line and query.split()[-1] in line for line in plan), plan
        else:
            steps = [row[3] for row in connection.execute(f"explain query plan select * from {query}")]
            scanned = {step.split()[1] for step in steps if step.startswith("SCAN")}
            assert scanned <= {"e", "s", "c", "_schemes"}, steps


WRITES = [
    "delete from _documents",
    "drop view documents",
    "create table mine (x int)",
    "create temporary table mine (x int)",
    "commit",
    "with one as (select 1) delete from _documents",
]
SQLITE_WRITES = [
    "pragma journal_mode = delete",
    "pragma writable_schema = on",
    "attach database 'elsewhere.db' as other",
]
POSTGRES_WRITES = [
    "with gone as (delete from _documents returning id) select * from gone",
    "set transaction read write",
    "select * from _documents for update",
]


def test_sql_cannot_write(store, db, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    store.train(synthetic(3))
    before = contents(store)
    refusals = dict.fromkeys(WRITES + (POSTGRES_WRITES if "://" in db else SQLITE_WRITES), "read-only")
    refusals["select 1; commit; delete from _documents"] = "one statement|multiple commands"
    if "://" not in db:
        refusals["update sqlite_master set sql = ''"] = "may not be modified"
        refusals["vacuum into 'elsewhere.db'"] = "cannot VACUUM"
    for statement, reason in refusals.items():
        with pytest.raises(InputError, match=reason):
            store.sql(statement)
    assert contents(store) == before
    assert not (tmp_path / "elsewhere.db").exists()
    assert store.remove("d0").removed == 1


def test_sql_keeps_percent_signs_colons_and_repeated_names(store):
    store.train(synthetic(3))
    query = "select name, name, ':x %s' as odd from categories where name like 'f%';"
    assert store.sql(query) == [{"name": "food", "name_2": "food", "odd": ":x %s"}]


def test_an_engine_of_the_users_is_used_and_left_as_it_was(db):
    url = make_url(db if "://" in db else f"sqlite:///{db}")
    engine = create_engine(url.difference_update_query(["schema"]), pool_size=1)
    pragmas = ["busy_timeout", "cache_size", "secure_delete", "wal_autocheckpoint", "query_only"]
    queries = ["show all", "show role"] if "://" in db else [f"pragma {name}" for name in pragmas]

    def state():
        with engine.connect() as connection:
            settings = [connection.exec_driver_sql(query).all() for query in queries]
            return connection.connection.driver_connection, connection.get_isolation_level(), settings

    before = state()
    with Store(engine, schema=url.query.get("schema")) as store:
        store.train(synthetic(9)), store.classify("rocket"), store.remove("d0"), store.sql("select 1")
    assert state() == before
    with Store(db) as store:
        assert store.info().documents == 8
    with engine.connect() as connection:  # it may write again, and still has transactions
        connection.exec_driver_sql("create temporary table mine (x int)")
        connection.commit()
        connection.exec_driver_sql("insert into mine values (1)")
        connection.rollback()
        assert connection.exec_driver_sql("select * from mine").all() == []
    engine.dispose()
