import os
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from ngstore.core.documents import digest
from ngstore.errors import InputError
from ngstore.readers.files import Reader
from ngstore.readers.options import TEXTS, ReadOptions

PNG = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + bytes(20)


def folder(root, files):
    for name, content in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(content)
    return root.resolve()


def test_folder_ids_labels_and_files_left_out(tmp_path):
    files = {"a/x/1.txt": b"one", "a/empty": b"", "README": b"hi", "a/Thumbs.db": PNG, ".git/a/b": PNG}
    root = folder(tmp_path / "mail", files)
    (root / "a" / "loop").symlink_to(root)
    reader = Reader([root])
    (document,) = reader
    assert document.id == document.path == f"mail-{digest(str(root))[:6]}/a/x/1.txt"
    assert (document.labels, [document.source]) == (("a",), reader.sources)
    assert (reader.report.unlabelled, reader.report.empty, reader.report.label_columns) == (1, 1, set())
    assert [d.text for d in Reader([root], needs=TEXTS)] == ["hi", "", "one"]


@pytest.mark.parametrize("content", [PNG, b"\0\1\2\3" * 10, b"%PDF-1.4\n1 0 obj\n"])
def test_binary_file_is_bad_input(tmp_path, content):
    root = folder(tmp_path, {"a/1.txt": b"one", "a/scan": content})
    with pytest.raises(InputError, match="scan: it is a binary file"):
        list(Reader([root]))
    assert len(list(Reader([root], ReadOptions(skip_bad=True)))) == 1


def test_folder_of_news_items(tmp_path):
    files = {"1.xml": b"<n><id>1</id><topic>t</topic><text>x</text></n>", "a/2.xml": b"<text>y</text>"}
    documents = Reader([folder(tmp_path, files)])
    assert [(d.id, d.text, *d.labels) for d in documents] == [("1", "x", "t"), (None, "y", "a")]


def test_folder_without_categories(tmp_path):
    root = folder(tmp_path, {"t.csv": b"text,label\nhi,a\n"})
    with pytest.raises(InputError, match="subfolder"):
        list(Reader([root]))
    assert [d.text for d in Reader([root], ReadOptions(input_format="csv"))] == ["hi"]


def test_missing_path_is_refused_before_reading(tmp_path):
    with pytest.raises(InputError, match="no such file"):
        Reader([tmp_path / "absent.csv"])


@pytest.mark.parametrize(
    "exchanges",
    [
        [("[urgent] hello, message\n", "[urgent] hello, message"), ("\n", ""), ("çay\r\n", "çay")],
        [('{"text": "çay"}\n', "çay"), ('{"text": ""}\n', "")],
        [("id,text\n1,one\n", "one"), ('2,"ç\nay"\n', "ç\nay")],
    ],
    ids=["lines", "jsonl", "csv"],
)
def test_pipe_is_answered_line_by_line(monkeypatch, exchanges):
    read_end, write_end = os.pipe()
    with open(read_end) as stdin, ThreadPoolExecutor(1) as pool, open(write_end, "wb", 0) as pipe:
        monkeypatch.setattr(sys, "stdin", stdin)
        reader = Reader(["-"], needs=TEXTS)
        assert (reader.live, reader.sources) == (True, ["stdin"])
        documents = iter(reader)
        for sent, text in exchanges:
            pipe.write(sent.encode())
            assert pool.submit(next, documents).result(timeout=20).text == text
