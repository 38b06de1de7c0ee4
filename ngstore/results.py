"""What `Store` returns. All of it can be imported from `ngstore`."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

Abstention = Literal["empty", "unknown script", "no evidence", "low confidence"]


# Updates


@dataclass(frozen=True)
class CategoryLoss:
    """A category that loses most of its documents: `lost` of the `documents` that it had."""

    name: str
    documents: int
    lost: int


@dataclass(frozen=True)
class Update:
    """What a change did, or with `dry_run` would do. `revision` is the store's afterwards."""

    revision: int
    added: int = 0
    changed: int = 0
    unchanged: int = 0
    removed: int = 0
    new_categories: list[str] = field(default_factory=list)
    #: The ids of the documents that have lost the labels which a person gave them.
    dropped_corrections: list[str] = field(default_factory=list)
    #: Whether it made a new revision.
    revised: bool = False
    dry_run: bool = False
    #: The stored texts that got another under their id, and the documents whose labels changed.
    replaced: int = 0
    relabelled: int = 0
    #: Of the relabelled documents, those that lost their labels and now wait in the inbox.
    to_inbox: int = 0
    #: The changes to texts that neither had nor got a label. The tallies above leave them out.
    inbox_added: int = 0
    inbox_changed: int = 0
    inbox_removed: int = 0
    #: The ids that lost their saved answers, and no text.
    answers_removed: int = 0
    #: Without the categories that the command named.
    category_losses: list[CategoryLoss] = field(default_factory=list)
    #: What it erases, replaces and relabels, in sentences that every interface shows.
    effects: list[str] = field(default_factory=list)
    #: In a dry run, what a real one would ask about.
    doubts: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Removal(Update):
    """What `remove` did."""

    #: Ids that no document had. They stay out of later imports too, and their saved predictions are erased.
    missing: int = 0
    #: Texts that were erased from the inbox.
    inbox: int = 0


@dataclass(frozen=True)
class Relabelling(Update):
    """What `relabel` did."""

    #: Of the unchanged documents, those whose labels a person has now confirmed.
    confirmed: int = 0
    #: Rows of a review sheet that were skipped, since the document has changed since the sheet was written.
    stale: int = 0


@dataclass(frozen=True)
class Undone(Update):
    """What `undo` did, and what it could not bring back."""

    undoes: int = 0
    #: How many texts the revision replaced or removed, by the source that had them: "" for a program.
    lost_texts: dict[str, int] = field(default_factory=dict)
    #: Documents whose metadata it replaced. They keep the new.
    lost_metadata: int = 0


@dataclass(frozen=True)
class TrainingSummary(Update):
    """What `train` did with its input."""

    #: Rows whose document keeps its corrected labels, and rows whose label led to a renamed category.
    kept_relabels: int = 0
    redirected: int = 0
    #: Rows of a removed document or category.
    kept_out: int = 0
    #: Documents from another source whose labels this input has replaced.
    taken_over: int = 0
    #: Of the removed documents, those whose row arrived with an empty text.
    redacted: int = 0
    #: Rows that repeat another's id and text, and texts under differing labels.
    repeats: int = 0
    conflicts: int = 0
    #: Rows left out: with no label, with no text, and bad ones under `skip_bad`.
    unlabelled: int = 0
    empty: int = 0
    skipped: Sequence[str] = ()
    #: By file, where it is not UTF-8.
    encodings: dict[str, str] = field(default_factory=dict)
    #: The parts of the store's `ColumnMapping` that the options changed, in words.
    mapping_changes: Sequence[str] = ()
    #: By reason, the rows that their file marks as no longer valid, such as deleted mail.
    left_out: dict[str, int] = field(default_factory=dict)
    #: The rows and annotations whose labels lost to those of most others for the same text.
    outvoted: int = 0
    #: The text columns that look like HTML, and were stored with their tags.
    html_columns: Sequence[str] = ()


@dataclass(frozen=True)
class InboxUpdate:
    """What `add_to_inbox` did with its input. `waiting` is the size of the inbox afterwards."""

    waiting: int
    added: int = 0
    changed: int = 0
    unchanged: int = 0
    #: Rows left out: of a stored document, of a removed one, and with no text.
    labelled: int = 0
    kept_out: int = 0
    empty: int = 0
    mapping_changes: Sequence[str] = ()
    #: As in `Update`.
    revision: int = 0
    revised: bool = False
    effects: list[str] = field(default_factory=list)
    doubts: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Revision:
    """One committed change, and how many documents and inbox texts it touched."""

    id: int
    created_at: str
    command: str
    added: int
    changed: int
    removed: int
    author: str | None
    #: The input that it read, if it read one.
    source: str | None
    undoes: int | None


@dataclass(frozen=True)
class LabelChange:
    """Who gave a document a label, took it away or confirmed it."""

    revision: int
    created_at: str
    author: str | None
    command: str
    source: str | None
    #: None where the document itself was removed.
    category: str | None
    change: Literal["added", "removed", "confirmed"]


# Answers


@dataclass(frozen=True)
class Score:
    """One category's score for a text."""

    label: str
    #: Higher is better.
    score: float
    confidence: float | None


@dataclass(frozen=True)
class Prediction:
    """The answer for one text."""

    id: str | None
    #: The best label, or None when it abstains.
    label: str | None
    labels: list[str]
    #: The probability that the best label is right. None if it cannot be known.
    confidence: float | None
    scores: list[Score]
    model: str
    revision: int
    #: Why there is no label.
    abstained: Abstention | None = None
    #: The stored documents that the answer rests on, where the classifier names them.
    neighbours: list[dict[str, Any]] | None = None
    #: The best category, also where `min_confidence` withheld it or gave its parent instead.
    best_guess: str | None = None


@dataclass(frozen=True)
class Waiting:
    """A text in the inbox."""

    id: str
    suggestion: str | None
    confidence: float | None
    #: How far the suggestion's score is above the runner-up's.
    lead: float | None
    text: str
    metadata: dict[str, Any] | None


@dataclass(frozen=True)
class Contribution:
    """One n-gram's part in the scores of the label and of the runner-up."""

    unit: str
    n: int
    ngram: str
    #: Its occurrences in the text.
    count: int
    contribution: float
    runner_up_contribution: float
    #: Above 0, it speaks for the label; below, for the runner-up.
    difference: float


@dataclass(frozen=True)
class Span:
    """A word of the text, with its share of the differences of the n-grams that it is in."""

    text: str
    weight: float


@dataclass(frozen=True)
class Similar:
    """A stored document that is like a text. The higher its score, the more so."""

    id: str
    score: float
    labels: list[str]
    excerpt: str


@dataclass(frozen=True)
class Explanation:
    """`score` is `base` plus all the contributions, and likewise for the runner-up."""

    label: str
    confidence: float | None
    score: float
    base: float
    runner_up: str
    runner_up_score: float
    runner_up_base: float
    #: From the strongest for the label to the strongest against it.
    contributions: list[Contribution]
    #: Joined, they are the text.
    spans: list[Span]
    model: str
    revision: int
    #: The stored documents that are most like the text, where the classifier names them.
    neighbours: list[Similar] = field(default_factory=list)


@dataclass(frozen=True)
class Suspect:
    """A stored document whose label is probably wrong."""

    id: str
    #: The label that is suggested instead.
    label: str
    current_labels: list[str]
    #: That the suggestion is right.
    confidence: float | None
    #: From 0 to 1: how far its own label is behind, against both the scores' range and their size.
    suspicion: float
    excerpt: str
    #: The same for a whole list. By it `relabel_from` knows a list that nobody has edited.
    sheet: str = ""
    text: str = ""
    metadata: dict[str, Any] | None = None


# Models and plugins


@dataclass(frozen=True)
class KeptModel:
    """A model whose counts the store keeps up to date."""

    name: str
    spec: str
    default: bool
    schemes: tuple[str, ...]


@dataclass(frozen=True)
class Prepared:
    """A model that is fitted and calibrated for one revision."""

    model: str
    revision: int
    decision: str
    #: False if there are too few documents for a confidence.
    calibrated: bool
    seconds: float


@dataclass(frozen=True)
class PruningCost:
    """How often a model's best label is right on held-out documents, with and without its rare n-grams."""

    documents: int
    whole_accuracy: float
    pruned_accuracy: float


@dataclass(frozen=True)
class ExportedModel:
    """A model file that has been written."""

    path: str
    model: str
    revision: int
    #: How many n-grams of the documents it holds.
    ngrams: int
    bytes: int
    #: False if there were too few documents for a confidence.
    calibrated: bool
    #: How many n-grams too few texts hold.
    ngrams_left_out: int
    #: None for an exact copy, and if there were too few documents to hold out.
    cost: PruningCost | None
    #: The categories with too few different texts to keep any n-gram that is theirs alone.
    small_categories: list[str]


@dataclass(frozen=True)
class PluginInfo:
    """An installed or registered plugin. `error` says why it cannot be used, if so."""

    kind: str
    name: str
    package: str | None
    version: str | None
    #: Each option's default, as a spec writes it.
    options: dict[str, str]
    summary: str
    error: str | None


# Looking inside


@dataclass(frozen=True)
class Category:
    name: str
    documents: int


@dataclass(frozen=True)
class LengthBand:
    """Documents of `shortest` to `longest` characters."""

    shortest: int
    longest: int
    documents: int


@dataclass(frozen=True)
class SchemeSize:
    """How much one scheme has counted."""

    unit: str
    variant: str
    n: int
    #: Distinct n-grams; for n = 1, the unit's vocabulary.
    ngrams: int
    occurrences: int
    #: The mean. A text too short for an n-gram counts as one token short.
    tokens_per_document: float


@dataclass(frozen=True)
class ColumnMapping:
    """The reading options that a store remembers from `train`. An empty part goes by the usual names."""

    text_columns: tuple[str, ...] = ()
    label_columns: tuple[str, ...] = ()
    id_column: str | None = None
    keep_columns: tuple[str, ...] = ()
    label_separator: str | None = None
    unlabelled_as: str | None = None
    literal_labels: bool = False
    level_columns: tuple[str, ...] = ()
    #: Set if the store's labels are paths.
    path_separator: str | None = None
    html_columns: tuple[str, ...] = ()
    #: Pairs of a label as inputs give it and its name.
    label_names: tuple[tuple[str, str], ...] = ()
    #: The encoding that was given for a file with these columns.
    encoding: str | None = None
    encoding_columns: tuple[str, ...] = ()


@dataclass(frozen=True)
class Info:
    """A description of a store and its corpus."""

    store: str
    bytes: int
    revision: int
    documents: int
    default_model: str | None
    label_column: str | None
    #: Documents with more than one label.
    several_labels: int
    #: Texts that more than one document has, and those of them whose copies are labelled differently.
    duplicate_texts: int
    conflicting_texts: int
    categories: list[Category]
    small_categories: list[str]
    lengths: list[LengthBand]
    schemes: list[SchemeSize]
    #: Whether removed text may still be in the database's files, until `compact` has rewritten them.
    erasure_pending: bool
    mapping: ColumnMapping
    #: Texts that wait for a label.
    inbox: int


@dataclass(frozen=True)
class Status:
    """What is quick to know about a store. All is 0 where there is none yet."""

    revision: int = 0
    documents: int = 0
    categories: int = 0
    inbox: int = 0
    erasure_pending: bool = False


@dataclass(frozen=True)
class StoredText:
    """A document; or, with no labels, a text in the inbox."""

    id: str
    text: str
    labels: list[str]
    source: str | None
    metadata: dict[str, Any] | None
    added_at: str | None


@dataclass(frozen=True)
class Found:
    """Some of the documents that a search found, and how many it found in all."""

    total: int
    documents: list[StoredText]


@dataclass(frozen=True)
class Duplicate:
    """One of a group of documents whose texts are equal, or nearly."""

    group: int
    id: str
    current_labels: list[str]
    #: Whether the group's documents differ in their labels.
    conflict: bool
    #: True for one document of each group.
    keep: bool
    #: To the document that links it with the group. It is 1 for an exact copy.
    similarity: float
    excerpt: str


@dataclass(frozen=True)
class ProfileRow:
    """One n-gram of a category's or a document's profile."""

    unit: str
    variant: str
    n: int
    rank: int
    ngram: str
    count: int
    frequency: float


@dataclass(frozen=True)
class Distinctive:
    """An n-gram that sets a category apart."""

    unit: str
    variant: str
    n: int
    ngram: str
    #: The share of the category's documents that hold it, and of the other categories'.
    share: float
    share_elsewhere: float
    #: The log-likelihood ratio G² of those two shares being different.
    strength: float


@dataclass(frozen=True)
class Difference:
    """Where a store disagrees with a recount of its documents."""

    #: Which part of the store.
    part: str
    problem: str


class Rows(list[dict[str, Any]]):
    """A query's rows as mappings. A column whose name is taken gets a number: `count`, `count_2`."""

    def __init__(self, names: Iterable[str], rows: Iterable[Iterable[Any]]) -> None:
        self.columns: list[str] = []
        for name in names:
            numbered = (f"{name}_{number}" for number in range(2, len(self.columns) + 2))
            self.columns.append(next(x for x in (name, *numbered) if x not in self.columns))
        super().__init__(dict(zip(self.columns, row, strict=True)) for row in rows)


# Runs


@dataclass(frozen=True, kw_only=True)
class Run:
    """One evaluation. Its figures are those of all the answers together, with or without folds."""

    id: int = 0
    name: str | None = None
    created_at: str = ""
    model: str
    #: With every option.
    spec: str
    classifier: str
    #: As resolved: `length=auto` has become a number here.
    options: Mapping[str, Any]
    decision: str | None
    revision: int
    documents: int
    accuracy: float
    micro_f1: float
    macro_f1: float
    #: With folds: the sample standard deviation and the mean of the folds' own figures.
    accuracy_sd: float | None = None
    micro_f1_sd: float | None = None
    macro_f1_sd: float | None = None
    accuracy_mean: float | None = None
    micro_f1_mean: float | None = None
    macro_f1_mean: float | None = None
    calibration_error: float | None
    folds: int | None
    seed: int
    #: The share of the training documents that was used.
    fraction: float
    source: str | None
    #: A fingerprint of the test documents and their labels.
    data: str
    #: How many test texts the model was also trained on.
    seen_in_training: int
    unknown_labels: Sequence[str]
    versions: Mapping[str, Any]
    fit_seconds: float
    score_seconds: float
    experiment: int | None = None
    #: The values that its sweep varied.
    point: Mapping[str, str] | None = None
    #: Equal for two runs that must give the same result.
    fingerprint: str = ""
    repeats: int = 1
    group_by: str | None = None
    #: The conditions `where` and `test_where`, without the values that might be someone's name.
    selection: str | None = None
    test_selection: str | None = None

    @property
    def ranking_key(self) -> tuple[float, float]:
        """What runs are ranked by. Higher is better."""
        return self.micro_f1, self.macro_f1


@dataclass(frozen=True)
class Experiment:
    """The runs of one sweep or tuning."""

    id: int
    name: str | None
    created_at: str
    grid: str
    runs: Sequence[Run]

    @property
    def best(self) -> Run:
        return max(self.runs, key=lambda run: run.ranking_key)

    @property
    def optimistic(self) -> bool:
        """Whether the best was chosen on the very test file that its figures come from."""
        return len(self.runs) > 1 and self.best.folds is None


@dataclass(frozen=True)
class CategoryMetrics:
    """`support` is the number of test documents that have the label."""

    category: str
    support: int
    precision: float
    recall: float
    f1: float


@dataclass(frozen=True)
class Tuning:
    """What a search for a better default model found."""

    #: The default model before and after.
    previous: str
    model: str
    changed: bool
    #: The best other model, its micro-F1 less the previous one's, and the 95% interval of that.
    challenger: str | None
    gain: float
    low: float
    high: float
    #: What an update costs now: the schemes to count, and the wait for the first answer after it.
    schemes: list[str]
    first_answer_seconds: float
    experiment: int
    #: The previous model's first.
    runs: list[Run]


# Reports and comparisons


@dataclass(frozen=True)
class Reliability:
    """The answers in one bin of confidence: their mean confidence, and the share that were right."""

    confidence: float
    accuracy: float
    documents: int


@dataclass(frozen=True)
class Coverage:
    """With this `min_confidence`: the share of documents answered, and of answers that are right."""

    threshold: float
    coverage: float
    accuracy: float


@dataclass(frozen=True)
class Headline:
    """One of a run's main figures."""

    metric: str
    value: float
    #: The 95% interval.
    low: float
    high: float


@dataclass(frozen=True)
class Confusion:
    """How often one label was given in place of another."""

    expected: str
    #: None where the label was missed and no wrong one was given in its place.
    predicted: str | None
    documents: int


@dataclass(frozen=True)
class Mistake:
    """A test document whose best label is wrong."""

    document: str
    expected: list[str]
    predicted: list[str]
    confidence: float | None
    excerpt: str | None


@dataclass(frozen=True)
class LengthMetrics:
    """Test documents of `shortest` to `longest` characters."""

    shortest: int
    longest: int
    documents: int
    micro_f1: float


@dataclass(frozen=True)
class WordLengthMetrics:
    """Test documents of `shortest` to `longest` words. The bins are of about equal size."""

    shortest: int
    longest: int
    documents: int
    micro_f1: float
    #: Over the folds; for a test file, the figure's standard error.
    deviation: float


@dataclass(frozen=True)
class Slice:
    """The figures of the test documents that have one value for a metadata key, or none."""

    key: str
    value: str | None
    documents: int
    accuracy: float
    micro_f1: float
    macro_f1: float


@dataclass(frozen=True)
class LevelMetrics:
    """The figures when every label is cut to its first `level` parts."""

    level: int
    categories: int
    accuracy: float
    micro_f1: float
    macro_f1: float


@dataclass(frozen=True)
class Report:
    """Everything that is known of one run."""

    run: Run
    headlines: list[Headline]
    #: Over all the folds at once.
    categories: list[CategoryMetrics]
    #: The cells of the confusion matrix off its diagonal, the fullest first.
    confusions: list[Confusion]
    #: The most confident first.
    mistakes: list[Mistake]
    lengths: list[LengthMetrics]
    reliability: list[Reliability]
    coverage: list[Coverage]
    slices: list[Slice] = field(default_factory=list)
    #: Empty unless the store's labels are paths.
    levels: list[LevelMetrics] = field(default_factory=list)
    #: Empty for a run from before words were counted.
    word_lengths: list[WordLengthMetrics] = field(default_factory=list)

    def threshold_for(self, accuracy: float) -> Coverage | None:
        """The `min_confidence` that answers the most documents at this accuracy, if any does."""
        return next((point for point in reversed(self.coverage) if point.accuracy >= accuracy), None)


@dataclass(frozen=True)
class FigureChange:
    """One metric in two runs."""

    metric: str
    a: float
    b: float
    #: b minus a, and its 95% interval.
    difference: float
    low: float
    high: float
    #: Two-sided, from a paired permutation test.
    p_value: float

    @property
    def significant(self) -> bool:
        return self.p_value < 0.05 and (self.low > 0 or self.high < 0)


@dataclass(frozen=True)
class CategoryChange:
    """One category's F1 in two runs."""

    category: str
    support: int
    f1_a: float
    f1_b: float
    difference: float


@dataclass(frozen=True)
class Flip:
    """A document that exactly one of the runs got right."""

    document: str
    change: str
    expected: list[str]
    a: list[str]
    b: list[str]


@dataclass(frozen=True)
class RunComparison:
    """How run `b` differs from run `a`."""

    a: Run
    b: Run
    figures: list[FigureChange]
    #: The largest change first.
    categories: list[CategoryChange]
    flips: list[Flip]


@dataclass(frozen=True)
class Rival:
    """One run against a baseline."""

    run: int
    model: str
    #: The values that tell it from the experiment's other runs.
    point: dict[str, str]
    value: float
    #: Its value less the baseline's, with a 95% interval that is not corrected.
    difference: float
    low: float
    high: float
    p_value: float
    #: By Holm's method, for all the rivals together.
    adjusted_p_value: float


@dataclass(frozen=True)
class BaselineComparison:
    """An experiment's runs against one run, by one metric."""

    baseline: Run
    metric: str
    rivals: list[Rival]


# Research


@dataclass(frozen=True)
class Distance:
    """From `a`, in the place of a text, to `b`."""

    a: str
    b: str
    distance: float


@dataclass(frozen=True)
class Distances:
    """Between every two categories, or documents. Iterating over it gives each `Distance`."""

    model: str
    #: Of the categories, or the documents' ids.
    names: list[str]
    #: Each one's categories, with commas between them.
    groups: list[str]
    #: A square numpy array, from the row to the column.
    values: Any

    def __iter__(self) -> Iterator[Distance]:
        for a, row in zip(self.names, self.values, strict=True):
            yield from (Distance(a, b, x) for b, x in zip(self.names, row.tolist(), strict=True) if a != b)


@dataclass(frozen=True)
class Occurrence:
    """An n-gram where a document has it, with the text on each side."""

    document: str
    before: str
    match: str
    after: str


@dataclass(frozen=True)
class Matrix:
    """The documents by the corpus's most frequent n-grams."""

    ids: list[str]
    labels: list[list[str]]
    #: The most frequent first.
    ngrams: list[str]
    #: A numpy array, with a row a document and a column an n-gram.
    values: Any


# Live quality


@dataclass(frozen=True)
class Week:
    """The texts whose first saved answer is from the week that begins on this Monday, in UTC."""

    week: str
    texts: int
    answered: int
    #: The answers whose text has since got a label, and those of them that were right.
    judged: int
    right: int
    #: Texts by their best guess, and by the label that came later.
    guesses: dict[str, int]
    labels: dict[str, int]

    @property
    def accuracy(self) -> float | None:
        return self.right / self.judged if self.judged else None

    @property
    def share_answered(self) -> float | None:
        return self.answered / self.texts if self.texts else None


@dataclass(frozen=True)
class Movement:
    """A share that has moved by more than chance."""

    week: str
    #: `accuracy` or `answered`; or a category's share of the `labels` or of the `guesses`.
    kind: str
    category: str | None
    before: float
    now: float
    p_value: float


@dataclass(frozen=True)
class LiveReport:
    """How the saved answers have fared."""

    model: str | None
    weeks: list[Week]
    movements: list[Movement]
    #: Whether any week had an earlier one to be compared with.
    compared: bool = True
