"""One evaluation, from its arguments to its stored run."""

from dataclasses import replace

from ngstore.errors import InputError
from ngstore.evaluation import held_out_file
from ngstore.evaluation.setup import Setup
from ngstore.evaluation.trials import Trial
from ngstore.prediction.serving.predictors import Predictors
from ngstore.readers.inputs import Input
from ngstore.results import Run
from ngstore.runtime.workers import Workers
from ngstore.storage.backends.base import Database
from ngstore.storage.tables import runs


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
        if not documents or model or setup.where is not None:
            message = "`predictions` are scored against a labelled file, and with no model or `where`"
            raise InputError(message, parameter="predictions")
        with database.reading() as transaction:
            result = setup.sliced(
                held_out_file.evaluate_answers(
                    transaction, answers, setup.slicer.watch(documents), documents.source
                )
            )
    elif documents and fraction == 1 and setup.where is None:
        test = setup.slicer.watch(documents)
        result = setup.sliced(
            held_out_file.evaluate_model(database, predictors, workers, model, test, documents.source)
        )
    else:
        with database.reading() as transaction:
            trial, revision = (
                Trial(predictors.model(transaction, model), fraction),
                transaction.state.revision,
            )
            runner = setup.runner(transaction, [trial], confidence=True)
        [(_, parts)] = runner.run([trial], workers)
        result = setup.summarised(trial, parts, revision)
    if documents:
        documents.note_left_out()
    with database.writing() as transaction:
        return runs.save(transaction, result._replace(run=replace(result.run, name=name)))
