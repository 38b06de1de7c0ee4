"""Parsing of a Postgres URL by the rules of psql, and a form of it that is safe to show."""

import re
from dataclasses import dataclass
from urllib.parse import parse_qsl, unquote, urlencode

import psycopg
from psycopg.conninfo import conninfo_to_dict

from ngstore.errors import StoreError
from ngstore.runtime.urls import UNREADABLE_URL, is_secret, without_secrets

DEFAULT_SCHEMA = "ngstore"

_URL = re.compile(
    r"[\w+]+://(?:(?P<user>[^:/?@]*)(?::(?P<password>[^@]*))?@)?(?P<place>[^?@]*)(?:\?(?P<query>.*))?",
    re.DOTALL,
)


@dataclass(frozen=True, repr=False)
class PostgresUrl:
    #: libpq's keywords and their values.
    parameters: dict[str, str]
    schema: str
    #: The URL without its secrets, for messages.
    shown: str

    @staticmethod
    def parse(url: str, schema: str | None) -> "PostgresUrl":
        """Parse a URL. If `schema` is given, it overrides the schema in the URL."""
        if not (match := _URL.fullmatch(url)):
            raise StoreError(UNREADABLE_URL, parameter="db")
        try:  # libpq parses multiple hosts, IPv6 addresses and sockets.
            parameters = {k: str(v) for k, v in conninfo_to_dict(f"postgresql://{match['place']}").items()}
        except psycopg.Error:
            raise StoreError(UNREADABLE_URL, parameter="db") from None
        if not re.fullmatch(r"[\d,]*", parameters.get("port", "")):  # A bad port may be a misplaced password.
            raise StoreError(UNREADABLE_URL, parameter="db")

        query = dict(parse_qsl(match["query"] or ""))
        query["schema"] = schema = schema or query.get("schema", DEFAULT_SCHEMA)
        if not 0 < len(schema.encode()) < 64:
            raise StoreError("a schema's name is 1 to 63 bytes long", parameter="schema")
        parameters |= {part: unquote(match[part]) for part in ("user", "password") if match[part]}
        parameters |= {key: value for key, value in query.items() if key != "schema"}

        login = f"{match['user']}{':***' if match['password'] else ''}@" if match["user"] else ""
        public = urlencode(sorted(pair for pair in query.items() if not is_secret(pair[0])))
        return PostgresUrl(parameters, schema, f"postgresql://{login}{match['place']}?{public}")

    def without_secrets(self, message: str) -> str:
        """Hide this URL's passwords and tokens wherever they occur in a message."""
        return without_secrets(message, (value for key, value in self.parameters.items() if is_secret(key)))
