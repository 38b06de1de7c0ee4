"""The shapes in which labels come, from cells, from labelling tools and from programs."""

import json

import numpy as np
import pytest
from support.helpers import labels

from ngstore import Document, NgstoreError
from ngstore.readers.labels import as_cell, as_labels


def lines(*rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        *(
            (cell, ["a", "b c"])
            for cell in (
                '["a", "b c"]',
                "['a', 'b c']",
                "['a'\n 'b c']",
                "('a', 'b c')",
                "{'a', 'b c'}",
                "[a, b c]",
                '{a,"b c",NULL}',
                'c("a", "b c")',
                "array(['a', 'b c'], dtype=object)",
                "[np.str_('a'), np.str_('b c')]",
                "{'a': 0.9, 'x': 0.1, 'b c': True}",
                '{"cats": {"a": 1, "b c": 1}}',
            )
        ),
        *(
            (cell, ["0", "2"])
            for cell in (
                "[1, 0, 1]",
                "[1 0 1]",
                "[1. 0. 1.]",
                "{1,0,1}",
                "[0, 2]",
                "[0.9,0.1,0.6]",
                "[True False True]",
            )
        ),
        *((cell, []) for cell in ("[]", "{}", "set()", "\\N", "NULL", "#N/A", "[0, 0]")),
        *(
            (cell, [cell])
            for cell in (
                "007",
                "1.10",
                "(other)",
                "(1, 5]",
                "[a] or [b]",
                "C#",
                "a, b",
                "{{name}}",
                "(1)",
                "f(x)",
            )
        ),
        *((cell, ["2"]) for cell in ("2.0", "2,0", "2.000e+00")),
        ("[1]", ["1"]),
        ("{1.10,1.1}", ["1.10", "1.1"]),
        ("[np.int64(0), np.True_, np.float32(0.9)]", ["1", "2"]),
        ("{np.str_('a'): np.float64(0.9), 'b': np.float64(0.1)}", ["a"]),
        ("('a',)", ["a"]),
        (r"['it\'s', 'a\u200cb']", ["it's", "a\u200cb"]),
    ],
)
def test_a_cell(cell, expected):
    assert list(filter(None, as_labels(cell))) == expected
    assert as_labels(as_cell([cell])) == [cell]


def test_the_first_list_settles_whether_numbers_are_a_vector(read_rows):
    def read(*lists, **options):
        return [
            row[2:]
            for row in read_rows("t.jsonl", lines(*({"text": "x", "labels": x} for x in lists)), **options)
        ]

    assert read([1, 0], [0, 1]) == [("0",), ("1",)]
    assert read([27], [0, 1]) == read([27], [0, 1], literal_labels=True) == [("27",), ("0", "1")]
    for lists in ([[0, 1], [27]], [[1], [1, 0, 0]], [[1, 0, 0], [1, 0]]):
        with pytest.raises(NgstoreError, match=r"line 2: .*`literal_labels`"):
            read(*lists, skip_bad=True)


def test_several_label_columns_hold_flags_or_names_but_not_both(read_rows):
    options = {"label_column": ("a", "b")}
    assert read_rows("t.csv", "text,a,b\nx,TRUE,0.2\ny,,1.0\n", **options) == [
        (None, "x", "a"),
        (None, "y", "b"),
    ]
    assert read_rows("t.csv", "text,a,b\nx,red,blue\ny,red,\n", **options) == [
        (None, "x", "blue", "red"),
        (None, "y", "red"),
    ]
    with pytest.raises(NgstoreError, match="line 3: the column 'a' has '2'"):
        read_rows("t.csv", "text,a,b\nx,1,0\ny,2,0\n", **options)


def test_dotted_paths_reach_into_lists_and_json_cells(read_rows):
    rows = lines(
        {"f": {"Text": "x"}, "tags": [{"name": "a"}, {"name": "b"}]}, {"f": {"text": "y"}, "tags": None}
    )
    assert read_rows("t.jsonl", rows, text_columns="f.text", label_column="tags.name") == [
        (None, "x", "a", "b")
    ]
    assert read_rows("t.jsonl", rows, text_columns="f.text", label_column="tags.1.name") == [(None, "x", "b")]
    assert read_rows("t.csv", 'text,g\nx,"{""name"": ""a""}"\n', label_column="g.name") == [(None, "x", "a")]
    with pytest.raises(NgstoreError, match=r"no column 'g\.nmae'"):
        read_rows("t.csv", 'text,g\nx,"{""name"": ""a""}"\n', label_column="g.nmae")
    with pytest.raises(NgstoreError, match=r"as in tags\.code"):
        read_rows("t.jsonl", rows.replace("name", "code"), text_columns="f.text", label_column="tags")


def test_prodigy_choices_and_what_was_not_accepted(read_rows):
    rows = [("x", ["a", "b"], "accept"), ("y", [], "accept"), ("z", ["a"], "ignore")]
    content = lines(*({"text": text, "accept": chosen, "answer": answer} for text, chosen, answer in rows))
    assert read_rows("t.jsonl", content, unlabelled_as="none") == [(None, "x", "a", "b"), (None, "y", "none")]


def test_numbered_choices_are_no_vector_and_an_object_with_an_id_holds_no_scores(read_rows):
    assert read_rows("t.jsonl", lines({"text": "x", "accept": [0, 1], "_task_hash": 1})) == [
        (None, "x", "0", "1")
    ]
    with pytest.raises(NgstoreError, match="an object with the fields id"):
        read_rows("t.jsonl", lines({"text": "x", "label": {"id": 1, "name": None}}))


def test_label_studio_tasks(read_rows):
    def done(control, choice, **facts):
        return {"result": [{"from_name": control, "value": {"choices": [choice]}}], **facts}

    tasks = [
        {
            "id": 1,
            "data": {"text": "x", "label": "guess"},
            "annotations": [done("kind", "a"), done("kind", "b", ground_truth=True)],
        },
        {
            "id": 2,
            "data": {"text": "y", "label": "guess"},
            "annotations": [done("kind", "a", was_cancelled=True)],
        },
    ]
    assert read_rows("t.json", json.dumps(tasks), unlabelled_as="none") == [("1", "x", "b")]
    tasks.append({"id": 3, "data": {"text": "z"}, "annotations": [done("mood", "glad")]})
    with pytest.raises(NgstoreError, match="several questions: 'kind', 'mood'"):
        read_rows("t.json", json.dumps(tasks))
    assert read_rows("t.json", json.dumps(tasks), label_column="mood") == [("3", "z", "glad")]


@pytest.mark.parametrize("orient", ["columns", "index", "records", "split", "table"])
@pytest.mark.parametrize("indent", [0, 2])
def test_every_layout_of_pandas(read_rows, orient, indent):
    import pandas as pd

    content = pd.DataFrame({"text": ["x", "y", "z"], "label": [1, None, 0]}).to_json(
        orient=orient, indent=indent
    )
    assert read_rows("t.json", content) == [(None, "x", "1"), (None, "z", "0")]


def test_vectors_and_scores_from_a_program(store):
    store.train(
        Document(text, row, text) for text, row in zip("xyz", np.array([[1, 0], [0, 1], [1, 1]]), strict=True)
    )
    store.train(
        [{"id": "s", "text": "s", "cats": {"a": 1.0, "b": 0.0}}, Document("t", ("[NULL]", "1.0"), "t")],
        yes=True,
    )
    assert labels(store) == {"s": ["a"], "t": ["1.0", "[NULL]"], "x": ["0"], "y": ["1"], "z": ["0", "1"]}


def test_words_that_are_equal_only_in_capitals_are_never_merged(store):
    store.train([("x", "sınır"), ("y", "SAĞLIK"), ("z", "sağlık"), ("v", "MASSE"), ("w", "Maße")])
    assert [category.documents for category in store.categories()] == [2, 2, 1]
    for row in [("q", "Sinir"), ("q", "Masse"), ("q", ["ıslak", "islak"])]:
        with pytest.raises(NgstoreError, match="different words"):
            store.train([row], yes=True)
    store.rename_category("sınır", "sinir")
    assert store.categories()[-1].name == "sinir"
