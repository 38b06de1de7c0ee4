"""The types that `Store` returns, with a module for each topic. They can all be imported from `ngstore`."""

from collections.abc import Iterator
from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ngstore.results.answers import *  # noqa: F403
    from ngstore.results.base import Results as Results
    from ngstore.results.columns import *  # noqa: F403
    from ngstore.results.contents import *  # noqa: F403
    from ngstore.results.explanations import *  # noqa: F403
    from ngstore.results.gate import *  # noqa: F403
    from ngstore.results.live import *  # noqa: F403
    from ngstore.results.models import *  # noqa: F403
    from ngstore.results.overviews import *  # noqa: F403
    from ngstore.results.policy import *  # noqa: F403
    from ngstore.results.reports import *  # noqa: F403
    from ngstore.results.research import *  # noqa: F403
    from ngstore.results.runs import *  # noqa: F403
    from ngstore.results.tables import *  # noqa: F403
    from ngstore.results.updates import *  # noqa: F403
else:
    # Creating all the dataclasses would slow every start. The topics that an answer needs are searched first.
    _TOPICS = (
        "answers",
        "columns",
        "contents",
        "explanations",
        "models",
        "updates",
        "gate",
        "runs",
        "policy",
        "research",
        "overviews",
        "live",
        "reports",
        "tables",
    )

    def _members() -> Iterator[tuple[str, Any]]:
        """Yield the names and values in each topic, importing it only when it is reached."""
        for topic in _TOPICS:
            yield from vars(import_module(f"{__name__}.{topic}")).items()

    def __getattr__(wanted: str) -> Any:
        if wanted[:1].isupper():
            for name, value in _members():
                if name == wanted:
                    globals()[name] = value
                    return value
        raise AttributeError(f"module '{__name__}' has no attribute '{wanted}'")

    def __dir__() -> list[str]:
        return list(
            {name for name, x in _members() if isinstance(x, type) and x.__module__.startswith(__name__)}
        )
