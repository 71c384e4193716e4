"""Put a motion on its supports: planted feet lie flat and still, and a seated pelvis rests on the seat."""

from dataclasses import replace

import numpy as np
from scipy.ndimage import binary_closing, binary_opening, maximum_filter1d

from scenemime.body.body import Body
from scenemime.motion.balance import balance
from scenemime.motion.crossing import uncross
from scenemime.motion.legs import ANKLES, BALLS, HIPS, reach_ankles
from scenemime.motion.motion import FPS, Motion
from scenemime.motion.signals import smooth, speed, stretches
from scenemime.rotations import X, Y, Z, about, blend, rotate, swing
from scenemime.scene.heightmap import HeightMap

STILL = 0.35
"""A point slower than this, in m/s, may be resting; the limit grows with the body's speed."""
SNAP = 0.08
"""A resting foot this near a surface is put on it."""
SEAT_SNAP = 0.12
CLEARANCE = 0.015
"""The least height of a swinging foot."""


def plant(motion: Motion, ankles: np.ndarray, ground: HeightMap | None = None) -> Motion:
    """Clean `motion`, whose ankles should follow `ankles` (T, 2, 3), on a floor at z = 0 with `ground` on it.

    A foot that rests well away from any surface, as on stairs that the scene lacks, keeps its own level.
    """
    body, world = motion.body, motion.rotations.copy()
    soles = _soles(body, world, ankles)
    resting = _resting(soles, motion.root)
    drop = _height_error(soles, resting, ground)
    ankles, root, contacts = ankles - drop * Z, motion.root - drop * Z, np.zeros_like(motion.contacts)
    for leg in (0, 1):
        foot, ankles[:, leg], touching = _plant_foot(
            body, world[:, ANKLES[leg]], ankles[:, leg], resting[:, leg], ground
        )
        world[:, ANKLES[leg]] = foot
        contacts[:, [ANKLES[leg], BALLS[leg]]] = touching
        heel_up = np.clip(-np.arcsin(foot[:, 2, 0].clip(-1, 1)), 0, 1.3)
        ball = ankles[:, leg] + foot @ body.sole[1]
        low = np.interp(ball[:, 2] - _surface(ball, ground), [0.02, 0.07], [1, 0])
        bent = smooth(maximum_filter1d(np.maximum(touching[:, 1], low), 3), 0.7)
        world[:, BALLS[leg]] = foot @ about(Y, -heel_up * bent)
    if ground is not None:
        root, contacts[:, 0] = _seat(replace(motion, root=root), ground)
    planted = reach_ankles(Motion(body, root, world, contacts, motion.start), ankles)
    return uncross(balance(planted))


def _soles(body: Body, world: np.ndarray, ankles: np.ndarray) -> np.ndarray:
    """(T, leg, heel or ball, 3)"""
    return ankles[:, :, None] + rotate(world[:, ANKLES, None], body.sole)


def _resting(soles: np.ndarray, root: np.ndarray) -> np.ndarray:
    """(T, leg) whether the lower end of a foot is still."""
    low = soles[..., 2] < soles[..., 2].min(2, keepdims=True) + 0.03
    pace = speed(smooth(root, 3.0))[:, None]
    still = np.where(low, speed(soles), np.inf).min(2) < STILL + 0.25 * pace
    padded = binary_closing(np.pad(still, ((4, 4), (0, 0)), "edge"), np.ones((3, 1)))
    return np.where(pace > 1.8, padded[4:-4], binary_opening(padded, np.ones((4, 1)))[4:-4])


def _surface(points: np.ndarray, ground: HeightMap | None) -> np.ndarray:
    """The height of the surface nearest each point. A height map holds the table top, and not the floor under it."""
    top = np.zeros(points.shape[:-1]) if ground is None else ground.at(points[..., :2])
    return np.where(np.abs(top - points[..., 2]) < np.abs(points[..., 2]), top, 0.0)


def _height_error(soles: np.ndarray, resting: np.ndarray, ground: HeightMap | None) -> float:
    """How far the whole motion floats above its supports."""
    gaps = (soles[..., 2] - _surface(soles, ground)).min(2)
    gaps = gaps[resting] if resting.any() else gaps.min(1)
    return float(np.median(gaps[gaps <= np.percentile(gaps, 5) + 0.04]))


def _plant_foot(
    body: Body, foot: np.ndarray, ankle: np.ndarray, resting: np.ndarray, ground: HeightMap | None
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """One foot's rotations, its ankle's path, and whether heel and ball touch (T, 2)."""
    tilt = np.arccos(foot[:, 2, 2].clip(-1, 1))
    level = smooth(resting * np.interp(tilt, [0.17, 0.4], [1, 0]), 0.7) * np.interp(tilt, [0.3, 0.6], [1, 0])
    foot = blend(foot, swing(foot @ Z, Z) @ foot, level)
    sole = ankle[:, None] + rotate(foot[:, None], body.sole)
    pivot, frames = sole[..., 2].argmin(1), np.arange(len(foot))
    lowest = sole[frames, pivot]
    shift, planted = np.zeros_like(ankle), np.zeros_like(resting)
    for run in stretches(resting & (foot[:, 2, 2] > 0.1)):
        slide = np.diff(sole[run], axis=0)[np.arange(run.stop - run.start - 1), pivot[run][1:]]
        slide = np.vstack([np.zeros(3), slide.cumsum(0)])
        slide -= smooth(slide, 2.0 * FPS) if len(slide) > 4 * FPS else slide.mean(0)
        own = np.median(lowest[run], axis=0)
        surface = float(_surface(np.append(np.median(sole[run].mean(1), axis=0)[:2], own[2]), ground))
        if abs(own[2] - surface) < SNAP or own[2] < 0:
            height = surface
        elif np.median(tilt[run]) < 0.35 and len(slide) > 5:
            height = own[2]
        else:
            continue
        shift[run] = np.c_[-slide[:, :2], height - lowest[run, 2]]
        planted[run] = True
    if planted.any():
        between = np.stack([np.interp(frames, frames[planted], axis) for axis in shift[planted].T], 1)
        shift = np.where(planted[:, None], shift, smooth(between, 1.0))
    tip = ankle + foot @ (body.sole[1] + 0.05 * X)
    sunk = -(np.minimum(lowest[:, 2], tip[:, 2]) + shift[:, 2]) + CLEARANCE
    airborne = 1 - smooth(maximum_filter1d(planted.astype(float), 3), 0.6)
    shift[:, 2] += ~planted * airborne * smooth(maximum_filter1d((sunk * ~planted).clip(0), 3), 1.0)
    shift[:, 2] = np.maximum(shift[:, 2], -lowest[:, 2])
    return foot, ankle + shift, planted[:, None] & (sole[..., 2] < lowest[:, 2:] + 0.015)


def _seat(motion: Motion, ground: HeightMap) -> tuple[np.ndarray, np.ndarray]:
    """The pelvis's path, moved onto any seat that it nearly rests on, and the frames in which it sits."""
    hips = motion.joints[:, HIPS].mean(1)
    around = np.array([[0, 0], [0.05, 0], [-0.05, 0], [0, 0.05], [0, -0.05]])
    seat = np.median(ground.at(hips[:, None, :2] + around), axis=1)
    gap = hips[:, 2] - motion.body.seat_depth - seat
    sitting = (seat > 0.15) & (np.abs(gap) < SEAT_SNAP) & (speed(smooth(hips, 2.0)) < 0.2)
    sitting = binary_opening(np.pad(sitting, 8, "edge"), np.ones(8))[8:-8]
    lift = np.zeros(len(gap))
    for run in stretches(sitting):
        lift[max(run.start - 6, 0) : run.stop + 6] = -np.median(gap[run])
    return motion.root + smooth(lift, 4.0)[:, None] * Z, sitting
