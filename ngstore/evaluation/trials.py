"""Evaluation of many models on the same splits.

The documents are counted once, and each fold's counts are subtracted from the total. A replay adds each
step's counts to it.
"""

from collections.abc import Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, replace
from time import perf_counter
from typing import Any, NamedTuple

from ngstore.api import Example, Texts, chunks
from ngstore.core.documents import Document, digest
from ngstore.core.policy import Entries
from ngstore.errors import InputError
from ngstore.evaluation.outcomes import Scored, data_fingerprint, outcomes_of, unknown_labels
from ngstore.evaluation.replay import Replay
from ngstore.messages import Message
from ngstore.models.folds import beyond_fraction, folds
from ngstore.models.model import Model
from ngstore.models.training import InMemory, TrainingData, Without
from ngstore.prediction.policy import Policy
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
    #: The ids of the documents to test, if not all. The others are learnt in every fold.
    tested: Set[str] | None = None
    #: All the ids, if a fraction of the documents is to mean the first ones in this order.
    order: Sequence[str] | None = None

    def tests(self, example: Example) -> bool:
        return self.tested is None or example.id in self.tested


@dataclass
class _Split:
    """The training data and the batches of test documents of one fold, or of one step of a replay."""

    training: TrainingData
    batches: Sequence[tuple[Sequence[Document], Texts]]
    seen_in_training: int


class TrialRunner:
    """Runs trials on folds, a test set or a replay. It holds no connection, so it can go to a worker."""

    def __init__(
        self, data: InMemory, test: Folding | Replay | list[Document], seed: int, *, confidence: bool
    ) -> None:
        require_categories(data)
        self.data = data
        self.folding = test if isinstance(test, Folding) else None
        self.replay = test if isinstance(test, Replay) else None
        self._seed = seed
        self._confidence = confidence
        self._folds: list[list[Example]] = []
        self._documents: Sequence[Document] = []
        if isinstance(test, Folding):
            if test.folds < 2:
                message = Message("{option.folds} is 2 or more, not {folds}", folds=test.folds)
                raise InputError(message, parameter="folds")
            examples = [x for x in data.examples() if test.tests(x)]
            count = min(test.folds, len(examples))
            for repeat in range(test.repeats):
                self._folds += folds(examples, count, seed + repeat, groups=test.groups)
            if len(self._folds) != test.folds * test.repeats:
                # The number of folds may be a default, which some commands have no option to change.
                what = "groups" if test.groups else "different texts"
                template = (
                    "the documents cannot be cross-validated in {folds} folds, since the number of {what} "
                    "is {most}. In an evaluation, {option.folds} can be from 2 to that number"
                )
                most = len(self._folds) // test.repeats
                raise InputError(Message(template, folds=test.folds, what=what, most=most), parameter="folds")
        else:
            self._documents = test.documents if isinstance(test, Replay) else test
            if not self._documents:
                raise InputError("there is no labelled text to evaluate on")
        #: What `Run.sampling` is to say of the test documents.
        self.sampling: str | None = None
        #: The policy for the answers, and the stored documents' metadata, which its rules may read.
        self.policy: Entries = {}
        self.metadata: Mapping[str, Any] = {}
        self._current: tuple[tuple[int, float], _Split] | None = None
        #: The latest step that a replay has reached, and the data from which that step is answered.
        self._reached: tuple[int, InMemory] | None = None

    @property
    def splits(self) -> range:
        """The numbers of the splits.

        Folds count from 1 through all the repeats, a replay's steps count from 0, and a test set is 0.
        """
        if self.replay:
            return self.replay.steps
        return range(1, len(self._folds) + 1) if self._folds else range(1)

    def fingerprint(self) -> str:
        """Return a hash of the test documents' ids, texts and labels."""
        documents = self._documents
        if self.folding:
            documents = self._as_documents(list(filter(self.folding.tests, self.data.examples())))
        return data_fingerprint((d.id or "", digest(d.text), d.labels) for d in documents)

    def arrangement(self) -> str:
        """Return a hash of the ids of the training documents and of each fold or step.

        It also covers the test documents' features and times, which the store's stamp does not.
        """
        steps = map(self.replay.step, self.replay.steps) if self.replay else ()
        ids = [[x.id for x in part] for part in (self.data.examples(), *self._folds)]
        ids += [[x.id or "" for x in step] for step in steps]
        records = [(x.id, x.features, x.time) for x in self._documents if x.features or x.time is not None]
        return digest(repr([*ids, *records]))

    def run(self, trials: Sequence[Trial], workers: Workers) -> Iterator[tuple[Trial, list[Scored]]]:
        """Yield each trial with its results, as soon as its last split is scored.

        Each split is built once and shared by all the trials.
        """
        self.data.load(dict.fromkeys(scheme for trial in trials for scheme in trial.model.schemes()))
        for encoder in {encoder for trial in trials for encoder in trial.model.encoders}:
            self.data.load_vectors(encoder)
            self.data.vector_index.keep(encoder, (document.text for document in self._documents))
        self._current = self._reached = None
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
        self._current = self._reached = None

    def score(self, which: tuple[int, Trial]) -> Scored:
        """Fit one trial's model on one split, and classify that split's test documents."""
        number, trial = which
        fold = number if self.folding else 0
        started = perf_counter()
        with shown_on(None):
            split = self._split(number, trial.fraction)
            predictor = self._fit(trial.model, split.training)
            fitted = perf_counter()
            outcomes = []
            for batch, texts in split.batches:
                outcomes += outcomes_of(predictor, batch, _with_rule_values(predictor, batch, texts), fold)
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

    def _fit(self, model: Model, training: TrainingData) -> Predictor:
        """Fit a model under the policy. Its thresholds need a confidence, even if the run does not."""
        has_thresholds = any(entry.kind == "threshold" for entry in self.policy.values())
        predictor = Predictor.fit(model, training, confidence=self._confidence or has_thresholds)
        return replace(predictor, policy=Policy.of(self.policy, training.categories) if self.policy else None)

    def _split(self, number: int, fraction: float) -> _Split:
        """Return a split, reusing the previous one if it has the same number and fraction."""
        current = self._current
        if not current or current[0] != (number, fraction):
            current = self._current = None  # Free the old split before making the next.
            current = self._current = (number, fraction), self._make_split(number, fraction)
        return current[1]

    def _make_split(self, number: int, fraction: float) -> _Split:
        """Hold out a fold, or take a step or the test set, and keep a fraction of the training data."""
        training: TrainingData = self.data
        if self.folding:
            fold = self._folds[number - 1]
            training = rest = Without(self.data, [*fold, *self._untested_relatives(self.folding, fold)])
            if self.folding.tested is None:
                batches = [(self._as_documents(chunk), texts) for chunk, texts in rest.batches]
            else:
                batches = [
                    (self._as_documents(chunk), Texts.of(chunk)) for chunk in chunks(fold, lambda x: x.text)
                ]
            if len(rest.categories) < 2:
                raise InputError(
                    f"without fold {number}, one category is left: each needs two texts or groups"
                )
        else:
            documents = self._documents
            if self.replay:
                training, documents = self._before_step(self.replay, number), self.replay.step(number)
            batches = [(batch, Texts.of(batch)) for batch in chunks(documents, lambda d: d.text)]
        if fraction < 1:
            training = Without(training, self._beyond(training.examples(), fraction))
        tested = [document for batch, _ in batches for document in batch]
        return _Split(training, batches, self._count_seen(training, tested))

    def _untested_relatives(self, folding: Folding, fold: Sequence[Example]) -> list[Example]:
        """Return the untested documents that would give a fold away, by sharing its texts or groups."""
        if folding.tested is None:
            return []
        groups = folding.groups or {}
        held = {groups.get(x.id, x.text) for x in fold}
        return [x for x in self.data.examples() if not folding.tests(x) and groups.get(x.id, x.text) in held]

    def _beyond(self, examples: Sequence[Example], fraction: float) -> list[Example]:
        """Return the training documents to leave out, so that a fraction remains."""
        if not self.folding or self.folding.order is None:
            return beyond_fraction(examples, fraction, self._seed)
        later = set(self.folding.order[round(fraction * len(self.folding.order)) :])
        return [example for example in examples if example.id in later]

    def can_learn_from(self, fraction: float) -> bool:
        """Tell whether this fraction of the documents leaves every fold two categories to learn."""
        assert self.folding
        examples = self.data.examples()
        beyond = {x.id for x in self._beyond(examples, fraction)}
        for fold in self._folds:
            absent = beyond.union(x.id for x in (*fold, *self._untested_relatives(self.folding, fold)))
            if len({label for x in examples if x.id not in absent for label in x.labels}) < 2:
                return False
        return True

    def _before_step(self, replay: Replay, step: int) -> InMemory:
        """Return the data with the earlier steps learnt, going on from the step that was reached last."""
        reached, data = self._reached or (0, self.data)
        if reached > step:  # A cluster may give a worker its steps in any order.
            reached, data = 0, self.data
        data = replay.learn(data, range(reached, step))
        self._reached = step, data
        return data

    def _count_seen(self, training: TrainingData, tested: Sequence[Document]) -> int:
        """Count the test documents whose presence in the training data flatters the metrics."""
        if self.replay:
            # Texts recur in real use too, so only a record that was stored before the replay counts.
            stored = {(x.id, x.text, x.time) for x in self.data.examples()}
            return sum((x.id, x.text, x.time) in stored for x in tested)
        if self.folding and not self.folding.groups:
            return 0  # The copies of a text are in one fold.
        trained_on = {example.text for example in training.examples()}
        return sum(document.text in trained_on for document in tested)

    def _as_documents(self, examples: Sequence[Example]) -> list[Document]:
        names = self.data.categories
        return [
            Document(
                e.text,
                tuple(names[label] for label in e.labels),
                e.id,
                self.metadata.get(e.id),
                features=e.features,
                time=e.time,
            )
            for e in examples
        ]


def _with_rule_values(predictor: Predictor, documents: Sequence[Document], texts: Texts) -> Texts:
    """Return the documents' texts, with their values in the columns that the policy's rules read."""
    policy = predictor.policy
    if not policy or not policy.reads_columns:
        return texts
    return Texts(texts, ({**policy.rule_values(document), **document.features} for document in documents))
