"""Notes, progress bars and questions, all of which go to stderr."""

import logging
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any

from ngstore.cli.wording import COMMAND_LINE
from ngstore.messages import Message
from ngstore.report.text import visible
from ngstore.runtime import progress

_bars: Any = None


def say(message: str) -> None:
    """Print a note to stderr, in the command line's words and with control characters escaped."""
    print(visible(COMMAND_LINE.word(message)), file=sys.stderr)


def is_attended() -> bool:
    """Return whether a person can answer a question, which needs a terminal on stdin and stderr."""
    return bool(sys.stdin and sys.stdin.isatty() and sys.stderr.isatty())


def confirm(doubt: str) -> bool:
    """Show a guard's warning, and return whether the user chooses to go on."""
    return choose(Message("{doubt} Go on?", doubt=doubt), ["yes", "no"]) == "yes"


def choose(question: str, choices: Sequence[str]) -> str | None:
    """Ask a question, and return the choice that begins with the answer.

    The result is None if no choice matches, or if there is nobody to ask.
    """
    if not is_attended():
        return None
    prompt = f"{visible(COMMAND_LINE.word(question))} [{'/'.join(choices)}] "
    print(prompt, end="", file=sys.stderr, flush=True)
    answer = sys.stdin.readline().strip().lower()
    return next((choice for choice in choices if answer and choice.startswith(answer)), None)


class _Notes(logging.Handler):
    """A log handler that prints the library's notes."""

    def emit(self, record: logging.LogRecord) -> None:
        # `record.getMessage()` would flatten a `Message` into its Python wording.
        text = COMMAND_LINE.word(record.msg)
        say(text % tuple(map(COMMAND_LINE.word, record.args)) if record.args else text)


@contextmanager
def reporting() -> Iterator[None]:
    """Show the library's notes on stderr, and its progress if that is a terminal."""
    logger, handler = logging.getLogger("ngstore"), _Notes()
    before = logger.level, logger.propagate
    logger.addHandler(handler)
    logger.setLevel(logging.INFO)
    logger.propagate = False
    try:
        with progress.shown_on(_bar if sys.stderr.isatty() else None):
            yield
    finally:
        stop_bars()
        logger.removeHandler(handler)
        logger.setLevel(before[0])
        logger.propagate = before[1]


def stop_bars() -> None:
    """Remove the progress bars, so that other output does not mix with them."""
    global _bars
    if _bars:
        _bars.stop()
        _bars = None


@contextmanager
def _bar(description: str, total: float | None) -> Iterator[progress.Advance]:
    """Show a progress bar for one task. The outermost task starts and stops the display."""
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TimeElapsedColumn

    global _bars
    with ExitStack() as outermost:
        if not _bars:
            amount = TaskProgressColumn(text_format_no_percentage="{task.completed:,.0f}")
            columns = "{task.description}", BarColumn(), amount, TimeElapsedColumn()
            _bars = Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False)
            _bars.start()
            outermost.callback(stop_bars)
        bars, task = _bars, _bars.add_task(description, total=total)
        try:
            yield lambda done: bars.advance(task, done)
        finally:
            bars.remove_task(task)
