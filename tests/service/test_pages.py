"""The pages in Chromium, on inputs that cost little. `test_capture.py` has the way from the QR code to the result."""

import json
import re
import zipfile

import httpx
import numpy as np
import pytest

from tests.browser import IPHONE, browser_page
from tests.service import phones
from tests.service.harness import zipped
from tests.service.phones import add, choose, press, wait_until_ready

MARKUP = "<img src=x onerror=alert(1)>&amp;'\""


@pytest.fixture(scope="module")
def browser():
    with browser_page(**IPHONE) as opened:
        yield opened


@pytest.fixture
def page(browser, service):
    """A phone that has just followed the printed link. Only the browser's own notes on requests may be logged."""
    errors = []
    page = phones.another_phone(browser[0], errors)
    page.set_default_timeout(60_000)
    page.on("dialog", lambda dialog: dialog.accept() if dialog.type == "confirm" else errors.append(dialog.message))
    page.goto(service.link)
    page.get_by_role("heading", name="Rooms").wait_for()
    yield page
    page.close()
    assert [error for error in errors if not error.startswith("Failed to load resource")] == []


def test_the_token_is_in_no_address_or_cookie_and_nothing_loads_from_elsewhere(page, service):
    asked = []
    page.on("request", lambda request: asked.append(request))
    page.reload()
    page.get_by_role("link", name="Help").click()
    page.get_by_text(f"{service.url}/v1/recordings?room=&take=").wait_for()
    history = page.context.new_cdp_session(page).send("Page.getNavigationHistory")["entries"]
    assert not any("code=" in entry["url"] for entry in history) and service.token not in json.dumps(history)
    assert page.context.cookies() == [] and service.token not in page.content()
    assert all(r.url.startswith(service.url) and service.token not in r.url for r in asked)
    assert not any(request.headers.get("referer") for request in asked)
    assert "default-src 'none'; script-src 'self';" in httpx.get(service.url).headers["Content-Security-Policy"]

    press(page, "Sign out")
    page.get_by_role("heading", name="Sign in").wait_for()
    page.goto(service.link + "x")
    assert "wrong, or has expired" in page.get_by_role("alert").inner_text()
    page.get_by_label("Or paste the token").fill(f"{service.token} ")
    press(page, "Sign in")
    page.get_by_role("heading", name="Rooms").wait_for()


def test_names_stay_text_and_an_unusable_file_is_named_at_once(page, small_scan):
    add(page, "room", MARKUP)
    offsets = phones.offsets_sent(page)
    for content, cause in (
        (b"", "is empty"),
        (small_scan[:-5000], "cut short"),
        (phones.video_of_nobody(), "no depth"),
    ):
        choose(page, "Upload the scan", MARKUP, content)
        page.get_by_role("alert").get_by_text(cause).wait_for()
    assert offsets == []
    choose(page, "Upload the scan", MARKUP, zipped({"notes.txt": "x"}))
    page.get_by_role("alert").get_by_text("Not a recording of a known app").wait_for()
    add(page, "take", MARKUP)
    choose(page, "Upload a recording", "slow.zip", small_scan)
    page.get_by_role("alert").get_by_text("frames a second").wait_for()
    page.reload()
    page.get_by_role("alert").nth(1).wait_for()
    assert page.get_by_text(MARKUP, exact=True).count() == 3 and page.locator("main img").count() == 0
    press(page, "Delete room")
    page.get_by_role("heading", name="Rooms").wait_for()
    assert page.get_by_text(MARKUP).count() == 0


def test_an_upload_outlasts_a_lost_connection_and_its_job_can_be_cancelled_and_tried_again(page, service, small_scan):
    add(page, "room", "Cellar")
    room, wifi, offsets = page.url.rpartition("/")[2], phones.Wifi(page), phones.offsets_sent(page)
    wifi.set(100_000)
    choose(page, "Upload the scan", "scan.zip", small_scan)
    phones.partly_arrived(service, room)
    page.get_by_role("textbox", name="Add take").fill("half typed")
    service.kill("scenemime_gateway", wait=False)
    wifi.set()
    page.get_by_text("It goes on by itself").wait_for()
    wait_until_ready(page, "scan.zip")
    assert offsets[-1] > 0 and page.get_by_role("textbox", name="Add take").input_value() == "half typed"
    scan = service.get(f"/v1/rooms/{room}")["scan"]["id"]
    assert (service.data / "files" / "uploads" / scan / "scan.zip").read_bytes() == small_scan

    press(page, "Start")
    assert "no take with a recording" in page.get_by_role("alert").inner_text()
    with service.frozen("scenemime_workers"):
        page.get_by_label("Room only").check()
        press(page, "Start")
        press(page, "Cancel")
        press(page, "Try again")
        page.get_by_text("0% · Waiting for a worker").wait_for()
        service.cancel_all()


def test_a_finished_job_is_downloaded_in_other_formats(page, service, imported):
    def download(name):
        with page.expect_download() as started:
            press(page, name)
        return started.value

    page.goto(f"{service.url}/#/jobs/{imported}")
    for name, ending, start in (("GLB", "glb", b"glTF"), ("BVH", "bvh", b"HIERARCHY")):
        file = download(name)
        assert re.fullmatch(rf"sq uat.ü\.{ending}", file.suggested_filename)
        assert file.path().read_bytes().startswith(start)
    with download("AMASS").path().open("rb") as file:
        assert np.load(file)["poses"].shape == (31, 156)
    with zipfile.ZipFile(download("Save everything").path()) as archive:
        assert "takes/sq uat%ü/motion.npz" in archive.namelist()
