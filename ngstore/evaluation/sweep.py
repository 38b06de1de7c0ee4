"""Cross-validating a store, and sweeping a grid of models as one experiment that can be resumed."""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from ngstore.api import Scheme
from ngstore.documents import Document, digest
from ngstore.errors import InputError
from ngstore.evaluation.outcomes import Conditions, Labels, summarise
from ngstore.evaluation.trials import Bench, Trial
from ngstore.models import spec
from ngstore.models.options import show
from ngstore.models.parsing import parse
from ngstore.models.training import InMemory
from ngstore.progress import note
from ngstore.storage.backends.base import Database
from ngstore.storage.snapshot import Snapshot, snapshot
from ngstore.storage.tables import runs
from ngstore.storage.tables import tombstones as memory
from ngstore.storage.tables.runs import Experiment
from ngstore.workers import Workers


@dataclass(frozen=True)
class Design:
    """What models are tested on: `documents` from `source`, or else the store's own in `folds`."""

    documents: Iterable[Document] | None
    source: str | None
    folds: int
    seed: int
    fractions: Sequence[float]

    def __post_init__(self) -> None:
        if not self.fractions or not all(0 < fraction <= 1 for fraction in self.fractions):
            raise InputError("a fraction of the training documents is above 0 and at most 1")

    def bench(self, store: Snapshot, *, confidence: bool) -> Bench:
        test: int | list[Document] = self.folds
        if self.documents is not None:
            test = list(Labels(store.categories, memory.aliases(store.transaction)).of(self.documents))
        return Bench(InMemory(store.categories, store.examples()), test, self.seed, confidence=confidence)

    def conditions(self, store: Snapshot, trial: Trial) -> Conditions:
        folds = self.folds if self.documents is None else None
        return Conditions(store.revision, self.source, folds, self.seed, trial.fraction)


def sweep(database: Database, grid: str, design: Design, name: str | None, workers: Workers) -> Experiment:
    points = _points(grid, design.fractions)
    with snapshot(database) as store:
        bench = design.bench(store, confidence=False)
        setting = [store.stamp, bench.data(), len(bench.splits), design.seed]
        fingerprints = {t: digest(json.dumps([*setting, t.model.fingerprint, t.fraction])) for t in points}
        fingerprint = digest(json.dumps([grid, name, *fingerprints.values()]))
        number = runs.begun(store.transaction, fingerprint)
        done = (
            {run.fingerprint for run in runs.listed(store.transaction, experiment=number)} if number else ()
        )
    if done:
        note(f"Resuming experiment {number}: {len(done)} of {len(points)} points are done.")

    groups = _sharing_schemes([trial for trial in points if fingerprints[trial] not in done])
    for index, group in enumerate(groups):
        bench.keep_only({scheme for later in groups[index:] for scheme in later[0].model.schemes()})
        for trial, parts in bench.run(group, workers):
            result = summarise(trial.model, parts, design.conditions(store, trial))
            with database.writing() as transaction:
                number = runs.begin(transaction, grid, name, fingerprint)
                run = replace(
                    result.run, experiment=number, point=points[trial], fingerprint=fingerprints[trial]
                )
                # The same sweep may be running in another process.
                if not runs.listed(transaction, experiment=number, fingerprint=run.fingerprint):
                    runs.save(transaction, result._replace(run=run))
    with database.reading() as transaction:
        return runs.experiment(transaction, number)


def _points(grid: str, fractions: Sequence[float]) -> Mapping[Trial, Mapping[str, str]]:
    """Every spec is parsed before any work, so that a mistake in the last one costs nothing."""
    models = [(parse(point, files=True), varying) for point, varying in spec.grid(grid)]
    distinct = {model.fingerprint: (model, varying) for model, varying in models}.values()
    return {
        Trial(model, fraction): varying | ({"fraction": show(fraction)} if len(fractions) > 1 else {})
        for model, varying in distinct
        for fraction in fractions
    }


def _sharing_schemes(trials: Sequence[Trial]) -> list[list[Trial]]:
    groups: dict[frozenset[Scheme], list[Trial]] = {}
    for trial in trials:
        groups.setdefault(frozenset(trial.model.schemes()), []).append(trial)
    return list(groups.values())
