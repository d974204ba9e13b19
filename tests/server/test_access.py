"""Who may use the server. Every request here goes to the test's own server, on loopback."""

import psutil
import pytest

import gpucrowd
from tests.cli.commands import call
from tests.needs import need_module
from tests.server.served import Server

serving = need_module("gpucrowd.server.serving")


def test_it_listens_on_loopback_alone_and_says_what_it_offers(server):
    sockets = psutil.Process(server.process.pid).net_connections()
    assert [each.laddr.ip for each in sockets if each.status == "LISTEN"] == ["127.0.0.1"]
    about = server.call("GET").json()
    assert about["examples"] == gpucrowd.list_examples()
    assert about["gpucrowd"] == gpucrowd.__version__
    for method, path, status in (("GET", "/jobs/none", 404), ("PUT", "/jobs", 405)):
        assert (answer := server.call(method, path)).status == status and answer.json()["error"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--host", "0.0.0.0"], "it needs a token"),
        (["--host", "::"], "it needs a token"),
        (["--host", ""], "it needs a token"),
        (["--host", "localhost.invalid", "--token", ""], "it needs a token"),
        (["--token", "two words"], "the token must be ASCII, without spaces"),
        (["--port", "70000"], "port: it should be from 0 to 65535"),
        (["--max-upload-mb", "nan"], "the upload limit should be above 0"),
    ],
)
def test_bad_options_are_refused_before_it_listens(monkeypatch, capsys, options, message):
    monkeypatch.delenv("GPUCROWD_TOKEN", raising=False)
    monkeypatch.setattr(serving, "_listen", lambda *_: pytest.fail("it would have listened"))
    status, _, said = call(capsys, "serve", *options)
    assert status == 2 and message in said


def test_a_port_that_is_taken_is_named(server, capsys):
    port = server.address.rpartition(":")[2]
    status, _, said = call(capsys, "serve", "--port", port)
    assert status == 1 and f"cannot listen on 127.0.0.1, port {port}" in said


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "site.invalid"},
        {"Origin": "http://site.invalid"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
    ],
)
def test_another_sites_page_cannot_start_a_job(server, headers):
    assert server.call("POST", "/jobs", fields={"example": "room"}, headers=headers).status == 403
    assert server.call("GET", "/jobs", headers={"Origin": server.address}).json() == []


def test_with_a_token_every_request_needs_it():
    with Server(env={"GPUCROWD_TOKEN": "a&b"}) as server:
        for path in ("/", "/?token=a", "/page/main.js", "/api/v1/jobs", "/api/v1?token=a%26b"):
            assert server.request("GET", path).status == 401
        for token, status in (("a&b", 200), ("a&", 401), ("", 401), ("é", 401)):
            headers = {"Authorization": f"Bearer {token}".strip(), "Host": "lab.invalid"}
            assert server.call("GET", headers=headers).status == status

        printed = server.greeting.split()[2].removeprefix(server.address)
        welcome = server.request("GET", printed)
        cookie = welcome.headers["Set-Cookie"]
        assert welcome.status == 303 and "HttpOnly" in cookie and "a&b" not in cookie
        cookie = cookie.partition(";")[0]
        assert server.request("GET", "/", headers={"Cookie": cookie}).status == 200
        assert server.request("GET", "/", headers={"Cookie": cookie[:-1]}).status == 401
