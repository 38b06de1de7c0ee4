import pytest

from ngstore.readers.files import Reader
from ngstore.readers.options import LABELLED, ReadOptions


@pytest.fixture
def reader_of(tmp_path):
    """Saves a file and gives its reader."""

    def make(name, content, needs=LABELLED, **options):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return Reader([path], ReadOptions(**options), needs)

    return make


@pytest.fixture
def read_rows(reader_of):
    """Saves a file and gives its documents as (id, text, *labels)."""
    return lambda *args, **options: [(d.id, d.text, *d.labels) for d in reader_of(*args, **options)]
