"""Evaluation of many models on the same splits.

The documents are counted once, and each fold's counts are subtracted from the total.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from time import perf_counter
from typing import NamedTuple

from ngstore.api import Example, Texts, chunks
from ngstore.core.documents import Document, digest
from ngstore.errors import InputError
from ngstore.evaluation.outcomes import Scored, data_fingerprint, outcomes_of, unknown_labels
from ngstore.messages import Message
from ngstore.models.folds import beyond_fraction, folds
from ngstore.models.model import Model
from ngstore.models.training import InMemory, TrainingData, Without
from ngstore.prediction.predictor import Predictor, require_categories
from ngstore.runtime.progress import shown_on, task
from ngstore.runtime.workers import Workers

#: A few fitted states are kept, for models that share a part.
_STATES_KEPT = 3


class Trial(NamedTuple):
    """One model to evaluate."""

    model: Model
    #: The share of each split's training documents to use.
    fraction: float = 1.0


class Folding(NamedTuple):
    """The settings of a cross-validation."""

    folds: int
    #: Each repeat takes the next seed.
    repeats: int = 1
    #: The name of each document's group, by id.
    groups: Mapping[str, str] | None = None


@dataclass
class _Split:
    """The training data and the batches of test documents of one fold."""

    training: TrainingData
    batches: Sequence[tuple[Sequence[Document], Texts]]
    seen_in_training: int


class TrialRunner:
    """Runs trials by cross-validation or on a test set. It holds no connection, so it can go to a worker."""

    def __init__(
        self, data: InMemory, test: Folding | list[Document], seed: int, *, confidence: bool
    ) -> None:
        require_categories(data)
        self.data = data
        self._seed = seed
        self._confidence = confidence
        self._folds: list[list[Example]] = []
        self._documents: Sequence[Document] = []
        self._grouped = isinstance(test, Folding) and bool(test.groups)
        if isinstance(test, Folding):
            count = min(max(test.folds, 1), len(data.examples()))
            for repeat in range(test.repeats):
                self._folds += folds(data.examples(), count, seed + repeat, groups=test.groups)
            if test.folds < 2 or len(self._folds) != test.folds * test.repeats:
                what = "groups" if test.groups else "different texts"
                template = "{option.folds} must be from 2 to the number of {what}, not {folds}"
                raise InputError(Message(template, what=what, folds=test.folds), parameter="folds")
        elif not test:
            raise InputError("there is no labelled text to evaluate on")
        else:
            self._documents = test
        self._current: tuple[tuple[int, float], _Split] | None = None

    @property
    def splits(self) -> range:
        """The numbers of the splits. Folds count from 1 through all the repeats, and a test set is 0."""
        return range(1, len(self._folds) + 1) if self._folds else range(1)

    def fingerprint(self) -> str:
        """Return a hash of the test documents' ids, texts and labels."""
        documents = self._documents or self._as_documents(self.data.examples())
        return data_fingerprint((d.id or "", digest(d.text), d.labels) for d in documents)

    def arrangement(self) -> str:
        """Return a hash of the ids of the training documents and of each fold."""
        ids = [[example.id for example in part] for part in (self.data.examples(), *self._folds)]
        return digest(repr(ids))

    def run(self, trials: Sequence[Trial], workers: Workers) -> Iterator[tuple[Trial, list[Scored]]]:
        """Yield each trial with its results, as soon as its last split is scored.

        Each split is built once and shared by all the trials.
        """
        self.data.load(dict.fromkeys(scheme for trial in trials for scheme in trial.model.schemes()))
        for encoder in {encoder for trial in trials for encoder in trial.model.encoders}:
            self.data.load_vectors(encoder)
            self.data.vector_index.keep(encoder, (document.text for document in self._documents))
        self._current = None
        ordered = sorted(trials, key=lambda trial: trial.fraction)
        tasks = [(split, trial) for split in self.splits for trial in ordered]
        parts: dict[Trial, list[Scored]] = {trial: [] for trial in trials}
        with task("Evaluating", len(tasks)) as advance:
            results = workers.map(TrialRunner.score, self, tasks)
            for scored, (split, trial) in zip(results, tasks, strict=True):
                parts[trial].append(scored)
                advance(1)
                if split == self.splits[-1]:
                    yield trial, parts.pop(trial)
        self._current = None

    def score(self, which: tuple[int, Trial]) -> Scored:
        """Fit one trial's model on one split, and classify that split's test documents."""
        fold, trial = which
        started = perf_counter()
        with shown_on(None):
            split = self._split(fold, trial.fraction)
            predictor = Predictor.fit(trial.model, split.training, confidence=self._confidence)
            fitted = perf_counter()
            outcomes = []
            for batch, texts in split.batches:
                outcomes += outcomes_of(predictor, batch, texts, fold)
        split.training.keep_states(_STATES_KEPT)
        return Scored(
            outcomes,
            decision=predictor.decision,
            resolved=predictor.fitted.resolved,
            seen_in_training=split.seen_in_training,
            unknown_labels=unknown_labels(outcomes, split.training.categories),
            fit_seconds=fitted - started,
            score_seconds=perf_counter() - fitted,
        )

    def _split(self, fold: int, fraction: float) -> _Split:
        """Return a split, reusing the previous one if it has the same fold and fraction."""
        current = self._current
        if not current or current[0] != (fold, fraction):
            current = self._current = None  # Free the old split before making the next.
            current = self._current = (fold, fraction), self._make_split(fold, fraction)
        return current[1]

    def _make_split(self, fold: int, fraction: float) -> _Split:
        """Hold out a fold, or use the test set if `fold` is 0, and keep a fraction of the training data."""
        training: TrainingData = self.data
        if fold:
            training = rest = Without(self.data, self._folds[fold - 1])
            batches = [(self._as_documents(chunk), texts) for chunk, texts in rest.batches]
            if len(rest.categories) < 2:
                raise InputError(f"without fold {fold}, one category is left: each needs two texts or groups")
        else:
            batches = [(b, Texts(d.text for d in b)) for b in chunks(self._documents, lambda d: d.text)]
        if fraction < 1:
            training = Without(training, beyond_fraction(training.examples(), fraction, self._seed))
        # Ungrouped folds keep copies of a text together, so no text can be in both training and test.
        trained_on = {example.text for example in training.examples()} if self._grouped or not fold else set()
        return _Split(training, batches, sum(d.text in trained_on for batch, _ in batches for d in batch))

    def _as_documents(self, examples: Sequence[Example]) -> list[Document]:
        names = self.data.categories
        return [Document(e.text, tuple(names[label] for label in e.labels), e.id) for e in examples]
