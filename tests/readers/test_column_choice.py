import pytest

from ngstore.errors import InputError
from ngstore.evaluation.held_out_file import ANSWERS
from ngstore.readers.options import LABELLED, NEW_LABELS, TEST_SET, TEXTS


@pytest.mark.parametrize(
    ("header", "options", "message"),
    [
        ("text,body,label", {}, "'text', 'body'.*text_columns"),
        ("text,label,topic", {}, "'label', 'topic'.*label_column"),
        ("text,text,label", {}, "Rename"),
        ("id,text,predicted_label", {}, "no label column.*'predicted_label'.*label_column"),
        ("Title\nid;tweet;label", {}, "line 2: .*no text column.*'id', 'tweet', 'label'"),
        ("id,text,label", {"keep_columns": ("date",)}, "'date', which `keep_columns`"),
        ("hello,there,you", {}, "name the columns with `columns`"),
    ],
)
def test_unclear_columns_are_refused_even_when_skipping(read_rows, header, options, message):
    with pytest.raises(InputError, match=message):
        read_rows("t.csv", f"{header}\n1,2,3\n", skip_bad=True, **options)


def test_named_columns(reader_of):
    reader = reader_of(
        "t.csv",
        "Ticket No,Subject,Body,Ticket Type,Date\n7,Hi,there,b| a,2024\n8,,alone,a,\n",
        text_columns=("subject", "body"),
        label_column="ticket_type",
        id_column="ticketno",
        label_separator="|",
        keep_columns=("date",),
    )
    first, second = reader
    assert (first.id, first.text, first.labels) == ("7", "Hi\nthere", ("a", "b"))
    assert (first.metadata, second.text) == ({"date": "2024"}, "alone")
    assert reader.report.label_columns == {"ticket_type"}


@pytest.mark.parametrize(
    ("needs", "ids", "unlabelled", "empty"),
    [
        (LABELLED, "1", 1, 1),
        (TEST_SET, "13", 1, 0),
        (TEXTS, "123", 0, 0),
        (NEW_LABELS, "13", 1, 0),
        (ANSWERS, "123", 0, 0),
    ],
)
def test_rows_that_each_purpose_keeps(reader_of, needs, ids, unlabelled, empty):
    reader = reader_of("t.csv", "id,text,label\n1,hi,a\n2,hi,\n3, ,a\n", needs)
    for _ in range(2):
        assert "".join(d.id for d in reader) == ids
        assert (reader.report.unlabelled, reader.report.empty) == (unlabelled, empty)


def test_labels_are_never_ambiguous_to_classify(read_rows):
    assert read_rows("t.csv", "text,label,topic\nhi,a,b\n", TEXTS) == [(None, "hi")]


def test_audit_sheet_reads_back(read_rows):
    sheet = "id,label,current_labels,confidence,excerpt\n1,new,old,0.9,hi\n2,,old,0.8,ho\n"
    assert read_rows("t.csv", sheet, NEW_LABELS) == [("1", "", "new")]
    with pytest.raises(InputError, match=r"line 4: .*no id"):
        read_rows("t.csv", sheet + ",new,,,\n", NEW_LABELS)


def test_predictions_prefer_the_predicted_column(reader_of, read_rows):
    table = "id;label;predicted_label;confidence\n1;true;guess;0,5\n2;true;;\n"
    assert [d.labels for d in reader_of("t.csv", table, ANSWERS)] == [("guess",), ()]
    own_output = '{"id": "1", "label": "a", "labels": ["a", "b"]}\n'
    assert read_rows("t.jsonl", own_output, ANSWERS) == [("1", "", "a", "b")]


def test_carried_row_needs_no_text_or_label(reader_of):
    row = '{"id": null, "text": null, "labels": [], "metadata": null, "ngstore": {"removed": "ab"}}\n'
    assert [d.exported for d in reader_of("t.jsonl", row)] == [{"removed": "ab"}]
