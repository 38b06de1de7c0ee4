"""The page's screens. They only read the store, and the page's script makes every change through the API."""

from typing import Annotated, Any

from fastapi import APIRouter, Query
from fastapi.responses import HTMLResponse

from ngstore import results
from ngstore.core.column_names import metadata_key
from ngstore.errors import NgstoreError
from ngstore.store import Store
from ngstore.web import schemas
from ngstore.web.api import Reading
from ngstore.web.cards import cards_for
from ngstore.web.rendering import rendered

routes = APIRouter()

_ROWS = 50
#: A screen that has no link of its own in the navigation bar belongs to another screen's section.
_SECTIONS = {
    **dict.fromkeys(["document", "copies", "upload", "download"], "documents"),
    **dict.fromkeys(["run", "confused", "live"], "quality"),
    "category": "categories",
    "groups": "label",
}

Page = Annotated[int, Query(ge=1, le=10**6)]


def render_screen(store: Store, name: str, status: results.Status, /, **values: Any) -> HTMLResponse:
    """Render the template `NAME.html` with the values that every screen needs.

    Read `status` before the other values. The page sends its revision with each change, as the one that the
    user saw, so a later revision would hide a conflict.
    """
    categories = store.categories() if status.documents else []
    section = _SECTIONS.get(name, name)
    return rendered(f"{name}.html", screen=section, status=status, categories=categories, **values)


@routes.get("/curve")
def curve(store: Reading) -> HTMLResponse:
    """Render the learning curve, for the labelling screen."""
    return rendered("curve.html", curve=store.learning_curve())


@routes.get("/quality")
def quality(store: Reading) -> HTMLResponse:
    """Show the stored runs, and the forms that try a text and start an evaluation."""
    status = store.status()
    runs, models = (store.runs()[-_ROWS:], store.models()) if status.revision else ([], [])
    columns = list(map(metadata_key, store.feature_columns())) if status.revision else []
    keys = store.metadata_counts() if status.revision else []
    return render_screen(
        store, "quality", status, runs=runs[::-1], models=models, feature_columns=columns, keys=keys
    )


@routes.post("/trial")
def trial(store: Reading, body: schemas.Text) -> HTMLResponse:
    """Render the model's answer for a text and its columns' values, without storing anything."""
    answer = store.classify(body.document())
    [card] = cards_for(store, [body.document()], store.status())
    return rendered("trial.html", answer=answer, card=card)


@routes.get("/run")
def run(store: Reading, id: Annotated[int, Query(ge=1, le=2**31 - 1)]) -> HTMLResponse:
    """Show the report of one stored run."""
    from ngstore.report import page, run_charts, tables

    report = store.report(id)
    shown = [x for x in tables.of_run(report) if x.name in ("over-time", "thresholds")]
    figures = [
        (chart, page.data_url(chart))
        for chart in [*run_charts.over_time(report), *run_charts.confidence(report)]
    ]
    return render_screen(store, "run", store.status(), report=report, tables=shown, figures=figures)


@routes.get("/live")
def live_quality(store: Reading) -> HTMLResponse:
    """Show week by week how often the saved predictions were right."""
    from ngstore.report import live, live_charts, page

    try:
        report = store.live_report()
    except NgstoreError as error:
        if error.code not in ("no_predictions", "no_store"):
            raise
        return render_screen(store, "live", store.status(), figures=[])
    figures = [(chart, page.data_url(chart)) for chart in live_charts.charts(report)]
    alarms = list(map(live.sentence, report.movements))
    quiet, weeks = live.without_movements(report), live.tables(report)[0]
    return render_screen(
        store, "live", store.status(), figures=figures, alarms=alarms, quiet=quiet, weeks=weeks
    )
