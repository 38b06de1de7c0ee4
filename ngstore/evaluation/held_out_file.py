"""Evaluation on labelled documents from outside the store, of a model or of another tool's answers."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import replace
from time import perf_counter

from ngstore.api import Texts
from ngstore.core import policy
from ngstore.core.documents import Document, id_for
from ngstore.errors import InputError
from ngstore.evaluation.outcomes import (
    Conditions,
    ExpectedLabels,
    Scored,
    outcome,
    outcomes_of,
    summarise,
    unknown_labels,
)
from ngstore.prediction.predictor import Predictor
from ngstore.prediction.serving.batches import Batches
from ngstore.prediction.serving.predictors import Predictors
from ngstore.readers.columns import first_named
from ngstore.readers.inputs import Input
from ngstore.readers.options import Needs
from ngstore.readers.values import as_confidence, is_blank
from ngstore.runtime.progress import task
from ngstore.runtime.workers import Workers
from ngstore.storage.backends.base import Database, Transaction
from ngstore.storage.snapshot import Snapshot
from ngstore.storage.tables import aliases, cache
from ngstore.storage.tables.documents import stored_hashes
from ngstore.storage.tables.runs import Evaluation, Outcome, Verdict

#: What the readers require of a file of another tool's answers.
ANSWERS = Needs(
    text=False,
    unlabelled_rows=True,
    empty_rows=True,
    preferred_labels=("predicted_labels", "predicted_label", "labels", "label"),
)


def evaluate_model(
    database: Database,
    predictors: Predictors,
    workers: Workers,
    model: str | None,
    documents: Iterable[Document],
    source: str | None,
) -> Evaluation:
    """Classify the test documents with a model that is fitted on the whole store, and score the answers."""
    batches, started = Batches(documents, workers), perf_counter()
    with cache.reading(database) as fits:
        transaction, predictor = fits.transaction, predictors.for_transaction(fits, model, bulk=batches.bulk)
        fitted, outcomes = perf_counter(), []
        labels = ExpectedLabels(predictor.data.categories, aliases.renames(transaction))
        with task("Evaluating") as advance:
            for _, judged in batches.map(_outcomes_of_batch, predictor, prepare=labels.of):
                outcomes.append(judged)
                advance(1)
        scored = replace(
            _with_training_overlap(Snapshot(transaction), outcomes),
            decision=predictor.decision,
            resolved=predictor.fitted.resolved,
            fit_seconds=fitted - started,
            score_seconds=perf_counter() - fitted,
        )
        applied = policy.summary(policy.unpacked(transaction.state.policy))
    return summarise(predictor.model, [scored], Conditions(predictor.revision, source, policy=applied))


def evaluate_answers(
    transaction: Transaction, answers: Input, documents: Iterable[Document], source: str | None
) -> Evaluation:
    """Score another tool's answers. They are matched to documents by id or by text, never by position."""
    snapshot, tool = Snapshot(transaction), ", ".join(map(os.path.basename, answers.sources)) or "predictions"
    labels = ExpectedLabels(snapshot.categories, aliases.renames(transaction))
    by_id: dict[str, Document] = {}
    for answer in answers:
        key = answer.id or id_for(answer.text)
        if by_id.setdefault(key, answer).labels != answer.labels:
            raise InputError(f"{answer.place or tool}: '{key}' has two different answers")

    outcomes = []
    for document in labels.of(documents):
        found = by_id.get(document.id or "") or by_id.get(id_for(document.text))
        if not found:
            raise InputError(
                f"{tool} has no answer for '{document.id}'. Give every test document a row, with its id or "
                "its text; an empty label stands for no answer."
            )
        predicted, probability = labels(found.labels), _read_confidence(found)
        if len(predicted) != 1:
            probability = None  # One confidence cannot describe several labels.
        verdicts = []
        for name in sorted({*predicted, *document.labels}):
            confidence = probability if name in predicted else None
            verdicts.append(Verdict(name, name in document.labels, name in predicted, None, confidence))
        outcomes.append(outcome(document, 0, predicted, probability, verdicts))
    return summarise(
        tool, [_with_training_overlap(snapshot, outcomes)], Conditions(snapshot.revision, source)
    )


def _read_confidence(answer: Document) -> float | None:
    """Return the confidence in an answer's columns or metadata, or None if it has none."""
    column = first_named(answer.columns or {}, ["predicted_confidence", "confidence"])
    given = (answer.columns or {}).get(column or "")
    try:
        return as_confidence((answer.metadata or {}).get("confidence") if is_blank(given) else given)
    except InputError as error:
        raise error.at(answer.place or answer.id) from None


def _outcomes_of_batch(job: tuple[Predictor, None], batch: Sequence[Document]) -> list[Outcome]:
    """Classify one batch of test documents. This may run in a worker."""
    return outcomes_of(job[0], batch, Texts.of(batch), 0)


def _with_training_overlap(snapshot: Snapshot, outcomes: list[Outcome]) -> Scored:
    """Return the outcomes with the number of texts that the store has too, and the labels that it lacks."""
    stored = stored_hashes(snapshot.transaction, {outcome.hash for outcome in outcomes})
    seen = sum(outcome.hash in stored for outcome in outcomes)
    unknown = unknown_labels(outcomes, snapshot.categories)
    return Scored(outcomes, seen_in_training=seen, unknown_labels=unknown)
