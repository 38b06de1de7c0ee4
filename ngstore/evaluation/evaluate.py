"""The steps of `Store.evaluate`, from its arguments to a stored run."""

from dataclasses import replace

from ngstore.errors import InputError
from ngstore.evaluation import held_out_file
from ngstore.evaluation.setup import Setup
from ngstore.evaluation.trials import Trial
from ngstore.messages import Message
from ngstore.prediction.serving.predictors import Predictors
from ngstore.readers import mapping
from ngstore.readers.inputs import Input
from ngstore.results import Run
from ngstore.runtime.progress import note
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
    """Evaluate a model, or another tool's `answers`, and store the result as a run.

    A test file is scored with the store's own fitted model. Cross-validation, a replay, or training on only
    some of the documents, fits new models in memory.
    """
    documents, (fraction,) = setup.documents, setup.fractions
    with database.reading() as transaction:
        runs.free_name(transaction, name)  # Reject a name that is taken before doing the work.
        has_time_column = bool(mapping.unpacked(transaction.state.mapping).time_column)
    if answers:
        if not documents or model or setup.where is not None:
            message = Message(
                "{option.predictions} are scored against a labelled file, and with no model or {option.where}"
            )
            raise InputError(message, parameter="predictions")
        if setup.replay:
            message = Message(
                "only a model can learn, so give {option.predictions} or {option.replay}, not both"
            )
            raise InputError(message, parameter="replay")
        test = setup.slicer.watch(documents)
        with database.reading() as transaction:
            result = held_out_file.evaluate_answers(transaction, answers, test, documents.source)
        result = setup.sliced(result)
    elif documents and fraction == 1 and setup.where is None and not setup.replay:
        test = setup.slicer.watch(documents)
        result = held_out_file.evaluate_model(database, predictors, workers, model, test, documents.source)
        result = setup.sliced(result)
    else:
        with database.reading() as transaction:
            trial = Trial(predictors.model(transaction, model), fraction)
            revision = transaction.state.revision
            runner = setup.runner(transaction, [trial], confidence=True)
        [(_, parts)] = runner.run([trial], workers)
        result = setup.summarised(runner, trial, parts, revision)
    if documents:
        documents.note_left_out()
        if has_time_column and not setup.replay and not answers:
            note(
                Message("No test document was learnt. To learn them in order of time, give {option.replay}.")
            )
    with database.writing() as transaction:
        return runs.save(transaction, result._replace(run=replace(result.run, name=name)))
