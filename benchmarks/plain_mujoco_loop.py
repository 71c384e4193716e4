"""The baseline for simulation speed: the plain way to run a humanoid in MuJoCo.

One MjData per humanoid, a Python loop, one thread, NumPy observations, the default solver at 240 Hz, and position
servos on hinges. Each humanoid holds its rest pose under noisy targets and is reset every half second.

Usage: python -m benchmarks.plain_mujoco_loop HUMANOID.xml
"""

import sys
import time

import mujoco
import numpy as np

CONTROL_HZ, PHYSICS_HZ = 30, 240
ENVS, EPISODE = 64, 15
KP, KD = 500.0, 50.0


def plain_model(spec: mujoco.MjSpec) -> mujoco.MjModel:
    """The character on a floor, with three hinges for each ball joint and MuJoCo's default options."""
    defaults = mujoco.MjSpec().option
    for name in ("solver", "iterations", "jacobian", "disableflags"):
        setattr(spec.option, name, getattr(defaults, name))
    spec.option.timestep, spec.option.integrator = 1 / PHYSICS_HZ, mujoco.mjtIntegrator.mjINT_IMPLICITFAST
    spec.worldbody.add_geom(name="floor", type=mujoco.mjtGeom.mjGEOM_PLANE, size=[0, 0, 1])
    for ball in [joint for joint in spec.joints if joint.type == mujoco.mjtJoint.mjJNT_BALL]:
        for letter, axis in zip("xyz", np.eye(3), strict=True):
            hinge = ball.parent.add_joint(name=f"{ball.name}_{letter}", axis=axis, armature=ball.armature)
            spec.add_actuator(target=hinge.name, trntype=mujoco.mjtTrn.mjTRN_JOINT).set_to_position(kp=KP, kv=KD)
        spec.delete(ball)
    return spec.compile()


def observe(data: mujoco.MjData, goal: np.ndarray) -> np.ndarray:
    """Body poses, velocities and offsets to goal positions, in the heading frame."""
    pos, rot, vel = data.xpos[1:], data.xmat[1:].reshape(-1, 3, 3), data.cvel[1:]
    yaw = np.arctan2(rot[0, 1, 0], rot[0, 0, 0])
    c, s = np.cos(yaw), np.sin(yaw)
    heading = np.array([[c, -s, 0], [s, c, 0], [0, 0, 1]])
    spin = vel[:, :3]
    linear = vel[:, 3:] + np.cross(spin, pos - data.subtree_com[1])
    vectors = np.concatenate([pos - pos[0], rot[:, :, 0], rot[:, :, 2], linear, spin, goal - pos])
    return np.append(vectors @ heading, pos[0, 2])


def steps_per_second(spec: mujoco.MjSpec, seconds: float = 5.0) -> float:
    """Control steps per second. The character's rest pose stands on the floor."""
    model, rng = plain_model(spec), np.random.default_rng(0)
    envs = [mujoco.MjData(model) for _ in range(ENVS)]
    mujoco.mj_kinematics(model, envs[0])
    goal, rounds, started = envs[0].xpos[1:].copy(), 0, time.perf_counter()
    while rounds % EPISODE or time.perf_counter() - started < seconds:
        for data in envs:
            if rounds % EPISODE == 0:
                mujoco.mj_resetData(model, data)
            data.ctrl[:] = rng.normal(0, 0.05, model.nu)
            mujoco.mj_step(model, data, nstep=PHYSICS_HZ // CONTROL_HZ)
            observe(data, goal)
        rounds += 1
    return rounds * ENVS / (time.perf_counter() - started)


if __name__ == "__main__":
    print(f"{steps_per_second(mujoco.MjSpec.from_file(sys.argv[1])):.0f} control steps/s")
