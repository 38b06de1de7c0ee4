"""Labels that are probably slips for the name of an existing category."""

import re
from collections.abc import Iterable, Sequence

from ngstore.core import unicode
from ngstore.core.documents import label_key, label_keys

#: Shorter words differ by one letter on purpose, as codes and short words do.
_SHORTEST = 5
#: A hyphen at the end is a sign, as in the grade A-.
_PUNCTUATION = re.compile(r"(?:[\s.,;:!?'\"_/]|-(?!$))+")


def near_misses(labels: Iterable[str], names: Sequence[str]) -> dict[str, str]:
    """For each new label that is one slip away from a name, that name.

    Between two new labels, only punctuation and width count: one input may well have Iceland and Ireland.
    """
    known = label_keys(names)
    if not (new := sorted((x for x in labels if label_key(x) not in known), key=lambda x: (len(x), x))):
        return {}
    # Two spellings that are one slip apart are equal once each has lost at most one letter.
    index: dict[str, list[str]] = {}
    for name in names:
        for shortened in _less_one_letter(_bare(name)):
            index.setdefault(shortened, []).append(name)
    found = {}
    plainest: dict[str, str] = {}
    for label in new:
        candidates = {
            name for shortened in _less_one_letter(_bare(label)) for name in index.get(shortened, ())
        }
        if close := [name for name in candidates if _is_slip(*_differing_parts(label, name))]:
            found[label] = min(close)
        elif (twin := plainest.setdefault(_bare(label), label)) != label and label_key(twin) != label_key(
            label
        ):
            found[label] = twin
    return found


def _words(label: str) -> list[str]:
    """Without case, width or punctuation, though a number keeps its sign and its points."""
    folded = label_key(unicode.normalize("NFKC", label))
    return list(filter(None, _PUNCTUATION.split(folded))) if re.search(r"[^\W\d_]", folded) else [folded]


def _bare(label: str) -> str:
    return "".join(_words(label))


def _differing_parts(label: str, name: str) -> tuple[str, str]:
    """The one word that differs, if so: a short code is no likelier a slip for having a long suffix."""
    ours, theirs = _words(label), _words(name)
    differing = [pair for pair in zip(ours, theirs, strict=False) if pair[0] != pair[1]]
    return differing[0] if len(ours) == len(theirs) and len(differing) == 1 else (_bare(label), _bare(name))


def _less_one_letter(word: str) -> set[str]:
    return {word[:place] + word[place + 1 :] for place in range(len(word) + 1)}


def _is_slip(first: str, second: str) -> bool:
    shorter, longer = sorted((first, second), key=len)
    if shorter == longer or (len(shorter) > 2 and longer == f"{shorter}s"):
        return True
    if re.findall(r"\d+", first) != re.findall(r"\d+", second):
        return False  # level1 and level2
    place = next((i for i, letter in enumerate(shorter) if letter != longer[i]), len(shorter))
    if len(shorter) < len(longer):
        at_an_end = place in (0, len(shorter))  # where one more letter often makes another word
        return len(longer) >= _SHORTEST + at_an_end and longer[place + 1 :] == shorter[place:]
    if (
        first[place : place + 2] == second[place : place + 2][::-1]
        and first[place + 2 :] == second[place + 2 :]
    ):
        return len(first) >= _SHORTEST - 1
    return len(first) >= _SHORTEST and first[place + 1 :] == second[place + 1 :]
