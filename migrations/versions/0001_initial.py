"""The private tables and the public views."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None

NAME = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")


#: The planner's statistics hold sample values, which would outlive the documents that they came from.
PRIVATE = {
    "_documents": ("id", "hash", "path", "metadata", "exact", "text"),
    "_counts": ("ngram",),
    "_document_profiles": ("ngrams",),
    "_predictions": ("document",),
    "_cache": ("arrays",),
}


def upgrade() -> None:
    _create_tables()
    op.execute(
        "INSERT INTO _state (revision, stamp, documents, several, scripts, last_run, profile_length) "
        "VALUES (0, '', 0, 0, '{}', 0, 100)"
    )
    postgres = op.get_bind().dialect.name == "postgresql"
    for name, query in _views(postgres=postgres).items():
        op.execute(f"CREATE VIEW {name} AS {query}")
    if postgres:
        for table, columns in PRIVATE.items():
            for column in columns:
                op.execute(f"ALTER TABLE {table} ALTER {column} SET STATISTICS 0")


def _views(*, postgres: bool) -> dict[str, str]:
    def as_json(column: str) -> str:
        return f"CAST({column} AS jsonb)" if postgres else column

    # Listing the schemes lets a filter on the n-gram alone use the key (scheme, ngram, category).
    in_any_scheme = "= ANY(ARRAY(SELECT id FROM _schemes))" if postgres else "IN (SELECT id FROM _schemes)"
    if postgres:
        entries = "json_array_elements(CAST(p.ngrams AS json)) WITH ORDINALITY AS e (pair, place)"
        ngram, count = '(e.pair ->> 0) COLLATE "C"', "CAST(e.pair ->> 1 AS bigint)"
        rank = "e.place - 1"
    else:
        entries = "json_each(p.ngrams) AS e"
        ngram, count = "json_extract(e.value, '$[0]')", "json_extract(e.value, '$[1]')"
        rank = "e.key"

    return {
        "documents": f"SELECT id, text, source, {as_json('metadata')} AS metadata FROM _documents",
        "document_labels": """
            SELECT d.id AS document, c.name AS category
            FROM _document_labels AS l
            JOIN _documents AS d ON d.number = l.document
            JOIN _categories AS c ON c.id = l.category""",
        "categories": "SELECT name, documents FROM _categories",
        "category_profiles": f"""
            SELECT c.name AS category, s.unit, s.variant, s.n, g.ngram, g.count, g.documents,
                   CAST(g.count AS double precision) / t.count AS frequency
            FROM _counts AS g
            JOIN _schemes AS s ON s.id = g.scheme
            JOIN _categories AS c ON c.id = g.category
            JOIN _totals AS t ON t.scheme = g.scheme AND t.category = g.category
            WHERE g.scheme {in_any_scheme}""",
        "document_profiles": f"""
            SELECT d.id AS document, s.unit, s.variant, s.n, {ngram} AS ngram, {count} AS count,
                   CAST({count} AS double precision) / p.total AS frequency, {rank} AS rank
            FROM _document_profiles AS p
            JOIN _documents AS d ON d.number = p.document
            JOIN _schemes AS s ON s.id = p.scheme
            CROSS JOIN {entries}""",
        "revisions": "SELECT id, created_at, command, added, changed, removed FROM _revisions",
        "label_changes": """
            SELECT l.revision, d.id AS document, l.category, l.change
            FROM _label_changes AS l
            JOIN _documents AS d ON d.number = l.document""",
        "predictions": "SELECT document, model, revision, created_at, category, confidence FROM _predictions",
        "experiments": "SELECT id, name, created_at, grid FROM _experiments",
        "runs": f"""
            SELECT id, created_at, model, classifier, {as_json("options")} AS options, revision, documents,
                   accuracy, micro_f1, macro_f1, accuracy_sd, micro_f1_sd, macro_f1_sd, calibration_error,
                   name, spec, decision, folds, seed, fraction, source, data, seen_in_training,
                   {as_json("versions")} AS versions, fit_seconds, score_seconds,
                   experiment, {as_json("point")} AS point
            FROM _runs""",
        "run_documents": """
            SELECT run, fold, document, length, hash, label, confidence, correct FROM _run_documents""",
        "run_predictions": """
            SELECT p.run, d.fold, d.document, p.category, p.expected, p.predicted, p.score, p.confidence
            FROM _run_predictions AS p
            JOIN _run_documents AS d ON d.run = p.run AND d.position = p.position""",
        "run_metrics": 'SELECT run, fold, category, support, "precision", recall, f1 FROM _run_metrics',
    }


def _create_tables() -> None:
    op.create_table(
        "_state",
        sa.Column("revision", sa.Integer, nullable=False),
        sa.Column("stamp", sa.Text, nullable=False),
        sa.Column("documents", sa.Integer, nullable=False),
        sa.Column("several", sa.Integer, nullable=False),
        sa.Column("scripts", sa.Text, nullable=False),
        sa.Column("last_run", sa.Integer, nullable=False),
        sa.Column("profile_length", sa.Integer),
        sa.Column("default_model", sa.Text),
        sa.Column("label_column", sa.Text),
    )
    op.create_table(
        "_revisions",
        sa.Column("id", sa.Integer, primary_key=True, autoincrement=False),
        sa.Column("created_at", sa.Text, nullable=False),
        sa.Column("command", sa.Text, nullable=False),
        sa.Column("added", sa.Integer, nullable=False),
        sa.Column("changed", sa.Integer, nullable=False),
        sa.Column("removed", sa.Integer, nullable=False),
    )
    op.create_table(
        "_documents",
        sa.Column("number", sa.Integer, primary_key=True, autoincrement=False),
        sa.Column("id", NAME, nullable=False),
        sa.Column("hash", NAME, nullable=False),
        sa.Column("length", sa.Integer, nullable=False),
        sa.Column("scripts", sa.Text, nullable=False),
        sa.Column("labels", sa.Text, nullable=False),
        sa.Column("imported", sa.Text, nullable=False),
        sa.Column("corrected", sa.Text),
        sa.Column("source", NAME),
        sa.Column("path", NAME),
        sa.Column("metadata", sa.Text),
        sa.Column("exact", sa.LargeBinary),
        sa.Column("text", sa.Text, nullable=False),
    )
    op.create_index("_documents_by_hash", "_documents", ["hash", "id"])
    op.create_index("_documents_by_id", "_documents", ["id"], unique=True)
    op.create_index("_documents_by_source", "_documents", ["source"])
    op.create_table(
        "_categories",
        sa.Column("id", sa.Integer, primary_key=True, autoincrement=False),
        sa.Column("folded", NAME, nullable=False),
        sa.Column("name", NAME, nullable=False),
        sa.Column("documents", sa.Integer, nullable=False),
        sa.Column("spellings", sa.Text, nullable=False),
    )
    op.create_index("_categories_by_folded", "_categories", ["folded"], unique=True)
    op.create_table(
        "_document_labels",
        sa.Column("document", sa.Integer, primary_key=True, autoincrement=False),
        sa.Column("category", sa.Integer, primary_key=True, autoincrement=False),
        sqlite_with_rowid=False,
    )
    op.create_index("_document_labels_by_category", "_document_labels", ["category"])
    op.create_table(
        "_label_changes",
        sa.Column("document", sa.Integer, primary_key=True, autoincrement=False),
        sa.Column("revision", sa.Integer, primary_key=True, autoincrement=False),
        sa.Column("category", NAME, primary_key=True, autoincrement=False),
        sa.Column("change", sa.Text, nullable=False),
    )
    op.create_table(
        "_aliases",
        sa.Column("folded", NAME, primary_key=True, autoincrement=False),
        sa.Column("target", sa.Text),
    )
    op.create_table(
        "_absent",
        sa.Column("hash", NAME, primary_key=True, autoincrement=False),
        sa.Column("labelling", sa.Text),
    )
    op.create_table(
        "_models",
        sa.Column("name", NAME, primary_key=True, autoincrement=False),
        sa.Column("spec", sa.Text, nullable=False),
        sa.Column("full_spec", sa.Text, nullable=False),
    )
    op.create_table(
        "_schemes",
        sa.Column("id", sa.Integer, primary_key=True, autoincrement=False),
        sa.Column("unit", NAME, nullable=False),
        sa.Column("variant", NAME, nullable=False),
        sa.Column("n", sa.Integer, nullable=False),
        sa.Column("version", sa.Text, nullable=False),
    )
    op.create_table(
        "_model_schemes",
        sa.Column("model", NAME, primary_key=True, autoincrement=False),
        sa.Column("scheme", sa.Integer, primary_key=True, autoincrement=False),
    )
    op.create_table(
        "_counts",
        sa.Column("scheme", sa.Integer, primary_key=True, autoincrement=False),
        sa.Column("ngram", NAME, primary_key=True, autoincrement=False),
        sa.Column("category", sa.Integer, primary_key=True, autoincrement=False),
        sa.Column("count", sa.BigInteger, nullable=False),
        sa.Column("documents", sa.Integer, nullable=False),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "_totals",
        sa.Column("scheme", sa.Integer, primary_key=True, autoincrement=False),
        sa.Column("category", sa.Integer, primary_key=True, autoincrement=False),
        sa.Column("count", sa.BigInteger, nullable=False),
        sa.Column("documents", sa.BigInteger, nullable=False),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "_document_profiles",
        sa.Column("document", sa.Integer, primary_key=True, autoincrement=False),
        sa.Column("scheme", sa.Integer, primary_key=True, autoincrement=False),
        sa.Column("total", sa.Integer, nullable=False),
        sa.Column("ngrams", sa.Text, nullable=False),
    )
    op.create_table(
        "_cache",
        sa.Column("fingerprint", NAME, primary_key=True, autoincrement=False),
        sa.Column("part", sa.Integer, primary_key=True, autoincrement=False),
        sa.Column("arrays", sa.LargeBinary, nullable=False),
    )
    op.create_table(
        "_predictions",
        sa.Column("document", NAME, nullable=False),
        sa.Column("model", NAME, nullable=False),
        sa.Column("revision", sa.Integer, nullable=False),
        sa.Column("created_at", sa.Text, nullable=False),
        sa.Column("category", NAME),
        sa.Column("confidence", sa.Double),
    )
    op.create_index("_predictions_by_document", "_predictions", ["document"])
    op.create_table(
        "_experiments",
        sa.Column("id", sa.Integer, primary_key=True, autoincrement=False),
        sa.Column("name", NAME),
        sa.Column("created_at", sa.Text, nullable=False),
        sa.Column("grid", sa.Text, nullable=False),
        sa.Column("fingerprint", sa.Text, nullable=False),
    )
    op.create_table(
        "_runs",
        sa.Column("id", sa.Integer, primary_key=True, autoincrement=False),
        sa.Column("name", NAME),
        sa.Column("created_at", sa.Text, nullable=False),
        sa.Column("model", NAME, nullable=False),
        sa.Column("spec", sa.Text, nullable=False),
        sa.Column("classifier", NAME, nullable=False),
        sa.Column("options", sa.Text, nullable=False),
        sa.Column("decision", sa.Text),
        sa.Column("revision", sa.Integer, nullable=False),
        sa.Column("documents", sa.Integer, nullable=False),
        sa.Column("accuracy", sa.Double, nullable=False),
        sa.Column("micro_f1", sa.Double, nullable=False),
        sa.Column("macro_f1", sa.Double, nullable=False),
        sa.Column("accuracy_sd", sa.Double),
        sa.Column("micro_f1_sd", sa.Double),
        sa.Column("macro_f1_sd", sa.Double),
        sa.Column("calibration_error", sa.Double),
        sa.Column("folds", sa.Integer),
        sa.Column("seed", sa.BigInteger, nullable=False),
        sa.Column("fraction", sa.Double, nullable=False),
        sa.Column("source", sa.Text),
        sa.Column("data", sa.Text, nullable=False),
        sa.Column("seen_in_training", sa.Integer, nullable=False),
        sa.Column("unknown_labels", sa.Text, nullable=False),
        sa.Column("versions", sa.Text, nullable=False),
        sa.Column("fit_seconds", sa.Double, nullable=False),
        sa.Column("score_seconds", sa.Double, nullable=False),
        sa.Column("experiment", sa.Integer),
        sa.Column("point", sa.Text),
        sa.Column("fingerprint", sa.Text, nullable=False),
    )
    op.create_table(
        "_run_documents",
        sa.Column("run", sa.Integer, primary_key=True, autoincrement=False),
        sa.Column("position", sa.Integer, primary_key=True, autoincrement=False),
        sa.Column("fold", sa.Integer, nullable=False),
        sa.Column("document", NAME, nullable=False),
        sa.Column("length", sa.Integer, nullable=False),
        sa.Column("hash", sa.Text, nullable=False),
        sa.Column("label", NAME),
        sa.Column("confidence", sa.Double),
        sa.Column("correct", sa.Integer, nullable=False),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "_run_predictions",
        sa.Column("run", sa.Integer, primary_key=True, autoincrement=False),
        sa.Column("position", sa.Integer, primary_key=True, autoincrement=False),
        sa.Column("category", NAME, primary_key=True, autoincrement=False),
        sa.Column("expected", sa.Integer, nullable=False),
        sa.Column("predicted", sa.Integer, nullable=False),
        sa.Column("score", sa.Double),
        sa.Column("confidence", sa.Double),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "_run_metrics",
        sa.Column("run", sa.Integer, primary_key=True, autoincrement=False),
        sa.Column("fold", sa.Integer, primary_key=True, autoincrement=False),
        sa.Column("category", NAME, primary_key=True, autoincrement=False),
        sa.Column("support", sa.Integer, nullable=False),
        sa.Column("precision", sa.Double, nullable=False),
        sa.Column("recall", sa.Double, nullable=False),
        sa.Column("f1", sa.Double, nullable=False),
        sqlite_with_rowid=False,
    )
