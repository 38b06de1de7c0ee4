"""The choice of the documents on which an evaluation trains and tests."""

import json
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from ngstore.core import policy
from ngstore.core.documents import Document
from ngstore.core.labelling import Renames
from ngstore.errors import InputError
from ngstore.evaluation.outcomes import Conditions, ExpectedLabels, Scored, joined, summarise
from ngstore.evaluation.replay import Replay, halves, has_enough_times
from ngstore.evaluation.sample import Sample
from ngstore.evaluation.slices import Slicer, require_key, value_of
from ngstore.evaluation.trials import Folding, Trial, TrialRunner
from ngstore.messages import Message, Option
from ngstore.models.training import InMemory
from ngstore.readers import mapping
from ngstore.readers.inputs import Input
from ngstore.runtime.progress import note
from ngstore.storage import selection
from ngstore.storage.backends.base import Transaction
from ngstore.storage.snapshot import Snapshot
from ngstore.storage.tables import aliases
from ngstore.storage.tables import documents as stored
from ngstore.storage.tables.runs import Evaluation

DEFAULT_FOLDS = 5
#: If this share of the documents have copies, a cross-validation says little about real use.
_MANY_COPIES = 0.25


@dataclass(frozen=True)
class Setup:
    """The arguments that `Store.evaluate` and `Store.sweep` share."""

    documents: Input | None
    folds: int | None
    seed: int
    fractions: Sequence[float]
    where: str | None
    test_where: str | None
    group_by: str | None
    repeats: int
    slicer: Slicer
    replay: int | None

    def __post_init__(self) -> None:
        if self.documents and self.test_where is not None:
            raise InputError(
                Message("give a test file or {option.test_where}, not both"), parameter="test_where"
            )
        if self._folding_options and (other := self._instead_of_folds):
            name = self._folding_options[0]
            template = "{name} is for cross-validating the stored documents: give it or {other}, not both"
            raise InputError(Message(template, name=Option(name), other=other), parameter=name)
        if self.replay is not None and not 1 <= self.replay < 2**31:
            message = Message("{option.replay} is the number of documents in a step, from 1 up")
            raise InputError(message, parameter="replay")
        if self.repeats < 1:
            raise InputError(Message("{option.repeats} is 1 or more"), parameter="repeats")
        if not 0 <= self.seed < 2**63:
            raise InputError("the seed is a whole number from 0 up", parameter="seed")
        if not self.fractions or not all(0 < fraction <= 1 for fraction in self.fractions):
            raise InputError(
                "a fraction of the training documents is above 0 and at most 1", parameter="fraction"
            )

    @property
    def _folding_options(self) -> list[str]:
        """The names of the given options that ask for a cross-validation."""
        given = {"folds": self.folds is not None, "group_by": self.group_by, "repeats": self.repeats != 1}
        return [name for name, is_given in given.items() if is_given]

    @property
    def _instead_of_folds(self) -> str | Option | None:
        """What was given that rules out a cross-validation, if anything was."""
        if self.documents:
            return "a test file"
        if self.test_where is not None:
            return Option("test_where")
        return None if self.replay is None else Option("replay")

    def runner(self, transaction: Transaction, trials: Iterable[Trial], *, confidence: bool) -> TrialRunner:
        """Return a runner that holds the documents, and the stored vectors that the trials need."""
        documents = _stored_documents(transaction)
        runner = self._runner(transaction, documents, confidence=confidence)
        runner.policy = policy.unpacked(transaction.state.policy)
        if any(entry.column for entry in runner.policy.values()):
            runner.metadata = {document.id or "": document.metadata for document in documents}
        for encoder in {encoder for trial in trials for encoder in trial.model.encoders}:
            Snapshot(transaction).share_vectors(encoder, runner.data)
        return runner

    def _runner(
        self, transaction: Transaction, documents: list[Document], *, confidence: bool
    ) -> TrialRunner:
        """Divide the stored documents into folds, or into training and test sets."""
        if self.where is not None:
            documents, _ = _split_by_condition(transaction, documents, self.where, "where")
        sample = Sample.among(transaction, (document.id or "" for document in documents))
        is_replay = self._is_replay(documents, sample)
        # The order of arrival matters only to a replay that has no times to go by.
        if not is_replay or any(document.time is not None for document in documents):
            documents.sort(key=lambda document: document.id or "")
        test: Input | list[Document]
        if self.documents:
            test = self.documents
        elif self.test_where is not None:
            test, documents = _split_by_condition(transaction, documents, self.test_where, "test_where")
            if not documents:
                message = Message("{option.test_where} leaves no document to train on")
                raise InputError(message, parameter="test_where")
        elif is_replay:
            documents, test = halves(documents)
        else:
            return self._cross_validation(documents, sample, confidence=confidence)
        data = InMemory.of(documents)
        # A stored document's labels are current, but a file may still use a category's old name.
        renames = aliases.renames(transaction) if self.documents else Renames({})
        tested = list(ExpectedLabels(data.categories, renames).of(self.slicer.watch(test)))
        undated = sum(document.time is None for document in tested)
        if is_replay and 0 < undated < len(tested):
            note(f"No time is given for {undated:,} of the test documents, so those are replayed first.")
        split = Replay.of(tested, self.replay) if is_replay else tested
        runner = TrialRunner(data, split, self.seed, confidence=confidence)
        if not self.documents and sample.is_selective([document.id or "" for document in tested]):
            runner.sampling = "selective"
        return runner

    def _cross_validation(
        self, documents: list[Document], sample: Sample, *, confidence: bool
    ) -> TrialRunner:
        """Return a runner that tests the random sample, or every document if the folds were asked for."""
        tested = sample.tested if sample.picked and self.folds is None else None
        if tested is not None and sample.lacking:
            template = (
                "{why} An evaluation with {option.folds} tests every document, and its figures are too low."
            )
            raise InputError(Message(template, why=sample.why_no_figure()), code="too_few_random")
        folds = DEFAULT_FOLDS if self.folds is None else self.folds
        folding = Folding(folds, self.repeats, self._groups(documents), tested)
        if not folding.groups:
            _note_copies(documents)
        runner = TrialRunner(
            InMemory.of(self.slicer.watch(documents)), folding, self.seed, confidence=confidence
        )
        if tested is not None:
            runner.sampling = "random"
        elif sample.is_selective([document.id or "" for document in documents]):
            runner.sampling = "selective"
        return runner

    def _is_replay(self, documents: Sequence[Document], sample: Sample) -> bool:
        """Decide whether to replay, which is the default for a fair sample of documents with times."""
        if self.replay is not None:
            return True
        if self._folding_options or self._instead_of_folds or all(x.time is None for x in documents):
            return False
        if sample.is_selective([document.id or "" for document in documents]):
            return False
        if not has_enough_times(documents):
            note("Too few documents have a time for a replay, so they are cross-validated.")
            return False
        return True

    def summarised(
        self, runner: TrialRunner, trial: Trial, parts: Sequence[Scored], revision: int
    ) -> Evaluation:
        """Combine a trial's results into an evaluation that records these settings and has its slices."""
        conditions = Conditions(
            revision,
            source=self.documents.source if self.documents else None,
            folds=runner.folding.folds if runner.folding else None,
            seed=self.seed,
            fraction=trial.fraction,
            repeats=self.repeats,
            group_by=self.group_by,
            sampling=runner.sampling,
            policy=policy.summary(runner.policy),
            selection=self.where and selection.without_values(self.where),
            test_selection=self.test_where and selection.without_values(self.test_where),
        )
        if not runner.replay:
            return self.sliced(summarise(trial.model, parts, conditions))
        conditions = replace(
            conditions, replay=runner.replay.size, replayed="input" if self.documents else "store"
        )
        evaluation = summarise(trial.model, [joined(parts)], conditions)
        return self.sliced(evaluation._replace(periods=runner.replay.periods(evaluation.outcomes)))

    def sliced(self, evaluation: Evaluation) -> Evaluation:
        """Return the evaluation with its metrics for each metadata value added."""
        return evaluation._replace(slices=self.slicer.slices(evaluation.outcomes))

    def _groups(self, documents: Sequence[Document]) -> dict[str, str]:
        """Return each document's value of `group_by`, by id. A group is never split across folds."""
        if not self.group_by:
            return {}
        require_key(documents, self.group_by, "group_by")
        return {x.id or "": value for x in documents if (value := value_of(x, self.group_by)) is not None}


def _note_copies(documents: Sequence[Document]) -> None:
    """Tell the user if so many documents share a text that folds understate the accuracy."""
    copies = sum(count for count in Counter(x.text for x in documents).values() if count > 1)
    if copies and copies >= _MANY_COPIES * len(documents):
        template = (
            "{copies:,} of the {total:,} documents have the same text as another. Folds keep such copies "
            "together, so these figures are for texts that the model has never seen. If texts recur in real "
            "use too, measure that with {option.replay}."
        )
        note(Message(template, copies=copies, total=len(documents)))


def _stored_documents(transaction: Transaction) -> list[Document]:
    """Read the labelled documents with their features and times, in the order in which they were added."""
    columns = mapping.unpacked(transaction.state.mapping).feature_columns
    return [as_document(x, columns) for x in stored.everything(transaction)]


def as_document(document: stored.StoredDocument, feature_columns: Sequence[str]) -> Document:
    """Return a stored document with its metadata parsed, and with its features and its time."""
    return Document(
        document.text,
        document.labels,
        document.id,
        json.loads(document.metadata or "null"),
        document.source,
        features=document.features(feature_columns),
        time=document.time,
    )


def _split_by_condition(
    transaction: Transaction, documents: Sequence[Document], where: str, parameter: str
) -> tuple[list[Document], list[Document]]:
    """Return the documents that meet the condition, and the others. Raise an error if none meets it."""
    ids = selection.document_ids(transaction, where, parameter)
    if not (chosen := [document for document in documents if document.id in ids]):
        raise InputError(Message("{name} selects no document", name=Option(parameter)), parameter=parameter)
    template = "{name} selects {chosen:,} of {total:,} documents."
    note(Message(template, name=Option(parameter), chosen=len(chosen), total=len(documents)))
    return chosen, [document for document in documents if document.id not in ids]
