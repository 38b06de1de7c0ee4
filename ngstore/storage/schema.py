"""The private tables, each declared by the dataclass of its rows. The migrations own indexes and views.

There are no foreign keys: one writer keeps the tables consistent, `check` verifies it, and Postgres
would test a key once per row of a bulk load.
"""

from dataclasses import dataclass, fields
from types import NoneType, UnionType
from typing import Any, get_args

from sqlalchemy import BigInteger, Column, Double, LargeBinary, MetaData, PrimaryKeyConstraint, Table, Text

from ngstore.results import CategoryMetrics, Period, Revision, Run, Slice

#: The newest migration. It is repeated here so that opening a store need not import Alembic, and a test
#: checks that the two agree.
FORMAT = "0003"
VERSION_TABLE = "_ngstore_version"

metadata = MetaData()


def _table(name: str, row: Any, *key: str) -> Table:
    """Declare a table with a column for each field of a dataclass. Mappings and sequences are JSON text."""
    columns: list[Column[Any]] = []
    for field in fields(row):
        kinds = get_args(field.type) if isinstance(field.type, UnionType) else (field.type,)
        kind = {int: BigInteger, float: Double, bytes: LargeBinary}.get(kinds[0], Text)
        columns.append(Column(field.name, kind, nullable=NoneType in kinds))
    return Table(name, metadata, *columns, PrimaryKeyConstraint(*key))


@dataclass(frozen=True)
class StateRow:
    """The store's settings and totals. Its table has exactly one row."""

    revision: int
    #: A random value that is renewed by each revision that can change an answer.
    stamp: str
    documents: int
    #: The number of documents with more than one label.
    several: int
    #: The number of documents in each writing system, as a JSON object.
    scripts: str
    last_run: int
    #: The number of n-grams kept in a document profile, or None to keep all.
    profile_length: int | None
    default_model: str | None
    label_column: str | None
    #: A random name for this store, which is written into every export.
    identity: str | None
    #: What a pending erasure is waiting for: a "rewrite" of the store, or a checkpoint of its "log".
    erasure: str | None
    #: The identity of the store that this one was copied or imported from.
    mirror_of: str | None
    #: The sources that each other store's exports have had, as a JSON object by that store's identity.
    exported_sources: str | None
    #: The remembered `ColumnMapping`, as JSON.
    mapping: str | None
    #: The number of the latest call that saved predictions.
    last_save: int | None
    #: The decision policy, as `core/policy.py` packs it.
    policy: str | None


@dataclass(frozen=True)
class RevisionRow(Revision):
    stamp: str | None
    #: How many texts, metadata and answers it erased. This is None for a revision of format 0001.
    erased: int | None
    #: A hash of the request that made it, if the caller gave that an id. See `updates/repeats.py`.
    request: str | None


@dataclass
class JournalRow:
    """One change that a revision made. `updates/journal.py` describes the kinds."""

    revision: int
    kind: str
    key: str
    #: The values before and after the revision, as JSON.
    before: str | None
    after: str | None


@dataclass
class DocumentRow:
    """A document or, if it has no labels, a text in the inbox."""

    number: int
    id: str
    hash: str
    length: int
    scripts: str
    #: A JSON array of the labels, in the document's own spellings.
    labels: str
    #: A JSON array of the labels that its input last gave.
    imported: str
    #: When a person relabelled it, if that correction still applies.
    corrected: str | None
    source: str | None
    path: str | None
    metadata: str | None
    #: The exact text if it contains NUL, which the column `text` then shows as U+FFFD.
    exact: bytes | None
    text: str
    confirmed: int | None
    copied_from: str | None
    #: When the id was first stored, or None if an upgrade could not tell.
    added_at: str | None
    #: The revision since which it has had a label.
    labelled_in: int | None
    labelled_at: str | None
    reviewed: int | None
    #: How many rows of the input gave it its labels. None means one.
    votes: int | None
    #: The value of the store's time column in its metadata, in seconds since 1970.
    time: float | None
    #: How it came to be labelled, as `core/draws.py` describes.
    sampling: str | None


@dataclass
class CategoryRow:
    id: int
    folded: str
    name: str
    documents: int
    #: The number of documents that use each spelling, as a JSON object.
    spellings: str


@dataclass
class DocumentLabelRow:
    """The link between a document's number and a category's id."""

    document: int
    category: int


@dataclass
class AliasRow:
    """The name that an imported label is redirected to. The target is None if its category was removed."""

    folded: str
    target: str | None
    copied_from: str | None


@dataclass
class TombstoneRow:
    """A removed document. With a `Labelling`, it was corrected before a sync removed it, and may return."""

    hash: str
    labelling: str | None
    copied_from: str | None


@dataclass
class ModelRow:
    name: str
    spec: str
    full_spec: str


@dataclass
class SchemeRow:
    id: int
    unit: str
    variant: str
    n: int
    version: str

    def __str__(self) -> str:
        return f"{self.unit} {self.n}" + (f" ({self.variant})" if self.variant else "")


@dataclass
class ModelSchemeRow:
    model: str
    scheme: int


@dataclass
class EncoderRow:
    id: int
    name: str
    variant: str
    version: str

    def __str__(self) -> str:
        return self.name + (f" ({self.variant})" if self.variant else "")


@dataclass
class ModelEncoderRow:
    model: str
    encoder: int


@dataclass
class VectorRow:
    document: int
    encoder: int
    #: The components, as little-endian float32.
    vector: bytes


@dataclass
class TotalRow:
    """The sums of one category's `CountRow`s under one scheme."""

    scheme: int
    category: int
    count: int
    documents: int


@dataclass
class CountRow(TotalRow):
    """How often an n-gram occurs in a category, and in how many of its documents."""

    ngram: str


@dataclass
class DocumentProfileRow:
    document: int
    scheme: int
    total: int
    #: A JSON array of [n-gram, count] pairs in rank order, which the view turns into rows.
    ngrams: str


@dataclass
class CacheRow:
    fingerprint: str
    part: int
    arrays: bytes


@dataclass
class LeaseRow:
    """A labeller's hold on a document's number."""

    document: int
    #: The hash of the labeller's name.
    labeller: str
    #: When the lease ends, in seconds since 1970.
    expires: float


@dataclass
class IdentityRow:
    """A category as saved answers refer to it. See `labelling.Identity`."""

    id: int
    name: str
    folded: str | None
    merged: int


@dataclass(frozen=True)
class PredictionRow:
    """One label of a saved answer, or an abstention."""

    document: str
    model: str
    revision: int
    created_at: str
    confidence: float | None
    #: The number of the call that saved it.
    saved: int | None
    #: The row's position within its answer. Row 0 stands for the whole answer.
    place: int | None
    abstained: str | None
    source: str | None
    metadata: str | None
    #: The identity of this row's label.
    answer: int | None
    #: The identity of the best guess.
    guess: int | None
    #: Whether the answer is a parent in a taxonomy.
    is_parent: int | None
    #: Whether the model had been trained on this document, in which case the answer is not judged.
    learnt: int | None
    correct: int | None
    guess_correct: int | None
    #: The hash of the text that was answered, or None for an answer from before format 0003.
    hash: str | None
    #: Row 0 has the `Grounds`: a rule's id, the identity of the runner-up, and the reasons as JSON. A rule's
    #: phrase is not repeated here, because it can be erased.
    rule: int | None
    runner_up: int | None
    reasons: str | None


@dataclass
class ExperimentRow:
    id: int
    name: str | None
    created_at: str
    grid: str
    fingerprint: str


@dataclass
class RunDocumentRow:
    run: int
    position: int
    fold: int
    document: str
    length: int
    hash: str
    label: str | None
    confidence: float | None
    correct: int
    words: int | None


@dataclass
class RunPredictionRow:
    run: int
    position: int
    category: str
    expected: int
    predicted: int
    score: float | None
    confidence: float | None


@dataclass(frozen=True)
class RunMetricsRow(CategoryMetrics):
    run: int
    fold: int


@dataclass(frozen=True)
class RunSliceRow(Slice):
    run: int
    position: int


@dataclass(frozen=True)
class RunPeriodRow(Period):
    run: int


state = _table("_state", StateRow)
revisions = _table("_revisions", RevisionRow, "id")
journal = _table("_journal", JournalRow, "revision", "kind", "key")
documents = _table("_documents", DocumentRow, "number")
categories = _table("_categories", CategoryRow, "id")
document_labels = _table("_document_labels", DocumentLabelRow, "document", "category")
aliases = _table("_aliases", AliasRow, "folded")
tombstones = _table("_absent", TombstoneRow, "hash")
models = _table("_models", ModelRow, "name")
schemes = _table("_schemes", SchemeRow, "id")
model_schemes = _table("_model_schemes", ModelSchemeRow, "model", "scheme")
encoders = _table("_encoders", EncoderRow, "id")
model_encoders = _table("_model_encoders", ModelEncoderRow, "model", "encoder")
vectors = _table("_vectors", VectorRow, "document", "encoder")
counts = _table("_counts", CountRow, "scheme", "ngram", "category")
totals = _table("_totals", TotalRow, "scheme", "category")
document_profiles = _table("_document_profiles", DocumentProfileRow, "document", "scheme")
cache = _table("_cache", CacheRow, "fingerprint", "part")
leases = _table("_leases", LeaseRow, "document")
identities = _table("_identities", IdentityRow, "id")
predictions = _table("_predictions", PredictionRow)
experiments = _table("_experiments", ExperimentRow, "id")
runs = _table("_runs", Run, "id")
run_documents = _table("_run_documents", RunDocumentRow, "run", "position")
run_predictions = _table("_run_predictions", RunPredictionRow, "run", "position", "category")
run_metrics = _table("_run_metrics", RunMetricsRow, "run", "fold", "category")
run_slices = _table("_run_slices", RunSliceRow, "run", "position")
run_periods = _table("_run_periods", RunPeriodRow, "run", "first_step")
