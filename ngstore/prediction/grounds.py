"""Finding the strongest reasons for a whole batch of answers, which are saved with them."""

import json
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from ngstore.api import Floats, Ints, Scheme, Texts
from ngstore.core.grounds import NO_REASONS, Grounds
from ngstore.prediction.predictor import Decisions, Predictor

#: How many n-grams an answer keeps for its best guess and against it. Words are ranked apart from other
#: n-grams, or the fragments of one strong word would take every place.
_WORDS, _FRAGMENTS = (4, 2), (1, 1)
_JSON = json.JSONEncoder(ensure_ascii=False, check_circular=False, separators=(",", ":"))


def grounds_of(predictor: Predictor, texts: Texts, decisions: Decisions) -> list[Grounds]:
    """Weigh each text's best guess against its runner-up. A text with no guess gets empty grounds."""
    places = np.array([chosen[0] if chosen else 0 for chosen in decisions.chosen])
    ours = decisions.order[np.arange(len(texts)), places]
    # If a rule has overruled the model, the runner-up is the model's own choice.
    theirs = np.where(places == 0, decisions.order[:, 1], decisions.order[:, 0])
    with predictor.reading():
        read = predictor.fitted.words_read(texts)
        differences = predictor.fitted.contrast(read, ours, theirs)
    reasons = [NO_REASONS] * len(texts) if differences is None else _strongest(read, differences)
    names = predictor.data.categories
    return [
        Grounds(names[column], own) if why in (None, "low confidence") else Grounds()
        for column, own, why in zip(theirs.tolist(), reasons, decisions.abstentions, strict=True)
    ]


def _strongest(texts: Texts, differences: Mapping[Scheme, Floats]) -> list[str]:
    """Return each text's strongest reasons as JSON, given the difference that each of its n-grams makes."""
    found: list[list[list[Any]]] = [[] for _ in texts]
    of_text = {scheme: values for scheme, values in differences.items() if not scheme.column}
    words = {scheme: x for scheme, x in of_text.items() if texts.distinct(scheme).stream.kind == "words"}
    fragments = {scheme: values for scheme, values in of_text.items() if scheme not in words}
    for group, counts in ((words, _WORDS), (fragments, _FRAGMENTS if words else _WORDS)):
        for text, ngram, value in _strongest_ngrams(texts, group, *counts) if group else ():
            found[text].append([ngram, value])
    # A column is named without its value, which can be erased from the record's metadata on its own.
    for scheme in (scheme for scheme in differences if scheme.column):
        totals = np.bincount(texts.distinct(scheme).texts, differences[scheme], len(texts))
        for text, value in zip(totals.nonzero()[0].tolist(), _rounded(totals[totals != 0]), strict=True):
            found[text].append([None, value, scheme.column])
    return list(map(_JSON.encode, found))


def _strongest_ngrams(
    texts: Texts, differences: Mapping[Scheme, Floats], most_for: int, most_against: int
) -> Iterator[tuple[int, str, float]]:
    """Yield the text, the spelling and the difference of each text's strongest n-grams on either side."""
    owners = np.concatenate([texts.distinct(scheme).texts for scheme in differences])
    values = np.concatenate(list(differences.values()))
    chosen = np.concatenate([_largest(owners, values, most_for), _largest(owners, -values, most_against)])
    first = 0
    for scheme, own in differences.items():
        here = chosen[(chosen >= first) & (chosen < first + len(own))]
        if len(here):
            ngrams, rows = texts.ngrams(scheme)
            spelt = ngrams.spell(rows[here - first])
            yield from zip(owners[here].tolist(), spelt, _rounded(values[here]), strict=True)
        first += len(own)


def _largest(owners: Ints, values: Floats, count: int) -> Ints:
    """Return the places of each owner's `count` largest values, of those above 0."""
    places = np.flatnonzero(values > 0)
    # One key sorts by owner and then by falling value, several times faster than two keys do.
    places = places[np.argsort(owners[places] - values[places] / (2 * values.max(initial=1e-300)))]
    sorted_owners = owners[places]
    is_among_first = np.ones(len(places), bool)
    is_among_first[count:] = sorted_owners[count:] != sorted_owners[:-count]
    return places[is_among_first]


def _rounded(values: Floats) -> list[float]:
    """Round values, none of which is 0, to three significant digits."""
    scale = 10.0 ** np.clip(2 - np.floor(np.log10(np.abs(values))), 0, 15)
    rounded: list[float] = (np.round(values * scale) / scale).tolist()
    return rounded
