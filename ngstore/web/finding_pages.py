"""The screens that find texts: the search, one document, near-copies, and a run's confused pairs."""

from dataclasses import asdict
from math import ceil
from typing import Any

from fastapi import APIRouter
from fastapi.responses import HTMLResponse

from ngstore import results
from ngstore.core.documents import label_key
from ngstore.store import Store
from ngstore.web.api import Reading
from ngstore.web.finding_api import RunNumber
from ngstore.web.pages import Page, render_screen
from ngstore.web.rendering import rendered

routes = APIRouter()

_SIMILAR, _ROWS = 10, 50
#: A column with more values than this gets a box to type in, which suggests the commonest.
_VALUES = 500
#: With more documents than this, similar ones are listed only on request, since their index is slow to build.
_QUICKLY_INDEXED = 5_000


@routes.get("/documents")
def documents(
    store: Reading,
    search: str = "",
    category: str = "",
    among: results.Among = "all",
    key: str = "",
    value: str = "",
    page: Page = 1,
    alike: bool = False,
) -> HTMLResponse:
    """Show one page of the texts that match a search, or else those that are similar to its words."""
    status = store.status()
    filters = {"search": search, "category": category, "among": among, "key": key, "value": value}
    values: dict[str, Any] = {"filters": filters, "found": None, "alike": [], "problem": None, "keys": []}
    if status.revision:
        values |= {"keys": store.metadata_counts(top=_VALUES), **_value_choice(store, key)}
        # Half a filter must not list everything, since the next click may erase the result.
        if bool(key) != bool(value.strip()):
            values["problem"] = "half a filter"
        elif category and label_key(category) not in {label_key(x.name) for x in store.categories()}:
            values["problem"] = "no such category"
        else:
            metadata = {key: value} if key else None
            values |= _results(store, results.Search(search, category or None, metadata, among), page)
            # Similar documents are listed apart from the matches, so that "select all" never includes them.
            is_plain = search.strip() and not (category or key or among == "waiting")
            values["offers_alike"] = is_plain and not alike and status.documents > _QUICKLY_INDEXED
            if is_plain and not values["found"].total and not values["offers_alike"]:
                values["alike"] = store.similar(search, top=_SIMILAR)
    return render_screen(store, "documents", status, **values)


def _results(store: Store, search: results.Search, page: int) -> dict[str, Any]:
    """Return the template's values for one page of a search. A page past the end gives the last one."""

    def at(page: int) -> results.Found:
        filters: dict[str, Any] = {"category": search.category, "metadata": search.metadata}
        return store.documents(
            search.words, **filters, among=search.among, offset=(page - 1) * _ROWS, top=_ROWS
        )

    found = at(page)
    pages = max(ceil(found.total / _ROWS), 1)
    if page > pages:
        page, found = pages, at(pages)
    return {"found": found, "selection": asdict(found.search), "page": page, "pages": pages}


@routes.get("/value-choice")
def value_choice(store: Reading, key: str = "") -> HTMLResponse:
    """Render the control that chooses among the values of one metadata key."""
    return rendered("value_choice.html", filters={"key": key, "value": ""}, **_value_choice(store, key))


def _value_choice(store: Store, key: str) -> dict[str, Any]:
    choices = store.metadata_counts(key, top=_VALUES + 1) if key else []
    return {"choices": choices[:_VALUES], "has_more_choices": len(choices) > _VALUES}


@routes.get("/document")
def document(store: Reading, id: str) -> HTMLResponse:
    """Show one document, with the history of its labels."""
    status, found = store.status(), store.document(id)
    return render_screen(store, "document", status, document=found, history=store.document_history(id))


@routes.get("/copies")
def copies(store: Reading, id: str | None = None) -> HTMLResponse:
    """Show the groups of near-copies, or only the group of the document `id`."""
    status = store.status()
    found = store.duplicates(near=True) if status.documents else []
    groups = {x.group for x in found if id in (None, x.id)}
    shown = set(sorted(groups)[:_ROWS])
    members = [copy for copy in found if copy.group in shown]
    return render_screen(store, "copies", status, copies=members, groups=len(groups), of=id)


@routes.get("/confused")
def confused(
    store: Reading, run: RunNumber, expected: str, predicted: str = "", page: Page = 1
) -> HTMLResponse:
    """Show one page of the texts of a run's confused pair, each with a form that corrects it."""
    status, found = store.status(), store.confused(expected, predicted or None, run=run)
    pages = max(ceil(len(found) / _ROWS), 1)
    page = min(page, pages)
    pair = {"run": run, "expected": expected, "predicted": predicted}
    shown = found[(page - 1) * _ROWS : page * _ROWS]
    return render_screen(
        store, "confused", status, pair=pair, total=len(found), texts=shown, page=page, pages=pages
    )
