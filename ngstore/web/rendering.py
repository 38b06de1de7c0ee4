"""Templates into replies. Everything that is put into one is escaped."""

import json
from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from starlette.responses import HTMLResponse

from ngstore.core.documents import excerpt
from ngstore.core.metadata import as_value
from ngstore.report.table_formats import numeric_columns, shown
from ngstore.report.text import tested_on, visible
from ngstore.results import Span
from ngstore.web.settings import MAX_BATCH, MAX_UPLOAD_BYTES

#: A word is marked if it has this share of the weightiest word's weight.
_WEAK, _STRONG = 0.25, 0.6


def rendered(template: str, code: int = 200, /, **values: Any) -> HTMLResponse:
    page = _templates().get_template(template).render(values)
    return HTMLResponse(page.encode(errors="backslashreplace"), code)


@cache
def _templates() -> Environment:
    templates = Environment(
        loader=PackageLoader("ngstore.web"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {
        # An id goes to the page's script as JSON, since HTML would change its line ends.
        "json": json.dumps,
        "shown": shown,
        "name": visible,
        "value": lambda value: as_value(value) or "",
        "excerpt": excerpt,
        "percent": _percent,
        "marked": _marked,
        "numeric_columns": numeric_columns,
        "tested_on": tested_on,
    }
    templates.globals |= {"MAX_BATCH": MAX_BATCH, "MAX_UPLOAD_BYTES": MAX_UPLOAD_BYTES}
    return templates


def _percent(share: float | None) -> str:
    """Nothing is ever quite certain."""
    return "" if share is None else f"{min(share, 0.99):.0%}"


def _marked(spans: list[Span]) -> list[tuple[str, str, str]]:
    """Each word, how strongly it speaks for the label, and the space after it."""
    most = max((span.weight for span in spans), default=0) or 1
    found = []
    for span in spans:
        share, word = span.weight / most if span.weight > 0 else 0, span.text.rstrip()
        found.append(
            (word, "strong" if share >= _STRONG else "weak" if share >= _WEAK else "", span.text[len(word) :])
        )
    return found
