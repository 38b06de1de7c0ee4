"""A store's feature columns and time column: their counts, their times, and how they are remembered."""

from dataclasses import replace
from datetime import UTC, datetime

import pytest
from support.helpers import connected, contents, every_table, run, synthetic, with_metadata

from ngstore import Document, ReadOptions, Store
from ngstore.errors import InputError
from ngstore.storage import packed_counts

COLUMNS = ReadOptions(feature_columns=["who"], time_column="when")
DATED = ReadOptions(time_column="when")


def row(name, label="sky", **columns):
    return {"id": name, "text": f"text {name}", "label": label, **columns}


ROWS = [
    row("1", who="Ann", when="2024-01-01"),
    row("2", who="ann", when="2024-01-02"),
    row("3", "sea", who=["Ann", "Bob"], when=""),
    row("4", "sea", who="", when="2024-01-04"),
]
COUNTS = {("ann", "sky"): 2, ("ann", "sea"): 1, ("bob", "sea"): 1}
DAYS = {"1": "2024-01-01", "2": "2024-01-02", "4": "2024-01-04"}


def counts(store):
    rows = store.sql("select * from category_profiles where unit = 'column'")
    return {(x["ngram"], x["category"]): x["documents"] for x in rows}


def days(store):
    rows = store.sql('select id, "time" from _documents where "time" is not null')
    return {x["id"]: str(datetime.fromtimestamp(x["time"], UTC).date()) for x in rows}


def stamp(store):
    return store.sql("select stamp from _state")


def test_the_counts_follow_every_change(store):
    summary = store.train(ROWS, options=COLUMNS)
    assert summary.mapping_changes == ["feature columns: 'who'", "time: 'when'"]
    assert (counts(store), days(store)) == (COUNTS, DAYS)
    store.relabel({"1": "land"})
    store.train([row("2", "sea", who="Cy"), row("4", "sea", who="Bob")], yes=True)
    assert counts(store) == {("ann", "land"): 1, ("cy", "sea"): 1, ("ann", "sea"): 1, ("bob", "sea"): 2}
    store.merge_categories(["land"], "sea")
    store.remove("2")
    store.add_to_inbox([{"id": "5", "text": "waiting", "who": "Di", "when": "soon"}])
    assert counts(store) == {("ann", "sea"): 2, ("bob", "sea"): 2}
    store.relabel({"5": "sea"})
    assert counts(store)["di", "sea"] == 1
    assert (days(store), store.check()) == ({"1": "2024-01-01", "4": "2024-01-04"}, [])


def test_a_later_input_may_lack_the_columns(store):
    store.train(ROWS, options=COLUMNS)
    store.train([row("1"), row("2", when="2024-01-02"), row("5"), row("3", "sea", metadata={"other": 1})])
    assert (counts(store), days(store)) == (COUNTS, DAYS)


@pytest.mark.parametrize("again", ["all", "one", "a new row"])
def test_naming_columns_applies_to_the_stored_documents_and_can_be_undone(store, again):
    rows = [row(x["id"], x["label"], metadata={"Who": x["who"], "when": x["when"]}) for x in ROWS]
    store.train(rows)
    before, first_stamp = contents(store), stamp(store)
    options = ReadOptions(feature_columns=["metadata.who"], time_column="When")
    summary = store.train({"all": rows, "one": rows[:1], "a new row": [row("5")]}[again], options=options)
    assert (summary.revision, summary.changed, counts(store), days(store)) == (2, 0, COUNTS, DAYS)
    assert stamp(store) != first_stamp
    assert not store.train(rows, options=COLUMNS).revised

    store.undo(yes=True)
    assert (contents(store), days(store), store.info().mapping.feature_columns) == (before, {}, ())
    store.undo(yes=True)
    assert (counts(store), days(store), store.check()) == (COUNTS, DAYS, [])


def test_another_spelling_of_the_names_changes_nothing(store):
    store.train(ROWS, options=COLUMNS)
    assert not store.train(ROWS, options=ReadOptions(feature_columns="W-H-O", time_column="When")).revised


def test_new_names_replace_the_old_ones_and_forgetting_drops_them(store):
    rows = [x | {"city": "Rome"} for x in ROWS]
    store.train(rows, options=replace(COLUMNS, feature_columns=["who", "city"]))
    before = contents(store)
    for again in (rows, ROWS):
        summary = store.train(again, options=COLUMNS)
        assert summary.mapping_changes == [
            "kept columns: 'city'",
            "feature columns: 'who' (was 'who', 'city')",
        ]
        assert (summary.changed, counts(store)) == (0, COUNTS)
        store.undo()
        assert contents(store) == before
    store.train(ROWS, options=ReadOptions(forget_mapping=True))
    assert (counts(store), days(store), store.check()) == ({}, {}, [])
    assert store.document("1").metadata["who"] == "Ann"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (ReadOptions(feature_columns="woh"), "no column 'woh'.*'who', 'when'"),
        (ReadOptions(time_column="metadata.day"), "no column 'metadata.day'"),
        (ReadOptions(feature_columns="Label"), "no label column but 'label', which cannot also be a feature"),
        (ReadOptions(feature_columns="who", label_column="WHO"), "'who' holds the labels"),
        (ReadOptions(feature_columns="metadata.label"), "no column 'metadata.label'"),
        (ReadOptions(time_column="who"), "the time 'Ann' in the column 'who' cannot be read"),
    ],
)
def test_a_wrong_column_is_refused(store, options, message):
    store.train(ROWS)
    before = every_table(store)
    with pytest.raises(InputError, match=message):
        store.train(ROWS, options=options)
    assert every_table(store) == before


@pytest.mark.parametrize(
    ("change", "is_stale"), [({"who": "Cy"}, True), ({"when": "2025-01-01"}, True), ({"who": "ANN"}, False)]
)
def test_fits_are_dropped_if_a_value_or_a_time_changes(store, change, is_stale):
    rows = with_metadata(synthetic(45), who=lambda n: "Ann", when=lambda n: "2024-01-01")
    store.train(rows, options=COLUMNS)
    store.classify("goal")
    before = stamp(store)
    assert store.train([replace(rows[0], metadata=rows[0].metadata | change)]).changed == 1
    assert (stamp(store) != before, store.sql("select * from _cache") == []) == (is_stale, is_stale)


@pytest.mark.parametrize("erase", ["remove", "overwrite"])
def test_an_erased_value_is_nowhere(store, monkeypatch, erase):
    monkeypatch.setattr(packed_counts, "FEWEST_ROWS", 1)
    store.train(
        with_metadata(synthetic(45), who=lambda n: "zyxwv" if n == 0 else "ann", when=int), options=COLUMNS
    )
    store.classify(["goal", "soup"] * 500)
    assert "zyxwv" in every_table(store)
    if erase == "remove":
        store.remove("d0")
    else:
        store.train([replace(synthetic(1)[0], metadata={"who": "ann"})])
    assert ("zyxwv" in every_table(store), store.check()) == (False, [])


def test_exports_mirrors_and_copies_carry_the_columns(store, new_db):
    store.train([*ROWS, row("5", when="13/01/2024")], options=COLUMNS)
    store.copy(target := new_db())
    with Store(new_db()) as mirror, Store(target) as copy:
        mirror.train(store.export())
        for other in (mirror, copy):
            assert (other.info().mapping, counts(other), days(other)) == (
                store.info().mapping,
                COUNTS,
                days(store),
            )
        store.train(ROWS, options=ReadOptions(feature_columns="when"))
        mirror.train(store.export(), sync=True)
        assert (contents(mirror), mirror.check()) == (contents(store), [])


@pytest.mark.parametrize("name", ["id", "text", "labels"])
def test_a_feature_column_may_be_named_like_a_column_of_an_export_or_a_sheet(store, db, tmp_path, name):
    rows = [{"no": n, "body": "moon", "team": team, name: "x"} for n, team in enumerate(["sky", "sea"])]
    store.train(rows, options=ReadOptions("body", "team", "no", feature_columns=name))
    assert run("export", "--db", db, "--output", tmp_path / "all.csv").code == 0
    assert store.train(tmp_path / "all.csv").unchanged == store.train(store.export()).unchanged == 2
    (tmp_path / "sheet.csv").write_text("id,labels\n1,sky\n")
    assert run("relabel", "--db", db, "--file", tmp_path / "sheet.csv").code == 0
    assert counts(store) == {("x", "sky"): 2}


@pytest.mark.parametrize(
    "damage",
    [
        "update _counts set count = 9 where ngram = 'bob'",
        "update _documents set \"time\" = 5 where id = '3'",
        "delete from _schemes where unit = 'column'",
    ],
)
def test_check_finds_damage_and_repairs_it(store, db, damage):
    store.train(ROWS, options=COLUMNS)
    with connected(db) as connection:
        connection.execute(damage)
    assert store.check(repair=True)
    assert (counts(store), days(store), store.check()) == (COUNTS, DAYS, [])


def test_any_name_is_a_variant_and_belongs_to_no_model(store, db):
    name = 'Who\'s "it", 100% boundaries'
    store.train([row("1", **{name: "Ann Lee"}), row("2", "sea")], options=ReadOptions(feature_columns=name))
    store.add_model("profile:n=2")
    assert not any("column" in freed for freed in store.remove_model("stacked"))
    [found] = store.sql("select variant, n, ngram from category_profiles where unit = 'column'")
    assert found == {"variant": name, "n": 1, "ngram": "ann\\x20lee"}
    for command in ("info", "check", "profile sky", "profile sky --distinctive", "profile --document 1"):
        assert run(*command.split(), "--db", db).code == 0, command


def test_the_whole_column_settles_the_order_of_dates_and_the_store_remembers_it(store):
    summary = store.train([row("1", when="01/02/2024"), row("2", when="13/02/2024")], options=DATED)
    assert summary.mapping_changes == ["time: 'when'", "order of dates: 'day-first'"]
    store.train([row("3", when="03/04/2024")])
    assert days(store) == {"1": "2024-02-01", "2": "2024-02-13", "3": "2024-04-03"}
    with pytest.raises(InputError, match=r"is read day-first, but '02/13/2024' .* is month-first"):
        store.train([row("4", when="02/01/2024"), row("5", when="02/13/2024")])
    with pytest.raises(InputError, match=r"'13/02/2024' \(the stored document '2'\) is day-first"):
        store.train([row("4", when="")], options=ReadOptions(date_order="month-first"))
    store.train([row("2", when="02/13/2024")], options=ReadOptions(date_order="month-first"))
    assert days(store) == {"1": "2024-01-02", "2": "2024-02-13", "3": "2024-03-04"}


def test_an_order_that_is_not_settled_is_never_guessed(store):
    with pytest.raises(InputError, match=r"does not show whether the day or the month .* '01/02/2024'"):
        store.train([row("1", when="01/02/2024")], options=DATED)
    with pytest.raises(InputError, match="mixes two orders"):
        store.train([row("1", when="13/02/2024"), row("2", when="02/13/2024")], options=DATED)
    store.train([row("1", when="01/02/2024")], options=replace(DATED, date_order="month-first"))
    assert days(store) == {"1": "2024-01-02"}


def test_a_spreadsheets_numbers_of_days_are_not_mixed_with_dates(store):
    store.train([row("1", when=45292), row("2", when=45293)], options=DATED)
    with pytest.raises(InputError, match=r"both the number 45293 \(the stored document '2'\) and the date"):
        store.train([row("1", when="2024-01-01")])
    store.train([row("1", when="2024-01-01"), row("2", when="2024-01-02")])
    with pytest.raises(InputError, match="format its cells as dates"):
        store.train([row("3", when="45294")])


def test_an_undo_keeps_the_order_that_later_dates_rely_on(store):
    store.train([row("1", when="2024-01-01")], options=DATED)
    store.train([row("2", when="13/02/2024")])
    store.train([row("3", when="03/04/2024")])
    store.undo(2, yes=True)
    assert days(store) == {"1": "2024-01-01", "3": "2024-04-03"}


def test_a_stored_time_that_cannot_be_read_is_named_unless_the_input_mends_it(store):
    store.train([Document("moon", ("sky",), "1", {"when": "soon"})])
    with pytest.raises(InputError, match="the stored document '1': the time 'soon'"):
        store.train([row("2", when="2024-01-02")], options=DATED)
    store.train([Document("moon", ("sky",), "1", {"when": "2024-01-01"})], options=DATED)
    assert days(store) == {"1": "2024-01-01"}


def test_the_command_line_names_and_skips_a_row_with_a_bad_time(store, db, tmp_path):
    path = tmp_path / "tickets.csv"
    path.write_text("id;text;label;Who;When\n1;moon;sky;Ann;31.12.2024\n2;wave;sea;Bob;31.13.2024\n")
    command = "train", path, "--db", db, "--feature-column", "who", "--time-column", "when"
    assert "tickets.csv, line 3: the time '31.13.2024'" in run(*command).err
    assert run(*command, "--skip-bad").code == 0
    assert (counts(store), days(store)) == ({("ann", "sky"): 1}, {"1": "2024-12-31"})
    assert "feature columns: 'who'; time: 'when'" in run("info", "--db", db).out
