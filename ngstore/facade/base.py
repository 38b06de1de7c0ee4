"""Where a store is, and who does its work."""

from typing import Self

from ngstore.prediction.serving.predictors import Serving
from ngstore.storage.backends.base import DEFAULT_WAIT
from ngstore.storage.backends.location import Location, locate
from ngstore.workers import Workers


class Base:
    def __init__(
        self,
        db: Location | None = None,
        *,
        schema: str | None = None,
        wait: float = DEFAULT_WAIT,
        jobs: int = 1,
        scheduler: str | None = None,
    ) -> None:
        """`db` is a path, a URL or an SQLAlchemy engine; by default `$NGSTORE_DB`, else ngstore.db.

        `schema` is for Postgres. A writer waits up to `wait` seconds for its turn. Large jobs are shared
        among `jobs` processes, or among the workers of the Dask `scheduler`.
        """
        self._database = locate(db, wait, schema)
        self._workers = Workers(jobs, scheduler)
        self._serving = Serving(self._database, jobs)

    def close(self) -> None:
        """Close the connections, unless they are those of an engine that was given."""
        self._database.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"Store({self._database.name!r})"
