"""`train`: an input is staged, planned, guarded and applied, as one revision."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, fields, replace
from typing import Any, Literal

from ngstore.errors import InputError
from ngstore.models.model import Model
from ngstore.models.parsing import DEFAULT_MODEL, parse
from ngstore.progress import note
from ngstore.readers.inputs import Input
from ngstore.results import TrainingSummary, Update
from ngstore.storage.backends.base import Transaction
from ngstore.storage.backends.location import empty_store
from ngstore.storage.tables import models
from ngstore.updates import guards, mirroring
from ngstore.updates.apply import apply
from ngstore.updates.edit import Edit, Editor
from ngstore.updates.models import add_model, current_schemes, recount
from ngstore.updates.plan import Plan, Request, changes, make_plan
from ngstore.updates.remapping import Remapping
from ngstore.updates.staging import Staging
from ngstore.updates.writer import Change


@dataclass(frozen=True)
class Import:
    """The arguments of `Store.train`."""

    input: Input
    specs: Sequence[str]
    source: str | None
    sync: bool
    override: bool
    restore_removed: bool
    keep_redacted: bool
    profile_length: int | Literal["all"] | None

    def __post_init__(self) -> None:
        if self.profile_length not in (None, "all") and int(self.profile_length or 0) < 0:
            raise InputError("a profile's length is 0 or more, or 'all'", parameter="document_profile_length")

    def run(self, editor: Editor) -> TrainingSummary:
        database, kept = editor.database, {}
        if self.specs and database.exists():
            with database.reading() as transaction:
                kept = models.by_name(transaction)
        # A mistake in a spec is told before the input is read.
        new_models = [parse(spec, fetch=True) for spec in self.specs if spec not in kept]
        with closing(Staging()) as staging:
            staging.fill(self.input, self.source)
            if self.sync and not (self.source or self.input.sources or staging.origins):
                message = "`sync` needs a `source`, to know which documents these stand for"
                raise InputError(message, parameter="source")
            if self.sync and not staging.size and not (staging.settings and staging.settings.documents == 0):
                message = (
                    "the input has no labelled text, so `sync` would remove every document of its source"
                )
                raise InputError(message, parameter="sync")
            if not staging.size and not staging.settings and not editor.dry_run and not database.exists():
                raise InputError("the input has no labelled text, so no store was made")
            if editor.dry_run and not database.exists():
                editor = replace(editor, database=empty_store())
            return replace(editor, create=True).run(self._train, staging, new_models)

    def _train(self, edit: Edit, staging: Staging, new_models: Sequence[Model]) -> TrainingSummary:
        transaction, state, report = edit.transaction, edit.transaction.state, self.input.report
        edit.require_unchanged(row.header.id for row in staging.rows())
        emptied = [] if self.keep_redacted else [*report.emptied_ids, *staging.emptied_ids]
        remapping = Remapping.of(transaction, self.input)
        synced, kept = self._synced(transaction, staging), remapping.new.keep_columns
        request = Request(synced, self.override, self.restore_removed, emptied, kept)
        plan, column = make_plan(transaction, staging, request), self._label_column(staging)
        edit.ask(guards.of_import(transaction, plan, column, report))
        if edit.dry_run:
            return self._summary(plan, plan.summary.update(state.revision, dry_run=True), remapping.changes)
        if plan.missing and state.documents and not any(total for _, total in plan.missing.values()):
            note(
                "No stored document is from this source yet, so `sync` has none to remove. If the input's "
                "name changes from one time to the next, give it a steady one with `source`."
            )

        if staging.settings and not state.revision:
            mirroring.adopt_settings(edit, staging.settings)
        if not self.source:
            mirroring.remember_sources(edit, staging)
        if column and (plan.relabelled or not state.label_column):
            edit.journal.set_state(label_column=column)
        remapping.save(edit)
        length = None if self.profile_length == "all" else self.profile_length
        if self.profile_length is not None and length != transaction.state.profile_length:
            transaction.set_state(profile_length=length)
            recount(transaction, edit.workers, current_schemes(transaction, edit.workers))
        for model in new_models or ([] if transaction.state.default_model else [parse(DEFAULT_MODEL)]):
            add_model(transaction, edit.workers, model)

        def all_changes() -> Iterator[Change]:
            yield from changes(edit, plan)
            settings = staging.settings
            if (
                settings
                and (self.sync or not state.revision)
                and mirroring.follows(transaction, settings.origin)
            ):
                mirroring.follow_rules(edit, settings)

        def follow_inbox() -> None:
            mirroring.follow_inbox(edit, staging, sync=self.sync, restore_removed=self.restore_removed)

        command = "train --sync" if self.sync else "train"
        update = apply(
            edit, command, all_changes(), source=self.source or self.input.source, then=follow_inbox
        )
        return self._summary(
            plan, plan.summary.update(update.revision, revised=update.revised), remapping.changes
        )

    def _synced(self, transaction: Transaction, staging: Staging) -> dict[str | None, list[str | None]]:
        if not self.sync:
            return {}
        if self.source:
            return {self.source: [self.source]}
        exported = mirroring.sources(transaction, staging)
        own: dict[str | None, list[str | None]] = {x: [x] for x in self.input.sources if x not in exported}
        return own | ({"the exported store": sorted(exported, key=str)} if exported else {})

    def _label_column(self, staging: Staging) -> str | None:
        columns = {"label" if name == "labels" else name for name in self.input.report.label_columns}
        return None if staging.origins else ", ".join(sorted(columns)) or None

    def _summary(self, plan: Plan, update: Update, remapped: list[str]) -> TrainingSummary:
        found: dict[str, Any] = {**plan.tally, **vars(self.input.report), **vars(update)}
        found |= {
            "repeats": plan.staging.repeats,
            "conflicts": plan.staging.conflicts(),
            "mapping_changes": remapped,
        }
        return TrainingSummary(**{f.name: found[f.name] for f in fields(TrainingSummary) if f.name in found})
