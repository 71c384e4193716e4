"""The simulated humanoid as a figure: the capsules and boxes that the physics sees."""

from functools import partial

import mujoco
import numpy as np
import trimesh

from scenemime.learn.rollouts import Rollout
from scenemime.motion.motion import FPS
from scenemime.recordings.cameras import rigid
from scenemime.report.performance import SIMULATED, Curve, Figure, Rigid
from scenemime.report.simplify import joined
from scenemime.rotations import from_quat
from scenemime.scene.mesh import Mesh
from scenemime.sim.character import character_spec


def figure_of(rollout: Rollout) -> Figure:
    """What the humanoid did."""
    links = _link_meshes(character_spec(rollout.take.motion.body).compile())
    states = rollout.links[:, : len(links)]
    return Rigid("Simulated", links, states[..., :3], states[..., 3:7], FPS)


def error_of(rollout: Rollout, start: float) -> Curve:
    """The mean distance of the humanoid's joints from the motion's, which is what decides failure."""
    frames, bodies = len(rollout.links), rollout.reference.shape[1]
    distances = np.linalg.norm(rollout.links[:, :bodies, :3] - rollout.reference[:frames], axis=-1).mean(1)
    return Curve("Humanoid from the motion", start + np.arange(frames) / FPS, 1000 * distances)


def _link_meshes(model: mujoco.MjModel) -> list[Mesh]:
    geoms = [model.geom(index) for index in range(model.ngeom)]
    return [joined([_mesh(geom) for geom in geoms if geom.bodyid == body]) for body in range(1, model.nbody)]


def _mesh(geom: "mujoco._structs._MjModelGeomViews") -> Mesh:
    capsule = partial(trimesh.creation.capsule, 2 * geom.size[1], geom.size[0], (12, 16))
    solid = trimesh.creation.box(2 * geom.size) if geom.type == mujoco.mjtGeom.mjGEOM_BOX else capsule()
    mesh = Mesh(solid.vertices, solid.faces, np.full(solid.vertices.shape, SIMULATED, np.uint8))
    return mesh.moved(rigid(from_quat(geom.quat), geom.pos))
