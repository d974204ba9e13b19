"""Real Chromium, driven by Playwright, that reaches no host but this machine."""

import contextlib
from dataclasses import dataclass, field

from tests.needs import need_module, need_program

PATIENCE = 120  # s: the longest wait for a condition, on a loaded machine

_OFFLINE = ["--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
# As on a machine without a graphics card: SwiftShader serves WebGL alone, and not the whole page.
SOFTWARE_WEBGL = ["--use-angle=swiftshader-webgl", "--enable-unsafe-swiftshader"]
NO_WEBGL = ["--disable-3d-apis"]

_drivers = []  # Playwright allows one at a time in a thread, so nested browsers share it


@contextlib.contextmanager
def chromium(webgl=True):
    """Yields a browser. Keep it for one module at most, as its thread can then run no asyncio."""
    sync_api = need_module("playwright.sync_api")
    program = need_program("chromium", "chromium-browser", "google-chrome")
    sync_api.expect.set_options(timeout=1000 * PATIENCE)
    with contextlib.ExitStack() as stack:
        if not _drivers:
            _drivers.append(stack.enter_context(sync_api.sync_playwright()))
            stack.callback(_drivers.clear)
        flags = _OFFLINE + (SOFTWARE_WEBGL if webgl else NO_WEBGL)
        browser = _drivers[0].chromium.launch(executable_path=program, args=flags)
        stack.callback(browser.close)
        yield browser


@dataclass
class Visit:
    page: object
    requests: list = field(default_factory=list)  # every address that the page asked for
    errors: list = field(default_factory=list)  # failed scripts, and breaches of the page's policy


@contextlib.contextmanager
def visit(browser, address, width=1280, height=720, **options):
    """A page at an address. The options are Playwright's, such as `has_touch=True`."""
    with browser.new_context(viewport={"width": width, "height": height}, **options) as context:
        context.set_default_timeout(1000 * PATIENCE)
        seen = Visit(context.new_page())

        def on_message(message):
            if "Content Security Policy" in message.text:
                seen.errors.append(message.text)

        seen.page.on("request", lambda request: seen.requests.append(request.url))
        seen.page.on("pageerror", lambda error: seen.errors.append(str(error)))
        seen.page.on("console", on_message)
        seen.page.goto(address)
        yield seen
