import json
import runpy
import threading
import urllib.error
import urllib.request
from concurrent.futures import ThreadPoolExecutor

import pytest
from support.helpers import ROOT, synthetic


@pytest.fixture
def post(store):
    store.train(synthetic(60))
    server = runpy.run_path(str(ROOT / "examples/service.py"))["make_server"](store, 0)
    threading.Thread(target=server.serve_forever, args=(0.01,)).start()
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))

    def send(path, body, headers=None):
        url = f"http://127.0.0.1:{server.server_port}{path}"
        with opener.open(urllib.request.Request(url, json.dumps(body).encode(), headers or {})) as reply:
            return json.load(reply)

    yield send
    server.shutdown()
    server.server_close()


def test_routes_while_it_learns(post):
    with ThreadPoolExecutor(3) as pool:
        routed = pool.map(lambda _: post("/route", {"text": "rocket launch"}), range(30))
        for number in range(3):
            post("/learn", {"text": f"violin cello concerto {number}", "labels": ["music"]})
        assert {answer["label"] for answer in routed} == {"space"}
    answer = post("/route", {"text": "a cello concerto"})
    assert (answer["label"], answer["revision"]) == ("music", 4)


@pytest.mark.parametrize(
    ("body", "headers", "status"), [({"subject": "x"}, {}, 400), ({"text": "x"}, {"Origin": "null"}, 403)]
)
def test_refuses(post, body, headers, status):
    with pytest.raises(urllib.error.HTTPError) as refusal:
        post("/route", body, headers)
    assert refusal.value.code == status
