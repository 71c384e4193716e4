"""The page in Chromium at an iPhone's size, inside a sandboxed frame as the gateway shows it."""

import io
import re
from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest
import trimesh
from PIL import Image

from scenemime.report import video
from scenemime.report.document import write_page
from scenemime.report.performance import Curve, Footage, Marker, Performance, Rigid, Skinned
from scenemime.report.render import Camera, Picture
from scenemime.report.rigs import rig_of
from scenemime.report.verdict import spans_of, verdict_of
from scenemime.scene.mesh import Mesh
from tests.browser import DEADLINE_MS, IPHONE, browser_page
from tests.report.rooms import QUALITY, closet
from tests.samples import squat

expect = pytest.importorskip("playwright.sync_api").expect
expect.set_options(timeout=DEADLINE_MS)
NAME = "</script><i>{{ 1 }} & 'sit'"


def filmed():
    """The squat, from 0.5 s on the clock, with a video of it in green that was drawn without the viewer."""
    figure = Skinned("Captured", squat(depth=0.9))
    rig, times = rig_of(replace(figure, colour=(0, 255, 0))), np.arange(11) / 5
    camera = Camera.framing(rig.posed(0).vertices, 1.0, 0.1, (128, 96))
    black = Picture.flat(np.zeros((96, 128, 3), np.uint8))
    mp4 = video.encode((camera.draw(rig.posed(time), black, 0).rgb for time in times), Fraction(5))
    footage = Footage(NAME, mp4, camera.size, 5, 0.5 + times, np.tile(camera.projection, (11, 1, 1)))
    errors = [Curve(NAME, 0.5 + times, np.where(times == 1, np.nan, times))]
    paths = {NAME: np.array([camera.eye, camera.eye + 0.1])}
    return Performance(NAME, [figure], [], NAME, 0.5, errors, spans_of(QUALITY), verdict_of(QUALITY), [footage], paths)


def robot():
    """A blue pillar at 50 Hz that stands still for 1 s and then lies on its side, and a goal."""
    pillar = trimesh.creation.box((0.3, 0.3, 1.2))
    link = Mesh(pillar.vertices, pillar.faces, np.full((8, 3), (0, 0, 255), np.uint8))
    rotations = np.repeat([[[1.0, 0, 0, 0]], [[0.5**0.5, 0.5**0.5, 0, 0]]], [50, 26], 0)
    figure = Rigid("Robot", [link], np.full((76, 1, 3), (0, 0, 0.7)), rotations, 50)
    return Performance("robot", [figure], [Marker("<u>goal", np.array([0.0, 0.5, 1.6]), end=1.0)], "A skill.")


@pytest.fixture(scope="module")
def opened(tmp_path_factory):
    workspace = closet(tmp_path_factory.mktemp("room"))
    write_page(workspace.report, NAME, [robot(), filmed()], workspace.scene)
    (outer := workspace.root / "outer.html").write_text(
        '<meta name="viewport" content="width=device-width"><body style="margin: 0">'
        '<iframe sandbox="allow-scripts" src="report.html" style="border: 0; width: 100%; height: 1200px"></iframe>'
    )
    with browser_page(**IPHONE | {"viewport": {"width": 390, "height": 1200}}) as (page, errors):
        page.goto(outer.as_uri())
        frame = page.frame_locator("iframe")
        expect(frame.locator("#view")).to_have_attribute("data-frame", re.compile("[1-9]"))  # it plays by itself
        frame.locator("#play").tap()
        yield page, frame, errors


@pytest.fixture
def frame(opened):
    yield opened[1]
    assert opened[2] == []


def pick(frame, index, seconds, start=0.0):
    frame.locator("#picker").select_option(index=index)
    expect(frame.locator(".about").nth(index)).to_be_visible()
    scrub(frame, seconds, start)


def scrub(frame, seconds, start=0.0):
    frame.locator("#scrub").fill(f"{seconds:g}")
    expect(frame.locator("#view")).to_have_attribute("data-time", f"{start + seconds:.3f}")


def pixels(element):
    return np.asarray(Image.open(io.BytesIO(element.screenshot())).convert("RGB"), int).transpose(2, 0, 1)


def pillar(frame):
    """The height, the width and the number of the pixels that show the pillar itself, and not its outline."""
    red, green, blue = pixels(frame.locator("#view"))
    rows, columns = np.nonzero((blue > 100) & (red < 40) & (green < 40))
    return np.ptp(rows), np.ptp(columns), len(rows)


def test_a_rigid_figure_and_its_goal_follow_their_own_clock(frame):
    pick(frame, 0, 0.9)
    assert frame.locator("#scrub").get_attribute("max") == "1.5"
    expect(frame.locator("#labels")).to_have_text("<u>goal")
    height, width, _ = pillar(frame)
    assert height > 2 * width
    scrub(frame, 1.1)
    expect(frame.locator("#labels")).to_be_empty()
    height, width, _ = pillar(frame)
    assert width > 1.5 * height


def test_fingers_turn_and_zoom_the_view_and_no_wall_gets_in_the_way(opened, frame):
    touch = opened[0].context.new_cdp_session(opened[0])

    def swipe(*moments):
        for number, fingers in enumerate([*moments, []]):
            kind = "touchStart" if number == 0 else "touchMove" if fingers else "touchEnd"
            touch.send(
                "Input.dispatchTouchEvent", {"type": kind, "touchPoints": [{"x": x, "y": y} for x, y in fingers]}
            )
        return pillar(frame)

    pick(frame, 0, 0.5)
    whole = pillar(frame)
    assert whole[0] > 150
    assert swipe([(100, 200)], [(296, 200)]) == pytest.approx(whole, rel=0.05)  # a quarter turn
    frame.get_by_role("button", name="Collision shapes").dispatch_event("click")  # a tap would only end the swipe
    assert pillar(frame) == pytest.approx(whole, rel=0.05)
    frame.get_by_role("button", name="Collision shapes").dispatch_event("click")
    above = swipe([(200, 100)], [(200, 260)])
    assert 30 < above[0] < 0.7 * whole[0]
    assert swipe([(100, 200), (300, 200)], [(150, 200), (250, 200)])[1] == pytest.approx(above[1] / 2, rel=0.2)


def test_the_body_lies_on_the_person_in_the_video(frame):
    pick(frame, 1, 0.6, 0.5)
    expect(frame.locator("figure canvas")).to_have_attribute("data-picture", "3")
    drawn = pixels(frame.locator("figure"))[:, 40:]
    frame.get_by_role("button", name="Body").tap()
    bare = pixels(frame.locator("figure"))[:, 40:]
    body, person = drawn[0] - bare[0] > 35, bare[1] - bare[0] > 100
    assert (body & person).sum() > 0.8 * (body | person).sum()


def test_the_verdict_and_its_ranges_are_shown_and_names_stay_text(frame):
    pick(frame, 1, 0, 0.5)
    expect(frame.locator("h1")).to_have_text(NAME)
    expect(frame.locator("#error-chart .legend")).to_have_text(NAME)
    expect(frame.locator(".about").nth(1)).to_contain_text("keep the whole body in each picture")
    expect(frame.locator("#span-legend")).to_contain_text("Unseen by phone <b>a")
    assert frame.locator("#spans i").first.get_attribute("style").endswith("left: 50%; width: 25%;")
    frame.get_by_role("button", name="Phone paths").tap()
    expect(frame.locator("#labels")).to_have_text(NAME)
    assert frame.locator("html").evaluate("page => page.scrollWidth") <= 390


def test_the_video_plays_and_stops_with_the_timeline(frame):
    pick(frame, 1, 0, 0.5)
    frame.locator("#play").tap()
    expect(frame.locator("figure canvas")).to_have_attribute("data-picture", re.compile("[2-9]"))
    frame.locator("#play").tap()
    expect(frame.locator("video")).to_have_js_property("paused", True)
    scrub(frame, 0.2, 0.5)
    expect(frame.locator("figure canvas")).to_have_attribute("data-picture", "1")
