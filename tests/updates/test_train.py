import pytest
from support.helpers import contents, labels, run, synthetic, write_jsonl

from ngstore import Document, ReadOptions, Store
from ngstore.errors import ConfirmationError, InputError, NoStoreError


def tallies(update):
    return update.added, update.changed, update.unchanged, update.removed


def test_updates_by_id(store):
    store.train([("alpha", "a"), Document("beta", ("b",), "1"), Document("gamma", ("b",), "2")])
    again = [
        ("alpha", "a"),
        Document("edited", ("b",), "1"),
        Document("gamma", ("new",), "2"),
        ("delta", "a"),
    ]
    assert tallies(store.train(again)) == (1, 2, 1, 0)
    assert [(c.name, c.documents) for c in store.categories()] == [("a", 2), ("b", 1), ("new", 1)]
    assert store.sql("select * from label_changes order by change") == [
        {"revision": 2, "document": "2", "category": "new", "change": "added"},
        {"revision": 2, "document": "2", "category": "b", "change": "removed"},
    ]


def test_an_unchanged_input_makes_no_revision_but_notes_its_source(store):
    store.train(synthetic(6), source="monday")
    assert tallies(store.train(synthetic(6), source="tuesday")) == (0, 0, 6, 0)
    assert [revision.id for revision in store.history()] == [1]
    assert store.sql("select distinct source from documents") == [{"source": "tuesday"}]


def test_rows_without_ids_are_never_added_twice(store):
    store.train([("one", "a"), ("two", "b")])
    assert tallies(store.train([("zero", "a"), ("one", "a"), ("two", "b")])) == (1, 0, 2, 0)


def test_one_text_under_two_labels_keeps_both(store):
    summary = store.train(
        [("same", "a"), ("same", "b"), Document("x", ("a",), "1"), Document("x", ("b",), "2")]
    )
    assert (summary.added, summary.conflicts, summary.repeats) == (3, 2, 1)
    assert sorted(labels(store).values()) == [["a"], ["a", "b"], ["b"]]
    assert (store.info().duplicate_texts, store.info().conflicting_texts) == (1, 1)


def test_one_id_with_two_texts_stores_nothing(store, tmp_path):
    path = write_jsonl(tmp_path / "in.jsonl", [Document("one", ("a",), "7"), Document("two", ("a",), "7")])
    with pytest.raises(InputError, match=r"line 2.*'7'.*line 1"):
        store.train(path)
    with pytest.raises(NoStoreError):
        store.info()


def test_sync_removes_only_from_its_own_source(store):
    store.train(synthetic(6), source="mail")
    store.train(synthetic(3, prefix="chat"), source="chat")
    assert tallies(store.train(synthetic(4), source="mail", sync=True)) == (0, 0, 4, 2)
    assert sorted(labels(store)) == ["chat0", "chat1", "chat2", "d0", "d1", "d2", "d3"]
    assert store.train(synthetic(6), source="mail").added == 2


def test_sync_refuses_an_empty_input_and_asks_before_removing_most(store):
    store.train(synthetic(6), source="mail")
    with pytest.raises(InputError, match="no labelled text"):
        store.train([], source="mail", sync=True, yes=True)
    with pytest.raises(ConfirmationError, match="4 of the 6"):
        store.train(synthetic(2), source="mail", sync=True, yes=lambda doubt: False)
    assert len(labels(store)) == 6
    assert store.train(iter(synthetic(2)), source="mail", sync=True, yes=lambda doubt: True).removed == 4


def test_sync_asks_before_removing_what_may_only_be_a_bad_row(store, tmp_path):
    path = tmp_path / "in.jsonl"
    store.train(write_jsonl(path, synthetic(6)))
    path.write_text(path.read_text().replace('"d3"', '"d3'))
    with pytest.raises(ConfirmationError, match="bad rows"):
        store.train(path, sync=True, options=ReadOptions(skip_bad=True))


def test_dry_run_writes_nothing(store):
    assert tallies(store.train(synthetic(3), dry_run=True)) == (3, 0, 0, 0)
    with pytest.raises(NoStoreError):
        store.info()
    store.train(synthetic(6), source="s")
    before = contents(store)
    summary = store.train([*synthetic(1), ("new", "a")], source="s", sync=True, dry_run=True)
    assert (tallies(summary), contents(store)) == ((1, 0, 1, 5), before)


def test_another_label_column_must_be_confirmed(store, tmp_path):
    path = tmp_path / "tickets.csv"
    path.write_text("id,text,topic,mood\n1,late parcel,shipping,angry\n2,thanks,praise,happy\n")
    store.train(path)
    mood = ReadOptions(label_column="mood")
    with pytest.raises(ConfirmationError, match=r"'topic'.*'mood'.*second store"):
        store.train(path, options=mood)
    store.train(path, options=mood, yes=True)
    assert (labels(store), store.info().label_column) == ({"1": ["angry"], "2": ["happy"]}, "mood")


@pytest.mark.parametrize("order", [1, -1])
def test_labels_that_differ_in_case_are_one_category(store, order):
    rows = [
        Document(f"text {n}", (label,), str(n)) for n, label in enumerate(["SPAM", "spam", "Spam", "spam"])
    ]
    for row in rows[::order]:
        store.train([row])
    assert [(c.name, c.documents) for c in store.categories()] == [("spam", 4)]
    store.remove(["1", "3"])
    assert [c.name for c in store.categories()] == ["SPAM"]


def test_metadata_is_kept_for_sql_and_not_lost_by_an_input_without_it(store):
    store.train([Document("text", ("a",), "1", {"customer": "Ayşe", "n": 3, "gap": float("nan")})])
    assert store.train([Document("text", ("a",), "1")]).unchanged == 1
    assert store.sql("select metadata, metadata ->> 'customer' as who from documents") == [
        {"metadata": '{"n": 3, "gap": null, "customer": "Ayşe"}', "who": "Ayşe"}
    ]


def folder(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    return root


def test_two_folders_of_one_name_do_not_collide(store, tmp_path):
    store.train(folder(tmp_path / "2025/mail", {"spam/1.txt": "buy"}))
    assert store.train(folder(tmp_path / "2026/mail", {"spam/1.txt": "sell"})).added == 1


def test_moving_a_file_is_a_relabel(store, tmp_path):
    root = folder(
        tmp_path / "mail", {"spam/1.txt": "hello mum", "spam/2.txt": "buy now", "ham/3.txt": "lunch?"}
    )
    store.train(root)
    [moved] = [name for name in labels(store) if name.endswith("1.txt")]
    (root / "spam/1.txt").rename(root / "ham/1.txt")
    assert tallies(store.train(root, sync=True)) == (0, 1, 2, 0)
    assert labels(store)[moved] == ["ham"]

    folder(root, {"spam/1.txt": "a new file in the old place"})
    assert tallies(store.train(root, sync=True)) == (1, 0, 3, 0)
    assert tallies(store.train(root, sync=True)) == (0, 0, 4, 0)
    store.remove(moved)
    assert store.train(root, sync=True).kept_out == 1


def test_models_share_schemes_and_free_them(store, new_db):
    store.train(synthetic(9))
    schemes = "select distinct unit, n from category_profiles order by 1, 2"
    assert store.add_model("weighted:words=3", "long").schemes == ("char 5", "word 1", "word 2", "word 3")
    assert store.remove_model("stacked") == []
    assert [(model.name, model.default) for model in store.models()] == [("long", True)]
    store.use_model("profile:n=2,unit=word")
    assert store.remove_model("weighted:words=3") == ["char 5", "word 1", "word 3"]
    assert store.sql(schemes) == [{"unit": "word", "n": 2}]
    with Store(new_db()) as fresh:
        fresh.train(synthetic(9), model="profile:unit=word,n=2")
        assert contents(store) == contents(fresh)


def test_document_profile_length(store):
    store.train(
        [Document("b a b c c c", ("x",), "1")], model="profile:unit=word,n=1", document_profile_length=2
    )
    query = "select ngram, count, frequency, rank from document_profiles order by rank"
    assert [tuple(row.values()) for row in store.sql(query)] == [("c", 3, 0.5, 0), ("b", 2, 2 / 6, 1)]
    store.train([], document_profile_length="all")
    assert [row["ngram"] for row in store.sql(query)] == ["c", "b", "a"]


def test_a_removed_file_stays_out_wherever_it_moves(store, tmp_path):
    root = folder(
        tmp_path / "mail", {"spam/1.txt": "hello mum", "spam/2.txt": "buy now", "ham/3.txt": "lunch?"}
    )
    store.train(root)
    store.remove([name for name in labels(store) if name.endswith("1.txt")])
    (root / "spam/1.txt").rename(root / "ham/1.txt")
    assert store.train(root, sync=True).kept_out == 1


def test_it_says_when_another_source_is_overruled_or_a_sync_has_nothing_to_go_by(store, caplog):
    store.train([("refund", "billing")], source="monday")
    with caplog.at_level("INFO", "ngstore"):
        assert store.train([("refund", "returns")], source="tuesday", sync=True).taken_over == 1
    assert "`source`" in caplog.text


def test_a_file_whose_name_is_not_text(store, tmp_path):
    assert store.train(write_jsonl(tmp_path / "caf\udce9.jsonl", synthetic(3))).added == 3


def test_merged_rows_are_described_by_whether_they_have_ids(tmp_path):
    path = tmp_path / "ledger.csv"
    path.write_text("id,text,label\n,SHELL,fuel\n,SHELL,fuel\n,SHELL,fuel\n7,TESCO,food\n7,TESCO,food\n")
    printed = run("train", path, "--db", tmp_path / "ledger.db", "--format", "table").out
    assert "Merged 1 row into an earlier one with the same id and text." in printed
    assert "Merged 2 rows with no id into an earlier one with the same text" in printed
    assert "--id-column" in printed


def test_a_change_of_source_is_described(store):
    store.train(synthetic(6), source="monday")
    [effect] = store.train(synthetic(6), source="tuesday").effects
    assert effect.startswith("Source changed: 6 records, until now from monday.")
