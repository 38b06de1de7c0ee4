"""Wording a record's saved answers and their reasons, for `explain --document`."""

from collections.abc import Iterator, Sequence

from ngstore.cli.output import table
from ngstore.cli.text_table import shown
from ngstore.report.text import visible
from ngstore.results import Reason, SavedAnswer


def described_answers(answers: Sequence[SavedAnswer], top: int) -> Iterator[str]:
    """Yield a paragraph for each answer, with at most `top` reasons on each side."""
    for number, answer in enumerate(answers):
        if number:
            yield ""
        when = "Earlier, at" if number else "Saved at"
        yield visible(f"{when} {answer.created_at}, by {answer.model} at revision {answer.revision}:")
        yield visible(_decision(answer))
        if answer.reasons:
            listed = [x for x in answer.reasons if x.difference > 0][:top]
            listed += [x for x in answer.reasons[::-1] if x.difference < 0][:top][::-1]
            yield ""
            yield from table(_row(answer, reason) for reason in listed)
        elif answer.reasons is not None:
            yield "The model saved no n-grams. `ngstore explain PATH --id ID` shows what counts today."
        elif answer.runner_up:
            yield "Its n-grams were erased when the text changed."
        elif answer.best_guess:
            yield "No reasons were saved with it."


def _decision(answer: SavedAnswer) -> str:
    """Say what the answer was, and what decided it."""
    labels = ", ".join(answer.labels)
    if answer.rule_id:
        rule = answer.rule or f"rule {answer.rule_id}, which has been removed since"
        return f"{labels}, by {rule}. The model weighed that label against {answer.runner_up}."
    if not answer.best_guess:
        return f"no label ({answer.abstained})"
    confidence = "" if answer.confidence is None else f" (confidence {shown(answer.confidence)})"
    lead = f", ahead of {answer.runner_up}" if answer.runner_up else ""
    if not labels:
        return f"no label ({answer.abstained}). The best guess was {answer.best_guess}{confidence}{lead}"
    if answer.best_guess not in answer.labels:
        return f"{labels}{confidence}. The best guess was {answer.best_guess}{lead}"
    return f"{labels}{confidence}{lead}"


def _row(answer: SavedAnswer, reason: Reason) -> dict[str, object]:
    return {
        "evidence": f"column {reason.column}" if reason.column else f'"{reason.ngram}"',
        "for": answer.best_guess if reason.difference > 0 else answer.runner_up,
        "difference": reason.difference,
    }
