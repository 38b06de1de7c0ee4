"""The types of a condition's values, and the texts that convert to each of them."""

import re
from dataclasses import dataclass
from datetime import UTC, datetime
from decimal import Decimal
from enum import StrEnum


class Kind(StrEnum):
    """The type of a value. Where two kinds meet, the later one is converted to the earlier one."""

    #: The result of a database's own function or operator, which is never converted implicitly.
    UNKNOWN = "unknown"
    TIMESTAMP = "timestamp"
    DATE = "date"
    NUMBER = "number"
    INTEGER = "integer"
    BOOLEAN = "boolean"
    JSON = "JSON"
    TEXT = "text"
    NULL = "null"


NUMERIC = (Kind.INTEGER, Kind.NUMBER)
TEMPORAL = (Kind.DATE, Kind.TIMESTAMP)


@dataclass(frozen=True)
class Value:
    """A translated expression. Its SQL can be an operand without more parentheses."""

    sql: str
    kind: Kind
    #: The text of a string or number literal.
    literal: str | None = None
    #: The name, if the expression is only a column.
    column: str | None = None

    @property
    def is_string_literal(self) -> bool:
        return self.kind == Kind.TEXT and self.literal is not None


INTEGER_LIMIT = 2**63
#: With two digits of exponent, a number of this length is within the range of a double.
LONGEST_NUMBER = 200
TRUE_WORDS = ("true", "t", "yes", "y", "on", "1")
FALSE_WORDS = ("false", "f", "no", "n", "off", "0")

# Python and Postgres both read these patterns, so the same texts convert on both databases.
NUMBER_PATTERN = "[+-]?(?:[0-9]+(?:[.][0-9]*)?|[.][0-9]+)(?:[eE][+-]?[0-9]{1,2})?"
_MONTH_AND_DAY = (
    "(?:0[1-9]|1[0-2])-(?:0[1-9]|1[0-9]|2[0-8])|(?:0[13-9]|1[0-2])-(?:29|30)|(?:0[13578]|1[02])-31"
)
_LEAP_YEAR = "[1-9][0-9](?:0[48]|[2468][048]|[13579][26])|(?:[2468][048]|[13579][26])00"
_TIME = "(?:[01][0-9]|2[0-3]):[0-5][0-9](?::[0-5][0-9](?:[.][0-9]{1,6})?)?"
_ZONE = "Z|[+-](?:0[0-9]|1[0-4])(?::?[0-5][0-9])?"
MOMENT_PATTERN = (
    f"(?:[1-9][0-9]{{3}}-(?:{_MONTH_AND_DAY})|(?:{_LEAP_YEAR})-02-29)(?:[T ]{_TIME}(?:{_ZONE})?)?"
)


def nearest_number(exact: Decimal) -> int | float:
    """Return a 64-bit integer if that is exact, and otherwise the nearest double."""
    if exact == exact.to_integral_value() and -INTEGER_LIMIT < exact < INTEGER_LIMIT:
        return int(exact)
    return float(exact)


def read_number(text: str) -> int | float | None:
    if text in ("true", "false"):
        return int(text == "true")
    if len(text) > LONGEST_NUMBER or not re.fullmatch(NUMBER_PATTERN, text.strip(" ")):
        return None
    return nearest_number(Decimal(text))


def read_boolean(text: str) -> bool | None:
    word = text.strip(" ").lower()
    return word in TRUE_WORDS if word in TRUE_WORDS + FALSE_WORDS else None


def read_moment(text: str, *, to_utc: bool = True) -> datetime | None:
    """Read an ISO 8601 date or time as a naive datetime. Without `to_utc`, ignore its offset."""
    if not re.fullmatch(MOMENT_PATTERN, text):
        return None
    moment = datetime.fromisoformat(text)
    if to_utc and moment.tzinfo:
        try:
            moment = moment.astimezone(UTC)
        except OverflowError:  # beyond the year 9999
            return None
    return moment.replace(tzinfo=None)
