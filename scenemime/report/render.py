"""Pictures of a room and of figures in it, ray cast on the CPU so that they need no display."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from scenemime.rotations import Z, basis, unit
from scenemime.scene.mesh import Mesh
from scenemime.scene.native import open3d
from scenemime.scene.surface import normals_and_areas

_FIELD_OF_VIEW = np.radians(32)
_BACKGROUND, _FLOOR = 236, (208, 220)
_TO_LAMP, _SHADOW_LIGHT = np.array([0.25, 0.15, 1.0]), 0.72


@dataclass(frozen=True, eq=False)
class Picture:
    """What a camera sees."""

    rgb: np.ndarray
    """(H, W, 3) uint8."""
    depth: np.ndarray
    """(H, W)"""

    @classmethod
    def flat(cls, rgb: np.ndarray) -> "Picture":
        """A picture that lies behind everything."""
        return cls(rgb, np.full(rgb.shape[:2], np.inf, np.float32))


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
        ground = self.eye[:2] + self._directions[..., :2] * self._floor_depth[..., None]
        squares = np.take(_FLOOR, np.floor(ground).sum(-1).astype(int) % 2)
        fade = np.clip(np.linalg.norm(ground - self.eye[:2], axis=-1) / (8 * self.eye[2]) - 0.4, 0, 1)
        return Picture.flat(np.dstack([squares + fade * (_BACKGROUND - squares)] * 3).astype(np.uint8))

    def draw(self, mesh: Mesh, behind: Picture, relief: float = 1, opacity: float = 1, shadow: bool = False) -> Picture:
        """A mesh over another picture. `relief` says how much to shade it."""
        scene = open3d().t.geometry.RaycastingScene()
        scene.add_triangles(mesh.vertices.astype(np.float32), mesh.faces.astype(np.uint32))
        picture = Picture(behind.rgb.copy(), behind.depth.copy())
        window = self._window(mesh.vertices)
        if shadow:
            shaded = self._window(np.vstack([mesh.vertices, mesh.vertices - mesh.vertices[:, 2:] * _TO_LAMP]))
            depth = np.minimum(behind.depth[shaded], self._floor_depth[shaded])[..., None]
            dark = scene.test_occlusions(_rays(self.eye + depth * self._directions[shaded], _TO_LAMP)).numpy()
            picture.rgb[shaded][dark] = behind.rgb[shaded][dark] * _SHADOW_LIGHT
        hits = {
            name: found.numpy() for name, found in scene.cast_rays(_rays(self.eye, self._directions[window])).items()
        }
        seen = hits["t_hit"] < behind.depth[window]
        colours = _shade(
            mesh, hits["primitive_ids"][seen], hits["primitive_uvs"][seen], self._directions[window][seen], relief
        )
        picture.rgb[window][seen] = opacity * colours + (1 - opacity) * behind.rgb[window][seen]
        picture.depth[window][seen] = hits["t_hit"][seen]
        return picture

    @cached_property
    def _floor_depth(self) -> np.ndarray:
        return -self.eye[2] / np.minimum(self._directions[..., 2], -1e-6)

    def _window(self, points: np.ndarray) -> tuple[slice, slice]:
        """The rows and columns within which points appear."""
        pixels = self.pixels(points)
        low, high = np.clip([pixels.min(0), pixels.max(0) + 1], 0, np.subtract(self.size, 1)).astype(int)
        return slice(low[1], high[1] + 1), slice(low[0], high[0] + 1)


def _rays(origins: np.ndarray, directions: np.ndarray) -> np.ndarray:
    return np.concatenate(np.broadcast_arrays(origins, directions), -1, dtype=np.float32)


def _shade(mesh: Mesh, faces: np.ndarray, uv: np.ndarray, directions: np.ndarray, relief: float) -> np.ndarray:
    """The colours (n, 3) where rays meet faces, lit as in the viewer: smooth where round, and flat at creases."""
    corners, weights = mesh.faces[faces], np.c_[1 - uv.sum(1), uv]
    facets, areas = normals_and_areas(mesh.vertices[mesh.faces])
    shares = np.repeat(np.c_[facets * areas[:, None], areas], 3, 0)
    sums = np.stack([np.bincount(mesh.faces.ravel(), column, len(mesh.vertices)) for column in shares.T], 1)
    rounded = np.einsum("nk,nkc->nc", weights, (sums[:, :3] / (sums[:, 3:] + 1e-20))[corners])
    normals = np.where((rounded * facets[faces]).sum(1, keepdims=True) > 0.82, unit(rounded), facets[faces])
    light = 0.46 + 0.1 * normals[:, 2] + 0.55 * (normals * unit(_TO_LAMP - unit(directions))).sum(1).clip(0)
    colours = 255 * (np.einsum("nk,nkc->nc", weights, mesh.colours[corners]).clip(0) / 255) ** 0.85
    return (colours * (1 + relief * (light - 1))[:, None]).clip(0, 255)
