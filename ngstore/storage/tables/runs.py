"""Stored evaluations. Of a test document, a run keeps the id, the length and a hash, never the text."""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any, NamedTuple

from sqlalchemy import select

from ngstore.documents import clean_id
from ngstore.errors import InputError
from ngstore.metadata import canonical_json
from ngstore.storage import schema
from ngstore.storage.backends.base import Transaction, now

_runs, _experiments = schema.runs, schema.experiments
_JSON_COLUMNS = ("options", "unknown_labels", "versions", "point")


@dataclass(frozen=True, kw_only=True)
class Run:
    """One evaluation. Its figures are those of all the answers together, with or without folds."""

    id: int = 0
    name: str | None = None
    created_at: str = ""
    model: str
    #: With every option.
    spec: str
    classifier: str
    #: As resolved: `length=auto` has become a number here.
    options: Mapping[str, Any]
    decision: str | None
    revision: int
    documents: int
    accuracy: float
    micro_f1: float
    macro_f1: float
    #: With folds: the sample standard deviation and the mean of the folds' own figures.
    accuracy_sd: float | None = None
    micro_f1_sd: float | None = None
    macro_f1_sd: float | None = None
    accuracy_mean: float | None = None
    micro_f1_mean: float | None = None
    macro_f1_mean: float | None = None
    calibration_error: float | None
    folds: int | None
    seed: int
    #: The share of the training documents that was used.
    fraction: float
    source: str | None
    #: A fingerprint of the test documents and their labels.
    data: str
    #: How many test texts the model was also trained on.
    seen_in_training: int
    unknown_labels: Sequence[str]
    versions: Mapping[str, Any]
    fit_seconds: float
    score_seconds: float
    experiment: int | None = None
    #: The values that its sweep varied.
    point: Mapping[str, str] | None = None
    #: Equal for two runs that must give the same result.
    fingerprint: str = ""

    @property
    def merit(self) -> tuple[float, float]:
        """What runs are ranked by. Higher is better."""
        return self.micro_f1, self.macro_f1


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

    @property
    def expected(self) -> frozenset[str]:
        return frozenset(verdict.category for verdict in self.verdicts if verdict.expected)

    @property
    def predicted(self) -> frozenset[str]:
        return frozenset(verdict.category for verdict in self.verdicts if verdict.predicted)


@dataclass(frozen=True)
class CategoryMetrics:
    category: str
    support: int
    precision: float
    recall: float
    f1: float


class Evaluation(NamedTuple):
    """A run with all of its rows."""

    run: Run
    outcomes: Sequence[Outcome]
    #: By fold.
    metrics: Mapping[int, Sequence[CategoryMetrics]]


@dataclass(frozen=True)
class Experiment:
    id: int
    name: str | None
    created_at: str
    grid: str
    runs: Sequence[Run]

    @property
    def best(self) -> Run:
        return max(self.runs, key=lambda run: run.merit)

    @property
    def optimistic(self) -> bool:
        """Whether the best was chosen on the very test file that its figures come from."""
        return len(self.runs) > 1 and self.best.folds is None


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

    outcomes = list(enumerate(evaluation.outcomes))
    transaction.insert(
        schema.run_documents,
        (
            (number, position, o.fold, o.document, o.length, o.hash, o.label, o.confidence, int(o.correct))
            for position, o in outcomes
        ),
    )
    transaction.insert(
        schema.run_predictions,
        (
            (number, position, v.category, int(v.expected), int(v.predicted), v.score, v.confidence)
            for position, outcome in outcomes
            for v in outcome.verdicts
        ),
    )
    by_fold = evaluation.metrics.items()
    rows = (
        (number, fold, m.category, m.support, m.precision, m.recall, m.f1)
        for fold, listed in by_fold
        for m in listed
    )
    transaction.insert(schema.run_metrics, rows)
    return run


def free_name(transaction: Transaction, name: str | None) -> str | None:
    """The name, cleaned, if it can be given to a run."""
    name = clean_id(name or "") or None
    if name and name.isdecimal():
        raise InputError(f"'{name}' would be taken for a run's number: choose a name with a letter in it")
    if name and transaction.run(select(_runs.c.id).where(_runs.c.name == name)).first():
        raise InputError(f"a run is already named '{name}': choose another name, or delete that run")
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
        raise InputError("the store has no runs yet: make one with `ngstore evaluate`")
    raise InputError(f"there is no run '{which}': `ngstore runs` lists them")


def outcomes(transaction: Transaction, run: Run) -> list[Outcome]:
    documents, predictions = schema.run_documents, schema.run_predictions
    verdicts: dict[int, list[Verdict]] = {}
    own = select(predictions).where(predictions.c.run == run.id).order_by(*predictions.primary_key)
    for _, position, category, expected, predicted, score, confidence in transaction.run(own):
        verdict = Verdict(category, bool(expected), bool(predicted), score, confidence)
        verdicts.setdefault(position, []).append(verdict)
    rows = transaction.run(select(documents).where(documents.c.run == run.id).order_by(documents.c.position))
    return [
        Outcome(
            r.fold, r.document, r.length, r.hash, r.label, r.confidence, bool(r.correct), verdicts[r.position]
        )
        for r in rows
    ]


def rename(transaction: Transaction, run: Run, name: str | None) -> Run:
    name = run.name if name == run.name else free_name(transaction, name)
    transaction.run(_runs.update().where(_runs.c.id == run.id).values(name=name))
    return replace(run, name=name)


def delete(transaction: Transaction, runs: Iterable[Run]) -> None:
    numbers = [run.id for run in runs]
    for table in (schema.run_documents, schema.run_predictions, schema.run_metrics):
        transaction.delete(table.c.run, numbers)
    transaction.delete(_runs.c.id, numbers)
    in_use = select(_runs.c.experiment).where(_runs.c.experiment.is_not(None))
    transaction.run(_experiments.delete().where(_experiments.c.id.not_in(in_use)))


def begun(transaction: Transaction, fingerprint: str) -> int | None:
    """The experiment that a sweep with this fingerprint has begun, if any."""
    number = transaction.run(
        select(_experiments.c.id).where(_experiments.c.fingerprint == fingerprint)
    ).scalar()
    return None if number is None else int(number)


def begin(transaction: Transaction, grid: str, name: str | None, fingerprint: str) -> int:
    if (number := begun(transaction, fingerprint)) is None:
        number = transaction.next_number(_experiments)
        transaction.insert(_experiments, [(number, clean_id(name or "") or None, now(), grid, fingerprint)])
    return number


def experiment(transaction: Transaction, which: int | str | None) -> Experiment:
    """By number; or the latest of that name, or of all."""
    query = select(_experiments).where(*_naming(_experiments, which)).order_by(_experiments.c.id.desc())
    if row := transaction.run(query.limit(1)).first():
        return Experiment(row.id, row.name, row.created_at, row.grid, listed(transaction, experiment=row.id))
    raise InputError(f"there is no experiment '{which}': `ngstore runs` lists each run's")


def _naming(table: Any, which: int | str | None) -> list[Any]:
    if which is None:
        return []
    is_number = str(which).isdecimal() and int(which) < 2**31
    return [table.c.id == int(which) if is_number else table.c.name == clean_id(str(which))]


def _run(row: Any) -> Run:
    values = row._asdict()
    return Run(**values | {column: json.loads(values[column] or "null") for column in _JSON_COLUMNS})
