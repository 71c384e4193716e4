"""What one phone saw of a person, as rays and points. From here on nothing needs pixels or images."""

from collections.abc import Callable
from dataclasses import dataclass, fields, replace
from functools import cached_property

import cv2
import numpy as np

from scenemime.perception.detections import MASK_SIZE, TORSO, Detections
from scenemime.recordings import Depth, Recording
from scenemime.recordings.cameras import resize_pixels, unproject
from scenemime.rotations import unit
from scenemime.scene.features import values_at

CLOUD_SIZE = 192
OUTLINE_SIZE = 160
CROP_METRES = 2.2
"""About how wide the square round an adult is; it gives a rough range where there is no depth."""
BODY_DEPTH = 0.9
"""How far a part of the body can lie before or behind the torso."""
TORSO_RADIUS, LIMB_RADIUS = 0.1, 0.06


@dataclass(frozen=True, eq=False)
class View:
    """N sightings, in the camera's frame or, once `placed`, in the room's. NaN marks what was not measured."""

    times: np.ndarray
    """(N,) seconds."""
    origins: np.ndarray
    """(N, 3) the camera's centre."""
    centres: np.ndarray
    """(N, 3) roughly, the middle of the torso."""
    rays: np.ndarray
    """(N, 25, 3) unit directions to the keypoints."""
    confidence: np.ndarray
    """(N, 25) from 0 to 1."""
    ranges: np.ndarray
    """(N, 25) metres along each ray to the first surface, which may be something in front of the person."""
    cloud: np.ndarray
    """(N, CLOUD_SIZE, 3) LiDAR points on the person."""
    outline: np.ndarray
    """(N, OUTLINE_SIZE, 3) unit directions that graze the person."""
    outward: np.ndarray
    """(N, OUTLINE_SIZE, 3) unit normals of the silhouette there."""
    beyond: np.ndarray
    """(N, OUTLINE_SIZE) the range just outside the silhouette. If it is short, the edge is an obstacle's."""

    def __len__(self) -> int:
        return len(self.times)

    def __getitem__(self, rows: np.ndarray) -> "View":
        return View(*(getattr(self, field.name)[rows] for field in fields(self)))

    @property
    def seen(self) -> np.ndarray:
        """(N,) whether a sighting has any confident keypoint."""
        return self.confidence.max(1) > 0

    @property
    def has_depth(self) -> bool:
        """Whether depth was measured at the person in most sightings."""
        return bool(np.isfinite(self.ranges).any(1).mean() > 0.5)

    @cached_property
    def lifted(self) -> np.ndarray:
        """(N, 25, 3) the keypoints as this view alone places them: by depth, or else as far away as the torso."""
        middle = np.linalg.norm(self.centres - self.origins, axis=1)[:, None]
        ranges = np.where(np.abs(self.ranges - middle) < BODY_DEPTH / 2, self.ranges + LIMB_RADIUS, middle)
        return self.origins[:, None] + self.rays * ranges[..., None]

    def off_axis(self) -> np.ndarray:
        """(N,) the angle between the person and the optical axis. Only before the view is `placed`."""
        return np.arctan2(np.linalg.norm(self.centres[:, :2], axis=1), self.centres[:, 2])

    def placed(self, cam_to_world: np.ndarray, offset: float = 0.0, depth_scale: float = 1.0) -> "View":
        """Moved by each sighting's camera (N, 4, 4), `offset` seconds later, with ranges times `depth_scale`."""
        turn, shift = cam_to_world[:, :3, :3].swapaxes(1, 2), cam_to_world[:, None, :3, 3]
        return replace(
            self,
            times=self.times + offset,
            origins=(self.origins[:, None] @ turn + shift)[:, 0],
            centres=(depth_scale * self.centres[:, None] @ turn + shift)[:, 0],
            rays=self.rays @ turn,
            ranges=depth_scale * self.ranges,
            cloud=depth_scale * self.cloud @ turn + shift,
            outline=self.outline @ turn,
            outward=self.outward @ turn,
            beyond=depth_scale * self.beyond,
        )

    def nearest(self, times: np.ndarray, reach: float) -> "View":
        """The sighting nearest to each of `times`; one that is over `reach` seconds away has no confidence or data."""
        view = self[np.searchsorted((self.times[1:] + self.times[:-1]) / 2, times)]
        far = np.abs(view.times - times) > reach
        view.times[far], view.confidence[far], view.cloud[far], view.outline[far] = times[far], 0, np.nan, np.nan
        return view


def observe_recording(recording: Recording, found: Detections) -> View:
    """The view of the sightings in a recording, in the camera's frame."""
    indices = np.searchsorted(recording.frames, found.frames)
    times, intrinsics = recording.times[indices], recording.intrinsics[indices]
    return observe(found, times, intrinsics, recording.size, lambda row: recording.depth(indices[row]))


def observe(
    found: Detections, times: np.ndarray, intrinsics: np.ndarray, size: tuple[int, int], depth: Callable[[int], Depth]
) -> View:
    """The view in the camera's frame, from each sighting's time (N,), intrinsics (N, 3, 3) and depth map by row."""
    rows = [_observe(found, row, intrinsics[row], size, depth(row)) for row in range(len(found))]
    centres, rays, ranges, cloud, outline, outward, beyond = (np.array(column) for column in zip(*rows, strict=True))
    inside = ((found.keypoints > 0) & (found.keypoints < np.array(size) - 1)).all(2)
    confidence = found.confidence * inside
    return View(times, np.zeros((len(found), 3)), centres, rays, confidence, ranges, cloud, outline, outward, beyond)


def _observe(
    found: Detections, row: int, intrinsics: np.ndarray, size: tuple[int, int], depth: Depth
) -> tuple[np.ndarray, ...]:
    def rays(pixels: np.ndarray) -> np.ndarray:
        return unit(unproject(pixels, np.ones(len(pixels)), intrinsics))

    def ranges(pixels: np.ndarray) -> np.ndarray:
        return _sample(depth.metres, pixels, size) / rays(pixels)[:, 2]

    keypoints, mask, to_image = found.keypoints[row].astype(float), found.masks[row], found.mask_to_image[row]
    cell = float(np.linalg.norm(to_image[:, 0]))
    cloud = _cloud(mask, to_image, intrinsics, size, depth)
    distance = CROP_METRES * intrinsics[0, 0] / (cell * MASK_SIZE)
    if len(cloud):
        distance = np.median(np.linalg.norm(cloud, axis=1)) + TORSO_RADIUS
        cloud = cloud[np.abs(np.linalg.norm(cloud, axis=1) - distance) < BODY_DEPTH]
    edge, normals = _outline(mask, to_image, size)
    outline = rays(edge)
    tangents = rays(edge + normals @ [[0, 1], [-1, 0]]) - outline
    return (
        distance * rays(keypoints[TORSO].mean(0, keepdims=True))[0],
        rays(keypoints),
        ranges(keypoints),
        _spread(cloud, CLOUD_SIZE, row),
        _spread(outline, OUTLINE_SIZE, row),
        _spread(unit(np.cross(tangents, outline)), OUTLINE_SIZE, row),
        _spread(ranges(edge + 3 * cell * normals), OUTLINE_SIZE, row),
    )


def _sample(metres: np.ndarray, pixels: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """Depth at the colour image's pixels (N, 2); NaN where there is none."""
    if not metres.size:
        return np.full(len(pixels), np.nan)
    values = values_at(metres, pixels, size)
    return np.where(values > 0, values, np.nan)


def _cloud(
    mask: np.ndarray, to_image: np.ndarray, intrinsics: np.ndarray, size: tuple[int, int], depth: Depth
) -> np.ndarray:
    """(M, 3) the trusted depth pixels within a mask."""
    if not depth.metres.size:
        return np.empty((0, 3))
    depth_size = depth.metres.shape[1], depth.metres.shape[0]
    to_depth = np.c_[
        np.divide(depth_size, size)[:, None] * to_image[:, :2], resize_pixels(to_image[:, 2], size, depth_size)
    ]
    inside = cv2.warpAffine(mask, to_depth, depth_size) > 230
    y, x = np.nonzero(inside & (depth.confidence > 0) & (depth.metres > 0))
    return unproject(resize_pixels(np.c_[x, y], depth_size, size), depth.metres[y, x], intrinsics)


def _outline(mask: np.ndarray, to_image: np.ndarray, size: tuple[int, int]) -> tuple[np.ndarray, np.ndarray]:
    """Pixels (M, 2) where a soft mask crosses one half, but not at the picture's border, and outward normals."""
    level = mask.astype(np.float32) - 127.5
    crossings = []
    for step, (before, after) in (((1, 0), (level[:, :-1], level[:, 1:])), ((0, 1), (level[:-1], level[1:]))):
        y, x = np.nonzero(before * after < 0)
        crossings.append(np.c_[x, y] + np.outer(before[y, x] / (before[y, x] - after[y, x]), step))
    cells = np.concatenate(crossings)
    x, y = np.rint(cells).astype(int).T
    blurred = cv2.GaussianBlur(level, (5, 5), 0.8)
    slope = np.stack([cv2.Sobel(blurred, cv2.CV_32F, dx, 1 - dx)[y, x] for dx in (1, 0)], 1)
    pixels = cells @ to_image[:, :2].T + to_image[:, 2]
    margin = 2 * np.linalg.norm(to_image[:, 0])
    keep = ((pixels > margin) & (pixels < np.array(size) - margin)).all(1)
    return pixels[keep], unit(-slope[keep] @ to_image[:, :2].T)


def _spread(values: np.ndarray, count: int, seed: int) -> np.ndarray:
    """`count` rows at even steps through `values`, padded with NaN. `seed` shifts them from frame to frame."""
    padded = np.full((count, *values.shape[1:]), np.nan, np.float32)
    taken = min(count, len(values))
    padded[:taken] = values[((np.arange(taken) + seed * 0.618 % 1) * len(values) / max(taken, 1)).astype(int)]
    return padded
