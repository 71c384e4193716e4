"""A small room of boxes and a scan of it, rendered by ray casting, for the scene's benchmarks and tests."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import cv2
import numpy as np
import trimesh
from scipy.spatial.transform import Rotation

from scenemime.recordings.cameras import pinhole, resize_intrinsics, rigid, unproject
from scenemime.scene.native import open3d

SEAT, TABLE = 0.45, 0.74
"""The heights of their tops, in metres."""
SEAT_XY, TABLE_XY = (-0.7, 0.9), (0.7, 1.0)


def box(low: tuple[float, float, float], high: tuple[float, float, float]) -> trimesh.Trimesh:
    """A box between two corners."""
    return trimesh.creation.box(bounds=[low, high])


def table(xy: tuple[float, float], half: tuple[float, float], height: float) -> trimesh.Trimesh:
    """A top 5 cm thick on four legs."""
    (x, y), (a, b) = xy, half
    corners = [(x + i * (a - 0.05), y + j * (b - 0.05)) for i in (-1, 1) for j in (-1, 1)]
    legs = [box((u - 0.03, v - 0.03, 0), (u + 0.03, v + 0.03, height - 0.05)) for u, v in corners]
    return trimesh.util.concatenate([box((x - a, y - b, height - 0.05), (x + a, y + b, height)), *legs])


def furniture() -> trimesh.Trimesh:
    """A stool, a table and two cabinets."""
    cabinets = [box((-1.8, -0.6, 0), (-1.4, 0.3, 1.1)), box((1.2, -1.6, 0), (1.8, -0.7, 0.6))]
    return trimesh.util.concatenate(
        [table(SEAT_XY, (0.25, 0.25), SEAT), table(TABLE_XY, (0.6, 0.35), TABLE), *cabinets]
    )


def room() -> trimesh.Trimesh:
    """The furniture, inside walls of 3.6 x 3.6 x 2.5 m."""
    shell = box((-1.8, -1.8, 0), (1.8, 1.8, 2.5))
    shell.invert()
    return trimesh.util.concatenate([shell, furniture()])


class Caster:
    """Rays and distances against a mesh."""

    def __init__(self, vertices: np.ndarray, faces: np.ndarray) -> None:
        self._scene = open3d().t.geometry.RaycastingScene()
        self._scene.add_triangles(np.asarray(vertices, np.float32), np.asarray(faces, np.uint32))

    def hits(self, starts: np.ndarray, rays: np.ndarray) -> np.ndarray:
        """After how many of its own lengths each ray (..., 3) meets the mesh; infinity if it does not."""
        both = np.concatenate(np.broadcast_arrays(starts, rays), axis=-1)
        return self._scene.cast_rays(both.astype(np.float32))["t_hit"].numpy()

    def distances(self, points: np.ndarray) -> np.ndarray:
        """From points (N, 3) to the mesh."""
        return self._scene.compute_distance(np.asarray(points, np.float32)).numpy()


def walk(phases: np.ndarray, roll: float = 0.0) -> np.ndarray:
    """Poses (N, 4, 4) on a lap round the middle of the room, looking across it and down. A lap is a phase of 1."""
    angle = 2 * np.pi * phases
    eye = np.column_stack([-0.6 * np.sin(angle), -0.6 * np.cos(angle), 1.4 + 0.05 * np.sin(3 * angle)])
    angles = np.column_stack([-angle, np.radians(-120 + 8 * np.sin(4 * angle)), np.full(len(angle), roll)])
    return rigid(Rotation.from_euler("ZXZ", angles).as_matrix(), eye)


@dataclass(frozen=True)
class Scan:
    """What a phone would record. Its world is Z up, with the origin 1.4 m above the floor."""

    times: np.ndarray
    cam_to_world: np.ndarray
    intrinsics: np.ndarray
    size: tuple[int, int]
    colour: list[np.ndarray]
    """RGB, which may be smaller than `size`, to be enlarged when written."""
    depth: list[np.ndarray]
    confidence: list[np.ndarray]
    truth: np.ndarray = field(repr=False)
    """The true poses, in the room's frame."""

    def pictures(self) -> Iterator[np.ndarray]:
        """The colour frames at `size`."""
        return (cv2.resize(rgb, self.size) for rgb in self.colour)

    def turned(self, quarters: int) -> "Scan":
        """The same views, stored as if the phone had been held that many quarter turns round."""
        if not quarters:
            return self
        (fx, _, cx), (_, fy, cy) = self.intrinsics[:2]
        turn = rigid(Rotation.from_euler("z", 90, degrees=True).as_matrix(), 0)
        images = {key: [np.rot90(a).copy() for a in getattr(self, key)] for key in ("colour", "depth", "confidence")}
        intrinsics = pinhole(fy, fx, cy, self.size[0] - 1 - cx)
        poses = {"cam_to_world": self.cam_to_world @ turn, "truth": self.truth @ turn}
        return replace(self, intrinsics=intrinsics, size=self.size[::-1], **images, **poses).turned(quarters - 1)


def drifted(truth: np.ndarray, metres: float) -> np.ndarray:
    """The poses as odometry would give them: in the phone's world, and off by up to about `metres`."""
    waves = np.sin(np.linspace(0, 1, len(truth))[:, None] * [2.1, 3.3, 4.4, 2.7, 3.9, 1.6]) * metres
    turns = Rotation.from_rotvec(waves[:, :3] * [0.04, 0.04, 0.25]).as_matrix()
    return rigid(turns @ truth[:, :3, :3], truth[:, :3, 3] + 0.6 * waves[:, 3:] - [0, 0, 1.4])


def render(
    meshes: trimesh.Trimesh | list[trimesh.Trimesh],
    truth: np.ndarray,
    fps: float,
    *,
    depth_size: tuple[int, int] = (128, 96),
    colour_size: tuple[int, int] = (320, 240),
    noise: float = 0.0,
    drift: float = 0.0,
) -> Scan:
    """A scan of a mesh, or of one mesh per frame. `noise` is the depth's smooth error per metre of range."""
    rng, (width, height) = np.random.default_rng(0), colour_size
    intrinsics = pinhole(0.75 * width, 0.75 * width, width / 2 + 1.5, height / 2 - 2)
    casters = [Caster(mesh.vertices, mesh.faces) for mesh in (meshes if isinstance(meshes, list) else [meshes])]
    grids = [(size, np.indices(size[::-1])[::-1].transpose(1, 2, 0)) for size in (depth_size, colour_size)]
    depth_rays, colour_rays = (
        unproject(pixels, np.ones(size[::-1]), resize_intrinsics(intrinsics, colour_size, size))
        for size, pixels in grids
    )
    shades = rng.integers(0, 128, (4099, 3)).astype(np.uint8)
    colour, depth, confidence, error = [], [], [], rng.normal(size=(6, 8))
    for frame, pose in enumerate(truth):
        caster, rays = casters[frame % len(casters)], colour_rays @ pose[:3, :3].T
        points = pose[:3, 3] + rays * caster.hits(pose[:3, 3], rays).clip(max=20)[..., None]
        cells = (np.floor(points / side + 0.37).astype(int) @ [73856093, 19349663, 83492791] for side in (0.23, 0.09))
        colour.append(cv2.GaussianBlur(sum(shades[cell % len(shades)] for cell in cells), (0, 0), 0.7))
        z = caster.hits(pose[:3, 3], depth_rays @ pose[:3, :3].T).clip(max=20)
        memory = np.exp(-4 / fps)
        error = memory * error + np.sqrt(1 - memory**2) * rng.normal(size=error.shape)
        edge = np.abs(cv2.Laplacian(1 / z, -1)) * z > 0.1
        depth.append(np.round(z * (1 + noise * cv2.resize(error, depth_size, interpolation=cv2.INTER_CUBIC)), 3))
        confidence.append(np.where(edge | (z > 5), 0, 2).astype(np.uint8))
    times = np.arange(len(truth)) / fps
    return Scan(times, drifted(truth, drift), intrinsics, colour_size, colour, depth, confidence, truth)


def fit_cameras(found: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """The rigid transform (4, 4) that best takes the centres of cameras (N, 4, 4) onto the true ones."""
    ours, theirs = found[:, :3, 3], truth[:, :3, 3]
    turn = Rotation.align_vectors(theirs - theirs.mean(axis=0), ours - ours.mean(axis=0))[0].as_matrix()
    return rigid(turn, theirs.mean(axis=0) - turn @ ours.mean(axis=0))
