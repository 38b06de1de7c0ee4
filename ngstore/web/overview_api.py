"""The JSON routes for the inbox's groups, the tree of categories, and what revisions changed."""

from typing import Annotated, Literal

from fastapi import Query

from ngstore import results
from ngstore.web import schemas
from ngstore.web.api import Reading, Writing, router

routes = router()

#: A request may ask for this many groups, typical texts or revisions.
MOST = 100


class Paths(schemas.Write):
    #: None makes the labels plain names again.
    separator: Literal["/", ">"] | None


@routes.get("/inbox/groups")
def inbox_groups(
    store: Reading,
    groups: Annotated[int | None, Query(ge=1, le=MOST)] = None,
    top: Annotated[int, Query(ge=1, le=MOST)] = 10,
    seed: schemas.Number = 0,
) -> list[results.Group]:
    """List groups of similar waiting texts, each with its distinctive words and most typical texts."""
    return store.inbox_groups(groups, top=top, seed=seed)


@routes.get("/categories/tree")
def category_tree(store: Reading) -> list[results.CategoryNode]:
    """List the categories and their parents, with each parent before its children."""
    return store.category_tree()


@routes.post("/categories/paths")
def set_path_separator(store: Writing, body: Paths) -> list[results.CategoryNode]:
    """Say whether the labels are paths in a taxonomy, and return the tree that they then make."""
    store.set_path_separator(**body.model_dump())
    return store.category_tree()


@routes.get("/changes")
def changes(
    store: Reading, revision: Annotated[list[schemas.Number], Query(max_length=MOST)]
) -> list[results.RevisionChanges]:
    """Say what these revisions changed: which categories, which labels, and some of the texts."""
    return store.changes(revision)
