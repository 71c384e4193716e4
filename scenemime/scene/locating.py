"""Gives poses to footage that has none, such as a plain video, by finding each of its frames in the scanned room.

A few frames a second are matched to the anchors. Their matches are followed by optical flow into the frames between,
from both sides. People need no mask, since the scan holds none of their features.
"""

from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import numpy as np

from scenemime.errors import InputError
from scenemime.progress import Progress, portion, silent
from scenemime.recordings import Recording, open_recording
from scenemime.recordings.cameras import interpolate_poses, resize_intrinsics
from scenemime.scene.anchors import Anchors
from scenemime.scene.features import working_size
from scenemime.scene.resection import resect
from scenemime.storage import load_arrays

MATCH_EVERY = 0.5
"""Seconds."""
MAX_GAP = 1.5
"""The longest time in seconds for which the camera may go unfound."""
FOCAL_FRAMES = 8
MAX_TRACKS = 300


@dataclass(frozen=True)
class _Tracks:
    pixels: np.ndarray
    points: np.ndarray


_NONE = _Tracks(np.empty((0, 2), np.float32), np.empty((0, 3)))


def locate_recording(recording: Recording, anchors: Anchors, progress: Progress = silent) -> Recording:
    """The recording with a pose in the workspace's frame for each frame and, if it had none, a measured focal length.

    The result shares its files with `recording`. Footage of another room is refused.
    """
    if recording.has_colour.sum() < 2:
        raise InputError(f"{recording.path}: it holds neither camera poses nor a video by which to find them")
    size = working_size(recording.size)
    if not recording.calibrated:
        recording = _with_focal_length(recording, anchors, size, portion(progress, 0, 0.2))
    intrinsics = resize_intrinsics(recording.intrinsics, recording.size, size)
    last = np.flatnonzero(recording.has_colour)[-1]
    poses: dict[int, np.ndarray] = {}
    stretch: dict[int, np.ndarray] = {}
    start = _NONE
    for index, rgb in recording.colour(size=size):
        stretch[index] = cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY)
        if len(stretch) == 1 or index == last or recording.times[index] - recording.times[min(stretch)] >= MATCH_EVERY:
            progress(0.2 + 0.8 * index / len(recording), "finding the phone in the room")
            end = _matched(anchors, rgb, intrinsics[index])
            poses |= _follow(stretch, start, end, intrinsics)
            start, stretch = end, {index: stretch[index]}
    times = recording.times[sorted(poses)]
    edges = np.concatenate([recording.times[:1], times, recording.times[[last]]])
    if len(poses) < max(2, recording.has_colour.sum() / 2):
        raise _another_room(recording)
    if np.diff(edges).max() > MAX_GAP:
        raise InputError(
            f"{recording.path}: from {edges[np.diff(edges).argmax()]:.1f} s on, too little of the scanned room is in "
            "view to place the camera; keep scanned walls and furniture in the picture"
        )
    found = np.array([poses[index] for index in sorted(poses)])
    return replace(recording, cam_to_world=interpolate_poses(recording.times, times, found), level=True)


def open_located(path: Path, located: Path) -> Recording:
    """Open a take's recording. If it has no poses, it gets those that the stage `locate_phone` wrote to `located`."""
    recording = open_recording(path)
    if recording.has_poses:
        return recording
    with ExitStack() as on_failure:
        on_failure.enter_context(recording)
        found = load_arrays(located, "cam_to_world", "intrinsics")
        if len(found["cam_to_world"]) != len(recording):
            raise InputError(f"{located}: it was made from another recording than {path}")
        on_failure.pop_all()
    poses, intrinsics = found["cam_to_world"], found["intrinsics"]
    return replace(recording, cam_to_world=poses, intrinsics=intrinsics, level=True, calibrated=True)


def _another_room(recording: Recording) -> InputError:
    return InputError(
        f"{recording.path}: it holds no camera poses, and too few of its frames match the scan to find them; "
        "scan the walls and floor that are behind the person, in the same light"
    )


def _with_focal_length(recording: Recording, anchors: Anchors, size: tuple[int, int], progress: Progress) -> Recording:
    guess = resize_intrinsics(recording.intrinsics[0], recording.size, size)
    indices = np.unique(np.linspace(0, len(recording) - 1, FOCAL_FRAMES).astype(int))
    cameras = []
    for index, rgb in recording.colour(indices, size):
        progress(index / len(recording), "measuring the focal length")
        if found := resect(*anchors.match(rgb), guess, find_focal=True):
            cameras.append(found.intrinsics)
    if not cameras:
        raise _another_room(recording)
    measured = resize_intrinsics(np.median(cameras, axis=0), size, recording.size)
    return replace(recording, intrinsics=np.tile(measured, (len(recording), 1, 1)), calibrated=True)


def _matched(anchors: Anchors, rgb: np.ndarray, intrinsics: np.ndarray) -> _Tracks:
    pixels, points = anchors.match(rgb)
    if not (found := resect(pixels, points, intrinsics)):
        return _NONE
    rows = np.flatnonzero(found.inliers)
    rows = rows[:: len(rows) // MAX_TRACKS + 1]
    return _Tracks(pixels[rows].astype(np.float32), points[rows])


def _follow(
    stretch: dict[int, np.ndarray], start: _Tracks, end: _Tracks, intrinsics: np.ndarray
) -> dict[int, np.ndarray]:
    """The poses of a stretch of grey frames, by index, from the matches of its first frame and of its last."""
    greys = list(stretch.values())
    poses = {}
    for index, *both in zip(stretch, _flow(greys, start), _flow(greys[::-1], end)[::-1], strict=True):
        pixels, points = np.vstack([side.pixels for side in both]), np.vstack([side.points for side in both])
        if found := resect(pixels, points, intrinsics[index]):
            poses[index] = found.cam_to_world
    return poses


def _flow(greys: list[np.ndarray], first: _Tracks) -> list[_Tracks]:
    """The tracks in each frame. Each is measured against the first frame, so that errors do not add up."""
    tracks, guess = [first], first.pixels.copy()
    for grey in greys[1:]:
        if not len(guess):
            return [first] * len(greys)
        moved, status, _ = cv2.calcOpticalFlowPyrLK(
            greys[0], grey, first.pixels, guess.copy(), winSize=(15, 15), flags=cv2.OPTFLOW_USE_INITIAL_FLOW
        )
        kept = status.ravel() == 1
        guess[kept] = moved[kept]
        tracks.append(_Tracks(moved[kept], first.points[kept]))
    return tracks
