"""The JSON routes that find texts, and change all those that are found."""

from typing import Annotated

from fastapi import Query, Request
from pydantic import Field

from ngstore import results
from ngstore.web import schemas
from ngstore.web.api import Reading, Writing, router
from ngstore.web.settings import MAX_BATCH
from ngstore.web.wording import vocabulary_for

routes = router()

RunNumber = Annotated[int, Query(ge=1, le=2**31 - 1)]


class SearchPage(schemas.Search):
    offset: schemas.Number = 0
    top: Annotated[int, Field(ge=0, le=MAX_BATCH)] = 50
    fingerprint: None = None


class ChangeLabel(schemas.Selected):
    add: str | None = None
    remove: str | None = None
    only: Annotated[bool, Field(description="Make `add` their only label.")] = False


@routes.post("/search")
def search(store: Reading, body: SearchPage) -> results.Found:
    """Return one page of a search's matches. Its `search` selects them all, for a removal or a label."""
    return store.documents(body.words, **body.model_dump(exclude={"words", "fingerprint"}))


@routes.post("/change-label")
def change_label(store: Writing, body: ChangeLabel, request: Request) -> results.Relabelling:
    """Add, remove or replace one label of many texts, and keep their other labels."""
    update = store.change_label(body.selection(), **body.model_dump(exclude={"ids", "search"}))
    return vocabulary_for(request).word_result(update)


@routes.get("/metadata")
def metadata(
    store: Reading, key: str | None = None, top: Annotated[int, Query(ge=1, le=MAX_BATCH)] = MAX_BATCH
) -> list[results.MetadataCount]:
    """List the metadata keys, or the values of one key, the commonest first."""
    return store.metadata_counts(key, top=top)


@routes.get("/confused")
def confused(
    store: Reading, run: RunNumber, expected: str, predicted: str | None = None
) -> list[results.ConfusedText]:
    """List all the test documents of one of a run's confused pairs."""
    return store.confused(expected, predicted, run=run)
