"""The journal, the origin of exports, pending erasures, and pooled figures for cross-validation."""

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
    },
    "_revisions": {
        "author": sa.Text,
        "source": sa.Text,
        "undoes": sa.Integer,
        "stamp": sa.Text,
        "erased": sa.Integer,
    },
    "_documents": {"confirmed": sa.Integer, "copied_from": sa.Text},
    "_aliases": {"copied_from": sa.Text},
    "_absent": {"copied_from": sa.Text},
}
METRICS = ("accuracy", "micro_f1", "macro_f1")


def upgrade() -> None:
    postgres = op.get_bind().dialect.name == "postgresql"
    _pool_the_folds(postgres=postgres)
    for table, columns in NEW_COLUMNS.items():
        for name, kind in columns.items():
            op.add_column(table, sa.Column(name, kind))
    op.execute(f"UPDATE _state SET identity = '{os.urandom(8).hex()}'")
    op.execute(
        "UPDATE _state SET erasure = 'rewrite' WHERE EXISTS (SELECT 1 FROM _revisions WHERE removed > 0)"
    )
    op.execute("UPDATE _revisions SET stamp = (SELECT stamp FROM _state WHERE revision = _revisions.id)")
    _create_journal(postgres=postgres)
    listed = "id, created_at, command, added, changed, removed, author, source, undoes"
    _replace_view("revisions", f"SELECT {listed} FROM _revisions", postgres=postgres)


def _create_journal(*, postgres: bool) -> None:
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
    # The planner's statistics hold sample values, which would outlive the documents that they came from.
    for column in ("key", "before", "after") if postgres else ():
        op.execute(f'ALTER TABLE _journal ALTER "{column}" SET STATISTICS 0')


def _pool_the_folds(*, postgres: bool) -> None:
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

    def as_json(column: str) -> str:
        return f"CAST({column} AS jsonb) AS {column}" if postgres else column

    _replace_view(
        "runs",
        f"""SELECT id, created_at, model, classifier, {as_json("options")}, revision, documents,
                   accuracy, micro_f1, macro_f1, accuracy_sd, micro_f1_sd, macro_f1_sd, calibration_error,
                   name, spec, decision, folds, seed, fraction, source, data, seen_in_training,
                   {as_json("versions")}, fit_seconds, score_seconds, experiment, {as_json("point")},
                   accuracy_mean, micro_f1_mean, macro_f1_mean
            FROM _runs""",
        postgres=postgres,
    )


def _replace_view(name: str, query: str, *, postgres: bool) -> None:
    """Postgres refuses to drop a view that users have built their own on, but lets it gain columns."""
    if not postgres:
        op.execute(f"DROP VIEW {name}")
    op.execute(f"CREATE {'OR REPLACE ' if postgres else ''}VIEW {name} AS {query}")
