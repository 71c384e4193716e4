"""A small workspace: someone squats in a closet."""

import numpy as np
import trimesh

from scenemime.scene.collision import write_collision
from scenemime.scene.heightmap import HeightMap
from scenemime.scene.mesh import Mesh
from scenemime.storage import save_json
from scenemime.workspace import Workspace
from tests.samples import box, squat

QUALITY = {
    "verdict": "doubtful",
    "warnings": ["phone <b>a: it does not see the person from 0.5 to 1.0 s"],
    "phones": {"<b>a": {"unseen_s": [[0.5, 1.0]]}},
    "uncertain": [[1.5, 2.0]],
}


def closet(folder, *names):
    """Walls and ceiling are solid slabs, so that each has a side that faces the camera. The last take is doubtful."""
    workspace, sides = Workspace(folder), (-1.3, 1.2)
    slabs = [((x, -1.3, 0), (x + 0.1, 1.3, 2.5)) for x in sides] + [((-1.3, y, 0), (1.3, y + 0.1, 2.5)) for y in sides]
    slabs.append(((-1.3, -1.3, 2.4), (1.3, 1.3, 2.5)))
    mesh = trimesh.util.concatenate([trimesh.creation.box(bounds=slab) for slab in slabs])
    Mesh(mesh.vertices, mesh.faces, np.full(mesh.vertices.shape, 150, np.uint8)).save(workspace.scene.mesh)
    write_collision(workspace.scene.collision, [box(*slab) for slab in slabs])
    HeightMap.from_mesh(np.array(mesh.vertices), np.array(mesh.faces[:48])).save(workspace.scene.heightmap)
    for name in names:
        squat().save(workspace.take(name).motion)
    if names:
        save_json(workspace.take(names[-1]).quality, QUALITY)
    return workspace
