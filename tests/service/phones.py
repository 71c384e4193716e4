"""What a person does on the pages."""

import io

import av
import cv2
import numpy as np

from tests.browser import DEADLINE_MS, IPHONE
from tests.service.harness import until


def read_qr(picture):
    """What a camera makes of a grey picture."""
    return cv2.QRCodeDetectorAruco().detectAndDecode(picture)[0]


def picture_of(lines):
    """The block characters among a terminal's lines, light on dark."""
    rows = [line for line in lines if line.startswith("█")]
    halves = [[sign in lit for sign in row] for row in rows for lit in ("█▀", "█▄")]
    return np.kron(halves, np.full((6, 6), 255)).astype(np.uint8)


def another_phone(page, errors):
    """A page that shares nothing with the first but its list of errors."""
    other = page.context.browser.new_page(**IPHONE)
    other.set_default_timeout(DEADLINE_MS)
    other.on("console", lambda message: errors.append(message.text) if message.type == "error" else None)
    other.on("pageerror", lambda error: errors.append(str(error)))
    return other


def press(where, name):
    where.get_by_role("button", name=name).click()


def add(page, what, name):
    page.get_by_role("textbox", name=f"Add {what}").fill(name)
    press(page, f"Add {what}")
    page.get_by_role("heading", name=name.strip()).wait_for()


def choose(page, button, name, content):
    with page.expect_file_chooser() as chooser:
        page.get_by_role("button", name=button).first.click()
    chooser.value.set_files({"name": name, "mimeType": "application/octet-stream", "buffer": content})


def wait_until_ready(page, name):
    page.locator(".recording", has_text=name).get_by_text("Ready").wait_for()


class Wifi:
    """A page's connection."""

    def __init__(self, page):
        self._session = page.context.new_cdp_session(page)
        self._session.send("Network.enable")

    def set(self, bytes_a_second=-1):
        conditions = {"offline": False, "latency": 0, "downloadThroughput": -1, "uploadThroughput": bytes_a_second}
        self._session.send("Network.emulateNetworkConditions", conditions)


def offsets_sent(page):
    """A list that collects where each of the page's uploads starts."""
    offsets = []
    page.on("request", lambda r: offsets.append(int(r.headers["upload-offset"])) if r.method == "PATCH" else None)
    return offsets


def partly_arrived(service, room):
    """Wait until some, and not all, of a recording has come."""

    def look():
        found = service.get(f"/v1/rooms/{room}")
        recordings = [found["scan"], *(recording for take in found["takes"] for recording in take["recordings"])]
        return any(recording and 0 < recording["received"] < recording["size"] for recording in recordings)

    until(look)


def video_of_nobody(seconds=1.2):
    with av.open(video := io.BytesIO(), "w", "mov") as target:
        stream = target.add_stream("mpeg4", 30, width=160, height=120)
        for _ in range(round(30 * seconds)):
            target.mux(stream.encode(av.VideoFrame.from_ndarray(np.full((120, 160, 3), 128, np.uint8))))
        target.mux(stream.encode())
    return video.getvalue()
