"""Someone who reads a report in Debian's Chromium."""

import csv
import io
import os
import shutil
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlencode

from playwright.sync_api import sync_playwright

OFFLINE = ["--disable-background-networking", "--disable-component-update", "--host-resolver-rules=MAP * ~NOTFOUND"]


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        # Chromium's sandbox refuses to start as root.
        yield playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=OFFLINE, chromium_sandbox=os.geteuid() != 0
        )


class Reader:
    def __init__(self, browser, **options):
        self.page, self.problems, self._address = browser.new_page(**options), [], ""
        self.page.set_default_timeout(20_000)
        self.page.on("pageerror", lambda error: self.problems.append(error.stack))
        self.page.on("console", lambda message: message.type == "error" and self.problems.append(message.text))
        self.page.on("request", self._requested)

    def open(self, path="report.html"):
        self._address = Path(path).absolute().as_uri()
        self.page.goto(self._address)
        self.wait()
        return self

    def _requested(self, request):
        if not request.url.startswith((self._address, "data:", "blob:")):
            self.problems.append(f"it asked for {request.url}")

    def wait(self):
        self.page.wait_for_selector("body.ready", state="attached")

    def go(self, **choices):
        """Follow a link to these choices."""
        self.page.goto(f"{self._address}#{urlencode(choices, doseq=True)}")

    def texts(self, selector):
        return self.page.locator(selector).all_inner_texts()

    def section(self, name):
        return self.page.locator(f"[data-content={name}]")

    def tick(self, column, *values):
        self.page.click(f"#filter-{column}")
        for value in values:
            self.page.get_by_role("checkbox", name=value, exact=True).click()
        self.page.keyboard.press("Escape")

    def download(self, within, label):
        with self.page.expect_download() as download:
            within.locator(".actions button", has_text=label).first.click()
        return download.value.path().read_bytes()

    def table(self, within):
        return list(csv.DictReader(io.StringIO(self.download(within, "CSV").decode())))

    def figure(self, name):
        """The figure, once it has been drawn."""
        figure = self.page.locator(f'figure[data-name="{name}"]')
        figure.scroll_into_view_if_needed()
        figure.locator(".canvas:not(.waiting)").wait_for()
        return figure

    def copied_command(self):
        self.page.context.grant_permissions(["clipboard-read", "clipboard-write"])
        self.page.get_by_role("button", name="Copy command").click()
        self.page.get_by_role("button", name="Copied").wait_for()
        return self.page.evaluate("navigator.clipboard.readText()")
