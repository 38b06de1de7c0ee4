"""The tokeniser and the counting kernels agree with plain Python on random texts from all of Unicode."""

import os
import random
import re
import unicodedata
from collections import Counter

import pytest

from ngstore.api import Matcher, Scheme, Texts, split_words, unicode
from ngstore.models.function_plugins import unit_named
from ngstore.ngrams import spelling
from ngstore.units.basic import normalise

SEED = os.environ.get("NGSTORE_FUZZ_SEED", "0")
ROUNDS = int(os.environ.get("NGSTORE_FUZZ_ROUNDS", "150"))
AWKWARD = (
    "aab  \0\t\n\x1c\x85\xa0._'1é\u0301İıß你か\u200d\u3000\uffff🙂\U0001d400\U00020000\U000e0100\U0010ffff"
)

pytestmark = pytest.mark.fuzz


def random_texts(generator):
    """Return a few texts. They share a small alphabet, so that words and n-grams recur."""
    codes = [generator.randrange(generator.choice([0x80, 0x3100, 0x20000, 0x110000])) for _ in range(6)]
    characters = [*AWKWARD, *(chr(code) for code in codes if not 0xD800 <= code < 0xE000)]
    alphabet = generator.sample(characters, generator.choice([1, 2, 5, len(characters)]))
    lengths = generator.choices([0, 1, 2, 10, 70, 5_000], [8, 8, 8, 16, 16, 1], k=generator.randrange(5))
    return ["".join(generator.choices(alphabet, k=length)) for length in lengths]


def plain_words(text, punctuation):
    words, is_in_word = [], False
    for character in text:
        is_unspaced = re.match(f"[{unicode.UNSPACED}]", character)
        is_letter = unicodedata.category(unicode.mask_newer(character))[0] in "LNM"
        is_letter = is_letter and not is_unspaced and ord(character) < 0x20000
        if is_letter and is_in_word:
            words[-1] += character
        elif is_letter or is_unspaced or (punctuation and not character.isspace()):
            words.append(character)
        is_in_word = is_letter
    return words


def plain_counts(text, scheme):
    """Count a text's n-grams, in the order in which they first occur."""
    tokens = scheme.unit(text)
    if scheme.unit.kind == "words":
        tokens = spelling.shortened(tokens)
    tokens = list(map(chr, tokens) if isinstance(tokens, bytes) else tokens)
    if scheme.boundaries:
        tokens = [spelling.START, *tokens, spelling.END]
    return Counter(tuple(tokens[at : at + scheme.n]) for at in range(len(tokens) - scheme.n + 1))


def test_words_are_split_as_by_a_plain_loop():
    for number in range(ROUNDS):
        texts, punctuation = random_texts(random.Random(f"{SEED} {number}")), number % 2 == 0
        expected = [plain_words(text, punctuation) for text in texts]
        assert list(split_words(texts, punctuation=punctuation)) == expected, number


def test_ngrams_are_counted_and_matched_as_by_plain_loops():
    for number in range(ROUNDS):
        generator = random.Random(f"{SEED} {number}")
        stored = random_texts(generator)
        asked = [*random_texts(generator), *(text[1:] for text in stored)]
        unit = unit_named(generator.choice(["byte", "char", "word"]))
        scheme = Scheme(unit, generator.choice([1, 2, 3, 5, 10]), generator.random() < 0.3)
        of_stored, of_asked = ([plain_counts(text, scheme) for text in texts] for texts in (stored, asked))

        table = Texts(stored).count(scheme)
        name = table.ngrams.words.__getitem__ if unit.kind == "words" else chr
        ngrams = [tuple(map(name, row)) for row in table.ngrams.tokens.tolist()]
        assert ngrams == sorted(set().union(*of_stored)), number
        entries = zip(table.rows, table.columns, table.values, strict=True)
        assert {(ngrams[row], text): count for row, text, count in entries} == {
            (ngram, text): count for text, counts in enumerate(of_stored) for ngram, count in counts.items()
        }, number

        matches = Matcher(table.with_values(table.values)).match(Texts(asked), scheme)
        assert matches.distinct.counts.tolist() == [n for x in of_asked for n in x.values()], number
        products = [[sum(n * b[ngram] for ngram, n in a.items()) for b in of_stored] for a in of_asked]
        assert matches.dot(matches.distinct.counts).tolist() == products, number


def test_folding_agrees_with_the_string_methods():
    generator = random.Random(SEED)
    dotted = ["".join(generator.choices("iIıİ\u0307\u0301ΐﬃ…\xa0’‘“”", k=4)) for _ in range(10 * ROUNDS)]
    for text in dotted + [text for _ in range(ROUNDS) for text in random_texts(generator)]:
        straight = unicode.normalize("NFKC", text).translate(str.maketrans("’‘“”", "''\"\""))
        assert normalise(text, "fold") == unicode.casefold(straight).replace("i\u0307", "i").replace("ı", "i")
