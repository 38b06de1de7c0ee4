"""Distances and the frequency table, against scipy and scikit-learn."""

import csv
import io
import pickle

import numpy as np
import pytest
from scipy import stats
from scipy.spatial import distance, procrustes
from sklearn.base import clone
from sklearn.decomposition import PCA
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from support.helpers import run, synthetic

from ngstore import Document, NgstoreError
from ngstore.report import distance_charts
from ngstore.sklearn import NgramVectorizer

DOCUMENTS = sorted(synthetic(24), key=lambda document: document.id)
TEXTS = [document.text for document in DOCUMENTS]
WORDS = "profile:unit=word,n=1,length=all"
SCIPY = {
    "cosine": lambda f: distance.pdist(f, "cosine"),
    "jensen-shannon": lambda f: distance.pdist(f, lambda p, q: distance.jensenshannon(p, q, 2) ** 2),
    "hellinger": lambda f: distance.pdist(np.sqrt(f)) / np.sqrt(2),
    "symmetric-difference": lambda f: distance.pdist(f > 0, "cityblock"),
    "dice": lambda f: distance.pdist(f > 0, "dice"),
    "ruzicka": lambda f: 2 / (1 + 1 / distance.pdist(f, "braycurtis")),
    "delta": lambda f: (
        distance.pdist(z := stats.zscore(f[:, np.ptp(f, axis=0) > 0]), "cityblock") / z.shape[1]
    ),
    "cosine-delta": lambda f: distance.pdist(stats.zscore(f[:, np.ptp(f, axis=0) > 0]), "cosine"),
}


def counted(texts, **options):
    vectorizer = CountVectorizer(token_pattern=r"\S+", **options)
    return vectorizer.fit_transform(texts).toarray(), list(vectorizer.get_feature_names_out())


def shares(counts):
    return counts / counts.sum(axis=1, keepdims=True)


@pytest.mark.parametrize("measure", SCIPY)
def test_distances_between_categories_and_between_documents_are_scipys(store, measure):
    store.train(DOCUMENTS)
    names = sorted({document.labels[0] for document in DOCUMENTS})
    joined = [" ".join(d.text for d in DOCUMENTS if name in d.labels) for name in names]
    for of_documents, texts, expected_names in (
        (False, joined, names),
        (True, TEXTS, [d.id for d in DOCUMENTS]),
    ):
        found = store.distances(model=f"{WORDS},measure={measure}", documents=of_documents)
        expected = distance.squareform(SCIPY[measure](shares(counted(texts)[0])))
        assert found.names == expected_names and found.values == pytest.approx(expected, abs=1e-7)


def test_several_lengths_make_one_profile(store):
    store.train(DOCUMENTS)
    found = store.distances(model="profile:unit=word,n=1+2,length=all,measure=cosine", documents=True)
    expected = distance.pdist(counted(TEXTS, ngram_range=(1, 2))[0], "cosine")
    assert found.values == pytest.approx(distance.squareform(expected))


def test_the_map_of_euclidean_distances_is_the_first_two_principal_components():
    points = np.random.default_rng(0).normal(size=(12, 5)) * [5, 3, 1, 1, 1]
    placed, share = distance_charts.mapped(distance.squareform(distance.pdist(points)))
    pca = PCA(2).fit(points)
    assert procrustes(placed, pca.transform(points))[2] == pytest.approx(0, abs=1e-12)
    assert share == pytest.approx(pca.explained_variance_ratio_.sum())


@pytest.mark.slow
def test_the_command_lists_pairs_draws_three_figures_and_refuses_what_it_cannot_do(store, db, tmp_path):
    store.train([*DOCUMENTS, Document("the moon", ("<$x^$>",), "_odd $\\id$")])
    rows = run("distances", "--db", db, "--format", "json").json
    assert len(rows) == 12 and list(rows[0]) == ["a", "b", "distance"]
    for kind, flags in {
        "svg": [],
        "png": ["--documents"],
        "pdf": ["--documents", "--where", "id < 'd1'"],
    }.items():
        drawn = run("distances", *flags, "--db", db, "--figures", tmp_path / kind, "--figure-format", kind)
        assert drawn.code == 0, drawn.err
        assert {file.stem for file in (tmp_path / kind).iterdir()} == {"heat-map", "dendrogram", "map"}
    assert "&lt;$x^$&gt;" in (tmp_path / "svg" / "dendrogram.svg").read_text()
    assert (tmp_path / "pdf" / "map.pdf").read_bytes().startswith(b"%PDF")
    assert "measures no distances" in run("distances", "-m", "stacked", "--db", db).err
    assert "there are 1" in run("distances", "--documents", "--where", "id = 'd1'", "--db", db).err


@pytest.mark.parametrize("n", [1, 2])
def test_the_matrix_and_the_vectorizer_are_scikit_learns_counts_of_the_most_frequent(store, n, monkeypatch):
    monkeypatch.setattr("ngstore.ngrams.texts.CHUNK_TEXTS", 7)
    store.train(
        [Document(d.text, (*d.labels, "extra")[: 1 + i % 2], d.id) for i, d in enumerate(DOCUMENTS)],
        document_profile_length=2,
    )
    counts, names = counted(TEXTS, ngram_range=(n, n))
    top = np.argsort(-counts.sum(axis=0), kind="stable")[:15]
    frequencies = shares(counts)[:, top]
    for values, expected in {
        "count": counts[:, top],
        "frequency": frequencies,
        "z": stats.zscore(frequencies),
    }.items():
        found, vectorizer = (
            store.matrix(n=n, top=15, values=values),
            NgramVectorizer(n=n, top=15, values=values),
        )
        table = vectorizer.fit_transform(iter(TEXTS))
        assert found.ngrams == [names[column] for column in top] == list(vectorizer.get_feature_names_out())
        assert found.values == pytest.approx(expected)
        assert (table if values == "z" else table.toarray()) == pytest.approx(expected)


def test_the_vectorizer_works_in_a_pipeline_and_on_unknown_and_empty_texts():
    pipeline = make_pipeline(NgramVectorizer("char:casing=keep", 3, None, "z"), LogisticRegression())
    fitted = pickle.loads(pickle.dumps(clone(pipeline).fit(TEXTS, [d.labels[0] for d in DOCUMENTS])))
    assert fitted.predict(["orbit rocket launch", "", "ωωω"])[0] == "space"
    with pytest.raises(ValueError, match="count, frequency or z"):
        NgramVectorizer(values="tf").fit(TEXTS)


def test_the_matrix_is_wide_in_csv_and_nested_in_json_whatever_the_ngrams_are(store, db):
    store.train([Document("id id labels =", ("a",), "1"), Document("id x", ("a", "b"), "2")])
    assert run("matrix", "--top", 3, "--db", db, "--format", "json").json == [
        {"id": "1", "labels": ["a"], "counts": {"id": 2, "=": 1, "labels": 1}},
        {"id": "2", "labels": ["a", "b"], "counts": {"id": 1, "=": 0, "labels": 0}},
    ]
    header, first, _ = csv.reader(io.StringIO(run("matrix", "--top", 3, "--db", db, "--format", "csv").out))
    assert (header, first) == (["id", "labels", "\\id", "'=", "\\labels"], ["1", '["a"]', "2", "1", "1"])
    assert store.matrix(where="id = '2'", values="z").values.tolist() == [[0, 0]]
    assert store.matrix(where="id = '3'", values="z").ids == []
    with pytest.raises(NgstoreError, match="1 to 10 long"):
        store.matrix(n=11)
