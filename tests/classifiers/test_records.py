"""What the default model makes of quotes, footers, columns, time and repeated texts."""

import random
from dataclasses import replace

import numpy as np
import pytest
from support.helpers import ROOT, TOPICS, synthetic, with_metadata

import ngstore
from ngstore import Document, ReadOptions, Store

QUOTED_REPLY = """I was charged twice this month.

On Monday the shop wrote:
> Your parcel has left our warehouse. The courier will deliver the package tomorrow. Use the tracking number.
"""
NAMES = list(TOPICS)


@pytest.fixture
def store(tmp_path):
    with Store(tmp_path / "store.db") as opened:
        yield opened


@pytest.fixture(scope="module")
def support(tmp_path_factory):
    with Store(tmp_path_factory.mktemp("records") / "store.db") as opened:
        opened.train(ROOT / "examples" / "support" / "train.jsonl")
        yield opened


def accuracy(answers, documents):
    return np.mean([answer.label in d.labels for answer, d in zip(answers, documents, strict=True)])


@pytest.mark.parametrize("model", ["stacked", "blend"])
def test_a_quoted_reply_changes_neither_the_label_nor_the_confidence(support, model):
    reply, alone = support.classify([QUOTED_REPLY, "I was charged twice this month."], model=model)
    assert reply.label == alone.label == "billing"
    assert reply.confidence == pytest.approx(alone.confidence, abs=0.05)
    explained = support.explain(QUOTED_REPLY, model=model)
    own, quoted = explained.subtotals
    assert (own.part, quoted.part) == ("own", "quoted")
    assert abs(quoted.difference) < 0.1 * own.difference
    assert explained.base + sum(x.contribution for x in explained.contributions) == pytest.approx(
        explained.score
    )


def test_a_store_too_small_for_a_mix_skips_quotes_too(store):
    store.train(synthetic(15, noise=0))
    assert store.classify("the rocket is here\n\n> " + TOPICS["sport"]).label == "space"


def test_a_quote_decides_when_the_own_words_say_nothing(store):
    store.train(synthetic(90))
    assert store.classify("qqq zzz www\n\n> " + TOPICS["sport"]).label == "sport"


def test_quotes_count_where_the_sample_shows_that_they_help(store):
    def as_replies(documents, vague):
        return [replace(d, text=f"{v.text}\n\n> {d.text}") for d, v in zip(documents, vague, strict=True)]

    store.train(as_replies(synthetic(200, noise=0.1), synthetic(200, seed=1, noise=0.9)))
    test = as_replies(synthetic(60, seed=2, noise=0.1), synthetic(60, seed=3, noise=0.9))
    assert accuracy(store.classify([d.text for d in test]), test) > 0.8


def test_the_opening_counts_for_more_where_it_says_more(store):
    def with_tail(documents, seed):
        tails = synthetic(len(documents) * 4, seed=seed, noise=1)
        return [
            replace(d, text=" ".join([d.text, *(x.text for x in tails[4 * n : 4 * n + 4])]))
            for n, d in enumerate(documents)
        ]

    store.train(with_tail(synthetic(300, noise=0), 1))
    test = with_tail(synthetic(150, seed=2, noise=0), 3)
    texts = [d.text for d in test]
    assert (
        accuracy(store.classify(texts), test) > accuracy(store.classify(texts, model="weighted"), test) + 0.1
    )


def test_confidence_falls_when_the_parts_of_a_text_disagree(support):
    billing = "I was charged twice this month."
    footer = (
        " Your parcel has left our warehouse. The courier will deliver the package tomorrow, with tracking."
    )
    assert min(answer.confidence for answer in support.classify([billing, footer])) > 0.8
    assert support.classify(billing + footer).confidence < 0.6
    assert support.classify("Where is my parcel? It is late." + footer).confidence > 0.8


@pytest.fixture(scope="module")
def routed(tmp_path_factory):
    """A store whose sender decides the label, and whose channel says nothing."""
    documents = with_metadata(
        synthetic(300, noise=0.6), sender=lambda n: f"u{n % 12}", channel=lambda n: "ab"[n // 3 % 2]
    )
    with Store(tmp_path_factory.mktemp("columns") / "store.db") as opened:
        opened.train(documents, options=ReadOptions(feature_columns=["sender", "channel"]))
        yield opened


def test_a_known_value_is_evidence(routed):
    rows = [{"text": d.text, "sender": f"U{n % 12}"} for n, d in enumerate(synthetic(60, 1, noise=0.6))]
    assert accuracy(routed.classify(rows), synthetic(60)) > 0.95
    assert routed.classify({"text": "qqq", "sender": "u1"}).label == NAMES[1]


@pytest.mark.parametrize("columns", [{}, {"sender": ""}, {"sender": "new", "channel": "new"}])
def test_a_missing_or_new_value_gives_the_scores_of_a_store_without_columns(routed, store, columns):
    store.train(synthetic(300, noise=0.6))
    test = synthetic(90, seed=1, noise=0.6)
    found = routed.classify([{"text": d.text, **columns} for d in test])
    for answer, plain in zip(found, store.classify([d.text for d in test]), strict=True):
        assert [x.score for x in answer.scores] == pytest.approx([x.score for x in plain.scores])
    assert np.mean([answer.confidence for answer in found]) < accuracy(found, test) + 0.15


def test_a_store_too_small_for_a_mix_uses_columns_too(store):
    documents = with_metadata(synthetic(12), sender=lambda n: f"u{n % 3}")
    store.train(documents, options=ReadOptions(feature_columns=["sender"]))
    assert [store.classify({"text": "the", "sender": f"u{n}"}).label for n in range(3)] == NAMES


def test_recent_documents_count_for_more_when_words_change_their_meaning(store, tmp_path):
    generator, documents = random.Random(0), []
    for number in range(2400):
        # Every 300 documents, one of the four products moves to the other team.
        product = generator.randrange(4)
        moves = sum(1 for at in range(300, number + 1, 300) if at // 300 % 4 == product)
        text = f"ticket {number} about product{product}"
        documents.append(
            Document(text, ("ab"[(product + moves) % 2],), str(number), {"at": 1e9 + 600 * number})
        )
    latest = {d.text.split()[-1]: d.labels[0] for d in documents}
    texts = [f"ticket about {product}" for product in latest]
    store.train(documents, options=ReadOptions(time_column="at"), model="stacked:chars=0")
    assert [answer.label for answer in store.classify(texts)] == list(latest.values())
    store.export_model(tmp_path / "model.ngmodel")
    assert [answer.label for answer in ngstore.load(tmp_path / "model.ngmodel").classify(texts)] == list(
        latest.values()
    )
    with Store(tmp_path / "undated.db") as undated:
        undated.train(documents, model="stacked:chars=0")
        assert [answer.label for answer in undated.classify(texts)] != list(latest.values())


@pytest.mark.parametrize("burst", ["one category comes last", "every category comes in turn"])
def test_a_burst_of_one_category_is_not_taken_for_a_trend(store, burst):
    documents = synthetic(900, noise=0.5)
    ranks = {"sport": 1} if burst == "one category comes last" else {name: n for n, name in enumerate(NAMES)}
    ordered = sorted(documents, key=lambda d: ranks.get(d.labels[0], 0))
    store.train(with_metadata(ordered, at=lambda n: 1e9 + 600 * n), options=ReadOptions(time_column="at"))
    test = synthetic(150, seed=1, noise=0.5)
    texts = [d.text for d in test]
    assert (
        accuracy(store.classify(texts), test) > accuracy(store.classify(texts, model="weighted"), test) - 0.1
    )


def test_a_repeated_text_follows_its_latest_copies_if_they_have_times(store):
    documents = synthetic(300)
    for number in range(0, 300, 4):
        documents[number] = Document("GYM CO", ("Subscriptions" if number < 240 else "Health",), f"g{number}")
    for number in (2, 298):
        documents[number] = Document("CORNER MART", ("Gifts",), f"c{number}")
    for number in range(6, 298, 16):
        documents[number] = Document("CORNER MART", ("Groceries",), f"c{number}")
    store.train(with_metadata(documents, at=lambda n: 1e9 + 600 * n), options=ReadOptions(time_column="at"))
    assert [answer.label for answer in store.classify(["GYM CO", "CORNER MART"])] == ["Health", "Groceries"]


@pytest.mark.parametrize("others", [0, 200])
def test_a_text_that_is_stored_many_times_gets_its_usual_label(store, tmp_path, others):
    payees = {
        "Groceries": ["CORNER MART"] * 18 + ["GREEN GROCER"] * 8 + ["FARM STALL"] * 6 + ["BIG BASKET"] * 10,
        "Gifts": ["CORNER MART", "TOY BARN", "CARD SHOP"] * 2,
        "Travel": ["BUS PASS"] * 3,
        "Subscriptions": ["BUS PASS YEARLY"] * 20,
    }
    rows = [(text, label) for label, texts in payees.items() for text in texts]
    store.train(
        [Document(text, (label,), f"r{n}") for n, (text, label) in enumerate(rows)] + synthetic(others)
    )
    texts, labels = ["CORNER MART", " corner  mart\n", "BUS PASS"], ["Groceries", "Groceries", "Travel"]
    assert [answer.label for answer in store.classify(texts)] == labels
    store.export_model(tmp_path / "model.ngmodel", min_documents=1)
    assert [answer.label for answer in ngstore.load(tmp_path / "model.ngmodel").classify(texts)] == labels
    explained = store.explain("CORNER MART")
    assert explained.base + sum(x.contribution for x in explained.contributions) == pytest.approx(
        explained.score
    )
    store.rename_category("Groceries", "Basics")
    assert store.classify("CORNER MART").label == "Basics"
