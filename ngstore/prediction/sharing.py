"""Sharing the inbox among several labellers, so that each gets different texts."""

from collections.abc import Callable, Sequence
from math import inf

from ngstore.core.documents import clean_id
from ngstore.errors import InputError
from ngstore.results import Held, Waiting
from ngstore.storage.backends.base import Database
from ngstore.storage.tables import leases

#: A function that lists up to a number of the inbox's texts in order, leaving out some ids.
Listing = Callable[[int | None, set[str]], list[Waiting]]


def share(
    database: Database, listed: Listing, labeller: str, minutes: float, top: int | None, skip: set[str]
) -> list[Waiting]:
    """List the first texts that no other labeller holds, and hold them for this one.

    The ranking is too slow to do under the write lock. So if a colleague takes some of the listed texts in
    the meantime, more are listed in their place.
    """
    labeller = _checked(labeller, minutes)
    taken: list[Waiting] = []
    while True:
        with database.reading() as transaction:
            skip = skip | leases.held_by_others(transaction, labeller)
        offered = listed(None if top is None else top - len(taken), skip)
        if not offered:
            return taken
        ids = {text.id for text in offered}
        with database.writing() as transaction:
            held = leases.take(transaction, labeller, ids, 60 * minutes)
        taken += [text for text in offered if text.id in held]
        if held == ids:
            return taken
        skip |= ids


def hold(database: Database, ids: Sequence[str], labeller: str, minutes: float) -> Held:
    """Hold these texts for a labeller, in place of all that the labeller held before."""
    labeller = _checked(labeller, minutes)
    with database.writing() as transaction:
        leases.release(transaction, labeller)
        held = leases.take(transaction, labeller, ids, 60 * minutes)
        by_others = len(leases.held_by_others(transaction, labeller))
    return Held([name for name in dict.fromkeys(ids) if name in held], by_others)


def _checked(labeller: str, minutes: float) -> str:
    """Return a labeller's name in the form in which it is compared, or fail if an argument is unusable."""
    if not 0 < minutes < inf:
        raise InputError("texts must be held for a positive number of minutes", parameter="minutes")
    if not (name := clean_id(labeller).strip().casefold()):
        raise InputError("a labeller's name cannot be blank", parameter="labeller")
    return name
