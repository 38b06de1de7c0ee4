"""Running the application under Uvicorn, in one process or several."""

import json
import os
import socket
import tempfile
from collections.abc import Callable
from dataclasses import replace

import uvicorn
from fastapi import FastAPI
from uvicorn.supervisors import Multiprocess

from ngstore.errors import InputError
from ngstore.web.app import create_app
from ngstore.web.connections import TimedConnection
from ngstore.web.settings import Settings

#: The environment variable that passes the settings to each worker process.
_SETTINGS = "NGSTORE_SERVE_SETTINGS"
_LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"timed": {"format": "%(asctime)s %(message)s"}},
    "handlers": {
        "stderr": {"class": "logging.StreamHandler", "formatter": "timed"},
        "bare": {"class": "logging.StreamHandler"},
    },
    "loggers": {
        # These stay quiet because the library's notes may quote a text, and URLs hold ids and searches.
        "ngstore": {"level": "WARNING", "handlers": ["stderr"], "propagate": False},
        "ngstore.web": {"level": "INFO"},
        "ngstore.web.access": {"handlers": ["bare"], "propagate": False},
        "uvicorn": {"level": "WARNING", "handlers": ["stderr"], "propagate": False},
    },
}


def serve(settings: Settings, host: str, port: int, workers: int, announce: Callable[[int], None]) -> None:
    """Serve until a signal arrives, and then finish the requests in progress.

    `announce` is called with the port once the server is listening.
    """
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family, backlog=2048)
    except OSError as error:
        raise InputError(f"cannot listen on {host}, port {port}: {error.strerror or error}") from None
    # With Nagle's algorithm, a reply's body would wait until its headers are acknowledged.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    config = uvicorn.Config(
        f"{__name__}:worker_app",
        factory=True,
        workers=workers,
        http=TimedConnection,
        access_log=False,
        server_header=False,
        ws="none",
        log_config=_LOGGING,
        timeout_worker_healthcheck=60,  # Fitting a model can keep a worker busy.
    )
    with listener:
        announce(listener.getsockname()[1])
        if workers > 1:
            with tempfile.TemporaryDirectory(prefix="ngstore-metrics-") as folder:
                os.environ["PROMETHEUS_MULTIPROC_DIR"] = folder
                os.environ[_SETTINGS] = json.dumps(vars(replace(settings, metrics_folder=folder)))
                Multiprocess(config, sockets=[listener]).run()
        else:
            os.environ[_SETTINGS] = json.dumps(vars(settings))
            uvicorn.Server(config).run([listener])


def worker_app() -> FastAPI:
    """Create the application in a worker, from the settings that `serve` has put in the environment."""
    return create_app(Settings(**json.loads(os.environ[_SETTINGS])))
