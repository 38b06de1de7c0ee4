"""Stored evaluations. A run keeps each test document's id, length and hash, but never its text."""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, fields, replace
from typing import Any, NamedTuple

from sqlalchemy import select

from ngstore.core.column_names import column_key
from ngstore.core.documents import clean_id
from ngstore.core.metadata import as_value, canonical_json
from ngstore.errors import InputError
from ngstore.messages import Message
from ngstore.results import CategoryMetrics, Experiment, Period, Run, Slice
from ngstore.storage import schema
from ngstore.storage.backends.base import Transaction, now
from ngstore.storage.schema import (
    ExperimentRow,
    RunDocumentRow,
    RunMetricsRow,
    RunPeriodRow,
    RunPredictionRow,
    RunSliceRow,
)
from ngstore.storage.tables.documents import all_metadata

_runs, _experiments = schema.runs, schema.experiments
_TABLES_OF_A_RUN = (
    schema.run_documents,
    schema.run_predictions,
    schema.run_metrics,
    schema.run_slices,
    schema.run_periods,
)
_JSON_COLUMNS = ("options", "unknown_labels", "versions", "point")


class Verdict(NamedTuple):
    """One expected or predicted label of a test document."""

    category: str
    expected: bool
    predicted: bool
    score: float | None
    confidence: float | None


class Outcome(NamedTuple):
    """The result of classifying one test document."""

    #: Folds are numbered from 1. A document from a test file or a replay has 0.
    fold: int
    document: str
    length: int
    hash: str
    #: The best label, its confidence, and whether it is one of the expected labels.
    label: str | None
    confidence: float | None
    correct: bool
    verdicts: Sequence[Verdict]
    words: int | None = None
    #: Its position in a replay. `outcomes` fills this in.
    turn: int | None = None

    @property
    def expected(self) -> frozenset[str]:
        return frozenset(verdict.category for verdict in self.verdicts if verdict.expected)

    @property
    def predicted(self) -> frozenset[str]:
        return frozenset(verdict.category for verdict in self.verdicts if verdict.predicted)


class Evaluation(NamedTuple):
    """A run with all of its rows."""

    run: Run
    outcomes: Sequence[Outcome]
    #: The metrics of each category, by fold.
    metrics: Mapping[int, Sequence[CategoryMetrics]]
    slices: Sequence[Slice] = ()
    periods: Sequence[Period] = ()


def save(transaction: Transaction, evaluation: Evaluation) -> Run:
    """Store an evaluation, and return its run with the number and the time filled in."""
    number = transaction.state.last_run + 1
    transaction.set_state(last_run=number)
    name = free_name(transaction, evaluation.run.name)
    run = replace(evaluation.run, id=number, name=name, created_at=now())
    values = asdict(run)
    values |= {key: canonical_json(values[key]) for key in _JSON_COLUMNS if values[key] is not None}
    transaction.run(_runs.insert().values(**values))

    documents, predictions = [], []
    for position, outcome in enumerate(evaluation.outcomes):
        columns: dict[str, Any] = outcome._asdict() | {"correct": int(outcome.correct)}
        del columns["turn"]
        for verdict in columns.pop("verdicts"):
            flags = {"expected": int(verdict.expected), "predicted": int(verdict.predicted)}
            predictions.append(RunPredictionRow(number, position, **verdict._asdict() | flags))
        documents.append(RunDocumentRow(number, position, **columns))
    transaction.insert(schema.run_documents, documents)
    transaction.insert(schema.run_predictions, predictions)
    for fold, metrics in evaluation.metrics.items():
        metric_rows = (RunMetricsRow(run=number, fold=fold, **vars(category)) for category in metrics)
        transaction.insert(schema.run_metrics, metric_rows)
    slice_rows = (RunSliceRow(run=number, position=n, **vars(x)) for n, x in enumerate(evaluation.slices))
    transaction.insert(schema.run_slices, slice_rows)
    transaction.insert(schema.run_periods, (RunPeriodRow(run=number, **vars(x)) for x in evaluation.periods))
    return run


def free_name(transaction: Transaction, name: str | None) -> str | None:
    """Return the cleaned name for a run, or raise an error if it is a number or is already taken."""
    name = clean_id(name or "") or None
    if name and name.isdecimal():
        message = f"'{name}' would be taken for a run's number: choose a name with a letter in it"
        raise InputError(message, parameter="name")
    if name and transaction.run(select(_runs.c.id).where(_runs.c.name == name)).first():
        message = f"a run is already named '{name}': choose another name, or delete that run"
        raise InputError(message, parameter="name")
    return name


def listed(transaction: Transaction, **equal: object) -> list[Run]:
    """Return the runs whose columns have these values, oldest first. None matches any value."""
    conditions = [_runs.c[column] == value for column, value in equal.items() if value is not None]
    return list(map(_run_from_row, transaction.run(select(_runs).where(*conditions).order_by(_runs.c.id))))


def find(transaction: Transaction, which: int | str | None) -> Run:
    """Return the run with this number or name, or the latest run if `which` is None."""
    query = select(_runs).where(*_matching_number_or_name(_runs, which)).order_by(_runs.c.id.desc()).limit(1)
    if row := transaction.run(query).first():
        return _run_from_row(row)
    message = Message("there is no run '{which}': {command.runs} lists them", which=which)
    if which is None:
        message = Message("the store has no runs yet: make one with {command.evaluate}")
    raise InputError(message, code="unknown_run")


def outcomes(transaction: Transaction, run: Run) -> list[Outcome]:
    """Return a run's result for each test document, in the order in which they were tested."""
    documents, predictions = schema.run_documents, schema.run_predictions
    verdicts: dict[int, list[Verdict]] = {}
    own = select(predictions).where(predictions.c.run == run.id).order_by(*predictions.primary_key)
    for row in transaction.rows(RunPredictionRow, own):
        verdict = Verdict(row.category, bool(row.expected), bool(row.predicted), row.score, row.confidence)
        verdicts.setdefault(row.position, []).append(verdict)
    found = []
    query = select(documents).where(documents.c.run == run.id).order_by(documents.c.position)
    for stored in transaction.run(query):
        columns: dict[str, Any] = stored._asdict()
        columns.update(correct=bool(stored.correct), verdicts=verdicts[stored.position])
        columns["turn"] = stored.position if run.replay else None
        found.append(Outcome(*(columns[name] for name in Outcome._fields)))
    return found


def slices(transaction: Transaction, run: Run) -> list[Slice]:
    """Return a run's metrics for each value of the metadata keys by which it was sliced."""
    columns = schema.run_slices.c
    own = select(*(columns[field.name] for field in fields(Slice))).where(columns.run == run.id)
    return transaction.rows(Slice, own.order_by(columns.position))


def periods(transaction: Transaction, run: Run) -> list[Period]:
    """Return a replay's metrics over time."""
    columns = schema.run_periods.c
    own = select(*(columns[field.name] for field in fields(Period))).where(columns.run == run.id)
    return transaction.rows(Period, own.order_by(columns.first_step))


def forget_values(transaction: Transaction, erased: Iterable[str | None]) -> None:
    """Delete the slices named after a value in this erased metadata, unless a stored document has it too."""
    erased_pairs = _key_value_pairs(map(json.loads, filter(None, erased)))
    if not erased_pairs:
        return
    sliced = transaction.run(select(*schema.run_slices.c["key", "value"]).distinct()).all()
    affected = [(key, value) for key, value in sliced if (column_key(key), value) in erased_pairs]
    remaining = _key_value_pairs(all_metadata(transaction)) if affected else set()
    for key, value in affected:
        if (column_key(key), value) not in remaining:
            transaction.run(schema.run_slices.delete().filter_by(key=key, value=value))


def _key_value_pairs(metadata: Iterable[Mapping[str, Any]]) -> set[tuple[str, str | None]]:
    """Return the normalised keys and non-blank values in some documents' metadata."""
    return {(column_key(key), as_value(x)) for own in metadata for key, x in own.items() if as_value(x)}


def rename(transaction: Transaction, run: Run, name: str | None) -> Run:
    name = run.name if name == run.name else free_name(transaction, name)
    transaction.run(_runs.update().where(_runs.c.id == run.id).values(name=name))
    return replace(run, name=name)


def delete(transaction: Transaction, which: Iterable[int | str]) -> list[Run]:
    """Delete runs by number or name, with any experiment that is left empty, and return them."""
    runs = [find(transaction, run) for run in which]
    numbers = [run.id for run in runs]
    for table in _TABLES_OF_A_RUN:
        transaction.delete(table.c.run, numbers)
    transaction.delete(_runs.c.id, numbers)
    in_use = select(_runs.c.experiment).where(_runs.c.experiment.is_not(None))
    transaction.run(_experiments.delete().where(_experiments.c.id.not_in(in_use)))
    return runs


def experiment_with(transaction: Transaction, fingerprint: str) -> int | None:
    """Return the number of the experiment that has this fingerprint, if a sweep has begun one."""
    return transaction.run(select(_experiments.c.id).filter_by(fingerprint=fingerprint)).scalar()


def add_experiment(transaction: Transaction, grid: str, name: str | None, fingerprint: str) -> int:
    """Return the number of the experiment with this fingerprint, creating it if it is missing."""
    if (number := experiment_with(transaction, fingerprint)) is None:
        number = transaction.next_number(_experiments)
        row = ExperimentRow(number, clean_id(name or "") or None, now(), grid, fingerprint)
        transaction.insert(_experiments, [row])
    return number


def experiment(transaction: Transaction, which: int | str | None) -> Experiment:
    """Return an experiment by number, the latest with this name, or the latest of all for None."""
    query = (
        select(_experiments)
        .where(*_matching_number_or_name(_experiments, which))
        .order_by(_experiments.c.id.desc())
    )
    if row := transaction.run(query.limit(1)).first():
        return Experiment(row.id, row.name, row.created_at, row.grid, listed(transaction, experiment=row.id))
    message = Message("there is no experiment '{which}': {command.runs} lists each run's", which=which)
    raise InputError(message, code="unknown_experiment")


def _matching_number_or_name(table: Any, which: int | str | None) -> list[Any]:
    """Return the SQL conditions that select a row by number or name. None selects every row."""
    if which is None:
        return []
    is_number = str(which).isdecimal() and int(which) < 2**31
    return [table.c.id == int(which) if is_number else table.c.name == clean_id(str(which))]


def _run_from_row(row: Any) -> Run:
    values = row._asdict()
    return Run(**values | {column: json.loads(values[column] or "null") for column in _JSON_COLUMNS})
