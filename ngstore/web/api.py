"""The JSON routes. Each calls one method of `Store`, and returns its result."""

from collections.abc import AsyncIterator
from functools import partial
from math import ceil
from typing import Annotated

from fastapi import APIRouter, Depends, Query, Request, Response
from fastapi.security import HTTPBearer

from ngstore import results
from ngstore.errors import InputError
from ngstore.messages import Message
from ngstore.store import Store
from ngstore.web import schemas
from ngstore.web.errors import RESPONSES, Refusal
from ngstore.web.outages import StoreWatch
from ngstore.web.settings import MAX_BATCH, MAX_REPLAY_STEPS
from ngstore.web.wording import vocabulary_for

# `Gate` checks the token. This dependency only declares it in the OpenAPI document.
router = partial(
    APIRouter, prefix="/api", responses=RESPONSES, dependencies=[Depends(HTTPBearer(auto_error=False))]
)
routes = router()

#: Answers, and the JSON of the reply that holds them.
Answered = tuple[list[results.Prediction], str]


async def _store(request: Request) -> Store:
    store: Store = request.app.state.store
    return store


async def _store_to_change(request: Request) -> AsyncIterator[Store]:
    """Provide the store to a route that writes, and afterwards tell the housekeeper.

    Such a route passes `compact=False`, so that the housekeeper finishes any erasure in the background.
    """
    yield await _store(request)
    request.app.state.housekeeper.note_write()


Reading = Annotated[Store, Depends(_store)]
Writing = Annotated[Store, Depends(_store_to_change)]


def checked_model(store: Store, model: str | None) -> str | None:
    """Return a model's name, or fail if the store does not keep that model.

    `Store` would treat any other name as a spec, and a spec can name a Python file to run.
    """
    if model is not None and model not in (names := [known.name for known in store.models()]):
        raise InputError(
            f"that is not a kept model; they are {', '.join(names)}", code="unknown_model", parameter="model"
        )
    return model


@routes.post("/classify", response_model=schemas.Answers)
async def classify(body: schemas.Classify, request: Request) -> Response:
    """Classify each text or row. The answers are in the same order, and all come from one revision."""
    if body.save or body.inbox:
        if not request.scope["may_write"]:
            raise Refusal(403, "read_only", "this token may classify, but not with `save` or `inbox`")
        request.app.state.housekeeper.note_write()

    store: Store = request.app.state.store
    watch: StoreWatch = request.app.state.source
    choices = body.model_dump(include={"top", "min_confidence", "only"})

    def with_store() -> Answered:
        saving = body.model_dump(include={"save", "inbox", "source", "yes"})
        model = checked_model(store, body.model)
        return encoded(store.classify(body.to_classify(), model=model, **choices, **saving))

    def from_memory() -> Answered:
        return encoded(watch.standby.classify(body.to_classify(), within=watch.grace, **choices))

    needs_store = body.save or body.inbox or body.model is not None
    return reply(request, await watch.answer(with_store, None if needs_store else from_memory))


def encoded(answers: list[results.Prediction]) -> Answered:
    # FastAPI would validate the answers and convert them twice, which takes longer than classifying.
    return answers, schemas.Answers.model_construct(answers=answers).model_dump_json()


def reply(request: Request, answered: Answered) -> Response:
    """Return the response with these answers, and leave them for the metrics and the access log."""
    request.scope["answers"], content = answered
    return Response(content, media_type="application/json")


@routes.post("/explain")
def explain(store: Reading, body: schemas.Explain) -> results.Explanation:
    """List the n-grams and values that count for the best label and against the runner-up."""
    return store.explain(body.record(), model=checked_model(store, body.model))


@routes.post("/train")
def train(store: Writing, body: schemas.Train, request: Request) -> results.TrainingSummary:
    """Add or update documents by id, as one revision."""
    documents = [labelled.document() for labelled in body.documents]
    summary = store.train(documents, compact=False, **body.model_dump(exclude={"documents"}))
    return vocabulary_for(request).word_result(summary)


@routes.post("/relabel")
def relabel(store: Writing, body: schemas.Relabel, request: Request) -> results.Relabelling:
    """Replace or confirm documents' labels, or label texts in the inbox."""
    return vocabulary_for(request).word_result(store.relabel(**body.model_dump()))


@routes.post("/remove")
def remove(store: Writing, body: schemas.Remove, request: Request) -> results.Removal:
    """Erase documents or inbox texts, with their saved answers. No undo brings a text back."""
    removal = store.remove(body.selection(), compact=False, **body.model_dump(exclude={"ids", "search"}))
    return vocabulary_for(request).word_result(removal)


@routes.post("/undo")
def undo(store: Writing, body: schemas.Undo, request: Request) -> results.Undone:
    """Reverse a revision, as a new one."""
    return vocabulary_for(request).word_result(store.undo(compact=False, **body.model_dump()))


@routes.post("/inbox")
def add_to_inbox(store: Writing, body: schemas.AddToInbox) -> results.InboxUpdate:
    """Keep texts that wait for a label."""
    return store.add_to_inbox(body.all(), source=body.source, yes=body.yes, author=body.author, compact=False)


@routes.post("/categories/rename")
def rename_category(store: Writing, body: schemas.Rename, request: Request) -> results.CategoryUpdate:
    """Rename a category, and any below it."""
    return vocabulary_for(request).word_result(store.rename_category(**body.model_dump()))


@routes.post("/categories/merge")
def merge_categories(store: Writing, body: schemas.Merge, request: Request) -> results.CategoryUpdate:
    """Make one category of several."""
    return vocabulary_for(request).word_result(store.merge_categories(**body.model_dump()))


@routes.post("/evaluate")
def evaluate(store: Reading, body: schemas.Evaluate) -> results.Run:
    """Cross-validate or replay the stored documents, and store the run. It replies when that is done."""
    # At most half of the documents are replayed, and each step fits the model again.
    if body.replay and body.replay < (least := ceil(store.status().documents / 2 / MAX_REPLAY_STEPS)):
        template = "{option.replay} must be at least {least} here, or the replay would take too long"
        raise InputError(Message(template, least=least), parameter="replay")
    return store.evaluate(model=checked_model(store, body.model), **body.model_dump(exclude={"model"}))


@routes.get("/status")
def status(store: Reading) -> results.Status:
    """Return the current revision, and the numbers of documents and inbox texts."""
    return store.status()


@routes.get("/categories")
def categories(store: Reading) -> list[results.Category]:
    """List the categories by name, with their numbers of documents."""
    return store.categories()


@routes.get("/inbox")
def inbox(store: Reading, top: Annotated[int, Query(ge=1, le=MAX_BATCH)] = 20) -> list[results.Waiting]:
    """List the most useful texts to label, out of a sample of the inbox."""
    return store.inbox(top=top, sample=10 * MAX_BATCH)


@routes.get("/policy")
def policy(store: Reading) -> results.StoredPolicy:
    """Return the thresholds, retired categories and rules that apply to every answer."""
    return store.policy()


@routes.get("/curve")
def curve(store: Reading) -> results.LearningCurve:
    """Measure how the accuracy has grown with the labels, and whether more of them still help."""
    return store.learning_curve()


@routes.get("/history")
def history(store: Reading, last: Annotated[int, Query(ge=1, le=MAX_BATCH)] = 100) -> list[results.Revision]:
    """List the last revisions, oldest first."""
    return store.history()[-last:]
