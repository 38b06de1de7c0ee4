"""A scikit-learn classifier of raw texts or rows, and a vectorizer of texts. Neither needs a database."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from copy import copy
from dataclasses import replace
from typing import Any, Self, get_args

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, TransformerMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_consistent_length, check_is_fitted, column_or_1d

from ngstore.api import Example, Floats, Texts, chunks
from ngstore.core.documents import Document, clean_text
from ngstore.core.metadata import key_holding, value_of
from ngstore.errors import InputError
from ngstore.models.function_plugins import scheme_named
from ngstore.models.parsing import DEFAULT_MODEL, parse
from ngstore.models.training import InMemory
from ngstore.ngrams.frequent import Frequent, Values, moments
from ngstore.prediction.model_files import writing
from ngstore.prediction.predictor import Decisions, Predictor
from ngstore.readers.columns import listed
from ngstore.readers.dates import DateColumn
from ngstore.readers.inputs import Input
from ngstore.readers.mapping import evidence_names, time_in, updated, with_evidence
from ngstore.readers.options import TEXTS, ReadOptions
from ngstore.results import ColumnMapping, ExportedModel

#: The parameters of the classifier that are fields of `ReadOptions`.
_READ_OPTIONS = ("text_columns", "feature_columns", "time_column", "date_order")


class NgramClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Any ngstore model as a scikit-learn classifier.

    `X` is a list of texts, a data frame or a list of mappings. Rows are read as a `Store` reads them. Each
    has one label, and the classifier never abstains.

    Args:
        model: A spec, such as `profile:n=5`.
        text_columns: The columns that are joined to make the text. By default, they are found by their names.
        feature_columns: The columns whose values are evidence.
        time_column: The column that dates a row. Only training rows need it.
        date_order: "day-first" or "month-first", for dates such as 01/02/2024 that do not show which.
    """

    def __init__(
        self,
        model: str = DEFAULT_MODEL,
        *,
        text_columns: str | Sequence[str] | None = None,
        feature_columns: str | Sequence[str] | None = None,
        time_column: str | None = None,
        date_order: str | None = None,
    ) -> None:
        self.model = model
        self.text_columns, self.feature_columns = text_columns, feature_columns
        self.time_column, self.date_order = time_column, date_order

    def fit(self, X: Any, y: Any) -> Self:
        """Fit the model on texts and their labels, and forget any earlier ones."""
        self.__dict__.pop("classes_", None)
        self.partial_fit(X, y)._predictor()
        return self

    def partial_fit(self, X: Any, y: Any, classes: Any = None) -> Self:
        """Add texts, of new classes too. The result is that of one `fit` on all the texts so far."""
        documents, mapping = self._training_documents(X)
        y = column_or_1d(y)
        check_consistent_length(documents, y)
        check_classification_targets(y)
        self._spec = parse(self.model, files=True, fetch=True).full_spec
        self._mapping: ColumnMapping = mapping
        if not hasattr(self, "classes_"):
            self.classes_, self._present, self._data = y[:0], y[:0], InMemory([], [])
        self.classes_ = np.unique(np.concatenate([self.classes_, y, y[:0] if classes is None else classes]))
        present = np.union1d(self._present, y)
        first, columns = len(self._data.examples()), present.searchsorted(y).tolist()
        new = [
            Example(str(first + row), x.text, (columns[row],), x.features, x.time)
            for row, x in enumerate(documents)
        ]
        moved = present.searchsorted(self._present).tolist()
        self._present, self._data = present, self._data.extended(list(map(str, present)), moved, new)
        self._ready: Predictor | None = None
        return self

    def predict(self, X: Any) -> Any:
        """Return the best class for each text."""
        best = np.concatenate([part.order[:, 0] for part in self._decide(X)])
        return self._present[best]

    def decision_function(self, X: Any) -> Floats:
        """Return each class's score. With two classes, return the second's score minus the first's."""
        own = np.concatenate([_untied(part.scores, part) for part in self._decide(X)])
        scores = self._widened(own, own.min(axis=1, keepdims=True) - 1)
        return scores[:, 1] - scores[:, 0] if len(self.classes_) == 2 else scores

    def predict_proba(self, X: Any) -> Floats:
        """Return each class's probability.

        The probabilities are calibrated once there are 30 training texts. With fewer, they are only the
        scores on a scale from 0 to 1.
        """
        return self._widened(np.concatenate([_untied(_probabilities(p), p) for p in self._decide(X)]), 0)

    def export_model(self, path: str | os.PathLike[str], *, min_documents: int = 2) -> ExportedModel:
        """Write a model file, as `Store.export_model` does.

        Unlike a pickle, the file holds no text. Its labels are strings.
        """
        return writing.write(self._predictor(), path, self._mapping, min_documents, 0o666)

    def _training_documents(self, X: Any) -> tuple[list[Document], ColumnMapping]:
        """Read training rows with their times, and return them with the mapping that reads later ones."""
        is_first = not hasattr(self, "classes_")
        with _as_value_error():
            options = ReadOptions(**{name: getattr(self, name) for name in _READ_OPTIONS})
            mapping = with_evidence(updated(ColumnMapping(), options), options) if is_first else self._mapping
            # The first rows must have every named column, so that a misspelt name is noticed.
            documents = _documents(X, mapping, options if is_first else None)
            if is_first:
                _require_columns(documents, mapping)
            mapping = _with_date_order(documents, mapping)
        if mapping.time_column:
            documents = [replace(x, time=time_in(x.metadata, mapping)) for x in documents]
        return documents, mapping

    def _widened(self, values: Floats, absent: Any) -> Floats:
        """Add a column for each class that `partial_fit` was told of but has seen no text of."""
        wide = np.empty((len(values), len(self.classes_)))
        wide[:] = absent
        wide[:, self.classes_.searchsorted(self._present)] = values
        return wide

    def _decide(self, X: Any) -> list[Decisions]:
        predictor = self._predictor()
        batches = list(chunks(_documents(X, self._mapping), lambda document: document.text))
        return [predictor.decide(Texts.of(batch)) for batch in batches or [[]]]

    def _predictor(self) -> Predictor:
        """Return the predictor for the texts so far, and fit it if they have changed."""
        check_is_fitted(self, "classes_")
        if len(self._present) < 2:
            raise ValueError("NgramClassifier needs texts of at least two classes, and has got 1 class")
        if self._ready is None:
            self._ready = Predictor.fit(replace(parse(self._spec, files=True), decision="best"), self._data)
        return self._ready

    def __getstate__(self) -> dict[str, Any]:
        """Pickle only texts and plain arrays, so that counts always come from the installed units."""
        state = dict(super().__getstate__())
        if "classes_" in state:
            state |= {"_data": copy(self._data), "_ready": None}
            state["_data"].keep_counts(set())
            state["_data"].forget_vectors()
        return state

    def __sklearn_tags__(self) -> Any:
        return _for_raw_texts(super().__sklearn_tags__())


class NgramVectorizer(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Turns raw texts into rows of n-gram counts, as `Store.matrix` does.

    It uses the `top` most frequent n-grams, or all of them for None. Counts and frequencies are sparse.
    Z-scores are dense, and use the mean and deviation of the texts that it was fitted on.
    """

    def __init__(
        self, unit: str = "word", n: int = 1, top: int | None = 100, values: Values = "count"
    ) -> None:
        self.unit, self.n, self.top, self.values = unit, n, top, values

    def fit(self, X: Iterable[str], y: Any = None) -> Self:
        texts, scheme = _texts(X), scheme_named(self.unit, self.n)
        if self.values not in get_args(Values) or (self.top is not None and self.top < 1) or not texts:
            raise ValueError("values is count, frequency or z; top is None or at least 1; and X is not empty")
        self.frequent_ = Frequent.among(texts, scheme, self.top)
        if self.values == "z":
            self.mean_, self.scale_ = moments(self.frequent_.table(texts, scheme, relative=True).toarray())
        return self

    def fit_transform(self, X: Iterable[str], y: Any = None) -> Any:
        texts = _texts(X)  # an iterator can be read only once
        return self.fit(texts).transform(texts)

    def transform(self, X: Iterable[str]) -> Any:
        check_is_fitted(self, "frequent_")
        table = self.frequent_.table(
            _texts(X), scheme_named(self.unit, self.n), relative=self.values != "count"
        )
        return (table.toarray() - self.mean_) / self.scale_ if self.values == "z" else table

    def get_feature_names_out(self, input_features: Any = None) -> Any:
        check_is_fitted(self, "frequent_")
        return np.array(self.frequent_.spell(), object)

    def __sklearn_tags__(self) -> Any:
        return _for_raw_texts(super().__sklearn_tags__())


def _for_raw_texts(tags: Any) -> Any:
    tags.input_tags.string, tags.input_tags.two_d_array = True, False
    return tags


def _documents(X: Any, mapping: ColumnMapping, options: ReadOptions | None = None) -> list[Document]:
    """Read texts, or rows by a mapping. Without one, a table's only column is the text, whatever its name."""
    if not hasattr(X, "shape") and not isinstance(X, str | Mapping):
        X = list(X)
    if isinstance(X, Mapping):
        raise ValueError("X is a list of rows, not one row")
    if hasattr(X, "columns"):
        has_rows = len(X.columns) > 1 or mapping != ColumnMapping()
    else:
        has_rows = any(isinstance(item, Mapping) for item in X)
    if has_rows:
        with _as_value_error():
            return list(Input(X, options, TEXTS, mapping, paths=False))
    if options and options.named_columns:
        raise ValueError("X must be a data frame or a list of mappings, since columns are named")
    return list(map(Document, _texts(X)))


def _require_columns(documents: Sequence[Document], mapping: ColumnMapping) -> None:
    """Raise an error if no row has one of the feature columns, or the time column."""
    for name in evidence_names(mapping):
        if all(key_holding(document.metadata, name) is None for document in documents):
            found = dict.fromkeys(column for document in documents for column in document.columns or ())
            raise ValueError(f"there is no column {name!r} in X. Columns found: {listed(list(found))}")


def _with_date_order(documents: Sequence[Document], mapping: ColumnMapping) -> ColumnMapping:
    """Check the rows' times, and return the mapping with the order of day and month that they show."""
    if not mapping.time_column:
        return mapping
    column = DateColumn(mapping.time_column)
    for number, document in enumerate(documents, 1):
        column.add(value_of(document.metadata, mapping.time_column), f"row {number}", is_needed=True)
    return replace(mapping, date_order=column.order(mapping.date_order))


@contextmanager
def _as_value_error() -> Iterator[None]:
    """Raise the error that scikit-learn's users expect for bad input."""
    try:
        yield
    except InputError as error:
        raise ValueError(str(error)) from error


def _texts(X: Any) -> list[str]:
    """Check that `X` holds raw texts, and return them cleaned."""
    if isinstance(X, str):
        raise ValueError("X is a list of texts, not one text")
    texts = list(column_or_1d(np.asarray(X, object)) if hasattr(X, "shape") else X)
    if not all(isinstance(text, str) for text in texts):
        raise ValueError("X must hold raw texts, as strings")
    return list(map(clean_text, texts))


def _untied(values: Floats, decisions: Decisions) -> Floats:
    """Raise the winner of each tie by the smallest step, so that `argmax` agrees with `predict`."""
    rows = np.flatnonzero(values.argmax(axis=1) != decisions.order[:, 0])
    untied = values.copy()
    untied[rows, decisions.order[rows, 0]] = np.nextafter(values[rows].max(axis=1), np.inf)
    return untied


def _probabilities(decisions: Decisions) -> Floats:
    """Turn confidences into rows that sum to 1. Without a calibration, use a softmax of the scores."""
    scores, confidences = decisions.scores, decisions.confidences
    if confidences is None:
        spread = np.maximum(scores.std(axis=1, keepdims=True), 1e-12)
        weights = np.exp((scores - scores.max(axis=1, keepdims=True)) / spread)
        return np.asarray(weights / weights.sum(axis=1, keepdims=True))
    ranked: Any = np.zeros(scores.shape)
    ranked[:, : confidences.shape[1]] = confidences
    # What the candidates leave goes to the classes after the best, as far as that keeps their order.
    spare = (1 - ranked.sum(axis=1, keepdims=True)) / (ranked.shape[1] - 1)
    ranked[:, 1:] += np.minimum(spare, 0.99 * (ranked[:, :1] - ranked[:, 1:2]))
    ranked += (1 - ranked.sum(axis=1, keepdims=True)) / ranked.shape[1]
    return np.take_along_axis(np.clip(ranked, 0, 1), decisions.order.argsort(axis=1), axis=1)
