"""The compiled loops that `ngstore.api` offers give the right values, and refuse arrays that do not fit."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from ngstore import Document, testing
from ngstore.api import Matcher, Matches, Scheme, StoredProfiles, Texts
from ngstore.errors import PluginError
from ngstore.models.function_plugins import unit_named
from ngstore.ngrams import matching

SHARES = f"{Path(__file__).parents[2] / 'examples/plugins/shares.py'}:Shares"
WORDS = Scheme(unit_named("word"), 1)


def table():
    counts = Texts(["a a b", "b b b c"]).count(WORDS)
    return counts.with_values(counts.values)


@pytest.mark.parametrize("is_whole", [False, True])
def test_matches_describe_each_pair(monkeypatch, is_whole):
    monkeypatch.setattr(matching, "_CALL_COST", 1000 if is_whole else -1000)
    matches = Matcher(table()).match(Texts(["c x b b", "", "a"]), WORDS)
    assert matches.is_whole == is_whole
    assert matches.row_lengths.tolist() == [1, 0, 2, 1]
    assert matches.row_sums.tolist() == [1, 0, 4, 2]
    assert matches.column(0, -1).tolist() == [-1, -1, 1, 2]
    assert matches.dot(matches.distinct.counts).tolist() == [[2, 7], [0, 0], [2, 0]]


def test_an_empty_table_matches_nothing():
    matches = Matcher(Texts([""]).count(WORDS)).match(Texts(["a"]), WORDS)
    assert (matches.row_sums.tolist(), matches.column(0, 5).tolist()) == ([0], [5])


def test_overlaps_have_the_ranks_of_the_shared_ngrams():
    stored = StoredProfiles(table(), table().column_sums)
    first, second = stored.overlaps(Texts(["c c c x x b a", "x"]).count(WORDS), 3)
    ranks = [(c.document_ranks.tolist(), c.category_ranks.tolist()) for c in first.comparisons()]
    assert ranks == [([2], [0]), ([0], [1])]
    assert (first.related.tolist(), second.related.tolist()) == ([True, True], [False, False])


@pytest.mark.parametrize(
    "damage",
    [
        {"columns": np.array([0, 0, 1, 2])},
        {"columns": np.array([0, -1, 1, 1])},
        {"starts": np.array([0, 9, 3, 4])},
        {"starts": np.array([0, 1, 4])},
        {"values": np.ones(3)},
    ],
)
def test_a_table_whose_arrays_do_not_fit_is_refused(damage):
    texts, damaged = Texts(["a b c"]), replace(table(), **damage)
    for use in (
        lambda: texts.count(WORDS).dot(damaged),
        lambda: damaged.dot(table()),
        lambda: Matches.of(texts, WORDS, damaged),
        lambda: Matcher(damaged).match(texts, WORDS),
        lambda: StoredProfiles(damaged, np.ones(2)),
    ):
        with pytest.raises(ValueError, match="a table"):
            use()


def test_the_documented_classifier_shares_each_vote(store):
    testing.assert_conforms("classifier", SHARES)
    store.train([Document("a b", "x"), Document("b c", "y"), Document("b d", "y")])
    scores = store.classify("a a b z", model=SHARES).scores
    assert {x.label: x.score for x in scores} == pytest.approx({"x": 4 / 3, "y": 2 / 3})


@pytest.mark.parametrize(
    "damage",
    [{"starts": np.array([0, 99])}, {"tokens": np.array([0, 7], np.uint32)}, {"distinct": ["a", "a"]}],
)
def test_words_whose_arrays_do_not_fit_are_refused(tmp_path, damage):
    path = tmp_path / "units.py"
    path.write_text(
        "from dataclasses import replace\n"
        "from numpy import array, uint32\n"
        "from ngstore.api import split_words, unit\n"
        f"@unit(version='1', batch=lambda texts: replace(split_words(texts), **{damage!r}))\n"
        "def split(text): return text.split()\n"
    )
    with pytest.raises(PluginError, match="do not fit together"):
        Texts(["a b"]).count(Scheme(unit_named(f"{path}:split", files=True), 1))


@pytest.mark.parametrize("unit", ["char", "word"])
@pytest.mark.parametrize(("part", "expected"), [(slice(-1), [0, 1, 2, -1]), (slice(1, None), [1, -1, -1, 2])])
def test_entries_are_found_by_a_part_of_each_ngram(unit, part, expected):
    def counts(texts, n):
        if unit == "word":
            return Texts(" ".join(text) for text in texts).count(Scheme(unit_named("word"), n))
        return Texts(texts).count(Scheme(unit_named("char", "edges=false"), n))

    # The entries are a, b of the first text and b of the second; then ab, bc of the first and bd, db.
    assert counts(["ab", "b"], 1).entries_of(counts(["abc", "bdb"], 2), part).tolist() == expected
