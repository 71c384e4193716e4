"""CMU clips, given as BVH in metres with Y up, on the body's bones."""

from pathlib import Path

import numpy as np
from scipy.ndimage import binary_closing, binary_opening, gaussian_filter1d
from scipy.spatial.transform import Rotation

from benchmarks.make_capture.body import Body, Named
from benchmarks.make_capture.geometry import nearest_rotation
from scenemime.motion.bvh import read_bvh
from scenemime.rotations import Y_UP_TO_Z_UP, X, Y, Z, basis, rotate, swing, unit


def read_clip(path: Path) -> tuple[Named, Named, float]:
    """World rotations and positions by joint name (Z up, facing -Y at rest), and the frame time."""
    bvh = read_bvh(path)[0]
    dt, turns, positions = round(1 / bvh.fps, 7), {}, {}

    def smooth(values: np.ndarray) -> np.ndarray:  # marker jitter
        return gaussian_filter1d(values, 0.02 / dt, axis=0, mode="nearest")

    for k, joint in enumerate(np.flatnonzero(np.array(bvh.names) != ""), 1):
        name, parent = bvh.names[joint], bvh.names[bvh.parents[joint]]
        local = nearest_rotation(smooth(Rotation.from_euler("ZYX", bvh.values[:, 3 * k : 3 * k + 3], True).as_matrix()))
        if joint == 0:
            turns[name], positions[name] = local, smooth(bvh.values[:, :3])
        else:
            turns[name], positions[name] = turns[parent] @ local, positions[parent] + turns[parent] @ bvh.offsets[joint]
    up = Y_UP_TO_Z_UP
    return {k: up @ turn @ up.T for k, turn in turns.items()}, {k: p @ up.T for k, p in positions.items()}, dt


def stance(positions: Named, side: str, dt: float) -> tuple[np.ndarray, np.ndarray]:
    """Frames in which the ball or the heel of one foot is still."""

    def speed(p: np.ndarray) -> np.ndarray:
        return np.linalg.norm(np.gradient(gaussian_filter1d(p, 2, axis=0), axis=0), axis=1) / dt

    still = np.minimum(speed(positions[side + "Foot"]), speed(positions[side + "ToeBase"])) < 0.3
    return binary_opening(binary_closing(np.pad(still, 8, "edge"), np.ones(5)), np.ones(8))[8:-8], speed(
        positions[side + "Foot"]
    ) < 0.12


def retarget(body: Body, turns: Named, positions: Named, dt: float) -> Named:
    """World rotations of the body's bones that reproduce the clip's limb directions."""

    def mix(a: np.ndarray, b: np.ndarray) -> np.ndarray:
        return nearest_rotation(a + b)

    def own(name: str, v: np.ndarray) -> np.ndarray:  # a world vector in a joint's frame
        return rotate(turns[name].transpose(0, 2, 1), v).mean(0)

    h = body.head

    def level(name: str) -> np.ndarray:  # take out the constant pitch that CMU's marker set leaves in a joint
        up = own(name, Z)
        return turns[name] @ swing(Z, up * [0, 1, 1])

    rotations = {"root": level("Hips"), "spine02": turns["Spine"], "spine01": turns["Spine1"], "head": level("Head")}
    rotations["spine04"] = mix(rotations["root"], turns["LowerBack"])
    rotations["spine03"] = mix(turns["LowerBack"], turns["Spine"])
    rotations["neck01"] = mix(rotations["spine01"], rotations["head"])
    for s, side, sign in (("L", "Left", 1), ("R", "Right", -1)):
        for (a, b, c), (top, middle, end) in (
            (("upperarm01", "lowerarm01", "wrist"), ("Arm", "ForeArm", "Hand")),
            (("upperleg01", "lowerleg01", "foot"), ("UpLeg", "Leg", "Foot")),
        ):
            upper, lower = (
                positions[side + middle] - positions[side + top],
                positions[side + end] - positions[side + middle],
            )
            hinge = turns[side + top] @ own(side + top, np.cross(upper, lower))
            u0, l0 = h(f"{b}.{s}") - h(f"{a}.{s}"), h(f"{c}.{s}") - h(f"{b}.{s}")
            hinge0 = np.cross(u0, l0) if top == "Arm" else X
            rotations[f"{a}.{s}"] = basis(upper, hinge) @ basis(u0, hinge0).T
            rotations[f"{b}.{s}"] = basis(lower, hinge) @ basis(l0, hinge0).T
        arm0 = h(f"lowerarm01.{s}") - h(f"upperarm01.{s}")  # share the upper arm's twist and swing along the chain
        lift = swing(rotations["spine01"] @ arm0, rotations[f"upperarm01.{s}"] @ arm0)
        rotations[f"upperarm02.{s}"] = rotations[f"upperarm01.{s}"]
        rotations[f"upperarm01.{s}"] = mix(lift @ rotations["spine01"], rotations[f"upperarm02.{s}"])
        rotations[f"shoulder01.{s}"] = mix(0.7 * rotations["spine01"], 0.3 * lift @ rotations["spine01"])
        forearm0, thumbward = h(f"wrist.{s}") - h(f"lowerarm01.{s}"), h(f"finger2-1.{s}") - h(f"finger5-1.{s}")
        rotations[f"wrist.{s}"] = turns[side + "Hand"] @ basis(sign * X, -Y) @ basis(forearm0, thumbward).T
        rotations[f"lowerarm02.{s}"] = mix(rotations[f"lowerarm01.{s}"], rotations[f"wrist.{s}"])
        flat = stance(positions, side, dt)[1]
        up = rotate(turns[side + "Foot"][flat].transpose(0, 2, 1), Z)
        forward = own(side + "Foot", positions[side + "ToeBase"] - positions[side + "Foot"])
        rotations[f"foot.{s}"] = (
            turns[side + "Foot"] @ basis(np.median(up, 0), forward) @ basis(Z, h(f"toe3-1.{s}") - h(f"foot.{s}")).T
        )
    return rotations


def solve_leg(body: Body, rotations: Named, side: str, hip: np.ndarray, ankle: np.ndarray) -> None:
    """Two-bone IK: turn thigh and shin so that the ankle reaches its target; the knee keeps its heading."""
    thigh_name, shin_name = f"upperleg01.{side}", f"lowerleg01.{side}"
    thigh = rotations[thigh_name] @ (body.head(shin_name) - body.head(thigh_name))
    shin = rotations[shin_name] @ (body.head(f"foot.{side}") - body.head(shin_name))
    a, b = np.linalg.norm(thigh[0]), np.linalg.norm(shin[0])
    axis = unit(ankle - hip)
    d = np.minimum(np.linalg.norm(ankle - hip, axis=1, keepdims=True), 0.9995 * (a + b))
    along = (a * a - b * b + d * d) / (2 * d)
    knee = along * axis + np.sqrt(a * a - along**2) * unit(np.cross(axis, rotations[thigh_name] @ X))
    rotations[thigh_name] = swing(thigh, knee) @ rotations[thigh_name]
    rotations[shin_name] = swing(shin, d * axis - knee) @ rotations[shin_name]
