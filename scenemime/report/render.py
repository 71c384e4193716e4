"""Pictures of a room and of bodies in it, ray cast on the CPU so that they need no display."""

from collections.abc import Sequence

import numpy as np

from scenemime.rotations import Z, basis, unit
from scenemime.scene.mesh import Mesh
from scenemime.scene.native import open3d

_FIELD_OF_VIEW = np.radians(35)
_LIGHT = unit(np.array([0.3, 0.5, 1.0]))
_BACKGROUND, _FLOOR = 246, (222, 230)


def eye_for(target: np.ndarray, radius: float, azimuth: float, elevation: float) -> np.ndarray:
    """Where a camera must be to see a sphere whole, from the given side."""
    direction = np.cos(elevation) * np.array([np.cos(azimuth), np.sin(azimuth), np.tan(elevation)])
    return target + direction * radius / np.sin(_FIELD_OF_VIEW / 2)


def cut_away(room: Mesh, eye: np.ndarray, target: np.ndarray, radius: float) -> Mesh:
    """The part of a room within `radius` of `target`, without the walls and ceiling that the eye is behind."""
    corners = room.vertices[room.faces]
    centres = corners.mean(1)
    normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    sizes = np.linalg.norm(corners[:, 0] - centres, axis=1)
    near = np.linalg.norm((centres - target)[:, :2], axis=1) < radius + sizes
    return Mesh(room.vertices, room.faces[near & (((eye - centres) * normals).sum(1) > 0)], room.colours)


def render(meshes: Sequence[Mesh], eye: np.ndarray, target: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """An RGB picture (height, width, 3) of meshes on a chequered floor. `size` is width and height."""
    meshes = [mesh for mesh in meshes if len(mesh.faces)]
    scene = open3d().t.geometry.RaycastingScene()
    for mesh in meshes:
        scene.add_triangles(mesh.vertices.astype(np.float32), mesh.faces.astype(np.uint32))
    forward, up, right = basis(target - eye, Z).T
    pixel = 2 * np.tan(_FIELD_OF_VIEW / 2) / min(size)
    x, y = np.meshgrid(*(pixel * (np.arange(count) - (count - 1) / 2) for count in size))
    directions = forward + x[..., None] * right - y[..., None] * up
    rays = np.concatenate(np.broadcast_arrays(eye, directions), -1).astype(np.float32)
    hits = {name: tensor.numpy() for name, tensor in scene.cast_rays(rays).items()}

    floor = eye[:2] - directions[..., :2] * eye[2] / np.minimum(directions[..., 2:], -1e-6)
    squares = np.take(_FLOOR, np.floor(floor * 2).sum(-1).astype(int) % 2)
    fade = np.clip(np.linalg.norm(floor - target[:2], axis=-1) / np.linalg.norm(eye - target), 0, 1)
    picture = np.repeat((squares + fade * (_BACKGROUND - squares))[..., None], 3, -1)
    for index, mesh in enumerate(meshes):
        seen = hits["geometry_ids"] == index
        weights = np.c_[1 - hits["primitive_uvs"][seen].sum(1), hits["primitive_uvs"][seen]]
        colours = np.einsum("nk,nkc->nc", weights, mesh.colours[mesh.faces[hits["primitive_ids"][seen]]])
        picture[seen] = colours * (0.7 + 0.45 * np.abs(hits["primitive_normals"][seen] @ _LIGHT))[:, None]
    return picture.clip(0, 255).astype(np.uint8)
