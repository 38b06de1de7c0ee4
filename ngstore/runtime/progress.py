"""Progress reports and notes. The library prints nothing itself, and each interface displays them."""

import logging
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar

Advance = Callable[[float], None]
Display = Callable[[str, float | None], AbstractContextManager[Advance]]

#: Notes for the user go to the `ngstore` logger at level INFO.
note = logging.getLogger("ngstore").info

_display: ContextVar[Display | None] = ContextVar("display", default=None)


@contextmanager
def shown_on(display: Display | None) -> Iterator[None]:
    """Send the progress of every task started in this block to `display`."""
    token = _display.set(display)
    try:
        yield
    finally:
        _display.reset(token)


def task(description: str, total: float | None = None) -> AbstractContextManager[Advance]:
    """Report the progress of a long task. The context yields a function to call with each amount done."""
    display = _display.get()
    return display(description, total) if display else nullcontext(lambda amount: None)
