"""The `ngstore serve` command."""

import os
from typing import Annotated

import ngstore
from ngstore.cli.options import Db, ModelFileOption, reject_store_options
from ngstore.cli.parameters import Option
from ngstore.cli.terminal import say
from ngstore.errors import InputError
from ngstore.web.kept_token import kept_token, random_token
from ngstore.web.settings import DEFAULT_GRACE, SHORTEST_TOKEN, Settings


def serve(
    db: Db = None,
    model_file: ModelFileOption = None,
    host: Annotated[str, Option(metavar="ADDRESS", help="Where to listen.")] = "127.0.0.1",
    port: Annotated[int, Option(min=0, max=65535, help="0 takes any that is free.")] = 8000,
    allow_host: Annotated[
        list[str] | None, Option(help="A name that it is reached by, as behind a proxy. May be repeated.")
    ] = None,
    workers: Annotated[int, Option(min=1, help="Processes that answer requests.")] = 1,
    wait: Annotated[
        float, Option(min=0, metavar="SECONDS", help="How long a request waits for another writer.")
    ] = 30,
    grace: Annotated[
        float,
        Option(
            min=0,
            max=86_400,
            metavar="SECONDS",
            help="In an outage, how long after the store was last seen the loaded model may answer.",
        ),
    ] = DEFAULT_GRACE,
    access_log: Annotated[bool, Option(help="Log each request as a line of JSON, with no text.")] = False,
    new_token: Annotated[
        bool, Option(help="Replace the token that was made for this store, which signs everybody out.")
    ] = False,
) -> None:
    """Serve the HTTP API, and the page where people label and correct.

    ngstore serve --port 8080
    """
    try:
        from ngstore.web import server
    except ImportError:
        raise InputError(
            "serving needs the extra `serve`: pip install fastapi 'uvicorn[standard]' prometheus-client"
        ) from None
    token, read_token = (
        os.environ.get(name, "").strip() or None for name in ("NGSTORE_TOKEN", "NGSTORE_READ_TOKEN")
    )
    if any(len(given) < SHORTEST_TOKEN or not given.isascii() for given in (token, read_token) if given):
        raise InputError(f"a token must have at least {SHORTEST_TOKEN} characters, all of them ASCII")
    if token and token == read_token:
        raise InputError("NGSTORE_READ_TOKEN is the same as NGSTORE_TOKEN, so it could do everything")
    if token and new_token:
        raise InputError("--new-token cannot replace NGSTORE_TOKEN: give that variable another value")
    # A store or a model file that cannot be opened is reported now, instead of by every request.
    if model_file:
        reject_store_options(db=db)
        ngstore.load(model_file)
    else:
        _check_store(db)
    hosts, file = (host, *(allow_host or ())), str(model_file) if model_file else None
    secret = token or (random_token() if model_file else _token_of_store(db, renew=new_token))
    settings = Settings(db, secret, read_token, hosts, wait, file, grace, access_log)

    def announce(bound: int) -> None:
        """Print the address to open. It includes the token if the server has generated one."""
        name = {"0.0.0.0": "127.0.0.1", "::": "[::1]"}.get(host, f"[{host}]" if ":" in host else host)
        print(f"http://{name}:{bound}/" + ("" if token else f"#token={settings.token}"), flush=True)
        if model_file:
            say("A model file has no page: POST to /api/classify, with the token. Ctrl-C stops it.")
        else:
            say(f"Open that address{', and sign in with $NGSTORE_TOKEN' if token else ''}. Ctrl-C stops it.")

    server.serve(settings, host, port, workers, announce)


def _token_of_store(db: str | None, *, renew: bool) -> str:
    """Return the token that is kept for a store, or one for this run alone if none can be kept."""
    from ngstore.storage.backends.location import default_location  # `--help` must not load SQLAlchemy.

    try:
        return kept_token(default_location() if db is None else db, renew=renew)
    except OSError as error:
        if renew:
            raise InputError(f"the token cannot be replaced: {error}") from None
        say(f"The token cannot be kept ({error}), so a restart will sign everybody out. Set NGSTORE_TOKEN.")
        return random_token()


def _check_store(db: str | None) -> None:
    """Fail if the store cannot be opened, and say so if it is empty."""
    with ngstore.Store(db) as store:
        status = store.status()
    if not status.revision and not status.inbox:
        say("The store is new or empty. The page can start it.")
