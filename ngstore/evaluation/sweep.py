"""A grid search over models, which is stored as one experiment and can be resumed."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import replace

from ngstore.api import Scheme
from ngstore.core.documents import digest
from ngstore.evaluation.setup import Setup
from ngstore.evaluation.trials import Trial
from ngstore.models import spec
from ngstore.models.model import Model
from ngstore.models.options import show
from ngstore.models.parsing import UnknownOptionError, parse
from ngstore.results import Experiment
from ngstore.runtime.progress import note
from ngstore.runtime.workers import Workers
from ngstore.storage.backends.base import Database
from ngstore.storage.tables import runs


def sweep(database: Database, workers: Workers, grid: str, setup: Setup, name: str | None) -> Experiment:
    """Evaluate every point of a grid, and return the experiment.

    Each run is stored as soon as it is complete. The same sweep on the same data skips the stored points.
    """
    points = _expand_grid(grid, setup.fractions)
    with database.reading() as transaction:
        state, runner = transaction.state, setup.runner(transaction, points, confidence=False)
        setting = [state.stamp, runner.fingerprint(), len(runner.splits), setup.seed]
        setting += [runner.arrangement(), setup.slicer.keys, setup.repeats]
        setting += [state.policy] if state.policy else []
        fingerprints = {t: digest(json.dumps([*setting, t.model.fingerprint, t.fraction])) for t in points}
        fingerprint = digest(json.dumps([grid, name, *fingerprints.values()]))
        number = runs.experiment_with(transaction, fingerprint)
        done = {run.fingerprint for run in runs.listed(transaction, experiment=number)} if number else ()
    if done:
        note(f"Resuming experiment {number}: {len(done)} of {len(points)} points are done.")

    groups = _group_by_schemes([trial for trial in points if fingerprints[trial] not in done])
    for index, group in enumerate(groups):
        runner.data.keep_counts({scheme for later in groups[index:] for scheme in later[0].model.schemes()})
        for trial, parts in runner.run(group, workers):
            result = setup.summarised(runner, trial, parts, state.revision)
            with database.writing() as transaction:
                number = runs.add_experiment(transaction, grid, name, fingerprint)
                run = replace(
                    result.run, experiment=number, point=points[trial], fingerprint=fingerprints[trial]
                )
                # The same sweep may be running in another process.
                if not runs.listed(transaction, experiment=number, fingerprint=run.fingerprint):
                    runs.save(transaction, result._replace(run=run))
    if setup.documents:
        setup.documents.note_left_out()
    with database.reading() as transaction:
        return runs.experiment(transaction, number)


def _expand_grid(grid: str, fractions: Sequence[float]) -> Mapping[Trial, Mapping[str, str]]:
    """Return the grid's trials, each with the option values that distinguish it from the others.

    Every spec is parsed before any work begins, so that a mistake in the last one wastes no time.
    """
    unknown: dict[str, UnknownOptionError] = {}
    parsed = [_parse_known_options(point, unknown) for point in spec.grid(grid)]
    named = dict.fromkeys(option for _, given in parsed for option in given)
    if unused := [error for option, error in unknown.items() if option not in named]:
        raise unused[0]

    def settings(model: Model, given: dict[str, str]) -> dict[str, str]:
        defaults = {option: show(model.options[option]) for option in named if option in model.options}
        values = defaults | given
        return {option: values[option] for option in named if option in values}

    listed = [(model, settings(model, given)) for model, given in parsed]
    varying = [option for option in named if len({own[option] for _, own in listed if option in own}) > 1]
    distinct = {model.fingerprint: (model, own) for model, own in listed}.values()
    return {
        Trial(model, fraction): {option: own[option] for option in varying if option in own}
        | ({"fraction": show(fraction)} if len(fractions) > 1 else {})
        for model, own in distinct
        for fraction in fractions
    }


def _parse_known_options(
    point: spec.Point, unknown: dict[str, UnknownOptionError]
) -> tuple[Model, dict[str, str]]:
    """Return a grid point's model and options, without the options that its classifier lacks.

    The error for each dropped option is added to `unknown`.
    """
    options = dict(point.options)
    while True:
        try:
            model = parse(spec.write(point.classifier, options), files=True, fetch=True)
        except UnknownOptionError as error:
            unknown.setdefault(error.option, error)
            del options[error.option]
        else:
            return model, {"classifier": point.classifier} | options


def _group_by_schemes(trials: Sequence[Trial]) -> list[list[Trial]]:
    """Group the trials that need the same schemes, so that counts can be freed between groups."""
    groups: dict[frozenset[Scheme], list[Trial]] = {}
    for trial in trials:
        groups.setdefault(frozenset(trial.model.schemes()), []).append(trial)
    return list(groups.values())
