"""Pooled figures for cross-validation, and what each revision erased."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"

METRICS = ("accuracy", "micro_f1", "macro_f1")


def upgrade() -> None:
    postgres = op.get_bind().dialect.name == "postgresql"
    _pool_the_folds(postgres=postgres)
    op.add_column("_revisions", sa.Column("stamp", sa.Text))
    op.add_column("_revisions", sa.Column("erased", sa.Integer))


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
