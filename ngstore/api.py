"""All that a plugin imports. The built-in plugins use nothing else.

A *measure*, a *unit*, a *smoother* and an *encoder* are functions; a *classifier* is a class. Their keyword
arguments with defaults are their options: ngstore parses them from a spec by their annotations,
lists them in `ngstore plugins`, and sweeps over them. Raise `ValueError` to refuse a value.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple, Protocol, TypeVar

import numpy as np
from numpy.typing import NDArray

from ngstore.core import unicode
from ngstore.core.quoting import Passage, passages
from ngstore.messages import Message
from ngstore.ngrams.arrays import Bools, Floats, Ints, sums
from ngstore.ngrams.comparing import Overlaps, StoredProfiles
from ngstore.ngrams.joining import joined
from ngstore.ngrams.matching import Matcher, Matches, Postings
from ngstore.ngrams.profiles import Comparison, Profile, read_only
from ngstore.ngrams.schemes import Scheme, Tokens, Unit
from ngstore.ngrams.sparse import Counts, Table
from ngstore.ngrams.streams import Distinct
from ngstore.ngrams.texts import Features, Texts, chunks
from ngstore.ngrams.vocabulary import Ngrams
from ngstore.ngrams.words import Words, split_words
from ngstore.readers import reading
from ngstore.readers.columns import ColumnRules
from ngstore.readers.plugin import InputFile, reader
from ngstore.readers.rows import BadFileError, BadRow, ColumnError, LeftOut, Preamble, Row, Rows

__all__ = [
    "BadFileError",
    "BadRow",
    "Bools",
    "Classifier",
    "ColumnError",
    "ColumnRules",
    "Comparison",
    "Counts",
    "Distinct",
    "Encoder",
    "Example",
    "Explains",
    "Features",
    "Fitted",
    "Floats",
    "InputFile",
    "Ints",
    "LeavesOut",
    "LeftOut",
    "Level",
    "Matcher",
    "Matches",
    "Measure",
    "MeasuresCategories",
    "Message",
    "Model",
    "Neighbour",
    "Ngrams",
    "Overlaps",
    "Passage",
    "Postings",
    "Preamble",
    "Profile",
    "Reasons",
    "Row",
    "Rows",
    "Scheme",
    "Scorer",
    "Scores",
    "ScoresSample",
    "Smoothed",
    "Smoother",
    "State",
    "StoredProfiles",
    "Table",
    "Texts",
    "Tokens",
    "Totals",
    "Training",
    "Unit",
    "Vectors",
    "Words",
    "chunks",
    "encoder",
    "joined",
    "measure",
    "passages",
    "plugin",
    "read_only",
    "reader",
    "reading",
    "split_words",
    "sums",
    "unicode",
    "unit",
    "with_copies",
]

Function = TypeVar("Function", bound=Callable[..., Any])


def plugin(name: str) -> Any:
    """Return the default of an option that names another plugin: `unit: Unit = plugin("word")`."""
    return name


def _declare(**facts: object) -> Callable[[Function], Function]:
    """Return a decorator that records these facts as attributes of a function."""

    def decorate(function: Function) -> Function:
        vars(function).update(facts)
        return function

    return decorate


# Units


def unit(
    *,
    version: str | Callable[[], str],
    batch: Callable[..., Sequence[Tokens]] | None = None,
    portable: bool = False,
) -> Callable[[Function], Function]:
    """Declare optional facts about a unit, which is a function from a text to its `Tokens`.

    Stored counts are recounted when `version` changes, so it must cover the unit's rules and dictionaries.
    Without it, the package's version is used. ngstore adds this Python's Unicode version, unless the unit is
    `portable`, which promises the same tokens on every Python. The `unicode` module helps a unit to keep that
    promise.

    `batch` is a function that takes a list of texts and the same options. It is for units that are faster
    when they see many texts at once. It may return the `Words` of `split_words`, which are quickest to count.
    """
    return _declare(version=version, batch=batch, portable=portable)


# Encoders

#: An array with a row for each text.
Vectors = NDArray[np.float32]


@dataclass(frozen=True)
class Encoder:
    """An encoder plugin with its options chosen. A classifier gets its vectors from `Training`."""

    name: str
    #: The options that differ from their defaults, as in a spec.
    variant: str
    #: This changes whenever the same text might give another vector.
    version: str
    encode: Callable[[Sequence[str]], Vectors] = field(compare=False, repr=False)

    def __str__(self) -> str:
        return self.name + (f" ({self.variant})" if self.variant else "")


def encoder(
    *, version: str | Callable[[], str], fetch: Callable[..., Mapping[str, Any]] | None = None
) -> Callable[[Function], Function]:
    """Declare optional facts about an encoder, which is a function from a list of texts to their `Vectors`.

    Stored vectors are made again when `version` changes.

    `fetch` takes the same options, and is called only for a spec that the user has just given. It may
    download a model, which the encoder itself must never do. It returns the options that pin what it found,
    and the store saves those. A short spec leaves out the option `revision`.
    """
    return _declare(version=version, fetch=fetch)


# Measures


class Measure(Protocol):
    """A distance between a document's profile and a category's. Smaller means closer."""

    @property
    def needs_corpus(self) -> bool: ...

    @property
    def is_symmetric(self) -> bool: ...

    def __call__(self, comparison: Comparison, /) -> float: ...


def measure(
    *, symmetric: bool = False, zero_on_self: bool = False, corpus: bool = False
) -> Callable[[Function], Function]:
    """Declare optional facts about a measure.

    `plugins check` tests the claims `symmetric` and `zero_on_self`. `distances` calls a symmetric measure
    only once for each pair. Set `corpus` if the measure reads `Comparison.corpus`.
    """
    return _declare(symmetric=symmetric, zero_on_self=zero_on_self, corpus=corpus)


# Smoothers


@dataclass(frozen=True)
class Level:
    """The k-grams that one category has seen, for one k. Every array has an element per k-gram."""

    counts: Floats
    #: A number for the k-gram's first k - 1 tokens.
    contexts: Ints
    #: The number of distinct tokens that precede the k-gram. At the top level, and at the start of a text,
    #: this is its plain count.
    continuations: Floats
    #: The number of tokens that all categories share, with the end mark and the unknown token.
    vocabulary_size: int

    @cached_property
    def totals(self) -> Floats:
        """The sum of the counts in the k-gram's context."""
        return sums(self.contexts, self.counts, 0)[self.contexts]

    @cached_property
    def followers(self) -> Ints:
        """The number of distinct k-grams in the k-gram's context."""
        return np.bincount(self.contexts)[self.contexts]

    def seen(self, times: int) -> int:
        """Return the number of k-grams that have exactly this count."""
        return int(np.count_nonzero(self.counts == times))

    def continued(self) -> "Level":
        """Return this level with its continuation counts in place of its counts, as Kneser-Ney needs."""
        return replace(self, counts=self.continuations)


class Smoothed(NamedTuple):
    """The probability of each seen k-gram, as a fraction.

    The probability that is left over in a context goes to the lower order.
    """

    numerators: Floats
    #: All the k-grams of one context have the same denominator.
    denominators: Floats


class Smoother(Protocol):
    """A function that turns one category's k-gram counts into probabilities."""

    def __call__(self, level: Level, /) -> Smoothed: ...


# Classifiers

#: What `Training.cached` can keep: plain arrays and tables, never objects.
State = Mapping[str, NDArray[Any] | Table]


class Example(NamedTuple):
    """A training document."""

    id: str
    text: str
    #: Indices into `Training.categories`.
    labels: tuple[int, ...]
    #: Its values in the store's feature columns.
    features: Features = {}  # noqa: RUF012
    #: Its value in the store's time column, in seconds since 1970, if it has one.
    time: float | None = None


def with_copies(examples: Sequence[Example]) -> list[tuple[int, ...]]:
    """Return each example's labels, together with those of the other examples that have the same text.

    This is the form in which `score_left_out` takes labels.
    """
    labels: dict[str, list[int]] = {}
    for example in examples:
        labels.setdefault(example.text, []).extend(example.labels)
    return [tuple(labels[example.text]) for example in examples]


class Totals(NamedTuple):
    """The sums of a scheme's `values` and `documents`, with an element per category."""

    counts: Floats
    documents: Floats


class Training(Protocol):
    """A read-only view of the labelled documents: a store, a fold of it, or a copy in memory."""

    @property
    def categories(self) -> Sequence[str]:
        """The names in order. Category k is column k of every table, and of the scores."""

    @property
    def sizes(self) -> Ints:
        """The number of documents in each category."""

    @property
    def feature_schemes(self) -> Sequence[Scheme]:
        """A scheme for each feature column, in the order of their names. The store keeps their counts."""

    def totals(self, scheme: Scheme) -> Totals:
        """Return each category's total count and total document frequency under a scheme."""

    def lookup(self, scheme: Scheme, ngrams: Ngrams) -> Counts:
        """Return the category counts of these n-grams, a row for each. It may be called after `fit`."""

    def match(self, scheme: Scheme, texts: Texts) -> Matches:
        """Find the texts' n-grams in the category counts, quickly. It may be called after `fit`."""

    def counts(self, scheme: Scheme) -> Counts:
        """Return the category counts of every n-gram."""

    def examples(self) -> Sequence[Example]:
        """Return every document, in an order that depends only on the documents' contents."""

    def sample(self) -> Sequence[Example]:
        """Return the bounded sample that confidence is calibrated on.

        It is the later half of `recent`. Without that, it is a random sample with all copies of its texts.
        """

    def recent(self) -> Sequence[Example]:
        """Return a bounded number of the latest documents, the oldest first. Without times, it is empty."""

    def repeated(self) -> Sequence[Example]:
        """Return an example for each text that is stored many times, with the labels of all its copies."""

    def vectors(self, encoder: Encoder) -> Vectors:
        """Return a vector for each of `examples`."""

    def encode(self, encoder: Encoder, texts: Texts) -> Vectors:
        """Return the vectors of any texts, reusing stored ones. It may be called after `fit`."""

    def nearest(self, encoder: Encoder, texts: Texts, count: int) -> list[list["Neighbour"]]:
        """Return the documents with the highest cosine similarity to each text.

        It may be called after `fit`. A model file holds no documents, so there the lists are empty.
        """

    def cached(self, compute: Callable[[], State]) -> State:
        """Return `compute()`, or its earlier result for the same model, plugin versions and documents."""


class Neighbour(NamedTuple):
    """A stored document that is similar to a text."""

    id: str
    similarity: float


class Scores(NamedTuple):
    """What `Scorer.score` returns when it has more to say than the scores."""

    values: Floats
    #: This is false for a text of which the classifier knows nothing. By default, it is false for a text
    #: whose scores are all zero.
    evidence: Bools | None = None
    #: The training documents that each text's scores rest on.
    neighbours: Sequence[Sequence[Neighbour]] | None = None
    #: How much evidence each text has for its best category, from 0 upwards. Give it if the scores do not
    #: show that, as probabilities do not. By default it is the best score's lead over the mean.
    strength: Floats | None = None
    #: For each text and category, the share of the text that the category accounts for, from 0 to 1. It
    #: helps confidence to tell a text that belongs to no category.
    coverage: Floats | None = None


class Scorer(Protocol):
    """A fitted classifier. It may be called from several threads at once.

    If it has a true attribute `reads_own_words`, its scores rest on `Texts.own`. Confidence then disregards
    quoted replies and signatures too.
    """

    def score(self, texts: Texts) -> Floats | Scores:
        """Return a row per text and a column per category. Scores are finite, and higher is better."""


class Classifier(Protocol):
    """A class whose constructor takes its options, such as a dataclass.

    Its class attribute `per_category`, if it has one, promises that no score depends on a category's name,
    and lists the cached entries (`*` matches any text) whose columns or last axis are the categories. A store
    then keeps the fitted state and the calibration when a category is renamed.

    A store keeps the documents' vectors for each of its options that is an `Encoder`.
    """

    def schemes(self) -> Sequence[Scheme]:
        """Return the schemes whose category counts it reads. A store keeps those up to date."""

    def fit(self, training: Training) -> Scorer:
        """Return a scorer for the categories of `training`."""


@dataclass(frozen=True)
class Reasons:
    """One text's score for one category, in parts that add up to it."""

    #: For each scheme, a value per n-gram of `texts.count(scheme)`.
    parts: Mapping[Scheme, Floats] = field(default_factory=dict)
    #: What belongs to no n-gram, such as a prior.
    base: float = 0.0
    #: The training documents that are most like the text.
    neighbours: Sequence[Neighbour] = ()
    #: If the classifier weighs the writer's own `passages` apart, the share of each value in `parts` that
    #: comes from the other passages.
    quoted: Mapping[Scheme, Floats] | None = None


class Explains(Protocol):
    """A scorer with this method works with `ngstore explain`."""

    def explain(self, texts: Texts, category: int) -> Reasons:
        """Split a category's score into its parts. `texts` holds exactly one text."""


class LeavesOut(Protocol):
    """A scorer with this method is calibrated and audited without being fitted again."""

    def score_left_out(self, texts: Texts, labels: Sequence[tuple[int, ...]]) -> Floats | Scores:
        """Score each training text as if it, with its copies, had been removed.

        `labels` has a category once for each copy of the text that is in it. What was learnt from
        `Training.sample` may stay as it is.
        """


class ScoresSample(Protocol):
    """A scorer that has made held-out scores while it was fitted can spare calibration a second pass."""

    def score_sample(self) -> Floats | Scores:
        """Score each text of `Training.sample` as if it, with its copies, had been removed."""


class MeasuresCategories(Protocol):
    """A scorer with this method works with `ngstore distances`."""

    def distances(self) -> Floats:
        """Return the distance from each category, treated as a text, to each category."""


class Fitted(Protocol):
    """What `Model.fit` returns: a scorer whose results have been checked."""

    @property
    def scorer(self) -> Scorer: ...

    @property
    def reads_own_words(self) -> bool: ...

    def score(self, texts: Texts) -> Scores:
        """Score the texts. The result always has `evidence` and `strength`."""

    def score_sample(self) -> Scores:
        """Score the sample as `ScoresSample` does, refitting if it cannot leave a document out."""

    def explain(self, texts: Texts, category: int) -> Reasons: ...


class Model(Protocol):
    """A classifier with its options chosen, for classifiers that are built from others."""

    def schemes(self) -> Sequence[Scheme]: ...

    def fit(self, training: Training) -> Fitted: ...
