"""The routes of a server that has a model file and no store."""

from anyio import to_thread
from fastapi import Request, Response

from ngstore import results
from ngstore.model_file import ModelFile
from ngstore.web import schemas
from ngstore.web.api import Answered, encoded, reply, router
from ngstore.web.served_file import ServedFile

routes = router()


def _model(request: Request) -> ModelFile:
    model: ModelFile = request.app.state.source.model
    return model


@routes.post("/classify", response_model=schemas.Answers)
async def classify(body: schemas.ClassifyByFile, request: Request) -> Response:
    """Classify each text or row. The answers are in the same order."""

    def answer() -> Answered:
        choices = body.model_dump(include={"top", "min_confidence", "only"})
        return encoded(_model(request).classify(body.to_classify(), **choices))

    return reply(request, await to_thread.run_sync(answer, limiter=request.app.state.source.answering))


@routes.post("/explain")
def explain(body: schemas.ExplainByFile, request: Request) -> results.Explanation:
    """List the n-grams and values that count for the best label and against the runner-up."""
    return _model(request).explain(body.record())


@routes.get("/categories")
def categories(request: Request) -> list[results.Category]:
    """List the categories by name, with the numbers of documents that they had at the export."""
    return _model(request).categories()


@routes.get("/status")
def status(request: Request) -> schemas.FileStatus:
    """Describe the model that answers, and say why a newer file was refused, if one was."""
    served: ServedFile = request.app.state.source
    model = served.model
    return schemas.FileStatus(
        model=model.model,
        revision=model.revision,
        categories=len(model.categories()),
        loaded_at=served.loaded_at,
        error=served.error,
    )
