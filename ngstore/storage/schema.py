"""The private tables, each declared by the dataclass of its rows. The migrations own indexes and views.

There are no foreign keys: one writer keeps the tables consistent, `check` verifies it, and Postgres
would test a key once per row of a bulk load.
"""

from dataclasses import dataclass, fields
from types import NoneType, UnionType
from typing import Any, get_args

from sqlalchemy import BigInteger, Column, Double, LargeBinary, MetaData, PrimaryKeyConstraint, Table, Text

from ngstore.results import CategoryMetrics, Revision, Run, Slice

#: The newest migration. A test holds the two together, so that opening a store need not import Alembic.
FORMAT = "0003"
VERSION_TABLE = "_ngstore_version"

metadata = MetaData()


def _table(name: str, row: Any, *key: str) -> Table:
    """A column for each field. A mapping or a sequence is stored as JSON text."""
    columns: list[Column[Any]] = []
    for field in fields(row):
        kinds = get_args(field.type) if isinstance(field.type, UnionType) else (field.type,)
        kind = {int: BigInteger, float: Double, bytes: LargeBinary}.get(kinds[0], Text)
        columns.append(Column(field.name, kind, nullable=NoneType in kinds))
    return Table(name, metadata, *columns, PrimaryKeyConstraint(*key))


@dataclass(frozen=True)
class StateRow:
    """The only row of its table."""

    revision: int
    stamp: str  # random, and new with each revision that can change an answer
    documents: int
    several: int  # documents with more than one label
    scripts: str  # JSON: script -> documents
    last_run: int
    profile_length: int | None  # None for uncut document profiles
    default_model: str | None
    label_column: str | None
    identity: str | None  # random, and written into every export
    erasure: str | None  # what a pending erasure waits for: "rewrite" or "log"
    mirror_of: str | None  # the identity of the store that this one was made from
    exported_sources: str | None  # JSON: another store's identity -> the sources that its exports have had
    mapping: str | None  # JSON: a `ColumnMapping`
    last_save: int | None  # of predictions


@dataclass(frozen=True)
class RevisionRow(Revision):
    stamp: str | None
    erased: (
        int | None
    )  # texts, metadata and answers that it erased; None for a revision from before the journal


@dataclass
class JournalRow:
    """What one revision did to one thing. `updates/journal.py` describes the kinds."""

    revision: int
    kind: str
    key: str
    before: str | None  # JSON
    after: str | None


@dataclass
class DocumentRow:
    """A document or, if it has no labels, a text in the inbox."""

    number: int
    id: str
    hash: str
    length: int
    scripts: str
    labels: str  # JSON, in the document's own spellings
    imported: str  # JSON: the labels that its input last gave
    corrected: str | None  # when it was relabelled, while that stands
    source: str | None
    path: str | None
    metadata: str | None
    exact: bytes | None  # the text, if it holds NUL, which `text` then shows as U+FFFD
    text: str
    confirmed: int | None
    copied_from: str | None
    added_at: str | None  # None where an upgrade could not tell
    labelled_in: int | None  # the revision since which it has had a label
    labelled_at: str | None
    reviewed: int | None
    votes: int | None  # None for 1


@dataclass
class CategoryRow:
    id: int
    folded: str
    name: str
    documents: int
    spellings: str  # JSON: spelling -> documents


@dataclass
class DocumentLabelRow:
    document: int
    category: int


@dataclass
class AliasRow:
    """Where an input's label now leads: to another name, or nowhere if its category was removed."""

    folded: str
    target: str | None
    copied_from: str | None


@dataclass
class TombstoneRow:
    """A document that was removed for good or, with its `Labelling`, corrected and then synced away."""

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
    vector: bytes  # little-endian float32


@dataclass
class TotalRow:
    scheme: int
    category: int
    count: int
    documents: int


@dataclass
class CountRow(TotalRow):
    ngram: str


@dataclass
class DocumentProfileRow:
    document: int
    scheme: int
    total: int
    ngrams: str  # JSON: [n-gram, count] in rank order, which the view turns into rows


@dataclass
class CacheRow:
    fingerprint: str
    part: int
    arrays: bytes


@dataclass
class IdentityRow:
    """A `labelling.Identity`."""

    id: int
    name: str
    folded: str | None
    merged: int


@dataclass(frozen=True)
class PredictionRow:
    document: str
    model: str
    revision: int
    created_at: str
    confidence: float | None
    saved: int | None  # counts up with each call that saves
    place: int | None  # 0 for an answer's first row, which stands for the whole answer
    abstained: str | None
    source: str | None
    metadata: str | None
    answer: int | None  # the identity of this row's label
    guess: int | None  # the identity of the best guess
    is_parent: int | None  # whether the answer is a parent in a taxonomy
    learnt: int | None  # whether the model had learnt this document, so that the answer proves nothing
    correct: int | None
    guess_correct: int | None
    hash: str | None  # of the text that was answered; None for answers from before format 0003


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
identities = _table("_identities", IdentityRow, "id")
predictions = _table("_predictions", PredictionRow)
experiments = _table("_experiments", ExperimentRow, "id")
runs = _table("_runs", Run, "id")
run_documents = _table("_run_documents", RunDocumentRow, "run", "position")
run_predictions = _table("_run_predictions", RunPredictionRow, "run", "position", "category")
run_metrics = _table("_run_metrics", RunMetricsRow, "run", "fold", "category")
run_slices = _table("_run_slices", RunSliceRow, "run", "position")
