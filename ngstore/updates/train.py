"""`train`: an input is staged, planned, guarded and applied, as one revision."""

from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass, fields, replace
from typing import Any, Literal

from ngstore.errors import ConfirmationError, InputError, PluginError, SpecError
from ngstore.models.parsing import DEFAULT_MODEL, parse
from ngstore.progress import note
from ngstore.readers.inputs import Input
from ngstore.results import TrainingSummary
from ngstore.storage.backends.base import Database, Transaction
from ngstore.storage.tables import aliases, models, tombstones
from ngstore.updates import guards
from ngstore.updates.apply import apply
from ngstore.updates.export import Settings
from ngstore.updates.models import add_model, current_schemes, recount
from ngstore.updates.plan import Plan, changes, make_plan
from ngstore.updates.staging import Staging
from ngstore.workers import Workers


@dataclass(frozen=True)
class Import:
    """The arguments of `Store.train`."""

    input: Input
    specs: Sequence[str]
    source: str | None
    sync: bool
    dry_run: bool
    override: bool
    yes: bool | Callable[[str], bool]
    profile_length: int | Literal["all"] | None

    def __post_init__(self) -> None:
        if self.sync and not (self.source or self.input.sources):
            raise InputError(
                "`sync` needs a `source`, to know which documents these stand for", parameter="source"
            )
        if self.profile_length not in (None, "all") and int(self.profile_length or 0) < 0:
            raise InputError("a profile's length is 0 or more, or 'all'", parameter="document_profile_length")

    def run(self, database: Database, workers: Workers) -> TrainingSummary:
        kept: Sequence[str] = []
        if self.specs and database.exists():
            with database.reading() as transaction:
                kept = list(models.by_name(transaction))
        new_specs = [spec for spec in self.specs if spec not in kept]
        for spec in new_specs:
            parse(spec)  # a mistake is told before the input is read
        with closing(Staging()) as staging:
            staging.fill(self.input, self.source)
            if self.sync and not staging.size:
                message = (
                    "the input has no labelled text, so `sync` would remove every document of its source"
                )
                raise InputError(message, parameter="sync")
            if self.dry_run:
                return self._preview(database, staging)
            if not staging.size and not staging.settings and not database.exists():
                raise InputError("the input has no labelled text, so no store was made")
            try:
                return replace(self, specs=new_specs)._write(database, workers, staging)
            except ConfirmationError as doubt:
                # Asked between two transactions, so that no writer waits on a person.
                if not callable(self.yes) or not self.yes(str(doubt)):
                    raise
            return replace(self, specs=new_specs, yes=True)._write(database, workers, staging)

    def _preview(self, database: Database, staging: Staging) -> TrainingSummary:
        if not database.exists():
            return self._summary(self._plan(None, staging), 0)
        with database.reading() as transaction:
            plan = self._plan(transaction, staging)
            for doubt in self._doubts(transaction, plan):
                note(f"A real run would ask first: {doubt}")
            return self._summary(plan, transaction.state.revision)

    def _write(self, database: Database, workers: Workers, staging: Staging) -> TrainingSummary:
        with database.writing(create=True) as transaction:
            plan, state = self._plan(transaction, staging), transaction.state
            if (doubts := self._doubts(transaction, plan)) and self.yes is not True:
                raise ConfirmationError(" ".join(doubts), parameter="yes")
            if plan.missing and state.documents and not any(total for _, total in plan.missing.values()):
                note(
                    "No stored document is from this source yet, so `sync` has none to remove. If the "
                    "input's name changes from one time to the next, give it a steady one with `source`."
                )
            if staging.settings and not state.revision:
                _adopt(transaction, workers, staging.settings)
            if (column := self._label_column(staging)) and (
                plan.tally["relabelled"] or not state.label_column
            ):
                transaction.set_state(label_column=column)
            length = None if self.profile_length == "all" else self.profile_length
            if self.profile_length is not None and length != transaction.state.profile_length:
                transaction.set_state(profile_length=length)
                recount(transaction, workers, current_schemes(transaction, workers))
            for spec in self.specs or ([] if transaction.state.default_model else [DEFAULT_MODEL]):
                add_model(transaction, workers, parse(spec))
            update = apply(
                transaction, workers, "train --sync" if self.sync else "train", changes(transaction, plan)
            )
            return self._summary(plan, update.revision)

    def _plan(self, transaction: Transaction | None, staging: Staging) -> Plan:
        sources = [self.source] if self.source else [*self.input.sources, *staging.exported_sources]
        return make_plan(transaction, staging, sources if self.sync else [], override=self.override)

    def _doubts(self, transaction: Transaction, plan: Plan) -> list[str]:
        skipped = len(self.input.report.skipped)
        return list(guards.of_import(transaction, plan, self._label_column(plan.staging), skipped))

    def _label_column(self, staging: Staging) -> str | None:
        columns = {"label" if name == "labels" else name for name in self.input.report.label_columns}
        return None if staging.settings else ", ".join(sorted(columns)) or None

    def _summary(self, plan: Plan, revision: int) -> TrainingSummary:
        found: dict[str, Any] = {**plan.tally, **vars(self.input.report), "dry_run": self.dry_run}
        found |= {
            "revision": revision,
            "repeats": plan.staging.repeats,
            "conflicts": plan.staging.conflicts(),
        }
        return TrainingSummary(**{f.name: found[f.name] for f in fields(TrainingSummary) if f.name in found})


def _adopt(transaction: Transaction, workers: Workers, settings: Settings) -> None:
    """A new store takes on the settings of the one that was exported."""
    transaction.set_state(label_column=settings.label_column, profile_length=settings.profile_length)
    aliases.save(transaction, settings.aliases)
    tombstones.save(transaction, settings.tombstones)
    for name, spec in settings.models.items():
        try:
            add_model(transaction, workers, parse(spec), name)
        except (SpecError, PluginError) as error:
            note(f"The exported store's model '{name}' is not kept here: {error}")
