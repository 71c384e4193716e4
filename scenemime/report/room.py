"""A room as it is shown: its mesh, finest where people go, and its collision shapes."""

import colorsys
from dataclasses import dataclass

import numpy as np
from scipy.spatial import ConvexHull, KDTree

from scenemime.report.simplify import joined, simplify
from scenemime.scene.collision import read_collision
from scenemime.scene.mesh import Mesh
from scenemime.scene.surface import FLOOR_NOISE, cell_ids, normals_and_areas
from scenemime.storage import load_arrays
from scenemime.workspace import ScenePaths

MAX_VERTICES = 180_000
MAX_SHAPES = 4000
"""Of more collision shapes, those nearest to the people are shown."""
_COARSER_AT = (1.2, 4.0, 8.0)
"""The mesh's cells double in size at each of these distances from where people go, in metres."""


@dataclass(frozen=True, eq=False)
class Room:
    """What surrounds the performances."""

    mesh: Mesh
    shapes: Mesh
    """The convex collision shapes, each in a colour of its own."""
    scan: np.ndarray
    """(n, 3) where the scanning phone went; empty for an imported mesh."""


def load_room(scene: ScenePaths, visited: np.ndarray) -> Room | None:
    """The room, or None for a bare floor. `visited` (n, 3) is where the figures' roots go; it may be empty."""
    if not scene.mesh.exists():
        return None
    mesh, hulls = Mesh.load(scene.mesh), read_collision(scene.collision) if scene.collision.exists() else []
    levels = np.digitize(_distances(mesh.vertices, visited), _COARSER_AT)
    coarseness = 2 ** np.maximum(levels, mesh.vertices[:, 2] < FLOOR_NOISE)  # the floor has no thin parts to lose
    nearest = np.argsort(_distances(np.reshape([hull.mean(0) for hull in hulls], (-1, 3)), visited))[:MAX_SHAPES]
    scan = load_arrays(scene.cameras, "cam_to_world")["cam_to_world"] if scene.cameras.exists() else np.empty((0, 4, 4))
    return Room(
        simplify(mesh, MAX_VERTICES, coarseness),
        joined([_solid(hulls[index], index) for index in nearest]),
        scan[:, :3, 3],
    )


def is_photographic(mesh: Mesh) -> bool:
    """Whether a mesh has a scan's many colours, which hold the room's light already and need little shading."""
    return len(np.unique(mesh.colours[:: len(mesh.colours) // 2000 + 1], axis=0)) > 200


def _distances(points: np.ndarray, visited: np.ndarray) -> np.ndarray:
    """Roughly: one search serves all points of a half-metre cell."""
    if not (len(visited) and len(points)):
        return np.zeros(len(points))
    cells = cell_ids(np.floor(points * 2))
    samples = np.empty((cells.max() + 1, 3))
    samples[cells] = points
    return KDTree(visited).query(samples)[0][cells]


def _solid(corners: np.ndarray, number: int) -> Mesh:
    hull = ConvexHull(corners, qhull_options="QJ")  # joggled, so that a flat patch has a hull too
    inward = (normals_and_areas(corners[hull.simplices])[0] * hull.equations[:, :3]).sum(1, keepdims=True) < 0
    colour = 255 * np.array(colorsys.hsv_to_rgb(number * 0.618 % 1, 0.3, 0.9))
    faces = np.where(inward, hull.simplices[:, ::-1], hull.simplices)
    return Mesh(corners, faces, np.full(corners.shape, colour, np.uint8))
