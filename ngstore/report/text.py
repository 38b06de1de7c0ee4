"""Users' text in a form that can only be read, and the words that every kind of output shares."""

import re
import unicodedata
from pathlib import PureWindowsPath

from ngstore.results import Run

METRICS = {"accuracy": "accuracy", "micro_f1": "micro-F1", "macro_f1": "macro-F1"}
F1_METRICS = ("micro_f1", "macro_f1")
NO_VALUE = "(none)"
NO_LABEL = "(no label)"

#: What a terminal obeys or XML forbids, and the marks that reorder the text around them.
ACTIVE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


def escaped(characters: str) -> str:
    return characters.encode("unicode_escape").decode()


def visible(text: str) -> str:
    return ACTIVE.sub(lambda match: escaped(match[0]), text)


def isolated(text: str) -> str:
    """Where there is no <bdi>, these marks give right-to-left text its own direction, and keep it there."""
    right_to_left = any(unicodedata.bidirectional(character) in ("R", "AL") for character in text)
    return f"\u2068{text}\u2069" if right_to_left else text


def figure_label(text: str, limit: int) -> str:
    """A long text loses its middle, since names that share a beginning differ at the end."""
    text = visible(text)
    return isolated(text if len(text) <= limit else f"{text[: limit // 2]}…{text[limit // 2 + 1 - limit :]}")


def by_fold(run: Run, metric: str) -> str:
    """The folds' mean and standard deviation, as papers print them."""
    return f"{getattr(run, f'{metric}_mean'):.4f} ± {getattr(run, f'{metric}_sd'):.4f}"


def tested_on(run: Run) -> str:
    """Without folders, which would tell a page's readers about its author's machine."""
    within = f", using the documents where {run.selection}" if run.selection else ""
    if run.folds:
        groups = f" by {run.group_by}" if run.group_by else ""
        return f"{run.folds} folds{groups}{f', {run.repeats} times' if run.repeats > 1 else ''}{within}"
    if run.test_selection:
        return f"the documents where {run.test_selection}{within}"
    if not run.source:
        return f"a program's documents{within}"
    # A Windows path splits at both kinds of slash.
    return ", ".join(PureWindowsPath(source).name for source in run.source.split(", ")) + within
