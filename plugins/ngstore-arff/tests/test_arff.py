import gzip

import pytest

from ngstore import NgstoreError, Reader, ReadOptions
from ngstore.testing import assert_conforms

HEADER = (
    "% tickets\n@RELATION t\n@attribute 'ticket text' string\n@attribute class{billing,shipping}\n\n@data\n"
)
ROWS = "'it\\'s 100% wrong,\\ntwice', billing\n\"çok geç\",shipping % a comment\n'?',?\n"


def read(path, content, **options):
    path.write_bytes(content)
    return [
        (d.text, *d.labels) for d in Reader([path], ReadOptions(text_columns=("ticket text",), **options))
    ]


def test_it_conforms():
    assert_conforms("reader", "arff")


@pytest.mark.parametrize(
    ("name", "pack"), [("t.arff", bytes), ("download", bytes), ("t.arff.gz", gzip.compress)]
)
def test_quotes_escapes_comments_and_missing_values(tmp_path, name, pack):
    found = read(tmp_path / name, pack((HEADER + ROWS).encode()))
    assert found == [("it's 100% wrong,\ntwice", "billing"), ("çok geç", "shipping")]


@pytest.mark.parametrize("row", ["{0 1, 1 billing}", "'open,billing", "a,b,c"])
def test_a_bad_row_is_named_or_skipped(tmp_path, row):
    content = f"{HEADER}{row}\nfine,billing\n".encode()
    with pytest.raises(NgstoreError, match="line 7: it is not 2 values"):
        read(tmp_path / "t.arff", content)
    assert read(tmp_path / "t.arff", content, skip_bad=True) == [("fine", "billing")]
