from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ngstore.api import Example, Scheme, Texts, chunks
from ngstore.models.function_plugins import unit_named
from ngstore.models.training import count_by_category
from ngstore.ngrams import spelling
from ngstore.ngrams import texts as texts_module

seeded = settings(max_examples=150, deadline=None, derandomize=True, database=None)
TEXTS = st.lists(st.text(st.sampled_from("ab \0\\.éя你🙂"), max_size=40), max_size=6)
SCHEMES = st.builds(
    Scheme, st.sampled_from(["byte", "char", "word"]).map(unit_named), st.integers(1, 10), st.booleans()
)


def plain_counts(text, scheme):
    tokens = scheme.unit(text)
    tokens = list(map(chr, tokens) if isinstance(tokens, bytes) else tokens)
    if scheme.boundaries:
        tokens = [spelling.START, *tokens, spelling.END]
    return Counter(tuple(tokens[i : i + scheme.n]) for i in range(len(tokens) - scheme.n + 1))


def as_tuples(ngrams):
    name = ngrams.words.__getitem__ if ngrams.kind == "words" else chr
    return [tuple(map(name, row)) for row in ngrams.tokens.tolist()]


def as_columns(table, values):
    ngrams, columns = as_tuples(table.ngrams), [Counter() for _ in range(table.width)]
    for row, column, value in zip(table.rows, table.columns, values.tolist(), strict=True):
        columns[column][ngrams[row]] = value
    return columns


@seeded
@given(TEXTS, SCHEMES)
def test_counts_equal_plain_counting_and_are_sorted(texts, scheme):
    counts = Texts(texts).count(scheme)
    assert as_columns(counts, counts.values) == [plain_counts(text, scheme) for text in texts]
    assert as_tuples(counts.ngrams) == sorted(set(as_tuples(counts.ngrams)))


@seeded
@given(TEXTS, SCHEMES, st.randoms(use_true_random=False), st.sampled_from([1, 30, 1000]))
def test_category_counts_are_sums_whatever_the_chunks(texts, scheme, chance, chunk_size):
    examples = [
        Example("", text, tuple(sorted(chance.sample(range(3), chance.randint(1, 2))))) for text in texts
    ]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(texts_module, "CHUNK_CHARACTERS", chunk_size)
        counts = count_by_category(examples, [scheme], 3)[scheme]
    own = [[plain_counts(e.text, scheme) for e in examples if k in e.labels] for k in range(3)]
    assert as_columns(counts, counts.values) == [sum(parts, Counter()) for parts in own]
    assert as_columns(counts, counts.documents) == [
        Counter(g for part in parts for g in part) for parts in own
    ]


@seeded
@given(TEXTS, TEXTS, SCHEMES)
def test_a_product_of_tables_equals_the_plain_sum(first, second, scheme):
    found = Texts(first).count(scheme).dot(Texts(second).count(scheme))
    ours, theirs = ([plain_counts(text, scheme) for text in texts] for texts in (first, second))
    assert found.tolist() == [[sum(a[g] * b[g] for g in a) for b in theirs] for a in ours]


def test_long_ngrams_of_a_large_alphabet_never_merge():
    letters = np.random.default_rng(0).integers(0x4E00, 0x9FFF, 3000).tolist()
    text = "".join(map(chr, letters + letters[:500]))
    scheme = Scheme(unit_named("char"), 32)
    counts = Texts([text]).count(scheme)
    assert as_columns(counts, counts.values) == [plain_counts(text, scheme)]


def test_ranks_go_by_count_and_then_by_raw_bytes():
    counts = Texts(["zz\\é\0A"]).count(Scheme(unit_named("byte"), 1))
    ranked = [counts.ngrams.spell()[row] for row in counts.rows[counts.ranks.argsort()]]
    assert ranked == ["z", r"\x00", "A", r"\\", r"\xa9", r"\xc3"]


def test_occurrences_name_the_ngram_at_each_position():
    texts, scheme = Texts(["to be or not to be"]), Scheme(unit_named("word"), 2)
    spelt = texts.count(scheme).ngrams.spell()
    assert [spelt[row] for row in texts.occurrences(scheme)] == [
        "to be",
        "be or",
        "or not",
        "not to",
        "to be",
    ]


def test_chunks_keep_every_item_in_order():
    assert list(chunks(["aaa", "b", "cc", "dddd", "e"], str, 4)) == [["aaa", "b"], ["cc", "dddd"], ["e"]]
