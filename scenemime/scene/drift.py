"""Closes a scan's drift: moves each keyframe a little, so that all depth maps lie on the same surfaces.

It is one Gauss-Newton problem over every keyframe's pose and the depth's scale. The data are point-to-plane distances
between overlapping keyframes. The prior is the app's odometry, whose error grows like a random walk.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import LinearOperator, cg, splu
from scipy.spatial.transform import Rotation

from scenemime.recordings.cameras import rigid, transform_points
from scenemime.scene.keyframes import view_steps
from scenemime.scene.overlap import Surfels, into_cameras, look_up

SAMPLES = 300
INDEPENDENT_SAMPLES = 60
"""LiDAR's errors are smooth, so a depth map tells only as much as this many independent points would."""
GATES = (0.12, 0.06, 0.03, 0.02, 0.02)
"""Per iteration, the distance in metres at which a pair of points stops counting as the same surface."""
WALK = np.array([0.0005, 0.0005, 0.001, 0.003, 0.003, 0.003])
"""The odometry's error over one metre: radians about x, y and z, then metres along them."""
OWN_TRACKING_TRUST = 0.25
"""Poses that were tracked afterwards are taken to drift four times as fast."""
TILT = 0.005
"""How well a frame knows gravity, in radians."""
SCALE = 0.02
"""How well depth and odometry agree in scale. Real scans differ by up to 3%."""
LIDAR_SCALE = 0.002
"""The usual error in the scale of a time of flight. A much larger difference in scale is the odometry's."""


@dataclass(frozen=True)
class Alignment:
    """Corrected poses (K, 4, 4), and the factor by which the depth is to be multiplied."""

    cam_to_world: np.ndarray
    depth_scale: float
    odometry_scale: float = 1.0
    """The factor by which the camera's path was stretched."""


def close_drift(
    surfels: Surfels, odometry: np.ndarray, partners: list[np.ndarray], from_depth: bool = False
) -> Alignment:
    """Correct the poses `odometry` (K, 4, 4). The first keeps its place and heading.

    Odometry that was tracked `from_depth` is trusted less than ARKit's, and has no say in the scale.
    """
    prior = _prior(odometry, OWN_TRACKING_TRUST if from_depth else 1)
    samples = [surfels.sample(frame, SAMPLES) for frame in range(len(odometry))]
    state, aligned = np.zeros(6 * len(odometry) + 1), Alignment(odometry, 1.0)
    for gate in GATES:
        hessian, gradient = _normal_equations(surfels, samples, aligned, partners, gate)
        state += _solve((hessian + prior).tocsr(), -gradient - prior @ state)
        change = state[:-1].reshape(-1, 6)
        turned = Rotation.from_rotvec(change[:, :3]).as_matrix() @ odometry[:, :3, :3]
        aligned = Alignment(rigid(turned, odometry[:, :3, 3] + change[:, 3:]), max(1 + state[-1], 0.1))
    depth_scale = 1 if from_depth else 1 + state[-1] * _depths_share(state[-1], odometry)
    places = aligned.cam_to_world[:, :3, 3]
    stretch = depth_scale / aligned.depth_scale
    places = places[0] + (places - places[0]) * stretch
    return Alignment(rigid(aligned.cam_to_world[:, :3, :3], places), depth_scale, stretch)


def _depths_share(difference: float, odometry: np.ndarray) -> float:
    """How much of a difference in scale is the depth's fault. Little, if it is large or the path is short."""
    moves = np.square(np.diff(odometry[:, :3, 3], axis=0)).sum(axis=1)
    evidence = LIDAR_SCALE**2 * np.sum(moves / _walk(odometry)[:, 3] ** 2)
    return float(evidence / (1 + evidence) / (1 + (difference / (4 * LIDAR_SCALE)) ** 4))


def _walk(odometry: np.ndarray) -> np.ndarray:
    """The odometry's error (K - 1, 6) over each step."""
    return np.sqrt(view_steps(odometry) + 0.01)[:, None] * WALK


def disagreement(surfels: Surfels, aligned: Alignment, partners: list[np.ndarray]) -> float:
    """The median distance in metres between the surfaces of overlapping keyframes; NaN if none overlap."""
    gaps = [np.empty(0)]
    for frame, others in enumerate(partners):
        pairs = _pair_up(surfels, surfels.sample(frame, SAMPLES), aligned, frame, others)
        gaps.append(np.abs(pairs.distance[pairs.seen]))
    return float(np.median(np.concatenate(gaps))) if sum(map(len, gaps)) else np.nan


@dataclass(frozen=True)
class _Pairs:
    """One keyframe's n points against the surfels that they fall on in P others."""

    distance: np.ndarray
    seen: np.ndarray
    alike: np.ndarray
    """(P, n) whether the two face the same way."""
    variance: np.ndarray
    jacobian: np.ndarray
    """(P, n, 13) of the distance by the keyframe's pose, the other's pose and the scale."""


def _pair_up(
    surfels: Surfels, sample: tuple[np.ndarray, np.ndarray], aligned: Alignment, frame: int, others: np.ndarray
) -> _Pairs:
    poses, scale = aligned.cam_to_world, aligned.depth_scale
    points = sample[0] * scale
    where, seen = look_up(surfels.points, surfels.intrinsics, others, into_cameras(poses, frame, others, points))
    to_world = poses[others, :3, :3].transpose(0, 2, 1)
    targets = surfels.points[where] * scale
    theirs, own = surfels.normals[where] @ to_world, sample[1] @ poses[frame, :3, :3].T
    normals = (theirs + own) / 2
    own_ray, their_ray = points @ poses[frame, :3, :3].T, targets @ to_world
    here = transform_points(poses[frame], points)
    lever = here - poses[others, None, :3, 3]
    # Taken from the baseline alone: with the measured rays, shrinking the depth would pay by shrinking its noise.
    stretch = np.einsum("pni,pni->pn", normals, own_ray - lever)[..., None]
    return _Pairs(
        distance=np.einsum("pni,pni->pn", normals, lever - their_ray),
        seen=seen & theirs.any(axis=2),
        alike=np.einsum("pni,ni->pn", theirs, own) > 0.85,
        variance=_noise(points[:, 2]) ** 2 + _noise(targets[..., 2]) ** 2,
        jacobian=np.concatenate([np.cross(own_ray, normals), normals, -np.cross(lever, normals), -normals, stretch], 2),
    )


def _noise(depth: np.ndarray) -> np.ndarray:
    """LiDAR's error in metres, which grows with range."""
    return 0.003 + 0.003 * depth


def _normal_equations(
    surfels: Surfels,
    samples: list[tuple[np.ndarray, np.ndarray]],
    aligned: Alignment,
    partners: list[np.ndarray],
    gate: float,
) -> tuple[sparse.coo_array, np.ndarray]:
    size = 6 * len(samples) + 1
    blocks, unknowns, gradient = [], [], np.zeros(size)
    for frame, others in enumerate(partners):
        pairs = _pair_up(surfels, samples[frame], aligned, frame, others)
        used = pairs.seen & pairs.alike
        weight = used / pairs.variance / (1 + (pairs.distance / gate) ** 2) ** 2
        weight *= INDEPENDENT_SAMPLES / max(used.sum(), 2 * SAMPLES)
        weighted = (pairs.jacobian * weight[..., None]).transpose(0, 2, 1)
        ends = np.column_stack([np.full(len(others), frame), others])
        columns = np.column_stack(
            [(6 * ends[..., None] + np.arange(6)).reshape(-1, 12), np.full(len(others), size - 1)]
        )
        np.add.at(gradient, columns, (weighted @ pairs.distance[..., None])[..., 0])
        blocks.append(weighted @ pairs.jacobian)
        unknowns.append(columns)
    index = np.concatenate(unknowns)
    where = (np.repeat(index, 13, axis=1).ravel(), np.tile(index, 13).ravel())
    return sparse.coo_array((np.concatenate(blocks).ravel(), where), shape=(size, size)), gradient


def _prior(odometry: np.ndarray, trust: float) -> sparse.csr_array:
    """The information that the odometry holds on the corrections and, last, on the scale."""
    count = len(odometry)
    walk = _walk(odometry) / trust
    change = sparse.diags_array(1 / walk.ravel()) @ (
        sparse.eye_array(6 * count - 6, 6 * count, k=6) - sparse.eye_array(6 * count - 6, 6 * count)
    )
    pinned = np.zeros((count, 6))
    pinned[:, :2] = (trust / TILT) ** 2
    pinned[0, 2:] = 1e8
    return sparse.block_diag([change.T @ change + sparse.diags_array(pinned.ravel()), [[SCALE**-2]]], format="csr")


def _solve(matrix: sparse.csr_array, target: np.ndarray) -> np.ndarray:
    """Conjugate gradients, since loop closures would fill a factorisation in; each frame's own block guides them."""
    entries = matrix.tocoo()
    own = entries.row // 6 == entries.col // 6
    blocks = splu(sparse.csc_array((entries.data[own], (entries.row[own], entries.col[own])), shape=matrix.shape))
    return cg(matrix, target, rtol=1e-6, maxiter=2000, M=LinearOperator(matrix.shape, blocks.solve))[0]
