"""What one phone saw of a take: a small upright copy of its video, and how well the body fits it."""

from collections.abc import Iterator
from fractions import Fraction

import numpy as np
from scipy.interpolate import make_interp_spline

from scenemime.mocap.cameras import Cameras
from scenemime.motion.motion import FPS, Motion
from scenemime.perception.detections import LIMBS, Detections
from scenemime.perception.stages import image_up
from scenemime.recordings import Recording
from scenemime.report.performance import Footage
from scenemime.report.rigs import body_model
from scenemime.report.video import encode
from scenemime.rotations import unit

SIDE = 512
"""The longer side of a picture, in pixels."""
MAX_FPS = 15
_KILOBITS_PER_PICTURE = 36
_QUARTER_TURNS = {(0, -1): 0, (1, 0): 1, (0, 1): 2, (-1, 0): 3}
_QUARTER_TURN = np.array([[0, -1, 0], [1, 0, 0], [0, 0, 1]])
_GAP_S = 0.3


def footage_of(label: str, source: Recording, cameras: Cameras, motion: Motion, fps: Fraction) -> Footage:
    """The video over the time of the motion, at `fps` pictures a second."""
    coloured, times = np.flatnonzero(source.has_colour), source.times + cameras.offset_s
    wanted = motion.start + np.arange(int((len(motion) - 1) / FPS * fps) + 2) / float(fps)
    chosen = coloured[np.interp(wanted, times[coloured], np.arange(len(coloured))).round().astype(int)]
    x, y = image_up(np.median(cameras.cam_to_world[chosen, 2, :3], axis=0)).astype(int)
    turns, (width, height) = _QUARTER_TURNS[x, y], source.size
    size = 2 * round(SIDE / 2 * width / max(source.size)), 2 * round(SIDE / 2 * height / max(source.size))
    upright = (size[1], size[0]) if turns % 2 else size
    limit = f"{int(_KILOBITS_PER_PICTURE * 1000 * fps)}"
    quality = {"preset": "superfast", "crf": "27", "maxrate": limit, "bufsize": f"{_KILOBITS_PER_PICTURE * 15}k"}
    seekable = {"g": "15", "bf": "0"}
    mp4 = encode((np.rot90(rgb, turns) for rgb in _pictures(source, chosen, size)), fps, **quality, **seekable)
    centred = np.array([[2 / width, 0, 1 / width - 1], [0, -2 / height, 1 - 1 / height], [0, 0, 1]])
    lenses = np.linalg.matrix_power(_QUARTER_TURN, turns) @ centred @ source.intrinsics[chosen]
    projections = lenses @ np.linalg.inv(cameras.cam_to_world[chosen])[:, :3]
    return Footage(label, mp4, upright, float(fps), times[chosen], projections)


def _pictures(source: Recording, chosen: np.ndarray, size: tuple[int, int]) -> Iterator[np.ndarray]:
    """One picture for each chosen index, of which some may repeat. One that cannot be decoded is black."""
    decoded = source.colour(np.unique(chosen), size)
    reached, rgb = -1, (black := np.zeros((size[1], size[0], 3), np.uint8))
    for index in chosen:
        if reached < index:
            reached, rgb = next(decoded, (len(source), black))
        yield rgb if reached == index else black


def misses(source: Recording, cameras: Cameras, found: Detections, motion: Motion) -> tuple[np.ndarray, np.ndarray]:
    """Times (n,), and the mean distance (n,) of the limbs' keypoints from the rays on which the phone saw them.

    Detectors mix up left and right, so each pair counts as it fits best. Where the person is lost, it is NaN.
    """
    rows = cameras.sightings
    indices = source.frames.searchsorted(found.frames[rows])
    times, confidence = source.times[indices] + cameras.offset_s, found.confidence[rows][:, LIMBS]
    kept = (times >= motion.start) & (times <= motion.times[-1]) & confidence.any(1)
    rows, indices, times, confidence = rows[kept], indices[kept], times[kept], confidence[kept]
    blends = body_model().keypoint_weights[LIMBS]
    used = np.flatnonzero(blends.any(0))
    keypoints = blends[:, used] @ body_model().skin(motion.body.shape, motion.root, motion.rotations, used)
    poses = cameras.cam_to_world[indices]
    offsets = make_interp_spline(motion.times, keypoints, k=1)(times) - poses[:, None, :3, 3]
    pixels = np.pad(found.keypoints[rows][:, LIMBS], ((0, 0), (0, 0), (0, 1)), constant_values=1)
    rays = unit(pixels @ (poses[:, :3, :3] @ np.linalg.inv(source.intrinsics[indices])).swapaxes(1, 2))
    as_seen_and_swapped = np.array([offsets, offsets[:, np.arange(len(LIMBS)) ^ 1]])
    apart = confidence * np.linalg.norm(np.cross(rays, as_seen_and_swapped), axis=-1)
    distances = (apart[..., ::2] + apart[..., 1::2]).min(0).sum(1) / confidence.sum(1)
    gaps = np.flatnonzero(np.diff(times) > _GAP_S) + 1
    return np.insert(times, gaps, times[gaps]), np.insert(distances, gaps, np.nan)
