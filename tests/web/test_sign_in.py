"""Signing in from Chromium, directly and through nginx with the configuration in the docs."""

import os
import re
import shutil
import socket
import subprocess

import pytest
from support.helpers import ROOT, require
from web.waiting import eventually

from ngstore.web.kept_token import kept_token

pytestmark = pytest.mark.slow

NGINX = """
daemon off;
master_process off;
pid nginx.pid;
events {{}}
http {{
    access_log access.log;
    client_body_temp_path body;
    proxy_temp_path proxy;
    fastcgi_temp_path fastcgi;
    uwsgi_temp_path uwsgi;
    scgi_temp_path scgi;
    server {{
        listen 127.0.0.1:{port};
        location / {{ default_type text/plain; return 200 "cookies: [$http_cookie]"; }}
        {snippet}
    }}
}}
"""


@pytest.fixture
def server(serve, tmp_path):
    return serve(tmp_path / "new.db", token="")


@pytest.fixture
def page(browser):
    with browser.new_context() as context:
        context.add_init_script("localStorage.setItem('ngstore-author', 'Ann')")
        yield context.new_page()


@pytest.fixture
def proxy(server, tmp_path):
    """The address of an nginx that has the server at /tickets/, and another application beside it."""
    nginx = require(shutil.which("nginx", path=os.environ["PATH"] + ":/usr/sbin"), "nginx")
    snippet = re.search(r"```nginx\n(.*?)```", (ROOT / "docs" / "serve.md").read_text(), re.DOTALL)[1]
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    snippet = snippet.replace("http://127.0.0.1:8000/", server.url)
    (tmp_path / "nginx.conf").write_text(NGINX.format(port=port, snippet=snippet))
    with subprocess.Popen([nginx, "-p", tmp_path, "-c", "nginx.conf", "-e", "error.log"]) as process:
        try:
            eventually((tmp_path / "nginx.pid").exists)
            yield f"http://127.0.0.1:{port}"
        finally:
            process.terminate()


def signs_in(page, address):
    # The tab may show the same screen already, so that one is marked.
    with page.expect_response(lambda reply: reply.status == 303):
        page.evaluate("address => { document.body.id = 'earlier'; location.href = address }", address)
    page.locator("body:not(#earlier)").get_by_label("Paste some texts").wait_for()
    return page.url


def test_the_printed_address_signs_in_whatever_the_tab_shows(server, page):
    page.goto(server.url + "#token=wrong")
    page.get_by_role("alert").wait_for()
    assert signs_in(page, server.address) == server.url
    assert signs_in(page, server.address) == server.url


def test_behind_nginx_no_neighbour_gets_the_cookie_and_no_log_the_token(server, proxy, page, tmp_path):
    token, requested = server.address.partition("#token=")[2], []
    page.on("request", lambda request: requested.extend([request.url, request.headers.get("referer", "")]))
    assert signs_in(page, f"{proxy}/tickets/#token={token}") == f"{proxy}/tickets/"
    page.get_by_label("Paste some texts").fill("my parcel is late")
    page.get_by_role("button", name="Add them").click()
    page.locator("#card", has_text="my parcel is late").wait_for()
    assert [cookie["path"] for cookie in page.context.cookies()] == ["/tickets"]
    for neighbour in ("/", "/wiki/", "/tickets-old/"):
        assert page.goto(proxy + neighbour).text() == "cookies: []"

    # Nginx logs the address of a request that it cannot pass on.
    server.process.terminate()
    server.process.wait(60)
    assert page.goto(f"{proxy}/tickets/#token={token}").status == 502
    logs = (tmp_path / "error.log").read_text() + (tmp_path / "access.log").read_text()
    assert "GET /tickets/" in logs and token not in logs + server.log.read_text()
    assert not any(token in address for address in requested)


def test_signing_in_with_the_pasted_address_leads_to_the_screen_that_was_asked_for(server, page):
    page.goto(server.url + "documents?search=a%26b")
    for given in ("wrong", f" {server.address} "):
        page.get_by_label("Link or token").fill(given)
        with page.expect_navigation():
            page.keyboard.press("Enter")
    assert page.url == server.url + "documents?search=a%26b"
    page.get_by_role("button", name="Sign out").click()
    page.get_by_label("Link or token").wait_for()
    assert (page.context.cookies(), page.goto(server.url + "history").status) == ([], 401)
    for elsewhere in ("//example.invalid", "../wiki", "https://example.invalid"):
        reply = server.client.post("", data={"token": server.address, "next": elsewhere})
        assert reply.headers["location"] == "./"


def test_a_restart_keeps_the_token_in_a_private_file(server, serve, tmp_path):
    def token_of(started):
        return started.address.partition("#token=")[2]

    db = tmp_path / "new.db"
    [file] = (tmp_path / "state" / "ngstore" / "tokens").iterdir()
    assert token_of(serve(db, token="")) == token_of(server) == file.read_text()
    assert (file.stat().st_mode & 0o777, file.parent.stat().st_mode & 0o777) == (0o600, 0o700)
    renewed = token_of(serve(db, "--new-token", token=""))
    assert token_of(server) != renewed == kept_token(str(db)) != kept_token(str(tmp_path / "other.db"))
    file.chmod(0o644)
    assert (kept_token(str(db)) != renewed, file.stat().st_mode & 0o777) == (True, 0o600)
