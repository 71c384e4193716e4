"""A take's motion: a clip with planted feet and its props, placed in the room."""

from collections.abc import Callable
from itertools import pairwise
from pathlib import Path

import numpy as np
from numpy.random import Generator
from scipy.ndimage import gaussian_filter1d, maximum_filter1d

from benchmarks.make_capture.body import PAD, Body, Motion, Named
from benchmarks.make_capture.geometry import Box, ramp, runs
from benchmarks.make_capture.props import clear_arm, fit_blocks, fit_seat
from benchmarks.make_capture.retarget import read_clip, retarget, solve_leg, stance
from scenemime.recordings.cameras import rigid
from scenemime.rotations import X, Y, Z, about, unit

MOTIONS = {
    "walk": "86_09:31.5:7",  # a loop with two turns
    "stool": "86_09:5:7:stool",  # walk, turn, sit on a high stool
    "sit": "86_09:5:7:chair",  # the same, with the pelvis lowered to chair height
}


def make_motion(body: Body, clips: Path, preset: str) -> Motion:
    """The motion of a preset, or of CLIP:START:SECONDS[:PROP], about the origin."""
    clip, *numbers, prop = (*MOTIONS.get(preset, preset).split(":"), "")[:4]
    start, duration = map(float, numbers)
    turns, positions, dt = read_clip(next(p for p in sorted(clips.rglob(f"{clip}.bvh")) if p.parent.name != "raw"))
    if start < PAD or start + duration + PAD + 2 * dt > len(positions["Hips"]) * dt:
        raise SystemExit(f"{preset}: a take needs {PAD} s of its clip before and after it")
    rotations = retarget(body, turns, positions, dt)
    cut = slice(round((start - PAD) / dt), round((start + duration + PAD) / dt) + 2)
    rotations, positions = {k: r[cut] for k, r in rotations.items()}, {k: p[cut] for k, p in positions.items()}
    leg = _length(*(body.head(n) for n in ("upperleg01.L", "lowerleg01.L", "foot.L")))
    scale = leg / np.mean(
        [_length(*(positions[side + n][0] for n in ("UpLeg", "Leg", "Foot"))) for side in ("Left", "Right")]
    )
    hips0 = (body.head("upperleg01.L") + body.head("upperleg01.R")) / 2
    root = scale * (positions["LeftUpLeg"] + positions["RightUpLeg"]) / 2 + rotations["root"] @ (
        body.head("root") - hips0
    )
    ankles, lift, blocks = _plant_feet(body, rotations, root, positions, scale, dt, prop == "blocks")
    root = root + Z * lift

    seated = ramp(-root[:, 2], -np.percentile(root[:, 2], 60) + 0.02, -root[-1, 2])
    forward = unit((rotations["root"][-1] @ -Y) * [1, 1, 0])
    if prop == "chair":
        root = root + gaussian_filter1d(seated, 10, mode="nearest")[:, None] * (
            Z * (body.head("lowerleg01.L")[2] + 0.045 - root[-1, 2]) - 0.1 * forward
        )
    hips = {s: rotations["root"] @ (body.head(f"upperleg01.{s}") - body.head("root")) for s in "LR"}
    short = np.max([np.linalg.norm(ankles[s] - (root + hips[s]), axis=1) - 0.997 * leg for s in "LR"], 0).clip(0)
    root = root - Z * gaussian_filter1d(maximum_filter1d(short, 13), 4)[:, None]
    for s in "LR":
        solve_leg(body, rotations, s, root + hips[s], ankles[s])

    motion = Motion(body.pose(rotations, root), dt, duration, blocks)
    if prop in ("stool", "chair"):
        seat = fit_seat(body, motion, forward, backrest=prop == "chair")
        for s in "LR":
            clear_arm(body, rotations, root, s, seat)
        motion = Motion(body.pose(rotations, root), dt, duration, seat)
    centre = (root.max(0) + root.min(0)) / 2
    return motion.moved(0.0, -centre * [1, 1, 0])


def _length(*points: np.ndarray) -> float:
    return sum(np.linalg.norm(b - a) for a, b in pairwise(points))


def _plant_feet(
    body: Body, rotations: Named, root: np.ndarray, positions: Named, scale: float, dt: float, on_blocks: bool
) -> tuple[Named, float, list[Box]]:
    """The clip's ankles, shifted so that each stance rests on the floor or on a block; their usual lift; the blocks."""
    ankles, lifts, footfalls = {}, [], []
    for s, side in (("L", "Left"), ("R", "Right")):
        foot = rotations[f"foot.{s}"]
        heel_up = np.clip(np.arcsin((foot @ Y)[:, 2]), 0, 0.7)
        down = stance(positions, side, dt)[0]
        for toe in range(1, 6):
            rotations[f"toe{toe}-1.{s}"] = foot @ about(X, -heel_up * gaussian_filter1d(1.0 * down, 4))
        bones = body.pose(rotations, root)
        ankles[s] = scale * positions[side + "Foot"]
        sole = (
            np.stack([body.skin(b, body.soles[s]) for b in bones])
            + (ankles[s] - body.joint(bones, f"foot.{s}"))[:, None]
        )
        footfalls += [{"side": s, "frames": r, "sole": sole, "z": np.median(sole[r, :, 2].min(1))} for r in runs(down)]
    base = min(f["z"] for f in footfalls)
    blocks = fit_blocks(footfalls, base) if on_blocks else []
    for s in "LR":
        mine = [f for f in footfalls if f["side"] == s]
        sole, frames = mine[0]["sole"], np.concatenate([f["frames"] for f in mine])
        support = np.concatenate([np.full(len(f["frames"]), f.get("support", 0.0)) for f in mine])
        lift = gaussian_filter1d(np.interp(np.arange(len(root)), frames, support - sole[frames, :, 2].min(1)), 1.5)
        ground = np.zeros(sole.shape[:2])
        for b in blocks:
            ground = np.maximum(ground, b.size[2] * (b.distance(sole, 2) < 0))
        lift += gaussian_filter1d(maximum_filter1d(np.maximum((ground - sole[..., 2]).max(1) - lift, 0), 5), 1.5)
        ankles[s] = ankles[s] + lift[:, None] * Z
        lifts.append(lift)
    return ankles, np.median(lifts), blocks


def place_motions(rng: Generator, body: Body, motions: dict[str, Motion]) -> dict[str, Motion]:
    """Put the takes near the middle of the room, each clear of the others' props."""
    for attempt in range(3000):
        spread = 0.3 + attempt / 1500
        placed = [
            m.moved(rng.uniform(0, 2 * np.pi), np.r_[rng.uniform(-spread, spread, 2), 0])
            for m in (Motion(m.bones[::10], m.dt, m.duration, m.props) for m in motions.values())
        ]
        joints = [body.smpl_joints(m.bones) for m in placed]
        if (
            all(
                b.distance(j, 2).min() > 0.25
                for k, j in enumerate(joints)
                for o, m in enumerate(placed)
                if o != k
                for b in m.props
            )
            and max(np.abs(j[:, 0, :2]).max() for j in joints) < 1.5 + attempt / 3000
        ):
            break
    else:
        raise SystemExit("these takes do not fit in one room")
    out = {}
    for (name, m), p in zip(motions.items(), placed, strict=True):
        move = rigid(p.bones[0, 0, :, :3], p.bones[0, 0, :, 3]) @ np.linalg.inv(
            rigid(m.bones[0, 0, :, :3], m.bones[0, 0, :, 3])
        )
        out[name] = m.moved(np.arctan2(move[1, 0], move[0, 0]), move[:3, 3])
    return out


def place_bystander(
    rng: Generator, path: Motion, actor: Motion, eyes: list[np.ndarray], clearance: Callable[[np.ndarray], np.ndarray]
) -> Motion:
    """Move a second person's motion so that they pass between a phone and the actor, and bump into nothing.

    `eyes` holds each phone's positions (T, 3) at `actor.times`; `clearance` gives the distance to the furniture.
    """
    own, other = path.at(actor.times[::10])[:, 0, :, 3] * [1, 1, 0], actor.bones[::10, 0, :, 3] * [1, 1, 0]
    phones = np.array(eyes)[:, ::10] * [1, 1, 0]
    for _ in range(20000):
        yaw, shift = rng.uniform(0, 2 * np.pi), np.r_[rng.uniform(-3, 3, 2), 0]
        moved = own @ about(Z, yaw).T + shift
        ranges = np.linalg.norm(moved - phones, axis=2)
        in_line = (unit(moved - phones) * unit(other - phones)).sum(2) > np.cos(np.radians(4))
        hiding = (in_line & (ranges < np.linalg.norm(other - phones, axis=2))).any(0).mean()
        apart = np.linalg.norm(moved - other, axis=1).min()
        if 0.05 < hiding < 0.15 and apart > 0.9 and ranges.min() > 1.2 and clearance(moved).min() > 0.4:
            return path.moved(yaw, shift)
    raise SystemExit("no room for a bystander: try another seed")
