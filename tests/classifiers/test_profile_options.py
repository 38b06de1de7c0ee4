"""What `profile` and `knn` give a measure, beyond the paper's rules."""

import math
from collections import Counter
from dataclasses import replace

import pytest
from support.helpers import connected, synthetic

import ngstore
from ngstore import testing
from ngstore.api import Texts, measure
from ngstore.models.parsing import parse
from ngstore.models.training import InMemory
from ngstore.runtime import registry

DOCUMENTS = synthetic(15)
TEXT = "the moon the moon rocket zebra soup"
FOOD = [document.text for document in DOCUMENTS if document.labels == ("food",)]


def grams(texts, lengths=(1,)):
    split = [text.split() for text in texts]
    return Counter(" ".join(w[i : i + n]) for w in split for n in lengths for i in range(len(w) - n + 1))


def ranked(counts):
    return sorted(counts, key=lambda gram: (-counts[gram], gram.count(" "), gram))


def first_comparison(options, corpus=True):
    """With the category food."""
    seen = []
    with registry.restored_afterwards():
        ngstore.register("measure", measure(corpus=corpus)(lambda c: seen.append(c) or 0), "spy")
        parse(f"profile:unit=word,measure=spy,{options}").fit(InMemory.of(DOCUMENTS)).score(Texts([TEXT]))
    return seen[0]


@pytest.mark.parametrize("lengths", [(1,), (1, 2)])
def test_lengths_document_frequencies_and_the_uncut_corpus(lengths):
    c = first_comparison(f"n={'+'.join(map(str, lengths))},length=9,document_length=4")
    corpus = grams([document.text for document in DOCUMENTS], lengths)
    assert list(c.document.ngrams) == ranked(grams([TEXT], lengths))[:4]
    assert list(c.category.ngrams) == ranked(grams(FOOD, lengths))[:9]
    assert list(c.category.documents) == [
        sum(g in grams([x], lengths) for x in FOOD) for g in c.category.ngrams
    ]
    assert dict(zip(c.corpus.ngrams, c.corpus.counts, strict=True)) == corpus
    whole = first_comparison(f"n={'+'.join(map(str, lengths))},length=all")
    assert (len(whole.document), len(whole.category)) == (
        len(grams([TEXT], lengths)),
        len(grams(FOOD, lengths)),
    )
    expected = [ranked(corpus).index(g) if g in corpus else -1 for g in whole.document.ngrams]
    assert list(whole.document.ranks_in(whole.corpus)) == expected and -1 in expected
    food = list(whole.category.ngrams)
    in_food = [food.index(g) if g in food else -1 for g in whole.document.ngrams]
    assert list(whole.document.ranks_in(whole.category)) == in_food
    assert list(whole.category.ranks_in(whole.corpus)) == [ranked(corpus).index(g) for g in food]


def test_the_corpus_must_be_asked_for():
    with pytest.raises(ValueError, match=r"@measure\(corpus=True\)"):
        assert first_comparison("n=1", corpus=False).corpus


@pytest.mark.parametrize("rarity", ["categories", "documents"])
def test_rarity_weights_both_profiles_before_they_are_cut(rarity):
    by_label = [
        " ".join(d.text for d in DOCUMENTS if name in d.labels) for name in ("food", "space", "sport")
    ]
    holders = by_label if rarity == "categories" else [document.text for document in DOCUMENTS]
    c = first_comparison(f"n=1,length=5,rarity={rarity}")
    for profile, texts in ((c.document, [TEXT]), (c.category, FOOD)):
        held = {word: max(sum(word in text.split() for text in holders), 1) for word in grams(texts)}
        weighted = Counter({w: n * math.log((1 + len(holders)) / held[w]) for w, n in grams(texts).items()})
        assert list(profile.ngrams) == ranked(weighted)[:5]
        assert list(profile.frequencies) == pytest.approx(
            [weighted[w] / weighted.total() for w in profile.ngrams]
        )


@pytest.mark.parametrize("length", ["all", 4])
def test_knn_by_a_measure_votes_by_rank(length):
    data = InMemory.of(DOCUMENTS)
    by_measure, by_cosine = (
        parse(f"knn:k=3,length={length},{x}").fit(data).score(Texts([TEXT]))
        for x in ("measure=cosine", "idf=false")
    )
    assert [1 + near.similarity for near in by_measure.neighbours[0]] == pytest.approx(
        [near.similarity for near in by_cosine.neighbours[0]]
    )
    labels, votes = {d.id: d.labels[0] for d in DOCUMENTS}, Counter()
    for place, near in enumerate(by_measure.neighbours[0], 1):
        votes[labels[near.id]] += 1 / place
    assert list(by_measure.values[0]) == pytest.approx([votes[name] for name in data.categories])


@pytest.mark.parametrize(
    "spec",
    [
        "profile:n=2+3,rarity=categories,measure=d2",
        "profile:n=3,length=all,document_length=20",
        "knn:k=3,measure=d2,length=30",
    ],
)
def test_they_conform_and_are_kept_renamed_and_shipped(store, tmp_path, spec):
    testing.assert_conforms("classifier", spec)
    store.train(synthetic(40), model=spec)
    before = store.classify(TEXT)
    store.rename_category("food", "victuals")
    after = store.classify(TEXT)
    assert [replace(x, label="") for x in after.scores] == [replace(x, label="") for x in before.scores]
    if spec.startswith("profile"):
        store.export_model(tmp_path / "file", min_documents=1)
        assert ngstore.load(tmp_path / "file").explain(TEXT) == store.explain(TEXT)


def test_a_model_that_was_kept_before_its_classifier_gained_options_is_the_same_model(store, db):
    store.train(synthetic(9), model="profile:n=3")
    with connected(db) as connection:
        connection.execute("update _models set full_spec = 'profile:unit=byte,n=3,length=auto,pad=true'")
    assert store.add_model("profile:n=3").name == "profile:n=3" and len(store.models()) == 1
