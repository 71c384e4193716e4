"""Triangle soups (F, 3, 3), in metres: what the floor finder, the height map and the collision shapes share."""

import numpy as np

FLOOR_NOISE = 0.03
"""Metres. Whatever lies lower is taken for the floor itself."""
MAX_PIECES = 2_000_000
"""About how many triangles `subdivide` makes at the most; a larger surface is cut more coarsely."""


def normals_and_areas(triangles: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Unit normals (F, 3), zero for a triangle without area, and areas (F,)."""
    cross = np.cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0])
    length = np.linalg.norm(cross, axis=1)
    return cross / np.maximum(length, 1e-20)[:, None], length / 2


def longest_edge(triangles: np.ndarray) -> float:
    """In metres."""
    return float(np.sqrt(np.square(np.roll(triangles, -1, axis=1) - triangles).sum(axis=2).max()))


def subdivide(triangles: np.ndarray, edge: float) -> np.ndarray:
    """The same surface, with long edges halved until none is longer than `edge`."""
    edge = max(edge, float(np.sqrt(10 * normals_and_areas(triangles)[1].sum() / MAX_PIECES)))
    done, count = [], 0
    while len(triangles) and count + len(triangles) < 2 * MAX_PIECES:
        lengths = np.square(np.roll(triangles, -1, axis=1) - triangles).sum(axis=2)
        long = lengths.max(axis=1) > edge**2
        done.append(triangles[~long])
        count += len(done[-1])
        order = (lengths[long].argmax(axis=1)[:, None] + np.arange(3)) % 3
        a, b, c = np.take_along_axis(triangles[long], order[..., None], axis=1).transpose(1, 0, 2)
        triangles = np.concatenate([np.stack([a, (a + b) / 2, c], axis=1), np.stack([(a + b) / 2, b, c], axis=1)])
    return np.concatenate([*done, triangles])


def above_floor(vertices: np.ndarray, faces: np.ndarray, edge: float) -> np.ndarray:
    """The parts of a mesh that rise out of the floor's noise, as triangles no longer than `edge`."""
    triangles = np.asarray(vertices, float)[np.asarray(faces, int).reshape(-1, 3)]
    triangles = subdivide(triangles[triangles[..., 2].max(axis=1) > FLOOR_NOISE], edge)
    return triangles[triangles[..., 2].mean(axis=1) > FLOOR_NOISE]


def cell_ids(cells: np.ndarray) -> np.ndarray:
    """A number from 0 for each distinct row of whole numbers (N, D)."""
    cells = cells.astype(np.int64) - cells.min(axis=0).astype(np.int64)
    return np.unique(np.ravel_multi_index(tuple(cells.T), cells.max(axis=0) + 1), return_inverse=True)[1]


def fit_plane(points: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The centre (3,) of points (N, 3) and their principal axes as rows (3, 3), the plane's normal first."""
    centre = np.average(points, axis=0, weights=weights)
    offsets = points - centre
    return centre, np.linalg.eigh((offsets * weights[:, None]).T @ offsets)[1].T
