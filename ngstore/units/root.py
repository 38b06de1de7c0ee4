"""A unit that lemmatises words with simplemma."""

from functools import cache, lru_cache
from importlib.metadata import version
from typing import Any

from ngstore.api import unicode, unit
from ngstore.units.basic import Casing, normalise, word

_LONGEST_WORD = 64


@unit(version=lambda: f"1, simplemma {_simplemma_version()}", portable=True)
def root(text: str, *, language: str = "en", casing: Casing = "fold", punctuation: bool = True) -> list[str]:
    """Replace each word with its dictionary form in `language`, a code such as en, de or tr."""
    _lemmatizer(language)  # This refuses an unknown language even if the text has no words.
    # The dictionaries distinguish ı from i, so case is folded only after the look-up.
    words = word(text, casing="turkish" if language == "tr" else "keep", punctuation=punctuation)
    return [_root(token, language, casing) for token in words]


@lru_cache(maxsize=500_000)
def _root(token: str, language: str, casing: Casing) -> str:
    """Return a token's normalised lemma. Very long tokens and those with new characters are not looked up."""
    may_be_listed = len(token) <= _LONGEST_WORD and unicode.mask_newer(token) == token
    return normalise(_lemmatizer(language).lemmatize(token, language) if may_be_listed else token, casing)


@cache
def _lemmatizer(language: str) -> Any:
    """Load simplemma, after checking that it is installed and supports the language."""
    _simplemma_version()
    import simplemma
    from simplemma.strategies.dictionaries.dictionary_factory import SUPPORTED_LANGUAGES

    if language not in SUPPORTED_LANGUAGES:
        languages = ", ".join(sorted(SUPPORTED_LANGUAGES))
        raise ValueError(f"no roots for '{language}'; the languages are {languages}")
    return simplemma.Lemmatizer()


def _simplemma_version() -> str:
    try:
        return version("simplemma")
    except ImportError:
        raise ValueError("it needs simplemma: pip install simplemma") from None
