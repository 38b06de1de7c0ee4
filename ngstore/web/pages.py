"""The page's screens. They only read: its script makes every change through the API."""

from contextlib import suppress
from dataclasses import replace
from typing import Annotated, Any, NamedTuple

from fastapi import APIRouter, Query
from fastapi.responses import HTMLResponse

from ngstore import results
from ngstore.core.documents import Document
from ngstore.errors import InputError, NgstoreError
from ngstore.store import Store
from ngstore.web import schemas
from ngstore.web.api import Reading
from ngstore.web.rendering import rendered

routes = APIRouter()

#: The labelling screen holds this many texts ready, so that the next one needs no request.
CARDS = 8
#: They are the most useful among this many, so that the size of the inbox costs nothing.
SAMPLE = 1_000
_SUGGESTIONS, _NEIGHBOURS, _ROWS, _LONGEST_EXPLAINED = 9, 3, 50, 20_000

_ALIKE = 10

Page = Annotated[int, Query(ge=1, le=10**6)]


class Card(NamedTuple):
    """A text with what the model makes of it."""

    id: str | None
    text: str
    metadata: dict[str, Any] | None
    scores: list[results.Score]
    spans: list[results.Span]
    neighbours: list[results.Similar]


def _screen(
    store: Store,
    screen: str,
    template: str | None = None,
    status: results.Status | None = None,
    **values: Any,
) -> HTMLResponse:
    """`status` is from before the values were read, where a change will name its revision as the one seen."""
    status = status or store.status()
    categories = store.categories() if status.documents else []
    return rendered(
        template or f"{screen}.html", screen=screen, status=status, categories=categories, **values
    )


@routes.get("/")
def label(store: Reading) -> HTMLResponse:
    return _screen(store, "label")


@routes.post("/cards")
def cards(store: Reading, body: schemas.Cards) -> HTMLResponse:
    status = store.status()
    texts: list[Any] = (
        store.inbox(top=CARDS, sample=SAMPLE, skip=[*body.skip, body.current or ""]) if status.inbox else []
    )
    with suppress(InputError):  # somebody has just removed it
        if body.current and not (current := store.document(body.current)).labels:
            texts.insert(0, current)
    found = _cards(store, [Document(x.text, id=x.id, metadata=x.metadata) for x in texts], status)
    return _screen(store, "label", "cards.html", status, cards=found)


def _cards(store: Store, texts: list[Document], status: results.Status) -> list[Card]:
    answers: list[Any] = (
        store.classify(texts, top=_SUGGESTIONS) if status.categories > 1 else [None] * len(texts)
    )
    # Where the model has nothing to say, the largest categories are the likeliest.
    largest = sorted(store.categories() if status.categories else [], key=lambda x: -x.documents)[
        :_SUGGESTIONS
    ]
    found = []
    for text, answer in zip(texts, answers, strict=True):
        spans, near = [], []
        if answer and answer.label and len(text.text) <= _LONGEST_EXPLAINED:
            with suppress(NgstoreError):  # not every classifier explains
                reasons = store.explain(text.text)
                spans, near = reasons.spans, reasons.neighbours[:_NEIGHBOURS]
        scores = (
            answer.scores if answer and answer.label else [results.Score(x.name, 0, None) for x in largest]
        )
        found.append(Card(text.id, text.text, dict(text.metadata or {}), scores[:_SUGGESTIONS], spans, near))
    return found


@routes.get("/review")
def review(store: Reading) -> HTMLResponse:
    status = store.status()
    return _screen(
        store, "review", None, status, suspects=store.audit(top=_ROWS) if status.categories > 1 else []
    )


@routes.get("/documents")
def documents(
    store: Reading, search: str = "", category: str = "", key: str = "", value: str = "", page: Page = 1
) -> HTMLResponse:
    status, found = store.status(), results.Found(0, [])
    if status.documents:
        found = store.documents(
            search or None,
            category=category or None,
            metadata={key: value} if key else None,
            offset=(page - 1) * _ROWS,
            top=_ROWS,
        )
    # They stand apart from the matches, so that "select all" never takes in a document that is merely alike.
    is_plain = search.strip() and status.documents and page == 1 and not (category or key)
    listed = {document.id for document in found.documents}
    alike = [x for x in store.similar(search, top=_ALIKE) if x.id not in listed] if is_plain else []
    filters = {"search": search, "category": category, "key": key, "value": value}
    return _screen(
        store,
        "documents",
        None,
        status,
        found=found,
        alike=alike,
        filters=filters,
        page=page,
        pages=-(-found.total // _ROWS),
    )


@routes.get("/document")
def document(store: Reading, id: str) -> HTMLResponse:
    status, found = store.status(), store.document(id)
    history = store.document_history(id)
    return _screen(
        store,
        "documents",
        "document.html",
        status,
        document=found,
        history=history,
    )


@routes.get("/copies")
def copies(store: Reading, id: str | None = None) -> HTMLResponse:
    status = store.status()
    found = store.duplicates(near=True) if status.documents else []
    groups = {x.group for x in found if id in (None, x.id)}
    shown = set(sorted(groups)[:_ROWS])
    return _screen(
        store,
        "documents",
        "copies.html",
        status,
        copies=[x for x in found if x.group in shown],
        groups=len(groups),
        of=id,
    )


@routes.get("/upload")
def upload(store: Reading, to: str = "documents") -> HTMLResponse:
    return _screen(store, "documents", "upload.html", to=to)


@routes.get("/categories")
def categories(store: Reading) -> HTMLResponse:
    return _screen(store, "categories")


@routes.get("/category")
def category(store: Reading, name: str) -> HTMLResponse:
    status = store.status()
    found = store.documents(category=name, top=5)
    schemes: dict[str, list[results.Distinctive]] = {}
    rows = store.distinctive(name, top=12) if status.categories > 1 else []
    for row in sorted(rows, key=lambda row: row.unit != "word"):
        schemes.setdefault(f"{row.unit} {row.n}", []).append(row)
    return _screen(store, "categories", "category.html", status, category=name, found=found, schemes=schemes)


@routes.get("/quality")
def quality(store: Reading) -> HTMLResponse:
    status = store.status()
    runs, models = (store.runs()[-_ROWS:], store.models()) if status.revision else ([], [])
    return _screen(store, "quality", None, status, runs=runs[::-1], models=models)


@routes.post("/trial")
def trial(store: Reading, body: schemas.Explain) -> HTMLResponse:
    answer = store.classify(body.text)
    [card] = _cards(store, [Document(body.text)], store.status())
    return rendered("trial.html", answer=answer, card=card)


@routes.get("/run")
def run(store: Reading, id: Annotated[int, Query(ge=1, le=2**31 - 1)]) -> HTMLResponse:
    from ngstore.report import page, run_charts, tables

    report = store.report(id)
    shown = [
        replace(x, rows=x.rows[: 4 * _ROWS])
        for x in tables.of_run(report)
        if x.name not in ("headlines", "reliability", "coverage", "lengths", "word-lengths")
    ]
    figures = [(chart, page.data_url(chart)) for chart in run_charts.confidence(report)]
    return _screen(store, "quality", "run.html", report=report, tables=shown, figures=figures)


@routes.get("/live")
def live_quality(store: Reading) -> HTMLResponse:
    from ngstore.report import live, live_charts, page

    try:
        report = store.live_report()
    except NgstoreError as error:
        if error.code not in ("no_predictions", "no_store"):
            raise
        return _screen(store, "quality", "live.html", figures=[])
    figures = [(chart, page.data_url(chart)) for chart in live_charts.charts(report)]
    return _screen(
        store,
        "quality",
        "live.html",
        figures=figures,
        alarms=list(map(live.sentence, report.movements)),
        quiet=live.without_movements(report),
        weeks=live.tables(report)[0],
    )


@routes.get("/history")
def history(store: Reading, page: Page = 1) -> HTMLResponse:
    status = store.status()
    revisions = store.history()[::-1] if status.revision else []
    undone_by: dict[int, int] = {}
    for revision in revisions:
        if revision.undoes and revision.id not in undone_by:
            undone_by[revision.undoes] = revision.id
    shown = revisions[(page - 1) * _ROWS : page * _ROWS]
    return _screen(
        store,
        "history",
        None,
        status,
        revisions=shown,
        undone_by=undone_by,
        page=page,
        pages=-(-len(revisions) // _ROWS),
    )
