"""`similar`, `concordance` and `tokens`."""

import math
from collections import Counter

import pytest
from support.hashed import Centroid, hashed
from support.helpers import connected, every_table, in_full, run, synthetic

import ngstore
from ngstore import Document, Occurrence, Store
from ngstore.api import Texts
from ngstore.research.similar import PRIOR
from ngstore.runtime import registry
from ngstore.storage import document_index

QUERY = "the rocket and zebra soup"


@pytest.fixture(autouse=True)
def _several_small_segments(monkeypatch):
    monkeypatch.setattr(document_index, "FEWEST_CHARACTERS", 150)
    monkeypatch.setattr("ngstore.ngrams.texts.CHUNK_TEXTS", 9)


def by_the_formula(documents, query):
    def grams(text):
        return Counter(f" {text} "[start : start + 5] for start in range(len(text) - 2))

    own = {document.id: grams(document.text) for document in documents}
    corpus = sum(own.values(), Counter())
    known = [gram for gram in grams(query).elements() if gram in corpus]

    def score(counts):
        chances = {gram: corpus[gram] / corpus.total() for gram in known}
        smoothed = ((counts[g] + PRIOR * chances[g]) / (counts.total() + PRIOR) / chances[g] for g in known)
        return sum(map(math.log, smoothed)) / len(known)

    return {name: score(counts) for name, counts in own.items() if counts.keys() & known}


def test_scores_follow_the_formula_after_any_history_and_only_new_texts_are_counted(store, db, monkeypatch):
    documents, counted, count = synthetic(30), [], Texts.count
    store.train(documents)
    store.similar("anything")
    documents += (more := synthetic(2, seed=1, prefix="more"))
    store.train(more)
    store.relabel({"d1": "space"})
    monkeypatch.setattr(Texts, "count", lambda texts, scheme: counted.extend(texts) or count(texts, scheme))
    with Store(db) as later:
        found = later.similar(QUERY, top=99)
    assert {x.id: x.score for x in found} == pytest.approx(by_the_formula(documents, QUERY))
    assert [x.score for x in found] == sorted((x.score for x in found), reverse=True)
    assert QUERY in counted and set(counted) <= {QUERY, *(d.text for d in documents[27:])}

    store.remove([found[0].id, "more1"])
    store.train([new := Document("zebra soup", ("food",), "new")])  # it takes the number of one that went
    left = [*(d for d in documents if d.id not in (found[0].id, "more1")), new]
    assert {x.id: x.score for x in store.similar(QUERY, top=99)} == pytest.approx(by_the_formula(left, QUERY))


def test_erasure_reaches_the_index(store):
    store.train([Document("xylophonist", ("food",), "secret"), *synthetic(20)], model="profile:n=1")
    assert store.similar("xylophonist", unit="word")[0].id == "secret"
    assert "xylophonist" in in_full(store.sql("select arrays from _cache"))
    store.remove("secret")
    assert "xylophonist" not in every_table(store) and store.similar("xylophonist", unit="word") == []


def test_a_document_a_measure_or_an_encoder(store, db):
    documents = synthetic(30)
    store.train([*documents, Document(f"{documents[4].text} again", ("food",), "near")])
    model = "profile:unit=word,n=1,length=all,measure=cosine"
    from_d4 = {x.b: -x.distance for x in store.distances(model=model, documents=True) if x.a == "d4"}
    assert {x.id: x.score for x in store.similar(document="d4", model=model, top=99)} == pytest.approx(
        from_d4
    )
    with registry.restored_afterwards():
        ngstore.register("encoder", hashed)
        ngstore.register("classifier", Centroid, "centroid")
        assert "keeps no encoder" in run("similar", "-t", "moon", "--encoder", "--db", db).err
        store.add_model("centroid:size=64")
        for flags in ([], ["--model", model], ["--model", "centroid"], ["--encoder"]):
            [row] = run(
                "similar", "--document", "d4", "--top", 1, *flags, "--db", db, "--format", "json"
            ).json
            assert (row["id"], row["excerpt"]) == ("near", f"{documents[4].text} again")
    assert "no stored document" in run("similar", "--document", "nobody", "--db", db).err
    assert store.similar("") == store.similar("ωωωωω") == store.similar("ω", model=model) == []


def test_chinese_is_searched_by_pairs_of_characters(store):
    store.train(synthetic(9))
    store.train(
        [Document("今天的天气很好", ("a",), "weather"), Document("无法登录我的账户", ("b",), "login")]
    )
    assert [x.id for x in store.similar("账户")] == ["login"]


TEXTS = [
    "Don’t  charge my CREDIT\ncard… credit cards, accredit card; ﬁne credit card.",
    "IŞIK ışık banana, back\\slash 登录账户，登录 हिन्दी भाषा aaaa",
]


@pytest.mark.parametrize(
    "model", ["weighted:chars=3", "profile:n=2", "weighted:unit=prefix3,punctuation=false,chars=2"]
)
def test_every_ngram_of_a_profile_is_found_as_often_as_it_is_counted(tmp_path, model):
    with Store(tmp_path / "store.db") as store:
        store.train([Document(text, ("a",)) for text in TEXTS], model=model)
        for row in store.profile("a", top=999):
            found = store.concordance(row.ngram, unit=f"{row.unit}:{row.variant}")
            assert len(found) == row.count, row
            assert all(any(x.before + x.match + x.after in text for text in TEXTS) for x in found)


def test_a_concordance_has_the_documents_own_spelling(store, db):
    store.train([Document(TEXTS[0], ("a",), "1"), Document("a credit card", ("b",), "2")])
    assert [x.match for x in store.concordance("credit card")] == [
        "CREDIT\ncard",
        "credit card",
        "credit card",
    ]
    assert store.concordance("Credit Card", category="B") == [Occurrence("2", "a ", "credit card", "")]
    assert [x.match for x in store.concordance("don't")] == ["Don’t"]
    assert len(store.concordance("credit", top=2)) == 2 and store.concordance("zebra") == []
    shown = run("concordance", "ccred", "--db", db, "--format", "json")
    assert [list(row) for row in shown.json] == [["document", "before", "match", "after"]]
    assert "matches of its characters" in shown.err
    lines = run("concordance", "card", "--db", db).out.splitlines()[2:]
    assert len({line.index("  card") for line in lines}) == 1


def test_tokens_need_no_store():
    def tokens(*flags):
        return [row["token"] for row in run("tokens", *flags, "--format", "json").json]

    assert tokens("--unit", "prefix3:casing=turkish", "-t", "IŞIKLAR yandı!") == ["ışı", "yan", "!"]
    assert tokens("--unit", "char", "-n", 2, "-t", "aba") == [" a", "ab", "ba", "a "]
    assert tokens("--unit", "byte", "-t", "é") == ["\\xc3", "\\xa9"] and tokens("-t", "") == []
    assert "has no option 'size'" in run("tokens", "--unit", "word:size=2", "-t", "a").err


def test_a_text_that_goes_back_to_the_inbox_leaves_the_index(store, monkeypatch):
    monkeypatch.setattr(document_index, "FEWEST_CHARACTERS", 0)
    store.train(synthetic(20))
    store.add_to_inbox([Document("xylophonist", id="waiting")])
    store.relabel({"waiting": "food"})
    assert store.similar("xylophonist", unit="word")[0].id == "waiting"
    store.undo(yes=True)
    assert store.similar("xylophonist", unit="word") == []
    store.remove("waiting")
    assert "xylophonist" not in every_table(store)


def test_check_recounts_the_index(store, db):
    store.train(synthetic(20))
    store.similar("moon"), store.similar("moon", unit="word")
    assert not store.check()
    with connected(db) as connection:
        stale = connection.execute("select fingerprint, part, arrays from _cache").fetchall()
    store.train([Document("zebra", ("sport",), "d0")])
    with connected(db) as connection:
        for row in stale:
            connection.execute(
                f"insert into _cache values ({', '.join(['%s' if '://' in db else '?'] * 3)})", row
            )
    assert [found.part for found in store.check(repair=True)] == ["search index"] and not store.check()


def test_a_match_stays_in_place_after_characters_that_merge(store):
    store.train([Document("test ｶﾞｲﾄﾞ after", ("a",))])
    assert [store.concordance(x, unit="char")[0].match for x in ("after", "ガイド")] == ["after", "ｶﾞｲﾄﾞ"]
