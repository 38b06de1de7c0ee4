"""Comparison of answers with the expected labels, and the summary of the results as a run."""

import json
import platform
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from ngstore.api import Texts
from ngstore.core.documents import Document, digest, id_for, label_key, label_keys
from ngstore.core.labelling import Renames
from ngstore.core.unicode import UNSPACED
from ngstore.errors import InputError
from ngstore.evaluation import confidence, metrics
from ngstore.models.model import Model
from ngstore.prediction.predictor import Predictor
from ngstore.results import Run
from ngstore.storage.tables.runs import Evaluation, Outcome, Verdict

_UNSPACED = re.compile(f"[{UNSPACED}]")


class ExpectedLabels:
    """Translates a test file's labels into the store's spellings and current category names."""

    def __init__(self, categories: Sequence[str], aliases: Renames) -> None:
        self._names = {label_key(name): name for name in categories}
        self._aliases = aliases

    def __call__(self, labels: Sequence[str]) -> tuple[str, ...]:
        # A document of a removed category is still a test document, whose label the store lacks.
        renamed = self._aliases.resolve(labels) or labels
        return tuple(self._names.setdefault(label_key(label), label) for label in renamed)

    def of(self, documents: Iterable[Document]) -> Iterator[Document]:
        """Yield the labelled documents with their labels translated, giving an id to any that lacks one."""
        for document in documents:
            if document.labels:
                yield replace(document, id=document.id or id_for(document.text), labels=self(document.labels))


def outcomes_of(
    predictor: Predictor, documents: Sequence[Document], texts: Texts, fold: int
) -> list[Outcome]:
    """Classify test documents and return their outcomes. `texts` holds the same documents' texts."""
    decisions, names = predictor.decide(texts), predictor.data.categories
    columns = {name: column for column, name in enumerate(names)}
    places = decisions.order.argsort(axis=1)
    outcomes = []
    for row, document in enumerate(documents):
        predicted = [names[decisions.order[row, place]] for place in decisions.chosen[row]]
        verdicts = []
        for name in sorted({*predicted, *document.labels}):
            column = columns.get(name)
            score = None if column is None else float(decisions.scores[row, column])
            probability = None if column is None else decisions.confidence(row, int(places[row, column]))
            if row in decisions.rules:
                probability = float(name in predicted)
            verdicts.append(Verdict(name, name in document.labels, name in predicted, score, probability))
        answer_confidence = decisions.answer_confidence(row) if predicted else None
        outcomes.append(outcome(document, fold, predicted, answer_confidence, verdicts))
    return outcomes


def outcome(
    document: Document,
    fold: int,
    predicted: Sequence[str],
    probability: float | None,
    verdicts: Sequence[Verdict],
) -> Outcome:
    """Build one test document's outcome. `predicted` starts with the best label."""
    label = predicted[0] if predicted else None
    return Outcome(
        fold,
        document.id or "",
        len(document.text),
        digest(document.text),
        label,
        probability,
        label in document.labels,
        verdicts,
        _count_words(document.text),
    )


def _count_words(text: str) -> int:
    """Count the whitespace-separated words in a text. Each Han or kana character counts as a word."""
    return len((text if text.isascii() else _UNSPACED.sub(" x ", text)).split())


def data_fingerprint(documents: Iterable[tuple[str, str, Iterable[str]]]) -> str:
    """Return a hash that identifies a test set, given each document's id, text hash and labels."""
    rows = sorted((name, text, sorted(label_keys(labels))) for name, text, labels in documents)
    return digest(json.dumps(rows))[:16]


@dataclass(frozen=True)
class Scored:
    """The results of one model on one fold, on a test file, or on one step of a replay."""

    outcomes: list[Outcome]
    decision: str | None = None
    resolved: Mapping[str, Any] = field(default_factory=dict)
    seen_in_training: int = 0
    unknown_labels: frozenset[str] = frozenset()
    fit_seconds: float = 0.0
    score_seconds: float = 0.0


@dataclass(frozen=True)
class Conditions:
    """The settings of an evaluation that are recorded with its run."""

    revision: int
    source: str | None = None
    folds: int | None = None
    seed: int = 0
    fraction: float = 1.0
    repeats: int = 1
    group_by: str | None = None
    selection: str | None = None
    test_selection: str | None = None
    replay: int | None = None
    replayed: str | None = None
    sampling: str | None = None
    policy: str | None = None


def summarise(model: Model | str, parts: Sequence[Scored], conditions: Conditions) -> Evaluation:
    """Combine the results of all folds into an evaluation that is ready to store.

    `model` is the name of a tool if the answers came from outside ngstore.
    """
    outcomes = [outcome for part in parts for outcome in part.outcomes]
    if not outcomes:
        raise InputError("there is no labelled text to evaluate on")
    figures: dict[str, Any] = metrics.figures(outcomes)._asdict()
    if len(parts) > 1:
        by_fold = np.array([metrics.figures(part.outcomes) for part in parts])
        for name, values in zip(metrics.Figures._fields, by_fold.T, strict=True):
            figures |= {f"{name}_mean": float(values.mean()), f"{name}_sd": float(values.std(ddof=1))}
    options: dict[str, Any] = {}
    versions: dict[str, Any] = {"python": platform.python_version(), "numpy": np.__version__}
    if isinstance(model, Model):
        options = {**model.options, "decision": _common_value([part.decision for part in parts])}
        options |= {
            name: _common_value([part.resolved.get(name) for part in parts]) for name in parts[0].resolved
        }
        versions |= model.versions
    once = outcomes[: len(outcomes) // conditions.repeats]
    run = Run(
        model=model if isinstance(model, str) else model.spec,
        spec=model if isinstance(model, str) else model.full_spec,
        classifier="external" if isinstance(model, str) else model.name,
        options=options,
        decision=parts[0].decision,
        documents=len(once),
        **figures,
        calibration_error=confidence.calibration_error(outcomes),
        mean_confidence=confidence.mean_confidence(outcomes),
        **vars(conditions),
        data=data_fingerprint((o.document, o.hash, o.expected) for o in once),
        seen_in_training=sum(part.seen_in_training for part in parts) // conditions.repeats,
        unknown_labels=sorted(frozenset[str]().union(*(part.unknown_labels for part in parts))),
        versions=versions,
        fit_seconds=sum(part.fit_seconds for part in parts),
        score_seconds=sum(part.score_seconds for part in parts),
    )
    return Evaluation(run, outcomes, {p.outcomes[0].fold: metrics.by_category(p.outcomes) for p in parts})


def joined(steps: Sequence[Scored]) -> Scored:
    """Join the steps of a replay into one result, with the options that the last step resolved."""
    return replace(
        steps[-1],
        outcomes=[outcome for step in steps for outcome in step.outcomes],
        seen_in_training=sum(step.seen_in_training for step in steps),
        unknown_labels=frozenset[str]().union(*(step.unknown_labels for step in steps)),
        fit_seconds=sum(step.fit_seconds for step in steps),
        score_seconds=sum(step.score_seconds for step in steps),
    )


def unknown_labels(outcomes: Iterable[Outcome], categories: Sequence[str]) -> frozenset[str]:
    """Return the expected labels that are not among the model's categories."""
    return frozenset(label for outcome in outcomes for label in outcome.expected) - set(categories)


def _common_value(values: list[Any]) -> Any:
    """Return the value that all folds share, or the whole list if they differ."""
    return values[0] if all(value == values[0] for value in values) else values
