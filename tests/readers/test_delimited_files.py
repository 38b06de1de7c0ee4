import csv
import io
import json

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from ngstore.core.documents import clean_text
from ngstore.errors import InputError
from ngstore.readers.formulas import guard, unguard
from ngstore.readers.options import TEXTS

CLEAN = "id,text,label\n007,one two,a\n2,three,b\n"
ROWS = [("007", "one two", "a"), ("2", "three", "b")]
SAVED_FORMS = {
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "no final newline": CLEAN.strip(),
    "spaces after commas": CLEAN.replace(",", ", "),
    "title": "Tickets, March\n\n" + CLEAN,
    "title that names a column": "Message,,\n,,\n" + CLEAN,
    "title with an open quote": '"Tickets\n' + CLEAN,
    "sep line": "sep=;\n" + CLEAN.replace(",", ";"),
    "empty rows": "\n" + CLEAN.replace("a\n", "a\n,,\n\n") + ",,\n",
    "trailing delimiters": CLEAN.replace("\n", ",,\n"),
    "header spelling": CLEAN.replace("id,text,label", " ID ,Message,CATEGORY "),
    "header with a line break": CLEAN.replace("label", 'label,"Customer\nname"'),
    "line break before the names": CLEAN.replace("\n", "\n,").replace("id,", '"Customer\nname",id,'),
    "repeated header": CLEAN.replace("a\n", "a\n\ufeffid,text,label\n"),
    "padded label": CLEAN.replace(",a", ", a\xa0"),
}


@pytest.mark.parametrize("form", SAVED_FORMS)
def test_saved_form_reads_like_the_clean_file(reader_of, form):
    reader = reader_of("t.csv", SAVED_FORMS[form])
    assert [(d.id, d.text, *d.labels) for d in reader] == ROWS
    assert (reader.report.unlabelled, reader.report.empty) == (0, 0)


def test_quoted_line_breaks_and_long_cells_keep_line_numbers(reader_of):
    first, second = reader_of("t.csv", f'text,label\n"a\r\n\r\nb",x\n{"w " * 200_000},"y, z"\n')
    assert (first.text, len(second.text), second.labels) == ("a\n\nb", 400_000, ("y, z",))
    assert second.place.endswith("t.csv, line 5")


def test_unquoted_tsv_keeps_its_stray_quotes(read_rows):
    rows = read_rows("t.tsv", 'label\ttext\na\t"Hi" she said\nb\t"open\nc\tlast\n')
    assert [row[1] for row in rows] == ['"Hi" she said', '"open', "last"]


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("9,one, two,a", "this row has 4"),
        ('9,"open,a', "never closed"),
        ('9,"a"b,c', "quote"),
        ("9", "has 1"),
    ],
)
def test_bad_row_is_named_and_can_be_skipped(reader_of, row, cause):
    content = CLEAN.replace("a\n", f"a\n{row}\n")
    with pytest.raises(InputError, match=f"t.csv, line 3: .*{cause}"):
        list(reader_of("t.csv", content))
    reader = reader_of("t.csv", content, skip_bad=True)
    assert [d.id for d in reader] == ["007", "2"]
    assert len(reader.report.skipped) == 1


def test_one_column_keeps_commas_and_blank_lines(read_rows):
    rows = read_rows("t.csv", 'text\nhello, you\n\n"a, b"\n', TEXTS)
    assert [text for _, text in rows] == ["hello, you", "", "a, b"]


def test_a_data_row_is_not_mistaken_for_the_header(read_rows):
    with pytest.raises(InputError, match=r"line 1: .*'tweet', 'kind'.*text_columns"):
        read_rows("t.csv", "tweet,kind\nhello,message\nbye,note\n", TEXTS)


def test_classify_gets_every_column_back(reader_of):
    first, second = reader_of("t.csv", "Note,text,Note,\n1,hi,2,\n,,,\n", TEXTS)
    assert list(first.columns.items()) == [
        ("Note", "1"),
        ("text", "hi"),
        ("Note (3)", "2"),
        ("column 4", ""),
    ]
    assert second.text == ""


@pytest.mark.parametrize("cell", ["=1+1", "+A1", "-x", "@SUM(1)", "\t=1", " =1", "-1+2", "'=1"])
def test_formulas_are_guarded(cell):
    assert guard(cell) == "'" + cell


@pytest.mark.parametrize("cell", ["-3.5", "+7", "-1e-05", "plain", "'tis", "", "'-3"])
def test_numbers_and_words_are_not_guarded(cell):
    assert guard(cell) == unguard(cell) == cell


@given(st.text("'=+-@ \t\r1.a"))
def test_unguard_reverses_guard(cell):
    assert unguard(guard(cell)) == cell


@settings(deadline=None, derandomize=True, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.lists(
        st.text(st.sampled_from("\0\x1b\\\"',;\t\n =é😀\u2028\ufeffa") | st.characters(codec="utf-8")),
        min_size=1,
    )
)
def test_exported_rows_read_back_exactly(reader_of, texts):
    rows = [
        {"id": f"={n}", "text": clean_text(t), "labels": ["a, b"], "metadata": {"t": t}, "ngstore": {"n": n}}
        for n, t in enumerate(texts)
    ]
    writer = csv.writer(table := io.StringIO())
    writer.writerow(["id", "text", "labels", "metadata", "ngstore"])
    writer.writerows([guard(v if isinstance(v, str) else json.dumps(v)) for v in r.values()] for r in rows)
    lines = "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)
    for name, content in [("e.csv", table.getvalue()), ("e.jsonl", lines), ("e.json", json.dumps(rows))]:
        read = [[d.id, d.text, list(d.labels), d.metadata, d.exported] for d in reader_of(name, content)]
        assert read == [list(row.values()) for row in rows]
