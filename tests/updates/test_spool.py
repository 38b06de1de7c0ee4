"""Updates that are too large for their spools to stay in memory."""

import tempfile

import pytest
from support.helpers import contents, synthetic

from ngstore.errors import StoreError


@pytest.fixture(autouse=True)
def small_memory(monkeypatch):
    monkeypatch.setattr("ngstore.updates.spool.MEMORY_BYTES", 100)


def test_an_update_that_spills_to_a_file_is_counted_and_can_be_undone(store):
    store.train(synthetic(6))
    before = contents(store)
    assert store.train(synthetic(30)).added == 24
    assert store.check() == []
    store.undo(yes=True)
    assert contents(store) == before


def test_an_unusable_temporary_folder_changes_nothing(store, tmp_path, monkeypatch):
    store.train(synthetic(6))
    before = contents(store)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "missing"))
    with pytest.raises(StoreError, match="temporary folder"):
        store.train(synthetic(30))
    assert contents(store) == before
