"""The methods that evaluate models, and those that read the stored runs."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import replace

from ngstore.documents import digest
from ngstore.errors import InputError
from ngstore.evaluation import analysis, comparison, sweep, tuning
from ngstore.evaluation import held_out_file as on_file
from ngstore.evaluation.analysis import Report
from ngstore.evaluation.comparison import RunComparison
from ngstore.evaluation.outcomes import summarise
from ngstore.evaluation.trials import Trial
from ngstore.evaluation.tuning import Tuning
from ngstore.facade.asking import Asking
from ngstore.prediction.audit import excerpt
from ngstore.prediction.predictor import require_categories
from ngstore.readers.inputs import Documents, Input
from ngstore.readers.options import ReadOptions
from ngstore.storage.snapshot import snapshot
from ngstore.storage.tables import documents as records
from ngstore.storage.tables import models as kept
from ngstore.storage.tables import runs
from ngstore.storage.tables.runs import Evaluation, Experiment, Run

DEFAULT_FOLDS = 5


class Experimenting(Asking):
    def evaluate(
        self,
        documents: Documents | None = None,
        *,
        model: str | None = None,
        folds: int | None = None,
        seed: int = 0,
        fraction: float = 1.0,
        name: str | None = None,
        predictions: Documents | None = None,
        options: ReadOptions | None = None,
    ) -> Run:
        """Score labelled documents, or without them cross-validate the store; and store the run.

        `fraction` trains on that share of the stored documents. `predictions` are another tool's answers
        for `documents`, which are then scored instead of a model's.
        """
        given = None if documents is None else Input(documents, options, "evaluate")
        design = _design(given, folds, seed, [fraction])
        with self._database.reading() as transaction:
            runs.free_name(transaction, name)
        if predictions is not None:
            if given is None or model:
                raise InputError("predictions are scored against a labelled file, and with no model")
            answers = Input(predictions, None, "predictions")
            tool = ", ".join(map(os.path.basename, answers.sources)) or "predictions"
            with self._database.reading() as transaction:
                result = on_file.evaluate_answers(transaction, tool, answers, given, design.source)
        elif given is not None and fraction == 1:
            result = on_file.evaluate_model(self._serving, model, given, design.source, self._workers)
        else:
            with snapshot(self._database) as store:
                chosen, bench = (
                    self._serving.model(store.transaction, model),
                    design.bench(store, confidence=True),
                )
            [(trial, parts)] = bench.run([Trial(chosen, fraction)], self._workers)
            result = summarise(chosen, parts, design.conditions(store, trial))
        if given:
            given.tell()
        with self._database.writing() as transaction:
            return runs.save(transaction, result._replace(run=replace(result.run, name=name)))

    def sweep(
        self,
        grid: str,
        documents: Documents | None = None,
        *,
        folds: int | None = None,
        seed: int = 0,
        fractions: Sequence[float] = (1.0,),
        name: str | None = None,
        options: ReadOptions | None = None,
    ) -> Experiment:
        """A run for each point of a grid such as `profile:n=3..6,measure=keselj|cosine`.

        The same call after an interruption goes on where that one stopped.
        """
        given = None if documents is None else Input(documents, options, "evaluate")
        design = _design(given, folds, seed, list(dict.fromkeys(map(float, fractions))))
        experiment = sweep.sweep(self._database, grid, design, name, self._workers)
        if given:
            given.tell()
        return experiment

    def tune(self, seconds: float = 60, *, seed: int = 0) -> Tuning:
        """Search by cross-validation, and make the winner the default if it is clearly better."""
        with snapshot(self._database) as store:
            require_categories(store)
            present = self._serving.model(store.transaction, None)
            found = tuning.search(store, present, seconds, seed, self._workers)
        winner = found.challenger if found.challenger and found.convincing else present
        with self._database.writing() as transaction:
            number = runs.begin(transaction, "tune", "tune", os.urandom(12).hex())
            saved = [runs.save(transaction, _as_point(result, number)) for result in found.evaluations]
            if winner is not present:
                transaction.set_state(default_model=kept.add(transaction, winner, None, self._workers))
            schemes = list(map(kept.describe, kept.scheme_rows(transaction)))
        return Tuning(
            previous=present.spec,
            model=winner.spec,
            changed=winner is not present,
            challenger=found.challenger.spec if found.challenger else None,
            gain=found.gain,
            low=found.interval[0],
            high=found.interval[1],
            schemes=schemes,
            first_answer_seconds=self._prepared(anew=True, wait=True).seconds,
            experiment=number,
            runs=saved,
        )

    def runs(
        self, *, classifier: str | None = None, experiment: int | str | None = None, name: str | None = None
    ) -> list[Run]:
        """Oldest first. `name` matches any part of a run's name."""
        with self._database.reading() as transaction:
            number = None if experiment is None else runs.experiment(transaction, experiment).id
            found = runs.listed(transaction, classifier=classifier, experiment=number)
        return [run for run in found if (name or "") in (run.name or "")]

    def experiment(self, which: int | str | None = None) -> Experiment:
        """By number or name; by default the latest."""
        with self._database.reading() as transaction:
            return runs.experiment(transaction, which)

    def name_run(self, run: int | str, name: str | None) -> Run:
        with self._database.writing() as transaction:
            return runs.rename(transaction, runs.find(transaction, run), name)

    def delete_runs(self, which: int | str | Iterable[int | str]) -> list[Run]:
        with self._database.writing() as transaction:
            found = [
                runs.find(transaction, run) for run in ([which] if isinstance(which, int | str) else which)
            ]
            runs.delete(transaction, found)
            return found

    def report(
        self,
        run: int | str | None = None,
        *,
        texts: Documents | None = None,
        options: ReadOptions | None = None,
    ) -> Report:
        """Of a stored run, by default the latest. Mistakes get excerpts from the store, or from `texts`."""
        with self._database.reading() as transaction:
            found = runs.find(transaction, run)
            outcomes = runs.outcomes(transaction, found)
            wanted = {outcome.hash for outcome in analysis.worst(outcomes)}
            known = [record.text for record in records.with_hashes(transaction, sorted(wanted))]
        if texts is not None:
            known += [row.text for row in Input(texts, options, "classify") if digest(row.text) in wanted]
        return analysis.analyse(found, outcomes, {digest(text): excerpt(text) for text in known})

    def compare(self, a: int | str, b: int | str) -> RunComparison:
        """How run `b` differs from run `a`. Both must have been tested on the same documents."""
        with self._database.reading() as transaction:
            first, second = runs.find(transaction, a), runs.find(transaction, b)
            both = first, runs.outcomes(transaction, first), second, runs.outcomes(transaction, second)
        return comparison.compare(*both)


def _design(given: Input | None, folds: int | None, seed: int, fractions: Sequence[float]) -> sweep.Design:
    if given is not None and folds is not None:
        raise InputError("--folds cross-validates the stored documents: give it or a test file, not both")
    if not 0 <= seed < 2**63:
        raise InputError("the seed is a whole number from 0 up")
    source = ", ".join(given.sources) if given else None
    return sweep.Design(given, source or None, DEFAULT_FOLDS if folds is None else folds, seed, fractions)


def _as_point(result: Evaluation, experiment: int) -> Evaluation:
    return result._replace(run=replace(result.run, experiment=experiment, point={"model": result.run.model}))
