"""Importing an input, for `train` and `inbox add`. It is staged, planned and applied as one revision."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, fields, replace
from typing import Any, Literal, Protocol, TypeVar

from ngstore.core.documents import Document
from ngstore.errors import InputError
from ngstore.messages import Message
from ngstore.models.model import Model
from ngstore.models.parsing import DEFAULT_MODEL, parse
from ngstore.readers import mapping
from ngstore.readers.inputs import Input
from ngstore.readers.locations import STDIN_SOURCE
from ngstore.readers.options import UNLABELLED
from ngstore.results import ColumnMapping, GateVerdict, InboxUpdate, TrainingSummary, Update
from ngstore.runtime.progress import note
from ngstore.storage.backends.base import Transaction
from ngstore.storage.backends.location import empty_store
from ngstore.storage.tables import documents, models
from ngstore.updates import examples, feature_columns, guard, mirroring, misreadings, remapping
from ngstore.updates.apply import apply
from ngstore.updates.edit import Edit, Editor
from ngstore.updates.import_plan import Request, plan_rows
from ngstore.updates.plan import Plan
from ngstore.updates.staging import Staging
from ngstore.updates.sync import Scope, plan_missing, plan_redactions

Summary = TypeVar("Summary", TrainingSummary, InboxUpdate)


class Judge(Protocol):
    """What scores an import and may refuse it. `evaluation.gate`, in a higher layer, has the only one."""

    def read(self, columns: ColumnMapping) -> None: ...

    def judge(self, edit: Edit, write: Callable[[], object], renamed: Mapping[str, str]) -> GateVerdict: ...


@dataclass(frozen=True)
class Import:
    """An input to import, with the arguments of `Store.train` that say how."""

    input: Input
    source: str | None = None
    specs: Sequence[str] = ()
    sync: bool = False
    inbox: bool = False
    override: bool = False
    restore_removed: bool = False
    keep_redacted: bool = False
    profile_length: int | Literal["all"] | None = None
    #: Whether the rows are those that the model could not answer.
    is_unsure: bool = False
    gate: Judge | None = None

    def __post_init__(self) -> None:
        if self.profile_length not in (None, "all") and int(self.profile_length or 0) < 0:
            raise InputError("a profile's length is 0 or more, or 'all'", parameter="document_profile_length")

    def train(self, editor: Editor) -> TrainingSummary:
        """Stage the input, and then plan and apply it in a transaction."""
        kept = {}
        if self.specs and editor.database.exists():
            with editor.database.reading() as transaction:
                kept = models.by_name(transaction)
        # The specs are parsed first, so that a mistake is reported before a long input is read.
        new_models = [parse(spec, fetch=True) for spec in self.specs if spec not in kept]
        with closing(Staging(keeps_unlabelled=self.inbox)) as staging:
            staging.fill(self.input, self.source)
            self._check_input(editor, staging)
            if self.gate:
                self.gate.read(remapping.after_input(_remembered_columns(editor), self.input))
                editor = replace(editor, rehearses=True)
            return _with_store(editor).run(self._train, staging, new_models)

    def add_to_inbox(self, editor: Editor, command: str = "inbox add") -> InboxUpdate:
        """Add the input's texts to the inbox without their labels. Labelled documents are left alone."""
        with closing(Staging(keeps_unlabelled=True)) as staging:
            staging.fill((replace(row, labels=(), exported=None) for row in self.input), self.source)
            if not staging.size and not editor.database.exists():
                raise InputError("the input has no text, so no store was made")
            self.input.note_left_out()
            return _with_store(editor).run(self._add_to_inbox, staging, command)

    def _check_input(self, editor: Editor, staging: Staging) -> None:
        """Refuse a sync that has no source, and an empty input that would empty a source or make a store."""
        is_empty = not (staging.size if self.inbox else staging.labelled)
        if self.sync and not (self.source or self.input.sources or staging.origins):
            message = Message(
                "{option.sync} needs a {option.source}, to know which documents these stand for"
            )
            raise InputError(message, parameter="source")
        is_export_of_empty_store = staging.settings and staging.settings.documents == 0
        if self.sync and is_empty and not is_export_of_empty_store:
            message = Message(
                "the input has no labelled text, so {option.sync} would remove every document of its source"
            )
            raise InputError(message, parameter="sync")
        if is_empty and not staging.settings and not editor.dry_run and not editor.database.exists():
            raise InputError("the input has no labelled text, so no store was made")

    def _train(self, edit: Edit, staging: Staging, new_models: Sequence[Model]) -> TrainingSummary:
        """Plan the staged rows, settings and models, apply the plan, and summarise the result."""
        transaction, state, report = edit.transaction, edit.transaction.state, self.input.report
        edit.require_unchanged(row.header.id for row in staging.rows())
        command = "train --sync" if self.sync else "train"
        plan, tally, mapping_changes = self._plan(transaction, staging, command, learns=True)
        column = self._label_column(staging)
        plan.doubts += misreadings.of_import(transaction, plan, staging, column, report)
        if column and (plan.effects.relabelled or not state.label_column):
            plan.settings["label_column"] = column
        mirroring.plan_settings(transaction, plan, staging, sync=self.sync, names_sources=not self.source)
        if self.profile_length is not None:
            length = None if self.profile_length == "all" else self.profile_length
            plan.lasting_settings["profile_length"] = length
        plan.models += [(model, None) for model in new_models]
        if not plan.models and not state.default_model:
            plan.models.append((parse(DEFAULT_MODEL), None))
        renamed = plan.effects.implied_renames(plan.named_categories)
        plan.answer_names |= renamed
        # These describe the store as it is, and a gate's dry run goes on to change it.
        dry_run_fields = _dry_run_fields(edit, plan)
        update, verdict = self._apply(edit, plan, renamed)

        has_nothing_to_sync = plan.synced and not any(source.records for source in plan.synced)
        if has_nothing_to_sync and state.documents:
            message = Message(
                "No stored document is from this source yet, so {option.sync} has none to remove. If the "
                "input's name changes from one time to the next, give it a steady one with {option.source}."
            )
            note(message)
        values = {**tally, **vars(report), **vars(update), **dry_run_fields, "gate": verdict}
        values["outvoted"] += staging.outvoted
        values["left_out"] = dict(report.left_out)
        values["unlabelled"] += tally["labelled"] + tally["not_stored"]
        values |= {"repeats": staging.repeats, "conflicts": staging.conflicts()}
        values["repeats_without_id"] = staging.repeats_without_id
        return _summary(TrainingSummary, values | {"mapping_changes": mapping_changes})

    def _apply(self, edit: Edit, plan: Plan, renamed: Mapping[str, str]) -> tuple[Update, GateVerdict | None]:
        """Apply the plan, and return the gate's verdict too if there is a gate."""
        if not self.gate:
            return apply(edit, plan), None
        # The guard comes first, so that nothing is scored twice. No consent reaches the gate.
        preview = apply(edit, plan) if edit.dry_run else None
        if not preview:
            edit.require_consent(plan)
        confirmed, written = replace(edit, consent=True, dry_run=False), []
        verdict = self.gate.judge(edit, lambda: written.append(apply(confirmed, plan)), renamed)
        return preview or written[0], verdict

    def _add_to_inbox(self, edit: Edit, staging: Staging, command: str) -> InboxUpdate:
        """Plan and apply the staged rows as unlabelled texts, and summarise the result."""
        plan, tally, mapping_changes = self._plan(edit.transaction, staging, command, learns=False)
        values = {**tally, **vars(apply(edit, plan)), **_dry_run_fields(edit, plan)}
        values |= {kind: plan.effects.waiting[kind] for kind in ("added", "changed", "unchanged")}
        values |= {"waiting": documents.count_waiting(edit.transaction), "empty": self.input.report.empty}
        return _summary(InboxUpdate, values | {"mapping_changes": mapping_changes})

    def _plan(
        self, transaction: Transaction, staging: Staging, command: str, *, learns: bool
    ) -> tuple[Plan, Counter[str], list[str]]:
        """Plan the changes to the records and to the remembered column mapping.

        Return the plan, a tally by the summary's field names, and descriptions of the mapping's changes.
        `learns` is false when the rows only go to the inbox.
        """
        report = self.input.report
        plan = Plan.start(transaction, command, "input", self.source or self.input.source)
        plan.staging = staging
        old_mapping = mapping.unpacked(transaction.state.mapping)
        inherited = mirroring.inherited_mapping(transaction, staging, sync=self.sync)
        new_mapping = remapping.after_input(inherited, self.input)
        feature_columns.require_named(transaction, staging, self.input)

        scopes = self._scopes(transaction, staging)
        request = Request(
            adds_waiting=self.inbox,
            removes_labels=learns and (self.sync or self.inbox),
            synced_sources={source for scope in scopes for source in (*scope.sources, *scope.other_names)},
            is_unsure=self.is_unsure,
            override=self.override,
            restore_removed=self.restore_removed,
            kept_columns=new_mapping.keep_columns,
            evidence_columns=mapping.evidence_names(new_mapping),
            is_download=report.is_download,
            exact_metadata=mirroring.is_exact(transaction, staging),
        )
        tally = plan_rows(transaction, plan, staging, request)
        emptied = {*report.emptied_ids, *staging.emptied_ids}
        unread = report.unread_ids | (emptied if self.keep_redacted else set())
        plan_missing(transaction, plan, staging, scopes, unread, emptied)
        if not self.keep_redacted:
            tally["redacted"] = plan_redactions(transaction, plan, staging, emptied, only_waiting=not learns)

        named = remapping.named_by(self.input)
        new_mapping, uses_order = feature_columns.with_date_order(
            transaction, plan, staging, inherited, new_mapping
        )
        if uses_order:  # Undoing the import that settled the order must not take it from these dates.
            named = replace(named, date_order=new_mapping.date_order)
        plan.named_options = mapping.packed(named)
        if new_mapping != old_mapping:
            plan.settings["mapping"] = mapping.packed(new_mapping)
        return plan, tally, mapping.differences(old_mapping, new_mapping)

    def _scopes(self, transaction: Transaction, staging: Staging) -> list[Scope]:
        """Return the groups of stored records that a sync compares with this input."""
        if not self.sync:
            return []
        tables = self.input.whole_tables
        if self.source:
            paths = [path for path in self.input.sources if path != STDIN_SOURCE]
            return [Scope(self.source, [self.source], [*paths, *tables.values()])]
        exported = mirroring.sources(transaction, staging)
        scopes = [
            Scope(source, [source], [tables[source]] if source in tables else [])
            for source in dict.fromkeys(self.input.sources)
            if source not in exported
        ]
        if exported:
            exporters = {origin.store for origin in staging.origins}
            scopes.append(Scope("the exported store", sorted(exported, key=str), exporters=exporters))
        return scopes

    def _label_column(self, staging: Staging) -> str | None:
        """Return the names of the columns that the labels were read from, or None for an export."""
        columns = {"label" if name == "labels" else name for name in self.input.report.label_columns}
        return None if staging.origins else ", ".join(sorted(columns)) or None


def keep_unanswered(editor: Editor, unanswered: Sequence[Document]) -> None:
    """Put the texts that `classify` gave no label in the inbox. Of two with one id, the later is kept."""
    given = Input(list({row.id: row for row in unanswered}.values()), None, UNLABELLED, paths=False)
    Import(given, inbox=True, is_unsure=True).add_to_inbox(editor, "classify --inbox")


def _remembered_columns(editor: Editor) -> ColumnMapping:
    if not editor.database.exists():
        return ColumnMapping()
    with editor.database.reading() as transaction:
        return mapping.unpacked(transaction.state.mapping)


def _with_store(editor: Editor) -> Editor:
    """Return an editor that creates the store if it is missing. A dry run gets an empty one instead."""
    if editor.dry_run and not editor.database.exists():
        editor = replace(editor, database=empty_store())
    return replace(editor, create=True)


def _dry_run_fields(edit: Edit, plan: Plan) -> dict[str, Any]:
    """Return the fields of a summary that only a dry run has."""
    if not edit.dry_run:
        return {}
    harms = guard.harms(plan, guard.doubts(plan, edit.transaction.state.documents))
    return {"planned": examples.planned_changes(edit.transaction, plan), "confirmation": guard.token(harms)}


def _summary(kind: type[Summary], values: dict[str, Any]) -> Summary:
    """Build a summary from those of the values that are among its fields."""
    return kind(**{field.name: values[field.name] for field in fields(kind) if field.name in values})
