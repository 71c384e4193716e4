"""Pictures of a room and of figures in it, ray cast on the CPU so that they need no display."""

from dataclasses import dataclass

import numpy as np

from scenemime.rotations import Z, basis, unit
from scenemime.scene.mesh import Mesh
from scenemime.scene.native import open3d
from scenemime.scene.surface import normals_and_areas

_FIELD_OF_VIEW = np.radians(32)
_BACKGROUND, _FLOOR = 236, (208, 220)
_SHADOW_SLANT, _SHADOW_HEIGHT, _SHADOW_LIGHT = np.array([0.25, 0.15, 1.0]), 0.02, 0.72


@dataclass(frozen=True, eq=False)
class Picture:
    """What a camera sees."""

    rgb: np.ndarray
    """(H, W, 3) float, from 0 to 255."""
    depth: np.ndarray
    """(H, W)"""


class Camera:
    """A projection (3, 4), as `Footage` has them, and the width and height of its pictures."""

    def __init__(self, projection: np.ndarray, size: tuple[int, int]) -> None:
        self.projection, self.size = projection, size
        inverse = np.linalg.inv(projection[:, :3])
        self.eye = -inverse @ projection[:, 3]
        x, y = np.meshgrid(*((2 * np.arange(count) + 1) / count - 1 for count in size))
        self._directions = np.dstack([x, -y, np.ones_like(x)]) @ inverse.T

    @classmethod
    def framing(cls, points: np.ndarray, azimuth: float, elevation: float, size: tuple[int, int]) -> "Camera":
        """The nearest camera on the given side that sees all points (n, 3)."""
        axes = basis(-np.array([np.cos(azimuth), np.sin(azimuth), np.tan(elevation)]), Z)[:, ::-1]
        tangents, local = np.tan(_FIELD_OF_VIEW / 2) * np.divide(size, min(size)), points @ axes
        spread = np.outer(local[:, 2], tangents)
        high, low = (local[:, :2] - spread).max(0), (local[:, :2] + spread).min(0)
        eye = np.r_[(high + low) / 2, ((low - high) / (2 * tangents)).min()]
        return cls(np.c_[axes.T, -eye] / np.r_[tangents, 1][:, None], size)

    def pixels(self, points: np.ndarray) -> np.ndarray:
        """(n, 2) where points (n, 3) appear; those behind the camera land far outside."""
        seen = points @ self.projection[:, :3].T + self.projection[:, 3]
        return (seen[:, :2] / np.maximum(seen[:, 2:], 1e-3) * [1, -1] + 1) / 2 * self.size - 0.5

    def floor(self) -> Picture:
        """A chequered floor that fades into the distance, and hides nothing."""
        ground = self.eye[:2] - self._directions[..., :2] * self.eye[2] / np.minimum(self._directions[..., 2:], -1e-6)
        squares = np.take(_FLOOR, np.floor(ground).sum(-1).astype(int) % 2)
        fade = np.clip(np.linalg.norm(ground - self.eye[:2], axis=-1) / (8 * self.eye[2]) - 0.4, 0, 1)
        return Picture(np.dstack([squares + fade * (_BACKGROUND - squares)] * 3), np.full(squares.shape, np.inf))

    def draw(self, mesh: Mesh, behind: Picture, relief: float = 1.0, opacity: float = 1.0) -> Picture:
        """A mesh over another picture. `relief` says how much to shade it."""
        seen, depth, faces, weights = self._cast(mesh.vertices, mesh.faces, behind)
        facets = normals_and_areas(mesh.vertices[mesh.faces])[0]
        rounded = np.stack([np.bincount(mesh.faces.ravel(), np.repeat(k, 3), len(mesh.vertices)) for k in facets.T], 1)
        normals = unit(np.einsum("nk,nkc->nc", weights, unit(rounded)[mesh.faces[faces]]))
        normals = np.where((normals * facets[faces]).sum(1, keepdims=True) > 0.8, normals, facets[faces])
        lamp = unit(_SHADOW_SLANT - unit(self._directions[seen]))
        light = 0.46 + 0.1 * normals[:, 2] + 0.55 * (normals * lamp).sum(1).clip(0)
        colours = (
            np.einsum("nk,nkc->nc", weights, mesh.colours[mesh.faces[faces]]) * (1 + relief * (light - 1))[:, None]
        )
        picture = Picture(behind.rgb.copy(), behind.depth.copy())
        picture.rgb[seen] += opacity * (colours.clip(0, 255) - behind.rgb[seen])
        picture.depth[seen] = depth
        return picture

    def shadow(self, mesh: Mesh, behind: Picture) -> Picture:
        """A picture with a mesh's shadow on its floor."""
        flat = mesh.vertices - (mesh.vertices[:, 2:] - _SHADOW_HEIGHT) * _SHADOW_SLANT
        rgb = behind.rgb.copy()
        rgb[self._cast(flat, mesh.faces, behind)[0]] *= _SHADOW_LIGHT
        return Picture(rgb, behind.depth)

    def _cast(
        self, vertices: np.ndarray, faces: np.ndarray, behind: Picture
    ) -> tuple[tuple[np.ndarray, np.ndarray], np.ndarray, np.ndarray, np.ndarray]:
        """The rows and columns that show a surface, and for each its depth, face and weights of the corners."""
        pixels = self.pixels(vertices)
        low, high = np.clip([pixels.min(0), pixels.max(0) + 1], 0, np.subtract(self.size, 1)).astype(int)
        window = np.s_[low[1] : high[1] + 1, low[0] : high[0] + 1]
        scene = open3d().t.geometry.RaycastingScene()
        scene.add_triangles(vertices.astype(np.float32), faces.astype(np.uint32))
        rays = np.dstack(np.broadcast_arrays(self.eye, self._directions[window])).astype(np.float32)
        hits = {name: tensor.numpy() for name, tensor in scene.cast_rays(rays).items()}
        hit = hits["t_hit"] < behind.depth[window]
        (rows, columns), uv = np.nonzero(hit), hits["primitive_uvs"][hit]
        return (
            (rows + low[1], columns + low[0]),
            hits["t_hit"][hit],
            hits["primitive_ids"][hit],
            np.c_[1 - uv.sum(1), uv],
        )
