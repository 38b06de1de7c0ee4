"""Less common layouts are read correctly, and damaged or unsupported inputs get a clear error."""

import io
import json
import tarfile
import zipfile
from dataclasses import dataclass

import pytest

from ngstore import Reader, ReadOptions, Store
from ngstore.errors import InputError

CHAT = [
    {
        "role": "user",
        "content": [{"type": "text", "text": "a refund"}, {"type": "image_url"}, {"text": "please"}],
    },
    {"role": "assistant", "content": "billing"},
]


@pytest.mark.parametrize(
    ("row", "text"),
    [
        pytest.param({"id": 7, "data": "a refund", "label": ["billing"]}, "a refund", id="older doccano"),
        pytest.param(["a refund", {"cats": {"billing": 1, "shipping": 0}}], "a refund", id="spaCy pair"),
        pytest.param({"messages": CHAT}, "a refund\nplease", id="chat with content parts"),
    ],
)
def test_a_tools_layout_gives_its_text_and_label(read_rows, row, text):
    [(_, *found)] = read_rows("rows.jsonl", json.dumps(row) + "\n")
    assert found == [text, "billing"]


def test_a_dataclass_is_read_by_the_names_of_its_fields():
    @dataclass
    class Ticket:
        label: str
        id: str
        text: str

    with Store() as store:
        store.train([Ticket("billing", "t1", "a refund")])
        [row] = store.export()
    assert (row["id"], row["text"], row["labels"]) == ("t1", "a refund", ["billing"])


@pytest.mark.parametrize(
    ("item", "options", "problem"),
    [
        (7, {}, "Document"),
        ({"text": b"a refund", "label": "billing"}, {}, "bytes"),
        (("t1", "a refund", "billing"), {"columns": ("text", "label")}, "3 values"),
    ],
)
def test_an_object_that_is_no_document_is_refused(item, options, problem):
    with Store() as store, pytest.raises(InputError, match=problem):
        store.train([item], options=ReadOptions(**options))


@pytest.mark.parametrize(
    ("options", "parameter"),
    [
        ({"input_format": "wordperfect"}, "input_format"),
        ({"label_column": "label", "level_columns": ("a", "b")}, "level_columns"),
        ({"label_from_name": "(unclosed"}, "label_from_name"),
        ({"label_names": "absent-names.txt"}, "label_names"),
    ],
)
def test_a_wrong_reading_option_is_named(read_rows, options, parameter):
    with pytest.raises(InputError) as refused:
        read_rows("rows.csv", "text,label\na refund,billing\n", **options)
    assert refused.value.parameter == parameter


def test_a_number_with_too_many_digits_is_refused(read_rows):
    with pytest.raises(InputError, match="digits"):
        read_rows("rows.jsonl", '{"text": "a refund", "label": "billing", "n": ' + "9" * 5000 + "}\n")


def test_a_damaged_workbook_is_refused(read_rows):
    with pytest.raises(InputError, match="workbook"):
        read_rows("rows.xls", b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(600))


def test_a_zip_archive_with_a_password_is_refused(read_rows):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        archive.writestr("billing/a.txt", "a refund")
        archive.getinfo("billing/a.txt").flag_bits |= 1  # This bit marks a member as encrypted.
    with pytest.raises(InputError, match="protected by a password"):
        read_rows("texts.zip", packed.getvalue())


def test_a_hard_link_in_a_tar_archive_is_refused(tmp_path):
    (tmp_path / "a.txt").write_text("a refund")
    (tmp_path / "b.txt").hardlink_to(tmp_path / "a.txt")
    with tarfile.open(tmp_path / "texts.tar", "w") as archive:
        for name in ("a.txt", "b.txt"):
            archive.add(tmp_path / name, f"billing/{name}")
    with pytest.raises(InputError, match="hard link"):
        list(Reader([tmp_path / "texts.tar"]))
