"""The Label and Review screens."""

from contextlib import suppress

from fastapi import APIRouter
from fastapi.responses import HTMLResponse

from ngstore import results
from ngstore.core.documents import Document
from ngstore.errors import InputError
from ngstore.store import Store
from ngstore.web import schemas
from ngstore.web.api import Reading
from ngstore.web.cards import cards_for
from ngstore.web.pages import render_screen

routes = APIRouter()

#: The labelling screen has up to this many texts ready, so that the next one needs no request.
CARDS = 8
#: Those texts are chosen from a sample of this size, so that a large inbox is no slower.
SAMPLE = 1_000
#: They are at most one in this many of the free texts, so that a small inbox has some left for colleagues.
_ONE_IN = 4
#: A screen's texts are held for this long. Its script renews them for as long as somebody is using it.
_MINUTES = 2
#: New texts are held only briefly, until the screen confirms that it has them. It may have been closed.
_UNCONFIRMED_MINUTES = 0.25
_SUSPECTS = 50


@routes.get("/")
def label(store: Reading) -> HTMLResponse:
    """Show the labelling screen, whose script then fetches its cards."""
    return render_screen(store, "label", store.status())


@routes.post("/hold")
def hold(store: Reading, body: schemas.Hold) -> results.Held:
    """Hold the texts that a screen still needs, and hand back its others."""
    return _held(store, body, store.status())


@routes.post("/cards")
def cards(store: Reading, body: schemas.Cards) -> HTMLResponse:
    """Render the next texts for one screen to label, after a fresh copy of the one that it shows."""
    status = store.status()
    held = _held(store, body, status)
    texts: list[results.StoredText | results.Waiting] = []
    if body.current in held.ids:
        with suppress(InputError):  # Somebody may have just removed it.
            texts.append(store.document(body.current))
    free = status.inbox - held.by_others
    top = max(min(CARDS, free // _ONE_IN), 0 if texts else 1)
    if free > 0 and top:
        skip = [*body.skip, body.current or ""]
        texts += store.inbox(
            top=top, sample=SAMPLE, skip=skip, labeller=body.labeller, minutes=_UNCONFIRMED_MINUTES
        )
    found = cards_for(store, [Document(x.text, id=x.id, metadata=x.metadata) for x in texts], status)
    return render_screen(store, "cards", status, cards=found, held=held)


def _held(store: Store, body: schemas.Hold, status: results.Status) -> results.Held:
    """Renew a screen's hold. A store that has no texts may not even exist yet."""
    if not status.inbox and not status.documents:
        return results.Held([], 0)
    return store.hold(body.keep, labeller=body.labeller, minutes=_MINUTES)


@routes.get("/review")
def review(store: Reading) -> HTMLResponse:
    """Show the documents whose labels are probably wrong."""
    status = store.status()
    suspects = store.audit(top=_SUSPECTS) if status.categories > 1 else []
    return render_screen(store, "review", status, suspects=suspects)
