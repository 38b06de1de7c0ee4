import csv
import random

import pytest
from support.helpers import labels, run

from ngstore import Document
from ngstore.ngrams.near_copies import near_pairs

LONG = "Please refund the second charge on my card, which was taken on Monday"


@pytest.fixture
def copies(store):
    rows = [
        ("a1", "same", "x"),
        ("a2", "same", "x"),
        ("a3", "same", "x"),
        ("b1", "torn", "x"),
        ("b2", "torn", "y"),
        ("c1", LONG, "x"),
        ("c2", LONG.upper() + "!! thanks", "y"),
        ("d", "alone", "y"),
    ]
    store.train([Document(text, (label,), name) for name, text, label in rows])
    return store


def test_conflicts_come_first_and_near_copies_only_when_asked_for(copies):
    assert [(x.group, x.id, x.conflict, x.keep) for x in copies.duplicates()] == [
        (1, "b1", True, True),
        (1, "b2", True, False),
        (2, "a1", False, True),
        (2, "a2", False, False),
        (2, "a3", False, False),
    ]
    assert [x.id for x in copies.duplicates(near=True)] == ["b1", "b2", "c1", "c2", "a1", "a2", "a3"]
    assert copies.duplicates(similarity=0.95) == copies.duplicates()


@pytest.mark.parametrize("suffix", ["csv", "xlsx", "jsonl"])
def test_removing_the_sheet_leaves_one_of_each(copies, db, tmp_path, suffix):
    run("duplicates", "--near", "--db", db, "-o", sheet := tmp_path / f"copies.{suffix}")
    assert not copies.relabel_from(sheet).revised
    assert copies.remove_from(sheet).removed == 4
    assert sorted(labels(copies)) == ["a1", "b1", "c1", "d"]


def test_an_edited_label_is_a_correction(copies, db, tmp_path):
    run("duplicates", "--db", db, "-o", sheet := tmp_path / "copies.csv")
    rows = list(csv.reader(sheet.read_text().splitlines()))
    rows[1][2] = "y"
    with sheet.open("w") as file:
        csv.writer(file).writerows(rows)
    done = copies.relabel_from(sheet)
    assert (done.changed, done.confirmed, any(x.conflict for x in copies.duplicates())) == (1, 0, False)


def test_planted_pairs_are_found_with_their_true_similarity():
    def jaccard(*texts):
        first, second = ({f" {text} "[n : n + 5] for n in range(len(text) - 2)} for text in texts)
        return len(first & second) / len(first | second)

    generator = random.Random(0)
    words = [
        "".join(generator.choices("abcdefghijklmnopqrstuvwxyzçğ", k=generator.randint(2, 8)))
        for _ in range(2000)
    ]
    texts = [
        " ".join(generator.choices(words, [1 / n for n in range(1, 2001)], k=generator.randint(10, 60)))
        for _ in range(3000)
    ]
    texts += [
        " ".join(generator.choice(words) if generator.random() < 0.06 else x for x in text.split())
        for text in texts[:300]
    ]
    found = {(first, second): similarity for first, second, similarity in near_pairs(texts, 0.7)}
    planted = {(n, 3000 + n) for n in range(300) if jaccard(texts[n], texts[3000 + n]) >= 0.7}
    assert len(planted & found.keys()) >= 0.98 * len(planted) > 200
    assert all(
        similarity == pytest.approx(jaccard(texts[a], texts[b])) for (a, b), similarity in found.items()
    )
    assert (
        list(near_pairs([], 0.7))
        == list(near_pairs(["?"], 0.7))
        == list(near_pairs(["?", "!", "a"], 0.7))
        == []
    )


def test_an_old_sheet_never_takes_the_last_copy(copies, db, tmp_path):
    run("duplicates", "--db", db, "-o", sheet := tmp_path / "copies.csv")
    copies.remove(["a1", "b1"])
    copies.remove_from(sheet, missing_ok=True)
    assert sorted(labels(copies)) == ["a2", "b2", "c1", "c2", "d"]
