"""The journal, the inbox, live quality, slices of runs, vectors, and pooled figures for cross-validation."""

import os
from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"

NAME = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")
NEW_COLUMNS: dict[str, dict[str, Any]] = {
    "_state": {
        "identity": sa.Text,
        "erasure": sa.Text,
        "mirror_of": sa.Text,
        "exported_sources": sa.Text,
        "mapping": sa.Text,
        "last_save": sa.Integer,
    },
    "_revisions": {
        "author": sa.Text,
        "source": sa.Text,
        "undoes": sa.Integer,
        "stamp": sa.Text,
        "erased": sa.Integer,
    },
    "_documents": {
        "confirmed": sa.Integer,
        "copied_from": sa.Text,
        "added_at": sa.Text,
        "added_in": sa.Integer,
    },
    "_predictions": {
        "saved": sa.Integer,
        "place": sa.Integer,
        "best_guess": NAME,
        "guess_key": NAME,
        "branch": NAME,
        "abstained": sa.Text,
        "source": NAME,
        "metadata": sa.Text,
    },
    "_runs": {"group_by": sa.Text, "selection": sa.Text, "test_selection": sa.Text},
    "_run_documents": {"words": sa.Integer},
    "_aliases": {"copied_from": sa.Text},
    "_absent": {"copied_from": sa.Text},
}
#: The planner's statistics hold sample values, which would outlive the documents that they came from.
PRIVATE = {
    "_journal": ("key", "before", "after"),
    "_inbox": ("key", "id", "metadata", "exact", "text"),
    "_predictions": ("metadata",),
    "_run_slices": ("value",),
    "_vectors": ("vector",),
}
METRICS = ("accuracy", "micro_f1", "macro_f1")


def upgrade() -> None:
    postgres = op.get_bind().dialect.name == "postgresql"
    for table, columns in NEW_COLUMNS.items():
        for name, kind in columns.items():
            op.add_column(table, sa.Column(name, kind))
    op.execute(f"UPDATE _state SET identity = '{os.urandom(8).hex()}'")
    op.execute(
        "UPDATE _state SET erasure = 'rewrite' WHERE EXISTS (SELECT 1 FROM _revisions WHERE removed > 0)"
    )
    op.execute("UPDATE _revisions SET stamp = (SELECT stamp FROM _state WHERE revision = _revisions.id)")
    op.add_column("_runs", sa.Column("repeats", sa.Integer, nullable=False, server_default="1"))
    _pool_the_folds()
    _date_the_documents()
    _rank_the_predictions()
    _create_tables()
    for name, query in _views(postgres=postgres).items():
        # Postgres refuses to drop a view that users have built their own on, but lets it gain columns.
        if not postgres:
            op.execute(f"DROP VIEW IF EXISTS {name}")
        op.execute(f"CREATE {'OR REPLACE ' if postgres else ''}VIEW {name} AS {query}")
    for table, private in PRIVATE.items() if postgres else ():
        for column in private:
            op.execute(f'ALTER TABLE {table} ALTER "{column}" SET STATISTICS 0')


def _create_tables() -> None:
    op.create_table(
        "_journal",
        sa.Column("revision", sa.Integer, primary_key=True, autoincrement=False),
        sa.Column("kind", NAME, primary_key=True),
        sa.Column("key", NAME, primary_key=True),
        sa.Column("before", sa.Text),
        sa.Column("after", sa.Text),
        sqlite_with_rowid=False,
    )
    op.create_index("_journal_by_key", "_journal", ["kind", "key"])
    op.create_table(
        "_inbox",
        sa.Column("key", NAME, primary_key=True),
        sa.Column("id", NAME, nullable=False),
        sa.Column("source", NAME),
        sa.Column("metadata", sa.Text),
        sa.Column("added_at", sa.Text, nullable=False),
        sa.Column("copied_from", sa.Text),
        sa.Column("exact", sa.LargeBinary),
        sa.Column("text", sa.Text, nullable=False),
    )
    op.create_table(
        "_run_slices",
        sa.Column("run", sa.Integer, primary_key=True, autoincrement=False),
        sa.Column("position", sa.Integer, primary_key=True, autoincrement=False),
        sa.Column("key", NAME, nullable=False),
        sa.Column("value", NAME),
        sa.Column("documents", sa.Integer, nullable=False),
        *(sa.Column(metric, sa.Double, nullable=False) for metric in METRICS),
    )
    op.create_table(
        "_encoders",
        sa.Column("id", sa.Integer, primary_key=True, autoincrement=False),
        sa.Column("name", NAME, nullable=False),
        sa.Column("variant", NAME, nullable=False),
        sa.Column("version", sa.Text, nullable=False),
    )
    op.create_table(
        "_model_encoders",
        sa.Column("model", NAME, primary_key=True),
        sa.Column("encoder", sa.Integer, primary_key=True, autoincrement=False),
    )
    op.create_table(
        "_vectors",
        sa.Column("document", sa.Integer, primary_key=True, autoincrement=False),
        sa.Column("encoder", sa.Integer, primary_key=True, autoincrement=False),
        sa.Column("vector", sa.LargeBinary, nullable=False),
    )


def _date_the_documents() -> None:
    """Documents were numbered as they came. That tells their revisions only if none has ever been removed."""
    connection, last = op.get_bind(), 0
    revisions = connection.execute(
        sa.text("SELECT id, created_at, added, removed FROM _revisions ORDER BY id")
    ).all()
    if any(row.removed for row in revisions):
        return
    dating = sa.text(
        "UPDATE _documents SET added_at = :at, added_in = :id WHERE number > :first AND number <= :last"
    )
    for row in revisions:
        first, last = last, last + row.added
        connection.execute(dating, {"at": row.created_at, "id": row.id, "first": first, "last": last})


def _rank_the_predictions() -> None:
    op.execute(
        """UPDATE _predictions SET saved = 0, best_guess = category,
               guess_key = coalesce((SELECT folded FROM _categories WHERE name = category), lower(category)),
               place = (SELECT count(*) FROM _predictions AS q
                        WHERE q.document = _predictions.document AND q.model = _predictions.model
                          AND q.revision = _predictions.revision
                          AND (coalesce(q.confidence, 0), coalesce(_predictions.category, ''))
                            > (coalesce(_predictions.confidence, 0), coalesce(q.category, '')))"""
    )


def _pool_the_folds() -> None:
    """A run's figures were the means over its folds. Those get columns of their own."""
    for metric in METRICS:
        op.add_column("_runs", sa.Column(f"{metric}_mean", sa.Double))
    f1 = "CAST(2 * sum(expected * predicted) AS double precision) / sum(expected + predicted)"
    of_run = "FROM _run_predictions WHERE run = _runs.id"
    op.execute(
        f"""UPDATE _runs SET {", ".join(f"{metric}_mean = {metric}" for metric in METRICS)},
            accuracy = 1 - CAST((SELECT count(DISTINCT position) {of_run} AND expected <> predicted)
                                AS double precision) / documents,
            micro_f1 = (SELECT {f1} {of_run}),
            macro_f1 = (SELECT avg(f1) FROM (SELECT {f1} AS f1 {of_run} GROUP BY category) AS categories)
            WHERE folds IS NOT NULL"""
    )


def _views(*, postgres: bool) -> dict[str, str]:
    def as_json(column: str) -> str:
        return f"CAST({column} AS jsonb) AS {column}" if postgres else column

    answer = (
        "p.document, p.model, p.revision, p.created_at, p.category, p.best_guess, p.confidence, p.abstained"
    )
    own_labels = (
        "_document_labels AS l JOIN _categories AS c ON c.id = l.category WHERE l.document = d.number"
    )
    return {
        "documents": f"SELECT id, text, source, {as_json('metadata')}, added_at FROM _documents",
        "inbox": f"SELECT id, text, source, {as_json('metadata')}, added_at FROM _inbox",
        "models": """
            SELECT name, spec, full_spec, CASE WHEN name = default_model THEN 1 ELSE 0 END AS is_default
            FROM _models CROSS JOIN _state""",
        "revisions": """
            SELECT id, created_at, command, added, changed, removed, author, source, undoes
            FROM _revisions""",
        "latest_predictions": f"""
            SELECT {answer}, {as_json("metadata")} FROM _predictions AS p
            WHERE p.place = 0 AND NOT EXISTS (
                SELECT 1 FROM _predictions AS q
                WHERE q.document = p.document AND q.place = 0
                  AND (q.saved, q.created_at, q.revision, q.model)
                    > (p.saved, p.created_at, p.revision, p.model))""",
        "prediction_outcomes": f"""
            SELECT {answer},
                   coalesce(hit.name, (SELECT min(c.name) FROM {own_labels})) AS label,
                   d.added_at AS labelled_at,
                   CASE WHEN p.category IS NULL THEN NULL
                        WHEN hit.name IS NOT NULL OR p.branch IS NOT NULL AND EXISTS (
                            SELECT 1 FROM {own_labels}
                            AND (substr(c.folded, 1, length(p.branch)) = p.branch OR c.name = p.category)
                        ) THEN 1 ELSE 0 END AS correct,
                   CASE WHEN hit.name IS NULL THEN 0 ELSE 1 END AS guess_correct
            FROM _predictions AS p
            JOIN _documents AS d ON d.id = p.document AND d.added_in > p.revision
            LEFT JOIN _categories AS guessed ON guessed.folded = p.guess_key
            LEFT JOIN _aliases AS a ON a.folded = p.guess_key
            LEFT JOIN _categories AS renamed ON renamed.name = a.target
            LEFT JOIN _document_labels AS held
                   ON held.document = d.number AND held.category = coalesce(guessed.id, renamed.id)
            LEFT JOIN _categories AS hit ON hit.id = held.category
            WHERE p.place = 0""",
        "runs": f"""
            SELECT id, created_at, model, classifier, {as_json("options")}, revision, documents,
                   accuracy, micro_f1, macro_f1, accuracy_sd, micro_f1_sd, macro_f1_sd, calibration_error,
                   name, spec, decision, folds, seed, fraction, source, data, seen_in_training,
                   {as_json("versions")}, fit_seconds, score_seconds, experiment, {as_json("point")},
                   accuracy_mean, micro_f1_mean, macro_f1_mean, repeats, group_by, selection, test_selection
            FROM _runs""",
        "run_slices": 'SELECT run, "key", "value", documents, accuracy, micro_f1, macro_f1 FROM _run_slices',
    }
