"""The terms of the body fit that come from the footage. Each residual is a distance in metres."""

from dataclasses import dataclass

import numpy as np

from scenemime.mocap.equations import Equations, cauchy, chunks
from scenemime.mocap.figure import Figure
from scenemime.mocap.rig import Posed, spread
from scenemime.mocap.view import View
from scenemime.perception.detections import KEYPOINTS, OTHER_SIDE, both_sides
from scenemime.rotations import Z, basis

KEYPOINT_ERROR = {
    "nose": 0.02, "eye": 0.025, "ear": 0.025, "shoulder": 0.025, "elbow": 0.02, "wrist": 0.015, "hip": 0.04,
    "knee": 0.025, "ankle": 0.02, "heel": 0.025, "toe": 0.025, "index": 0.025, "pinky": 0.025,
}  # fmt: skip
"""How far a confident keypoint usually lies from its place on the body."""
_SPREADS = np.array([KEYPOINT_ERROR[name.split("_")[-1]] for name in KEYPOINTS])
SWAPPABLE = (
    both_sides("knee", "ankle", "heel", "toe"),
    both_sides("elbow", "wrist", "index", "pinky"),
    both_sides("eye", "ear", "shoulder", "hip"),
)
"""Parts whose left and right the network can exchange."""
SWAP_GAIN = 0.7
"""They are exchanged back if that leaves under this share of the error."""
HIDDEN_BEHIND = 0.25
"""A part of the body is hidden if LiDAR finds something this much nearer."""
HIDDEN_WEIGHT = 0.05
DEPTH_ERROR = 0.02
OUTLINE_ERROR = 0.012
"""Both are above a single point's noise, since neighbouring points err together."""
GRAZING = 0.35
"""The largest cosine between a ray and the normal of a vertex on the silhouette."""
NORMAL_METRES = 0.06
"""In matching outlines, the distance that counts as much as a radian between their normals."""
STRAYS, STRAY_MARGIN, STRAY_ERROR, STRAY_TOLERANCE = 16, 0.015, 0.04, 10
"""So many vertices that lie this far outside a silhouette are drawn back in, even from very far."""
SHARPNESS = 3
"""A keypoint's weight is its confidence to this power: where the network is unsure, it is usually guessing."""


def add_triangulated(
    equations: Equations, figure: Figure, posed: Posed, targets: np.ndarray, confidence: np.ndarray
) -> None:
    """The body's keypoints should lie at the triangulated ones (T, 25, 3)."""
    misses = posed.place(figure.keypoints) - targets
    weights = (confidence**SHARPNESS + 1e-3) * cauchy(np.linalg.norm(misses, axis=2), 4 * _SPREADS) / _SPREADS**2
    _add_keypoints(equations, figure, posed, np.broadcast_to(np.eye(3), (*misses.shape, 3)), misses, weights)


def add_reprojection(equations: Equations, figure: Figure, posed: Posed, view: View) -> None:
    """The body's keypoints should lie on a view's rays: the reprojection error, times the range."""
    offsets = posed.place(figure.keypoints) - view.origins[:, None]
    rays, confidence = matched_keypoints(view, offsets)
    misses = np.linalg.norm(np.cross(rays, offsets), axis=2)
    weights = confidence * cauchy(misses, 2 * _SPREADS) / _SPREADS**2
    _add_keypoints(equations, figure, posed, basis(rays, Z)[..., 1:].swapaxes(2, 3), offsets, weights)


def matched_keypoints(view: View, offsets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The ray and the confidence that belong to each of the body's keypoints, at `offsets` (T, 25, 3) from the camera.

    Left and right are exchanged where that fits much better, and what is hidden loses confidence.
    """
    order = np.tile(np.arange(len(KEYPOINTS)), (len(view), 1))
    for limbs in SWAPPABLE:
        kept, swapped = (
            np.linalg.norm(np.cross(view.rays[:, ids], offsets[:, limbs]), axis=2).sum(1)
            for ids in (limbs, OTHER_SIDE[limbs])
        )
        order[np.ix_(swapped < SWAP_GAIN * kept, limbs)] = OTHER_SIDE[limbs]
    frames = np.arange(len(view))[:, None]
    hidden = view.ranges[frames, order] < np.linalg.norm(offsets, axis=2) - HIDDEN_BEHIND
    return view.rays[frames, order], view.confidence[frames, order] ** SHARPNESS * np.where(hidden, HIDDEN_WEIGHT, 1)


def keypoint_misses(figure: Figure, posed: Posed, view: View) -> np.ndarray:
    """(T,) the mean distance of the body's keypoints from a view's rays, by confidence; NaN where it saw nobody."""
    offsets = posed.place(figure.keypoints) - view.origins[:, None]
    rays, confidence = matched_keypoints(view, offsets)
    total = np.where(confidence.any(1), confidence.sum(1), np.nan)
    return (confidence * np.linalg.norm(np.cross(rays, offsets), axis=2)).sum(1) / total


def _add_keypoints(
    equations: Equations, figure: Figure, posed: Posed, axes: np.ndarray, offsets: np.ndarray, weights: np.ndarray
) -> None:
    """One residual for each keypoint's offset (T, 25, 3) along each of its axes (T, 25, n, 3)."""
    frames, count = len(posed), axes.shape[2]
    ids = np.broadcast_to(np.repeat(np.arange(len(KEYPOINTS)), count), (frames, count * len(KEYPOINTS)))
    residuals = (axes @ offsets[..., None]).reshape(frames, -1)
    weights = np.repeat(weights, count, 1)
    equations.add_distances(posed, figure.keypoints, ids, axes.reshape(frames, -1, 3), residuals, weights)


@dataclass(frozen=True, eq=False)
class Matches:
    """Vertices of the clothed body, each of which should lie on a plane that a view measured."""

    ids: np.ndarray
    """(T, N)"""
    normals: np.ndarray
    """(T, N, 3)"""
    levels: np.ndarray
    """(T, N) a plane is the points x with x . normal = level."""
    weights: np.ndarray
    """(T, N)"""

    def add(self, equations: Equations, figure: Figure, posed: Posed, tolerance: float) -> None:
        """Residuals well past `tolerance` count as outliers."""
        tolerances = tolerance * np.r_[np.ones(self.ids.shape[1] - STRAYS), np.full(STRAYS, STRAY_TOLERANCE)]
        for part in chunks(len(posed)):
            residuals = (posed[part].pick(figure.clothes, self.ids[part]) * self.normals[part]).sum(2)
            residuals -= self.levels[part]
            weights = self.weights[part] * cauchy(residuals, tolerances)
            equations[part].add_distances(
                posed[part], figure.clothes, self.ids[part], self.normals[part], residuals, weights
            )


def match_surface(figure: Figure, posed: Posed, view: View, depth_error: float) -> Matches:
    """Pair a view's LiDAR points with the body's near side, and its outline with the body's silhouette."""
    rest = spread(figure.clothes.weights, figure.clothes.shaped(posed.shared), 1).astype(np.float32)
    rest_normals = spread(figure.clothes.weights, figure.normals, 0).astype(np.float32)
    shape = len(view), view.cloud.shape[1] + view.outline.shape[1] + STRAYS
    matches = Matches(np.zeros(shape, int), np.zeros((*shape, 3)), np.zeros(shape), np.zeros(shape))
    for part in chunks(len(view)):
        origins = view.origins[part, None].astype(np.float32)
        offsets = posed[part].skin(rest) - origins
        normals = posed[part].skin(rest_normals)
        normals /= np.sqrt(np.einsum("tvi,tvi->tv", normals, normals))[..., None]
        facing = -np.einsum("tvi,tvi->tv", offsets, normals) / np.sqrt(np.einsum("tvi,tvi->tv", offsets, offsets))
        for k, t in enumerate(range(part.start, part.stop)):
            body = offsets[k], normals[k], facing[k]
            cloud = _match_cloud(*body, view.cloud[t] - origins[k], depth_error)
            outline = _match_outline(*body, view.outline[t], view.outward[t], view.beyond[t])
            strays = _match_strays(offsets[k], view.outline[t], view.outward[t], view.beyond[t])
            for array, *values in zip(vars(matches).values(), cloud, outline, strays, strict=True):
                array[t] = np.concatenate(values)
        for array in vars(matches).values():
            np.nan_to_num(array[part], copy=False)
        matches.levels[part] += (matches.normals[part] * origins).sum(2)
    return matches


def _match_cloud(
    offsets: np.ndarray, normals: np.ndarray, facing: np.ndarray, cloud: np.ndarray, error: float
) -> tuple[np.ndarray, ...]:
    near_side = np.flatnonzero(facing > 0.1)
    ids, apart = _nearest(cloud, offsets[near_side])
    ids = near_side[ids]
    return ids, normals[ids], (cloud * normals[ids]).sum(1), cauchy(apart, 0.05) / error**2


def _match_outline(
    offsets: np.ndarray,
    normals: np.ndarray,
    facing: np.ndarray,
    outline: np.ndarray,
    outward: np.ndarray,
    beyond: np.ndarray,
) -> tuple[np.ndarray, ...]:
    rim = np.flatnonzero(np.abs(facing) < GRAZING)
    ranges = np.linalg.norm(offsets[rim], axis=1)
    scale = ranges.mean()
    ids, apart = _nearest(
        np.hstack([scale * outline, NORMAL_METRES * outward]),
        np.hstack([scale / ranges[:, None] * offsets[rim], NORMAL_METRES * normals[rim]]),
    )
    weights = cauchy(apart, 0.05) * ~(beyond < ranges[ids] - 0.08) / OUTLINE_ERROR**2
    return rim[ids], outward, np.zeros(len(ids)), weights


def _match_strays(
    offsets: np.ndarray, outline: np.ndarray, outward: np.ndarray, beyond: np.ndarray
) -> tuple[np.ndarray, ...]:
    """Vertices outside the silhouette, where the phone sees past them. This is what places a hidden limb."""
    ids = np.arange(0, len(offsets), 8)
    ranges = np.linalg.norm(offsets[ids], axis=1)
    edge, apart = _nearest(offsets[ids] / ranges[:, None], np.nan_to_num(outline))
    outside = (offsets[ids] * outward[edge]).sum(1)
    stray = (outside > np.maximum(STRAY_MARGIN, 0.7 * apart * ranges)) & (beyond[edge] > ranges + HIDDEN_BEHIND)
    worst = np.argsort(-np.where(stray, outside, 0))[:STRAYS]
    return ids[worst], outward[edge[worst]], np.full(STRAYS, STRAY_MARGIN), stray[worst] / STRAY_ERROR**2


def _nearest(queries: np.ndarray, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each query's nearest point and its distance. At a few hundred of each, one matrix product beats a tree."""
    centred = (points - points[0]).astype(np.float32)
    lifted = np.ones((len(queries), queries.shape[1] + 1), np.float32)
    lifted[:, :-1] = queries - points[0]
    ids = (lifted @ np.vstack([centred.T, np.einsum("ni,ni->n", centred, centred) / -2])).argmax(1)
    return ids, np.linalg.norm(queries - points[ids], axis=1)
