"""Drops things on a scene in plain MuJoCo."""

import mujoco


def resting_height(collision, start, kind=mujoco.mjtGeom.mjGEOM_SPHERE, size=(0.05, 0.05, 0.05)):
    """The height of the underside of a shape that may only slide down from `start`, once it has come to rest."""
    spec = mujoco.MjSpec.from_file(str(collision))
    body = spec.worldbody.add_body(pos=start)
    body.add_joint(type=mujoco.mjtJoint.mjJNT_SLIDE, axis=[0, 0, 1])
    body.add_geom(type=kind, size=size, mass=60)
    data = mujoco.MjData(model := spec.compile())
    mujoco.mj_step(model, data, 600)
    return start[2] + data.qpos[0] - size[2]
