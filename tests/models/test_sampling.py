"""The calibration sample is bounded, favours short texts, and keeps copies together."""

from collections import Counter
from statistics import mean

from ngstore import Document
from ngstore.models.training import InMemory


def test_a_sample_that_cannot_hold_every_text_favours_the_short_ones():
    texts = [f"{n} " + "word " * (20 if n % 2 else 200) for n in range(900)]
    data = InMemory.of(Document(text, ("ab"[n % 2],), str(n)) for n, text in enumerate(texts * 2))
    sample = data.sample(characters=100_000)
    assert 90_000 < sum(len(example.text) for example in sample) <= 100_000
    assert 0.8 < mean(len(example.text) < 200 for example in sample) < 0.97
    assert set(Counter(example.text for example in sample).values()) == {2}
    assert len(data.sample(characters=2_000_000)) == 1800
