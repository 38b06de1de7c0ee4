"""A classifier with every option resolved, and the checks on what it returns."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cached_property
from itertools import count
from typing import Any, Literal

import numpy as np

from ngstore.api import (
    Classifier,
    Counts,
    Encoder,
    Example,
    Floats,
    Ints,
    Matches,
    Neighbour,
    Ngrams,
    Reasons,
    Scheme,
    Scores,
    State,
    Table,
    Texts,
    Totals,
    Unit,
    Vectors,
)
from ngstore.core.documents import digest
from ngstore.errors import NgstoreError, PluginError, SpecError
from ngstore.kernels.ranking import are_finite
from ngstore.messages import Message
from ngstore.models import held_out, spec
from ngstore.models.options import show
from ngstore.models.training import StateKey, TrainingData
from ngstore.runtime.registry import ForWorker, Plugin

Decision = Literal["auto", "best", "threshold"]


@dataclass(frozen=True, eq=False)
class Model:
    """A classifier with all of its options chosen. `parsing.parse` makes one from a spec."""

    #: The shortest spec for it, which leaves out the options that have their defaults.
    spec: str
    #: The spec with every option.
    full_spec: str
    options: Mapping[str, Any]
    decision: Decision
    classifier: Classifier
    #: The classifier, then every plugin that it was given.
    plugins: Sequence[Plugin]
    #: The units and the encoders that its options name.
    units: Sequence[Unit]
    encoders: Sequence[Encoder]
    #: A hash of all that the scores depend on besides the documents: options, versions and code.
    scoring_key: str
    #: A hash of the files that its options name. Empty if they name none.
    files: str
    #: The function with which a worker makes this model again, since it must load the plugins for itself.
    parse_again: Callable[[str, str, ForWorker], "Model"]

    @property
    def name(self) -> str:
        """The name of the classifier."""
        return self.plugins[0].name

    def state_name(self, number: int) -> str:
        """Return the name of a state that its classifier caches. Most cache just one, whose number is 0."""
        options = {name: show(value) for name, value in self.options.items() if name != "decision"}
        return f"{spec.write(self.name, options)}#{number}"

    @cached_property
    def fingerprint(self) -> str:
        return digest(self.scoring_key + self.decision)

    @property
    def versions(self) -> dict[str, dict[str, str | None]]:
        return {
            f"{plugin.kind} {plugin.name}": {
                "package": plugin.package,
                "version": plugin.version,
                "code": plugin.code,
            }
            for plugin in self.plugins
        }

    @property
    def ignores_names(self) -> bool:
        """Whether all of its classifiers promise that renaming a category changes no score."""
        return all(hasattr(p.target, "per_category") for p in self.plugins if p.kind == "classifier")

    def reordered(self, state: State, columns: Ints) -> State:
        """Return its classifier's cached state with each category k moved to `columns[k]`."""
        patterns, old_columns = getattr(self.classifier, "per_category", ()), columns.argsort()
        return dict(state) | {
            name: value.reordered(columns) if isinstance(value, Table) else value[..., old_columns]
            for name, value in state.items()
            if any(fnmatchcase(name, pattern) for pattern in patterns)
        }

    def schemes(self) -> list[Scheme]:
        return list(dict.fromkeys(self.classifier.schemes()))

    def fit(self, training: Any) -> "Fitted":
        """Fit the classifier on a `TrainingData`, or on the `Training` of an enclosing classifier."""
        if isinstance(training, _Training):
            data, owner = training.data, training.owner
        else:
            data, owner = training, self.full_spec
        with naming_plugin(self.plugins[0]):
            scorer = self.classifier.fit(_Training(data, self, owner))
        return Fitted(self, scorer, data)

    def __reduce__(self) -> tuple[Any, ...]:
        return self.parse_again, (self.full_spec, self.fingerprint, ForWorker(self.plugins))

    def __repr__(self) -> str:
        return f"Model({json.dumps(self.spec)})"


class naming_plugin:
    """Report any unexpected exception in the block as a failure of this plugin.

    Every answer enters such a block, and a class takes a quarter of a generator's time.
    """

    def __init__(self, plugin: Plugin) -> None:
        self._plugin = plugin

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        if isinstance(error, Exception) and not isinstance(error, NgstoreError | MemoryError):
            raise self._plugin.failure(error) from error


@dataclass(frozen=True)
class Fitted:
    """A fitted classifier, wrapped so that its results are checked and its failures name the plugin."""

    model: Model
    scorer: Any
    data: TrainingData

    @property
    def leaves_out(self) -> bool:
        """Whether it can score a training document as if that were not stored, without a new fit."""
        return hasattr(self.scorer, "score_left_out")

    @property
    def reads_own_words(self) -> bool:
        """Whether its scores rest on the writers' own words, and not on what they quote."""
        return bool(getattr(self.scorer, "reads_own_words", False))

    def words_read(self, texts: Texts) -> Texts:
        """Return the part of each text that its scores rest on."""
        return texts.own if self.reads_own_words else texts

    @property
    def resolved(self) -> Mapping[str, Any]:
        """The values that the data gave to options such as `length=auto`."""
        return dict(getattr(self.scorer, "resolved", {}))

    def score(self, texts: Texts) -> Scores:
        with naming_plugin(self.model.plugins[0]):
            return self._checked(self.scorer.score(texts), len(texts))

    def score_left_out(self, texts: Texts, labels: Sequence[tuple[int, ...]]) -> Scores:
        with naming_plugin(self.model.plugins[0]):
            return self._checked(self.scorer.score_left_out(texts, labels), len(texts))

    def score_sample(self) -> Scores:
        """Return the held-out scores of the calibration sample, which are computed once."""
        return self._sample_scores

    @cached_property
    def _sample_scores(self) -> Scores:
        if not hasattr(self.scorer, "score_sample"):
            return held_out.of_sample(self)
        with naming_plugin(self.model.plugins[0]):
            return self._checked(self.scorer.score_sample(), len(self.data.sample()))

    def explain(self, texts: Texts, category: int) -> Reasons:
        if not hasattr(self.scorer, "explain"):
            message = Message(
                "{plugin} cannot explain its scores: choose another {option.model}",
                plugin=str(self.model.plugins[0]),
            )
            raise SpecError(message, parameter="model")
        with naming_plugin(self.model.plugins[0]):
            reasons: Reasons = self.scorer.explain(texts, category)
        return reasons

    def contrast(self, texts: Texts, ours: Ints, theirs: Ints) -> Mapping[Scheme, Floats] | None:
        """Return how much more each pair of a text and an n-gram adds to one category than to another.

        `ours` and `theirs` have a category for each text. It returns None if the scorer cannot tell.
        """
        if not hasattr(self.scorer, "contrast"):
            return None
        with naming_plugin(self.model.plugins[0]):
            differences: Mapping[Scheme, Floats] = self.scorer.contrast(texts, ours, theirs)
        return differences

    def _checked(self, result: Any, texts: int) -> Scores:
        """Check the scores that a plugin returned for this many texts, and fill in what it left out.

        The arrays come back contiguous and of the right shapes, which the kernels rely on.
        """
        scores = result if isinstance(result, Scores) else Scores(result)
        values, evidence, neighbours, strength, coverage = scores
        shape = texts, len(self.data.categories)
        values = self._array("scores", values, np.float64, shape)
        if not are_finite(values):
            raise PluginError(f"{self.model.plugins[0]} returned a score that is NaN or infinite")
        if evidence is None:
            evidence = values.any(axis=1)
        if strength is None:
            strength = values.max(axis=1) - values.mean(axis=1)
        return Scores(
            values,
            self._array("evidence", evidence, np.bool_, (texts,)),
            neighbours,
            self._array("strength", strength, np.float64, (texts,)),
            None if coverage is None else self._array("coverage", coverage, np.float64, shape),
        )

    def _array(self, name: str, given: Any, dtype: type, shape: tuple[int, ...]) -> Any:
        """Return a part of a plugin's scores as a contiguous array, which must have this shape."""
        array: Any = np.asarray(given, dtype, "C")
        if array.shape != shape:
            wanted = "a row per text and a column per category" if len(shape) == 2 else "a value per text"
            raise PluginError(
                f"{self.model.plugins[0]} returned {name} of shape {array.shape}, not {wanted}: {shape}"
            )
        return array


class _Training:
    """The `api.Training` that one classifier is given. It names that classifier's cached states."""

    def __init__(self, data: TrainingData, model: Model, owner: str) -> None:
        self.data, self.owner = data, owner
        self._model = model
        self._state_numbers = count()

    @property
    def categories(self) -> Sequence[str]:
        return self.data.categories

    @property
    def sizes(self) -> Ints:
        return self.data.sizes

    @property
    def feature_schemes(self) -> Sequence[Scheme]:
        return self.data.feature_schemes

    def totals(self, scheme: Scheme) -> Totals:
        return self.data.totals(scheme)

    def lookup(self, scheme: Scheme, ngrams: Ngrams) -> Counts:
        return self.data.lookup(scheme, ngrams)

    def match(self, scheme: Scheme, texts: Texts) -> Matches:
        return self.data.match(scheme, texts)

    def counts(self, scheme: Scheme) -> Counts:
        return self.data.counts(scheme)

    def examples(self) -> Sequence[Example]:
        return self.data.examples()

    def sample(self) -> Sequence[Example]:
        return self.data.sample()

    def recent(self) -> Sequence[Example]:
        return self.data.recent()

    def repeated(self) -> Sequence[Example]:
        return self.data.repeated()

    def vectors(self, encoder: Encoder) -> Vectors:
        return self.data.vectors(encoder)

    def encode(self, encoder: Encoder, texts: Texts) -> Vectors:
        return self.data.vector_index.of(encoder, texts)

    def nearest(self, encoder: Encoder, texts: Texts, count: int) -> list[list[Neighbour]]:
        return self.data.nearest(encoder, texts, count)

    def cached(self, compute: Callable[[], State]) -> State:
        model, number = self._model, next(self._state_numbers)
        reorder = model.reordered if model.ignores_names else None
        key = StateKey(model.state_name(number), f"{model.scoring_key} {number}", reorder, self.owner)
        return self.data.cached(key, compute)
