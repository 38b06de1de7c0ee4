"""The methods that classify with a store, and those that look inside it."""

import heapq
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from time import perf_counter
from typing import Any, overload

from ngstore.documents import Document, clean_text, id_for
from ngstore.errors import InputError
from ngstore.facade.base import Base
from ngstore.prediction.audit import Suspect, audit
from ngstore.prediction.calibration.fit import FEWEST
from ngstore.prediction.distinctive import Distinctive, distinctive
from ngstore.prediction.explanation import Explanation, explain
from ngstore.prediction.predictor import Prediction, Predictor
from ngstore.prediction.serving import batches
from ngstore.progress import task
from ngstore.readers.columns import ColumnRules
from ngstore.readers.inputs import Documents, Input, Item, rows_of
from ngstore.readers.objects import documents_of
from ngstore.readers.options import ReadOptions
from ngstore.storage.admin import inspect as inspection
from ngstore.storage.admin.inspect import Category, Info, ProfileRow
from ngstore.storage.snapshot import Snapshot, snapshot
from ngstore.storage.tables import cache, categories
from ngstore.storage.tables import models as kept
from ngstore.storage.tables import predictions as answers
from ngstore.updates.apply import Revision

Answered = tuple[Document, Prediction]

_CLASSIFYING = ColumnRules(ReadOptions(), "classify")


@dataclass(frozen=True)
class Prepared:
    model: str
    revision: int
    decision: str
    #: False if there are too few documents for a confidence.
    calibrated: bool
    seconds: float


class Asking(Base):
    @overload
    def classify(  # type: ignore[overload-overlap]
        self,
        texts: str | Document,
        *,
        model: str | None = None,
        top: int = 3,
        min_confidence: float | None = None,
        save: bool = False,
    ) -> Prediction: ...

    @overload
    def classify(
        self,
        texts: Iterable[str | Item],
        *,
        model: str | None = None,
        top: int = 3,
        min_confidence: float | None = None,
        save: bool = False,
    ) -> list[Prediction]: ...

    def classify(
        self,
        texts: str | Document | Iterable[str | Item],
        *,
        model: str | None = None,
        top: int = 3,
        min_confidence: float | None = None,
        save: bool = False,
    ) -> Prediction | list[Prediction]:
        """One answer for one text, or a list for several, all from one revision.

        `model` is a kept model's name or a spec. `save` also puts the answers in the `predictions` view.
        """
        documents = documents_of([texts] if isinstance(texts, str) else rows_of(texts), _CLASSIFYING)
        found = [answer for _, answer in self._answers(documents, model, top, min_confidence, save=save)]
        return found[0] if isinstance(texts, str | Document) else found

    def classify_files(
        self,
        paths: Documents,
        *,
        model: str | None = None,
        top: int = 3,
        min_confidence: float | None = None,
        save: bool = False,
        least_confident: int | None = None,
        options: ReadOptions | None = None,
    ) -> Iterator[Answered]:
        """Each row with its answer, streamed in order; or just the `least_confident`, to label next.

        From a pipe, each line is answered as it arrives, by the revision of that moment.
        """
        given = Input(paths, options, "classify")
        if least_confident is not None:
            if not self._prepared(model, wait=False).calibrated:
                raise InputError(f"--least-confident needs a confidence, and so {FEWEST} stored documents")
            pairs = self._answers(given, model, top, min_confidence, save=save)
            with_text = (pair for pair in pairs if pair[1].abstained != "empty")
            yield from heapq.nsmallest(least_confident, with_text, lambda pair: pair[1].confidence or 0)
        elif given.live:
            self.classify([], model=model)  # a missing store or model is told before the first line
            for document in given:
                yield from list(self._answers([document], model, top, min_confidence, save=save))
        else:
            with task("Classifying") as advance:
                for pair in self._answers(given, model, top, min_confidence, save=save):
                    yield pair
                    advance(1)
        given.tell()

    def _answers(
        self, documents: Iterable[Document], model: str | None, top: int, least: float | None, *, save: bool
    ) -> Iterator[Answered]:
        if top < 0 or not 0 <= (least or 0) <= 1:
            raise InputError("top is 0 or more, and min_confidence is from 0 to 1")
        saved: list[answers.Answer] = []
        given = batches.Batches(documents, self._workers)
        # A caller who stops early still has the answers so far saved.
        with self._serving.predictor(model, bulk=given.bulk) as (predictor, _), suppress(GeneratorExit):
            for document, answer in given.through(batches.classify, predictor, (top, least)):
                answer = answer if answer.id else replace(answer, id=id_for(document.text))
                saved += _rows(answer) if save else []
                yield document, answer
        if saved:
            with self._database.writing() as transaction:
                answers.save(transaction, predictor.model.spec, predictor.revision, saved)

    def explain(self, text: str, *, model: str | None = None) -> Explanation:
        """The n-grams that count for the best label and against the runner-up."""
        with self._serving.predictor(model) as (predictor, _):
            return explain(predictor, clean_text(text))

    def audit(self, *, model: str | None = None, top: int | None = None) -> list[Suspect]:
        """Stored documents whose label is probably wrong, most suspect first."""
        with snapshot(self._database) as store:
            chosen = self._serving.model(store.transaction, model)
            return audit(Predictor(chosen, store, store.revision))[:top]

    def prepare(self, model: str | None = None) -> Prepared:
        """Fit and calibrate a model now and cache the results, so that the next answer need not."""
        return self._prepared(model, wait=True)

    def _prepared(self, model: str | None = None, *, wait: bool, anew: bool = False) -> Prepared:
        started = perf_counter()
        with self._database.reading() as transaction:
            store, chosen = Snapshot(transaction, use_cache=not anew), self._serving.model(transaction, model)
            predictor = Predictor(chosen, store, store.revision)
        cache.write(self._database, store.stamp, store.unsaved, wait=wait)
        calibrated = predictor.calibration is not None
        return Prepared(chosen.spec, store.revision, predictor.decision, calibrated, perf_counter() - started)

    def info(self) -> Info:
        with self._database.reading() as transaction:
            return inspection.info(transaction, self._database.name)

    def categories(self) -> list[Category]:
        with self._database.reading() as transaction:
            return inspection.category_list(transaction)

    def history(self) -> list[Revision]:
        with self._database.reading() as transaction:
            return inspection.history(transaction)

    def profile(
        self, category: str, *, unit: str | None = None, n: int | None = None, top: int = 20
    ) -> list[ProfileRow]:
        """A category's most frequent n-grams, for each kept scheme that matches."""
        with self._database.reading() as transaction:
            schemes = inspection.schemes_like(transaction, unit, n)
            return inspection.category_profile(transaction, category, schemes, top)

    def document_profile(
        self, document: str, *, unit: str | None = None, n: int | None = None, top: int = 20
    ) -> list[ProfileRow]:
        with self._database.reading() as transaction:
            schemes = inspection.schemes_like(transaction, unit, n)
            return inspection.document_profile(transaction, document, schemes, top)

    def distinctive(
        self, category: str, *, unit: str | None = None, n: int | None = None, top: int = 20
    ) -> list[Distinctive]:
        """The n-grams that set a category apart, for each kept scheme that matches."""
        with self._database.reading() as transaction:
            store = Snapshot(transaction)
            column = store.categories.index(categories.named(transaction, category).name)
            schemes = [kept.loaded(transaction, row) for row in inspection.schemes_like(transaction, unit, n)]
            return [row for scheme in schemes for row in distinctive(store, column, scheme, top)]

    def sql(self, query: str) -> "Rows":
        """Run one read-only statement on the views."""
        with self._database.reading() as transaction:
            names, rows = transaction.query(query)
        return Rows(names, rows)


class Rows(list[dict[str, Any]]):
    """A query's rows as mappings. A column whose name is taken gets a number: `count`, `count_2`."""

    def __init__(self, names: Iterable[str], rows: Iterable[Iterable[Any]]) -> None:
        self.columns: list[str] = []
        for name in names:
            numbered = (f"{name}_{number}" for number in range(2, len(self.columns) + 2))
            self.columns.append(next(x for x in (name, *numbered) if x not in self.columns))
        super().__init__(dict(zip(self.columns, row, strict=True)) for row in rows)


def _rows(answer: Prediction) -> list[answers.Answer]:
    confidences = {score.label: score.confidence for score in answer.scores}
    rows: list[answers.Answer] = [(answer.id or "", label, confidences[label]) for label in answer.labels]
    return rows or [(answer.id or "", None, answer.confidence)]
