"""Parquet as pandas, Spark and Hugging Face write it, and the same tables in a program."""

import shutil

import datasets
import duckdb
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from support.helpers import labels, run, spawn
from support.limits import limit_resources

from ngstore import Document, NgstoreError, Reader, ReadOptions
from ngstore.core.documents import id_for

TEXTS = ["a refund please", "where is my parcel", "wrong password"]
LABELS = ["billing", "shipping/late", "login"]


def read(path, **options):
    return sorted((x.text, *x.labels) for x in Reader([path], ReadOptions(**options)))


@pytest.mark.parametrize(
    "odd",
    [
        pa.array([2**31 - 1, 0], pa.date32()),
        pa.array([3_000_000, 0], pa.date32()),
        pa.array([2**63 - 1, 0], pa.timestamp("us", "UTC")),
        pa.array([2**63 - 1, 0], pa.duration("ms")),
        pa.array([[2**31 - 1], [0]], pa.list_(pa.date32())),
        pa.array([b"caf\xe9", b"fine"]).view(pa.string()),
    ],
    ids=lambda array: str(array.type),
)
def test_an_odd_value_matters_only_where_it_is_used(tmp_path, odd):
    table = pa.table({"text": ["x", "y"], "label": ["a", "b"], "odd": odd})
    pq.write_table(table, path := tmp_path / "t.parquet")
    assert read(path) == [("x", "a"), ("y", "b")]
    with pytest.raises(NgstoreError, match="row 1: the value in the column 'odd' cannot be read"):
        read(path, keep_columns="odd")
    assert read(path, keep_columns="odd", skip_bad=True) == [("y", "b")]


def test_an_odd_value_in_a_programs_table(store):
    table = pa.table({"text": ["x"], "label": ["a"], "due": pa.array([2**31 - 1], pa.date32())})
    summaries = [store.train(given) for given in (table, pl.from_arrow(table), datasets.Dataset(table))]
    assert [(x.added, x.unchanged) for x in summaries] == [(1, 0), (0, 1), (0, 1)]


def test_an_id_that_pandas_keeps_in_the_footer(tmp_path):
    path, frame = tmp_path / "t.parquet", pd.DataFrame({"text": TEXTS, "label": LABELS})

    def ids(**options):
        return [document.id for document in Reader([path], ReadOptions(**options))]

    frame.to_parquet(path)
    assert ids() == [None] * 3
    frame.set_axis(pd.RangeIndex(30, 0, -10, name="ticket")).to_parquet(path, row_group_size=2)
    assert pq.read_schema(path).names == ["text", "label"]
    assert ids(id_column="ticket") == ["30", "20", "10"]
    frame.rename_axis("id").to_parquet(path)
    assert ids() == ["0", "1", "2"]
    pq.write_table(pq.read_table(path).slice(1), path)  # the footer still describes three rows
    assert ids() == [None] * 2


def test_removals_and_corrections_outlast_the_ids_from_a_footer(store, tmp_path):
    path, frame = tmp_path / "t.parquet", pd.DataFrame({"text": TEXTS, "label": LABELS})
    frame.to_parquet(path)
    store.train(path)
    store.remove([id_for(TEXTS[0])])
    store.relabel({id_for(TEXTS[1]): "lost"})
    frame.set_axis(pd.RangeIndex(7, 10, name="id")).to_parquet(path)
    for _ in range(2):
        assert store.train(path, sync=True, yes=True).kept_out == 1
        assert labels(store) == {"8": ["lost"], "9": ["login"]}


@pytest.mark.parametrize("options", [{}, {"input_format": "parquet"}])
def test_a_spark_folder_is_one_table(tmp_path, options):
    (folder := tmp_path / "out" / "_temporary").mkdir(parents=True)
    for number, name in enumerate(["part-00000.snappy", "part-00001.snappy", "_temporary/part-00002"]):
        table = pa.table({"text": [TEXTS[number]], "label": [LABELS[number]]})
        pq.write_table(table, folder.parent / f"{name}.parquet")
    for name in ("_SUCCESS", "._SUCCESS.crc", "_committed_123", "_common_metadata", "README.md"):
        (folder.parent / name).write_text("")
    archive = shutil.make_archive(tmp_path / "out", "zip", tmp_path, "out")
    for given in (folder.parent, archive):
        assert read(given, **options) == list(zip(TEXTS[:2], LABELS[:2], strict=True))


@pytest.mark.parametrize("kind", ["parquet", "csv", "json"])
def test_hive_partitions_are_columns(tmp_path, kind):
    rows = pa.table({"text": [*TEXTS, "unsorted"], "label": [*LABELS, None], "year": [2025, 2026] * 2})
    folder = tmp_path / "out"
    with duckdb.connect() as connection:
        connection.register("tickets", rows)
        connection.execute(f"copy tickets to '{folder}' (format {kind}, partition_by (year, label))")
    (folder / "year=2025" / "label=billing" / f"part-9.{kind}").touch()
    assert read(folder) == sorted(zip(TEXTS, LABELS, strict=True))
    kept = {x.text: x.metadata for x in Reader([folder], ReadOptions(keep_columns="year"))}
    assert kept[TEXTS[1]] == {"year": "2026"}


def test_removals_and_corrections_outlast_the_name_of_a_partition(store, tmp_path):
    """Earlier releases named the category after the whole folder."""
    folder = tmp_path / "out"
    pq.write_to_dataset(pa.table({"text": TEXTS, "label": ["billing"] * 3}), folder, ["label"])
    store.train([Document(text, ("label=billing",), source=str(folder)) for text in TEXTS])
    store.remove([id_for(TEXTS[0])])
    store.relabel({id_for(TEXTS[1]): "lost"})
    store.train(folder, sync=True, yes=True)
    assert labels(store) == {id_for(TEXTS[1]): ["lost"], id_for(TEXTS[2]): ["billing"]}


def test_other_folders_are_not_one_table(tmp_path):
    table = pa.table({"text": ["x"], "label": ["a"]})
    for name in ("splits/train.parquet", "splits/test.parquet", "delta/part-0.parquet"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        pq.write_table(table, tmp_path / name)
    for name in ("delta/_delta_log/0.json", "texts/n=1/note.txt"):
        (tmp_path / name).parent.mkdir(parents=True)
        (tmp_path / name).write_text("x")
    assert "no file is in a category's subfolder" in run("train", tmp_path / "splits").err
    assert "Delta Lake" in run("train", tmp_path / "delta", "--input-format", "parquet").err
    assert read(tmp_path / "texts") == [("x", "n=1")]


def test_a_hugging_face_dataset_has_the_labels_of_its_file(store, tmp_path):
    dataset = datasets.Dataset.from_dict({"text": [*TEXTS, "withheld"], "label": [0, 1, 2, -1]})
    dataset = dataset.cast_column("label", datasets.ClassLabel(names=LABELS))
    dataset.to_parquet(path := tmp_path / "train.parquet")
    store.train(path)
    assert store.evaluate(dataset).accuracy == 1
    damaged_images = [{"bytes": b"no image", "path": None}] * 4
    for given in (
        dataset.shuffle(seed=0),
        dataset.to_iterable_dataset(),
        dataset.with_format("numpy"),
        dataset.add_column("body", TEXTS + TEXTS[:1]).with_format(columns=["text", "label"]),
        dataset.rename_column("text", "q").with_transform(lambda x: {"text": x["q"], "label": x["label"]}),
        dataset.add_column("image", damaged_images).cast_column("image", datasets.Image()),
        pq.read_table(path),
    ):
        assert store.train(given).unchanged == 3

    several = datasets.Dataset.from_dict({"id": ["both"], "text": ["x"], "labels": [[0, 2]]})
    store.train(several.cast_column("labels", datasets.List(datasets.ClassLabel(names=LABELS))), yes=True)
    assert labels(store)["both"] == ["billing", "login"]


def test_corrections_outlast_the_numbers_of_a_dataset(store):
    numbered = datasets.Dataset.from_dict({"id": [1, 2, 3], "text": TEXTS, "label": [0, 1, 2]})
    store.train(numbered)
    store.relabel({"2": "lost"})
    store.train(numbered.cast_column("label", datasets.ClassLabel(names=LABELS)), yes=True)
    assert labels(store) == {"1": ["billing"], "2": ["lost"], "3": ["login"]}


def _repeated(value, times=1_000):
    return pa.DictionaryArray.from_arrays(pa.array([0] * times, pa.int32()), value)


LONG_TEXT = pa.array(["x" * 5_000_000])
LARGE_COLUMNS = {
    "dictionary": lambda: (_repeated(LONG_TEXT), {"store_schema": False}),
    "categorical": lambda: (_repeated(LONG_TEXT), {}),
    "one list": lambda: (pa.ListArray.from_arrays([0, 1_000], _repeated(LONG_TEXT)), {"store_schema": False}),
    "struct": lambda: (pa.StructArray.from_arrays([_repeated(LONG_TEXT)], ["a"]), {"store_schema": False}),
    "fixed width": lambda: (pa.chunked_array([LONG_TEXT.cast(pa.binary(5_000_000))] * 500), {}),
    "shared prefixes": lambda: (
        pa.chunked_array([LONG_TEXT] * 500),
        {"use_dictionary": False, "column_encoding": {"text": "DELTA_BYTE_ARRAY"}, "data_page_size": 1 << 30},
    ),
}


@pytest.mark.slow
@pytest.mark.parametrize("kind", LARGE_COLUMNS)
def test_a_small_file_that_holds_gigabytes_is_refused(tmp_path, kind):
    column, settings = LARGE_COLUMNS[kind]()
    table, path = pa.table({"text": column, "label": ["a"] * len(column)}), tmp_path / "t.parquet"
    pq.write_table(table, path, compression="zstd", write_statistics=False, **settings)
    assert path.stat().st_size < 200_000
    failed = spawn(
        "train", path, "--text-column", "text.a" if kind == "struct" else "text", preexec_fn=limit_resources
    )
    assert (failed.code, "more than 200 times its size" in failed.err) == (1, True), failed.err


@pytest.mark.slow
def test_many_lists_of_repeated_labels_are_read(tmp_path):
    names = [f"label {number}" for number in range(50)]
    columns = {"text": list(map(str, range(20_000))), "labels": [names[n % 50 :][:3] for n in range(20_000)]}
    pq.write_table(pa.table(columns), path := tmp_path / "t.parquet")
    documents = list(Reader([path]))
    assert (len(documents), documents[1].labels) == (20_000, tuple(names[1:4]))
