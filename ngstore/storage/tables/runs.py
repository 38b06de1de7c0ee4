"""Stored evaluations. Of a test document, a run keeps the id, the length and a hash, never the text."""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, fields, replace
from typing import Any, NamedTuple

from sqlalchemy import select

from ngstore.core.documents import clean_id
from ngstore.core.metadata import as_value, canonical_json
from ngstore.errors import InputError
from ngstore.readers.columns import column_key
from ngstore.results import CategoryMetrics, Experiment, Run, Slice
from ngstore.storage import schema
from ngstore.storage.backends.base import Transaction, now
from ngstore.storage.schema import ExperimentRow, RunDocumentRow, RunMetricsRow, RunPredictionRow, RunSliceRow
from ngstore.storage.tables.documents import all_metadata

_runs, _experiments = schema.runs, schema.experiments
_JSON_COLUMNS = ("options", "unknown_labels", "versions", "point")


class Verdict(NamedTuple):
    """One expected or predicted label of a test document."""

    category: str
    expected: bool
    predicted: bool
    score: float | None
    confidence: float | None


class Outcome(NamedTuple):
    """What became of one test document."""

    #: From 1, or 0 for a test file.
    fold: int
    document: str
    length: int
    hash: str
    #: The best label and its confidence, and whether it is an expected one.
    label: str | None
    confidence: float | None
    correct: bool
    verdicts: Sequence[Verdict]
    words: int | None = None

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
    #: By fold.
    metrics: Mapping[int, Sequence[CategoryMetrics]]
    slices: Sequence[Slice] = ()


def save(transaction: Transaction, evaluation: Evaluation) -> Run:
    number = transaction.state.last_run + 1
    transaction.set_state(last_run=number)
    name = free_name(transaction, evaluation.run.name)
    run = replace(evaluation.run, id=number, name=name, created_at=now())
    values = asdict(run)
    values |= {
        column: canonical_json(values[column]) for column in _JSON_COLUMNS if values[column] is not None
    }
    transaction.run(_runs.insert().values(**values))

    documents, predictions = [], []
    for position, o in enumerate(evaluation.outcomes):
        documents.append(
            RunDocumentRow(
                number,
                position,
                o.fold,
                o.document,
                o.length,
                o.hash,
                o.label,
                o.confidence,
                int(o.correct),
                o.words,
            )
        )
        predictions += [
            RunPredictionRow(
                number, position, v.category, int(v.expected), int(v.predicted), v.score, v.confidence
            )
            for v in o.verdicts
        ]
    transaction.insert(schema.run_documents, documents)
    transaction.insert(schema.run_predictions, predictions)
    for fold, metrics in evaluation.metrics.items():
        transaction.insert(
            schema.run_metrics, (RunMetricsRow(run=number, fold=fold, **vars(m)) for m in metrics)
        )
    transaction.insert(
        schema.run_slices,
        (RunSliceRow(run=number, position=n, **vars(x)) for n, x in enumerate(evaluation.slices)),
    )
    return run


def free_name(transaction: Transaction, name: str | None) -> str | None:
    """The name, cleaned, if it can be given to a run."""
    name = clean_id(name or "") or None
    if name and name.isdecimal():
        raise InputError(
            f"'{name}' would be taken for a run's number: choose a name with a letter in it", parameter="name"
        )
    if name and transaction.run(select(_runs.c.id).where(_runs.c.name == name)).first():
        raise InputError(
            f"a run is already named '{name}': choose another name, or delete that run", parameter="name"
        )
    return name


def listed(transaction: Transaction, **equal: object) -> list[Run]:
    """The runs whose columns have these values, oldest first. None matches anything."""
    conditions = [_runs.c[column] == value for column, value in equal.items() if value is not None]
    return list(map(_run, transaction.run(select(_runs).where(*conditions).order_by(_runs.c.id))))


def find(transaction: Transaction, which: int | str | None) -> Run:
    """By number or by name; the latest for None."""
    query = select(_runs).where(*_naming(_runs, which)).order_by(_runs.c.id.desc()).limit(1)
    if row := transaction.run(query).first():
        return _run(row)
    if which is None:
        raise InputError("the store has no runs yet: make one with `Store.evaluate()`", code="unknown_run")
    raise InputError(f"there is no run '{which}': `Store.runs()` lists them", code="unknown_run")


def outcomes(transaction: Transaction, run: Run) -> list[Outcome]:
    documents, predictions = schema.run_documents, schema.run_predictions
    verdicts: dict[int, list[Verdict]] = {}
    own = select(predictions).where(predictions.c.run == run.id).order_by(*predictions.primary_key)
    for row in transaction.rows(RunPredictionRow, own):
        verdict = Verdict(row.category, bool(row.expected), bool(row.predicted), row.score, row.confidence)
        verdicts.setdefault(row.position, []).append(verdict)
    rows = transaction.rows(
        RunDocumentRow, select(documents).where(documents.c.run == run.id).order_by(documents.c.position)
    )
    return [
        Outcome(
            r.fold,
            r.document,
            r.length,
            r.hash,
            r.label,
            r.confidence,
            bool(r.correct),
            verdicts[r.position],
            r.words,
        )
        for r in rows
    ]


def slices(transaction: Transaction, run: Run) -> list[Slice]:
    columns = schema.run_slices.c
    own = select(*(columns[field.name] for field in fields(Slice))).where(columns.run == run.id)
    return transaction.rows(Slice, own.order_by(columns.position))


def forget_values(transaction: Transaction, erased: Iterable[str | None]) -> None:
    """Delete the slices named after a value in this erased metadata, unless a stored document has it too."""
    columns = schema.run_slices.c

    def pairs(all_metadata: Iterable[Mapping[str, Any]]) -> set[tuple[str, str | None]]:
        return {
            (column_key(key), as_value(x)) for own in all_metadata for key, x in own.items() if as_value(x)
        }

    if gone := pairs(map(json.loads, filter(None, erased))):
        sliced = transaction.run(select(columns["key"], columns["value"]).distinct()).all()
        named = [(key, value) for key, value in sliced if (column_key(key), value) in gone]
        left = pairs(all_metadata(transaction)) if named else set()
        for key, value in (pair for pair in named if (column_key(pair[0]), pair[1]) not in left):
            transaction.run(
                schema.run_slices.delete().where(columns["key"] == key, columns["value"] == value)
            )


def rename(transaction: Transaction, run: Run, name: str | None) -> Run:
    name = run.name if name == run.name else free_name(transaction, name)
    transaction.run(_runs.update().where(_runs.c.id == run.id).values(name=name))
    return replace(run, name=name)


def delete(transaction: Transaction, which: Iterable[int | str]) -> list[Run]:
    runs = [find(transaction, run) for run in which]
    numbers = [run.id for run in runs]
    for table in (schema.run_documents, schema.run_predictions, schema.run_metrics, schema.run_slices):
        transaction.delete(table.c.run, numbers)
    transaction.delete(_runs.c.id, numbers)
    in_use = select(_runs.c.experiment).where(_runs.c.experiment.is_not(None))
    transaction.run(_experiments.delete().where(_experiments.c.id.not_in(in_use)))
    return runs


def experiment_with(transaction: Transaction, fingerprint: str) -> int | None:
    """The experiment that a sweep with this fingerprint has begun, if any."""
    return transaction.run(
        select(_experiments.c.id).where(_experiments.c.fingerprint == fingerprint)
    ).scalar()


def add_experiment(transaction: Transaction, grid: str, name: str | None, fingerprint: str) -> int:
    if (number := experiment_with(transaction, fingerprint)) is None:
        number = transaction.next_number(_experiments)
        transaction.insert(
            _experiments, [ExperimentRow(number, clean_id(name or "") or None, now(), grid, fingerprint)]
        )
    return number


def experiment(transaction: Transaction, which: int | str | None) -> Experiment:
    """By number; or the latest of that name, or of all."""
    query = select(_experiments).where(*_naming(_experiments, which)).order_by(_experiments.c.id.desc())
    if row := transaction.run(query.limit(1)).first():
        return Experiment(row.id, row.name, row.created_at, row.grid, listed(transaction, experiment=row.id))
    raise InputError(
        f"there is no experiment '{which}': `Store.runs()` lists each run's", code="unknown_experiment"
    )


def _naming(table: Any, which: int | str | None) -> list[Any]:
    if which is None:
        return []
    is_number = str(which).isdecimal() and int(which) < 2**31
    return [table.c.id == int(which) if is_number else table.c.name == clean_id(str(which))]


def _run(row: Any) -> Run:
    values = row._asdict()
    return Run(**values | {column: json.loads(values[column] or "null") for column in _JSON_COLUMNS})
