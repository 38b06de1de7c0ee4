"""No command loses data without a question, and a confirmation covers only the plan that was shown."""

from dataclasses import replace

import pytest
from support.helpers import contents, every_table, labels, run, synthetic, with_metadata, write_jsonl

from ngstore import CategoryLoss, Document, ReadOptions, Store
from ngstore.errors import ConfirmationError


def tickets(**sizes):
    return [
        Document(f"{label} ticket {number}", (label,), f"{label}{number}")
        for label, size in sizes.items()
        for number in range(size)
    ]


def refused(store, change, message):
    before = every_table(store, but="_cache")
    with pytest.raises(ConfirmationError, match=message) as question:
        change()
    assert every_table(store, but="_cache") == before
    return question.value


def test_undo_after_inbox_add_takes_out_the_waiting_texts_and_asks_first(store, db):
    store.train(synthetic(30))
    trained = contents(store)
    store.add_to_inbox([Document("wrong", id="w1"), Document("also wrong", id="w2")])
    refused(store, store.undo, "revision 2 erases 2 texts in the inbox")
    dry = run("undo", "--dry-run", "--db", db)
    assert "Erased: 2 texts in the inbox." in dry.out
    assert (run("undo", "--db", db).code, store.status().inbox) == (1, 2)
    assert "Erased: 2 texts in the inbox." in run("undo", "--yes", "--db", db).out
    assert contents(store) == trained


def test_undo_asks_before_it_erases_even_one_document(store):
    store.train(synthetic(30))
    store.train(synthetic(31))
    refused(store, store.undo, "erases 1 document, such as 'd30'")


def test_a_change_of_the_path_separator_is_what_undo_reverses(store):
    store.train(synthetic(6))
    store.set_path_separator("/")
    store.undo()
    assert (store.path_separator(), store.status().documents) == (None, 6)


def test_a_script_cannot_remove_a_category_with_its_documents_unasked(store, db):
    store.train(tickets(ham=26, spam=4))
    refused(store, lambda: store.remove_category("ham"), "erases 26 documents with no other label")
    failed = run("category", "remove", "ham", "--db", db)
    assert (failed.code, "--yes" in failed.err, store.status().documents) == (1, True, 30)
    store.relabel({f"spam{number}": ["spam", "ham"] for number in range(4)})
    assert store.remove_category("spam").changed == 4


@pytest.mark.parametrize(
    ("moved", "question"), [(34, "'fraud' would lose all its 34"), (26, "'fraud' would lose 26 of its 34")]
)
@pytest.mark.slow
def test_a_category_that_loses_most_of_its_documents_is_named(store, db, tmp_path, moved, question):
    rows = tickets(fraud=34, billing=60)
    store.train(rows, source="desk")
    rows[:moved] = [replace(row, labels=("billing",)) for row in rows[:moved]]
    refused(store, lambda: store.train(rows, source="desk", sync=True), question)
    command = ["train", write_jsonl(tmp_path / "t.jsonl", rows), "--source", "desk", "--sync", "--db", db]
    dry = store.train(rows, source="desk", sync=True, dry_run=True)
    assert (dry.category_losses, question in dry.doubts[0]) == ([CategoryLoss("fraud", 34, moved)], True)
    printed = [run(*command, flag).out.splitlines()[1:] for flag in ("--dry-run", "--yes")]
    assert printed == [dry.effects, dry.effects]
    assert f"fraud ({moved} of 34)" in dry.effects[-1]


def test_a_file_with_one_label_for_everything_asks(store):
    store.train(rows := tickets(ham=52, spam=8))
    refused(
        store, lambda: store.train([replace(row, labels=("ham",)) for row in rows]), "'spam' would lose all"
    )


def test_a_category_that_was_named_or_picked_by_hand_or_is_tiny_may_lose_its_documents(store):
    store.train(tickets(ham=40, spam=6, junk=6, odd=4, rest=6))
    assert store.relabel({f"spam{number}": "ham" for number in range(6)}).category_losses
    refused(store, lambda: store.relabel("ham", where="id like 'junk%'"), "'junk' would lose all")
    refused(store, lambda: store.remove(where="id like 'junk%'"), "'junk' would lose all")
    assert store.relabel("ham", where="id like 'junk%'", replacing="junk").changed == 6
    assert store.relabel("ham", where="id like 'odd%'").changed == 4
    assert store.remove(f"rest{number}" for number in range(6)).removed == 6


@pytest.mark.parametrize("command", ["train", "inbox add", "classify"])
def test_reused_ids_ask_under_the_same_source_name_and_in_the_inbox(store, command):
    store.train(synthetic(40, prefix="other"))

    def load(month, size, **settings):
        rows = [
            Document(f"{month} 无法登录 {n}", ("food",), str(n), source="export.csv") for n in range(size)
        ]
        if command == "classify":
            return store.classify(rows, inbox=True, save=True, min_confidence=1, **settings)
        return (store.train if command == "train" else store.add_to_inbox)(rows, **settings)

    load("一月", 30)
    refused(store, lambda: load("二月", 30), "other texts for 30 of the 30 ids")
    load("二月", 19)
    load("三月", 30, yes=True)
    assert store.document("29").text == "三月 无法登录 29"


def test_a_copy_asks_before_it_syncs_an_old_export(store, new_db):
    store.train(synthetic(10))
    backup = list(store.export())
    store.train(synthetic(50))
    store.copy(place := new_db())
    with Store(place) as copy:
        refused(copy, lambda: copy.train(backup, sync=True), "remove 40 of the 50 documents")


def test_a_mirror_follows_a_rename_of_most_documents_unasked(store, new_db):
    store.train(tickets(ham=30, spam=6))
    with Store(new_db()) as mirror:
        mirror.train(list(store.export()))
        store.rename_category("ham", "good")
        mirror.train(list(store.export()), sync=True)
        assert contents(mirror) == contents(store)


@pytest.mark.parametrize("others", [0, 200])
def test_a_confirmation_does_not_cover_what_another_writer_adds(store, db, others):
    """With many other documents, the larger removal alone would trip no guard."""
    store.train(with_metadata(synthetic(10), old=lambda n: "yes" if n < 6 else "no"))
    questions = []

    def agree_once(question):
        questions.append(question)
        with Store(db) as other:
            other.train(with_metadata(synthetic(20 + others, prefix="new"), old=lambda n: "yes" * (n < 20)))
        return len(questions) == 1

    with pytest.raises(ConfirmationError):
        store.remove(where="metadata ->> 'old' = 'yes'", yes=agree_once)
    assert ["6 documents" in questions[0], "26 documents" in questions[1]] == [True, True]
    assert store.status().documents == 30 + others


def test_a_confirmation_covers_a_plan_that_has_become_milder(store, db):
    store.train(tickets(ham=10, spam=3))
    questions = []

    def agree(question):
        with Store(db) as other:
            other.remove("ham0")
        questions.append(question)
        return True

    assert (store.remove_category("ham", yes=agree).removed, len(questions)) == (9, 1)


def test_a_confirmation_token_allows_only_its_own_plan(store):
    store.train(tickets(ham=10, spam=3))
    first = refused(store, lambda: store.remove_category("ham"), "10 documents")
    store.train(tickets(ham=12))
    second = refused(
        store, lambda: store.remove_category("ham", yes=first.confirmation), "changed.*12 documents"
    )
    assert store.remove_category("ham", yes=second.confirmation).removed == 12


@pytest.mark.parametrize(("named_again", "kept"), [((), ("region",)), (("who",), ("who", "region"))])
def test_undo_leaves_the_settings_that_a_later_revision_made(store, named_again, kept):
    def train(number, **options):
        row = {
            "id": number,
            "note": f"text {number}",
            "text": "x",
            "label": "a/b",
            "who": "ann",
            "region": "north",
        }
        store.train([row], options=ReadOptions(**options))

    train(1)
    train(2, keep_columns=("who",), text_columns=("note",))
    train(3, keep_columns=(*named_again, "region"), path_separator="/")
    store.undo(2, yes=True)
    mapping = store.info().mapping
    assert (mapping.keep_columns, mapping.path_separator, mapping.text_columns) == (kept, "/", ())


def test_undo_does_not_put_a_new_text_under_the_old_label(store):
    store.train(rows := synthetic(9))
    store.relabel({"d0": "space"})
    store.train([Document("bread and soup", ("food",), "d0"), replace(rows[1], text="edited")])
    assert store.undo().lost_texts == {"": 2}
    assert (store.document("d0").labels, store.document("d1").labels) == ([], ["food"])
    assert store.train(rows).kept_relabels == 1
    assert (store.document("d0").text, labels(store)["d0"], store.check()) == (rows[0].text, ["space"], [])
