"""Boxes, and small helpers on arrays. The room frame is Z up, in metres, with the floor at z = 0."""

from dataclasses import dataclass

import numpy as np
import scipy.sparse as sp
from numpy.random import Generator
from scipy.ndimage import label

from scenemime.rotations import Z, about, unit


def nearest_rotation(matrices: np.ndarray) -> np.ndarray:
    """The rotations nearest to matrices (..., 3, 3)."""
    left, _, right = np.linalg.svd(matrices)
    return left @ right


def ramp(x: np.ndarray, lo: float, hi: float) -> np.ndarray:
    """A smooth step from 0 at `lo` to 1 at `hi`."""
    u = np.clip((x - lo) / (hi - lo), 0, 1)
    return u * u * (3 - 2 * u)


def wobble(rng: Generator, t: np.ndarray, f_lo: float, f_hi: float, dims: int) -> np.ndarray:
    """Band-limited noise of unit variance at times t: (len(t), dims)."""
    f, phase = rng.uniform(f_lo, f_hi, (8, dims)), rng.uniform(0, 2 * np.pi, (8, dims))
    return np.sin(2 * np.pi * f * t[:, None, None] + phase).sum(1) / 2


def runs(mask: np.ndarray) -> list[np.ndarray]:
    """The indices of each run of true values."""
    ids, n = label(mask)
    return [np.flatnonzero(ids == k + 1) for k in range(n)]


def vertex_normals(v: np.ndarray, faces: np.ndarray, incidence: sp.csr_matrix) -> np.ndarray:
    """(V, 3) from the result of `face_incidence`."""
    return unit(incidence @ np.cross(v[faces[:, 1]] - v[faces[:, 0]], v[faces[:, 2]] - v[faces[:, 0]]))


def face_incidence(faces: np.ndarray, n: int) -> sp.csr_matrix:
    """(n, F) which faces each of n vertices belongs to."""
    return sp.csr_matrix((np.ones(faces.size, "f4"), (faces.ravel(), np.arange(faces.size) // 3)), (n, len(faces)))


@dataclass
class Box:
    """An upright box, turned by `yaw` about the z axis."""

    centre: np.ndarray
    size: np.ndarray
    yaw: float = 0.0
    material: str = "wood"
    tint: tuple[float, ...] = (1, 1, 1)

    def local(self, points: np.ndarray) -> np.ndarray:
        """Points (..., 3) in the box's own frame."""
        return (points - self.centre) @ about(Z, self.yaw)

    def distance(self, points: np.ndarray, dims: int = 3) -> np.ndarray:
        """Signed distance, negative inside; dims=2 measures to the footprint."""
        q = (np.abs(self.local(points)) - np.asarray(self.size) / 2)[..., :dims]
        return np.linalg.norm(np.maximum(q, 0), axis=-1) + np.minimum(q.max(-1), 0)

    def moved(self, yaw: float, shift: np.ndarray | float) -> "Box":
        """Turned about the z axis, then shifted."""
        return Box(about(Z, yaw) @ self.centre + shift, self.size, self.yaw + yaw, self.material, self.tint)
