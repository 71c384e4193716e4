"""Small made-up inputs: a BVH file of a person who squats, in the dialects of several rigs, and boxes."""

from functools import cache
from itertools import product

import numpy as np
from scipy.spatial.transform import Rotation

from scenemime.body.model import load_body_model
from scenemime.motion.bvh import parse_bvh
from scenemime.motion.importing import retarget
from scenemime.motion.landmarks import find_landmarks
from scenemime.scene.heightmap import HeightMap
from scenemime.sim.character import Humanoid
from scenemime.sim.simulator import World
from scenemime.tasks.takes import Take

THIGH = SHIN = 0.42
ANKLE = 0.078
RIGS = {
    "mixamo": "mixamorig:{Side}UpLeg mixamorig:{Side}Leg mixamorig:{Side}Foot mixamorig:{Side}Arm "
    "mixamorig:{Side}ForeArm mixamorig:{Side}Hand",
    "max": "{Side}Hip {Side}Knee {Side}Ankle {Side}Shoulder {Side}Elbow {Side}Wrist",
    "unreal": "thigh_{s} calf_{s} foot_{s} upperarm_{s} lowerarm_{s} hand_{s}",
    "biped": "Bip01~{S}~Thigh Bip01~{S}~Calf Bip01~{S}~Foot Bip01~{S}~UpperArm Bip01~{S}~Forearm Bip01~{S}~Hand",
}


def squat_bvh(seconds=2.0, fps=30, rig="mixamo", unit=1.0, order="ZYX", z_up=False, depth=0.5):
    """The person faces +Z in a Y-up file, with the feet fixed at x = +-0.11, z = 0."""
    bend = depth * (1 - np.cos(np.pi * np.arange(round(seconds * fps) + 1) / fps)) / 2
    turn = Rotation.from_euler("x", 90 * z_up, degrees=True)
    lines, columns = ["HIERARCHY"], []

    def numbers(vector):
        return " ".join(f"{value:.6f}" for value in turn.apply(vector) / unit)

    def joint(name, offset, rotvec, *children, root=False):
        position = "6 Xposition Yposition Zposition" if root else "3"
        lines.extend([f"{'ROOT' if root else 'JOINT'} {name.replace('~', ' ')}", "{", f"OFFSET {numbers(offset)}"])
        lines.append(f"CHANNELS {position} " + " ".join(f"{axis}rotation" for axis in order))
        rotation = Rotation.from_rotvec(turn.apply(np.broadcast_to(rotvec, (len(bend), 3)).copy()))
        columns.append(rotation.as_euler(order, degrees=True))
        for child in children:
            joint(*child) if isinstance(child[0], str) else lines.append(f"End Site\n{{\nOFFSET {numbers(child)}\n}}")
        lines.append("}")

    pitch, none, legs, arms = np.outer(bend, [1, 0, 0]), np.zeros(3), [], []
    for side, x in (("Left", 1), ("Right", -1)):
        hip, knee, ankle, shoulder, elbow, wrist = RIGS[rig].format(Side=side, S=side[0], s=side[0].lower()).split()
        foot = (ankle, [0, -SHIN, 0], -pitch, [0, -0.05, 0.14])
        legs.append((hip, [0.11 * x, 0, 0], -1.6 * pitch, (knee, [0, -THIGH, 0], 2 * pitch, foot)))
        hand = (wrist, [0.24 * x, 0, 0], none, [0.1 * x, 0, 0])
        arms.append((shoulder, [0.18 * x, 0.2, 0], [0, 0, -x], (elbow, [0.27 * x, 0, 0], [0, -0.5 * x, 0], hand)))
    chest = ("Chest", [0, 0.27, 0], none, ("Head", [0, 0.35, 0], none, [0, 0.15, 0]), *arms)
    columns.append(turn.apply(np.outer(ANKLE + (THIGH + SHIN) * np.cos(bend), [0, 1, 0])) / unit)
    joint("Hips", none, 0.6 * pitch, *legs, chest, root=True)
    rows = [" ".join(f"{value:.6f}" for value in row) for row in np.hstack(columns)]
    return "\n".join([*lines, "MOTION", f"Frames: {len(rows)}", f"Frame Time: {1 / fps:.7f}", *rows, ""])


def motion_of(text, ground=None):
    source = find_landmarks(parse_bvh(text)[0])
    return retarget(source, load_body_model().body_with_legs(source.leg_length), ground)


@cache
def squat(seconds=2.0, depth=0.5):
    return motion_of(squat_bvh(seconds, depth=depth))


def box(low, high):
    return np.array(list(product(*zip(low, high, strict=True))), float)


def take_of(motion, *hulls, name="squat"):
    from trimesh.convex import convex_hull
    from trimesh.util import concatenate

    ground = None
    if hulls:
        mesh = concatenate([convex_hull(hull) for hull in hulls])
        ground = HeightMap.from_mesh(np.asarray(mesh.vertices), np.asarray(mesh.faces))
    return Take(name, motion, World(Humanoid(motion.body), hulls), ground)
