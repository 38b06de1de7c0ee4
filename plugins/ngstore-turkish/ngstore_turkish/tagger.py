"""The tagger, which chooses a reading for each word of a text."""

from collections.abc import Iterator

from ngstore_turkish.disambiguation import best_readings
from ngstore_turkish.readings import Reading, readings
from ngstore_turkish.words import sentences


def tag(text: str) -> Iterator[tuple[str, Reading]]:
    """Yield each word or punctuation mark of the text, with its likeliest reading in its sentence."""
    for words in sentences(text):
        yield from zip(words, best_readings([readings(word) for word in words]), strict=True)
