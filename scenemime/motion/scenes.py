"""A scene as ComplexMimic packs it: a folder of OBJ files in metres, Z up, without their floor."""

from pathlib import Path

import numpy as np
from trimesh.util import append_faces

from scenemime.errors import InputError
from scenemime.scene.importing import read_mesh
from scenemime.scene.mesh import Mesh
from scenemime.workspace import Workspace

MAX_FILES = 1000


def read_scene(folder: Path) -> Mesh | None:
    """The files as one mesh, which stays where it is. None if nothing stands above the floor."""
    files = sorted(path for path in folder.glob("[!.]*") if path.suffix.lower() == ".obj")
    if not 0 < len(files) <= MAX_FILES:
        raise InputError(f"{folder}: a scene needs between 1 and {MAX_FILES} OBJ files")
    parts = [read_mesh(path) for path in files]
    vertices, faces = append_faces([part.vertices for part in parts], [part.faces for part in parts])
    colours = np.concatenate([part.colours for part in parts])
    return Mesh(vertices, faces, colours) if vertices[:, 2].max() > 0 else None


def is_scene_of(mesh: Mesh | None, workspace: Workspace) -> bool:
    """Whether the workspace has this scene, or can be given it without moving its takes into another room."""
    if not workspace.scene.mesh.exists():
        return mesh is None or not workspace.takes()
    own = Mesh.load(workspace.scene.mesh).vertices
    return mesh is not None and own.shape == mesh.vertices.shape and np.allclose(own, mesh.vertices, atol=1e-4)
