"""Answering only new rows, following a table, and the reasons that are saved with an answer."""

import json
import logging
import signal
import subprocess
from datetime import UTC, datetime

import psycopg
import pytest
from support import postgres_server, tickets
from support.helpers import COMMAND, every_table, in_full, require, run, synthetic
from support.manual import run_successfully

from ngstore import Document, Store
from ngstore.errors import InputError
from ngstore.prediction.serving import routing

TEXTS = {"1": "rocket to the moon", "2": "garlic soup", "3": "the referee saw a goal"}


@pytest.fixture
def trained(store):
    store.train(synthetic(30), model="weighted")
    return store


@pytest.fixture
def table(tmp_path):
    """Return a function that writes texts to one CSV file by their ids, and gives its path."""

    def write(texts):
        pairs = texts.items() if isinstance(texts, dict) else texts
        path = tmp_path / "open.csv"
        path.write_text("id,text,label\n" + "".join(f"{name},{text},\n" for name, text in pairs))
        return path

    return write


def new_ids(store, path):
    return [answer.id for _, answer in store.classify_files(path, save=True, new=True)]


def test_only_new_and_edited_rows_are_answered(trained, table):
    assert new_ids(trained, table(TEXTS)) == ["1", "2", "3"]
    trained.train(synthetic(3, prefix="later"))
    assert new_ids(trained, table(TEXTS)) == []
    assert new_ids(trained, table(TEXTS | {"2": "a comet", "4": ""})) == ["2", "4"]
    assert new_ids(trained, table(TEXTS | {"4": ""})) == ["2"]
    assert [x.labels for x in trained.saved_answers(2)] == [["food"], ["space"], ["food"]]

    repeated = table([*TEXTS.items(), ("5", "bread"), ("5", "orbit"), ("1", "cheese")])
    assert (new_ids(trained, repeated), new_ids(trained, repeated)) == (["5"], [])


def test_an_erased_row_is_not_saved_again(trained, table):
    new_ids(trained, path := table(TEXTS))
    trained.remove(["2"])
    assert new_ids(trained, path) == []
    assert len(list(trained.classify_files(path, save=True))) == 3
    with pytest.raises(InputError, match="no answer is saved"):
        trained.saved_answers("2")
    trained.undo()
    assert new_ids(trained, path) == ["2"]


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"new": True}, "needs"),
        ({"save": True, "follow": 1}, "goes with"),
        ({"save": True, "new": True, "follow": 0}, "above 0"),
        ({"save": True, "new": True, "follow": 1}, "a table or a file"),
    ],
)
def test_settings_that_make_no_sense_are_refused(settings, cause):
    with Store() as store, pytest.raises(InputError, match=cause):
        store.train(synthetic(3), model="weighted")
        next(store.classify_files([Document("soup")], **settings))


@pytest.mark.parametrize("model", ["weighted", "stacked"])
def test_the_saved_reasons_are_those_of_explain(model):
    rows = tickets.tickets()
    asked = [row | {"id": f"new {row['id']}"} for row in rows[:12]] + [{"id": "bare", **tickets.TICKET}]
    with Store() as store:
        store.train(rows, model=model, options=tickets.OPTIONS)
        store.classify([*asked, {"id": "empty", "summary": "", "details": ""}], save=True)
        for row in asked:
            [saved], full = store.saved_answers(row["id"]), store.explain(row)
            assert (saved.labels, saved.runner_up) == ([full.label], full.runner_up)
            expected = []
            for unit, most_for, most_against in (("word", 4, 2), ("char", 1, 1)):
                own = [x.difference for x in full.contributions if x.unit == unit]
                expected += [x for x in own if x > 0][:most_for] + [x for x in own if x < 0][-most_against:]
            expected.sort(reverse=True)
            assert [x.difference for x in saved.reasons if x.ngram] == pytest.approx(expected, rel=0.006)
            for reason in saved.reasons:
                same = [x for x in full.contributions if x.column == reason.column]
                values = [x.difference for x in same if reason.ngram in (None, x.ngram)]
                assert reason.difference in [pytest.approx(x, rel=0.006) for x in (*values, sum(values))]
        assert store.saved_answers("empty")[0].reasons is None
        assert "ann lee" not in in_full(store.sql("select reasons from _predictions"))


def test_reasons_survive_training_renames_and_a_copy(trained, table, new_db):
    new_ids(trained, table(TEXTS))
    [before] = trained.saved_answers("2")
    assert {"garlic", "soup"} <= {reason.ngram for reason in before.reasons}
    trained.train([Document(f"garlic soup {n}", ("sport",)) for n in range(20)])
    trained.rename_category(before.runner_up, "other")
    trained.copy(target := new_db())
    with Store(target) as copied:
        [after] = copied.saved_answers("2")
    assert (after.labels, after.runner_up, after.reasons) == (["food"], "other", before.reasons)


def test_reasons_are_erased_with_the_text_that_they_quote(trained, table):
    def quoted():
        return {word for word in ("rocket", "garlic", "referee", "comet") if word in reasons()}

    def reasons():
        return str(trained.sql("select reasons from _predictions"))

    new_ids(trained, table(TEXTS | {"4": "a comet"}))
    assert quoted() == {"rocket", "garlic", "referee", "comet"}
    new_ids(trained, table(TEXTS | {"1": "bread"}))
    assert quoted() == {"garlic", "referee", "comet"}
    trained.train([Document("redacted", ("space",), "4")])
    assert quoted() == {"garlic", "referee"}
    path = table({"1": "bread", "2": "redacted"})
    path.write_text(f"{path.read_text()}9,a goal,sport\n")
    trained.train(path, sync=True, yes=True)
    assert (quoted(), "bread" in reasons(), trained.check()) == (set(), True, [])


def test_a_saved_answer_names_its_rule_until_that_is_erased(trained, db, tmp_path):
    rule = trained.add_rule("zyxwv", "sport").rule
    trained.classify({"id": "t", "text": "zyxwv garlic soup"}, save=True)
    [saved] = trained.saved_answers("t")
    assert (saved.labels, saved.rule, saved.runner_up) == (["sport"], rule, "food")
    trained.remove_rule(rule.id, erase=True)
    trained.add_rule("another", "food")
    assert "zyxwv" not in every_table(trained)
    assert trained.sql("select rule from latest_predictions") == [{"rule": rule.id}]
    run_successfully(f"ngstore explain --document t --db '{db}' --output '{tmp_path / 'why.txt'}'")
    assert "sport, by rule 1, which has been removed since" in (tmp_path / "why.txt").read_text()


def test_an_answer_without_reasons_says_why(trained, db):
    trained.classify([Document(TEXTS["1"], id="1")], save=True)
    trained.classify([Document(TEXTS["2"], id="1")], save=True, model="naive-bayes")
    trained.classify([Document(TEXTS["3"], id="1")], save=True, model="naive-bayes")
    assert [x.reasons for x in trained.saved_answers("1")] == [[], [], None]
    paragraphs = run("explain", "--document", "1", "--db", db).out.split("\n\n")
    assert [x.splitlines()[2] for x in paragraphs[1:]] == [
        "The model saved no n-grams. `ngstore explain PATH --id ID` shows what counts today.",
        "Its n-grams were erased when the text changed.",
    ]


def test_a_pass_with_no_new_rows_prints_no_table(trained, table, db):
    arguments = "classify", table(TEXTS), "--save", "--new", "--db", db
    assert run(*arguments).out.split()[:4] == ["id", "label", "confidence", "others"]
    assert run(*arguments)[:2] == (0, "")
    assert run(*arguments, "--format", "csv").out.startswith("id,label,labels,")


def test_times_are_both_text_and_timestamps(trained, db):
    trained.classify("soup", save=True)
    on_postgres = db.startswith("postgres")
    month_ago = "now() - interval '30 days'" if on_postgres else "datetime('now', '-30 days')"
    [row] = trained.sql(
        f"select created_at, created_at_ts from predictions where created_at_ts > {month_ago} "
        "and created_at > '2020-10' and created_at like '2%Z' and substr(created_at, 11, 1) = 'T'"
    )
    time = row["created_at_ts"]
    if not on_postgres:
        time = datetime.fromisoformat(time).replace(tzinfo=UTC)
    assert time == datetime.fromisoformat(row["created_at"])
    if on_postgres:
        with pytest.raises(InputError, match="created_at_ts is its timestamp"):
            trained.sql(f"select * from predictions where created_at > {month_ago}")


def test_following_says_a_thing_once(trained, table, monkeypatch, caplog):
    trained.remove(["3"], missing_ok=True)
    versions = iter([TEXTS, TEXTS | {"4": "bread"}])
    monkeypatch.setattr("time.sleep", lambda _: table(next(versions)))
    with caplog.at_level(logging.INFO, "ngstore"):
        answers = trained.classify_files(table(TEXTS), save=True, new=True, follow=1)
        assert [next(answers)[1].id for _ in range(3)] == ["1", "2", "4"]
    assert trained.saved_answers("4")[0].labels == ["food"]
    assert caplog.text.count("ids were removed") == 1


def test_following_stops_even_if_cleaning_up_after_the_signal_fails():
    passes = []

    def one_pass():
        passes.append(len(passes))
        assert len(passes) <= 2
        if len(passes) == 2:
            try:
                raise SystemExit(143)
            finally:
                raise InputError("the connection is lost", code="unreachable")
        return []

    with pytest.raises(SystemExit, match="143"):
        list(routing._following(one_pass, 0))


@pytest.mark.slow
def test_following_survives_a_restart_of_postgres_and_ends_on_sigterm():
    require(postgres_server.binaries(), "Postgres")

    def run(statement):
        with psycopg.connect(url, autocommit=True) as connection:
            connection.execute(statement)

    with postgres_server.restartable("fsync=off") as (url, stopped):
        with Store(url) as store:
            store.train(synthetic(30), model="weighted")
        run("create table tickets as select 1 as id, 'garlic soup' as text")
        arguments = f"classify {url} --db {url} --table tickets --save --new --follow 0.05 --format jsonl"
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        with subprocess.Popen([*COMMAND, *arguments.split()], **pipes) as process:
            try:
                assert json.loads(process.stdout.readline())["label"] == "food"
                with stopped():
                    assert "A pass failed" in process.stderr.readline()
                run("insert into tickets values (2, 'a rocket')")
                assert json.loads(process.stdout.readline())["id"] == "2"
                process.send_signal(signal.SIGTERM)
                rest, said = process.communicate(timeout=60)
            finally:
                process.kill()
    assert (process.returncode, rest) == (0, "")
    assert "Traceback" not in said and postgres_server.PASSWORD not in said
