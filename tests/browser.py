"""A page in real Chromium, for the tests of the report and of the gateway's pages."""

import shutil
from contextlib import closing, contextmanager

import pytest

IPHONE = {"viewport": {"width": 390, "height": 664}, "is_mobile": True, "has_touch": True}
"""Context options for an iPhone's size, at one device pixel per CSS pixel because software WebGL is dear."""
SOFTWARE_WEBGL = ["--use-angle=swiftshader", "--enable-unsafe-swiftshader", "--disable-gpu-compositing"]
DEADLINE_MS = 120_000


@contextmanager
def browser_page(**context_options):
    """Yield a page, and a list that collects the console errors and uncaught exceptions of all its context's pages."""
    playwright = pytest.importorskip("playwright.sync_api")
    if not (chromium := shutil.which("chromium")):
        pytest.skip("Chromium is not installed; source .ci/browser")
    with (
        playwright.sync_playwright() as driver,
        closing(driver.chromium.launch(executable_path=chromium, args=SOFTWARE_WEBGL)) as browser,
    ):
        context, errors = browser.new_context(**context_options), []
        context.set_default_timeout(DEADLINE_MS)
        context.on("console", lambda message: errors.append(message.text) if message.type == "error" else None)
        context.on("weberror", lambda failure: errors.append(str(failure.error)))
        yield context.new_page(), errors
