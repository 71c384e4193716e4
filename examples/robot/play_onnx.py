"""Run a policy of `scenemime export --format beyondmimic` in plain MuJoCo, knowing only the file's metadata.

    python examples/robot/play_onnx.py walk.onnx g1.xml

The robot's MJCF needs no actuators and no meshes. The floor is flat.
"""

import json
import sys

import mujoco
import numpy as np
import onnxruntime

PHYSICS_HZ = 200


def robot_model(path: str, meta: dict[str, list[str]]) -> mujoco.MjModel:
    """The robot on a floor, with the motors that the metadata describes."""
    spec = mujoco.MjSpec.from_file(path)
    looks = [geom for geom in spec.geoms if not (geom.contype or geom.conaffinity)]
    for element in (*looks, *spec.meshes, *spec.actuators, *spec.keys):
        spec.delete(element)
    spec.worldbody.add_geom(type=mujoco.mjtGeom.mjGEOM_PLANE, size=[0, 0, 1])
    spec.option.timestep, spec.option.integrator = 1 / PHYSICS_HZ, mujoco.mjtIntegrator.mjINT_IMPLICITFAST
    motors = np.array([meta[f"joint_{key}"] for key in ("stiffness", "damping", "effort_limit", "armature")], float)
    for name, (stiffness, damping, limit, armature) in zip(meta["joint_names"], motors.T, strict=True):
        spec.joint(name).armature = armature
        motor = spec.add_actuator(target=name, trntype=mujoco.mjtTrn.mjTRN_JOINT, forcerange=[-limit, limit])
        motor.set_to_position(kp=stiffness, kv=damping)
    return spec.compile()


def matrix(wxyz: np.ndarray) -> np.ndarray:
    """The rotation of a quaternion."""
    flat = np.empty(9)
    mujoco.mju_quat2Mat(flat, wxyz.astype(float))
    return flat.reshape(3, 3)


def play(policy: str, mjcf: str) -> dict[str, float]:
    """Follow the whole motion, or as much of it as the robot keeps within 0.5 m of."""
    session = onnxruntime.InferenceSession(policy)
    meta = {key: value.split(",") for key, value in session.get_modelmeta().custom_metadata_map.items()}
    model = robot_model(mjcf, meta)
    data, joints = mujoco.MjData(model), [model.joint(name) for name in meta["joint_names"]]
    angles, speeds = [joint.qposadr[0] for joint in joints], [joint.dofadr[0] for joint in joints]
    bodies, anchor = [model.body(name).id for name in meta["body_names"]], meta["anchor_body_name"][0]
    default, scale = np.array(meta["default_joint_pos"], float), np.array(meta["action_scale"], float)
    blank = np.zeros(session.get_inputs()[0].shape[1])

    def run(obs: np.ndarray, frame: int) -> dict[str, np.ndarray]:
        values = session.run(None, {"obs": np.float32([obs]), "time_step": np.float32([[frame]])})
        return {output.name: value[0] for output, value in zip(session.get_outputs(), values, strict=True)}

    goal, actions, errors = run(blank, 0), 0 * default, []
    data.qpos[:3], data.qpos[3:7], data.qpos[angles] = goal["body_pos_w"][0], goal["body_quat_w"][0], goal["joint_pos"]
    data.qvel[:3], data.qvel[speeds] = goal["body_lin_vel_w"][0], goal["joint_vel"]
    data.qvel[3:6] = goal["body_ang_vel_w"][0] @ matrix(data.qpos[3:7])
    for frame in range(int(meta["motion_frames"][0])):
        goal, own, index = run(blank, frame), data.body(anchor), meta["body_names"].index(anchor)
        mujoco.mj_kinematics(model, data)
        errors.append(np.linalg.norm(data.xpos[bodies] - goal["body_pos_w"], axis=1).mean())
        if errors[-1] > 0.5:
            break
        terms = {
            "command": np.r_[goal["joint_pos"], goal["joint_vel"]],
            "motion_anchor_pos_b": (goal["body_pos_w"][index] - own.xpos) @ matrix(own.xquat),
            "motion_anchor_ori_b": (matrix(own.xquat).T @ matrix(goal["body_quat_w"][index]))[:, :2].ravel(),
            "base_lin_vel": data.qvel[:3] @ matrix(data.qpos[3:7]),
            "base_ang_vel": data.qvel[3:6],
            "joint_pos": data.qpos[angles] - default,
            "joint_vel": data.qvel[speeds],
            "actions": actions,
        }
        actions = run(np.concatenate([terms[name] for name in meta["observation_names"]]), frame)["actions"]
        data.ctrl = default + scale * actions
        mujoco.mj_step(model, data, PHYSICS_HZ // int(meta["motion_fps"][0]))
    return {"success": bool(errors[-1] <= 0.5), "frames": len(errors), "mpjpe_global_mm": 1000 * float(np.mean(errors))}


if __name__ == "__main__":
    print(json.dumps(play(*sys.argv[1:])))
