"""Counts reach the database as formatted text, and must arrive unchanged."""

import json
from dataclasses import replace
from itertools import product

import numpy as np
import pytest

from ngstore.api import Ngrams, Scheme, Texts
from ngstore.models.function_plugins import unit_named
from ngstore.storage.backends import lines
from ngstore.storage.backends.location import locate

ODD = ['a "b" \\ \\u0000 %s % {c}: 12, \0\x01\x1f\x7f\t\r\n\\. é\u2028你🙂 ' + "long" * 80, "12 a \\N"]


@pytest.mark.parametrize("unit", ["byte", "char", "word"])
@pytest.mark.parametrize("n", [1, 3, 8])
def test_json_lines_hold_the_spellings_and_the_numbers(unit, n):
    ngrams = Texts(ODD).count(Scheme(unit_named(unit), n, True)).ngrams
    rows = np.arange(len(ngrams))[::-1]
    numbers = np.resize([0, 9, 10, -1, 2**63 - 1, -(2**63)], len(rows))
    text, starts = lines.Lines(ngrams, lines.for_json).format('["%",%]', rows, numbers)
    found = [json.loads(text[starts[line] : starts[line + 1]]) for line in range(len(rows))]
    assert found == [list(pair) for pair in zip(ngrams.spell(rows), numbers.tolist(), strict=True)]


def test_any_bytes_are_spelt_as_the_utf8_decoder_reads_them():
    edges = bytes.fromhex("00 5c 7f 80 8f 90 9f a0 bf c1 c2 df e0 e1 ed ef f0 f4 f5")
    ngrams = Ngrams("bytes", np.array(list(product(edges, repeat=4)), np.uint32))
    text = lines.Lines(ngrams, lines.for_json).format('"%",', np.arange(len(ngrams)))[0]
    assert json.loads(b"[%s]" % text[:-1]) == ngrams.spell()


@pytest.mark.parametrize("unit", ["byte", "char", "word"])
def test_odd_ngrams_and_huge_counts_are_stored_exactly(db, unit, monkeypatch):
    monkeypatch.setattr(lines, "_NGRAMS_PER_SLAB", 11)
    monkeypatch.setattr(lines, "_ENTRIES_PER_BATCH", 7)
    counts = Texts(ODD).count(Scheme(unit_named(unit), 2, True))
    size = len(counts.values)
    counts = replace(counts, values=np.resize([1, 2**61], size), documents=np.resize([2**29, 1, 5], size))
    negated = replace(counts, values=-counts.values, documents=-counts.documents)
    numbers = (array.tolist() for array in counts.entry_arrays())
    expected = list(zip(counts.ngrams.spell(counts.rows), *numbers, strict=True))
    steps = [(counts, "first", 1), (counts, "small", 2), (negated, "large", 1), (negated, "small", 0)]
    database = locate(db, 1)
    with database.writing(create=True) as transaction:
        for deltas, extent, times in steps:
            transaction.add_counts(1, deltas, extent)
            rows = transaction.raw.execute("SELECT ngram, category, count, documents FROM _counts")
            assert set(rows) == {(g, k, times * c, times * d) for g, k, c, d in expected if times}
    database.close()
