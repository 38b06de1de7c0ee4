"""What models are trained on and tested on."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from ngstore.core.documents import Document
from ngstore.core.labelling import Renames
from ngstore.errors import InputError
from ngstore.evaluation.outcomes import Conditions, ExpectedLabels, Scored, summarise
from ngstore.evaluation.slices import Slicer, require_key, value_of
from ngstore.evaluation.trials import Folding, Trial, TrialRunner
from ngstore.models.training import InMemory
from ngstore.readers.inputs import Input
from ngstore.runtime.progress import note
from ngstore.storage import selection
from ngstore.storage.backends.base import Transaction
from ngstore.storage.snapshot import Snapshot
from ngstore.storage.tables import aliases
from ngstore.storage.tables import documents as stored
from ngstore.storage.tables.runs import Evaluation

DEFAULT_FOLDS = 5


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

    def __post_init__(self) -> None:
        if self.documents and self.test_where is not None:
            raise InputError("give a test file or `test_where`, not both", parameter="test_where")
        for name, is_given in (
            ("folds", self.folds is not None),
            ("group_by", self.group_by),
            ("repeats", self.repeats != 1),
        ):
            if is_given and not self.in_folds:
                other = "a test file" if self.documents else "`test_where`"
                raise InputError(
                    f"`{name}` is for cross-validating the stored documents: give it or {other}, not both",
                    parameter=name,
                )
        if self.repeats < 1:
            raise InputError("`repeats` is 1 or more", parameter="repeats")
        if not 0 <= self.seed < 2**63:
            raise InputError("the seed is a whole number from 0 up", parameter="seed")
        if not self.fractions or not all(0 < fraction <= 1 for fraction in self.fractions):
            raise InputError(
                "a fraction of the training documents is above 0 and at most 1", parameter="fraction"
            )

    @property
    def in_folds(self) -> bool:
        return not self.documents and self.test_where is None

    def runner(self, transaction: Transaction, trials: Iterable[Trial], *, confidence: bool) -> TrialRunner:
        runner = self._runner(transaction, confidence=confidence)
        for encoder in {encoder for trial in trials for encoder in trial.model.encoders}:
            Snapshot(transaction).share_vectors(encoder, runner.data)
        return runner

    def _runner(self, transaction: Transaction, *, confidence: bool) -> TrialRunner:
        documents = [
            Document(x.text, x.labels, x.id, json.loads(x.metadata or "null"), x.source)
            for x in stored.everything(transaction, "id")
        ]
        if self.where is not None:
            documents, _ = _divided(transaction, documents, self.where, "where")
        if self.in_folds:
            folding = Folding(
                DEFAULT_FOLDS if self.folds is None else self.folds, self.repeats, self._groups(documents)
            )
            return TrialRunner(
                InMemory.of(self.slicer.watch(documents)), folding, self.seed, confidence=confidence
            )
        test: Input | list[Document] = self.documents or []
        if self.test_where is not None:
            test, documents = _divided(transaction, documents, self.test_where, "test_where")
            if not documents:
                raise InputError("`test_where` leaves no document to train on", parameter="test_where")
        data = InMemory.of(documents)
        # A stored document's labels are final, where a file may still have a category's old name.
        labels = ExpectedLabels(
            data.categories, aliases.renames(transaction) if self.documents else Renames({})
        )
        return TrialRunner(data, list(labels.of(self.slicer.watch(test))), self.seed, confidence=confidence)

    def summarised(self, trial: Trial, parts: Sequence[Scored], revision: int) -> Evaluation:
        conditions = Conditions(
            revision,
            source=self.documents.source if self.documents else None,
            folds=(self.folds or DEFAULT_FOLDS) if self.in_folds else None,
            seed=self.seed,
            fraction=trial.fraction,
            repeats=self.repeats,
            group_by=self.group_by,
            selection=self.where and selection.without_values(self.where),
            test_selection=self.test_where and selection.without_values(self.test_where),
        )
        return self.sliced(summarise(trial.model, parts, conditions))

    def sliced(self, evaluation: Evaluation) -> Evaluation:
        return evaluation._replace(slices=self.slicer.slices(evaluation.outcomes))

    def _groups(self, documents: Sequence[Document]) -> dict[str, str]:
        if not self.group_by:
            return {}
        require_key(documents, self.group_by, "group_by")
        return {x.id or "": value for x in documents if (value := value_of(x, self.group_by)) is not None}


def _divided(
    transaction: Transaction, documents: Sequence[Document], where: str, parameter: str
) -> tuple[list[Document], list[Document]]:
    """Those that meet the condition, and the others."""
    ids = selection.document_ids(transaction, where, parameter)
    if not (chosen := [document for document in documents if document.id in ids]):
        raise InputError(f"`{parameter}` selects no document", parameter=parameter)
    note(f"`{parameter}` selects {len(chosen):,} of {len(documents):,} documents.")
    return chosen, [document for document in documents if document.id not in ids]
