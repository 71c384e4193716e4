"""Where characters and their rooms stand in Isaac Gym's one space.

A triangle mesh stops every actor, so each character gets a copy of its room in a cell of its own, at x > 0. A character
that is not near its furniture could stray into a neighbour's, and is kept on the open floor at x < 0.
"""

from collections.abc import Sequence

import numpy as np
from scipy.spatial import ConvexHull

from scenemime.sim.simulator import World

_REACH = 2.0
"""A character touches nothing that is further than this from its root, in metres."""


class Layout:
    """The cells of characters in these worlds, one each."""

    def __init__(self, worlds: Sequence[World]) -> None:
        bounds = {world: _bounds(world) for world in set(worlds)}
        low, high = np.array([bounds[world] for world in worlds]).transpose(1, 0, 2)
        self._centres, self._near = (low + high) / 2, (high - low) / 2 + _REACH
        self._near[[not world.hulls for world in worlds]] = 0
        self._pitch = 2 * max(self._near.max(), 2 * _REACH)
        side = int(np.ceil(np.sqrt(2 * len(worlds))))
        cells = np.column_stack(np.divmod(np.arange(len(worlds)), side)) + np.array([0.5, (1 - side) / 2])
        self.rooms = self._pitch * cells - self._centres
        """(N, 2) how far each character's room is moved."""
        self.floors = self._pitch * cells * [-1, 1]
        """(N, 2) the middle of each one's open floor."""

    def shifts(self, places: np.ndarray) -> np.ndarray:
        """(N, 2) from each world's frame to Isaac Gym's, for roots at `places` (N, 2)."""
        near = (np.abs(places - self._centres) < self._near).all(1, keepdims=True)
        return np.where(near, self.rooms, self.floors - self._pitch * np.round(places / self._pitch))


def room_mesh(world: World) -> tuple[np.ndarray, np.ndarray]:
    """The vertices (V, 3) and triangles (F, 3) of a world's shapes. PhysX collides only with a triangle's front."""
    starts, triangles = np.cumsum([0, *map(len, world.hulls)]), []
    for start, corners in zip(starts, world.hulls, strict=False):
        hull = ConvexHull(corners)
        a, b, c = corners[hull.simplices].transpose(1, 0, 2)
        outward = (np.cross(b - a, c - a) * hull.equations[:, :3]).sum(1, keepdims=True) > 0
        triangles.append(start + np.where(outward, hull.simplices, hull.simplices[:, ::-1]))
    return np.concatenate(world.hulls, dtype=np.float32), np.concatenate(triangles).astype(np.uint32)


def _bounds(world: World) -> np.ndarray:
    corners = np.concatenate(world.hulls or [np.zeros((1, 3))])[:, :2]
    return np.array([corners.min(0), corners.max(0)])
