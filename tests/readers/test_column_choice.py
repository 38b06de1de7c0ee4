import pytest

from ngstore.errors import InputError


@pytest.mark.parametrize(
    ("header", "options", "message"),
    [
        ("text,body,label", {}, "'text', 'body'.*--text-column"),
        ("text,label,topic", {}, "'label', 'topic'.*--label-column"),
        ("text,text,label", {}, "Rename"),
        ("id,text,predicted_label", {}, "no label column.*'predicted_label'.*--label-column"),
        ("Title\nid;tweet;label", {}, "line 2: .*no text column.*'id', 'tweet', 'label'"),
        ("id,text,label", {"keep_columns": ("date",)}, "'date', which --keep-column"),
        ("hello,there,you", {}, "add a header row"),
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
    ("cell", "labels"),
    [('["a", "b"]', ("a", "b")), ("['a', 'b']", ("a", "b")), ("[bug]", ("[bug]",)), ("[1]", ("[1]",))],
)
def test_list_in_a_cell(read_rows, cell, labels):
    assert read_rows("t.tsv", f"text\tlabel\nhi\t{cell}\n") == [(None, "hi", *labels)]


@pytest.mark.parametrize(
    ("purpose", "ids", "unlabelled", "empty"),
    [
        ("train", "1", 1, 1),
        ("evaluate", "13", 1, 0),
        ("classify", "123", 0, 0),
        ("relabel", "13", 1, 0),
        ("predictions", "123", 0, 0),
    ],
)
def test_rows_that_each_purpose_keeps(reader_of, purpose, ids, unlabelled, empty):
    reader = reader_of("t.csv", "id,text,label\n1,hi,a\n2,hi,\n3, ,a\n", purpose)
    for _ in range(2):
        assert "".join(d.id for d in reader) == ids
        assert (reader.report.unlabelled, reader.report.empty) == (unlabelled, empty)


def test_labels_are_never_ambiguous_to_classify(read_rows):
    assert read_rows("t.csv", "text,label,topic\nhi,a,b\n", "classify") == [(None, "hi")]


def test_audit_sheet_reads_back(read_rows):
    sheet = "id,label,current_labels,confidence,excerpt\n1,new,old,0.9,hi\n2,,old,0.8,ho\n"
    assert read_rows("t.csv", sheet, "relabel") == [("1", "", "new")]
    with pytest.raises(InputError, match=r"line 4: .*no id"):
        read_rows("t.csv", sheet + ",new,,,\n", "relabel")


def test_predictions_prefer_the_predicted_column(reader_of, read_rows):
    table = "id;label;predicted_label;confidence\n1;true;guess;0,5\n2;true;;\n"
    answers = [(d.labels, d.metadata) for d in reader_of("t.csv", table, "predictions")]
    assert answers == [(("guess",), {"confidence": 0.5}), ((), None)]
    own_output = '{"id": "1", "label": "a", "labels": ["a", "b"]}\n'
    assert read_rows("t.jsonl", own_output, "predictions") == [("1", "", "a", "b")]


def test_carried_row_needs_no_text_or_label(reader_of):
    row = '{"id": null, "text": null, "labels": [], "metadata": null, "ngstore": {"removed": "ab"}}\n'
    assert [d.carried for d in reader_of("t.jsonl", row)] == [{"removed": "ab"}]
