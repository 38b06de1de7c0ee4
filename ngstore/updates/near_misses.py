"""Finding new labels that are probably typos for the name of an existing category."""

import re
from collections.abc import Iterable, Sequence

from ngstore.core import unicode
from ngstore.core.documents import label_key, label_keys

#: Words shorter than this, such as codes, often differ by one letter on purpose.
_SHORTEST = 5
#: A hyphen at the end is a sign, as in the grade A-.
_PUNCTUATION = re.compile(r"(?:[\s.,;:!?'\"_/]|-(?!$))+")


def near_misses(labels: Iterable[str], names: Sequence[str]) -> dict[str, str]:
    """Map each new label that is one typo away from an existing name to that name.

    Two new labels match only if they differ in punctuation or character width, because one input may well
    have both Iceland and Ireland.
    """
    known = label_keys(names)
    if not (new := sorted((x for x in labels if label_key(x) not in known), key=lambda x: (len(x), x))):
        return {}
    from rapidfuzz import process
    from rapidfuzz.distance import OSA

    name_letters = {name: _letters(name) for name in names}
    found = {}
    first_spellings: dict[str, str] = {}
    for label in new:
        letters = _letters(label)
        candidates = process.extract(letters, name_letters, scorer=OSA.distance, score_cutoff=1, limit=None)
        if close := [name for _, _, name in candidates if _is_typo(*_differing_parts(label, name))]:
            found[label] = min(close)
        elif label_key(first_spellings.setdefault(letters, label)) != label_key(label):
            found[label] = first_spellings[letters]
    return found


def _words(label: str) -> list[str]:
    """Split a label into words, ignoring case, width and punctuation. A number is kept whole."""
    folded = label_key(unicode.normalize("NFKC", label))
    return list(filter(None, _PUNCTUATION.split(folded))) if re.search(r"[^\W\d_]", folded) else [folded]


def _letters(label: str) -> str:
    """Return a label's words joined together, with no punctuation or spaces."""
    return "".join(_words(label))


def _differing_parts(label: str, name: str) -> tuple[str, str]:
    """Return the one pair of words that differs between two names, or else both names in full.

    Comparing that word alone keeps a long shared suffix from making two short codes look like a typo.
    """
    ours, theirs = _words(label), _words(name)
    differing = [pair for pair in zip(ours, theirs, strict=False) if pair[0] != pair[1]]
    return (
        differing[0]
        if len(ours) == len(theirs) and len(differing) == 1
        else (_letters(label), _letters(name))
    )


def _is_typo(first: str, second: str) -> bool:
    """Return whether two words, which are at most one edit apart, are likely to mean the same."""
    shorter, longer = sorted((first, second), key=len)
    if shorter == longer or (len(shorter) > 2 and longer == f"{shorter}s"):
        return True
    if re.findall(r"\d+", first) != re.findall(r"\d+", second):
        return False  # Names such as "level1" and "level2" differ on purpose.
    if len(shorter) < len(longer):
        # An extra letter at either end often makes another word, so the word has to be longer.
        is_at_an_end = shorter[:1] != longer[0] or longer.startswith(shorter)
        return len(longer) >= (_SHORTEST + 1 if is_at_an_end else _SHORTEST)
    is_swap = sorted(first) == sorted(second)
    return len(first) >= (_SHORTEST - 1 if is_swap else _SHORTEST)
