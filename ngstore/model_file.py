"""The function `load`, and the `ModelFile` that it returns."""

import os
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, overload

from ngstore import results
from ngstore.core.documents import Document
from ngstore.prediction.model_files import reading
from ngstore.prediction.policy import described_policy
from ngstore.prediction.serving.classify import Classification, MinConfidence, are_plain, is_one
from ngstore.readers.inputs import Documents, Input, Item, one_document, series_as_row
from ngstore.readers.options import TEXTS, ReadOptions
from ngstore.runtime.workers import Workers


def load(path: str | os.PathLike[str], *, jobs: int = 1) -> "ModelFile":
    """Open a file that `Store.export_model` wrote.

    Args:
        path: The file. It is read whole, so a later change to it does not reach the model.
        jobs: How many processes share a large batch.
    """
    return ModelFile(path, jobs=jobs)


class ModelFile:
    """A model that answers as its store did, with no store. It is safe to share between threads."""

    def __init__(self, path: str | os.PathLike[str], *, jobs: int = 1) -> None:
        self._path, self._workers = os.fspath(path), Workers(jobs)
        self._predictor, self._mapping, self._policy = reading.read(path)
        #: The model's spec, and the store's revision when it was exported.
        self.model, self.revision = self._predictor.model.spec, self._predictor.revision

    def __repr__(self) -> str:
        return f"ModelFile({self._path!r})"

    @overload
    def classify(  # type: ignore[overload-overlap]
        self,
        texts: str | Document | Mapping[str, Any],
        *,
        top: int = ...,
        min_confidence: MinConfidence = ...,
        only: str | Iterable[str] = ...,
        options: ReadOptions | None = ...,
    ) -> results.Prediction: ...

    @overload
    def classify(
        self,
        texts: Iterable[str | Item],
        *,
        top: int = ...,
        min_confidence: MinConfidence = ...,
        only: str | Iterable[str] = ...,
        options: ReadOptions | None = ...,
    ) -> results.Answers: ...

    def classify(
        self,
        texts: str | Document | Mapping[str, Any] | Iterable[str | Item],
        *,
        top: int = 3,
        min_confidence: MinConfidence = None,
        only: str | Iterable[str] = (),
        options: ReadOptions | None = None,
    ) -> results.Prediction | results.Answers:
        """Answer one text or row, or several, as `Store.classify` does."""
        call = self._classification(top, min_confidence, only)
        if options is None and are_plain(texts):
            return call.of_plain_texts(texts)
        texts = series_as_row(texts, options, self._mapping)
        given = Input(texts, options, TEXTS, self._mapping, paths=False)
        found = results.Answers.to(texts, (answer for _, answer in call.answers(given)))
        return found[0] if is_one(texts) else found

    def classify_files(
        self,
        paths: Documents,
        *,
        top: int = 3,
        min_confidence: MinConfidence = None,
        only: str | Iterable[str] = (),
        least_confident: int | None = None,
        options: ReadOptions | None = None,
    ) -> Iterator[tuple[Document, results.Prediction]]:
        """Yield each row of an input with its answer, as `Store.classify_files` does."""
        given = Input(paths, options, TEXTS, self._mapping)
        return self._classification(top, min_confidence, only).of_files(given, least_confident)

    def explain(self, text: str | Document | Mapping[str, Any]) -> "results.Explanation":
        """Show which n-grams and values gave a text or a row its label, as `Store.explain` does."""
        from ngstore.prediction.explanation import explain  # Most programs never need it, and start sooner.

        return explain(self._predictor, one_document(text, lambda: self._mapping))

    def categories(self) -> "results.Results[results.Category]":
        """List the categories with their numbers of documents, as `Store.categories` does."""
        data = self._predictor.data
        return results.Results(map(results.Category, data.categories, data.sizes.tolist()))

    def feature_columns(self) -> list[str]:
        """List the columns whose values are evidence for a label, as `Store.feature_columns` does."""
        return list(self._mapping.feature_columns)

    def policy(self) -> "results.StoredPolicy":
        """Return the thresholds, retired categories and rules that the store had, as `Store.policy` does."""
        return described_policy(self._policy)

    def _classification(
        self, top: int, min_confidence: MinConfidence, only: str | Iterable[str]
    ) -> Classification:
        names = [only] if isinstance(only, str) else list(only)
        return Classification(self._predictor, None, self._workers, top, min_confidence, names)
