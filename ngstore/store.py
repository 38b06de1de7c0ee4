"""`Store`. Each method opens a transaction and calls a function of the layers below."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from functools import partial
from typing import Any, Concatenate, Literal, ParamSpec, Self, TypeVar, overload

from ngstore import results
from ngstore.api import Texts
from ngstore.core.documents import Document, clean_id, clean_text
from ngstore.errors import InputError, NoStoreError
from ngstore.evaluation import analysis, comparison, held_out_file, live, sweep, tuning
from ngstore.evaluation.evaluate import evaluate
from ngstore.evaluation.setup import Setup
from ngstore.evaluation.slices import Slicer
from ngstore.models.function_plugins import scheme_named
from ngstore.models.parsing import parse
from ngstore.prediction import usefulness
from ngstore.prediction.audit import audit
from ngstore.prediction.distinctive import distinctive
from ngstore.prediction.explanation import explain
from ngstore.prediction.model_files import writing
from ngstore.prediction.predictor import Predictor
from ngstore.prediction.serving.classify import Classification, are_plain
from ngstore.prediction.serving.predictors import Predictors
from ngstore.readers import mapping
from ngstore.readers.inputs import Documents, Input, Item, read_ids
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
from ngstore.research.matrix import matrix
from ngstore.runtime.urls import hide_password
from ngstore.runtime.workers import Workers
from ngstore.storage.admin import browse, check, copy, erasure, inspect
from ngstore.storage.admin.duplicates import NEAR, duplicates
from ngstore.storage.backends.base import DEFAULT_WAIT, Transaction
from ngstore.storage.backends.location import Location, locate
from ngstore.storage.backends.parameters import Parameters
from ngstore.storage.snapshot import Snapshot
from ngstore.storage.tables import cache, categories, models, revisions, runs
from ngstore.storage.tables import documents as stored
from ngstore.updates import answers, corrections, export, history
from ngstore.updates import categories as category_updates
from ngstore.updates.categories import Meaning
from ngstore.updates.edit import Editor, Yes
from ngstore.updates.models import add_model, remove_model, use_model
from ngstore.updates.repair import mend, upgrade
from ngstore.updates.review import Decisions
from ngstore.updates.train import Import, keep_unanswered
from ngstore.updates.undo import undo

P = ParamSpec("P")
T = TypeVar("T")


class Store:
    """One labelling task in SQLite or Postgres. Everything that the command line does is a method here.

    It is safe to share between threads. Nothing is opened until a method needs it.

    Args:
        db: A path, a URL or an SQLAlchemy engine. By default `$NGSTORE_DB`, else ngstore.db.
        schema: The Postgres schema, in place of the one in the URL.
        wait: How many seconds a writer waits for its turn.
        jobs: How many processes share a large piece of work.
        scheduler: The address of a Dask scheduler, whose workers are used instead.
        author: Who is recorded as having made a revision, unless a method names someone.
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

    def close(self) -> None:
        """Close the connections, unless they are those of an engine that was given."""
        self._database.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"Store({self._database.name!r})"

    # Changing the documents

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
        revision: int | None = None,
        yes: Yes = False,
        author: str | None = None,
        compact: bool = True,
        document_profile_length: int | Literal["all"] | None = None,
        options: ReadOptions | None = None,
    ) -> results.TrainingSummary:
        """Add or update documents by id, as one revision. The first call makes the store.

        Args:
            documents: Paths or a database's URL; or the documents themselves, also as a table or a cursor.
            model: The spec of a model to keep, or several. The first one ever kept is the default.
            source: A name to record for this input, in place of its path.
            sync: Also erase the documents, inbox texts and saved answers of the same source that the input
                lacks.
            inbox: Put the rows that have no label in the inbox.
            dry_run: Work out the summary, and write nothing.
            override: Let the input win over earlier relabels, renames and merges.
            restore_removed: Let it bring back removed documents and categories.
            keep_redacted: Keep a stored document whose row arrives with an empty text.
            revision: The one that you last saw. If any of these documents has changed since, that raises
                `ConflictError`.
            yes: Go on with a change that looks like a mistake, which otherwise raises `ConfirmationError`.
                Give True, that error's `confirmation`, or a function that is shown the doubt and decides.
            author: Who is recorded as having made the revision. By default the login name.
            compact: Whether to rewrite the store after erasing a text. If not, `compact` does it later.
            document_profile_length: How many n-grams each document's profile holds from now on.
            options: How to read the input.
        """
        needs = PART_LABELLED if inbox else SYNCED if sync else LABELLED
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
        ).train(self._editor(author, yes=yes, compact=compact, dry_run=dry_run, seen=revision))

    def remove(
        self,
        ids: str | int | Iterable[str | int] = (),
        *,
        where: str | None = None,
        missing_ok: bool = False,
        revision: int | None = None,
        dry_run: bool = False,
        yes: Yes = False,
        author: str | None = None,
        compact: bool = True,
    ) -> results.Removal:
        """Erase documents, inbox texts and their saved predictions. They stay out of later inputs.

        Args:
            ids: One id, or several.
            where: Instead of `ids`, an SQL condition on the columns of the view `documents`.
            missing_ok: Accept ids that the store does not know, and keep those out of later imports too.
            revision, dry_run, yes, author, compact: As for `train`.
        """
        wanted = list(map(name_of, _several(ids)))
        editor = self._editor(author, yes=yes, compact=compact, dry_run=dry_run, seen=revision)
        if where is None:
            return editor.run(corrections.remove, wanted, None, missing_ok=missing_ok)
        if wanted:
            raise InputError("give ids or `where`, not both", parameter="where")
        return editor.run(corrections.remove_where, corrections.Condition(where))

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
        """`remove` the ids in a file.

        Args:
            path: A table with a column of ids, or a text file with one id on each line.
            options: How to read it.
            missing_ok, dry_run, author, compact: As for `remove`.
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
    ) -> results.Relabelling:
        """Replace documents' labels, or confirm them. They stay until the input's own labels change.

        Args:
            labels: For the id of each document or inbox text, its label or all of its labels. With `where`,
                just the label or labels.
            where: As for `remove`. It selects only documents.
            replacing: With `where`, take only this category's documents, and leave them their other labels.
            revision, dry_run, yes, author: As for `train`.
        """
        editor = self._editor(author, yes=yes, dry_run=dry_run, seen=revision)
        if where is not None and not hasattr(labels, "items"):
            return editor.run(
                corrections.relabel_where, corrections.Condition(where), labels_of(labels), replacing
            )
        if where is not None or replacing or not hasattr(labels, "items"):
            raise InputError("give labels by id, or else labels and `where`", parameter="labels")
        return editor.run(
            corrections.relabel, Decisions({name_of(key): labels_of(new) for key, new in labels.items()})
        )

    def relabel_from(
        self,
        sheet: Documents,
        options: ReadOptions | None = None,
        *,
        dry_run: bool = False,
        yes: Yes = False,
        author: str | None = None,
    ) -> results.Relabelling:
        """`relabel` from a table, such as a reviewed `audit`. Rows with no label are passed over.

        Args:
            sheet: A path or rows, with a column of ids and one of labels.
            options: How to read it.
            dry_run, yes, author: As for `train`.
        """
        # A sheet has columns of its own, but its labels are written as the store's inputs write them.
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
        yes: Yes = False,
        author: str | None = None,
    ) -> results.Update:
        """Rename a category. An input's old label leads to the new name from now on.

        Args:
            name: The category. Where labels are paths, it may be a parent, whose children move with it.
            new_name: A name that no other category has now.
            inputs_mean: If another category has had that name, whether an input that uses it means that
                "old" category or this "new" one.
            yes, author: As for `train`. Without `inputs_mean`, a yes keeps the old meaning.
        """
        return self._editor(author, yes=yes).run(
            category_updates.rename, name, one_label(new_name), inputs_mean
        )

    def merge_categories(
        self,
        names: str | Iterable[str],
        into: str | None = None,
        *,
        inputs_mean: Meaning | None = None,
        yes: Yes = False,
        author: str | None = None,
    ) -> results.Update:
        """Make one category of several.

        Args:
            names: The categories.
            into: An existing category or a new name. Without it, the last of `names` takes in the others.
            inputs_mean, yes, author: As for `rename_category`.
        """
        target = None if into is None else one_label(into)
        return self._editor(author, yes=yes).run(category_updates.merge, _several(names), target, inputs_mean)

    def remove_category(
        self, name: str, *, yes: Yes = False, author: str | None = None, compact: bool = True
    ) -> results.Update:
        """Take a label from its documents, and erase those that have no other.

        Args:
            name: The category.
            yes, author, compact: As for `train`. It always asks before it erases a document.
        """
        return self._editor(author, yes=yes, compact=compact).run(category_updates.remove, name)

    def set_path_separator(self, separator: str | None) -> None:
        """Say that the labels are paths, such as card/lost. An unsure answer can then be a parent.

        Args:
            separator: What stands between their parts. None makes them plain names again.
        """
        self._editor(None).run(category_updates.set_separator, separator)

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
        """Keep texts that wait for a label, by id. The first call makes the store.

        Args:
            documents, source, dry_run, yes, author, compact, options: As for `train`. Any labels are ignored.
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
    ) -> results.Undone:
        """Reverse a revision, as a new one. The texts that it replaced or removed do not come back.

        Args:
            revision: Its number. By default the latest.
            dry_run, yes, author, compact: As for `train`. It always asks before it erases a text.
        """
        return self._editor(author, yes=yes, compact=compact, dry_run=dry_run).run(undo, revision)

    # Answers

    @overload
    def classify(  # type: ignore[overload-overlap]
        self,
        texts: str | Document,
        *,
        model: str | None = ...,
        top: int = ...,
        min_confidence: float | None = ...,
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
        min_confidence: float | None = ...,
        save: bool = ...,
        inbox: bool = ...,
        source: str | None = ...,
        yes: Yes = ...,
        options: ReadOptions | None = ...,
    ) -> list[results.Prediction]: ...

    def classify(
        self,
        texts: str | Document | Iterable[str | Item],
        *,
        model: str | None = None,
        top: int = 3,
        min_confidence: float | None = None,
        save: bool = False,
        inbox: bool = False,
        source: str | None = None,
        yes: Yes = False,
        options: ReadOptions | None = None,
    ) -> results.Prediction | list[results.Prediction]:
        """One answer for one text, or a list for several, all from one revision.

        Args:
            texts: Texts or documents. A string is a text here, never a path.
            model: A kept model's name, or a spec. By default the store's default model.
            top: How many of the best categories to list with their scores.
            min_confidence: Give no label whose confidence is below this.
            save: Also put the answers in the `predictions` view.
            inbox: Put the texts that get no label in the inbox.
            source: The name to record for what is saved or kept, so that a sync of that source can erase it.
            yes: With `inbox`, as for `train`.
            options: Which columns to read, if `texts` are rows.
        """
        call = self._classification(
            model, top, min_confidence, save=save, inbox=inbox, source=source, yes=yes
        )
        if options is None and are_plain(texts):
            return call.of_plain_texts(texts)
        # A `Document` has no columns, so the store need not be asked for its mapping.
        items = texts if isinstance(texts, list | tuple) else [texts]
        has_rows = not all(isinstance(item, str | Document) for item in items)
        needs = TEXTS_TO_SAVE if save or inbox else TEXTS
        given = Input(texts, options, needs, self._mapping() if has_rows else None, paths=False)
        found = [answer for _, answer in call.answers(given)]
        return found[0] if isinstance(texts, str | Document) else found

    def classify_files(
        self,
        paths: Documents,
        *,
        model: str | None = None,
        top: int = 3,
        min_confidence: float | None = None,
        save: bool = False,
        inbox: bool = False,
        source: str | None = None,
        yes: Yes = False,
        least_confident: int | None = None,
        options: ReadOptions | None = None,
    ) -> Iterator[tuple[Document, results.Prediction]]:
        """Each row with its answer, streamed in order. From a pipe, each line is answered as it arrives.

        Args:
            paths: Paths, or the documents themselves.
            model, top, min_confidence, save, inbox, source, yes: As for `classify`.
            least_confident: Yield only this many rows, those that are most worth labelling.
            options: How to read the input.
        """
        call = self._classification(
            model, top, min_confidence, save=save, inbox=inbox, source=source, yes=yes
        )
        given = self._input(paths, options, TEXTS_TO_SAVE if save or inbox else TEXTS)
        yield from call.of_files(given, least_confident)

    def explain(self, text: str, *, model: str | None = None) -> results.Explanation:
        """The n-grams that count for the best label and against the runner-up.

        Args:
            text: The text to explain.
            model: As for `classify`.
        """
        with self._predictors.ready(model) as predictor:
            return explain(predictor, clean_text(text))

    def inbox(
        self,
        *,
        model: str | None = None,
        top: int | None = None,
        sample: int | None = None,
        skip: Iterable[str] = (),
        categories: Mapping[str, str] | Iterable[str] = (),
    ) -> list[results.Waiting]:
        """The texts that wait for a label, with the one whose label would teach the most first.

        Args:
            model, top: As for `audit`.
            sample: Look at only this many, which are others at each revision.
            skip: Ids to leave out.
            categories: Suggest from these names, or names and descriptions, and not from the documents.
        """
        described = categories if isinstance(categories, Mapping) else dict.fromkeys(_several(categories), "")
        with cache.reading(self._database) as fits:
            return usefulness.listed(
                fits, self._predictors, model, top, sample, set(_several(skip)), described
            )

    def audit(
        self, *, model: str | None = None, top: int | None = None, where: str | None = None
    ) -> list[results.Suspect]:
        """Stored documents whose label is probably wrong, most suspect first.

        Args:
            model: As for `classify`.
            top: List only this many.
            where: List only the documents that meet this condition, as for `remove`.
        """
        with cache.reading(self._database) as fits:
            chosen = self._predictors.model(fits.transaction, model)
            return audit(
                fits.transaction, Predictor.fit(chosen, Snapshot(fits.transaction, fits)), top, where
            )

    # Experiments

    def evaluate(
        self,
        documents: Documents | None = None,
        *,
        model: str | None = None,
        folds: int | None = None,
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
        """Score a model, and store the run.

        Args:
            documents: A labelled test set. Without one, the stored documents are cross-validated.
            model: As for `classify`.
            folds: How many folds to cross-validate in. By default 5.
            seed: Decides the folds, and which documents a `fraction` takes.
            fraction: Train on this share of the stored documents.
            where: Use only the stored documents that meet this condition, as for `remove`.
            test_where: Test on those that meet this one, and train on the rest.
            group_by: A metadata key. Documents with the same value stay in one fold.
            repeats: How many times to cross-validate, each with the next seed.
            by: A metadata key, or several, for whose values figures are stored too.
            name: A name to find the run by.
            predictions: Another tool's answers for `documents`, to score instead of a model's.
            options: How to read `documents`.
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
        )
        given = None if predictions is None else Input(predictions, None, held_out_file.ANSWERS)
        return evaluate(self._database, self._predictors, self._workers, setup, model, name, given)

    def sweep(
        self,
        grid: str | Sequence[str],
        documents: Documents | None = None,
        *,
        folds: int | None = None,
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
        """A run for each point of a grid. After an interruption, the same call goes on where it stopped.

        Args:
            grid: A spec with choices and ranges, such as `profile:n=3..6,measure=keselj|cosine`; or several.
            documents, folds, seed, where, test_where, group_by, repeats, by, options: As for `evaluate`.
            fractions: Try each point on each of these shares of the training documents.
            name: A name to find the experiment by.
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
        )
        grid = grid if isinstance(grid, str) else "|".join(f"({one})" for one in grid)
        return sweep.sweep(self._database, self._workers, grid, setup, name)

    def tune(self, seconds: float = 60, *, seed: int = 0) -> results.Tuning:
        """Search by cross-validation, and make the winner the default if it is clearly better.

        Args:
            seconds: How long to search.
            seed: Decides the folds.
        """
        return tuning.tune(self._database, self._predictors, self._workers, seconds, seed)

    def runs(
        self, *, classifier: str | None = None, experiment: int | str | None = None, name: str | None = None
    ) -> list[results.Run]:
        """The stored runs, oldest first.

        Args:
            classifier: Only this classifier's.
            experiment: Only those of the experiment with this number or name.
            name: Only those whose name holds this.
        """
        with self._database.reading() as transaction:
            number = None if experiment is None else runs.experiment(transaction, experiment).id
            found = runs.listed(transaction, classifier=classifier, experiment=number)
        return [run for run in found if (name or "") in (run.name or "")]

    def experiment(self, which: int | str | None = None) -> results.Experiment:
        """A stored sweep or tuning.

        Args:
            which: Its number or name. By default the latest.
        """
        return self._read(runs.experiment, which)

    def name_run(self, run: int | str, name: str | None) -> results.Run:
        """Give a run a name.

        Args:
            run: Its number, or its present name.
            name: One that no other run has, or None for no name.
        """
        with self._database.writing() as transaction:
            return runs.rename(transaction, runs.find(transaction, run), name)

    def delete_runs(self, which: int | str | Iterable[int | str]) -> list[results.Run]:
        """Delete runs, and return them.

        Args:
            which: One run's number or name, or several.
        """
        with self._database.writing() as transaction:
            return runs.delete(transaction, _several(which))

    def report(
        self,
        run: int | str | None = None,
        *,
        texts: Documents | None = None,
        options: ReadOptions | None = None,
    ) -> results.Report:
        """Analyse a stored run. Nothing is classified again.

        Args:
            run: Its number or name. By default the latest.
            texts: Its test set, for excerpts of the mistakes.
            options: How to read `texts`.
        """
        return self._read(analysis.report, run, () if texts is None else self._input(texts, options, TEXTS))

    def live_report(self, *, model: str | None = None, weeks: int = 26) -> results.LiveReport:
        """Saved predictions by week, against the labels that came later.

        Args:
            model: Only the answers of this kept model or spec. By default every model's.
            weeks: How many of the last weeks.
        """
        with self._database.reading() as transaction:
            spec = model and self._predictors.model(transaction, model).spec
            return live.live_report(transaction, spec, weeks)

    def compare(self, a: int | str, b: int | str) -> results.RunComparison:
        """How one run differs from another on the same test documents.

        Args:
            a, b: The runs' numbers or names. A difference is `b` less `a`.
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
        """Each run of an experiment against one baseline, with p-values that Holm's method has corrected.

        Args:
            experiment: Its number or name. By default the latest.
            baseline: Any run on the same test documents. By default the experiment's first.
            metric: accuracy, micro_f1 or macro_f1.
        """
        return self._read(comparison.against_baseline, experiment, baseline, metric)

    # Research

    def distances(
        self, *, model: str | None = None, documents: bool = False, where: str | None = None
    ) -> results.Distances:
        """The distances between every two categories.

        Args:
            model: A `profile` spec, or a kept one's name. By default the cosine of character trigrams.
            documents: Between every two documents instead.
            where: Only the documents that meet this condition, as for `remove`.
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
    ) -> list[results.Similar]:
        """The stored documents that are nearest to a text, by a smoothed n-gram model of each.

        Args:
            text: An excerpt, a query or a whole text.
            document: Instead of `text`, the id of a document or an inbox text, which is not listed itself.
            model: Rank by this model's encoder, or by the measure of this `profile` spec, instead.
            encoder: Rank by the encoder that the store keeps, instead.
            unit, n: The n-grams. By default 5 characters, or 2 for a text in Chinese or Japanese.
            top: How many to return.
        """
        query = None if text is None else clean_text(text), None if document is None else name_of(document)
        with cache.reading(self._database) as fits:
            chosen = self._predictors.model(fits.transaction, model) if model else None
            return finding.nearest(fits, *query, model=chosen, encoder=encoder, unit=unit, n=n, top=top)

    def concordance(
        self, ngram: str, *, category: str | None = None, unit: str | None = None, top: int | None = None
    ) -> list[results.Occurrence]:
        """Each occurrence of an n-gram with the text around it, by the documents' ids.

        Args:
            ngram: As `profile` shows it, or as a text has it.
            category: Only in this one's documents.
            unit: What the n-gram is made of. By default words, or else characters.
            top: Only the first so many.
        """
        return self._read(finding.occurrences, clean_text(ngram), unit, category, top and max(top, 0))

    def matrix(
        self,
        *,
        unit: str = "word",
        n: int = 1,
        top: int = 100,
        values: str = "count",
        where: str | None = None,
    ) -> results.Matrix:
        """The documents by the corpus's most frequent n-grams, counted in the whole texts.

        Args:
            unit, n: The n-grams. A unit may have options, as in `word:casing=turkish`.
            top: How many.
            values: `count`; `frequency`, its share of the document's n-grams; or `z`, the z-score of that.
            where: Only the documents that meet this condition, as for `remove`.
        """
        return self._read(matrix, scheme_named(unit, n), top, values, where)

    def tokens(self, text: str, *, unit: str = "word", n: int = 1) -> list[str]:
        """What a unit makes of a text, in order and spelt as in the profiles. It needs no store.

        Args:
            text: Any text.
            unit, n: As for `matrix`. With an `n` above 1, it gives the n-grams.
        """
        texts, scheme = Texts([clean_text(text)]), scheme_named(unit, n)
        return texts.count(scheme).ngrams.spell(texts.occurrences(scheme))

    # Models

    def models(self) -> list[results.KeptModel]:
        """The models whose counts the store keeps up to date."""
        return self._read(models.listed)

    def add_model(self, spec: str, name: str | None = None) -> results.KeptModel:
        """Keep a model's counts up to date from now on. Only the schemes that are missing are counted.

        Args:
            spec: Such as `profile:n=5,length=1000`.
            name: What to call it. By default its spec.
        """
        return self._write(add_model, parse(spec, fetch=True), name)

    def use_model(self, model: str) -> results.KeptModel:
        """Make a model the default.

        Args:
            model: A kept model's name, or a spec, which is then kept.
        """
        return self._write(use_model, model)

    def remove_model(self, model: str) -> list[str]:
        """Stop keeping a model. Returns the schemes that were freed because no other model needs them.

        Args:
            model: Its name or its spec.
        """
        with self._database.writing() as transaction:
            return remove_model(transaction, model)

    def prepare(self, model: str | None = None) -> results.Prepared:
        """Fit and calibrate a model now and cache the results, so that the next answer need not.

        Args:
            model: As for `classify`.
        """
        return self._predictors.prepare(model)

    def export_model(
        self, path: str | os.PathLike[str], *, model: str | None = None, min_documents: int = 2
    ) -> results.ExportedModel:
        """Write a model as one file for `ngstore.load`. It holds n-grams, but no text, id or metadata.

        Args:
            path: The file. One that is there is replaced once the new one is whole.
            model: As for `classify`.
            min_documents: Leave out the n-grams that fewer different texts than this hold. 1 makes an exact
                copy, in which a rare n-gram can give away a name or a number.
        """
        with cache.reading(self._database) as fits:
            state, chosen = fits.transaction.state, self._predictors.model(fits.transaction, model)
            predictor = Predictor.fit(chosen, Snapshot(fits.transaction, fits), state.revision)
            return writing.write(
                predictor, path, mapping.unpacked(state.mapping), min_documents, self.file_mode()
            )

    def load_model(self, model: str | None = None) -> None:
        """Bring a model into this process's memory, as its second use at a revision would.

        Args:
            model: As for `classify`.
        """
        with cache.reading(self._database) as fits:
            self._predictors.for_transaction(fits, model, bulk=True)

    # Looking inside

    def status(self) -> results.Status:
        """The revision and the store's sizes. Unlike `info`, it is quick, and needs no store."""
        try:
            return self._read(browse.status, erasure.is_pending(self._database))
        except NoStoreError:
            return results.Status()

    def document(self, document: str | int) -> results.StoredText:
        """One document, or one text in the inbox.

        Args:
            document: Its id.
        """
        return self._read(browse.document, name_of(document))

    def documents(
        self,
        search: str | None = None,
        *,
        category: str | None = None,
        metadata: Mapping[str, Any] | None = None,
        offset: int = 0,
        top: int = 50,
    ) -> results.Found:
        """Find documents, the newest first. A search by words or metadata finds texts in the inbox too.

        Args:
            search: Words that must all be in the text or the id, in any case.
            category: Only this one's.
            metadata: The values that these keys must have.
            offset, top: How many to pass over, and how many to return.
        """
        return self._read(browse.search, search, category, metadata or {}, max(offset, 0), max(top, 0))

    def info(self) -> results.Info:
        """Describe the corpus: its categories, lengths, vocabularies and duplicates."""
        return self._read(inspect.info, self._database.name, erasure.is_pending(self._database))

    def categories(self) -> list[results.Category]:
        """The categories by name, with their numbers of documents."""
        return self._read(categories.listed)

    def path_separator(self) -> str | None:
        """What stands between the parts of a label, or None if the labels are plain names."""
        return self._read(lambda transaction: mapping.separator_of(transaction.state.mapping))

    def history(self) -> list[results.Revision]:
        """The revisions, oldest first."""
        return self._read(revisions.listed)

    def document_history(self, document: str | int) -> list[results.LabelChange]:
        """Who gave a document each label and who took it away, oldest first.

        Args:
            document: Its id.
        """
        return self._read(history.of_document, name_of(document))

    def profile(
        self, category: str, *, unit: str | None = None, n: int | None = None, top: int = 20
    ) -> list[results.ProfileRow]:
        """A category's most frequent n-grams.

        Args:
            category: Its name.
            unit, n: Only the kept schemes of this unit, or of this length.
            top: How many n-grams of each scheme.
        """
        return self._read(inspect.category_profile, category, unit, n, top)

    def document_profile(
        self, document: str, *, unit: str | None = None, n: int | None = None, top: int = 20
    ) -> list[results.ProfileRow]:
        """A document's most frequent n-grams.

        Args:
            document: Its id.
            unit, n, top: As for `profile`.
        """
        return self._read(inspect.document_profile, document, unit, n, top)

    def distinctive(
        self, category: str, *, unit: str | None = None, n: int | None = None, top: int = 20
    ) -> list[results.Distinctive]:
        """The n-grams that set a category apart from the others.

        Args:
            category, unit, n, top: As for `profile`.
        """
        return self._read(distinctive, category, unit, n, top)

    def duplicates(self, *, near: bool = False, similarity: float | None = None) -> list[results.Duplicate]:
        """Documents that have the same text, in groups. Those with conflicting labels come first.

        Args:
            near: Also texts that are almost equal.
            similarity: The share of their character 5-grams that those must have in common. By default 0.7.
        """
        return self._read(duplicates, NEAR if near and similarity is None else similarity)

    def sql(self, query: str, parameters: Parameters = ()) -> results.Rows:
        """Read the views.

        Args:
            query: One statement. It can change nothing.
            parameters: A mapping for its `:name` placeholders, or a list for its `?` ones.
        """
        return self._read(lambda transaction: transaction.query(query, parameters))

    # Upkeep

    def export(self, *, where: str | None = None) -> Iterator[dict[str, Any]]:
        """Rows that `train` reads back to an equal store, corrections and inbox included.

        Args:
            where: Only the documents and inbox texts that meet this condition, as for `remove`.
        """
        with self._database.reading() as transaction:
            yield from export.export(transaction, where)

    def check(self, *, repair: bool = False) -> list[results.Difference]:
        """Recount from the documents, and return what differed.

        Args:
            repair: Rebuild from the documents if anything differs.
        """
        return self._editor(None).run(mend) if repair else self._read(check.differences)

    def copy(self, target: Location, *, schema: str | None = None) -> None:
        """Copy the whole store, runs included.

        Args:
            target, schema: A place that has no store, given as to `Store`.
        """
        with closing(locate(target, self._database.wait, schema)) as database:
            copy.copy(self._database, database)

    def compact(self) -> int:
        """Rewrite the store without its free space, and any remnant of removed text. Returns its bytes."""
        erasure.compact(self._database)
        return self._read(lambda transaction: transaction.size())

    def upgrade(self) -> tuple[str, str]:
        """Migrate to this release's format, all or nothing. Returns the format before and after."""
        return upgrade(self._database, self._workers)

    def file_mode(self) -> int:
        """The widest permissions for a new file that holds this store's texts: on Postgres, 0600."""
        return self._database.file_mode()

    def _classification(
        self,
        model: str | None,
        top: int,
        min_confidence: float | None,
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
            save=partial(answers.save, self._database) if save else None,
            keep=partial(keep_unanswered, self._editor(None, yes=yes)) if inbox else None,
            source=_source(source),
        )

    def _headers(self, ids: Iterable[str]) -> Mapping[str, stored.DocumentHeader]:
        return self._read(stored.headers, ids)

    def _mapping(self) -> results.ColumnMapping | None:
        try:
            return self._read(lambda transaction: mapping.unpacked(transaction.state.mapping))
        except NoStoreError:
            return None

    def _input(self, given: Documents, options: ReadOptions | None, needs: Needs) -> Input:
        return Input(given, options, needs, self._mapping())

    def _test_set(self, given: Documents | None, options: ReadOptions | None) -> Input | None:
        return None if given is None else self._input(given, options, TEST_SET)

    def _editor(self, author: str | None, **settings: Any) -> Editor:
        return Editor(self._database, self._workers, author or self._author, **settings)

    def _read(
        self, function: Callable[Concatenate[Transaction, P], T], *args: P.args, **named: P.kwargs
    ) -> T:
        with self._database.reading() as transaction:
            return function(transaction, *args, **named)

    def _write(
        self, function: Callable[Concatenate[Transaction, Workers, P], T], *args: P.args, **named: P.kwargs
    ) -> T:
        with self._database.writing() as transaction:
            return function(transaction, self._workers, *args, **named)


def _source(name: str | None) -> str | None:
    if name and hide_password(name) != name:
        raise InputError(
            "`source` is a name that the store keeps, and this one holds a password", parameter="source"
        )
    return clean_id(name or "") or None


def _several(given: Any) -> list[Any]:
    return list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]
