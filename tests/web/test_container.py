"""The commands of the Dockerfile, the compose file and the manual, run without a container engine."""

import json
import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import httpx
import pytest
import yaml
from support.helpers import ROOT
from web.waiting import eventually

DOCKERFILE = (ROOT / "Dockerfile").read_text()


def instruction(start):
    return json.loads(re.search(rf"^{start} (\[.*\])$", DOCKERFILE, re.MULTILINE)[1])


def test_the_builder_is_sent_what_the_dockerfile_copies():
    copied = " ".join(re.findall(r"^COPY (.*) \S+$", DOCKERFILE, re.MULTILINE)).split()
    assert copied == re.findall("^!(.*)", (ROOT / ".dockerignore").read_text(), re.MULTILINE)
    assert all((ROOT / name).exists() for name in copied)


@pytest.mark.slow
def test_the_image_becomes_healthy_once_its_postgres_store_is_trained(new_schema):
    variables = yaml.safe_load((ROOT / "compose.yaml").read_text())["services"]["ngstore"]["environment"]
    values = {"NGSTORE_DB": new_schema(), "NGSTORE_TOKEN": "a-long-token"}
    environment = os.environ | {name: values.get(name, "") for name in variables}
    environment["PATH"] = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    manual = (ROOT / "docs/production.md").read_text("utf-8")
    training, file = re.search(
        "^docker compose run --rm -T ngstore (.*) < (.*)", manual, re.MULTILINE
    ).groups()

    entry = instruction("ENTRYPOINT")
    command = [*entry, *instruction("CMD"), "--host", "127.0.0.1", "--port", "0"]
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) as server:
        try:
            url = httpx.URL(server.stdout.readline().strip())
            check = [part.replace("8000", str(url.port)) for part in instruction("HEALTHCHECK .* CMD")]
            assert subprocess.run(check, env=environment).returncode == 1
            rows = (ROOT / file).read_bytes()
            subprocess.run([*entry, *shlex.split(training)], input=rows, env=environment, check=True)
            eventually(lambda: httpx.get(url.join("ready"), timeout=60, trust_env=False).is_success)
            assert subprocess.run(check, env=environment).returncode == 0
        finally:
            server.terminate()
