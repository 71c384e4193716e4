"""Refine all phones' paths together, against the room's features, its mesh and each other.

Each phone gets a correction that changes slowly over time, so its drift goes too, and a scale for its depth.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import spsolve

from scenemime.mocap.equations import cauchy
from scenemime.mocap.registration import Registration
from scenemime.mocap.room import Room
from scenemime.mocap.triangulation import Rays, gaps
from scenemime.mocap.view import LIMB_RADIUS, View
from scenemime.perception.detections import LIMBS
from scenemime.recordings.cameras import rigid, transform_points
from scenemime.rotations import Z, basis, from_rotvec

KNOT_S = 0.5
"""Seconds between the knots of a correction."""
DRIFT = np.array([0.0005, 0.0005, 0.002, 0.01, 0.01, 0.01])
DRIFT_CHANGE = np.array([0.0002, 0.0002, 0.0005, 0.0025, 0.0025, 0.0025])
"""The usual first and second difference of a correction's turn (rad) and shift (m) from knot to knot."""
DEPTH_SCALE_ERROR = 0.01
MIN_FEATURE_ERROR, FEATURES = 0.0003, 25
"""Radians, and how many independent features a keyframe is worth at most: its matches share the scan's errors."""
CLOUD_ERROR, CLOUD_POINTS = 0.01, 40
"""The same for depth points, in metres."""
RAY_GAP_ERROR, SURFACE_GAP_ERROR, CROSS_VIEW_S = 0.04, 0.08, 0.25
LOOSENESS = (10.0, 3.0, 1.5, 1.0, 1.0, 1.0, 1.0)
"""The outlier scale of each step, in usual errors."""


@dataclass(frozen=True, eq=False)
class _Path:
    """One phone's unknowns: six for each knot, then its depth scale. `start` is the first one's column."""

    initial: Registration
    start: int

    @property
    def knots(self) -> int:
        return int(self.initial.times[-1] / KNOT_S) + 2

    @property
    def end(self) -> int:
        return self.start + 6 * self.knots + 1

    def corrected(self, values: np.ndarray) -> Registration:
        knots, poses = values[self.start : self.end - 1].reshape(-1, 6), self.initial.cam_to_world
        change = np.stack([np.interp(self.initial.times / KNOT_S, np.arange(len(knots)), k) for k in knots.T], 1)
        poses = rigid(from_rotvec(change[:, :3]) @ poses[:, :3, :3], poses[:, :3, 3] + change[:, 3:])
        return replace(self.initial, cam_to_world=poses, depth_scale=1 + float(values[self.end - 1]))

    def slopes(
        self, size: int, times: np.ndarray, offsets: np.ndarray, directions: np.ndarray, scaled: bool
    ) -> sparse.csr_array:
        """How points at `offsets` (N, 3) from the camera move along `directions`; `scaled` if they come from depth."""
        knot, share = np.divmod(times[:, None] / KNOT_S, 1)
        moves = np.c_[np.cross(offsets, directions), directions]
        values = np.c_[(1 - share) * moves, share * moves, scaled * (offsets * directions).sum(1)]
        columns = np.c_[self.start + 6 * knot.astype(int) + np.arange(12), np.full(len(times), self.end - 1)]
        return sparse.csr_array((values.ravel(), columns.ravel(), 13 * np.arange(len(times) + 1)), (len(times), size))

    def prior(self) -> sparse.sparray:
        """Rows whose products with this phone's unknowns should be about 1 in size."""
        each = sparse.eye_array(self.knots, format="csr")
        first = each[1:] - each[:-1]
        pairs = (each, np.full(6, 10.0)), (first, DRIFT), (first[1:] - first[:-1], DRIFT_CHANGE)
        rows = sparse.vstack([sparse.kron(difference, np.diag(1 / usual)) for difference, usual in pairs])
        return sparse.block_diag([rows, sparse.eye_array(1) / DEPTH_SCALE_ERROR])


class _Sums:
    """The normal equations of one step."""

    def __init__(self, prior: sparse.sparray, values: np.ndarray, looseness: float) -> None:
        self.size, self.looseness = len(values), looseness
        self._rows, self._residuals = [prior], [prior @ values]

    def add(self, slopes: sparse.csr_array, residuals: np.ndarray, errors: np.ndarray | float, worth: float) -> None:
        scale = np.sqrt(worth * cauchy(residuals, self.looseness * errors)) / errors
        self._rows.append(sparse.diags_array(scale) @ slopes)
        self._residuals.append(scale * residuals)

    def step(self) -> np.ndarray:
        rows = sparse.vstack(self._rows, format="csr")
        return -spsolve((rows.T @ rows).tocsc(), rows.T @ np.concatenate(self._residuals))


def refine(
    phones: Sequence[Registration],
    people: Sequence[View],
    offsets: Sequence[float],
    room: Room,
    terms: Collection[str],
) -> list[Registration]:
    """Better paths. `people` is the one person in each camera's own frame and on its own clock."""
    paths: list[_Path] = []
    for phone in phones:
        paths.append(_Path(phone, paths[-1].end if paths else 0))
    values, prior = np.zeros(paths[-1].end), sparse.block_diag([path.prior() for path in paths])
    for looseness in LOOSENESS if terms else ():
        sums, now = _Sums(prior, values, looseness), [path.corrected(values) for path in paths]
        for path, phone in zip(paths, now, strict=True):
            if "reprojection" in terms:
                _add_reprojection(sums, path, phone)
            if "chamfer" in terms:
                _add_chamfer(sums, path, phone, room)
        if "cross_view" in terms:
            views = [in_room(*each) for each in zip(people, now, offsets, strict=True)]
            for i, j in combinations(range(len(paths)), 2):
                _add_cross_view(sums, (paths[i], paths[j]), (views[i], views[j]), (offsets[i], offsets[j]))
        values = values + sums.step()
    return [path.corrected(values) for path in paths]


def in_room(view: View, phone: Registration, offset: float = 0.0) -> View:
    """A view in the camera's frame, placed by the phone's path and `offset` seconds later."""
    return view.placed(phone.cam_to_world[np.searchsorted(phone.times, view.times)], offset, phone.depth_scale)


def feature_error(phone: Registration) -> float:
    """The median angle between a matched feature's ray and its point, in radians."""
    errors = []
    for keyframe in phone.keyframes:
        points = transform_points(np.linalg.inv(phone.cam_to_world[keyframe.index]), keyframe.points)
        errors.append(np.linalg.norm(np.cross(keyframe.rays, points), axis=1) / np.linalg.norm(points, axis=1))
    return float(np.median(np.concatenate(errors)))


def _add_reprojection(sums: _Sums, path: _Path, phone: Registration) -> None:
    """Each feature's ray should pass through its point, as nearly as most do."""
    usual = max(feature_error(phone), MIN_FEATURE_ERROR)
    for keyframe in phone.keyframes:
        pose, stride = phone.cam_to_world[keyframe.index], len(keyframe.rays) // 400 + 1
        offsets = np.repeat(keyframe.points[::stride] - pose[:3, 3], 2, 0)
        across = basis(keyframe.rays[::stride] @ pose[:3, :3].T, Z)[..., 1:].swapaxes(1, 2).reshape(-1, 3)
        slopes = path.slopes(sums.size, np.full(len(offsets), phone.times[keyframe.index]), offsets, across, False)
        errors = usual * np.linalg.norm(offsets, axis=1)
        sums.add(slopes, -(offsets * across).sum(1), errors, min(1, 2 * FEATURES / len(offsets)))


def _add_chamfer(sums: _Sums, path: _Path, phone: Registration, room: Room) -> None:
    """The background's depth points should lie on the mesh."""
    for keyframe in phone.keyframes:
        pose = phone.cam_to_world[keyframe.index]
        offsets = phone.depth_scale * keyframe.cloud @ pose[:3, :3].T
        distances, normals = room.distance(offsets + pose[:3, 3], 0.06)
        if count := int((near := np.isfinite(distances)).sum()):
            times = np.full(count, phone.times[keyframe.index])
            slopes = path.slopes(sums.size, times, offsets[near], normals[near], True)
            sums.add(slopes, distances[near], CLOUD_ERROR, min(1, CLOUD_POINTS / count))


def _add_cross_view(sums: _Sums, paths: Sequence[_Path], views: Sequence[View], offsets: Sequence[float]) -> None:
    """Two phones' rays to a joint should meet, and their depth should put the joint in one place."""
    times = np.arange(max(v.times[0] for v in views), min(v.times[-1] for v in views), CROSS_VIEW_S)
    rays = [Rays.at(view, times) for view in views]
    ranges = [view.nearest(times, CROSS_VIEW_S).ranges[:, LIMBS, None] + LIMB_RADIUS for view in views]
    lifted = [ray.directions[:, LIMBS] * length for ray, length in zip(rays, ranges, strict=True)]
    apart = rays[0].origins + lifted[0] - rays[1].origins - lifted[1]
    sure = np.minimum(rays[0].confidence, rays[1].confidence)[:, LIMBS] > 0.7
    frames, joints = np.nonzero(sure & (np.linalg.norm(apart, axis=2) < 0.15))
    axes = [gaps(*rays)[1], rays[0].directions, rays[1].directions]
    for axis, error in zip(axes, (RAY_GAP_ERROR, SURFACE_GAP_ERROR, SURFACE_GAP_ERROR), strict=True):
        along = axis[:, LIMBS][frames, joints]
        first, second = (
            path.slopes(sums.size, np.maximum(times[frames] - offset, 0), points[frames, joints], along, True)
            for path, offset, points in zip(paths, offsets, lifted, strict=True)
        )
        sums.add(first - second, (apart[frames, joints] * along).sum(1), error, 1 / len(LIMBS))
