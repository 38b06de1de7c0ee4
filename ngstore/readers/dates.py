"""Checks the values of a time column, and settles from all of them whether days or months come first."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from ngstore.core.documents import Document, excerpt
from ngstore.core.metadata import value_of
from ngstore.core.times import DAY_FIRST, MONTH_FIRST, is_blank_time, readings, time_of
from ngstore.errors import InputError
from ngstore.messages import Message
from ngstore.results import ColumnMapping
from ngstore.runtime.progress import note

#: A spreadsheet shows a date as a number of days if its cell loses its format. Read as seconds, such numbers
#: keep their order, but they come before any real date. These are the ranges of the two kinds of time.
DAY_NUMBERS, REAL_DATES = (20_000.0, 80_000.0), (5e8, 1e12)


def require_readable(value: Any, column: str) -> None:
    """Raise `InputError` unless a value of a time column is a time or is blank."""
    if readings(value) == (None, None) and not is_blank_time(value):
        raise InputError(
            f"the time {excerpt(str(value), 40)!r} in the column {column!r} cannot be read. Write it as "
            "2024-12-31 or 2024-12-31 15:30, or leave it blank",
            code="bad_time",
        )


class DateColumn:
    """What the values of a time column show about the order of day and month."""

    def __init__(self, name: str) -> None:
        self._name = name
        #: The first date that fits only one order, by that order, and under None the first that fits both.
        #: Each is described with its place.
        self._needed: dict[str | None, str] = {}
        #: The same for every date, including those that need not be readable.
        self._seen: dict[str | None, str] = {}
        #: The first needed time in each of `DAY_NUMBERS` and `REAL_DATES`.
        self._in_range: dict[tuple[float, float], str] = {}

    def add(self, value: Any, place: str, *, is_needed: bool) -> None:
        """Note one value. If it `is_needed`, it is an error that it cannot be read."""
        if is_needed:
            try:
                require_readable(value, self._name)
            except InputError as error:
                raise error.at(place) from None
        day_first, month_first = readings(value)
        if is_needed:
            self._check_range(day_first or month_first or 0.0, value, place)
        if day_first == month_first:
            return
        order = None
        if day_first is None or month_first is None:
            order = MONTH_FIRST if day_first is None else DAY_FIRST
        example = f"{value!r} ({place})"
        self._seen.setdefault(order, example)
        if is_needed:
            self._needed.setdefault(order, example)

    def _check_range(self, time: float, value: Any, place: str) -> None:
        """Note the range of a time, and raise `InputError` if the column has times in both."""
        for low, high in (DAY_NUMBERS, REAL_DATES):
            if low <= time < high and (low, high) not in self._in_range:
                self._in_range[low, high] = f"{value!r} ({place})"
        if len(self._in_range) > 1:
            raise InputError(
                f"the column {self._name!r} has both the number {self._in_range[DAY_NUMBERS]} and the date "
                f"{self._in_range[REAL_DATES]}. If the number is a spreadsheet's, format its cells as dates",
                code="bad_time",
            )

    @property
    def forbidden_range(self) -> tuple[float, float] | None:
        """The range of times that cannot join those seen so far, if there is one."""
        if not self._in_range:
            return None
        return DAY_NUMBERS if REAL_DATES in self._in_range else REAL_DATES

    @property
    def depends_on_order(self) -> bool:
        """Whether any date is read differently in the two orders."""
        return bool(self._seen)

    def order(self, known: str | None) -> str | None:
        """Return the order in which to read the dates: the `known` one, or else the one that they show.

        Raise `InputError` if a needed date does not fit that order, or needs one where none is shown.
        """
        shown = [order for order in self._needed if order]
        if len(shown) > 1:
            raise _order_error(
                f"the column {self._name!r} mixes two orders: {self._needed[DAY_FIRST]} has the day first, "
                f"and {self._needed[MONTH_FIRST]} has the month first. Write its dates as 2024-12-31"
            )
        if known and shown and shown != [known]:
            message = Message(
                "the column {name!r} is read {known}, but {example} is {shown}. Write such dates as "
                "2024-12-31, or give {option.date_order} {shown} if all the store's dates are in that order",
                name=self._name,
                known=known,
                shown=shown[0],
                example=self._needed[shown[0]],
            )
            raise _order_error(message)
        shown = shown or [order for order in self._seen if order]
        if known or len(shown) == 1:
            return known or shown[0]
        if None in self._needed:
            message = Message(
                "the column {name!r} does not show whether the day or the month comes first in {example}. "
                "Write its dates as 2024-12-31, or give {option.date_order} day-first or month-first",
                name=self._name,
                example=self._needed[None],
            )
            raise _order_error(message)
        return None


def with_own_order(documents: Iterable[Document], mapping: ColumnMapping) -> list[Document]:
    """Date a test set's documents in the order that they show, or else in the mapping's.

    The user is told if any of their times cannot be read.
    """
    documents, name = list(documents), mapping.time_column or ""
    values = [value_of(document.metadata, name) for document in documents]
    column = DateColumn(name)
    for value in values:
        column.add(value, "", is_needed=False)
    order = column.order(None) or mapping.date_order
    times = [time_of(value, order) for value in values]
    if unread := [x for x, time in zip(values, times, strict=True) if time is None and not is_blank_time(x)]:
        message = Message(
            "Took {rows:,} of the test rows as having no time, since {example!r} and the like in the column "
            "{name!r} cannot be read. Write them as 2024-12-31, or give {option.date_order}.",
            rows=len(unread),
            example=excerpt(str(unread[0]), 40),
            name=name,
        )
        note(message)
    return [replace(document, time=time) for document, time in zip(documents, times, strict=True)]


def _order_error(message: str) -> InputError:
    return InputError(message, code="bad_time", parameter="date_order")
