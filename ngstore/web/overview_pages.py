"""The screens that give an overview: the inbox's groups, the categories, and the history."""

from math import ceil
from typing import Annotated

from fastapi import APIRouter, Query
from fastapi.responses import HTMLResponse

from ngstore import results
from ngstore.core.documents import label_key
from ngstore.ngrams.schemes import COLUMN_UNIT
from ngstore.web.api import Reading
from ngstore.web.overview_api import MOST
from ngstore.web.pages import Page, render_screen

routes = APIRouter()

_REVISIONS = 50


@routes.get("/groups")
def groups(store: Reading, count: Annotated[int, Query(ge=0, le=MOST)] = 0) -> HTMLResponse:
    """Show groups of similar waiting texts, to be named. A `count` of 0 suits their number to the inbox."""
    status = store.status()
    found = store.inbox_groups(count or None) if status.inbox else []
    return render_screen(store, "groups", status, groups=found, count=count)


@routes.get("/categories")
def categories(store: Reading) -> HTMLResponse:
    """Show the categories with their sizes, as a tree if they are paths."""
    status = store.status()
    tree, separator = (store.category_tree(), store.path_separator()) if status.documents else ([], None)
    # The screen offers to read the names as paths if several look like them.
    offered = next((mark for mark in "/>" if sum(mark in node.path for node in tree) > 1), None)
    policy = store.policy() if tree else None
    return render_screen(
        store, "categories", status, tree=tree, separator=separator, offered=offered, policy=policy
    )


@routes.get("/category")
def category(store: Reading, name: str) -> HTMLResponse:
    """Show a category's distinctive n-grams and newest documents, and the categories below it."""
    status, family = store.status(), _family(store.category_tree(), name)
    found, rows = None, []
    # A path may be only a parent. For any other name, the store says what is wrong with it.
    if not family or family[0].documents:
        found = store.documents(category=name, top=5)
        rows = store.distinctive(name, top=12) if status.categories > 1 else []
    schemes: dict[str, list[results.Distinctive]] = {}
    for row in sorted(rows, key=lambda row: row.unit != "word"):
        title = f"Values of {row.variant}" if row.unit == COLUMN_UNIT else f"{row.unit} {row.n}"
        schemes.setdefault(title, []).append(row)
    return render_screen(
        store, "category", status, category=name, family=family, found=found, schemes=schemes
    )


def _family(tree: list[results.CategoryNode], path: str) -> list[results.CategoryNode]:
    """Return the node that has a path, followed by all those below it."""
    family: dict[str | None, results.CategoryNode] = {}
    for node in tree:
        if node.parent in family or label_key(node.path) == label_key(path):
            family[node.path] = node
    return list(family.values())


@routes.get("/history")
def history(store: Reading, page: Page = 1) -> HTMLResponse:
    """Show what one page of the revisions changed, newest first."""
    status = store.status()
    numbers = range(status.revision, 0, -1)[(page - 1) * _REVISIONS : page * _REVISIONS]
    revisions = store.changes(numbers) if numbers else []
    pages = ceil(status.revision / _REVISIONS)
    return render_screen(
        store, "history", status, revisions=revisions, per_page=_REVISIONS, page=page, pages=pages
    )
