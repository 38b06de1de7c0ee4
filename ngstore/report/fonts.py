"""Finding installed fonts for the characters that matplotlib's own font lacks."""

from functools import lru_cache

from matplotlib.font_manager import FontProperties, fontManager, get_font

_BUNDLED_FONT = "DejaVu Sans"


@lru_cache(maxsize=32)
def covering(characters: frozenset[str]) -> tuple[list[str], frozenset[str]]:
    """Return the font families that cover these characters, best first, and the characters that none has."""
    families, lacking = [], characters
    for family in (_BUNDLED_FONT, *_installed()):
        if found := _supported_characters(family, lacking):
            families.append(family)
            lacking -= found
        if not lacking:
            break
    # The generic family is a fallback for an SVG viewer that has none of these fonts.
    return [*families, "sans-serif"], lacking


def _installed() -> list[str]:
    """List the installed font families of regular weight, with proportional sans-serif ones first."""
    regular = {font.name for font in fontManager.ttflist if font.style == "normal" and font.weight == 400}
    # A last-resort font claims every character, and draws a box for it.
    usable = (name for name in regular if "lastresort" not in name.lower().replace(" ", ""))
    return sorted(usable, key=lambda name: ("Sans" not in name, "Mono" in name, name))


def _supported_characters(family: str, characters: frozenset[str]) -> frozenset[str]:
    """Return those of the characters for which a font family has a glyph."""
    try:
        font = get_font(fontManager.findfont(FontProperties(family=[family]), fallback_to_default=False))
    except (OSError, RuntimeError, ValueError):  # The font is unreadable, or was removed after it was listed.
        return frozenset()
    codes = font.get_charmap() if font.scalable else {}
    return frozenset(character for character in characters if ord(character) in codes)
