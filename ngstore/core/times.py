"""Reading the value of a time column, as seconds since 1970. A time that names no zone is taken as UTC."""

import re
from contextlib import suppress
from datetime import UTC, date, datetime
from functools import cache, lru_cache
from typing import Any

from ngstore.core.metadata import is_missing

#: The orders in which a date such as 01/02/2024 can be read.
DAY_FIRST, MONTH_FIRST = "day-first", "month-first"
DATE_ORDERS = (DAY_FIRST, MONTH_FIRST)

_MAX_LENGTH = 100
#: Besides the usual marks, R and MySQL write these for a missing date.
_NO_DATE = re.compile(r"NA|0000-00-00(?: 00:00:00)?")
_NUMBER = re.compile(r"-?[0-9]+(?:\.[0-9]+)?(?:e\+?[0-9]{1,2})?", re.IGNORECASE)
_COMPACT_DATE = re.compile(r"((?:19|20)[0-9]{6})([0-9]{4}|[0-9]{6})?(?:\.0)?")
#: As seconds, this is in the year 5138, so a larger number counts milliseconds or something smaller.
_MOST_SECONDS = 1e11
_NUMERIC_DATE = re.compile(r"(?<![\d:.+-])(\d{1,4})([/.-]) ?(\d{1,2})\2 ?(\d{1,4})(?![\d:])\.?")
_DOTTED_TIME = re.compile(r",? \d\d?(?:\.\d\d){1,2}")
_MONTH_NAME = re.compile(r"jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec", re.IGNORECASE)
#: dateutil would reverse the sign in GMT+1, and it cannot read every comment that mail puts after a date.
_NOISE = re.compile(r"(?:GMT|UTC)(?=[+-])|\([^()]*\)$")
#: The offsets in hours of the zones that mail may name, and of Europe's. Any other name is taken as UTC.
_ZONES = {"EST": -5, "EDT": -4, "CST": -6, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7}
_ZONES |= {"BST": 1, "WEST": 1, "CET": 1, "CEST": 2, "EET": 2, "EEST": 3}


def time_of(value: Any, date_order: str | None) -> float | None:
    """Return the time in a JSON value, or None if it is blank or cannot be read.

    Without a `date_order`, a date that depends on one cannot be read.
    """
    day_first, month_first = readings(value)
    if date_order == MONTH_FIRST:
        return month_first
    return day_first if date_order == DAY_FIRST or day_first == month_first else None


def is_blank_time(value: Any) -> bool:
    """Return whether a JSON value says that there is no time."""
    if isinstance(value, str):
        return is_missing(value) or bool(_NO_DATE.fullmatch(value.strip()))
    return value is None


def readings(value: Any) -> tuple[float | None, float | None]:
    """Return the time in a JSON value if days come first, and if months do. None means that there is none."""
    if isinstance(value, bool) or not isinstance(value, str | int | float):
        return None, None
    text = " ".join(str(value).split())
    return _readings(text) if len(text) <= _MAX_LENGTH else (None, None)


@lru_cache(maxsize=4096)
def _readings(text: str) -> tuple[float | None, float | None]:
    """Read a text in both orders."""
    if _NUMBER.fullmatch(text):
        time = _from_number(text)
    elif (time := _from_iso(text)) is None:
        if found := _NUMERIC_DATE.search(text):
            return _from_numeric_date(found)
        if not _MONTH_NAME.search(text):
            time = _from_iso(f"{text}-01")  # It may be a year and a month.
        elif (time := _from_words(text)) is None:
            time = _from_mail(text)
    return time, time


def _from_number(text: str) -> float | None:
    """Read a date such as 20241231, or the seconds since 1970, or a thousandth, millionth or billionth."""
    compact = _COMPACT_DATE.fullmatch(text)
    if compact and (time := _from_iso(f"{compact[1]}T{compact[2] or '00'}")) is not None:
        return time
    number = float(text)
    return next((number / unit for unit in (1, 1e3, 1e6, 1e9) if abs(number / unit) < _MOST_SECONDS), None)


def _from_iso(text: str) -> float | None:
    with suppress(ValueError):
        return _seconds(datetime.fromisoformat(text))
    return None


def _from_numeric_date(found: re.Match[str]) -> tuple[float | None, float | None]:
    """Read a text around a date of three numbers, in both orders."""
    first, separator, second, third = found.groups()
    before, after = found.string[: found.start()], found.string[found.end() :]
    if _DOTTED_TIME.fullmatch(after):
        after = after.replace(".", ":")

    def read(year: str, month: str, day: str) -> float | None:
        # The parser is given the date in ISO form, since it would swap a day and a month that do not fit.
        try:
            iso = date(_full_year(int(year)), int(month), int(day)).isoformat()
        except ValueError:
            return None
        text = f"{before}{iso}{after}"
        time = _from_iso(text)
        return _from_words(text) if time is None else time

    if len(first) == 4:
        time = read(first, second, third)
        return time, time
    if len(third) != 4 and (len(third) != 2 or separator == "-"):  # In 24-12-31, the year may be either end.
        return None, None
    day_first = read(third, second, first)
    # Those who write dates with dots put the day first.
    return day_first, day_first if separator == "." else read(third, first, second)


def _from_words(text: str) -> float | None:
    """Read a text with dateutil. It must name a year, so that nothing is taken from today's date."""
    with suppress(ValueError, ArithmeticError):
        default = datetime(4, 1, 1)
        moment = _parser().parse(_NOISE.sub(" ", text), default=default, tzinfos=_offset)
        return None if moment.year == default.year else _seconds(moment)
    return None


def _from_mail(text: str) -> float | None:
    """Read a mail's date that has something odd after its time. This parser would take PM for a zone."""
    from email.utils import parsedate_to_datetime

    with suppress(ValueError, ArithmeticError):
        return None if "pm" in text.lower() else _seconds(parsedate_to_datetime(text))
    return None


@cache
def _parser() -> Any:
    """Return a dateutil parser whose centuries do not depend on the present year."""
    from dateutil import parser

    class FixedCenturies(parser.parserinfo):  # type: ignore[misc]
        def convertyear(self, year: int, century_specified: bool = False) -> int:
            return year if century_specified else _full_year(year)

    return parser.parser(FixedCenturies())


def _offset(zone: str | None, offset: int | None) -> int:
    """Return a zone's offset in seconds. dateutil alone would look its name up in the machine's settings."""
    return _ZONES.get(zone or "", 0) * 3600 if offset is None else offset


def _full_year(year: int) -> int:
    """Give a year of two digits its century, as POSIX does."""
    if year >= 100:
        return year
    return year + (1900 if year >= 69 else 2000)


def _seconds(moment: datetime) -> float:
    return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()
