"""The hash table finds exactly the rows that a binary search does, however its keys collide."""

import numpy as np
import pytest
from support.helpers import synthetic

from ngstore.api import Texts
from ngstore.kernels import SEED, lookup
from ngstore.kernels.lexicon import WordTable
from ngstore.models.parsing import parse
from ngstore.models.training import InMemory
from ngstore.ngrams import matching


# With the seed 1, every small key has the same slot and the same tag.
@pytest.mark.parametrize("seed", [SEED, 1], ids=["random", "colliding"])
def test_rows_are_found_by_their_whole_keys(seed):
    generator = np.random.default_rng(0)
    keys = np.unique(generator.integers(0, 900, 300))
    tokens = generator.integers(0, 30, 1000).astype(np.uint32)
    rows = lookup.KeyTable(keys, 2, np.arange(30), 30, seed).rows_of(tokens, np.arange(999, dtype=np.int32))
    row_of = {key: row for row, key in enumerate(keys.tolist())}
    assert rows.tolist() == [row_of.get(key, -1) for key in (30 * tokens[:-1] + tokens[1:]).tolist()]


@pytest.mark.parametrize("seed", [SEED, 1], ids=["random", "colliding"])
def test_words_are_found_by_all_their_characters(seed):
    words = ["a", "ab", "abc", "b", "ba", "ß", "字", "\U0001f600", "a\0", *map(str, range(200))]
    wanted = [*words[::-1], "", "abcd", "c", "字字", "\0"]
    numbers = WordTable(words, seed).numbers(wanted)
    assert numbers.tolist() == [words.index(word) if word in words else len(words) for word in wanted]


@pytest.mark.parametrize("model", ["stacked", "weighted"])
def test_a_hashed_table_gives_the_scores_that_picked_rows_do(model, monkeypatch):
    texts = [*(document.text for document in synthetic(20, seed=1)), "", "unknown 字 words"]
    found = []
    for cost in (-(10**9), 10**9):
        monkeypatch.setattr(matching, "_CALL_COST", cost)
        data = InMemory.of(synthetic(90))
        fitted = parse(model).fit(data)
        found.append(fitted.score(Texts(texts)).values)
        assert data.match(fitted.model.schemes()[0], Texts(texts)).is_whole == (cost > 0)
    assert np.array_equal(*found)
