"""What a server is started with, and the limits of a request."""

from dataclasses import dataclass, field

MAX_BODY_BYTES = 10_000_000
MAX_UPLOAD_BYTES = 50_000_000
#: Texts, documents or ids in one request.
MAX_BATCH = 1_000
SHORTEST_TOKEN = 8


@dataclass(frozen=True)
class Settings:
    db: str | None = field(repr=False)
    token: str = field(repr=False)
    #: One that may only classify.
    read_token: str | None = field(default=None, repr=False)
    #: The names that it may be reached by, besides localhost and any IP address.
    hosts: tuple[str, ...] = ()
    wait: float = 30
    #: If it is set, there is no store and no page.
    model_file: str | None = None
