"""Where a body can walk, from the height map: its distance from obstacles, and the way round them."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.ndimage import distance_transform_edt, map_coordinates, maximum_filter
from scipy.sparse import coo_array
from scipy.sparse.csgraph import dijkstra

from scenemime.scene.heightmap import HeightMap
from scenemime.skills.plane import flat, xy

WALKABLE = 0.07
"""A surface up to this high is stepped on like the floor."""
BARE = HeightMap(np.zeros((2, 2), np.float32), np.zeros(2), 1.0)
NARROWEST = 0.2
"""The pelvis never comes nearer to an obstacle than this on its way."""
_CELL, _COARSER = 0.04, 2
_MARGIN, _DETOUR = 1.6, 6.0
"""The map reaches this far past the places that matter, and in a room at most this far."""


class Relief(NamedTuple):
    """A height map, and the same with everything a cell wider."""

    exact: HeightMap
    wide: HeightMap


class Terrain:
    """The floor around some places."""

    def __init__(self, ground: HeightMap, places: np.ndarray) -> None:
        low, high = xy(places).min(0), xy(places).max(0)
        room = ground.origin - 0.8, ground.origin + ground.cell * np.array(ground.heights.shape) + 0.8
        low, high = room[0].clip(low - _DETOUR, low - _MARGIN), room[1].clip(high + _MARGIN, high + _DETOUR)
        self._low = ground.origin + np.floor((low - ground.origin) / _CELL) * _CELL + _CELL / 2
        axes = [np.arange(start, stop, _CELL) for start, stop in zip(self._low, high, strict=True)]
        heights = np.pad(ground.at(np.stack(np.meshgrid(*axes, indexing="ij"), -1)), 2)
        self.relief = Relief(ground, HeightMap(maximum_filter(heights, 3), self._low - 2.5 * _CELL, _CELL))
        self._blocked = heights[2:-2, 2:-2] > WALKABLE

    @cached_property
    def _clearance(self) -> np.ndarray:
        if not self._blocked.any():
            return np.full(self._blocked.shape, _DETOUR)
        return (distance_transform_edt(~self._blocked) - 0.5) * _CELL

    def clearance(self, places: np.ndarray) -> np.ndarray:
        """The distance to the nearest obstacle."""
        return self._clearance[self._cells(places, 1)]

    def ways_to(self, goals: np.ndarray) -> "Ways":
        """The shortest ways to any of `goals`. They keep wide of obstacles where there is room."""
        clearance = self._clearance[::_COARSER, ::_COARSER]
        free, ids = clearance > NARROWEST, np.arange(clearance.size).reshape(clearance.shape)
        toll, edges = _CELL * _COARSER * np.interp(clearance, [NARROWEST, 0.5], [2.5, 1]), []
        for x, y in ((1, 0), (0, 1), (1, 1), (1, -1), (2, 1), (2, -1), (1, 2), (1, -2)):
            here, there = np.s_[: -x or None, max(-y, 0) : -max(y, 0) or None], np.s_[x:, max(y, 0) : min(y, 0) or None]
            both = free[here] & free[there]
            edges.append((np.hypot(x, y) * toll[here][both], ids[here][both], ids[there][both]))
        lengths, starts, ends = map(np.concatenate, zip(*edges, strict=True))
        gap, nearest = distance_transform_edt(~free, _CELL * _COARSER, return_indices=True)
        exits = ids[tuple(nearest)]
        graph = coo_array((lengths, (starts, ends)), (ids.size, ids.size)).tocsr()
        sources = np.unique(exits[self._cells(goals, _COARSER)])
        distances, onward, _ = dijkstra(graph, False, sources, return_predecessors=True, min_only=True)
        return Ways(self, np.minimum(distances[exits] + 2 * gap, Ways.NONE), exits, onward)

    def grid(self, places: np.ndarray, coarser: int) -> np.ndarray:
        """(2, ...) places in cells."""
        return np.moveaxis((xy(places) - self._low) / (_CELL * coarser), -1, 0)

    def places(self, cells: np.ndarray) -> np.ndarray:
        """The middles of the coarse cells (n, 2)."""
        return flat(self._low + cells * _CELL * _COARSER)

    def _cells(self, places: np.ndarray, coarser: int) -> tuple[np.ndarray, ...]:
        axes = zip(self.grid(places, coarser), self._blocked.shape, strict=True)
        return tuple(np.rint(axis).clip(0, (size - 1) // coarser).astype(int) for axis, size in axes)


class Ways:
    """From everywhere to a goal."""

    NONE = 1000.0

    def __init__(self, terrain: Terrain, lengths: np.ndarray, exits: np.ndarray, onward: np.ndarray) -> None:
        self._terrain, self._lengths, self._exits, self._onward = terrain, lengths, exits, onward

    def length(self, places: np.ndarray) -> np.ndarray:
        """In metres, more where the way is narrow, and `NONE` where there is none."""
        return map_coordinates(self._lengths, self._terrain.grid(places, _COARSER), order=1, mode="nearest")

    def route(self, start: complex) -> np.ndarray:
        """The places on the way."""
        cells = [self._exits[tuple(np.rint(self._terrain.grid(np.array(start), _COARSER)).astype(int))]]
        while self._onward[cells[-1]] >= 0:
            cells.append(self._onward[cells[-1]])
        return self._terrain.places(np.transpose(np.unravel_index(cells, self._exits.shape)))
