"""A built app, a server on the test's own home, and a page that fails its test if the app misbehaves."""

import os
import re
import shutil
import subprocess
import sys
import time
from pathlib import Path

import httpx
import pytest
from playwright.sync_api import expect, sync_playwright

WEB = Path(__file__).parents[2] / "web"
PATIENCE_SECONDS = 20

expect.set_options(timeout=PATIENCE_SECONDS * 1000)


@pytest.fixture(scope="session")
def web_dir(tmp_path_factory):
    """A fresh build of the app, unless `CHRONICLE_WEB_DIR` names one."""
    if built := os.environ.get("CHRONICLE_WEB_DIR"):
        return Path(built).absolute()
    folder = tmp_path_factory.mktemp("static")
    subprocess.run(["node", "node_modules/vite/bin/vite.js", "build", "--outDir", folder], cwd=WEB, check=True)
    return folder


class Server:
    """`chronicle serve` in a process of its own. `api` is an HTTP client for it, and `link` is what it printed."""

    def __init__(self, web_dir, output, options):
        self.output = output
        with output.open("w") as sink:
            self.process = subprocess.Popen(
                [Path(sys.executable).with_name("chronicle"), "serve", "--port", "0", "--no-open", *options],
                env={**os.environ, "CHRONICLE_WEB_DIR": str(web_dir), "PYTHONUNBUFFERED": "1"},
                stdout=sink,
                stderr=subprocess.STDOUT,
            )

    def wait_until_ready(self):
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not (printed := re.search(r"(http://[\d.]+:\d+)\S*", self.output.read_text())):
            if self.process.poll() is not None or time.monotonic() > deadline:
                pytest.fail(f"The server did not start:\n{self.output.read_text()}")
            time.sleep(0.05)
        self.link, self.url = printed.group(0, 1)
        transport = httpx.HTTPTransport(retries=6)
        self.api = httpx.Client(base_url=self.url, transport=transport, timeout=PATIENCE_SECONDS, trust_env=False)
        self.api.get("/api/sources")

    def import_all(self):
        return self.api.post("/api/import", json={}).raise_for_status().json()

    def stop(self):
        self.process.terminate()
        try:
            self.process.wait(PATIENCE_SECONDS)
        finally:
            self.process.kill()


@pytest.fixture
def start_server(home, web_dir, tmp_path):
    """Starts a server with the given options of `chronicle serve`. All are stopped when the test ends."""
    servers = []

    def start(*options):
        servers.append(Server(web_dir, tmp_path / f"server-{len(servers)}.log", options))
        servers[-1].wait_until_ready()
        return servers[-1]

    yield start
    for server in servers:
        server.stop()


@pytest.fixture
def server(start_server):
    return start_server()


# Playwright keeps an event loop running, which must end before tests in other folders start their own.
@pytest.fixture(scope="package")
def browser():
    """The Chromium on the PATH, or else the one that `playwright install chromium` fetches."""
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        yield browser
        browser.close()


@pytest.fixture
def expected_statuses():
    """The browser logs each refused request as an error. A test that causes one adds its status here."""
    return set()


@pytest.fixture
def open_page(browser, expected_statuses):
    """Opens a page on a server, with Playwright's context options. Errors and foreign requests fail the test."""
    contexts, faults = [], []

    def on_console(message):
        refused = re.search(r"responded with a status of (\d+)", message.text)
        if message.type == "error" and not (refused and int(refused[1]) in expected_statuses):
            faults.append(f"console error: {message.text} {message.location.get('url')}")

    def on_foreign_request(route):
        faults.append(f"request to another origin: {route.request.url}")
        route.abort()

    def open_page(server, **options):
        defaults = {"locale": "en-US", "timezone_id": "UTC", "viewport": {"width": 1280, "height": 800}}
        context = browser.new_context(base_url=server.url, **defaults | options)
        contexts.append(context)
        context.route(re.compile(f"^(?!{re.escape(server.url)}/)"), on_foreign_request)
        context.on("console", on_console)
        context.on("weberror", lambda error: faults.append(f"uncaught: {error.error}"))
        return context.new_page()

    yield open_page
    seen = list(faults)
    for context in contexts:
        context.close()
    assert seen == []


@pytest.fixture
def page(server, open_page):
    return open_page(server)


@pytest.fixture(scope="session")
def check_accessibility():
    """Fails on any serious or critical finding of axe-core in the page as it stands."""
    axe = (WEB / "node_modules/axe-core/axe.min.js").read_text(encoding="utf-8")

    def check(page):
        if not page.evaluate("'axe' in window"):
            page.evaluate(axe)
        violations = page.evaluate("axe.run({resultTypes: ['violations']}).then((result) => result.violations)")
        findings = [
            f"{violation['id']}: {node['html'][:200]} {node['failureSummary']}"
            for violation in violations
            if violation["impact"] in ("serious", "critical")
            for node in violation["nodes"]
        ]
        assert not findings, "\n".join(findings)

    return check
