"""The candidate readings of a word, before its context is considered.

Numbers and unknown names are handled here, because zemberek would add each name to its shared dictionary for
the duration of an analysis.
"""

import unicodedata
from functools import lru_cache
from typing import Any, NamedTuple

from ngstore_turkish.backend import PerceptronAmbiguityResolver, TurkishMorphotactics
from ngstore_turkish.morphology import analyses
from ngstore_turkish.words import NUMBER, lower

_WITHOUT_CIRCUMFLEX = str.maketrans("âîû", "aiu")


class Reading(NamedTuple):
    """One interpretation of a word: its root, its part of speech and its inflection."""

    root: str
    pos: str
    #: The dictionary form and the inflectional groups, spelt as the disambiguation model knows them.
    lemma: str = "UNK"
    groups: tuple[str, ...] = ("UnknownSecUnknown",)


@lru_cache(maxsize=200_000)
def readings(word: str) -> tuple[Reading, ...]:
    """Return a word's readings, of which there is at least one.

    They are sorted, so that ties are broken the same way in every process.
    """
    stem, _, ending = lower(word).partition("'")
    if NUMBER.fullmatch(stem):
        return (Reading(stem, "Num", stem, ("CardinalNum",)),)

    plain_stem = stem.translate(_WITHOUT_CIRCUMFLEX)
    parses = analyses(plain_stem + ending.translate(_WITHOUT_CIRCUMFLEX))
    if ending:
        parses = [parse for parse in parses if _is_name(parse, plain_stem)]
    if parses:
        return tuple(sorted({reading_of(parse) for parse in parses}))

    if ending:
        return (Reading(stem, "Noun", word.partition("'")[0], ("ProperNounNounA3sg",)),)
    if unicodedata.category(word[0]).startswith("P"):
        return (Reading(word, "Punc", word, ("Punc",)),)
    return (Reading(stem, "Unk"),)


def reading_of(parse: Any) -> Reading:
    """Reduce one of zemberek's analyses to what the token and the disambiguation need."""
    item, data = parse.item, PerceptronAmbiguityResolver.WordData.from_analysis(parse)
    return Reading(lower(item.normalized_lemma()), item.primary_pos.short_form, data.lemma, tuple(data.igs))


def _is_name(parse: Any, stem: str) -> bool:
    """Check whether a parse explains the apostrophe in a word.

    An apostrophe follows a whole name (Ankara'da) or a name's possessive suffix (Bakanlığı'na).
    """
    is_noun: bool = parse.item.primary_pos.short_form == "Noun"
    return is_noun and bool(parse.get_stem() == stem or parse.contains_morpheme(TurkishMorphotactics.p3sg))
