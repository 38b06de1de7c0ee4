"""A classifier with every option resolved, and the guard that stands between it and ngstore."""

import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from itertools import count
from typing import Any, Literal

import numpy as np

from ngstore.api import (
    Classifier,
    Counts,
    Example,
    Ints,
    Ngrams,
    Reasons,
    Scheme,
    Scores,
    State,
    Texts,
    Totals,
)
from ngstore.documents import digest
from ngstore.errors import NgstoreError, PluginError, SpecError
from ngstore.models.registry import ForWorker, Plugin
from ngstore.models.training import Source

Decision = Literal["auto", "best", "threshold"]


@dataclass(frozen=True, eq=False)
class Model:
    #: The shortest spec for it, which leaves out the options that have their defaults.
    spec: str
    #: The spec with every option.
    full_spec: str
    options: Mapping[str, Any]
    decision: Decision
    classifier: Classifier
    #: The classifier, then every plugin that it was given.
    plugins: Sequence[Plugin]
    #: What the scores depend on besides the documents: options, versions and code.
    scoring_key: str
    #: A hash of the files that its options name. Empty if they name none.
    files: str

    @property
    def name(self) -> str:
        """The classifier's."""
        return self.plugins[0].name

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

    def schemes(self) -> list[Scheme]:
        return list(dict.fromkeys(self.classifier.schemes()))

    def fit(self, training: Any) -> "Fitted":
        """`training` is a `Source`, or the `Training` that an enclosing classifier was given."""
        source = training.source if isinstance(training, _Training) else training
        with blamed(self.plugins[0]):
            scorer = self.classifier.fit(_Training(source, self.scoring_key))
        return Fitted(self, scorer, len(source.categories))

    def __reduce__(self) -> tuple[Any, ...]:
        return _parse_again, (self.full_spec, self.fingerprint, ForWorker(self.plugins))

    def __repr__(self) -> str:
        return f"Model({json.dumps(self.spec)})"


def _parse_again(full_spec: str, fingerprint: str, registered: ForWorker) -> Model:
    from ngstore.models.parsing import parse

    registered.register()
    model = parse(full_spec, files=True)
    if model.fingerprint != fingerprint:
        raise PluginError(
            f"the plugins of '{model.spec}' are not the same here as where the work was started"
        )
    return model


@contextmanager
def blamed(plugin: Plugin) -> Iterator[None]:
    """Name the plugin in whatever goes wrong inside it."""
    try:
        yield
    except (NgstoreError, MemoryError):
        raise
    except Exception as error:
        raise plugin.failure(error) from error


@dataclass(frozen=True)
class Fitted:
    model: Model
    scorer: Any
    width: int

    @property
    def leaves_out(self) -> bool:
        return hasattr(self.scorer, "score_left_out")

    @property
    def resolved(self) -> Mapping[str, Any]:
        """The values that the data gave to options such as `length=auto`."""
        return dict(getattr(self.scorer, "resolved", {}))

    def score(self, texts: Texts) -> Scores:
        with blamed(self.model.plugins[0]):
            return self._checked(self.scorer.score(texts), len(texts))

    def score_left_out(self, texts: Texts, labels: Sequence[tuple[int, ...]]) -> Scores:
        with blamed(self.model.plugins[0]):
            return self._checked(self.scorer.score_left_out(texts, labels), len(texts))

    def explain(self, texts: Texts, category: int) -> Reasons:
        if not hasattr(self.scorer, "explain"):
            raise SpecError(f"{self.model.plugins[0]} cannot explain its scores: choose another with --model")
        with blamed(self.model.plugins[0]):
            reasons: Reasons = self.scorer.explain(texts, category)
        return reasons

    def _checked(self, result: Any, texts: int) -> Scores:
        scores = result if isinstance(result, Scores) else Scores(result)
        values = np.asarray(scores.values, np.float64)
        if values.shape != (texts, self.width):
            raise PluginError(
                f"{self.model.plugins[0]} returned scores of shape {values.shape}, "
                f"not a row per text and a column per category: {(texts, self.width)}"
            )
        if not np.isfinite(values).all():
            raise PluginError(f"{self.model.plugins[0]} returned a score that is NaN or infinite")
        evidence = np.asarray(values.any(axis=1) if scores.evidence is None else scores.evidence, bool)
        return Scores(values, evidence, scores.neighbours)


class _Training:
    """The `api.Training` of one model, whose cached state no other model can meet."""

    def __init__(self, source: Source, key: str) -> None:
        self.source = source
        self._keys = (f"{key} {call}" for call in count())

    @property
    def categories(self) -> Sequence[str]:
        return self.source.categories

    @property
    def sizes(self) -> Ints:
        return self.source.sizes

    def totals(self, scheme: Scheme) -> Totals:
        return self.source.totals(scheme)

    def lookup(self, scheme: Scheme, ngrams: Ngrams) -> Counts:
        return self.source.lookup(scheme, ngrams)

    def counts(self, scheme: Scheme) -> Counts:
        return self.source.counts(scheme)

    def examples(self) -> Sequence[Example]:
        return self.source.examples()

    def cached(self, compute: Callable[[], State]) -> State:
        return self.source.remember(next(self._keys), compute)
