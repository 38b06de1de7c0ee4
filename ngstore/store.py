"""The `Store` class, which is ngstore's Python API.

Each method opens a transaction and calls a function of the layers below.
"""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import fields
from functools import partial, wraps
from typing import Any, Concatenate, Literal, ParamSpec, Self, TypeVar, overload

from ngstore import results
from ngstore.api import Texts
from ngstore.core.documents import Document, clean_id, clean_text
from ngstore.core.labelling import DEFAULT_MINUTES
from ngstore.errors import InputError, NoStoreError
from ngstore.evaluation import (
    analysis,
    comparison,
    confusions,
    held_out_file,
    live,
    sweep,
    thresholds,
    tuning,
)
from ngstore.evaluation.curve import learning_curve
from ngstore.evaluation.evaluate import evaluate
from ngstore.evaluation.gate import Gate
from ngstore.evaluation.setup import Setup
from ngstore.evaluation.slices import Slicer
from ngstore.messages import Message
from ngstore.models.function_plugins import scheme_named
from ngstore.models.parsing import parse
from ngstore.prediction import sharing, usefulness
from ngstore.prediction.audit import audit
from ngstore.prediction.distinctive import distinctive
from ngstore.prediction.explanation import explain
from ngstore.prediction.model_files import writing
from ngstore.prediction.policy import described_policy
from ngstore.prediction.predictor import Predictor
from ngstore.prediction.saved import saved_answers
from ngstore.prediction.serving import routing
from ngstore.prediction.serving.classify import Classification, MinConfidence, are_plain, is_one
from ngstore.prediction.serving.predictors import Predictors
from ngstore.prediction.serving.standby import Standby
from ngstore.readers import mapping
from ngstore.readers.inputs import Documents, Input, Item, one_document, read_ids, series_as_row
from ngstore.readers.objects import labels_of, name_of, one_label
from ngstore.readers.options import (
    LABELLED,
    NEW_LABELS,
    PART_LABELLED,
    SYNCED,
    TEST_SET,
    TEXTS,
    TEXTS_TO_SAVE,
    UNLABELLED,
    Needs,
    ReadOptions,
)
from ngstore.research import distances, finding
from ngstore.research import groups as grouping
from ngstore.research.matrix import matrix
from ngstore.research.tree import category_tree
from ngstore.results import Results
from ngstore.runtime.urls import hide_password
from ngstore.runtime.workers import Workers
from ngstore.storage import search as searching
from ngstore.storage.admin import browse, check, copy, erasure, inspect
from ngstore.storage.admin.duplicates import NEAR, duplicates
from ngstore.storage.backends.base import DEFAULT_WAIT, Transaction
from ngstore.storage.backends.location import Location, locate
from ngstore.storage.backends.parameters import Parameters
from ngstore.storage.snapshot import Snapshot
from ngstore.storage.tables import cache, categories, models, revisions, runs
from ngstore.storage.tables import documents as stored
from ngstore.updates import answers, bulk, corrections, download, export, history
from ngstore.updates import categories as category_updates
from ngstore.updates import policy as policies
from ngstore.updates.categories import Meaning
from ngstore.updates.changes import of_revisions
from ngstore.updates.edit import Editor, Yes
from ngstore.updates.models import add_model, remove_model, use_model
from ngstore.updates.repair import mend, upgrade
from ngstore.updates.review import Decisions
from ngstore.updates.train import Import, keep_unanswered
from ngstore.updates.undo import undo

P = ParamSpec("P")
T = TypeVar("T")


def _pointing_to_read_options(method: Callable[P, T]) -> Callable[P, T]:
    """Make a method say what to write when a field of `ReadOptions` is passed as a keyword argument."""
    option_names = [field.name for field in fields(ReadOptions)]

    @wraps(method)
    def checked(*args: P.args, **named: P.kwargs) -> T:
        for option in option_names:
            # The command line's `--text-column` is the field `text_columns`.
            if given := named.keys() & {option, option.removesuffix("s")}:
                raise TypeError(
                    f"{method.__name__}() has no argument {given.pop()!r}: "
                    f"write options=ReadOptions({option}=...)"
                )
        return method(*args, **named)

    return checked


class Store:
    """A set of labelled documents in SQLite or Postgres, with the models that are trained on them.

    Everything that the command line does is a method of this class. A store is safe to share between
    threads, and it does not open the database until a method needs it.

    Args:
        db: The path of an SQLite file, a database URL or an SQLAlchemy engine. By default, it is
            `$NGSTORE_DB`, or else ngstore.db.
        schema: The Postgres schema to use, instead of the one in the URL.
        wait: How many seconds to wait for another writer to finish.
        jobs: How many processes to use for large pieces of work.
        scheduler: The address of a Dask scheduler, whose workers are then used instead of local processes.
        author: The name to record as the author of each revision, unless a method is given another.

    Example:
        The methods' examples use a `store` that has been trained like this one.

        >>> from ngstore import Store
        >>> with Store("support.db") as store:
        ...     summary = store.train("examples/support/train.jsonl")
        ...     store.classify("I was charged twice this month").label
        'billing'
    """

    def __init__(
        self,
        db: Location | None = None,
        *,
        schema: str | None = None,
        wait: float = DEFAULT_WAIT,
        jobs: int = 1,
        scheduler: str | None = None,
        author: str | None = None,
    ) -> None:
        self._author = author
        self._database = locate(db, wait, schema)
        self._workers = Workers(jobs, scheduler)
        self._predictors = Predictors(self._database)
        self._standby = Standby(self._database)

    def close(self) -> None:
        """Close the database connections. An engine that was passed to `Store` is left open.

        Example:
            >>> store.close()
        """
        self._database.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"Store({self._database.name!r})"

    # Changing the documents

    @_pointing_to_read_options
    def train(
        self,
        documents: Documents,
        *,
        model: str | Sequence[str] = (),
        source: str | None = None,
        sync: bool = False,
        inbox: bool = False,
        dry_run: bool = False,
        override: bool = False,
        restore_removed: bool = False,
        keep_redacted: bool = False,
        test: Documents | None = None,
        max_drop: float | None = None,
        revision: int | None = None,
        yes: Yes = False,
        author: str | None = None,
        compact: bool = True,
        document_profile_length: int | Literal["all"] | None = None,
        options: ReadOptions | None = None,
    ) -> results.TrainingSummary:
        """Add documents, or update those whose ids are already stored, and return a summary.

        The whole change is one revision. The first call creates the store.

        Args:
            documents: A path, a database URL or a list of them. It can also be the data itself, as `Document`
                objects, `(text, labels)` pairs, mappings, a data frame or a cursor.
            model: The spec of a model to keep up to date, or several. The first one that a store keeps
                becomes its default.
            source: The name to record as the source of these documents, instead of the input's path.
            sync: Also erase the documents, inbox texts and saved answers that came from the same source and
                are no longer in the input.
            inbox: Put the rows that have no label in the inbox, instead of leaving them out.
            dry_run: Return what would change, and write nothing.
            override: Let the input's labels replace earlier corrections, renames and merges.
            restore_removed: Let the input bring back documents and categories that were removed.
            keep_redacted: Keep a stored document whose row now has an empty text, instead of erasing it.
            test: Labelled documents on which to score the store before and after the import. If its answers
                get worse, `GateError` is raised and nothing changes, whatever `yes` is. The summary's `gate`
                has the verdict, which a dry run only returns.
            max_drop: The most by which accuracy or macro-F1 on `test` may fall, such as 0.02. By default, it
                is 0.01 or as much as noise explains, whichever is more.
            revision: The revision that you last read. `ConflictError` is raised if one of these documents has
                changed since then.
            yes: Confirm a change that looks like a mistake, which otherwise raises `ConfirmationError`. True
                allows any change, and the error's `confirmation` allows only the change that it described. A
                function is called with that description, and returns whether to go on.
            author: The name to record as the author of the revision. By default, it is the store's `author`
                or the login name.
            compact: Whether to rewrite the store after erasing a text. If False, call `compact` later.
            document_profile_length: How many n-grams of each scheme the view `document_profiles` lists for a
                document from now on.
            options: How to read the input, such as which columns hold the text and the labels.

        Example:
            >>> summary = store.train("examples/support/new.csv")
            >>> summary.added, summary.new_categories
            (30, ['privacy'])
            >>> from ngstore import ReadOptions
            >>> rows = [{"question": "Where is my order?", "team": "shipping"}]
            >>> columns = ReadOptions(text_columns=("question",), label_column="team")
            >>> store.train(rows, options=columns, yes=True).added
            1
            >>> rows = [("Is my parcel lost?", "shipping")]
            >>> store.train(rows, test="examples/support/test.jsonl").gate.passed
            True
        """
        if test is None and max_drop is not None:
            raise InputError(Message("{option.max_drop} needs {option.test}"), parameter="max_drop")
        if inbox:
            needs = PART_LABELLED
        elif sync:
            needs = SYNCED
        else:
            needs = LABELLED
        return Import(
            input=self._input(documents, options, needs),
            specs=[model] if isinstance(model, str) else model,
            source=_source(source),
            sync=sync,
            inbox=inbox,
            override=override,
            restore_removed=restore_removed,
            keep_redacted=keep_redacted,
            profile_length=document_profile_length,
            gate=None if test is None else Gate(test, max_drop, self._database, self._predictors),
        ).train(self._editor(author, yes=yes, compact=compact, dry_run=dry_run, seen=revision))

    def remove(
        self,
        ids: str | int | Iterable[str | int] | results.Search = (),
        *,
        where: str | None = None,
        missing_ok: bool = False,
        revision: int | None = None,
        dry_run: bool = False,
        yes: Yes = False,
        author: str | None = None,
        compact: bool = True,
    ) -> results.Removal:
        """Erase documents or inbox texts, with their saved answers. Later imports skip their ids.

        Args:
            ids: One id, several, or a `Search`. Erasing by a search always needs confirmation.
            where: An SQL condition on the view `documents` that selects what to erase, instead of `ids`.
            missing_ok: Accept ids that are not in the store. Later imports skip those too.
            revision: The revision that you last read. `ConflictError` is raised if one of these documents has
                changed since then.
            dry_run: Return what would change, and write nothing.
            yes: Confirm a change that would otherwise raise `ConfirmationError`. See `train`.
            author: The name to record as the author of the revision.
            compact: Whether to rewrite the store after erasing a text. If False, call `compact` later.

        Example:
            >>> store.remove(["t001", "t002"]).removed
            2
            >>> store.remove(where="text LIKE '%refund%'", dry_run=True).removed
            5
            >>> store.remove(store.documents("instalments").search, yes=True).removed
            1
        """
        editor = self._editor(author, yes=yes, compact=compact, dry_run=dry_run, seen=revision)
        wanted = _selection(ids)
        if where is not None:
            if wanted:
                raise InputError(Message("give ids or {option.where}, not both"), parameter="where")
            return editor.run(corrections.remove_where, corrections.Condition(where))
        if isinstance(wanted, results.Search):
            return editor.run(bulk.remove_matches, wanted)
        return editor.run(corrections.remove, wanted, None, missing_ok=missing_ok)

    def remove_from(
        self,
        path: str | os.PathLike[str],
        options: ReadOptions | None = None,
        *,
        missing_ok: bool = False,
        dry_run: bool = False,
        author: str | None = None,
        compact: bool = True,
    ) -> results.Removal:
        """Erase the documents whose ids are listed in a file, as `remove` does.

        Args:
            path: A table with a column of ids, or a text file with one id on each line.
            options: How to read the file, such as which column holds the ids.
            missing_ok: Accept ids that are not in the store. Later imports skip those too.
            dry_run: Return what would change, and write nothing.
            author: The name to record as the author of the revision.
            compact: Whether to rewrite the store after erasing a text. If False, call `compact` later.

        Example:
            >>> from pathlib import Path
            >>> _ = Path("ids.txt").write_text("t001")
            >>> store.remove_from("ids.txt").removed
            1
        """
        ids, source = read_ids(path, options, self._headers)
        return self._editor(author, compact=compact, dry_run=dry_run).run(
            corrections.remove, ids, source, missing_ok=missing_ok
        )

    def relabel(
        self,
        labels: Mapping[str, str | Iterable[str]] | str | Iterable[str],
        *,
        where: str | None = None,
        replacing: str | None = None,
        revision: int | None = None,
        dry_run: bool = False,
        yes: Yes = False,
        author: str | None = None,
        request_id: str | None = None,
    ) -> results.Relabelling:
        """Correct the labels of documents, or give labels to texts in the inbox.

        A correction survives later imports until the input's own labels for that document change. Giving a
        document the labels that it already has confirms them, so `audit` stops listing it.

        Args:
            labels: A mapping from each id to its new label or labels. With `where`, give only the label or
                labels.
            where: An SQL condition on the view `documents` that selects the documents to relabel.
            replacing: With `where`, relabel only the documents of this category, and replace only this one of
                their labels.
            revision: The revision that you last read. `ConflictError` is raised if one of these documents has
                changed since then.
            dry_run: Return what would change, and write nothing.
            yes: Confirm a change that would otherwise raise `ConfirmationError`. See `train`.
            author: The name to record as the author of the revision.
            request_id: A unique name for this change, which makes it safe to send again after a lost reply.
                A repeat changes nothing, and returns the first call's revision and counts.

        Example:
            >>> store.relabel({"t002": "account"}).changed
            1
            >>> store.document("t002").labels
            ['account']
        """
        editor = self._editor(author, yes=yes, dry_run=dry_run, seen=revision, request_id=request_id)
        if where is not None and not hasattr(labels, "items"):
            return editor.run(
                corrections.relabel_where, corrections.Condition(where), labels_of(labels), replacing
            )
        if where is not None or replacing or not hasattr(labels, "items"):
            message = Message("give labels by id, or else labels and {option.where}")
            raise InputError(message, parameter="labels")
        return editor.run(
            corrections.relabel, Decisions({name_of(key): labels_of(new) for key, new in labels.items()})
        )

    def change_label(
        self,
        ids: str | int | Iterable[str | int] | results.Search,
        *,
        add: str | None = None,
        remove: str | None = None,
        only: bool = False,
        revision: int | None = None,
        dry_run: bool = False,
        yes: Yes = False,
        author: str | None = None,
    ) -> results.Relabelling:
        """Add, remove or replace one label of many documents or inbox texts, and keep their other labels.

        Args:
            ids: One id, several, or a `Search`.
            add: The label to add. With `remove`, it is added only in place of that one.
            remove: The label to remove. A document that has no other goes to the inbox.
            only: Make `add` their only label.
            revision: The revision that you last read. `ConflictError` is raised if one of these documents has
                changed since then.
            dry_run: Return what would change, and write nothing.
            yes: Confirm a change that would otherwise raise `ConfirmationError`. See `train`.
            author: The name to record as the author of the revision.

        Example:
            >>> store.change_label(store.documents("instalments").search, add="credit").changed
            1
            >>> store.document("t003").labels
            ['billing', 'credit']
        """
        added, removed = (None if label is None else one_label(label) for label in (add, remove))
        editor = self._editor(author, yes=yes, dry_run=dry_run, seen=revision)
        return editor.run(bulk.change_label, _selection(ids), added, removed, only=only)

    def relabel_from(
        self,
        sheet: Documents,
        options: ReadOptions | None = None,
        *,
        dry_run: bool = False,
        yes: Yes = False,
        author: str | None = None,
    ) -> results.Relabelling:
        """Correct labels from a table, such as a reviewed `audit`. Rows without a label are skipped.

        Args:
            sheet: A path, or the rows themselves, with a column of ids and a column of labels.
            options: How to read the table, such as which columns hold the ids and the labels.
            dry_run: Return what would change, and write nothing.
            yes: Confirm a change that would otherwise raise `ConfirmationError`. See `train`.
            author: The name to record as the author of the revision.

        Example:
            >>> store.relabel_from([{"id": "t002", "label": "account"}]).changed
            1
        """
        # A sheet has its own column names, but its label cells are parsed like those of the training inputs.
        usual = self._mapping() or results.ColumnMapping()
        cells = results.ColumnMapping(
            label_separator=usual.label_separator, literal_labels=usual.literal_labels
        )
        decisions = Decisions.read(Input(sheet, options, NEW_LABELS, cells), self._headers)
        return self._editor(author, yes=yes, dry_run=dry_run).run(corrections.relabel, decisions)

    def rename_category(
        self,
        name: str,
        new_name: str,
        *,
        inputs_mean: Meaning | None = None,
        dry_run: bool = False,
        yes: Yes = False,
        author: str | None = None,
    ) -> results.CategoryUpdate:
        """Rename a category. Later imports that use the old name are given the new one.

        Args:
            name: The category's current name. If the labels are paths, it can be a parent, and its children
                are renamed with it.
            new_name: A name that no other category has now.
            inputs_mean: Needed only if another category once had the new name. It says which category later
                inputs mean by that name, the "old" one or this "new" one.
            dry_run: Return what would move, and write nothing.
            yes: Confirm the reuse of a name without giving `inputs_mean`. Inputs then keep the old meaning.
            author: The name to record as the author of the revision.

        Example:
            >>> _ = store.rename_category("billing", "payments")
            >>> store.document("t002").labels
            ['payments']
        """
        return self._editor(author, yes=yes, dry_run=dry_run).run(
            category_updates.rename, name, one_label(new_name), inputs_mean
        )

    def merge_categories(
        self,
        names: str | Iterable[str],
        into: str | None = None,
        *,
        inputs_mean: Meaning | None = None,
        dry_run: bool = False,
        yes: Yes = False,
        author: str | None = None,
    ) -> results.CategoryUpdate:
        """Merge several categories into one. Later imports that use their names are given the new one.

        Args:
            names: The categories to merge.
            into: An existing category or a new name. By default, it is the last of `names`.
            inputs_mean: Needed only if another category once had the new name. It says which category later
                inputs mean by that name, the "old" one or this "new" one.
            dry_run: Return what would move, and write nothing.
            yes: Confirm the reuse of a name without giving `inputs_mean`. Inputs then keep the old meaning.
            author: The name to record as the author of the revision.

        Example:
            >>> _ = store.merge_categories(["returns", "shipping"], into="logistics")
            >>> store.document("t001").labels
            ['logistics']
        """
        target = None if into is None else one_label(into)
        return self._editor(author, yes=yes, dry_run=dry_run).run(
            category_updates.merge, _several(names), target, inputs_mean
        )

    def remove_category(
        self, name: str, *, yes: Yes = False, author: str | None = None, compact: bool = True
    ) -> results.Update:
        """Remove a label from all its documents, and erase the documents that have no other label.

        Args:
            name: The category to remove.
            yes: Confirm the erasure. Without it, `ConfirmationError` is raised if any document would be
                erased.
            author: The name to record as the author of the revision.
            compact: Whether to rewrite the store after erasing a text. If False, call `compact` later.

        Example:
            >>> store.remove_category("feedback", yes=True).removed
            40
        """
        return self._editor(author, yes=yes, compact=compact).run(category_updates.remove, name)

    def set_path_separator(self, separator: str | None, *, author: str | None = None) -> None:
        """Declare that the labels are paths in a taxonomy, such as "card/lost".

        If the best label is below `min_confidence`, `classify` can then answer with its parent.

        Args:
            separator: The string between the parts of a path. None makes the labels plain names again.
            author: The name to record as the author of the revision.

        Example:
            >>> store.set_path_separator("/")
            >>> store.path_separator()
            '/'
        """
        self._editor(author).run(category_updates.set_separator, separator)

    @_pointing_to_read_options
    def add_to_inbox(
        self,
        documents: Documents,
        *,
        source: str | None = None,
        dry_run: bool = False,
        yes: Yes = False,
        author: str | None = None,
        compact: bool = True,
        options: ReadOptions | None = None,
    ) -> results.InboxUpdate:
        """Add texts to the inbox, where they wait for a label. The first call creates the store.

        Args:
            documents: The texts, in any form that `train` takes. Their labels are ignored.
            source: The name to record as the source of these texts, instead of the input's path.
            dry_run: Return what would change, and write nothing.
            yes: Confirm a change that would otherwise raise `ConfirmationError`. See `train`.
            author: The name to record as the author of the revision.
            compact: Whether to rewrite the store after erasing a text. If False, call `compact` later.
            options: How to read the input, such as which column holds the text.

        Example:
            >>> store.add_to_inbox([{"id": "q1", "text": "Can I pay by invoice?"}]).waiting
            1
        """
        given = Import(self._input(documents, options, UNLABELLED), _source(source), inbox=True)
        return given.add_to_inbox(self._editor(author, yes=yes, compact=compact, dry_run=dry_run))

    def undo(
        self,
        revision: int | None = None,
        *,
        dry_run: bool = False,
        yes: Yes = False,
        author: str | None = None,
        compact: bool = True,
        request_id: str | None = None,
    ) -> results.Undone:
        """Reverse a revision by making a new one.

        Texts that the revision replaced or erased cannot be restored. Texts that it added are erased.

        Args:
            revision: The number of the revision to reverse, by default the latest.
            dry_run: Return what would change, and write nothing.
            yes: Confirm the erasure. Without it, `ConfirmationError` is raised if any text would be erased.
            author: The name to record as the author of the revision.
            compact: Whether to rewrite the store after erasing a text. If False, call `compact` later.
            request_id: A unique name for this change, which makes it safe to send again. See `relabel`.

        Example:
            >>> _ = store.relabel({"t002": "account"})
            >>> store.undo().undoes
            2
            >>> store.document("t002").labels
            ['billing']
        """
        editor = self._editor(author, yes=yes, compact=compact, dry_run=dry_run, request_id=request_id)
        return editor.run(undo, revision)

    # Answers

    @overload
    def classify(  # type: ignore[overload-overlap]
        self,
        texts: str | Document | Mapping[str, Any],
        *,
        model: str | None = ...,
        top: int = ...,
        min_confidence: MinConfidence = ...,
        only: str | Iterable[str] = ...,
        save: bool = ...,
        inbox: bool = ...,
        source: str | None = ...,
        yes: Yes = ...,
        options: ReadOptions | None = ...,
    ) -> results.Prediction: ...

    @overload
    def classify(
        self,
        texts: Iterable[str | Item],
        *,
        model: str | None = ...,
        top: int = ...,
        min_confidence: MinConfidence = ...,
        only: str | Iterable[str] = ...,
        save: bool = ...,
        inbox: bool = ...,
        source: str | None = ...,
        yes: Yes = ...,
        options: ReadOptions | None = ...,
    ) -> results.Answers: ...

    def classify(
        self,
        texts: str | Document | Mapping[str, Any] | Iterable[str | Item],
        *,
        model: str | None = None,
        top: int = 3,
        min_confidence: MinConfidence = None,
        only: str | Iterable[str] = (),
        save: bool = False,
        inbox: bool = False,
        source: str | None = None,
        yes: Yes = False,
        options: ReadOptions | None = None,
    ) -> results.Prediction | results.Answers:
        """Classify one text and return its prediction, or classify several and return a list.

        All the predictions of one call come from the same revision. The list's `to_frame()` returns them as a
        pandas data frame, with the index of `texts`.

        Args:
            texts: A text, a `Document` or a row, or several of them, such as a data frame. A row is a mapping
                or a pandas series with the columns that the store was trained on. A string is never taken
                for a path.
            model: The name of a kept model, or a spec. By default, the store's default model is used.
            top: How many of the best categories to list in `scores`.
            min_confidence: Give no label if its confidence is below this probability. A mapping sets that
                for each of some categories. The store's own thresholds apply as well.
            only: Answer with only this category, or these.
            save: Also save the answers, which then appear in the view `predictions`.
            inbox: Put the texts that get no label in the inbox.
            source: The source to record for saved answers and inbox texts, so that a sync of that source can
                erase them.
            yes: With `inbox`, confirm a change that would otherwise raise `ConfirmationError`. See `train`.
            options: Which columns to read, if `texts` are rows.

        Example:
            >>> store.classify("I was charged twice this month").label
            'billing'
            >>> answers = store.classify(["Where is my parcel?", "hello there"], min_confidence=0.6)
            >>> [(answer.label, answer.abstained) for answer in answers]
            [('shipping', None), (None, 'low confidence')]
            >>> store.classify({"subject": "Late parcel", "body": "It has not arrived"}).label
            'shipping'
        """
        call = self._classification(
            model, top, min_confidence, only, save=save, inbox=inbox, source=source, yes=yes
        )
        if options is None and are_plain(texts):
            return call.of_plain_texts(texts)
        # A `Document` needs no mapping, since the model takes the feature values from its metadata.
        items = texts if isinstance(texts, list | tuple) else [texts]
        has_rows = not all(isinstance(item, str | Document) for item in items)
        needs = TEXTS_TO_SAVE if save or inbox else TEXTS
        remembered = self._mapping() if has_rows or options else None
        texts = series_as_row(texts, options, remembered)
        given = Input(texts, options, needs, remembered, paths=False)
        found = results.Answers.to(texts, (answer for _, answer in call.answers(given)))
        return found[0] if is_one(texts) else found

    @_pointing_to_read_options
    def classify_files(
        self,
        paths: Documents,
        *,
        model: str | None = None,
        top: int = 3,
        min_confidence: MinConfidence = None,
        only: str | Iterable[str] = (),
        save: bool = False,
        inbox: bool = False,
        source: str | None = None,
        yes: Yes = False,
        least_confident: int | None = None,
        new: bool = False,
        follow: float | None = None,
        options: ReadOptions | None = None,
    ) -> Iterator[tuple[Document, results.Prediction]]:
        """Classify the rows of an input, and yield each document with its prediction, in order.

        The input is streamed. From a pipe, each line is answered as soon as it arrives.

        Args:
            paths: A path or several, or any other input that `train` takes.
            model: The name of a kept model, or a spec. By default, the store's default model is used.
            top: How many of the best categories to list in `scores`.
            min_confidence: Give no label if its confidence is below this probability. A mapping sets that
                for each of some categories. The store's own thresholds apply as well.
            only: Answer with only this category, or these.
            save: Also save the answers, which then appear in the view `predictions`.
            inbox: Put the texts that get no label in the inbox.
            source: The source to record for saved answers and inbox texts, instead of the input's path.
            yes: With `inbox`, confirm a change that would otherwise raise `ConfirmationError`. See `train`.
            least_confident: Yield only this many rows, those that the model is least sure of.
            new: With `save`, answer only the rows that have no saved answer for their present text.
            follow: With `new`, never end, but read the input again after each pause of this many seconds.
                Answers are saved before they are yielded, and a database that is down is waited for.
            options: How to read the input, such as which column holds the text.

        Example:
            >>> rows = store.classify_files("examples/support/test.jsonl")
            >>> labels = {document.id: answer.label for document, answer in rows}
            >>> len(labels)
            60
        """
        call = self._classification(
            model, top, min_confidence, only, save=save, inbox=inbox, source=source, yes=yes
        )
        read = partial(self._input, paths, options, TEXTS_TO_SAVE if save or inbox else TEXTS)
        if new:
            yield from routing.new_answers(self._database, call, read, least_confident, follow)
        elif follow is not None:
            raise InputError(Message("{option.follow} goes with {option.new}"), parameter="follow")
        else:
            yield from call.of_files(read(), least_confident)

    def saved_answers(self, document: str | int) -> Results[results.SavedAnswer]:
        """Return a record's saved answers, the latest first, each with the reasons from its own time.

        Args:
            document: The record's id.

        Example:
            >>> _ = store.classify({"id": "t1", "text": "Where is my parcel?"}, save=True)
            >>> [answer] = store.saved_answers("t1")
            >>> answer.labels, answer.reasons[0].ngram
            (['shipping'], 'parcel')
        """
        return Results(self._read(saved_answers, name_of(document)))

    def explain(
        self, text: str | Document | Mapping[str, Any], *, model: str | None = None
    ) -> results.Explanation:
        """Return how much each n-gram of a text adds to the scores of the best label and the runner-up.

        Args:
            text: The text to explain, or a `Document` or a row, whose feature columns are explained too.
            model: The name of a kept model, or a spec. By default, the store's default model is used.

        Example:
            >>> explanation = store.explain("I was charged twice for my parcel")
            >>> explanation.label, explanation.runner_up
            ('billing', 'shipping')
            >>> explanation.contributions[-1].ngram  # the strongest evidence for the runner-up
            'parcel'
        """
        document = one_document(text, self._mapping)
        with self._predictors.ready(model) as predictor:
            return explain(predictor, document)

    def inbox(
        self,
        *,
        model: str | None = None,
        top: int | None = None,
        sample: int | None = None,
        skip: Iterable[str] = (),
        categories: Mapping[str, str] | Iterable[str] = (),
        labeller: str | None = None,
        minutes: float = DEFAULT_MINUTES,
    ) -> Results[results.Waiting]:
        """List the texts that wait for a label, starting with those that the model would learn most from.

        Some texts are drawn at random instead, so that the model's accuracy can be measured on them.

        Args:
            model: The name of a kept model, or a spec. By default, the store's default model is used.
            top: Return at most this many texts.
            sample: Rank only a sample of this many texts, which is quicker. Each revision draws another
                sample.
            skip: The ids of texts to leave out.
            categories: Category names, or a mapping from names to descriptions. The suggestions then come
                from these words instead of the stored documents.
            labeller: The name of the person who will label them. The texts that other labellers hold are left
                out, and the listed ones are held for this one.
            minutes: How long they are held, by default a day.

        Example:
            >>> _ = store.add_to_inbox([{"id": "q1", "text": "I was charged twice"}])
            >>> [(waiting.id, waiting.suggestion) for waiting in store.inbox()]
            [('q1', 'billing')]
        """
        described = categories if isinstance(categories, Mapping) else dict.fromkeys(_several(categories), "")

        def listed(most: int | None, left_out: set[str]) -> list[results.Waiting]:
            with cache.reading(self._database) as fits:
                return usefulness.listed(fits, self._predictors, model, most, sample, left_out, described)

        if labeller is None:
            return Results(listed(top, set(_several(skip))))
        return Results(sharing.share(self._database, listed, labeller, minutes, top, set(_several(skip))))

    def hold(self, ids: Iterable[str], *, labeller: str, minutes: float = DEFAULT_MINUTES) -> results.Held:
        """Keep some waiting texts for a labeller, and hand back all the others that the labeller holds.

        A held text is not listed for other labellers. It can still be labelled or removed by anybody.

        Args:
            ids: The texts to hold. Those that somebody else holds are left out. Give none to hand all back.
            labeller: The name that was given to `inbox`.
            minutes: How long from now they are held, by default a day.

        Example:
            >>> _ = store.add_to_inbox([{"id": "q1", "text": "I was charged twice"}])
            >>> store.hold(["q1"], labeller="Ann").ids, store.inbox(labeller="Bob")
            (['q1'], [])
        """
        return sharing.hold(self._database, list(map(name_of, _several(ids))), labeller, minutes)

    def learning_curve(self, *, model: str | None = None) -> results.LearningCurve:
        """Measure how the accuracy has grown as labels were added, and whether more of them still help.

        Like `evaluate`, it tests only a fair sample, without the texts that the inbox picked for being hard.

        Args:
            model: The name of a kept model, or a spec. By default, the store's default model is used.

        Example:
            >>> curve = store.learning_curve()
            >>> [point.labels for point in curve.points], curve.levelled
            ([60, 120, 180, 240], False)
        """
        return learning_curve(self._database, self._predictors, self._workers, model)

    def inbox_groups(
        self, groups: int | None = None, *, top: int = 10, seed: int = 0
    ) -> Results[results.Group]:
        """Sort the waiting texts into groups by topic, the largest first. It needs no categories.

        A large inbox is represented by a sample of 5,000 texts. To name a group, `relabel` its texts.

        Args:
            groups: How many groups to make. By default, it grows with the inbox, from 2 up to 24.
            top: How many of each group's most typical texts to list.
            seed: Another seed gives another sample and other groups.

        Example:
            >>> texts = ["late parcel", "parcel is lost", "my parcel", "new password", "forgot password"]
            >>> _ = store.add_to_inbox([{"text": text} for text in texts])
            >>> [(group.size, group.words) for group in store.inbox_groups()]
            [(3, ['parcel']), (2, ['password'])]
        """
        return Results(grouping.find(self._read(grouping.sample, seed), groups, top, seed))

    def audit(
        self, *, model: str | None = None, top: int | None = None, where: str | None = None
    ) -> Results[results.Suspect]:
        """List the stored documents whose labels are probably wrong, starting with the most suspect.

        Each document is classified as if it were not in the store.

        Args:
            model: The name of a kept model, or a spec. By default, the store's default model is used.
            top: Return at most this many documents.
            where: List only the documents that meet this SQL condition on the view `documents`.

        Example:
            >>> _ = store.train([{"id": "slip", "text": "My card was charged twice", "label": "shipping"}])
            >>> [(suspect.current_labels, suspect.label) for suspect in store.audit(where="id = 'slip'")]
            [(['shipping'], 'billing')]
        """
        with cache.reading(self._database) as fits:
            chosen = self._predictors.model(fits.transaction, model)
            return Results(
                audit(fits.transaction, Predictor.fit(chosen, Snapshot(fits.transaction, fits)), top, where)
            )

    # The decision policy

    def policy(self) -> results.StoredPolicy:
        """Return the thresholds, retired categories and rules that apply to every answer.

        Example:
            >>> _ = store.set_threshold("billing", 0.9)
            >>> store.policy()
            StoredPolicy(thresholds={'billing': 0.9}, retired=[], rules=[])
        """
        return self._read(lambda transaction: described_policy(transaction.state.policy))

    def set_threshold(
        self, category: str, threshold: float | None, *, author: str | None = None
    ) -> results.Update:
        """Set the least confidence with which a category is answered.

        Args:
            category: The category's name.
            threshold: A confidence from 0 to 1. None or 0 removes the threshold.
            author: The name to record with the revision.

        Example:
            >>> _ = store.set_threshold("billing", 1)
            >>> store.classify("I was charged twice this month").abstained
            'low confidence'
        """
        return self._editor(author).run(policies.set_thresholds, {category: threshold})

    def choose_thresholds(
        self, precision: float, *, dry_run: bool = False, author: str | None = None
    ) -> results.ChosenThresholds:
        """Give every category the lowest threshold at which this share of its answers should be right.

        The thresholds come from the held-out answers of the default model, as `evaluate` makes them.

        Args:
            precision: The share of each category's answers that are to be right.
            dry_run: Only return the thresholds, and do not store them.
            author: The name to record with the revision.

        Example:
            >>> chosen = store.choose_thresholds(0.95)
            >>> chosen.categories[0].category, chosen.answered < 1
            ('account', True)
        """
        return thresholds.choose(
            self._editor(author, dry_run=dry_run), self._predictors, self._workers, precision
        )

    def retire_category(self, name: str, *, off: bool = False, author: str | None = None) -> results.Update:
        """Keep a category's documents, but never answer with it.

        Args:
            name: The category's name.
            off: End the retirement instead.
            author: The name to record with the revision.

        Example:
            >>> _ = store.retire_category("billing")
            >>> store.classify("I was charged twice this month").label == "billing"
            False
        """
        return self._editor(author).run(policies.retire, name, off=off)

    def add_rule(
        self,
        phrase: str,
        label: str,
        *,
        column: str | None = None,
        dry_run: bool = False,
        author: str | None = None,
    ) -> results.AddedRule:
        """Add a rule that decides the answer whatever the model thinks, and test it on the stored documents.

        Args:
            phrase: Whole words of the writer's own, in any case. With `column`, a value of that column.
            label: The category to answer with.
            column: The column that must have that value.
            dry_run: Only count the documents that the rule would match and contradict.
            author: The name to record with the revision.

        Example:
            >>> added = store.add_rule("my parcel", "billing")
            >>> added.contradicts == added.matches > 0
            True
            >>> store.classify("Where is my parcel?").rule
            Rule(id=1, phrase='my parcel', label='billing', column=None)
        """
        return self._editor(author, dry_run=dry_run).run(policies.add_rule, phrase, label, column)

    def remove_rule(self, rule: int, *, erase: bool = False, author: str | None = None) -> results.Update:
        """Remove a rule.

        Args:
            rule: The rule's id.
            erase: Leave no trace of its phrase, so that `undo` cannot bring it back.
            author: The name to record with the revision.

        Example:
            >>> _ = store.remove_rule(store.add_rule("chargeback", "billing").rule.id)
            >>> store.policy().rules
            []
        """
        return self._editor(author).run(policies.remove_rule, rule, erase=erase)

    # Experiments

    @_pointing_to_read_options
    def evaluate(
        self,
        documents: Documents | None = None,
        *,
        model: str | None = None,
        folds: int | None = None,
        replay: int | None = None,
        seed: int = 0,
        fraction: float = 1.0,
        where: str | None = None,
        test_where: str | None = None,
        group_by: str | None = None,
        repeats: int = 1,
        by: str | Sequence[str] = (),
        name: str | None = None,
        predictions: Documents | None = None,
        options: ReadOptions | None = None,
    ) -> results.Run:
        """Evaluate a model on a test set, by cross-validation or by a replay, and store the result as a run.

        Args:
            documents: A labelled test set, in any form that `train` takes. Without one, the stored documents
                are cross-validated, or replayed if the store has a time column.
            model: The name of a kept model, or a spec. By default, the store's default model is used.
            folds: The number of cross-validation folds, by default 5. If it is given, every document is
                tested, even those that the inbox picked for being hard.
            replay: In order of time, answer this many documents from the earlier ones, learn them in memory,
                and go on. Without a test set, the later half of the stored documents is replayed.
            seed: The random seed that assigns the folds, and chooses the documents of a `fraction`.
            fraction: Train on only this share of the stored documents.
            where: Use only the documents that meet this SQL condition on the view `documents`.
            test_where: Test on the stored documents that meet this SQL condition, and train on the rest.
            group_by: A metadata key. Documents that have the same value for it stay in one fold.
            repeats: How many times to repeat the cross-validation, each time with the next seed.
            by: A metadata key, or several. The metrics are also stored for each value of the key.
            name: A name by which other methods can refer to the run.
            predictions: Another tool's answers for `documents`, to evaluate instead of a model's.
            options: How to read `documents`, such as which columns hold the text and the labels.

        Example:
            >>> run = store.evaluate("examples/support/test.jsonl")
            >>> run.documents, run.accuracy > 0.8
            (60, True)
            >>> store.evaluate(model="weighted", folds=3).documents
            240
        """
        setup = Setup(
            self._test_set(documents, options),
            folds,
            seed,
            [fraction],
            where,
            test_where,
            group_by,
            repeats,
            Slicer(_several(by)),
            replay,
        )
        given = None if predictions is None else Input(predictions, None, held_out_file.ANSWERS)
        return evaluate(self._database, self._predictors, self._workers, setup, model, name, given)

    @_pointing_to_read_options
    def sweep(
        self,
        grid: str | Sequence[str],
        documents: Documents | None = None,
        *,
        folds: int | None = None,
        replay: int | None = None,
        seed: int = 0,
        fractions: Sequence[float] = (1.0,),
        where: str | None = None,
        test_where: str | None = None,
        group_by: str | None = None,
        repeats: int = 1,
        by: str | Sequence[str] = (),
        name: str | None = None,
        options: ReadOptions | None = None,
    ) -> results.Experiment:
        """Evaluate every model in a grid, and store the runs as one experiment.

        If a sweep is interrupted, the same call resumes it.

        Args:
            grid: A spec with choices and ranges, such as `profile:n=3..6,measure=keselj|cosine`, or several
                such specs.
            documents: A labelled test set. Without one, the stored documents are cross-validated, or replayed
                if the store has a time column.
            folds: The number of cross-validation folds, by default 5. If it is given, every document is
                tested, even those that the inbox picked for being hard.
            replay: In order of time, answer this many documents from the earlier ones, learn them in memory,
                and go on. Without a test set, the later half of the stored documents is replayed.
            seed: The random seed that assigns the folds, and chooses the documents of each fraction.
            fractions: Train each model on each of these shares of the stored documents.
            where: Use only the documents that meet this SQL condition on the view `documents`.
            test_where: Test on the stored documents that meet this SQL condition, and train on the rest.
            group_by: A metadata key. Documents that have the same value for it stay in one fold.
            repeats: How many times to repeat the cross-validation, each time with the next seed.
            by: A metadata key, or several. The metrics are also stored for each value of the key.
            name: A name by which other methods can refer to the experiment.
            options: How to read `documents`, such as which columns hold the text and the labels.

        Example:
            >>> experiment = store.sweep("profile:n=3..4", "examples/support/test.jsonl")
            >>> [run.model for run in experiment.runs]
            ['profile:n=3', 'profile:n=4']
        """
        setup = Setup(
            self._test_set(documents, options),
            folds,
            seed,
            [*dict.fromkeys(map(float, fractions))],
            where,
            test_where,
            group_by,
            repeats,
            Slicer(_several(by)),
            replay,
        )
        grid = grid if isinstance(grid, str) else "|".join(f"({one})" for one in grid)
        return sweep.sweep(self._database, self._workers, grid, setup, name)

    def tune(self, seconds: float = 60, *, seed: int = 0) -> results.Tuning:
        """Search for a better model by cross-validation, and make it the default if it is clearly better.

        Args:
            seconds: How long to search. A fold that has started is always finished.
            seed: The random seed that assigns the folds.

        Example:
            >>> tuning = store.tune(seconds=1)
            >>> tuning.previous
            'stacked'
        """
        return tuning.tune(self._database, self._predictors, self._workers, seconds, seed)

    def runs(
        self, *, classifier: str | None = None, experiment: int | str | None = None, name: str | None = None
    ) -> Results[results.Run]:
        """List the stored runs, oldest first.

        Args:
            classifier: List only the runs of this classifier, such as "profile".
            experiment: List only the runs of the experiment with this number or name.
            name: List only the runs whose name contains this string.

        Example:
            >>> _ = store.evaluate("examples/support/test.jsonl", name="baseline")
            >>> [(run.id, run.name) for run in store.runs()]
            [(1, 'baseline')]
        """
        with self._database.reading() as transaction:
            number = None if experiment is None else runs.experiment(transaction, experiment).id
            found = runs.listed(transaction, classifier=classifier, experiment=number)
        return Results(run for run in found if (name or "") in (run.name or ""))

    def experiment(self, which: int | str | None = None) -> results.Experiment:
        """Return a stored sweep or tuning, with its runs.

        Args:
            which: The experiment's number or name, by default the latest.

        Example:
            >>> _ = store.sweep("profile:n=3..4", "examples/support/test.jsonl", name="lengths")
            >>> len(store.experiment("lengths").runs)
            2
        """
        return self._read(runs.experiment, which)

    def name_run(self, run: int | str, name: str | None) -> results.Run:
        """Set or clear the name of a stored run, and return the run.

        Args:
            run: The run's number or its current name.
            name: A name that no other run has, or None to clear the name.

        Example:
            >>> run = store.evaluate("examples/support/test.jsonl")
            >>> store.name_run(run.id, "baseline").name
            'baseline'
        """
        with self._database.writing() as transaction:
            return runs.rename(transaction, runs.find(transaction, run), name)

    def delete_runs(self, which: int | str | Iterable[int | str]) -> Results[results.Run]:
        """Delete stored runs, and return them.

        Args:
            which: A run's number or name, or several.

        Example:
            >>> run = store.evaluate("examples/support/test.jsonl")
            >>> _ = store.delete_runs(run.id)
            >>> store.runs()
            []
        """
        with self._database.writing() as transaction:
            return Results(runs.delete(transaction, _several(which)))

    def report(
        self,
        run: int | str | None = None,
        *,
        texts: Documents | None = None,
        options: ReadOptions | None = None,
    ) -> results.Report:
        """Analyse a stored run by category, confusion, length and confidence, without classifying again.

        Args:
            run: The run's number or name, by default the latest.
            texts: The run's test set. Runs store no text, so this supplies the excerpts of the mistakes.
            options: How to read `texts`.

        Example:
            >>> _ = store.evaluate("examples/support/test.jsonl")
            >>> {row.category: row.recall for row in store.report().categories}["privacy"]
            0.0
        """
        return self._read(analysis.report, run, () if texts is None else self._input(texts, options, TEXTS))

    def confused(
        self, expected: str, predicted: str | None, *, run: int | str | None = None
    ) -> Results[results.ConfusedText]:
        """List all the test documents of one of a run's confused pairs, the most confident mistake first.

        Args:
            expected: The label that they had, as the run's report names it.
            predicted: The label that they were given instead, or None for those that were given no other.
            run: The run's number or name, by default the latest.

        Example:
            >>> _ = store.evaluate(folds=2)
            >>> pair = store.report().confusions[0]
            >>> len(store.confused(pair.expected, pair.predicted)) == pair.documents
            True
        """
        return Results(self._read(confusions.texts, run, expected, predicted))

    def live_report(self, *, model: str | None = None, weeks: int = 26) -> results.LiveReport:
        """Compare the saved answers with the labels that their texts were given later, week by week.

        Args:
            model: Use only the answers of this kept model or spec. By default, every model's are used.
            weeks: How many of the most recent weeks to report.

        Example:
            >>> _ = store.classify([{"id": "q1", "text": "I was charged twice"}], save=True)
            >>> _ = store.train([{"id": "q1", "text": "I was charged twice", "label": "billing"}])
            >>> store.live_report().weeks[-1].accuracy
            1.0
        """
        with self._database.reading() as transaction:
            spec = model and self._predictors.model(transaction, model).spec
            return live.live_report(transaction, spec, weeks)

    def compare(self, a: int | str, b: int | str) -> results.RunComparison:
        """Compare two runs on the same test documents, with intervals and p-values for the differences.

        Args:
            a: The number or name of the first run.
            b: The number or name of the second run. Each difference is `b` minus `a`.

        Example:
            >>> _ = store.evaluate("examples/support/test.jsonl", name="default")
            >>> _ = store.evaluate("examples/support/test.jsonl", model="profile:n=1", name="letters")
            >>> change = store.compare("letters", "default").figures[0]
            >>> change.metric, change.difference > 0, change.significant
            ('accuracy', True, True)
        """
        with self._database.reading() as transaction:
            return comparison.compare(transaction, runs.find(transaction, a), runs.find(transaction, b))

    def compare_experiment(
        self,
        experiment: int | str | None = None,
        baseline: int | str | None = None,
        *,
        metric: str = "micro_f1",
    ) -> results.BaselineComparison:
        """Compare each run of an experiment with a baseline, correcting the p-values by Holm's method.

        Args:
            experiment: The experiment's number or name, by default the latest.
            baseline: The number or name of any run on the same test documents. By default, it is the
                experiment's first run.
            metric: The metric to compare, which is "accuracy", "micro_f1" or "macro_f1".

        Example:
            >>> _ = store.sweep("profile:n=3..5", "examples/support/test.jsonl")
            >>> [rival.model for rival in store.compare_experiment().rivals]
            ['profile:n=4', 'profile:n=5']
        """
        return self._read(comparison.against_baseline, experiment, baseline, metric)

    # Research

    def distances(
        self, *, model: str | None = None, documents: bool = False, where: str | None = None
    ) -> results.Distances:
        """Return the distance between the n-gram profiles of every pair of categories or documents.

        Args:
            model: A `profile` spec, or the name of a kept one. By default, the distance is the cosine
                distance between character trigrams.
            documents: Compare the documents instead of the categories.
            where: Use only the documents that meet this SQL condition on the view `documents`.

        Example:
            >>> store.distances().values.shape
            (6, 6)
        """
        with cache.reading(self._database) as fits:
            chosen = self._predictors.model(fits.transaction, model or distances.DEFAULT_MODEL)
            return distances.distances(fits, chosen, of_documents=documents, where=where)

    def similar(
        self,
        text: str | None = None,
        *,
        document: str | int | None = None,
        model: str | None = None,
        encoder: bool = False,
        unit: str | None = None,
        n: int | None = None,
        top: int = 10,
    ) -> Results[results.Similar]:
        """List the stored documents that are most similar to a text.

        By default, they are ranked by the text's likelihood under a smoothed n-gram model of each document.

        Args:
            text: A query, an excerpt or a whole text.
            document: The id of a document or an inbox text to search for, instead of `text`. It is left out
                of the results.
            model: Rank by this model's encoder instead, or by its measure if it is a `profile` spec.
            encoder: Rank by the encoder that the store keeps instead.
            unit: The unit of the n-grams, by default characters.
            n: The length of the n-grams. By default it is 5, or 2 for a text in Chinese or Japanese.
            top: How many documents to return.

        Example:
            >>> store.similar("split the payment into instalments", top=1)[0].id
            't003'
        """
        query = None if text is None else clean_text(text), None if document is None else name_of(document)
        with cache.reading(self._database) as fits:
            chosen = self._predictors.model(fits.transaction, model) if model else None
            return Results(
                finding.nearest(fits, *query, model=chosen, encoder=encoder, unit=unit, n=n, top=top)
            )

    def concordance(
        self, ngram: str, *, category: str | None = None, unit: str | None = None, top: int | None = None
    ) -> Results[results.Occurrence]:
        """List every occurrence of an n-gram with the text around it, in order of document id.

        Args:
            ngram: The n-gram, spelt as `profile` shows it or as it appears in a text.
            category: Search only the documents of this category.
            unit: The unit of the n-gram. By default, whole words are tried first, and then characters.
            top: Return at most this many occurrences.

        Example:
            >>> found = store.concordance("printer")[0]
            >>> found.document, found.match, found.after
            ('t001', 'printer', '.')
        """
        return Results(
            self._read(finding.occurrences, clean_text(ngram), unit, category, top and max(top, 0))
        )

    def matrix(
        self,
        *,
        unit: str = "word",
        n: int = 1,
        top: int = 100,
        values: str = "count",
        where: str | None = None,
    ) -> results.Matrix:
        """Return a document-term matrix of the corpus's most frequent n-grams.

        Args:
            unit: The unit of the n-grams. It can have options, as in `word:casing=turkish`.
            n: The length of the n-grams.
            top: How many n-grams to include, one in each column.
            values: What a cell holds. "count" is the number of occurrences, "frequency" is their share of the
                document's n-grams, and "z" is the z-score of that share.
            where: Use only the documents that meet this SQL condition on the view `documents`.

        Example:
            >>> store.matrix(unit="char", n=3, top=50).values.shape
            (240, 50)
        """
        return self._read(matrix, scheme_named(unit, n), top, values, where)

    def tokens(self, text: str, *, unit: str = "word", n: int = 1) -> list[str]:
        """Split a text into tokens or n-grams, spelt as they are in the profiles. This needs no store.

        Args:
            text: The text to split.
            unit: The unit to split it into. It can have options, as in `word:casing=turkish`.
            n: The length of the n-grams. With 1, the result is the tokens themselves.

        Example:
            >>> store.tokens("Where is my parcel?", n=2)
            ['where is', 'is my', 'my parcel', 'parcel ?']
        """
        texts, scheme = Texts([clean_text(text)]), scheme_named(unit, n)
        return texts.count(scheme).ngrams.spell(texts.occurrences(scheme))

    # Models

    def models(self) -> Results[results.KeptModel]:
        """List the kept models, which are those whose counts every update keeps current.

        Example:
            >>> [(model.name, model.default) for model in store.models()]
            [('stacked', True)]
        """
        return Results(self._read(models.listed))

    def add_model(self, spec: str, name: str | None = None) -> results.KeptModel:
        """Keep a model, so that every later update keeps its counts current.

        Only the n-gram schemes that the store does not have yet are counted.

        Args:
            spec: A classifier with its options, such as `profile:n=5,length=1000`.
            name: A name for the model, by default its spec.

        Example:
            >>> _ = store.add_model("profile:n=5", name="bytes")
            >>> store.classify("Where is my parcel?", model="bytes").model
            'profile:n=5'
        """
        return self._write(add_model, parse(spec, fetch=True), name)

    def use_model(self, model: str) -> results.KeptModel:
        """Make a model the store's default.

        Args:
            model: The name of a kept model, or a spec, which the store then keeps.

        Example:
            >>> _ = store.use_model("weighted")
            >>> store.classify("Where is my parcel?").model
            'weighted'
        """
        return self._write(use_model, model)

    def remove_model(self, model: str) -> list[str]:
        """Stop keeping a model, and return the n-gram schemes that were deleted since no model needs them.

        Args:
            model: The model's name or spec.

        Example:
            >>> _ = store.add_model("profile:n=5", name="bytes")
            >>> store.remove_model("bytes")
            ['byte 5']
        """
        with self._database.writing() as transaction:
            return remove_model(transaction, model)

    def prepare(self, model: str | None = None) -> results.Prepared:
        """Fit and calibrate a model now, and cache the results in the store, so the next answer is quick.

        Args:
            model: The name of a kept model, or a spec. By default, the store's default model is used.

        Example:
            >>> store.prepare().calibrated
            True
        """
        return self._predictors.prepare(model)

    def export_model(
        self, path: str | os.PathLike[str], *, model: str | None = None, min_documents: int = 2
    ) -> results.ExportedModel:
        """Write a model to one file that `ngstore.load` can read without a database.

        The file holds n-grams and the values of feature columns, but no text, id or other metadata.

        Args:
            path: Where to write the file. An existing file is replaced only once the new one is complete.
            model: The name of a kept model, or a spec. By default, the store's default model is used.
            min_documents: Leave out the n-grams that occur in fewer different texts than this. With 1, the
                file is an exact copy of the model, and a rare n-gram in it can reveal a name or a number.

        Example:
            >>> import ngstore
            >>> _ = store.export_model("support.ngmodel")
            >>> ngstore.load("support.ngmodel").classify("I was charged twice").label
            'billing'
        """
        with cache.reading(self._database) as fits:
            state, chosen = fits.transaction.state, self._predictors.model(fits.transaction, model)
            predictor = Predictor.fit(chosen, Snapshot(fits.transaction, fits), state.revision)
            return writing.write(
                predictor,
                path,
                mapping.unpacked(state.mapping),
                min_documents,
                self.file_mode(),
                state.policy,
            )

    def load_model(self, model: str | None = None) -> None:
        """Load a model into this process's memory now, so that no later call has to wait for that.

        Args:
            model: The name of a kept model, or a spec. By default, the store's default model is used.

        Example:
            >>> store.load_model()
            >>> store.classify("I was charged twice").label
            'billing'
        """
        with cache.reading(self._database) as fits:
            self._predictors.for_transaction(fits, model, bulk=True)

    def standby(self) -> Standby:
        """Return an object that holds the default model once it is next loaded, to answer in an outage.

        Its `classify` needs no database. It refuses unless the store was seen `within` so many seconds, by
        its `refresh` or by a call that used a model, because a text may have been erased since then.

        Example:
            >>> standby = store.standby()
            >>> store.load_model()
            >>> standby.classify(["I was charged twice"], within=60)[0].label
            'billing'
        """
        self._predictors.observer = self._standby
        return self._standby

    # Looking inside

    def status(self) -> results.Status:
        """Return the revision, and the numbers of documents, categories and inbox texts.

        Unlike `info`, this is quick, and it returns zeros if the store does not exist yet.

        Example:
            >>> store.status()
            Status(revision=1, documents=240, categories=6, inbox=0, erasure_pending=False)
        """
        try:
            return self._read(browse.status, erasure.is_pending(self._database))
        except NoStoreError:
            return results.Status()

    def document(self, document: str | int) -> results.StoredText:
        """Return one stored document, or one text in the inbox.

        Args:
            document: Its id.

        Example:
            >>> store.document("t003").text
            'Is it possible to split the payment into three instalments?'
        """
        return self._read(browse.document, name_of(document))

    def documents(
        self,
        search: str | None = None,
        *,
        category: str | None = None,
        metadata: Mapping[str, Any] | None = None,
        among: Literal["all", "labelled", "waiting"] | None = None,
        offset: int = 0,
        top: int = 50,
    ) -> results.Found:
        """Search the documents, and return one page of the matches, newest first.

        To change or erase all the matches, pass the result's `search` to `change_label` or `remove`.

        Args:
            search: Whole words and "quoted phrases" that must all occur in the text, or else a whole id. Case
                is ignored, and a `*` at either end of a word stands for any further letters.
            category: Return only the documents of this category.
            metadata: Return only the documents whose metadata has these keys with these values.
            among: Which texts to search. By default, a search by words or by metadata covers all, and any
                other only the labelled ones.
            offset: How many matches to skip.
            top: How many matches to return.

        Example:
            >>> found = store.documents("split instalments", category="billing")
            >>> found.total, found.documents[0].id
            (1, 't003')
        """
        among = among or ("all" if (search or "").strip() or metadata else "labelled")
        wanted = results.Search(search, category, metadata, among)
        return self._read(searching.found, wanted, max(offset, 0), max(top, 0))

    def metadata_counts(
        self, key: str | None = None, *, top: int | None = None
    ) -> Results[results.MetadataCount]:
        """List the metadata keys of the documents, inbox texts and saved answers, the commonest first.

        Args:
            key: List the values of this key instead.
            top: Return at most this many.

        Example:
            >>> _ = store.add_to_inbox([{"text": "Where is it?", "metadata": {"customer": "ann"}}])
            >>> store.metadata_counts("customer")
            [MetadataCount(name='ann', records=1)]
        """
        return Results(self._read(searching.metadata_counts, key, top and max(top, 0)))

    def info(self) -> results.Info:
        """Describe the corpus: its categories, text lengths, vocabularies and duplicates.

        Example:
            >>> info = store.info()
            >>> info.documents, info.default_model
            (240, 'stacked')
        """
        return self._read(inspect.info, self._database.name, erasure.is_pending(self._database))

    def categories(self) -> Results[results.Category]:
        """List the categories in order of name, each with its number of documents.

        Example:
            >>> store.categories()[0]
            Category(name='account', documents=40)
        """
        return Results(self._read(categories.listed))

    def category_tree(self) -> Results[results.CategoryNode]:
        """List the categories as a tree, with each parent before its children. Plain names have no parent.

        Example:
            >>> _ = store.rename_category("billing", "account/billing")
            >>> store.set_path_separator("/")
            >>> [(node.depth, node.name, node.total) for node in store.category_tree()[:2]]
            [(0, 'account', 80), (1, 'billing', 40)]
        """
        return Results(self._read(category_tree))

    def path_separator(self) -> str | None:
        """Return the string between the parts of a label, or None if the labels are not paths.

        Example:
            >>> print(store.path_separator())
            None
        """
        return self._read(lambda transaction: mapping.separator_of(transaction.state.mapping))

    def feature_columns(self) -> list[str]:
        """List the columns whose values are evidence for a label, in order of name.

        Example:
            >>> store.feature_columns()
            []
        """
        remembered = self._read(lambda transaction: mapping.unpacked(transaction.state.mapping))
        return sorted(remembered.feature_columns)

    def history(self) -> Results[results.Revision]:
        """List the revisions, oldest first.

        Example:
            >>> [(revision.id, revision.command, revision.added) for revision in store.history()]
            [(1, 'train', 240)]
        """
        return Results(self._read(revisions.listed))

    def changes(self, revisions: int | Iterable[int]) -> Results[results.RevisionChanges]:
        """Say what some revisions changed: which categories, which labels, and some of the texts.

        Args:
            revisions: The number of a revision, or several numbers.

        Example:
            >>> [changes] = store.changes(store.relabel({"t002": "account"}).revision)
            >>> changes.moves, changes.examples[0].id
            ([LabelMove(before=['billing'], after=['account'], texts=1)], 't002')
        """
        return Results(self._read(of_revisions, _several(revisions)))

    def document_history(self, document: str | int) -> Results[results.LabelChange]:
        """List every change to a document's labels, with its author, oldest first.

        Args:
            document: The document's id.

        Example:
            >>> _ = store.relabel({"t002": "account"}, author="ann")
            >>> changes = store.document_history("t002")
            >>> sorted((row.change, row.category) for row in changes if row.author == "ann")
            [('added', 'account'), ('removed', 'billing')]
        """
        return Results(self._read(history.of_document, name_of(document)))

    def profile(
        self, category: str, *, unit: str | None = None, n: int | None = None, top: int = 20
    ) -> Results[results.ProfileRow]:
        """List a category's most frequent n-grams, for each scheme that the store keeps.

        Args:
            category: The category's name.
            unit: List only the n-grams of this unit, such as "word" or "char".
            n: List only the n-grams of this length.
            top: How many n-grams to list for each scheme.

        Example:
            >>> [row.ngram for row in store.profile("billing", unit="word", n=1, top=2)]
            ['.', 'the']
        """
        return Results(self._read(inspect.category_profile, category, unit, n, top))

    def document_profile(
        self, document: str, *, unit: str | None = None, n: int | None = None, top: int = 20
    ) -> Results[results.ProfileRow]:
        """List a document's most frequent n-grams, for each scheme that the store keeps.

        Args:
            document: The document's id.
            unit: List only the n-grams of this unit, such as "word" or "char".
            n: List only the n-grams of this length.
            top: How many n-grams to list for each scheme.

        Example:
            >>> [(row.ngram, row.count) for row in store.document_profile("t001", unit="word", n=1, top=2)]
            [('a', 2), ('i', 2)]
        """
        return Results(self._read(inspect.document_profile, document, unit, n, top))

    def distinctive(
        self, category: str, *, unit: str | None = None, n: int | None = None, top: int = 20
    ) -> Results[results.Distinctive]:
        """List the n-grams that best tell a category from the others, by log-likelihood ratio.

        Args:
            category: The category's name.
            unit: List only the n-grams of this unit, such as "word" or "char".
            n: List only the n-grams of this length.
            top: How many n-grams to list for each scheme.

        Example:
            >>> store.distinctive("shipping", unit="word", n=1)[0].ngram
            'delivery'
        """
        return Results(self._read(distinctive, category, unit, n, top))

    def duplicates(
        self, *, near: bool = False, similarity: float | None = None
    ) -> Results[results.Duplicate]:
        """List the documents that have the same text, in groups. Groups whose labels conflict come first.

        Args:
            near: Also group texts that are almost the same.
            similarity: The share of their character 5-grams that such texts must have in common, by default
                0.7. Giving it implies `near`.

        Example:
            >>> _ = store.train([{"id": "copy", "text": store.document("t003").text, "label": "account"}])
            >>> sorted((row.id, row.conflict) for row in store.duplicates())
            [('copy', True), ('t003', True)]
        """
        return Results(self._read(duplicates, NEAR if near and similarity is None else similarity))

    def sql(self, query: str, parameters: Parameters = ()) -> results.Rows:
        """Run a read-only SQL query on the store's views, and return the rows as dictionaries.

        Args:
            query: One SQL statement.
            parameters: A mapping for the query's `:name` placeholders, or a list for its `?` placeholders.

        Example:
            >>> store.sql("SELECT documents FROM categories WHERE name = ?", ["billing"])
            [{'documents': 40}]
        """
        return self._read(lambda transaction: transaction.query(query, parameters))

    # Upkeep

    def preview(self, path: str | os.PathLike[str], *, options: ReadOptions | None = None) -> results.Preview:
        """Return a file's sheets, its first rows and a guess at each column's role. Nothing is stored.

        Args:
            path: The file, in any format that `train` reads.
            options: What is known already, such as the sheet or the header row.

        Example:
            >>> [(column.name, column.role) for column in store.preview("examples/support/new.csv").columns]
            [('id', 'id'), ('text', 'text'), ('label', 'label')]
        """
        from ngstore.readers.preview import preview  # A program that reads no file starts sooner.

        return preview(path, options or ReadOptions(), self._mapping() or results.ColumnMapping())

    def download(self, *, model: str | None = None) -> results.Download:
        """Return every record as a row of its own columns, with its labels or else the model's answer.

        The columns of a table that was read with `keep_all` come back in their order. To save the result, use
        `ngstore.report.spreadsheets.write_download`.

        Args:
            model: A kept model's name, or a spec. By default, it is the store's default model.

        Example:
            >>> _ = store.add_to_inbox([{"id": "new", "text": "I was charged twice this month"}])
            >>> table = store.download()
            >>> last = dict(zip(table.columns, table.rows[-1]))
            >>> last["id"], last["label"], last["predicted_label"]
            ('new', None, 'billing')
        """
        records = self._read(download.Records.read)
        return download.with_answers(records, lambda waiting: self.classify(waiting, model=model))

    def export(self, *, where: str | None = None) -> Iterator[dict[str, Any]]:
        """Yield the documents and inbox texts as rows, from which `train` can rebuild an equal store.

        The rows also carry the corrections, the renames and the kept models.

        Args:
            where: Export only the documents and inbox texts that meet this SQL condition on the view
                `documents`.

        Example:
            >>> [(row["id"], row["labels"]) for row in store.export(where="id = 't002'")]
            [('t002', ['billing'])]
        """
        with self._database.reading() as transaction:
            yield from export.export(transaction, where)

    def check(self, *, repair: bool = False) -> Results[results.Difference]:
        """Recount everything from the stored texts, and return the differences. A sound store has none.

        Args:
            repair: If anything differs, rebuild it from the stored texts.

        Example:
            >>> store.check()
            []
        """
        return Results(self._editor(None).run(mend) if repair else self._read(check.differences))

    def copy(self, target: Location, *, schema: str | None = None) -> None:
        """Copy the whole store, with its history and runs, to another SQLite file or Postgres schema.

        Args:
            target: A path, a URL or an SQLAlchemy engine, where there is no store yet.
            schema: The Postgres schema to copy into, instead of the one in the URL.

        Example:
            >>> from ngstore import Store
            >>> store.copy("backup.db")
            >>> with Store("backup.db") as backup:
            ...     backup.status().documents
            240
        """
        with closing(locate(target, self._database.wait, schema)) as database:
            copy.copy(self._database, database)

    def compact(self) -> int:
        """Rewrite the store to clear free space and all traces of erased text. Return its size in bytes.

        Example:
            >>> _ = store.remove("t001", compact=False)
            >>> size = store.compact()
            >>> store.status().erasure_pending
            False
        """
        erasure.compact(self._database)
        return self._read(lambda transaction: transaction.size())

    def upgrade(self) -> tuple[str, str]:
        """Migrate the store to this release's format, and return its format before and after.

        The migration is one transaction, so a failure leaves the store as it was.

        Example:
            >>> before, after = store.upgrade()
            >>> before == after  # this store was up to date already
            True
        """
        return upgrade(self._database, self._workers)

    def file_mode(self) -> int:
        """Return the widest permissions that a new file with this store's texts should have.

        They are those of the SQLite file, or 0o600 for a store in Postgres.

        Example:
            >>> import os
            >>> os.chmod("ngstore.db", 0o640)
            >>> oct(store.file_mode())
            '0o640'
        """
        return self._database.file_mode()

    def _classification(
        self,
        model: str | None,
        top: int,
        min_confidence: MinConfidence,
        only: str | Iterable[str],
        *,
        save: bool,
        inbox: bool,
        source: str | None,
        yes: Yes,
    ) -> Classification:
        return Classification(
            self._predictors,
            model,
            self._workers,
            top,
            min_confidence,
            _several(only),
            save=partial(answers.save, self._database) if save else None,
            keep=partial(keep_unanswered, self._editor(None, yes=yes)) if inbox else None,
            source=_source(source) if source else None,
        )

    def _headers(self, ids: Iterable[str]) -> Mapping[str, stored.DocumentHeader]:
        """Look up the stored documents that have these ids, without their texts."""
        return self._read(stored.headers, ids)

    def _mapping(self) -> results.ColumnMapping | None:
        """Return the column options that the store remembers, or None if there is no store yet."""
        try:
            return self._read(lambda transaction: mapping.unpacked(transaction.state.mapping))
        except NoStoreError:
            return None

    def _input(self, given: Documents, options: ReadOptions | None, needs: Needs) -> Input:
        return Input(given, options, needs, self._mapping())

    def _test_set(self, given: Documents | None, options: ReadOptions | None) -> Input | None:
        return None if given is None else self._input(given, options, TEST_SET)

    def _editor(self, author: str | None, **settings: Any) -> Editor:
        """Return an editor, which applies a change to the documents as one revision."""
        return Editor(self._database, self._workers, author or self._author, **settings)

    def _read(
        self, function: Callable[Concatenate[Transaction, P], T], *args: P.args, **named: P.kwargs
    ) -> T:
        """Call a function in a read transaction, which is passed as its first argument."""
        with self._database.reading() as transaction:
            return function(transaction, *args, **named)

    def _write(
        self, function: Callable[Concatenate[Transaction, Workers, P], T], *args: P.args, **named: P.kwargs
    ) -> T:
        """Call a function in a write transaction. Its first arguments are that and the workers."""
        with self._database.writing() as transaction:
            return function(transaction, self._workers, *args, **named)


def _source(name: str | None) -> str | None:
    """Normalise the name of a source. Refuse one that contains a password, since the store records it."""
    if name and hide_password(name) != name:
        message = Message("{option.source} is a name that the store keeps, and this one holds a password")
        raise InputError(message, parameter="source")
    return clean_id(name or "") or None


def _selection(given: Any) -> "results.Search | list[str]":
    """Return a search as it is, or else the given ids as a list."""
    return given if isinstance(given, results.Search) else list(map(name_of, _several(given)))


def _several(given: Any) -> list[Any]:
    """Return the items of an iterable as a list, or wrap a string or any other single value in one."""
    return list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]
