"""Thins a mesh until a phone can draw it, by merging the vertices in each cell of a grid."""

import numpy as np

from scenemime.scene.mesh import Mesh
from scenemime.scene.surface import cell_ids

_FIRST_CELL = 0.01
"""In metres. A small mesh starts with a thousandth of its extent."""


def simplify(mesh: Mesh, most: int, coarseness: np.ndarray | float = 1.0) -> Mesh:
    """The mesh with at most `most` vertices, in an order that packs well.

    `coarseness` (V,) multiplies the size of the cell around each vertex; it should take few values.
    """
    if len(mesh.vertices) <= most:
        return mesh
    coarseness = np.broadcast_to(coarseness, len(mesh.vertices))[:, None]
    cell = min(_FIRST_CELL, float(np.ptp(mesh.vertices, axis=0).max()) / 1000 + 1e-9)
    while True:
        cells = cell_ids(np.c_[coarseness, np.floor(mesh.vertices / (cell * coarseness))])
        if (count := int(cells.max()) + 1) <= most:
            break
        cell *= 1.05 * np.sqrt(count / most)
    sums = np.stack([np.bincount(cells, column) for column in (*mesh.vertices.T, *mesh.colours.T)], 1)
    means = sums / np.bincount(cells)[:, None]
    return Mesh(means[:, :3], _distinct(cells[mesh.faces]), means[:, 3:].round().astype(np.uint8))


def joined(meshes: list[Mesh]) -> Mesh:
    """One mesh of several, or of none."""
    meshes = [Mesh(np.empty((0, 3)), np.empty((0, 3), int), np.empty((0, 3), np.uint8)), *meshes]
    firsts = np.cumsum([0] + [len(mesh.vertices) for mesh in meshes[:-1]])
    return Mesh(
        np.concatenate([mesh.vertices for mesh in meshes]),
        np.concatenate([mesh.faces + first for mesh, first in zip(meshes, firsts, strict=True)]),
        np.concatenate([mesh.colours for mesh in meshes]),
    )


def _distinct(faces: np.ndarray) -> np.ndarray:
    """The faces that still have three corners, once each, sorted, and facing as before."""
    faces = faces[(faces != np.roll(faces, 1, 1)).all(1)]
    if not len(faces):
        return faces
    faces = np.take_along_axis(faces, (faces.argmin(1)[:, None] + np.arange(3)) % 3, 1)
    return faces[np.unique(cell_ids(faces), return_index=True)[1]]
