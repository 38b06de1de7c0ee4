"""The private tables, as the migrations leave them. The public views are defined in the migrations.

There are no foreign keys: one writer keeps the tables consistent, `check` verifies it, and Postgres
would test a key once per row of a bulk load.
"""

from typing import Any

from sqlalchemy import BigInteger, Column, Double, Index, Integer, LargeBinary, MetaData, Table, Text

#: The newest migration. A test holds the two together, so that opening a store need not import Alembic.
FORMAT = "0002"
VERSION_TABLE = "_ngstore_version"

#: Text that sorts by code point on both databases.
Name = Text().with_variant(Text(collation="C"), "postgresql")

metadata = MetaData()


def _key(name: str, kind: Any = Integer) -> Column[Any]:
    return Column(name, kind, primary_key=True, autoincrement=False)


def _required(name: str, kind: Any) -> Column[Any]:
    return Column(name, kind, nullable=False)


#: One row.
state = Table(
    "_state",
    metadata,
    _required("revision", Integer),
    _required("stamp", Text),  # random and new with each revision, so that no other store's can match
    _required("documents", Integer),
    _required("several", Integer),  # documents with more than one label
    _required("scripts", Text),  # JSON: script -> documents
    _required("last_run", Integer),
    Column("profile_length", Integer),  # null for uncut document profiles
    Column("default_model", Text),
    Column("label_column", Text),
)

revisions = Table(
    "_revisions",
    metadata,
    _key("id"),
    _required("created_at", Text),
    _required("command", Text),
    _required("added", Integer),
    _required("changed", Integer),
    _required("removed", Integer),
    # The rest are null for a revision from format 0001.
    Column("stamp", Text),  # as in `_state`
    Column("erased", Integer),  # texts removed or replaced
)

documents = Table(
    "_documents",
    metadata,
    _key("number"),
    _required("id", Name),
    _required("hash", Name),
    _required("length", Integer),
    _required("scripts", Text),
    _required("labels", Text),  # JSON, in the document's own spellings
    _required("imported", Text),  # JSON: the labels that its input last gave
    Column("corrected", Text),  # when it was relabelled, while that stands
    Column("source", Name),
    Column("path", Name),
    Column("metadata", Text),
    # The long columns come last, so that SQLite reads the others without walking through them.
    Column("exact", LargeBinary),  # the text, if it holds NUL, which `text` then shows as U+FFFD
    _required("text", Text),
    Index("_documents_by_id", "id", unique=True),
    Index("_documents_by_hash", "hash", "id"),
    Index("_documents_by_source", "source"),
)

categories = Table(
    "_categories",
    metadata,
    _key("id"),
    _required("folded", Name),
    _required("name", Name),
    _required("documents", Integer),
    _required("spellings", Text),  # JSON: spelling -> documents
    Index("_categories_by_folded", "folded", unique=True),
)

document_labels = Table(
    "_document_labels",
    metadata,
    _key("document"),
    _key("category"),
    Index("_document_labels_by_category", "category"),
    sqlite_with_rowid=False,
)

label_changes = Table(
    "_label_changes",
    metadata,
    _key("document"),
    _key("revision"),
    _key("category", Name),
    _required("change", Text),
)

#: Where an input's label now leads: to another name, or nowhere if its category was removed.
aliases = Table("_aliases", metadata, _key("folded", Name), Column("target", Text))

#: Documents that were removed for good or, with their `Labelling`, corrected and then synced away.
absent = Table("_absent", metadata, _key("hash", Name), Column("labelling", Text))

models = Table("_models", metadata, _key("name", Name), _required("spec", Text), _required("full_spec", Text))

schemes = Table(
    "_schemes",
    metadata,
    _key("id"),
    _required("unit", Name),
    _required("variant", Name),
    _required("n", Integer),
    _required("version", Text),
)

model_schemes = Table("_model_schemes", metadata, _key("model", Name), _key("scheme"))

counts = Table(
    "_counts",
    metadata,
    _key("scheme"),
    _key("ngram", Name),
    _key("category"),
    _required("count", BigInteger),
    _required("documents", Integer),
    sqlite_with_rowid=False,
)

totals = Table(
    "_totals",
    metadata,
    _key("scheme"),
    _key("category"),
    _required("count", BigInteger),
    _required("documents", BigInteger),
    sqlite_with_rowid=False,
)

document_profiles = Table(
    "_document_profiles",
    metadata,
    _key("document"),
    _key("scheme"),
    _required("total", Integer),
    _required("ngrams", Text),  # JSON: [n-gram, count] in rank order, which the view turns into rows
)

cache = Table("_cache", metadata, _key("fingerprint", Name), _key("part"), _required("arrays", LargeBinary))

predictions = Table(
    "_predictions",
    metadata,
    _required("document", Name),
    _required("model", Name),
    _required("revision", Integer),
    _required("created_at", Text),
    Column("category", Name),
    Column("confidence", Double),
    Index("_predictions_by_document", "document"),
)

experiments = Table(
    "_experiments",
    metadata,
    _key("id"),
    Column("name", Name),
    _required("created_at", Text),
    _required("grid", Text),
    _required("fingerprint", Text),
)

runs = Table(
    "_runs",
    metadata,
    _key("id"),
    Column("name", Name),
    _required("created_at", Text),
    _required("model", Name),
    _required("spec", Text),
    _required("classifier", Name),
    _required("options", Text),
    Column("decision", Text),
    _required("revision", Integer),
    _required("documents", Integer),
    _required("accuracy", Double),
    _required("micro_f1", Double),
    _required("macro_f1", Double),
    Column("accuracy_sd", Double),
    Column("micro_f1_sd", Double),
    Column("macro_f1_sd", Double),
    Column("calibration_error", Double),
    Column("folds", Integer),
    _required("seed", BigInteger),
    _required("fraction", Double),
    Column("source", Text),
    _required("data", Text),
    _required("seen_in_training", Integer),
    _required("unknown_labels", Text),
    _required("versions", Text),
    _required("fit_seconds", Double),
    _required("score_seconds", Double),
    Column("experiment", Integer),
    Column("point", Text),
    _required("fingerprint", Text),
    Column("accuracy_mean", Double),
    Column("micro_f1_mean", Double),
    Column("macro_f1_mean", Double),
)

run_documents = Table(
    "_run_documents",
    metadata,
    _key("run"),
    _key("position"),
    _required("fold", Integer),
    _required("document", Name),
    _required("length", Integer),
    _required("hash", Text),
    Column("label", Name),
    Column("confidence", Double),
    _required("correct", Integer),
    sqlite_with_rowid=False,
)

run_predictions = Table(
    "_run_predictions",
    metadata,
    _key("run"),
    _key("position"),
    _key("category", Name),
    _required("expected", Integer),
    _required("predicted", Integer),
    Column("score", Double),
    Column("confidence", Double),
    sqlite_with_rowid=False,
)

run_metrics = Table(
    "_run_metrics",
    metadata,
    _key("run"),
    _key("fold"),
    _key("category", Name),
    _required("support", Integer),
    _required("precision", Double),
    _required("recall", Double),
    _required("f1", Double),
    sqlite_with_rowid=False,
)
