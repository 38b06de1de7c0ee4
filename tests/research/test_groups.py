"""Groups of similar waiting texts."""

import csv
from random import Random

import pytest
from support.helpers import labels, run, synthetic

from ngstore import Document, Store
from ngstore.core.documents import digest
from ngstore.core.draws import is_reserved
from ngstore.errors import InputError

TEXTS = synthetic(150, noise=0)
TOPICS = {document.id: document.labels[0] for document in TEXTS}


def wait(store, change=lambda number, text: text):
    store.add_to_inbox([Document(change(n, x.text), id=x.id) for n, x in enumerate(TEXTS)])


def topics_of(groups):
    return sorted(sorted({TOPICS[text.id] for text in group.texts}) for group in groups)


def test_each_topic_gets_a_group_and_reserved_texts_come_last(store):
    wait(store)
    groups = store.inbox_groups(3)
    assert topics_of(groups) == [["food"], ["space"], ["sport"]]
    assert [(x.number, x.size, len(x.texts)) for x in groups] == [(1, 50, 10), (2, 50, 10), (3, 50, 10)]
    assert groups == store.inbox_groups(3)
    for group in groups:
        elsewhere = " ".join(x.text for x in TEXTS if TOPICS[x.id] != TOPICS[group.texts[0].id]).split()
        assert group.words and not set(group.words[:5]) & set(elsewhere)
    for group in store.inbox_groups(3, top=100):
        reserved = [is_reserved(digest(text.text), None) for text in group.texts]
        assert (len(reserved), any(reserved), any(reserved[:10])) == (50, True, False)
        assert reserved == sorted(reserved)


FOOTERS = [
    "Acme widgets ship worldwide from our modern factory near Leeds every weekday morning",
    "Visit Bolton Brothers online for discounted garden furniture, sheds, fences and gravel",
]


@pytest.mark.parametrize(
    "change",
    [
        lambda n, text: f"{text} {FOOTERS[n % 2]}",
        lambda n, text: f"{text}\n\nOn Monday, Ann <ann@example.com> wrote:\n> {TEXTS[n - 1].text * 3}",
    ],
)
def test_footers_and_quotes_make_no_groups(change):
    with Store() as store:
        wait(store, change)
        groups = store.inbox_groups(3)
    assert topics_of(groups) == [["food"], ["space"], ["sport"]]
    assert not {"Acme", "Bolton", "wrote"} & {word for group in groups for word in group.words}


def test_chinese_is_grouped_by_its_words():
    words, random = [["足球", "比赛", "冠军", "教练"], ["股票", "基金", "银行", "利率"]], Random(0)
    with Store() as store:
        store.add_to_inbox(
            [Document("".join(random.choices(words[n % 2], k=6)), id=str(n)) for n in range(60)]
        )
        groups = store.inbox_groups(2)
    assert sorted(sorted(group.words[:4]) for group in groups) == sorted(map(sorted, words))


@pytest.mark.parametrize(
    ("texts", "sizes"),
    [(["one"], []), (["?!", "12", "12 !"], []), (["same"] * 9, []), (["a b", "b a", "A, b!", "other"], [3])],
)
def test_an_inbox_with_little_to_group(texts, sizes):
    with Store() as store:
        store.add_to_inbox([Document(text, id=str(n)) for n, text in enumerate(texts)])
        assert [group.size for group in store.inbox_groups(5)] == sizes
        with pytest.raises(InputError, match=r"groups.* must be at least 1"):
            store.inbox_groups(0)


def test_a_sheet_of_groups_is_filled_in_and_taken_back(tmp_path):
    sheet = tmp_path / "groups.csv"
    with Store() as store:
        wait(store)
        assert "Group 3 (50 texts, 33%): " in run("inbox", "groups", "--groups", "3", "--format", "table").out
        run("inbox", "groups", "--groups", "3", "--output", str(sheet))
        rows = list(csv.DictReader(sheet.read_text().splitlines()))
        with sheet.open("w", newline="") as file:
            writer = csv.DictWriter(file, rows[0])
            writer.writeheader()
            writer.writerows(row | {"label": "first" if row["group"] == "1" else ""} for row in rows)
        run("relabel", "--file", str(sheet))
        assert labels(store) == {row["id"]: ["first"] for row in rows[:10]}
