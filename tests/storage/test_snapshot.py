"""A snapshot finds the latest documents and the repeated texts with SQL, as they are defined in memory."""

import pytest
from support.helpers import synthetic, with_metadata

from ngstore import Document, ReadOptions
from ngstore.models import sampling
from ngstore.models.sampling import up_to
from ngstore.models.training import InMemory, Without
from ngstore.storage.snapshot import Snapshot
from ngstore.storage.tables import documents

COLUMNS = ReadOptions(feature_columns=["who"], time_column="when")


@pytest.fixture
def both(store, monkeypatch):
    """A snapshot that may not read all its documents, and the same documents in memory."""
    rows = synthetic(40)
    # These ids sort differently under a language's collation, and copies of a text share a hash.
    rows += [Document("same", (label,), name) for name, label in zip("aBc_É", "xxyzx", strict=True)]
    rows += [Document(f"text\0{n % 3}", ("sport", "food")[: 1 + n % 2], f"t{n}") for n in range(10)]
    rows += [Document("twice", ("food",), name) for name in ("p", "q")]
    rows = with_metadata(rows, who=lambda n: f"P{n % 4}", when=lambda n: n // 8 - 2 if n % 7 else None)
    store.train([*rows, Document("twice", id="waiting", metadata={"when": 99})], options=COLUMNS, inbox=True)
    with store._database.reading() as transaction:
        whole = Snapshot(transaction)
        memory = InMemory(whole.categories, whole.examples())
        monkeypatch.setattr(documents, "everything", None)
        yield Snapshot(transaction), memory


def test_examples_have_their_features_and_time(both):
    snapshot, memory = both
    assert snapshot.feature_columns == ("who",)
    found = {example.id: (example.features, example.time) for example in memory.examples()}
    assert (found["d0"], found["d9"]) == (({"who": ("p0",)}, None), ({"who": ("p1",)}, -1.0))


def test_the_latest_documents(both):
    snapshot, memory = both
    for limit, size in [(5, len), (100, up_to(300, fewest=1)), (52, len), (100, len), (3, len)]:
        assert snapshot.latest(limit, size) == memory.latest(limit, size)
    held_out = memory.latest(100, len)[::3]
    assert Without(snapshot, held_out).latest(20, len) == Without(memory, held_out).latest(20, len)


def test_a_store_without_times_has_no_latest_documents(store):
    rows = with_metadata(synthetic(9), when=lambda n: "")
    for options in (None, ReadOptions(time_column="when")):
        store.train(rows, options=options)
        with store._database.reading() as transaction:
            assert Snapshot(transaction).latest(5, len) == []


@pytest.mark.parametrize("characters", [12, 1000])
def test_the_repeated_texts(both, monkeypatch, characters):
    snapshot, memory = both
    monkeypatch.setattr(sampling, "REPEATED_CHARACTERS", characters)
    assert snapshot.repeated() == memory.repeated()
    assert [len(x.labels) for x in snapshot.repeated()[:2]] == [5, 6]
    assert len(snapshot.repeated()) == (2 if characters == 12 else 4)

    held_out = [x for x in memory.examples() if x.id in ("c", "_", "t1", "d3")]
    rest = Without(memory, held_out)
    assert Without(snapshot, held_out).repeated() == InMemory(rest.categories, rest.examples()).repeated()
