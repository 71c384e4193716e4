"""A small biped, described as a user would describe their own robot."""

import json

import numpy as np

from scenemime.learn.networks import Agent
from scenemime.learn.policy import Policy
from scenemime.learn.settings import NetworkSettings
from scenemime.tasks.robots import library_of
from scenemime.tasks.takes import load_takes

AXES = {"x": "1 0 0", "y": "0 1 0", "z": "0 0 1"}
DESCRIPTION = {
    "name": "toy",
    "model": "toy.xml",
    "anchor": "chest",
    "map": {"pelvis": "pelvis", "chest": "chest"}
    | {part: "{side}_" + part for part in ["hip", "knee", "foot", "shoulder", "elbow", "hand"]},
    "drives": [{"joints": ".*", "armature": 0.02, "stiffness": 300, "damping": 8, "torque": 90, "speed": 20}],
    "pose": {".*_hip": -0.25, ".*_knee": 0.5, ".*_ankle": -0.25, ".*_elbow": -0.3},
}


def limb(*links):
    """Nested bodies from (name, axis, offset, range, geom)."""
    opened = [
        f'<body name="{name}" pos="{offset}"><joint name="{name}" axis="{AXES[axis]}" range="{stops}"/>'
        + (geom or '<inertial pos="0 0 0" mass="0.3" diaginertia="1e-3 1e-3 1e-3"/>')
        for name, axis, offset, stops, geom in links
    ]
    return "".join(opened), "</body>" * len(links)


def bone(length, radius=0.035):
    return f'<geom type="capsule" size="{radius}" fromto="0 0 -0.06 0 0 {0.07 - length}"/>'


def write_toy(folder, **changes):
    legs = arms = ""
    for side, y in (("left", 1), ("right", -1)):
        legs += "".join(
            limb(
                (f"{side}_hip", "y", f"0 {0.1 * y} -0.08", "-2.2 1", None),
                (f"{side}_roll", "x", "0 0 0", "-0.8 0.8", None),
                (f"{side}_thigh", "z", "0 0 0", "-1 1", bone(0.32, 0.045)),
                (f"{side}_knee", "y", "0 0 -0.32", "0 2.4", bone(0.32)),
                (f"{side}_ankle", "y", "0 0 -0.32", "-0.9 0.6", None),
                (f"{side}_foot", "x", "0 0 0", "-0.4 0.4", '<geom type="mesh" mesh="sole" pos="0.03 0 -0.03"/>'),
            )
        )
        arms += "".join(
            limb(
                (f"{side}_blade", "y", f"0 {0.16 * y} 0.27", "-3 1", None),
                (f"{side}_shoulder", "x", "0 0 0", "-2 2", bone(0.2, 0.025)),
                (f"{side}_elbow", "y", "0 0 -0.2", "-2.2 0", bone(0.2, 0.025)),
                (f"{side}_hand", "z", "0 0 -0.2", "-1 1", None),
            )
        )
    chest = limb(("chest", "y", "0 0 0.05", "-0.5 0.8", '<geom size="0.1" pos="0 0 0.17"/>'))
    corners = np.array(np.meshgrid([-0.11, 0.11], [-0.04, 0.04], [-0.01, 0.01])).reshape(3, -1).T
    (folder / "sole.obj").write_text("".join(f"v {x} {y} {z}\n" for x, y, z in corners))
    (folder / "toy.xml").write_text(
        '<mujoco><compiler angle="radian"/><asset><mesh name="sole" file="sole.obj"/></asset>'
        '<worldbody><geom type="plane" size="0 0 1"/><body name="pelvis">'
        '<freejoint/><geom size="0.06" pos="0 0 -0.08"/>'
        f"{legs}{arms.join(chest)}</body></worldbody></mujoco>"
    )
    (folder / "toy.json").write_text(json.dumps(DESCRIPTION | changes))
    return folder / "toy.json"


def save_random_policy(workspace, robot):
    """A policy whose actions are large enough to tell apart, and its library."""
    import torch

    library = library_of(load_takes([workspace.root], robot))
    torch.manual_seed(0)
    agent = Agent(NetworkSettings((16,), (8,)), library.sizes)
    agent.actor.rest[-1].weight.data *= 30
    Policy(agent, {"phases": {}}).save(workspace.policy, robot)
    return agent, library
