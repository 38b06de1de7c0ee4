"""Every kind of input gives a document the same feature values and the same time."""

import sqlite3
import time
from contextlib import closing
from datetime import UTC, date, datetime, timedelta, timezone

import numpy as np
import pandas as pd
import polars as pl
import pytest

from ngstore import ColumnMapping, Document, ReadOptions
from ngstore.core import times
from ngstore.core.features import features_of, values_in
from ngstore.core.metadata import plain
from ngstore.core.times import is_blank_time, time_of
from ngstore.errors import InputError
from ngstore.readers.inputs import Input
from ngstore.readers.options import LABELLED, TEST_SET, TEXTS

MAPPING = ColumnMapping(feature_columns=("sent by",), time_column="date")
DAY = datetime(2024, 12, 31, tzinfo=UTC).timestamp()
AFTERNOON = DAY + 15.25 * 3600


@pytest.mark.parametrize(
    ("values", "cells"),
    [
        (("café noir",), ["Café Noir", " CAFE\u0301\u00a0 noir\u00a0", "\ufeffcafé noir\n"]),
        (("503",), [503, 503.0, "503", "503.0", "503,00", np.int64(503), np.float32(503)]),
        (("0503",), ["0503"]),
        (("1,000",), ["1,000"]),
        (("1.5",), [1.5, "1.5"]),
        (("true",), [True, "TRUE", "true", np.True_]),
        (("istanbul",), ["İSTANBUL", "Istanbul"]),
        (("ann@x.org",), ["Ann <ann@x.org>", "ANN@x.org", '"Lee, Ann" <ann@x.org>', "Lee, Ann <ann@x.org>"]),
        (("a@x.org", "b@x.org"), ["B <b@x.org>, A <a@x.org>", "a@x.org; b@x.org"]),
        (("meet @ noon, or later",), ["Meet @ noon, or later"]),
        (("a", "b"), [["B", "a", "b", None], '["a", "b"]', "['b', 'a']", {"a", "b"}, np.array(["a", "b"])]),
        (("[urgent]",), ["[Urgent]"]),
        (("id=7", "name=ann"), [{"name": "Ann", "id": 7.0, "age": None}]),
        (("na",), ["NA"]),
        (("ab",), ["a\0b", "a\ud800b"]),
        ((), [None, "", " \u00a0", "NULL", "n/a", "#N/A", "\\N", "nan", "-", float("nan"), pd.NA, [], "[]"]),
    ],
)
def test_a_value_as_people_save_it_is_one_value(values, cells):
    assert [values_in(cell) for cell in cells] == [values] * len(cells)


def test_a_name_finds_its_key_loosely_or_by_a_path():
    metadata = {"Sent_By": "a", "user": {"Name": "b"}, "tags": [{"name": "c"}, {"name": "d"}], "x.y": "e"}
    names = ["sent by", "metadata.sent-by", "user.name", "tags.name", "x.y", "user.age", "other"]
    expected = [("a",), ("a",), ("b",), ("c", "d"), ("e",)]
    assert features_of(metadata, names) == dict(zip(names, expected, strict=False))


@pytest.fixture(params=["UTC", "America/New_York"])
def zone(request, monkeypatch):
    """Put the machine in a time zone."""
    with monkeypatch.context() as patch:
        patch.setenv("TZ", request.param)
        time.tzset()
        times._readings.cache_clear()
        yield
    time.tzset()


def test_times_in_every_form(zone):
    days = [date(2024, 12, 31), "2024-12-31", "20241231", 20241231, "31.12.2024", "31. 12. 2024.", "31.12.24"]
    days += ["2024/12/31", "31 December 2024", "31-Dec-24", "12/31/2024", "12-31-2024"]
    afternoons = [
        "2024-12-31T15:15:00Z",
        "2024-12-31 16:15:00+01:00",
        "2024-12-31 15:15:00 UTC",
        "2024-12-31 16:15:00 +0100",
        "20241231151500",
        "Tue, 31 Dec 2024 10:15:00 -0500 (Eastern Standard Time)",
        "Tue, 31 Dec 2024 10:15:00 EST",
        "Tue Dec 31 2024 16:15:00 GMT+0100 (CET)",
        "Dec 31, 2024 3:15\u202fPM",
        "31/Dec/24 3:15 PM",
        "12/31/2024 3:15 PM",
        "12/31/24, 15:15",
        "31.12.2024 15:15",
        "31.12.2024 15.15",
        "Tue, 31 Dec 24 16:15:00 +0100 CET",
        datetime(2024, 12, 31, 15, 15),
        datetime(2024, 12, 31, 18, 15, tzinfo=timezone(timedelta(hours=3))),
        pd.Timestamp("2024-12-31 15:15"),
        np.datetime64("2024-12-31T15:15", "ns"),
        *(AFTERNOON, int(AFTERNOON), str(int(AFTERNOON)), AFTERNOON * 1000, int(AFTERNOON) * 10**9),
    ]
    for expected, values in ((DAY, days), (AFTERNOON, afternoons)):
        assert [x for x in values if time_of(plain(x), "month-first") != expected] == []


def test_an_order_applies_to_slashes_and_dashes_and_is_never_swapped():
    february, january = (datetime(2024, *x, tzinfo=UTC).timestamp() for x in ((2, 1), (1, 2)))
    orders = "day-first", "month-first", None
    assert [time_of("01/02/2024", order) for order in orders] == [february, january, None]
    assert [time_of("31/12/2024", order) for order in orders] == [DAY, None, None]
    assert [time_of("01.02.2024", order) for order in orders] == [february] * 3


def test_what_is_no_time():
    values = ["soon", "May", "31 Dec", "15:30", "2024-13-01", "12.31.2024", "24-12-31", "30/02/2024", True]
    values += ["01 02 2024", "1/2", "9" * 50, [1], "2024-12-31 25:00", "Dec 31 2024 10:00 +9999"]
    assert [x for x in values if time_of(x, "day-first") is not None or is_blank_time(x)] == []
    assert all(map(is_blank_time, [None, "", " ", "NULL", "NaT", "NA", "0000-00-00 00:00:00"]))


def read(given, needs=TEXTS, options=None, mapping=MAPPING):
    return [(x.features, x.time) for x in Input(given, options, needs, mapping)]


@pytest.mark.parametrize("needs", [TEXTS, LABELLED, TEST_SET])
def test_every_kind_of_input(tmp_path, needs):
    row = {"text": "hello", "label": "a", "Sent_By": "Ann", "DATE": datetime(2024, 12, 31, 15, 15)}
    frame = pd.DataFrame([row])
    frame.to_csv(tmp_path / "a.csv")
    frame.to_excel(tmp_path / "a.xlsx", index=False)
    frame.to_parquet(tmp_path / "a.parquet")
    frame.to_json(tmp_path / "a.jsonl", orient="records", lines=True, date_format="iso")
    frame.rename(columns={"Sent_By": "metadata.sent_by"}).to_csv(tmp_path / "flat.csv")
    with closing(sqlite3.connect(tmp_path / "tickets.sqlite")) as connection:
        frame.to_sql("tickets", connection)
    metadata = {"sent-by": "ann", "date": row["DATE"]}
    inputs = [*tmp_path.glob("*.[cxpj]*"), frame, frame.set_index("DATE"), pl.DataFrame([row]), row]
    inputs += [
        {"text": "hello", "label": "a", "metadata": metadata},
        Document("hello", ("a",), None, metadata),
    ]
    expected = [({"sent by": ("ann",)}, AFTERNOON)]
    assert [read(given, needs) for given in inputs] == [expected] * 11
    assert read(tmp_path / "tickets.sqlite", needs, ReadOptions(table="tickets")) == expected


def test_mail_headers(tmp_path):
    path = tmp_path / "a.eml"
    path.write_text("From: Ann <Ann@x.org>\nList-Id: dev\nDate: Tue, 31 Dec 2024 15:15:00 +0000\n\nhello")
    mapping = ColumnMapping(feature_columns=("from", "list_id"), time_column="Date")
    assert read(path, mapping=mapping) == [({"from": ("ann@x.org",), "list_id": ("dev",)}, AFTERNOON)]


def test_only_a_row_that_is_to_be_learnt_needs_a_readable_time():
    rows = [{"text": "hello", "label": "a", "date": "soon"}, {"text": "hello", "label": "a", "date": b"\xff"}]
    assert read(rows) == read(rows, TEST_SET) == [({}, None)] * 2
    assert read([{"text": "hello", "label": "", "date": "soon"}], LABELLED) == []
    with pytest.raises(InputError, match="document 1: the time 'soon' in the column 'date' cannot be read"):
        read(rows, LABELLED)


def test_a_test_set_is_read_in_the_order_that_it_shows(caplog):
    rows = [{"text": "hello", "label": "a", "date": day} for day in ("01/12/2024", "31/12/2024")]
    assert read(rows, TEST_SET) == [({}, DAY - 30 * 86_400), ({}, DAY)]
    with caplog.at_level("INFO"):
        assert read(rows[:1], TEST_SET) == [({}, None)]
    assert "Took 1 of the test rows as having no time" in caplog.text


def test_a_feature_column_takes_no_other_role():
    row = {"text": "hello", "message": "m", "subject": "s", "label": "a", "category": "c", "id": "7"}
    options = ReadOptions(feature_columns=["message", "subject", "category", "id"])
    [document] = Input([row], options, LABELLED)
    assert (document.text, document.labels, document.id, len(document.features)) == ("hello", ("a",), None, 4)


def test_a_text_to_answer_is_read_with_the_columns_that_the_model_has():
    rows = [{"text": "hello", "sent by": "Ann", "city": "Rome"}]
    assert read(rows, options=ReadOptions(feature_columns="SENT_BY")) == [({"sent by": ("ann",)}, None)]
    with pytest.raises(InputError, match="the model has learnt no feature column 'city'"):
        read(rows, options=ReadOptions(feature_columns="city"))
