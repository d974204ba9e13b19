"""Middleware that checks a request's host, origin, token and size before it reaches a route.

Any web page can make its visitor's browser call a server on loopback. A direct call (cross-site
request forgery) shows in the headers Origin and Sec-Fetch-Site. A call through a host name that the
page's owner points at loopback (DNS rebinding) shows in the header Host.
"""

import hashlib
import html
import ipaddress
import secrets

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' blob:; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}

_PAGE = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>gpucrowd</title>
<h1>gpucrowd</h1>
{}
</html>
"""
_ASK_FOR_TOKEN = """<p>{}. Open the whole address that <code>gpucrowd serve</code> printed,
which ends in <code>/?token=…</code>, or enter the token here.
Whoever started the server has it.</p>
<form><label>Token <input name="token" type="password" required autofocus></label>
<button>Open</button></form>"""
_ASK_FOR_LOCALHOST = """<p>This server has no token, so it answers only as <code>localhost</code>,
and not as <code>{}</code>. Open the address that <code>gpucrowd serve</code> printed, or start it
with <code>--token</code>.</p>"""


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def refusal(status: int, message: str) -> Response:
    return JSONResponse({"error": message}, status)


class Guard:
    def __init__(self, app: ASGIApp, token: str | None, max_upload: int) -> None:
        self._app, self._max_upload = app, max_upload
        self._token_digest = _digest(token) if token else None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        answer = self._answer(Request(scope)) if scope["type"] == "http" else None
        await (answer or self._app)(scope, receive, send_with_headers)

    def _answer(self, request: Request) -> Response | None:
        """The response that refuses or redirects a request, or None to let it through."""
        headers, host = request.headers, request.headers.get("host", "")
        name = host.rpartition("]")[0].lstrip("[") or host.partition(":")[0]
        if not self._token_digest and not is_loopback(name):
            if request.scope["path"] == "/":
                return HTMLResponse(_PAGE.format(_ASK_FOR_LOCALHOST.format(html.escape(name))), 403)
            return refusal(403, "without a token this server answers only as localhost")
        elsewhere = headers.get("sec-fetch-site") in ("cross-site", "same-site")
        foreign = headers.get("origin", f"http://{host}") not in (
            f"http://{host}",
            f"https://{host}",
        )
        if foreign or (elsewhere and request.scope["path"] != "/"):
            return refusal(403, "requests from other sites are refused")
        if self._token_digest and (answer := self._sign_in(request, self._token_digest)):
            return answer
        if "transfer-encoding" in headers:
            return refusal(411, "send the upload with a Content-Length")
        if (length := int(headers.get("content-length", 0))) > self._max_upload:
            return refusal(
                413, f"the upload has {length:,} bytes; the limit is {self._max_upload:,}"
            )
        return None

    @staticmethod
    def _sign_in(request: Request, token_digest: str) -> Response | None:
        """Check the token, and return None if the request may pass.

        A program sends the token with each request. A browser sends it once, and gets a cookie.
        """
        # The name depends on the token, as servers on two ports of a host share their cookies.
        cookie = f"gpucrowd-{token_digest[:8]}"
        is_page = request.scope["path"] == "/"
        in_address = request.query_params.get("token", "").strip() if is_page else None
        if in_address and secrets.compare_digest(_digest(in_address), token_digest):
            welcome = RedirectResponse("./", 303)
            welcome.set_cookie(cookie, token_digest, httponly=True, samesite="lax")
            return welcome
        bearer = _digest(request.headers.get("authorization", "").removeprefix("Bearer "))
        shown = (bearer, request.cookies.get(cookie, ""))
        if any(secrets.compare_digest(each.encode(), token_digest.encode()) for each in shown):
            return None
        response = refusal(
            401, "open /?token=TOKEN, or send the header Authorization: Bearer TOKEN"
        )
        if is_page:
            why = "That is not this server's token" if in_address else "This server needs a token"
            response = HTMLResponse(_PAGE.format(_ASK_FOR_TOKEN.format(why)), 401)
        response.headers["WWW-Authenticate"] = "Bearer"
        return response


def _digest(token: str) -> str:
    return hashlib.sha256(token.encode()).hexdigest()
