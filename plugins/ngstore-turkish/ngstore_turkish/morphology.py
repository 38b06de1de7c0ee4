"""Morphological analysis: finding every way to split a word into a stem and suffixes.

This is the search of zemberek's `RuleBasedAnalyzer`, over the same rules. That class spends its time
generating every suffix and copying sets at each step, whereas this module generates each state's suffixes
once.
"""

from typing import Any, NamedTuple

from ngstore_turkish.backend import (
    AttributesHelper,
    PhoneticAttribute,
    SearchPath,
    SingleAnalysis,
    SurfaceTransition,
)
from ngstore_turkish.lexicon import load_stems

#: Suffixes can repeat, so a made-up word could keep the search going. Real words stay far below these.
MAX_LETTERS = 100
MAX_PATHS = 5_000

STEMS = load_stems()

#: zemberek's phonetic attributes: what the word so far sounds like, and what it demands next.
Sounds = frozenset[Any]

_ENDS_UNFINISHED = PhoneticAttribute.CannotTerminate
_DEMANDS = {
    SurfaceTransition.TemplateTokenType.LAST_VOICED: {PhoneticAttribute.ExpectsConsonant},
    SurfaceTransition.TemplateTokenType.LAST_NOT_VOICED: {PhoneticAttribute.ExpectsVowel, _ENDS_UNFINISHED},
}


class _Suffix(NamedTuple):
    """A suffix's surface form, with the phonetic attributes that follow it inside a word and at its end."""

    spelling: str
    rule: Any
    sounds_within_word: Sounds
    sounds_at_end: Sounds


_spelt_suffixes: dict[tuple[int, Sounds], list[_Suffix]] = {}


def analyses(word: str) -> list[Any]:
    """Return zemberek's `SingleAnalysis` for each parse of a lower-case word, in no fixed order."""
    if len(word) > MAX_LETTERS:
        return []
    paths = [_initial_path(stem, word) for stem in STEMS.get_prefix_matches(word, ascii_tolerant=False)]
    found = []
    # The list grows while it is walked.
    for path in paths:
        if len(paths) > MAX_PATHS:
            return []
        if not path.tail and path.terminal and _ENDS_UNFINISHED not in path.phonetic_attributes:
            found.append(path)
            continue
        for spelling, rule, within_word, at_end in _suffixes(path.current_state, path.phonetic_attributes):
            fits = path.tail.startswith(spelling) if path.tail else not rule.has_surface_form()
            if fits and rule.can_pass(path):
                sounds = at_end if path.tail == spelling else within_word
                paths.append(path.get_copy(SurfaceTransition(spelling, rule), sounds))
    return [SingleAnalysis.from_search_path(path) for path in found]


def _initial_path(stem: Any, word: str) -> Any:
    """Build the search path that has consumed only the stem of the word."""
    tail, history = word[len(stem.surface) :], [SurfaceTransition(stem.surface, stem)]
    return SearchPath(tail, stem.to, history, frozenset(stem.phonetic_attributes), stem.to.terminal_)


def _suffixes(state: Any, sounds: Sounds) -> list[_Suffix]:
    """Return the cached result of `_spell_suffixes` for a state and its phonetic attributes."""
    # The key uses identity, because zemberek has distinct states that share a name and so compare equal.
    key = id(state), sounds
    if key not in _spelt_suffixes:
        _spelt_suffixes[key] = _spell_suffixes(state, sounds)
    return _spelt_suffixes[key]


def _spell_suffixes(state: Any, sounds: Sounds) -> list[_Suffix]:
    """Generate the surface form of each suffix that can follow a state, given the sounds before it."""
    suffixes = []
    for rule in state.outgoing:
        if not rule.has_surface_form():
            suffixes.append(_Suffix("", rule, sounds, sounds))
            continue
        try:
            spelling = SurfaceTransition.generate_surface(rule, set(sounds))
        except ValueError:  # The stem has no vowel to harmonise with.
            continue
        demands = _DEMANDS.get(rule.get_last_template_token().type_, set())
        following = frozenset(AttributesHelper.get_morphemic_attributes(spelling, set(sounds)))
        within_word, at_end = ((heard - {_ENDS_UNFINISHED}) | demands for heard in (following, sounds))
        suffixes.append(_Suffix(spelling, rule, within_word, at_end))
    return suffixes
