"""`train`: from a spooled input to one revision, with the checks that keep a mistake from costing data."""

from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from typing import Any, Literal

from ngstore.errors import ConfirmationError, InputError, PluginError, SpecError
from ngstore.models.model import Model
from ngstore.models.parsing import DEFAULT_MODEL, parse
from ngstore.progress import note
from ngstore.storage.backends.base import Database, Transaction
from ngstore.storage.tables import models as kept
from ngstore.storage.tables import tombstones as memory
from ngstore.updates import plan as importing
from ngstore.updates.apply import revise
from ngstore.updates.export import Settings
from ngstore.updates.plan import Plan
from ngstore.updates.staging import Spool
from ngstore.workers import Workers


@dataclass(frozen=True)
class Update:
    """What a change did, or with `dry_run` would do. `revision` is the store's afterwards."""

    revision: int
    added: int = 0
    changed: int = 0
    unchanged: int = 0
    removed: int = 0


@dataclass(frozen=True)
class TrainingSummary(Update):
    #: Rows whose document keeps its corrected labels, and rows whose label led to a renamed category.
    kept_relabels: int = 0
    redirected: int = 0
    #: Rows of a removed document or category.
    kept_out: int = 0
    #: Documents from another source whose labels this input has replaced.
    taken_over: int = 0
    #: Rows that repeat another's id and text, and texts under differing labels.
    repeats: int = 0
    conflicts: int = 0
    #: Rows left out: with no label, with no text, and bad ones under `skip_bad`.
    unlabelled: int = 0
    empty: int = 0
    skipped: Sequence[str] = ()
    #: By file, where it is not UTF-8.
    encodings: dict[str, str] = field(default_factory=dict)
    dry_run: bool = False


@dataclass(frozen=True)
class Request:
    models: Sequence[Model]
    #: The sources whose documents go if the input lacks them.
    sync: Sequence[str | None]
    label_column: str | None
    profile_length: int | Literal["all"] | None
    skipped_rows: int
    override: bool
    confirmed: bool


def preview(database: Database, spool: Spool, request: Request) -> TrainingSummary:
    _refuse_empty(spool, request)
    if not database.exists():
        return _summary(importing.plan(None, spool, request.sync, override=request.override), spool, 0)
    with database.reading() as transaction:
        plan = importing.plan(transaction, spool, request.sync, override=request.override)
        for doubt in _doubts(transaction, plan, request):
            note(f"A real run would ask first: {doubt}")
        return _summary(plan, spool, transaction.state.revision)


def train(database: Database, spool: Spool, request: Request, workers: Workers) -> TrainingSummary:
    _refuse_empty(spool, request)
    if not spool.size and not spool.settings and not database.exists():
        raise InputError("the input has no labelled text, so no store was made")
    with database.writing(create=True) as transaction:
        plan = importing.plan(transaction, spool, request.sync, override=request.override)
        doubts = _doubts(transaction, plan, request)
        if doubts and not request.confirmed:
            raise ConfirmationError(" ".join(doubts))
        _note_new_source(transaction, plan)
        importing.forget_corrections(transaction, plan)
        if spool.settings and not transaction.state.revision:
            _adopt(transaction, spool.settings, workers)
        if request.label_column and (plan.tally["relabelled"] or not transaction.state.label_column):
            transaction.set_state(label_column=request.label_column)
        if request.profile_length is not None:
            _set_profile_length(transaction, request.profile_length, workers)
        for model in request.models or ([] if transaction.state.default_model else [parse(DEFAULT_MODEL)]):
            kept.add(transaction, model, None, workers)
        revise(
            transaction,
            "train --sync" if request.sync else "train",
            importing.changes(transaction, plan),
            workers,
        )
        return _summary(plan, spool, transaction.state.revision)


def _refuse_empty(spool: Spool, request: Request) -> None:
    if request.sync and not spool.size:
        raise InputError(
            "the input has no labelled text, so --sync would remove every document of its source"
        )


def _note_new_source(transaction: Transaction, plan: Plan) -> None:
    if plan.lacks and transaction.state.documents and not any(total for _, total in plan.lacks.values()):
        note(
            "No stored document is from this source yet, so --sync has none to remove. If the input's "
            "name changes from one time to the next, give it a steady one with --source."
        )


def _doubts(transaction: Transaction, plan: Plan, request: Request) -> list[str]:
    doubts = [
        f"Syncing would remove {len(lacking):,} of the {total:,} documents from {source or 'programs'}."
        for source, (lacking, total) in plan.lacks.items()
        if 2 * len(lacking) > total
    ]
    if request.skipped_rows and plan.tally["removed"]:
        doubts.append("Syncing would remove documents that may be among the bad rows that were skipped.")
    remembered, relabelled = transaction.state.label_column, plan.tally["relabelled"]
    if remembered and request.label_column not in (None, remembered) and relabelled:
        doubts.append(
            f"This store's labels came from the column '{remembered}', and '{request.label_column}' would "
            f"overwrite those of {relabelled:,} documents. A second task needs a second store (--db)."
        )
    return doubts


def _adopt(transaction: Transaction, settings: Settings, workers: Workers) -> None:
    """A new store takes on the settings of the one that was exported."""
    transaction.set_state(label_column=settings.label_column, profile_length=settings.profile_length)
    memory.save_aliases(transaction, settings.aliases)
    memory.note_absences(transaction, settings.absences)
    for name, spec in settings.models.items():
        try:
            kept.add(transaction, parse(spec), name, workers)
        except (SpecError, PluginError) as error:
            note(f"The exported store's model '{name}' is not kept here: {error}")


def _set_profile_length(transaction: Transaction, length: int | Literal["all"], workers: Workers) -> None:
    if (None if length == "all" else length) != transaction.state.profile_length:
        transaction.set_state(profile_length=None if length == "all" else length)
        kept.recount(transaction, kept.up_to_date(transaction, workers), workers)


def _summary(plan: Plan, spool: Spool, revision: int) -> TrainingSummary:
    tallies: dict[str, Any] = {
        f.name: plan.tally[f.name] for f in fields(TrainingSummary) if f.name in plan.tally
    }
    return TrainingSummary(revision, **tallies, repeats=spool.repeats, conflicts=spool.conflicts())
