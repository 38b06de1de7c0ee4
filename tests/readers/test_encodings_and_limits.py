import gzip
import json
import subprocess
import sys
import tracemalloc
import unicodedata

import pytest

from ngstore.errors import InputError
from ngstore.readers import decoding
from ngstore.readers.options import TEXTS

TURKISH = "Siparişim hâlâ gelmedi, kargo şirketi yanıt vermiyor. Lütfen ödediğim ücreti iade ediniz."
RUSSIAN = "Мой заказ до сих пор не пришёл, и служба доставки не отвечает. Пожалуйста, верните деньги."
FRENCH = "Où est ma commande ? Elle devait être livrée hier, et j’ai déjà payé 20 € de frais."
CHINESE = "我的订单到现在还没有送到，快递公司也没有回复。请把我支付的费用退还给我。"
TEMPLATES = {
    "t.csv": 'text,label\n"{}",a\n',
    "t.jsonl": '{{"text": "{}", "label": "a"}}\n',
    "t.xml": "<item><topic>a</topic><text>{}</text></item>\n",
    "t.txt": "__label__a {}\n",
}


@pytest.mark.parametrize("name", TEMPLATES)
@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (TURKISH, "utf-8"),
        (TURKISH, "utf-8-sig"),
        (TURKISH, "utf-16"),
        (RUSSIAN, "utf-16-le"),
        ("Only plain English here", "utf-16-be"),
        (TURKISH, "cp1254"),
        (RUSSIAN, "cp1251"),
        (FRENCH, "cp1252"),
        (CHINESE, "gbk"),
    ],
    ids=lambda value: value[:9],
)
def test_encoding_is_found_and_reported(reader_of, name, text, encoding):
    reader = reader_of(name, TEMPLATES[name].format(text).encode(encoding))
    assert [(d.text, d.labels) for d in reader] == [(text, ("a",))]
    assert bool(reader.report.encodings) == (not encoding.startswith("utf-8"))


@pytest.mark.parametrize("encoding", ["utf-8", "cp1254"])
def test_file_that_is_ascii_for_megabytes(read_rows, encoding):
    content = "text,label\n" + f"{'plain words ' * 100},a\n" * 2500 + f'"{TURKISH}",b\n' * 3
    assert read_rows("t.csv", content.encode(encoding))[-1] == (None, TURKISH, "b")


def test_decomposed_text_is_composed(read_rows):
    assert read_rows("t.csv", unicodedata.normalize("NFD", "text,label\nçay,ü\n")) == [(None, "çay", "ü")]


def test_encoding_option(read_rows):
    content = b"text,label\n\xfd,a\nfine,b\n"
    assert read_rows("t.csv", content, encoding="cp1254")[0][1] == "ı"
    assert read_rows("t.csv", content, encoding="utf-8", skip_bad=True) == [(None, "fine", "b")]
    with pytest.raises(InputError, match=r"line 2: .*`encoding`"):
        read_rows("t.csv", content, encoding="utf-8")
    with pytest.raises(InputError, match="not a known text encoding"):
        read_rows("t.csv", content, encoding="base64")


def test_joined_and_damaged_gzip_files(read_rows):
    packed = gzip.compress(b"__label__a one\n")
    assert len(read_rows("t.gz", packed * 2)) == 2
    with pytest.raises(InputError, match="cut short"):
        read_rows("t.gz", packed[:-5])
    with pytest.raises(InputError, match="damaged"):
        read_rows("t.gz", packed[:-8] + bytes(8))


def test_gzip_bomb_is_refused_before_its_first_row(reader_of):
    bomb = gzip.compress(b"a\n" * 5_000_000) * 1000
    with pytest.raises(InputError, match="unpacks to more than"):
        next(iter(reader_of("t.gz", bomb, TEXTS, input_format="lines")))


def test_endless_line_is_refused(read_rows, monkeypatch):
    monkeypatch.setattr(decoding, "MAX_ROW_LENGTH", 1000)
    with pytest.raises(InputError, match="line 2: the row is longer than the limit"):
        read_rows("t.csv", "text,label\n" + "a" * 2000)


@pytest.mark.parametrize("name", ["t.csv", "t.jsonl", "t.json", "t.xml"])
def test_memory_does_not_grow_with_the_file(reader_of, name):
    text = "word " * 2000
    content = {
        "t.csv": "text,label\n" + f"{text},a\n" * 1500,
        "t.json": json.dumps([{"text": text, "label": "a"}] * 1500),
    }.get(name) or TEMPLATES[name].format(text) * 1500
    reader = reader_of(name, content)
    tracemalloc.start()
    try:
        assert sum(1 for _ in reader) == 1500
        assert tracemalloc.get_traced_memory()[1] < len(content) / 3
    finally:
        tracemalloc.stop()


def test_ascii_file_loads_no_heavy_library():
    script = (
        "import sys; from ngstore.readers.files import Reader; print(len(list(Reader(['-']))), "
        "sys.modules.keys() & {'chardet', 'pyarrow', 'selectolax', 'sqlalchemy', 'email.policy'})"
    )
    result = subprocess.run([sys.executable, "-c", script], input=b"text,label\na,b\n", capture_output=True)
    assert result.stdout.strip() == b"1 set()"
