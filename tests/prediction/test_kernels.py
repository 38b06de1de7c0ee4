"""The loops behind confidence, against plain statements of what they compute."""

import zlib
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ngstore.api import Scores, Texts
from ngstore.classifiers.stacked.quoting import Readings
from ngstore.kernels import ranking, wording
from ngstore.kernels.confidence import Answers, Labels, Logistic
from ngstore.prediction.calibration import familiarity
from ngstore.prediction.calibration.familiarity import Vocabulary, Wording
from ngstore.prediction.calibration.features import Ranking
from ngstore.prediction.calibration.parts import said_once

passages = st.text("abcé漢 .\n", max_size=40)


def hash_of(*words):
    hashed = 0
    for word in words:
        hashed = (hashed * 0x9E3779B1 + zlib.crc32(word.encode(errors="surrogatepass"))) % 2**32
    return hashed


@pytest.mark.parametrize("width", [1, 2, 7, 8, 9, 16, 17, 77, 300])
def test_ranking_is_a_stable_sort_from_the_preferred_order(width):
    generator = np.random.default_rng(width)
    scores, coverage = generator.integers(-3, 4, (5, width)).astype(float), generator.random((5, width))
    preferred = generator.permutation(width)
    order, ranked, support = ranking.rank(scores, coverage, preferred)
    assert order.tolist() == [sorted(preferred, key=(-row).__getitem__) for row in scores]
    assert ranked.tolist() == [sorted(row, reverse=True) for row in scores]
    assert support[:, 0] == pytest.approx(scores.max(axis=1) - scores.mean(axis=1), abs=1e-11)
    assert support[:, 1].tolist() == coverage[range(5), order[:, 0]].tolist()


def test_a_hash_is_made_of_the_crc_32_of_each_word():
    words = ["", "a", "\x7f\x80", "\u07ff\u0800", "é漢", "\ud800", "\uffff\U00010000", "\U0010ffff"]
    pairs = np.array(list(pairwise(range(len(words)))), np.uint32)
    assert wording.hashes(words, pairs).tolist() == [hash_of(*pair) for pair in pairwise(words)]
    assert wording.hashes(words, pairs[:, 1:].copy()).tolist() == list(map(hash_of, words[1:]))


@given(st.lists(passages, min_size=1, max_size=6), st.lists(passages, max_size=4))
def test_wording_is_measured_against_the_words_and_pairs_of_the_sample(sample, texts):
    def words_and_pairs(text):
        words = familiarity.schemes()[0].unit(text)
        return set(map(hash_of, words)), {hash_of(*pair) for pair in pairwise(words)}

    held = [hashed for text in set(sample) for hashes in words_and_pairs(text) for hashed in hashes]
    known = familiarity.vocabularies(Texts(sample))
    assert known.whole.tolist() == sorted(set(held))
    assert known.left_out.tolist() == sorted({hashed for hashed in held if held.count(hashed) > 1})
    for text, row in zip(texts, Vocabulary(known.whole).wording(Texts(texts)), strict=True):
        shares = [len(own & set(held)) / max(len(own), 1) for own in words_and_pairs(text)]
        assert [Wording(*row).known, Wording(*row).known_pairs] == shares


def test_a_hash_is_found_in_a_crowded_bucket():
    crowd = hash_of("card") + np.arange(-20, 1)
    assert Vocabulary(crowd).wording(Texts(["card", "cart"]))[:, 2].tolist() == [1, 0]
    assert Vocabulary(crowd[:-1]).wording(Texts(["card"]))[0, 2] == 0


@given(passages, st.sampled_from(["", " ", "\n\n"]), st.integers(2, 4))
def test_no_repeated_passage_is_ruled_out_by_its_word_pairs(passage, between, times):
    texts = Texts([between.join([passage] * times), "I have not yet received the card that I ordered"])
    ranked = Ranking.of(Scores(np.eye(2), strength=np.ones(2)), np.arange(2), texts)
    measured = Vocabulary(np.array([])).wording(texts)
    suspects = Answers(ranked, measured, Labels(np.ones(2), [])).may_be_repeated()
    assert suspects == [0] or (suspects == [] and said_once(texts[0]) == texts[0])


@pytest.mark.parametrize("shape", [(2, 10), (3, 11), (3, 0), (30,)])
def test_a_regression_of_the_wrong_shape_is_refused(shape):
    with pytest.raises(ValueError, match=r"shape|dimensions"):
        Logistic(np.ones(shape))


def test_own_words_that_were_counted_beside_the_whole_texts_have_the_same_wording():
    reply = (
        "Thanks, it came.\n\nOn 5 May 2024, Ann <ann@example.com> wrote:\n> Has your card arrived by now?\n"
    )
    texts = Texts(["Where is my card?", reply, "It came", reply.replace("Thanks", "Well")])
    vocabulary = Vocabulary(familiarity.vocabularies(Texts(["Thanks, my card came"])).whole)
    alone = vocabulary.wording(Texts(texts.own))
    Readings.of(texts, 0.01)
    assert vocabulary.wording(texts.own).tolist() == alone.tolist()
    assert texts.own.schemes == []
