"""An expected failure is one message, and changes nothing."""

import sqlite3
from contextlib import closing

import pytest
from sqlalchemy import make_url
from support import postgres_server
from support.helpers import EXAMPLES, run

from ngstore import Store
from ngstore.errors import InputError
from ngstore.storage import schema

TRAIN = EXAMPLES / "train.jsonl"


def refused(result, *phrases):
    assert (result.code, result.out, len(result.err.splitlines())) == (1, "", 1), result
    assert all(phrase in result.err for phrase in phrases), result.err
    return result.err


@pytest.mark.parametrize(
    ("arguments", "phrases"),
    [
        (["train", "nowhere.csv"], ["nowhere.csv", "no such file"]),
        (["train", TRAIN, "--model", "profile:measure=nope"], ["'nope'", "keselj"]),
        (["train", TRAIN, "--db", "no/folder/store.db"], ["no folder"]),
        (["train", TRAIN, "--db", "mysql://host/db"], ["SQLite or Postgres"]),
        *(
            ([*command.split()], ["no store at", "ngstore train"])
            for command in [
                "classify -t x",
                "info",
                "runs",
                "report",
                "check",
                "remove 1",
                "db upgrade",
                "export",
            ]
        ),
        (["model", "add", "knn"], ["no store at"]),
        (["db", "copy", "other.db"], ["no store at"]),
    ],
)
def test_no_file_is_left_behind(arguments, phrases, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    refused(run(*arguments), *phrases)
    assert list(tmp_path.iterdir()) == []


def test_an_input_with_nothing_to_learn_makes_no_store(tmp_path):
    (path := tmp_path / "in.csv").write_text("text,label\nunlabelled,\n")
    refused(run("train", path), "no labelled text")
    assert list(tmp_path.iterdir()) == [path]


def test_unknown_names_in_a_store(db):
    run("train", TRAIN, "--db", db)
    refused(
        run("classify", "-t", "x", "--model", "mine", "--db", db), "'mine'", "profile", "models are stacked"
    )
    refused(run("profile", "biling", "--db", db), "did you mean 'billing'")
    refused(run("report", "7", "--db", db), "no run '7'")
    refused(run("model", "remove", "knn", "--db", db), "its models are stacked")
    refused(run("sql", "select nothing from documents", "--db", db), "nothing")


def test_a_file_that_is_not_a_store_is_left_untouched(tmp_path):
    (text := tmp_path / "notes.txt").write_text("some notes\n" * 100)
    with closing(sqlite3.connect(other := tmp_path / "other.db")) as connection:
        connection.execute("create table customers (name)")
    for path in (text, other):
        before = path.read_bytes()
        refused(run("train", TRAIN, "--db", path), "not an ngstore store")
        refused(run("info", "--db", path), "not an ngstore store")
        assert path.read_bytes() == before
    refused(run("train", TRAIN, "--db", tmp_path), "a folder")


def test_a_schema_that_is_not_a_store(postgres, new_schema):
    import psycopg

    name = make_url(url := new_schema()).query["schema"]
    with psycopg.connect(postgres) as connection:
        connection.execute(f"create schema {name}; create table {name}.customers (name text)")
    refused(run("train", TRAIN, "--db", url), "not an ngstore store", "'customers'")


@pytest.mark.parametrize(
    "url",
    [
        "postgresql://me:hunter2@127.0.0.1:{port}/db",
        "postgres://me@127.0.0.1:{port}/db?password=hunter2",
        "postgresql://me:pa@hunter2@127.0.0.1:{port}/db",
        "postgresql://me:hunter2/db",
        "postgresql:/me:hunter2@127.0.0.1:{port}/db",
        "postgresql+psycopg:/me:hunter2@127.0.0.1:{port}/db",
        "me:hunter2@127.0.0.1:{port}/db",
        "postgresql://me@127.0.0.1:{port}/db?Password=hunter2",
        "host=127.0.0.1 port={port} password=hunter2",
    ],
)
def test_a_failed_connection_never_shows_the_password(url, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert "hunter2" not in refused(
        run("train", TRAIN, "--db", url.format(port=postgres_server.free_port())), "URL"
    )
    assert list(tmp_path.iterdir()) == []


@pytest.mark.slow
def test_no_output_or_row_holds_the_password(new_schema):
    url = new_schema()
    if not (password := make_url(url).password):
        pytest.skip("the server's URL has no password")
    commands = [["train", TRAIN], ["evaluate"], ["info"], ["history"], ["export"], ["db", "copy", url]]
    commands += [["sql", f"select * from {table}"] for table in schema.metadata.tables]
    printed = "".join("".join(run(*command, "--db", url)[1:]) for command in commands)
    assert "***" in printed
    assert password not in printed


@pytest.mark.parametrize(
    "arguments",
    [
        "train",
        "classify x.csv -t x",
        "relabel 7",
        "profile",
        "info --format xml",
        "tune --time soon",
        "evaluate x.csv --folds 3",
        "sweep knn --fraction 2",
    ],
)
def test_wrong_usage_exits_with_2(arguments):
    assert run(*arguments.split()).code == 2


def test_each_face_names_its_own_parameter(tmp_path):
    (path := tmp_path / "in.csv").write_text("tweet,label\nhello,a\n")
    with pytest.raises(InputError, match="Name it with `text_columns`") as caught:
        Store().train(path)
    assert (caught.value.code, caught.value.parameter) == ("bad_columns", "text_columns")
    refused(run("train", path), "Name it with --text-column")


@pytest.mark.parametrize(
    ("flag", "value", "cause"),
    [
        ("--top", "-1", "not in the range"),
        ("--top", "1.5", "not a valid integer"),
        ("--min-confidence", "nan", "not a number"),
        ("--format", "yaml", "not one of"),
    ],
)
def test_a_bad_value_is_a_usage_error_that_names_its_option(flag, value, cause):
    result = run("classify", "--text", "hello", flag, value)
    assert result.code == 2 and flag in result.err and cause in result.err
