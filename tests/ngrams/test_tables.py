"""Adding up, regrouping and truncating tables of counts, against plain dictionaries."""

from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ngstore.api import Counts, Ngrams, Scheme, Texts
from ngstore.models.function_plugins import unit_named
from ngstore.ngrams.arrays import stable_order

seeded = settings(max_examples=60, deadline=None, derandomize=True, database=None)
TEXTS = st.lists(st.text(st.sampled_from("abc  é你"), max_size=60), max_size=9)
SCHEMES = st.builds(Scheme, st.sampled_from(["byte", "char", "word"]).map(unit_named), st.integers(1, 3))
WORDS = Scheme(unit_named("word"), 1)


def cells(counts):
    spelt = counts.ngrams.spell()
    places = list(zip(counts.rows.tolist(), counts.columns.tolist(), strict=True))
    assert places == sorted(set(places)) and len(set(spelt)) == len(spelt)
    assert counts.ngrams.tokens.tolist() == sorted(counts.ngrams.tokens.tolist())
    assert list(counts.ngrams.words) == sorted(set(counts.ngrams.words))
    numbers = zip(places, counts.values.tolist(), counts.documents.tolist(), strict=True)
    return {(spelt[row], column): (value, documents) for (row, column), value, documents in numbers}


@seeded
@given(st.lists(TEXTS, min_size=1, max_size=5), SCHEMES, st.sampled_from([2, 9, 50]), st.randoms())
def test_signed_tables_add_up_and_zeros_are_dropped(batches, scheme, width, chance):
    values, documents, parts = Counter(), Counter(), []
    for texts in batches:
        members = [
            [(chance.randrange(width), chance.choice([1, -1])) for _ in range(chance.randrange(4))]
            for _ in texts
        ]
        counts = Texts(texts).count(scheme)
        parts.append(counts.regroup(members, width))
        assert cells(Texts(texts).count_groups(scheme, members, width)) == cells(parts[-1])
        for (ngram, text), (value, _) in cells(counts).items():
            for column, sign in members[text]:
                values[ngram, column] += sign * value
                documents[ngram, column] += sign
    expected = {cell: (values[cell], documents[cell]) for cell in values if values[cell] or documents[cell]}
    assert cells(Counts.total(parts)) == expected
    united, places = Ngrams.union([part.ngrams for part in parts])
    assert [united.spell(rows) for rows in places] == [part.ngrams.spell() for part in parts]


@seeded
@given(TEXTS, SCHEMES, st.sampled_from([1, 7, 2**40]), st.randoms())
def test_the_most_frequent_ngrams_are_the_first_of_the_ranking(texts, scheme, factor, chance):
    counts = Texts(texts).count(scheme)
    order, firsts = replace(counts, values=counts.values.astype(np.int64) * factor).ranking
    lengths = [chance.randrange(6) for _ in texts]
    starts, rows, values = Texts(texts).most_frequent(scheme, lengths)
    for column, length in enumerate(lengths):
        own = sorted(np.flatnonzero(counts.columns == column), key=lambda entry: -counts.values[entry])
        assert list(order[firsts[column] : firsts[column + 1]]) == own
        listed = slice(starts[column], starts[column + 1])
        assert list(rows[listed]) == list(counts.rows[own[:length]])
        assert list(values[listed]) == list(counts.values[own[:length]])


@pytest.mark.parametrize("bits", [1, 20, 55, 63])
def test_keys_of_any_size_are_sorted_stably(bits):
    keys = np.tile(np.random.default_rng(0).integers(0, 2**bits - 1, 500, endpoint=True), 3)
    assert (stable_order(keys) == keys.argsort(kind="stable")).all()


@pytest.mark.parametrize(
    "damage",
    [
        {"starts": np.array([0, 9, 3])},
        {"starts": np.array([0, 3])},
        {"columns": np.array([0, 1, 2])},
        {"columns": np.array([0, -1, 1])},
        {"documents": np.ones(2, np.int32)},
    ],
)
def test_a_table_whose_arrays_do_not_fit_is_refused(damage):
    counts = Texts(["a", "a b"]).count(WORDS)
    broken = replace(counts, **damage)
    for use in (broken.pooled, lambda: counts.plus(broken)):
        with pytest.raises(ValueError, match="a table"):
            use()


@pytest.mark.parametrize("members", [[[(0, 1)]], [[(0, 1)], [(2, 1)]], [[(-1, 1)], []]])
def test_regrouping_refuses_columns_that_are_out_of_range(members):
    with pytest.raises(ValueError, match="new columns"):
        Texts(["a", "a b"]).count(WORDS).regroup(members, 2)
    with pytest.raises(ValueError, match="new columns"):
        Texts(["a", "a b"]).count_groups(WORDS, members, 2)
