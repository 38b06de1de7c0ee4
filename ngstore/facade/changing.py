"""The methods that change a store's documents and models, and those that look after it."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from typing import Any, Literal

from ngstore.documents import clean_id, label_key
from ngstore.errors import ConfirmationError, InputError
from ngstore.facade.base import Base
from ngstore.models.parsing import parse
from ngstore.readers.inputs import Documents, Input
from ngstore.readers.objects import labels_of, name_of
from ngstore.readers.options import ReadOptions
from ngstore.storage.admin import check as integrity
from ngstore.storage.admin import copy as copying
from ngstore.storage.admin.check import Difference
from ngstore.storage.backends.base import Transaction
from ngstore.storage.backends.location import Location, locate
from ngstore.storage.tables import categories
from ngstore.storage.tables import models as kept
from ngstore.storage.tables.models import KeptModel
from ngstore.updates import corrections
from ngstore.updates import export as carried
from ngstore.updates import train as training
from ngstore.updates.apply import Change, revise
from ngstore.updates.staging import Spool
from ngstore.updates.train import TrainingSummary, Update


class Changing(Base):
    def train(
        self,
        documents: Documents,
        *,
        model: str | Sequence[str] = (),
        source: str | None = None,
        sync: bool = False,
        dry_run: bool = False,
        override: bool = False,
        yes: bool | Callable[[str], bool] = False,
        document_profile_length: int | Literal["all"] | None = None,
        options: ReadOptions | None = None,
    ) -> TrainingSummary:
        """Add or update documents by id, as one revision.

        `sync` also removes the documents of the same source that the input lacks. `override` lets the input
        win over earlier corrections. A change that looks like a mistake raises `ConfirmationError`, unless
        `yes` is true or is a function that agrees to the message.
        """
        given, source = Input(documents, options, "train"), clean_id(source or "") or None
        if sync and not (source or given.sources):
            raise InputError("sync needs a source, to know which documents these stand for")
        if document_profile_length not in (None, "all") and int(document_profile_length or 0) < 0:
            raise InputError("a document profile's length is 0 or more, or 'all'")
        specs = [model] if isinstance(model, str) else model
        names = [row.name for row in self.models()] if specs and self._database.exists() else []
        models = [parse(spec) for spec in specs if spec not in names]

        with closing(Spool()) as spool:
            spool.fill(given, source)
            report = given.report
            columns = {"label" if name == "labels" else name for name in report.label_columns}
            request = training.Request(
                models,
                sync=([source] if source else [*given.sources, *spool.carried_sources]) if sync else [],
                label_column=None if spool.settings else ", ".join(sorted(columns)) or None,
                profile_length=document_profile_length,
                skipped_rows=len(report.skipped),
                override=override,
                confirmed=yes is True,
            )
            if dry_run:
                summary = training.preview(self._database, spool, request)
            else:
                summary = self._train(spool, request, yes)
        return replace(
            summary,
            unlabelled=report.unlabelled,
            empty=report.empty,
            skipped=report.skipped,
            encodings=report.encodings,
            dry_run=dry_run,
        )

    def _train(
        self, spool: Spool, request: training.Request, yes: bool | Callable[[str], bool]
    ) -> TrainingSummary:
        try:
            return training.train(self._database, spool, request, self._workers)
        except ConfirmationError as doubt:
            # Asked between two transactions, so that no writer waits on a person.
            if not callable(yes) or not yes(str(doubt)):
                raise
        return training.train(self._database, spool, replace(request, confirmed=True), self._workers)

    def remove(self, ids: str | int | Iterable[str | int]) -> Update:
        """Erase documents. They stay out when an input brings them again."""
        wanted = list(map(name_of, [ids] if isinstance(ids, str | int) else ids))
        return self._revise("remove", lambda transaction: corrections.removals(transaction, wanted))

    def relabel(self, labels: Mapping[str, str | Iterable[str]]) -> Update:
        """Replace documents' labels, given by id. The new ones stay until the input's own labels change."""
        wanted = {name_of(document): labels_of(new) for document, new in labels.items()}
        return self._revise("relabel", lambda transaction: corrections.relabels(transaction, wanted))

    def relabel_from(self, sheet: Documents, options: ReadOptions | None = None) -> Update:
        """`relabel` from any file of ids and labels. Rows with no label are passed over."""
        wanted: dict[str, list[str]] = {}
        for row in Input(sheet, options, "relabel"):
            if row.id and row.labels:
                wanted.setdefault(row.id, []).extend(row.labels)
        return self.relabel(wanted)

    def rename_category(self, name: str, new_name: str) -> Update:
        """An input's old label leads to the new name from now on."""
        target = _one_label(new_name)

        def changes(transaction: Transaction) -> Iterable[Change]:
            others = {row.folded for row in categories.in_order(transaction)}
            if label_key(target) in others - {categories.named(transaction, name).folded}:
                raise InputError(
                    f"there is already a category '{target}': `ngstore category merge` joins two"
                )
            return corrections.redirections(transaction, [name], target)

        return self._revise("category rename", changes)

    def merge_categories(self, names: str | Iterable[str], into: str | None = None) -> Update:
        """`into` may be an existing category or a new name. Without it, the last takes in the others."""
        merged = [names] if isinstance(names, str) else list(names)
        if not merged:
            raise InputError("name the categories to merge")

        def changes(transaction: Transaction) -> Iterable[Change]:
            if into is None:
                return corrections.redirections(
                    transaction, merged[:-1], categories.named(transaction, merged[-1]).name
                )
            spelt, target = (
                {row.folded: row.name for row in categories.in_order(transaction)},
                _one_label(into),
            )
            return corrections.redirections(transaction, merged, spelt.get(label_key(target), target))

        return self._revise("category merge", changes)

    def remove_category(self, name: str) -> Update:
        """Take the label from its documents, and erase those that have no other."""
        return self._revise("category remove", lambda tx: corrections.redirections(tx, [name], None))

    def _revise(self, command: str, changes: Callable[[Transaction], Iterable[Change]]) -> Update:
        with self._database.writing() as transaction:
            kinds = revise(transaction, command, changes(transaction), self._workers)
            return Update(transaction.state.revision, **kinds)

    def models(self) -> list[KeptModel]:
        with self._database.reading() as transaction:
            return kept.models(transaction)

    def add_model(self, spec: str, name: str | None = None) -> KeptModel:
        """Keep a model's counts up to date from now on. Only the schemes that are missing are counted."""
        model = parse(spec)
        with self._database.writing() as transaction:
            name = kept.add(transaction, model, name, self._workers)
            return next(row for row in kept.models(transaction) if row.name == name)

    def use_model(self, model: str) -> KeptModel:
        """Make a kept model the default, or keep a spec and make that the default."""
        with self._database.writing() as transaction:
            if model not in kept.model_rows(transaction):
                model = kept.add(transaction, parse(model), None, self._workers)
            transaction.set_state(default_model=model)
            return next(row for row in kept.models(transaction) if row.name == model)

    def remove_model(self, model: str) -> list[str]:
        """Returns the schemes that were freed because no other model needs them."""
        with self._database.writing() as transaction:
            return kept.remove(transaction, kept.name_of(transaction, model))

    def export(self) -> Iterator[dict[str, Any]]:
        """Rows that `train` reads back to an equal store, corrections included."""
        with self._database.reading() as transaction:
            yield from carried.export(transaction)

    def check(self, *, repair: bool = False) -> list[Difference]:
        """Recount from the documents, and return what differed. `repair` then rebuilds from them."""
        with self._database.writing() if repair else self._database.reading() as transaction:
            differences = integrity.differences(transaction)
            if differences and repair:
                integrity.repair(transaction, self._workers)
            return differences

    def copy(self, target: Location, *, schema: str | None = None) -> None:
        """Copy the whole store, runs included, to a place that has none."""
        with closing(locate(target, self._database.wait, schema)) as database:
            copying.copy(self._database, database)

    def compact(self) -> int:
        """Rewrite the store without its free space, and any remnant of removed text. Returns its bytes."""
        self._database.compact()
        with self._database.reading() as transaction:
            return transaction.size()

    def upgrade(self) -> tuple[str, str]:
        """Migrate to this release's format, all or nothing. Returns the format before and after."""
        from ngstore.storage.migrate import upgrade

        return upgrade(self._database, lambda transaction: integrity.refresh(transaction, self._workers))

    def file_mode(self) -> int:
        """The widest permissions for a new file that holds this store's texts: on Postgres, 0600."""
        return self._database.file_mode()


def _one_label(name: str) -> str:
    if not (labels := labels_of(name)):
        raise InputError("a category's name cannot be blank")
    return labels[0]
