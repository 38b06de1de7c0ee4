"""Rendering the page's templates. Every value that a template shows is escaped."""

import json
from functools import cache
from itertools import groupby
from typing import Any

from jinja2 import Environment
from starlette.responses import HTMLResponse

from ngstore.core.documents import excerpt, label_key
from ngstore.core.metadata import as_value
from ngstore.messages import percent
from ngstore.report.templating import environment
from ngstore.report.text import passage, visible
from ngstore.results import Span
from ngstore.web.settings import MAX_UPLOAD_BYTES

#: A word is highlighted, weakly or strongly, if it has this share of the largest weight in its text.
_WEAK, _STRONG = 0.25, 0.6


def rendered(template: str, code: int = 200, /, **values: Any) -> HTMLResponse:
    """Render a template as a response with the given HTTP status."""
    page = _templates().get_template(template).render(values)
    return HTMLResponse(page.encode(errors="backslashreplace"), code)


@cache
def _templates() -> Environment:
    """Create the Jinja environment, with the filters and limits that the page's templates use."""
    templates = environment("ngstore.web")
    templates.filters |= {
        # An id goes to the page's script as JSON, since HTML would change its line ends.
        "json": json.dumps,
        "name": visible,
        "value": lambda value: as_value(value) or "",
        "excerpt": excerpt,
        "passage": passage,
        "label_key": label_key,
        "percent": percent,
        "confidence": _confidence,
        "marked": _marked,
    }
    templates.globals["MAX_UPLOAD_BYTES"] = MAX_UPLOAD_BYTES
    return templates


def _confidence(probability: float | None) -> str:
    """Format a confidence as a percentage. It is capped at 99%, because no answer is certain."""
    return percent(probability and min(probability, 0.99))


def _marked(spans: list[Span]) -> list[tuple[bool, list[tuple[str, str, str]]]]:
    """Return each passage of a text: whether it is quoted, and its words with their highlights."""
    most = max((span.weight for span in spans), default=0) or 1
    passages = groupby(spans, lambda span: span.quoted)
    return [(quoted, [_marked_word(span, most) for span in passage]) for quoted, passage in passages]


def _marked_word(span: Span, most: float) -> tuple[str, str, str]:
    """Return a word, the CSS class of its highlight or "", and the white space that follows it."""
    share, word = max(span.weight, 0) / most, span.text.rstrip()
    strength = ""
    if share >= _WEAK:
        strength = "strong" if share >= _STRONG else "weak"
    return word, strength, span.text[len(word) :]
