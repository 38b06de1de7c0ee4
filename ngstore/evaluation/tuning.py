"""A time-limited search, by cross-validation, for a model that is better than the default."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import replace
from time import perf_counter

from ngstore.evaluation import intervals
from ngstore.evaluation.outcomes import Conditions, summarise
from ngstore.evaluation.trials import Folding, Trial, TrialRunner
from ngstore.models.model import Model
from ngstore.models.parsing import parse
from ngstore.models.sampling import up_to
from ngstore.models.training import InMemory
from ngstore.prediction.predictor import require_categories
from ngstore.prediction.serving.predictors import Predictors
from ngstore.results import Tuning
from ngstore.runtime.progress import task
from ngstore.runtime.workers import Workers
from ngstore.storage.backends.base import Database
from ngstore.storage.snapshot import Snapshot
from ngstore.storage.tables import models, runs
from ngstore.storage.tables.runs import Evaluation
from ngstore.updates.models import add_model

FOLDS = 5
#: The probability of changing the model when none is better. It is divided among the candidates.
FALSE_ALARM = 0.05

#: Each classifier is tried first. The options of the best are tried next, then those of the others.
CANDIDATES = {
    "stacked": ["stacked:chars=4", "stacked:chars=3", "stacked:balance=0.4", "stacked:unit=prefix5"],
    "weighted": [
        "weighted:chars=4",
        "weighted:chars=3,char_weight=1",
        "weighted:shrink=2",
        "weighted:power=0.5",
        "weighted:balance=0.25",
        "weighted:unit=prefix5",
    ],
    "blend": [
        "blend:weights=fitted",
        "blend:weights=2+1",
        "blend:models=linear+stacked+language-model",
    ],
    "linear": ["linear:cost=0.3", "linear:cost=3"],
    "language-model": ["language-model:order=5,smoothing=kneser-ney", "language-model:unit=word,order=1"],
    "profile": ["profile:n=5,measure=out-of-place"],
    "knn": [],
}

# The sample must be large enough to tell models apart, and small enough to try several in the time.
_CHARACTERS_PER_SECOND = 20_000
_FEWEST_DOCUMENTS = 300


def tune(database: Database, predictors: Predictors, workers: Workers, seconds: float, seed: int) -> Tuning:
    """Try candidate models, and make the best one the default if it is significantly better.

    Every model that was tried is stored as a run of one experiment.
    """
    with database.reading() as transaction:
        present = predictors.model(transaction, None)
        tried = _search(Snapshot(transaction), present, seconds, seed, workers)
    rivals = list(tried)[1:]
    best = max(rivals, key=lambda model: tried[model].run.micro_f1, default=present)
    before, after = (intervals.estimates(tried[model].outcomes)["micro_f1"] for model in (present, best))
    changed = bool(rivals) and after.interval_of_gain(before, FALSE_ALARM / len(rivals))[0] > 0
    low, high = after.interval_of_gain(before) if rivals else (0.0, 0.0)

    with database.writing() as transaction:
        number, saved = runs.add_experiment(transaction, "tune", "tune", os.urandom(12).hex()), []
        for result in tried.values():
            run = replace(result.run, experiment=number, point={"model": result.run.model})
            saved.append(runs.save(transaction, result._replace(run=run)))
        if changed:
            transaction.set_state(default_model=add_model(transaction, workers, best).name)
        schemes = list(map(str, models.schemes(transaction)))
    return Tuning(
        previous=present.spec,
        model=(best if changed else present).spec,
        changed=changed,
        challenger=best.spec if rivals else None,
        gain=after.value - before.value,
        low=low,
        high=high,
        schemes=schemes,
        first_answer_seconds=predictors.prepare(None, anew=True).seconds,
        experiment=number,
        runs=saved,
    )


def _search(
    snapshot: Snapshot, present: Model, seconds: float, seed: int, workers: Workers
) -> dict[Model, Evaluation]:
    """Cross-validate candidates until the time is up, and return their results.

    The current model comes first, and is always evaluated in full.
    """
    started = perf_counter()
    require_categories(snapshot)
    sample = _sample(snapshot, seconds)
    for encoder in present.encoders:
        snapshot.share_vectors(encoder, sample)
    folds = max(min(FOLDS, len({example.text for example in sample.examples()})), 2)
    runner = TrialRunner(sample, Folding(folds), seed, confidence=False)
    fraction = len(sample.examples()) / snapshot.stats.documents
    conditions = Conditions(snapshot.revision, folds=folds, seed=seed, fraction=fraction)

    tried: dict[Model, Evaluation] = {}
    with task("Tuning", seconds) as advance:
        for model in _candidates(present, tried):
            began = perf_counter()
            parts = []
            sample.load(model.schemes())
            tasks = [(split, Trial(model)) for split in runner.splits]
            for part in workers.map(TrialRunner.score, runner, tasks):
                parts.append(part)
                if tried and perf_counter() > started + seconds:
                    break
            if len(parts) == folds:
                tried[model] = summarise(model, parts, conditions)
            advance(perf_counter() - began)
            if perf_counter() > started + seconds:
                break
    return tried


def _candidates(present: Model, tried: dict[Model, Evaluation]) -> Iterator[Model]:
    """Yield the current model, then each classifier, and then variants of the classifiers, best first.

    The caller adds each result to `tried` while it iterates, and those results decide the order of the
    variants.
    """

    def untried(specs: Sequence[str]) -> Iterator[Model]:
        for spec in specs:
            decision = f"{',' if ':' in spec else ':'}decision={present.decision}"
            model = parse(spec + decision)
            if all(model.fingerprint != other.fingerprint for other in tried):
                yield model

    yield present
    yield from untried(list(CANDIDATES))
    best_first = sorted(tried, key=lambda model: -tried[model].run.micro_f1)
    for classifier in dict.fromkeys(model.name for model in best_first):
        yield from untried(CANDIDATES.get(classifier, []))


def _sample(snapshot: Snapshot, seconds: float) -> InMemory:
    """Return a sample of the documents whose size suits the time limit."""
    size = up_to(seconds * _CHARACTERS_PER_SECOND, fewest=_FEWEST_DOCUMENTS)
    examples = snapshot.first(
        snapshot.stats.documents, lambda rows: range(min(size([length for _, length in rows]), len(rows)))
    )
    present = sorted({label for example in examples for label in example.labels})
    column = {label: index for index, label in enumerate(present)}
    renumbered = [e._replace(labels=tuple(column[label] for label in e.labels)) for e in examples]
    return InMemory([snapshot.categories[label] for label in present], renumbered)
