"""Seats and blocks, built under a motion."""

from typing import Any

import numpy as np
from scipy.ndimage import gaussian_filter1d, maximum_filter1d

from benchmarks.make_capture.body import Body, Motion, Named
from benchmarks.make_capture.geometry import Box
from scenemime.rotations import Y, about, unit


def fit_blocks(footfalls: list[dict[str, Any]], base: float) -> list[Box]:
    """One block under each raised footfall; neighbours of about the same height share one."""
    groups = []
    for f in sorted(footfalls, key=lambda f: f["frames"][0]):
        if f["z"] - base < 0.1:
            continue
        f["print"] = f["sole"][f["frames"][len(f["frames"]) // 2], :, :2]
        near = [
            g
            for g in groups
            if abs(g[0]["z"] - f["z"]) < 0.05 and np.linalg.norm(g[-1]["print"].mean(0) - f["print"].mean(0)) < 0.5
        ]
        near[0].append(f) if near else groups.append([f])
    blocks = []
    for g in groups:
        top = float(np.mean([f["z"] for f in g]) - base - 0.02)
        points = np.vstack([f["print"] for f in g])
        lo, hi = points.min(0) - 0.03, points.max(0) + 0.03
        blocks.append(Box(np.r_[(lo + hi) / 2, top / 2], np.r_[np.maximum(hi - lo, 0.34), top], 0.0, "carton"))
        for f in g:
            f["support"] = top
    return blocks


def fit_seat(body: Body, motion: Motion, forward: np.ndarray, backrest: bool) -> list[Box]:
    """A seat under the pelvis of the last frames, pressed 1 cm into the clothes."""
    last = motion.at(motion.duration)
    v, pelvis = body.skin(last), body.joint(last, "root") * [1, 1, 0]
    yaw = np.arctan2(forward[1], forward[0])
    depth, width, behind = (0.42, 0.44, 0.02) if backrest else (0.3, 0.4, 0.125)
    seat = Box(pelvis - behind * forward, np.array([depth, width, 1]), yaw)
    over = (seat.distance(v, 2) < 0) & (body.share("root", "pelvis", "upperleg", "spine05") > 0.5)
    top = v[over, 2].min() + 0.01
    parts = [Box(np.array([0, 0, top - 0.025]), np.array([depth, width, 0.05]), material="fabric")]
    for sx, sy in ((1, 1), (1, -1), (-1, 1), (-1, -1)):
        parts.append(
            Box(
                np.array([sx * (depth / 2 - 0.025), sy * (width / 2 - 0.025), (top - 0.05) / 2]),
                np.array([0.04, 0.04, top - 0.05]),
            )
        )
    if backrest:
        x = min(-depth / 2 + 0.015, seat.local(v[v[:, 2] < top + 0.42])[:, 0].min() - 0.02)
        parts.append(Box(np.array([x, 0, top + 0.3]), np.array([0.03, width, 0.22])))
        parts += [
            Box(np.array([x, sy * (width / 2 - 0.025), top + 0.07]), np.array([0.03, 0.04, 0.24])) for sy in (1, -1)
        ]
    else:
        parts += [
            Box(np.array([0, sy * (width / 2 - 0.025), 0.25]), np.array([depth - 0.09, 0.025, 0.03])) for sy in (1, -1)
        ]
    return [p.moved(yaw, seat.centre) for p in parts]


def clear_arm(body: Body, rotations: Named, root: np.ndarray, side: str, boxes: list[Box]) -> None:
    """Swing one arm outwards just enough to keep the hand out of the boxes."""
    names = [f"{n}.{side}" for n in ("upperarm01", "upperarm02", "lowerarm01", "lowerarm02", "wrist")]
    sign = 1 if side == "L" else -1
    ids = np.flatnonzero(
        (body.share("lowerarm", "wrist", "finger", "metacarpal") > 0.5) & (sign * body.rest[:, 0] > 0)
    )[::8]
    bones, axis = body.pose(rotations, root), unit((rotations["root"] @ (-sign * Y)) * [1, 1, 0])
    shoulder = body.joint(bones, names[0])[:, None]
    arm = np.stack([body.skin(b, ids) for b in bones]) - shoulder
    angles = np.radians(np.arange(0, 26, 2.0))
    depth = [
        np.min([b.distance(shoulder + arm @ about(axis, a).transpose(0, 2, 1)).min(1) for b in boxes], 0).clip(
            None, -0.002
        )
        for a in angles
    ]
    turn = about(axis, gaussian_filter1d(maximum_filter1d(angles[np.argmax(depth, 0)], 21), 6, mode="nearest"))
    for name in names:
        rotations[name] = turn @ rotations[name]
