"""Escaping users' text for display, and the terms that every kind of output shares."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from itertools import pairwise
from math import isclose
from pathlib import PureWindowsPath
from typing import TYPE_CHECKING

if TYPE_CHECKING:  # Every command imports this module, and few need these types.
    from ngstore.results import LevelMetrics, Report, Run, Slice

METRICS = {"accuracy": "accuracy", "micro_f1": "micro-F1", "macro_f1": "macro-F1"}
F1_METRICS = ("micro_f1", "macro_f1")
NO_VALUE = "(none)"
NO_LABEL = "(no label)"

#: The characters that a terminal acts on or XML forbids, and the bidirectional controls.
ACTIVE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


def escaped(characters: str) -> str:
    """Return characters as Python's backslash escapes."""
    return characters.encode("unicode_escape").decode()


def visible(text: str) -> str:
    """Escape the control characters in a text, so that displaying it has no side effect."""
    if text.isprintable():
        return text
    return ACTIVE.sub(lambda match: escaped(match[0]), text)


def passage(text: str, highlights: Sequence[tuple[int, int]], length: int = 200) -> list[tuple[str, bool]]:
    """Return a line of text around its first highlight, in pieces that each say if they are highlighted."""
    start = 0
    if highlights and highlights[0][1] > length - length // 10:
        start = max(highlights[0][0] - length // 4, 0)
        start = text.find(" ", start, highlights[0][0]) + 1 or start
    end = min(start + length, len(text))
    if end < len(text) and (space := text.rfind(" ", end - length // 10, end)) > start:
        end = space
    cuts = [start, *(min(cut, end) for span in highlights if span[0] < end for cut in span), end]
    pieces = [
        (re.sub(r"\s+", " ", text[a:b]), n % 2 == 1) for n, (a, b) in enumerate(pairwise(cuts)) if a < b
    ]
    if start:
        pieces.insert(0, ("…", False))
    if end < len(text):
        pieces.append(("…", False))
    return pieces


def isolated(text: str) -> str:
    """Wrap right-to-left text in Unicode isolates, so that it cannot reorder the text around it."""
    right_to_left = any(unicodedata.bidirectional(character) in ("R", "AL") for character in text)
    return f"\u2068{text}\u2069" if right_to_left else text


def figure_label(text: str, limit: int) -> str:
    """Escape a label and shorten it to `limit` characters.

    The middle is cut out, because similar names tend to differ at the end.
    """
    text = visible(text)
    return isolated(text if len(text) <= limit else f"{text[: limit // 2]}…{text[limit // 2 + 1 - limit :]}")


def metrics_of(scored: Iterable["Run | Slice | LevelMetrics"]) -> dict[str, str]:
    """Return the `METRICS` to show, without micro-F1 if it equals accuracy in all these runs or parts."""
    is_repeat = all(isclose(x.micro_f1, x.accuracy) for x in scored)
    return {metric: name for metric, name in METRICS.items() if not (is_repeat and metric == "micro_f1")}


def metric_name(metric: str, runs: Sequence["Run"]) -> str:
    """Return a metric's name. Micro-F1 is called accuracy if the two are equal in all these runs."""
    return metrics_of(runs).get(metric, METRICS["accuracy"])


def by_fold(run: "Run", metric: str) -> str:
    """Format a metric's mean and standard deviation over the folds, as in "0.9100 ± 0.0120"."""
    return f"{getattr(run, f'{metric}_mean'):.4f} ± {getattr(run, f'{metric}_sd'):.4f}"


def tested_on(run: "Run") -> str:
    """Describe a run's test set. A file is named without its folder, which would reveal local paths."""
    within = f", using the documents where {run.selection}" if run.selection else ""
    if run.folds:
        groups = f" by {run.group_by}" if run.group_by else ""
        repeats = f", {run.repeats} times" if run.repeats > 1 else ""
        sample = " of the random sample" if run.sampling == "random" else ""
        return f"{run.folds} folds{sample}{groups}{repeats}{within}"
    if run.test_selection:
        tested = f"the documents where {run.test_selection}"
    elif run.replayed == "store":
        tested = "the latest documents"
    elif run.source:
        # A Windows path splits at both kinds of slash.
        tested = ", ".join(PureWindowsPath(source).name for source in run.source.split(", "))
    else:
        tested = "a program's documents"
    replayed = f", replayed {run.replay:,} at a time" if run.replay else ""
    return f"{tested}{replayed}{within}"


def how_sampled(run: "Run") -> str:
    """Say what the inbox's order means for a run's figures, or return "" if it has no bearing on them."""
    if run.sampling == "random":
        return (
            "The hard texts that the inbox picked were learnt but not tested, since they are no fair sample."
        )
    if run.sampling == "selective":
        return (
            "Many of the test documents were picked by the inbox for being hard, so these figures are too "
            "low for new texts, and the thresholds are too strict."
        )
    return ""


def under_policy(run: "Run") -> str:
    """Say that a run's answers followed the store's policy, or return "" if it had none."""
    if not run.policy:
        return ""
    return (
        f"The answers follow the store's policy ({run.policy}). A text that gets no answer counts as wrong."
    )


def what_was_replayed(report: "Report") -> str:
    """Say in a sentence in what order a replay took its documents, and in how many steps."""
    periods = report.periods
    if days := [day for period in periods for day in (period.first_day, period.last_day) if day]:
        order = f"order of time, from {days[0]} to {days[-1]}"
    elif report.run.replayed == "store":
        order = "the order in which they were added, since they have no time"
    else:
        order = "the order of the input, since they have no time"
    steps = "1 step" if periods[-1].last_step == 1 else f"{periods[-1].last_step:,} steps"
    return f"The documents were answered and then learnt in {steps}, in {order}."


def lacking_labels(run: "Run") -> str:
    """Return the words that introduce a run's `unknown_labels`."""
    if run.replay:
        return "Labels that were new in the replay, and so were missed until they were learnt"
    return "Test labels that " + ("a fold's training documents lack" if run.folds else "the store lacks")
