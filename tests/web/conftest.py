"""A real server, started as a user starts it."""

import os
import subprocess
from pathlib import Path
from typing import NamedTuple

import httpx
import pytest
from support.helpers import COMMAND

TOKEN, READ_TOKEN = "token-that-may-write", "token-that-only-reads"


class Server(NamedTuple):
    process: subprocess.Popen
    #: As it was printed, and without any token.
    address: str
    url: str
    log: Path
    client: httpx.Client
    token: str = TOKEN
    read_token: str = READ_TOKEN

    def post(self, route, **body):
        return self.client.post(f"api/{route}", json=body)


@pytest.fixture
def serve(tmp_path):
    started = []

    def start(db, *flags, token=TOKEN):
        log = tmp_path / f"server-{len(started)}.log"
        with log.open("w") as errors:
            process = subprocess.Popen(
                [*COMMAND, "serve", "--port", "0", *(["--db", str(db)] if db else []), *flags],
                env=os.environ | {"NGSTORE_TOKEN": token, "NGSTORE_READ_TOKEN": READ_TOKEN},
                stdout=subprocess.PIPE,
                stderr=errors,
                text=True,
                cwd=tmp_path,
            )
        address = process.stdout.readline().strip()
        url = address.partition("#")[0]
        client = httpx.Client(
            base_url=url, headers={"authorization": f"Bearer {TOKEN}"}, timeout=60, trust_env=False
        )
        started.append(Server(process, address, url, log, client))
        assert address, log.read_text()
        return started[-1]

    yield start
    for server in started:
        server.client.close()
        server.process.terminate()
        server.process.communicate(timeout=60)
        assert "Error at" not in server.log.read_text()
