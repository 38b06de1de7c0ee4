"""Evaluating on labelled documents from outside the store: with a model, or with another tool's answers."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from time import perf_counter

from ngstore.api import Texts
from ngstore.documents import Document, id_for
from ngstore.errors import InputError
from ngstore.evaluation.outcomes import Conditions, Labels, Scored, judge, outcome, summarise, unknown_labels
from ngstore.prediction.predictor import Predictor
from ngstore.prediction.serving.batches import Batches
from ngstore.prediction.serving.predictors import Serving
from ngstore.progress import task
from ngstore.storage.backends.base import Transaction
from ngstore.storage.snapshot import Snapshot
from ngstore.storage.tables import tombstones as memory
from ngstore.storage.tables.runs import Evaluation, Outcome, Verdict
from ngstore.workers import Workers


def evaluate_model(
    serving: Serving, model: str | None, documents: Iterable[Document], source: str | None, workers: Workers
) -> Evaluation:
    batches, started = Batches(documents, workers), perf_counter()
    with serving.predictor(model, bulk=batches.bulk, latest=True) as (predictor, transaction):
        fitted, outcomes = perf_counter(), []
        labels = Labels(predictor.source.categories, memory.aliases(transaction))
        with task("Evaluating") as advance:
            for _, judged in batches.through(_judge_batch, predictor, prepare=labels.of):
                outcomes.append(judged)
                advance(1)
        scored = replace(
            _against(Snapshot(transaction), outcomes),
            decision=predictor.decision,
            resolved=predictor.fitted.resolved,
            fit_seconds=fitted - started,
            score_seconds=perf_counter() - fitted,
        )
    return summarise(predictor.model, [scored], Conditions(predictor.revision, source))


def evaluate_answers(
    transaction: Transaction,
    tool: str,
    answers: Iterable[Document],
    documents: Iterable[Document],
    source: str | None,
) -> Evaluation:
    """Answers are matched to documents by id, or else by text; never by position."""
    store = Snapshot(transaction)
    labels = Labels(store.categories, memory.aliases(transaction))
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
        predicted, sureness = labels(found.labels), _confidence(found)
        verdicts = [
            Verdict(
                name,
                name in document.labels,
                name in predicted,
                None,
                sureness if (name,) == predicted else None,
            )
            for name in sorted({*predicted, *document.labels})
        ]
        outcomes.append(outcome(document, 0, predicted, sureness if len(predicted) == 1 else None, verdicts))
    return summarise(tool, [_against(store, outcomes)], Conditions(store.revision, source))


def _confidence(answer: Document) -> float | None:
    given = (answer.metadata or {}).get("confidence")
    try:
        value = None if given in (None, "") else float(str(given))
    except ValueError:
        value = -1.0
    if value is not None and not 0 <= value <= 1.001:  # fastText's probabilities reach 1.00001
        raise InputError(f"{answer.place or answer.id}: the confidence '{given}' is not a number from 0 to 1")
    return value and min(value, 1.0)


def _judge_batch(job: tuple[Predictor, None], batch: Sequence[Document]) -> list[Outcome]:
    return judge(job[0], batch, Texts(document.text for document in batch), 0)


def _against(store: Snapshot, outcomes: list[Outcome]) -> Scored:
    stored = store.stored_hashes({outcome.hash for outcome in outcomes})
    seen = sum(outcome.hash in stored for outcome in outcomes)
    return Scored(outcomes, seen_in_training=seen, unknown_labels=unknown_labels(outcomes, store.categories))
