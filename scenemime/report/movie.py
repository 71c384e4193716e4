"""A performance as a short MP4 or GIF, made without a display: the videos, and a panel for each figure."""

from collections.abc import Iterator
from fractions import Fraction
from itertools import islice
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from scenemime.errors import InputError
from scenemime.progress import Progress, silent
from scenemime.report import video
from scenemime.report.performance import Footage, Performance
from scenemime.report.render import Camera, Picture
from scenemime.report.rigs import Rig, rig_of
from scenemime.report.room import is_photographic
from scenemime.scene.mesh import Mesh
from scenemime.scene.surface import normals_and_areas
from scenemime.storage import atomic
from scenemime.workspace import ScenePaths

FORMATS = {".gif": (10, 240), ".mp4": (30, 360)}
"""Frames per second and height, by the file's ending."""
MAX_SECONDS = 60
_ELEVATION, _SIDES = np.radians(20), 12
_MARKER = (225, 50, 90)


def check_movie(path: Path, start: float, seconds: float) -> None:
    """Refuse what `write_movie` cannot make."""
    if path.suffix.lower() not in FORMATS:
        raise InputError(f"{path}: a movie's name must end in {' or '.join(FORMATS)}")
    if not (start >= 0 and 0 < seconds <= MAX_SECONDS):
        raise InputError(f"a movie starts at 0 s or later, and lasts up to {MAX_SECONDS} s")


def write_movie(
    path: Path,
    performance: Performance,
    scene: ScenePaths | None = None,
    start: float = 0.0,
    seconds: float = 10.0,
    progress: Progress = silent,
) -> None:
    """Write at most `seconds` of a performance, from `start` on its clock or from its beginning."""
    check_movie(path, start, seconds)
    (fps, height), rigs = FORMATS[path.suffix.lower()], [rig_of(figure) for figure in performance.figures]
    first, length = max(start - performance.start, 0), max(rig.seconds for rig in rigs)
    if first > length:
        raise InputError(f"{performance.name} ends at {performance.start + length:.1f} s, before the movie's start")
    times = first + np.arange(int(min(seconds, length - first) * fps) + 1) / fps
    room = Mesh.load(scene.mesh) if scene and scene.mesh.exists() else None
    screens = [_screen(f, rigs[0], performance.start, times, height // 2) for f in performance.footage[:2]]

    def frames() -> Iterator[np.ndarray]:
        for done, panels in enumerate(_panels(performance, rigs, room, times, height)):
            progress(done / len(times), "drawing")
            yield np.hstack([_stacked([next(screen) for screen in screens], height), *panels])

    with atomic(path) as draft:
        if path.suffix.lower() == ".gif":
            draft.write_bytes(video.encode_gif(list(frames()), fps))
        else:
            draft.write_bytes(video.encode(frames(), Fraction(fps), preset="veryfast", crf="21"))


def _panels(
    performance: Performance, rigs: list[Rig], room: Mesh | None, times: np.ndarray, height: int
) -> Iterator[list[np.ndarray]]:
    """The camera stands still, so the room is drawn once. Pictures are drawn at twice their size, to smooth them."""
    frames = np.minimum(times * rigs[0].fps, len(rigs[0].positions) - 1).astype(int)
    points = np.vstack([rigs[0].positions[frames].reshape(-1, 3), *(m.position for m in performance.markers)])
    camera = _best_camera(points, rigs[0].heading, room, (2 * height, 2 * height))
    backdrop = camera.floor()
    if room and len((room := _cut_away(room, camera.eye, points)).faces):
        backdrop = camera.draw(room, backdrop, 0.15 if is_photographic(room) else 1)
    for time in times:
        markers = [marker for marker in performance.markers if marker.start <= performance.start + time <= marker.end]
        panels = []
        for figure, rig in zip(performance.figures, rigs, strict=True):
            rgb = camera.draw(rig.posed(time), backdrop, shadow=True).rgb
            for marker in markers:
                cv2.circle(rgb, camera.pixels(np.array([marker.position]))[0].astype(int), 9, _MARKER, -1)
            panels.append(_labelled(cv2.resize(rgb, (height, height), interpolation=cv2.INTER_AREA), figure.label))
        yield panels


def _best_camera(points: np.ndarray, heading: float, room: Mesh | None, size: tuple[int, int]) -> Camera:
    """From the side on which the figure is large, is seen from the front, and is not behind furniture."""
    padded = (points[:, None] + 0.25 * np.vstack([np.eye(3), -np.eye(3)])).reshape(-1, 3)
    low = room.vertices[(room.vertices[:, 2] > 0.3) & (room.vertices[:, 2] < 1.25)][::20] if room else np.empty((0, 3))

    def cost(azimuth: float) -> float:
        sight = Camera.framing(padded, azimuth, _ELEVATION, (2, 2)).eye - points.mean(0)
        before = np.linalg.norm(low[:, :2] - (points.mean(0) + 0.3 * sight)[:2], axis=1) < 1
        return float(
            np.log(np.linalg.norm(sight)) - 0.3 * np.cos(azimuth - heading) + 2 * before.sum() / (len(low) + 1)
        )

    return Camera.framing(
        padded, min(heading + 0.6 + np.arange(_SIDES) * 2 * np.pi / _SIDES, key=cost), _ELEVATION, size
    )


def _cut_away(room: Mesh, eye: np.ndarray, points: np.ndarray) -> Mesh:
    """The room without the walls that the eye is behind, and without what is tall and stands before the figure."""
    corners = room.vertices[room.faces]
    centres, sight = corners.mean(1), (eye - points.mean(0)) * [1, 1, 0]
    facing = ((eye - centres) * normals_and_areas(corners)[0]).sum(1) > 0
    before = (centres @ sight > (points @ sight).max()) & (corners[..., 2].max(1) > points[:, 2].min() + 0.1)
    return Mesh(room.vertices, room.faces[facing & ~before], room.colours)


def _screen(footage: Footage, rig: Rig, start: float, times: np.ndarray, height: int) -> Iterator[np.ndarray]:
    """A phone's picture at each time, with the body drawn over it."""
    size = 2 * round(height / 2 * footage.size[0] / footage.size[1]), height
    pictures, reached = video.decode(footage.mp4, size), -1
    for index in np.minimum(np.rint(times * footage.fps).astype(int), len(footage.times) - 1):
        if index > reached:
            rgb, reached = next(islice(pictures, index - reached - 1, None)), index
            body = rig.posed(footage.times[index] - start)
            drawn = Camera(footage.projections[index], size).draw(body, Picture.flat(rgb), opacity=0.45)
        yield _labelled(drawn.rgb, footage.label)


def _stacked(pictures: list[np.ndarray], height: int) -> np.ndarray:
    """One above the other, in the middle of a dark column."""
    column = np.full((height, max((picture.shape[1] for picture in pictures), default=0), 3), 24, np.uint8)
    top = (height - sum(map(len, pictures))) // 2
    for picture in pictures:
        left = (column.shape[1] - picture.shape[1]) // 2
        column[top : (top := top + len(picture)), left : left + picture.shape[1]] = picture
    return column


def _labelled(rgb: np.ndarray, label: str) -> np.ndarray:
    pen, font = ImageDraw.Draw(image := Image.fromarray(rgb)), ImageFont.load_default(11)
    pen.rounded_rectangle((4, 4, 12 + pen.textlength(label, font), 19), 4, (24, 28, 36))
    pen.text((8, 5), label, "white", font)
    pen.line((0, 0, 0, image.height), "white")
    return np.asarray(image)
