import json

import pytest

from ngstore.errors import InputError
from ngstore.readers import streams
from ngstore.readers.options import LABELLED, TEXTS

ROWS = [{"id": n, "text": f'é "{n}" \u2028😀', "label": True, "x": [None, -1.5e10]} for n in range(3000)]


@pytest.mark.parametrize("name", ["t.json", "t.jsonl", "t"])
@pytest.mark.parametrize(
    "content",
    [
        json.dumps(ROWS),
        json.dumps(ROWS, indent=2, ensure_ascii=False),
        json.dumps({"count": 3000, "rows": ROWS}, indent=1),
        "\n\n".join(json.dumps(row, ensure_ascii=False) for row in ROWS),
        "\n".join(json.dumps(row, indent=1) for row in ROWS),
    ],
    ids=["array", "indented", "wrapped", "lines", "indented objects"],
)
@pytest.mark.slow
def test_layouts_read_alike_wherever_the_chunks_end(read_rows, monkeypatch, name, content):
    monkeypatch.setattr(streams, "CHUNK_BYTES", 37)
    assert read_rows(name, content) == [(str(row["id"]), row["text"], "true") for row in ROWS]


def test_numbers_become_plain_text(read_rows):
    content = '{"id": 3.0, "text": 12, "labels": [1, 2.5]}\n{"id": NaN, "text": "x", "label": 0}'
    assert read_rows("t.jsonl", content) == [("3", "12", "1", "2.5"), (None, "x", "0")]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('{"text": "a",}', "not valid JSON"),
        ("[1]", "JSON object"),
        ('{"text": {}, "label": "a"}', "text is an object"),
        ('{"text": "\\ud83d", "label": "a"}', "half of a character"),
        (json.dumps({"text": "a", "label": "x" * 501}), "limit of 500"),
        ("[" * 100_000, "nested too deeply"),
    ],
    ids=lambda value: value[:20],
)
def test_bad_line_is_named_and_can_be_skipped(read_rows, line, cause):
    good = '{"text": "a", "label": "b"}\n'
    with pytest.raises(InputError, match=f"t.jsonl, line 2: .*{cause}"):
        read_rows("t.jsonl", f"{good}{line}\n{good}")
    assert len(read_rows("t.jsonl", f"{good}{line}\n{good}", skip_bad=True)) == 2


@pytest.mark.parametrize("end", ["", ",", ', {"text": "a', " 7]"])
def test_broken_array_names_its_line(read_rows, end):
    with pytest.raises(InputError, match="line 2: not valid JSON"):
        read_rows("t.json", '[\n{"text": "a", "label": "b"}' + end)


@pytest.mark.parametrize("needs", [LABELLED, TEXTS])
def test_key_that_no_row_has_is_an_error(read_rows, needs):
    with pytest.raises(InputError, match=r"'tweet', 'label'.*text_columns"):
        read_rows("t.jsonl", '{"tweet": "a", "label": "b"}\n', needs)


def test_fasttext_labels_anywhere_in_the_line(read_rows):
    content = "__label__a __label__b one\ntwo __label__c\n\n\x1b[32m__label__d x__label__y\n"
    expected = [(None, "one", "a", "b"), (None, "two", "c"), (None, "x__label__y", "d")]
    assert read_rows("t.train", content) == expected


@pytest.mark.parametrize("chunk", [5, 1000])
def test_an_array_as_python_writes_it(reader_of, monkeypatch, chunk):
    monkeypatch.setattr(streams, "CHUNK_BYTES", chunk)
    rows = [
        {"id": 2**70, "text": 'say "NaN"\\', "label": "a", "x": float("nan")},
        {"text": "b", "label": float("nan")},
    ]
    reader = reader_of("t.json", json.dumps(rows).replace("say ", "say\t"))
    assert [(d.id, d.text) for d in reader] == [(str(2**70), 'say\t"NaN"\\')]
    assert reader.report.unlabelled == 1


def test_a_bad_element_of_an_array_costs_only_its_row(reader_of):
    content = b'[{"text": "\\ud83d!", "label": "a"},\n{"text": "\xff", "label": "a"},'
    content += b'\n{"text": "fine", "label": "a"}]'
    reader = reader_of("t.json", content, encoding="utf-8", skip_bad=True)
    assert [d.text for d in reader] == ["fine"]
    assert [
        "line 1: the text holds half" in reader.report.skipped[0],
        "line 2: some bytes" in reader.report.skipped[1],
    ] == [True] * 2
