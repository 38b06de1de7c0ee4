"""The routes of a server that has a model file and no store."""

from fastapi import Request, Response

from ngstore import results
from ngstore.model_file import ModelFile
from ngstore.web import schemas
from ngstore.web.api import answer_in_thread, router

routes = router()


def _model(request: Request) -> ModelFile:
    model: ModelFile = request.app.state.model_file
    return model


@routes.post("/classify", response_model=schemas.Answers)
async def classify(body: schemas.ClassifyByFile, request: Request) -> Response:
    """Classify each text or row. The answers are in the same order."""
    classify = _model(request).classify
    return await answer_in_thread(
        request,
        lambda: classify(
            body.to_classify(), top=body.top, min_confidence=body.min_confidence, only=body.only
        ),
    )


@routes.post("/explain")
def explain(body: schemas.ExplainByFile, request: Request) -> results.Explanation:
    """List the n-grams and values that count for the best label and against the runner-up."""
    return _model(request).explain(body.record())


@routes.get("/categories")
def categories(request: Request) -> list[results.Category]:
    """List the categories by name, with the numbers of documents that they had at the export."""
    return _model(request).categories()
