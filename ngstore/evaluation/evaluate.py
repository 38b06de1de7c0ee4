"""One evaluation, from its arguments to its stored run."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from ngstore.documents import Document
from ngstore.errors import InputError
from ngstore.evaluation import held_out_file
from ngstore.evaluation.outcomes import Conditions, ExpectedLabels, summarise
from ngstore.evaluation.trials import Trial, TrialRunner
from ngstore.models.training import InMemory
from ngstore.prediction.serving.predictors import Predictors
from ngstore.readers.inputs import Input
from ngstore.results import Run
from ngstore.storage.backends.base import Database, Transaction
from ngstore.storage.snapshot import Snapshot
from ngstore.storage.tables import aliases, runs
from ngstore.workers import Workers

DEFAULT_FOLDS = 5


@dataclass(frozen=True)
class Setup:
    """What models are tested on: `documents`, or else the store's own in `folds`."""

    documents: Input | None
    folds: int | None
    seed: int
    #: The shares of the training documents to use.
    fractions: Sequence[float]

    def __post_init__(self) -> None:
        if self.documents and self.folds is not None:
            message = "`folds` cross-validates the stored documents: give it or a test file, not both"
            raise InputError(message, parameter="folds")
        if not 0 <= self.seed < 2**63:
            raise InputError("the seed is a whole number from 0 up", parameter="seed")
        if not self.fractions or not all(0 < fraction <= 1 for fraction in self.fractions):
            raise InputError(
                "a fraction of the training documents is above 0 and at most 1", parameter="fraction"
            )

    def runner(self, transaction: Transaction, *, confidence: bool) -> TrialRunner:
        snapshot = Snapshot(transaction)
        test: int | list[Document] = DEFAULT_FOLDS if self.folds is None else self.folds
        if self.documents:
            test = list(ExpectedLabels(snapshot.categories, aliases.renames(transaction)).of(self.documents))
        return TrialRunner(
            InMemory(snapshot.categories, snapshot.examples()), test, self.seed, confidence=confidence
        )

    def conditions(self, revision: int, trial: Trial) -> Conditions:
        source, folds = (
            (self.documents.source, None) if self.documents else (None, self.folds or DEFAULT_FOLDS)
        )
        return Conditions(revision, source, folds, self.seed, trial.fraction)


def evaluate(
    database: Database,
    predictors: Predictors,
    workers: Workers,
    setup: Setup,
    model: str | None,
    name: str | None,
    answers: Input | None,
) -> Run:
    """`answers` are another tool's, which are then scored instead of a model's."""
    documents, (fraction,) = setup.documents, setup.fractions
    with database.reading() as transaction:
        runs.free_name(transaction, name)  # a name that is taken is told before the work
    if answers:
        if not documents or model:
            message = "`predictions` are scored against a labelled file, and with no model"
            raise InputError(message, parameter="predictions")
        with database.reading() as transaction:
            result = held_out_file.evaluate_answers(transaction, answers, documents)
    elif documents and fraction == 1:
        result = held_out_file.evaluate_model(database, predictors, workers, model, documents)
    else:
        with database.reading() as transaction:
            trial, revision = (
                Trial(predictors.model(transaction, model), fraction),
                transaction.state.revision,
            )
            runner = setup.runner(transaction, confidence=True)
        [(_, parts)] = runner.run([trial], workers)
        result = summarise(trial.model, parts, setup.conditions(revision, trial))
    if documents:
        documents.note_left_out()
    with database.writing() as transaction:
        return runs.save(transaction, result._replace(run=replace(result.run, name=name)))
