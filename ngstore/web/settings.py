"""A server's settings, and the limits on a request."""

from dataclasses import dataclass, field

MAX_BODY_BYTES = 10_000_000
MAX_UPLOAD_BYTES = 50_000_000
#: The most texts, documents or ids that one request may hold.
MAX_BATCH = 1_000
#: The most steps that a request may ask of a replay.
MAX_REPLAY_STEPS = 100
SHORTEST_TOKEN = 8
ANSWERING_THREADS = 8
DEFAULT_GRACE = 60.0


@dataclass(frozen=True)
class Settings:
    db: str | None = field(repr=False)
    token: str = field(repr=False)
    #: A second token, which may only classify.
    read_token: str | None = field(default=None, repr=False)
    #: The host names that the server accepts, besides localhost and any IP address.
    hosts: tuple[str, ...] = ()
    wait: float = 30
    #: A model file to serve in place of a store. Such a server has no page.
    model_file: str | None = None
    #: For how many seconds after the store was last seen the loaded model may answer without it.
    grace: float = DEFAULT_GRACE
    access_log: bool = False
    #: The folder in which several workers share their metrics.
    metrics_folder: str | None = None
