"""Answering only the rows of an input that are new or edited, once or again and again."""

import logging
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from numbers import Real

from ngstore.core.documents import Document, digest, id_for_hash
from ngstore.errors import InputError, NgstoreError
from ngstore.messages import Message
from ngstore.prediction.serving.classify import Answered, Classification
from ngstore.readers.inputs import Input
from ngstore.runtime.progress import note
from ngstore.storage.backends.base import Database
from ngstore.storage.tables import predictions, tombstones

#: The codes of the failures that may be over by the next pass.
_PASSING = {"unreachable", "unreadable_database", "store_failed", "busy"}
_MAX_SECONDS = 86_400


def new_answers(
    database: Database,
    call: Classification,
    read: Callable[[], Input],
    least_confident: int | None,
    follow: float | None,
) -> Iterator[Answered]:
    """Answer the new rows of the input that `read` opens. With `follow`, do so again after each pause."""
    if not call.save:
        message = Message("{option.new} needs {option.save}, since a row is new until its answer is saved")
        raise InputError(message, parameter="new")

    def one_pass() -> Iterator[Answered]:
        given = read()
        if follow is not None and not given.can_be_read_again:
            raise InputError(Message("{option.follow} needs a table or a file"), parameter="follow")
        rows = _NewRows(database, given)
        given.pass_over(rows.is_answered)
        yield from call.of_files(given, least_confident, rows)
        rows.note_left_out(is_quiet=follow is not None)

    if follow is None:
        return one_pass()
    if not isinstance(follow, Real) or not 0 < float(follow) <= _MAX_SECONDS:
        template = "{option.follow} is a number of seconds, above 0 and at most {most:,}"
        raise InputError(Message(template, most=_MAX_SECONDS), parameter="follow")
    return _following(one_pass, float(follow))


class _NewRows:
    """The rows of an input whose present text has no saved answer, and whose ids were not removed."""

    def __init__(self, database: Database, given: Input) -> None:
        self._given = given
        with database.reading() as transaction:
            self._hashes = predictions.latest_hashes(transaction)
            self._removals = tombstones.of_removals(transaction)
        self._seen: set[str] = set()
        self._new = self._removed = self._repeated = 0

    def is_answered(self, name: str, text: str) -> bool:
        """Tell whether the latest answer for an id was for this text, and if so count the id as seen."""
        if self._hashes.get(name) != digest(text):
            return False
        self._seen.add(name)
        return True

    def __iter__(self) -> Iterator[Document]:
        for document in self._given:
            text_hash = digest(document.text)
            name = document.id or id_for_hash(text_hash)
            if self.is_answered(name, document.text):
                continue
            if digest(name) in self._removals:
                self._removed += 1
            elif name in self._seen and not self._given.live:
                # Two texts with one id would otherwise take turns at being new, in every pass.
                self._repeated += 1
            else:
                self._new += 1
                self._seen.add(name)
                self._hashes[name] = text_hash
                yield document

    def note_left_out(self, *, is_quiet: bool) -> None:
        if not is_quiet:
            note(f"New or edited rows: {self._new:,}.")
        if self._removed:
            note(f"Rows left out because their ids were removed from the store: {self._removed:,}.")
        if self._repeated:
            note(f"Rows left out because an earlier row has the same id: {self._repeated:,}.")


def _following(one_pass: Callable[[], Iterable[Answered]], seconds: float) -> Iterator[Answered]:
    """Make passes for ever, and yield the answers of each once they are saved.

    A failure of the first pass is raised, since it is probably a mistake in the call.
    """
    said: set[str] = set()
    with _without_repeated_notes(said):
        answered = list(one_pass())
    is_failing = False
    while True:
        yield from answered
        time.sleep(seconds)
        with _without_repeated_notes(said):
            try:
                answered = list(one_pass())
            except NgstoreError as error:
                if interruption := _interruption_behind(error):
                    raise interruption from None
                if error.code not in _PASSING:
                    raise
                template = "A pass failed, and is tried again every {seconds:g} s: {cause}"
                note(Message(template, seconds=seconds, cause=error.message))
                answered, is_failing = [], True
                continue
        if is_failing:
            note("The passes work again.")
        is_failing = False


def _interruption_behind(error: BaseException | None) -> BaseException | None:
    """Return the request to stop that an error has replaced, as when closing a lost connection fails."""
    while error and not isinstance(error, SystemExit | KeyboardInterrupt):
        error = error.__context__
    return error


@contextmanager
def _without_repeated_notes(said: set[str]) -> Iterator[None]:
    """Drop this thread's notes that are in `said`, and then put all the block's notes in their place."""
    earlier, thread = set(said), threading.get_ident()
    said.clear()

    def is_news(record: logging.LogRecord) -> bool:
        if record.thread != thread:
            return True
        said.add(record.getMessage())
        return record.getMessage() not in earlier

    logger = logging.getLogger("ngstore")
    logger.addFilter(is_news)
    try:
        yield
    finally:
        logger.removeFilter(is_news)
