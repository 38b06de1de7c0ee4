"""The gate of `train --test`, which scores the store before and after an import, inside its transaction."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from ngstore.api import Texts
from ngstore.core.documents import Document, digest
from ngstore.errors import GateError, InputError
from ngstore.evaluation.outcomes import ExpectedLabels
from ngstore.evaluation.regression import Pair, Regression
from ngstore.messages import Message
from ngstore.prediction.predictor import Predictor
from ngstore.prediction.serving.batches import Batches
from ngstore.prediction.serving.predictors import Predictors
from ngstore.readers.inputs import Documents, Input
from ngstore.readers.options import TEST_SET
from ngstore.results import ColumnMapping, GateVerdict
from ngstore.runtime.progress import task
from ngstore.storage.backends.base import Database, Transaction
from ngstore.storage.tables import aliases, cache, categories
from ngstore.storage.tables.cache import FitCache
from ngstore.storage.tables.documents import stored_hashes
from ngstore.updates.edit import Edit

_METRICS = {"accuracy": "accuracy", "macro_f1": "macro-F1"}
_NAMES_SHOWN = 8


@dataclass(frozen=True)
class _Side:
    """What the store knows and answers, either before the import or after it."""

    categories: list[str]
    #: The hashes of the test texts that the store has learnt.
    learnt: set[str]
    #: The labels that it gives to each test document.
    answers: Sequence[Sequence[str]]


@dataclass
class Gate:
    """A test set, and the most by which an import may lower the default model's figures on it."""

    test: Documents
    max_drop: float | None
    database: Database
    predictors: Predictors
    _documents: list[Document] = field(default_factory=list)

    def __post_init__(self) -> None:
        if self.max_drop is not None and not 0 <= self.max_drop < 1:
            message = Message("{option.max_drop} is at least 0 and below 1, such as 0.02 for two points")
            raise InputError(message, parameter="max_drop")

    def read(self, columns: ColumnMapping) -> None:
        """Read the test set by the columns that the store will remember. This precedes the write lock."""
        given = Input(self.test, None, TEST_SET, columns)
        try:
            self._documents = [document for document in given if document.labels]
        except InputError as error:
            if error.code != "bad_columns":
                raise
            template = (
                "{cause}. The file of {option.test} needs the input's columns, or else the usual names."
            )
            message = Message(template, cause=error.message)
            raise InputError(message, code=error.code, parameter="test") from None
        if not self._documents:
            raise InputError(Message("{option.test} has no labelled text"), parameter="test")
        given.note_left_out()

    def judge(self, edit: Edit, write: Callable[[], object], renamed: Mapping[str, str]) -> GateVerdict:
        """Score the store, call `write`, and score it again. Unless it is a dry run, raise if it is worse.

        `renamed` has the old and new names of the categories that the input's source seems to have renamed.
        """
        transaction, old = edit.transaction, edit.transaction.state
        before = self._side(edit, self.predictors, FitCache(transaction))
        write()
        new, fits = transaction.state, FitCache(transaction)
        if (old.stamp, old.policy, old.default_model) == (new.stamp, new.policy, new.default_model):
            after = before
        else:
            # The store's own predictors must never see a revision that may yet be rolled back.
            after = self._side(edit, Predictors(self.database), fits)
        verdict = self._verdict(transaction, before, after, renamed)
        if edit.dry_run:
            return verdict
        if not verdict.passed:
            raise GateError(_refusal(verdict, erases=transaction.erased > 0), verdict=verdict)
        for key, state in fits.added.items():  # The next answer then need not fit again.
            cache.put(transaction, key, state)
        return verdict

    def _side(self, edit: Edit, predictors: Predictors, fits: FitCache) -> _Side:
        """Answer the test documents from the transaction's present state, under its policy."""
        names = [row.name for row in categories.in_order(edit.transaction)]
        learnt = stored_hashes(edit.transaction, {digest(x.text) for x in self._documents})
        if len(names) < 2:
            return _Side(names, learnt, [()] * len(self._documents))
        batches, answers = Batches(self._documents, edit.workers), []
        predictor = predictors.for_transaction(fits, None, bulk=batches.bulk)
        with task("Testing", len(self._documents)) as advance:
            for _, labels in batches.map(_answers_of_batch, predictor):
                answers.append(labels)
                advance(1)
        return _Side(names, learnt, answers)

    def _verdict(
        self, transaction: Transaction, before: _Side, after: _Side, renamed: Mapping[str, str]
    ) -> GateVerdict:
        """Compare the answers to the test documents that are a fair test of both sides."""
        current = ExpectedLabels(after.categories, aliases.renames(transaction))
        expected = [set(current(document.labels)) for document in self._documents]
        new_names = _new_names(before.categories, current, set().union(*expected), renamed)
        has_baseline = len(before.categories) > 1
        known = set(new_names.values() if has_baseline else after.categories)

        pairs, taught, stored, unknown = [], 0, 0, 0
        for document, labels, old, new in zip(
            self._documents, expected, before.answers, after.answers, strict=True
        ):
            text_hash = digest(document.text)
            if text_hash in before.learnt:
                stored += 1
            elif text_hash in after.learnt:
                taught += 1
            elif not labels <= known:  # The gain on a new category would hide a loss on the others.
                unknown += 1
            else:
                pairs.append(Pair(labels, {new_names[name] for name in old}, set(new)))
        if not pairs:
            template = (
                "no text of {option.test} is left to score: the import would teach {taught:,}, the store has "
                "learnt {stored:,}, and {unknown:,} have a label that it lacks. Nothing was changed."
            )
            raise InputError(
                Message(template, taught=taught, stored=stored, unknown=unknown), parameter="test"
            )

        found = Regression(pairs)
        figures, collapsed = found.figures(self.max_drop), found.collapsed()
        passed = not collapsed and not any(figure.fell_too_far for figure in figures)
        fell = [change for change in found.categories if change.difference < 0]
        return GateVerdict(
            passed, has_baseline, len(pairs), figures, fell, collapsed, taught, stored, unknown
        )


def _new_names(
    old_names: Sequence[str], current: ExpectedLabels, tested: set[str], renamed: Mapping[str, str]
) -> dict[str, str]:
    """Return what each of the earlier categories is called after the import.

    A rename in the input's source counts only if the test set has followed it. Otherwise a column of wrong
    labels could pass for a rename.
    """
    names = {}
    for old in old_names:
        names[old] = current([old])[0]
        if names[old] not in tested and old in renamed:
            names[old] = current([renamed[old]])[0]
    return names


def _answers_of_batch(job: tuple[Predictor, None], batch: Sequence[Document]) -> list[list[str]]:
    """Return the labels that a predictor gives to each document. This may run in a worker."""
    decisions, names = job[0].decide(Texts.of(batch)), job[0].data.categories
    return [
        [names[order[place]] for place in places]
        for order, places in zip(decisions.order, decisions.chosen, strict=True)
    ]


def _refusal(verdict: GateVerdict, *, erases: bool) -> str:
    """Return the message that says why an import was refused."""
    reasons = [
        f"{_METRICS[x.metric]} would fall from {x.before:.4f} to {x.after:.4f}, by more than {x.max_drop:.4f}"
        for x in verdict.figures
        if x.fell_too_far
    ]
    if verdict.collapsed:
        reasons.append(f"F1 would collapse in {_listed(verdict.collapsed)}")
    if others := [x.category for x in verdict.fell if x.category not in verdict.collapsed]:
        reasons.append(f"F1 would fall in {_listed(others)}")
    ending = ", so the texts that it would erase are still stored" if erases else ""
    return f"the import was refused: {'; '.join(reasons)}. Nothing was changed{ending}."


def _listed(names: Sequence[str]) -> str:
    more = f" and {len(names) - _NAMES_SHOWN:,} more" if len(names) > _NAMES_SHOWN else ""
    return ", ".join(f"'{name}'" for name in names[:_NAMES_SHOWN]) + more
