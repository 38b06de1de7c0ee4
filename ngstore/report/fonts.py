"""Finding installed fonts for the characters that matplotlib's own font lacks."""

from functools import lru_cache

from matplotlib.font_manager import FontProperties, fontManager, get_font

_OWN = "DejaVu Sans"


@lru_cache(maxsize=32)
def covering(characters: frozenset[str]) -> tuple[list[str], frozenset[str]]:
    """Font families in the order to try them, and the characters that none of them has."""
    families, lacking = [], characters
    for family in (_OWN, *_installed()):
        if found := _held(family, lacking):
            families.append(family)
            lacking -= found
        if not lacking:
            break
    # The generic name is for the viewer of an SVG, who may have none of these.
    return [*families, "sans-serif"], lacking


def _installed() -> list[str]:
    regular = {font.name for font in fontManager.ttflist if font.style == "normal" and font.weight == 400}
    # A last-resort font claims every character, and draws a box for it.
    usable = (name for name in regular if "lastresort" not in name.lower().replace(" ", ""))
    return sorted(usable, key=lambda name: ("Sans" not in name, "Mono" in name, name))


def _held(family: str, characters: frozenset[str]) -> frozenset[str]:
    try:
        font = get_font(fontManager.findfont(FontProperties(family=[family]), fallback_to_default=False))
    except (OSError, RuntimeError, ValueError):  # removed since matplotlib listed it, or unreadable
        return frozenset()
    codes = font.get_charmap() if font.scalable else {}
    return frozenset(character for character in characters if ord(character) in codes)
