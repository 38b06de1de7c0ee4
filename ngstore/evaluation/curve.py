"""The learning curve, which shows whether more labels still help."""

from ngstore.core.draws import FEWEST
from ngstore.evaluation import intervals
from ngstore.evaluation.sample import Sample
from ngstore.evaluation.setup import DEFAULT_FOLDS, as_document
from ngstore.evaluation.trials import Folding, Trial, TrialRunner
from ngstore.messages import percent
from ngstore.models.training import InMemory
from ngstore.prediction.serving.predictors import Predictors
from ngstore.readers import mapping
from ngstore.results import CurvePoint, LearningCurve
from ngstore.runtime.workers import Workers
from ngstore.storage.backends.base import Database
from ngstore.storage.snapshot import Snapshot
from ngstore.storage.tables import documents

_FRACTIONS = (0.25, 0.5, 0.75, 1.0)
#: More labels have stopped helping if the later half of them probably added less than this to the accuracy.
_SMALL_GAIN = 0.03
#: "Probably" means that a larger gain has at most this probability.
_TAIL = 0.1


def learning_curve(
    database: Database, predictors: Predictors, workers: Workers, model: str | None
) -> LearningCurve:
    """Cross-validate the store's random sample, with models that learn its labels in the order given."""
    with database.reading() as transaction:
        stored = sorted(documents.everything(transaction), key=lambda x: (x.labelled_in or 0, x.hash, x.id))
        sample = Sample.among(transaction, (x.id for x in stored))
        if sample.lacking:
            return _without_points(len(sample.tested), sample.lacking, sample.why_no_figure())
        tested = len({x.hash for x in stored if x.id in sample.tested})
        if tested < FEWEST:
            summary = f"There is no figure yet. That needs {FEWEST} labelled texts, and there are {tested}."
            return _without_points(tested, FEWEST - tested, summary)
        columns = mapping.unpacked(transaction.state.mapping).feature_columns
        data = InMemory.of(as_document(x, columns) for x in sorted(stored, key=lambda x: x.id))
        if len(data.categories) < 2:
            return _without_points(tested, 0, "There is no figure yet. That needs a second category.")
        chosen = predictors.model(transaction, model)
        for encoder in chosen.encoders:
            Snapshot(transaction).share_vectors(encoder, data)

    folding = Folding(DEFAULT_FOLDS, tested=sample.tested, order=[x.id for x in stored])
    runner = TrialRunner(data, folding, 0, confidence=False)
    trials = [Trial(chosen, fraction) for fraction in _FRACTIONS if runner.can_learn_from(fraction)]
    if not trials:
        return _without_points(tested, 0, "There is no figure yet. A second category needs more texts.")
    accuracy = {
        trial.fraction: intervals.estimates([x for part in parts for x in part.outcomes])["accuracy"]
        for trial, parts in runner.run(trials, workers)
    }
    points = [CurvePoint(round(share * len(stored)), x.value, *x.interval()) for share, x in accuracy.items()]
    gain, levelled = None, False
    if 0.5 in accuracy:
        gain = accuracy[1].value - accuracy[0.5].value
        levelled = accuracy[1].interval_of_gain(accuracy[0.5], _TAIL)[1] < _SMALL_GAIN
    summary = _summary(points[-1], gain, levelled=levelled)
    return LearningCurve(points, len(sample.tested), 0, gain, levelled, summary)


def _without_points(tested: int, lacking: int, summary: str) -> LearningCurve:
    return LearningCurve([], tested, lacking, None, False, summary)


def _summary(last: CurvePoint, gain: float | None, *, levelled: bool) -> str:
    """Give the present accuracy, and say whether to go on labelling."""
    accuracy, low, high = map(percent, (last.accuracy, last.low, last.high))
    now = f"The model gets about {accuracy} of new texts right ({low} to {high})."
    later = f"the last {last.labels - round(last.labels / 2):,} labels"
    if levelled:
        return (
            f"{now} More labels have stopped helping: {later} added less than {100 * _SMALL_GAIN:.0f} points."
        )
    if gain is not None and gain >= _SMALL_GAIN:
        return f"{now} More labels still help: {later} added about {100 * gain:.0f} points."
    return f"{now} It is too early to tell whether more labels still help."
