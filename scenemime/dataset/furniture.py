"""Build the seats and steps that a motion rests on, and clutter beside its path."""

from dataclasses import replace
from itertools import product

import numpy as np
from scipy.ndimage import binary_opening

from scenemime.dataset.boxes import Box, swept_spheres
from scenemime.motion.legs import ANKLES, BALLS, HIPS
from scenemime.motion.motion import Motion
from scenemime.motion.plant import SNAP
from scenemime.motion.signals import smooth, speed, stretches
from scenemime.rotations import Z, about

_TOUCH = 0.02
"""A support may cut this far into the body."""


def seated(motion: Motion) -> np.ndarray:
    """(T,) the frames in which a motion that is known to use a seat sits on it: the hips are still, at their lowest."""
    hips = smooth(motion.joints[:, HIPS].mean(1), 2)
    still = binary_opening(speed(hips) < 0.15, np.ones(8))
    if not still.any():
        return still
    lowest = np.percentile(hips[still, 2], 5)
    return still & (hips[:, 2] < lowest + 0.05) & (lowest < motion.body.joints[HIPS[0], 2] - 0.05)


def seats(motion: Motion, sitting: np.ndarray, rng: np.random.Generator) -> list[Box]:
    """A seat under each place where the body sits, with a back if the body leaves room for one."""
    hips, spheres, boxes = motion.joints[:, HIPS].mean(1), swept_spheres(motion), list[Box]()
    for run in sorted(stretches(sitting), key=lambda run: run.start - run.stop):
        place = np.median(hips[run], axis=0)
        if any(np.linalg.norm((box.origin - place)[:2]) < 0.2 for box in boxes):
            continue
        top, half = np.percentile(hips[run, 2], 25) - motion.body.seat_depth, rng.uniform(0.2, 0.28)
        frame = _frame(place, motion.rotations[run, 0])
        spans = product((-0.22, -0.14), (0.22, 0.16, 0.1, 0.05), (half, 0.15))
        seat = _largest([frame.spanning((back, -y, top - 0.06), (front, y, top)) for back, front, y in spans], spheres)
        boxes.append(seat)
        backs = [frame.spanning((-x - 0.04, -half, top), (-x, half, top + 0.42)) for x in (0.14, 0.18, 0.22, 0.26)]
        if rng.random() < 0.6:
            boxes += [back for back in backs if back.clearance(spheres) > -0.01][:1]
        base = frame.spanning((seat.low[0], seat.low[1], 0), (seat.high[0] - 0.03, seat.high[1], top - 0.06))
        if rng.random() < 0.5 and base.clearance(spheres) > 0:
            boxes.append(base)
    return boxes


def steps(motion: Motion) -> list[Box]:
    """A block under each foot that rests above the floor, as large as the other footfalls leave room for."""
    spheres, boxes = swept_spheres(motion), list[Box]()
    for ankle, ball in zip(ANKLES, BALLS, strict=True):
        for run in stretches(motion.contacts[:, ankle] | motion.contacts[:, ball]):
            soles = motion.joints[run, ankle, None] + motion.body.sole @ motion.rotations[run, ankle].swapaxes(1, 2)
            top, place = np.median(soles[..., 2].min(1)), np.median(soles[:, 1], axis=0)
            underfoot = np.append(place[:2], [top - 0.03, 0])[None]
            if top < SNAP or any(abs(b.high[2] - top) < 0.025 and b.clearance(underfoot) < -0.004 for b in boxes):
                continue
            frame = _frame(place, motion.rotations[run, ankle])
            spans = product((-0.24, -0.17, -0.11, -0.06, -0.03), (0.14, 0.07, 0.02), (0.3, 0.15, 0.06))
            boxes.append(
                _largest([frame.spanning((back, -y, 0), (front, y, top)) for back, front, y in spans], spheres)
            )
    return boxes


def clutter(motion: Motion, overlap: float, rng: np.random.Generator) -> list[Box]:
    """Boxes and table tops pushed up to the path, until the nearest cut up to `overlap` into the body."""
    spheres, boxes = swept_spheres(motion), []
    for _ in range(rng.integers(2, 4 + len(motion) // 150)):
        yaw, top, half = rng.uniform(0, 2 * np.pi), rng.choice([0.2, 0.45, 0.75, 1.2]) * rng.uniform(0.8, 1.2), 0.3
        bottom = top - 0.05 if 0.6 < top < 0.9 and rng.random() < 0.5 else 0.0
        size = rng.uniform(0.5, 2.0, 2) * half
        start = motion.root[rng.integers(len(motion))] * [1, 1, 0]
        box = Box(start, yaw, np.array([0, -size[1], bottom]), np.array([2 * size[0], size[1], top]))
        wanted = rng.uniform(-overlap, 0.04 if overlap else 0.2)
        for _ in range(60):
            if (short := wanted - box.clearance(spheres)) <= 0:
                boxes.append(box)
                break
            box = replace(box, origin=box.origin + about(Z, yaw)[:, 0] * max(short, 0.01))
    return boxes


def _frame(place: np.ndarray, rotations: np.ndarray) -> Box:
    """An empty box on the floor under `place`, facing as the rotations do on average."""
    left = rotations[:, :, 1].mean(0)
    return Box(place * [1, 1, 0], float(np.arctan2(-left[0], left[1])), np.zeros(3), np.zeros(3))


def _largest(candidates: list[Box], spheres: np.ndarray) -> Box:
    """The largest of the boxes that cut about least into the body."""
    spheres = spheres[np.linalg.norm((spheres[:, :3] - candidates[0].origin)[:, :2], axis=1) < 0.6]
    clearances = np.array([box.clearance(spheres) for box in candidates])
    fitting = np.flatnonzero(clearances >= min(clearances.max() - 0.003, -_TOUCH))
    return max((candidates[index] for index in fitting), key=lambda box: float(np.prod(box.high - box.low)))
