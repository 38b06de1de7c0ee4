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
    # Two spellings that are one typo apart become equal when at most one letter is deleted from each.
    index: dict[str, list[str]] = {}
    for name in names:
        for shortened in _deletions(_letters(name)):
            index.setdefault(shortened, []).append(name)
    found = {}
    first_spellings: dict[str, str] = {}
    for label in new:
        letters = _letters(label)
        candidates = {name for shortened in _deletions(letters) for name in index.get(shortened, ())}
        if close := [name for name in candidates if _is_typo(*_differing_parts(label, name))]:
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


def _deletions(word: str) -> set[str]:
    """Return the word itself, and every string made by deleting one letter from it."""
    return {word[:place] + word[place + 1 :] for place in range(len(word) + 1)}


def _is_typo(first: str, second: str) -> bool:
    """Return whether two words are equal but for a plural, or one inserted, swapped or replaced letter."""
    shorter, longer = sorted((first, second), key=len)
    if shorter == longer or (len(shorter) > 2 and longer == f"{shorter}s"):
        return True
    if re.findall(r"\d+", first) != re.findall(r"\d+", second):
        return False  # Names such as "level1" and "level2" differ on purpose.
    place = next((i for i, letter in enumerate(shorter) if letter != longer[i]), len(shorter))
    if len(shorter) < len(longer):
        # An extra letter at either end often makes another word, so the word has to be longer.
        shortest = _SHORTEST + 1 if place in (0, len(shorter)) else _SHORTEST
        return len(longer) >= shortest and longer[place + 1 :] == shorter[place:]
    swapped = first[:place] + first[place : place + 2][::-1] + first[place + 2 :]
    if swapped == second:
        return len(first) >= _SHORTEST - 1
    return len(first) >= _SHORTEST and first[place + 1 :] == second[place + 1 :]
