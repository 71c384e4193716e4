"""How the operators move their phones."""

import numpy as np
from numpy.random import Generator
from scipy.interpolate import CubicSpline
from scipy.ndimage import gaussian_filter1d
from scipy.spatial.transform import Rotation

from benchmarks.make_capture.body import Body, Motion
from benchmarks.make_capture.geometry import nearest_rotation, ramp, wobble
from benchmarks.make_capture.room import Room
from scenemime.recordings.cameras import rigid
from scenemime.rotations import Z, about, basis, unit

SCAN_FPS, SCAN_FRAMES = 1, 120


class HandHeld:
    """A camera that looks from `eye` along `gaze` (both sampled at t), with sway and tremor."""

    def __init__(
        self, rng: Generator, t: np.ndarray, eye: np.ndarray, gaze: np.ndarray, portrait: bool = False
    ) -> None:
        eye = eye + 0.012 * wobble(rng, t, 0.3, 1.2, 3) + 0.003 * wobble(rng, t, 1.4, 2.2, 3)
        turn = basis(gaze, -Z)[..., [2, 1, 0]] * [-1, 1, 1]
        shake = np.radians(
            1.0 * wobble(rng, t, 0.1, 0.6, 3) + 0.25 * wobble(rng, t, 0.8, 2.5, 3) + 0.04 * wobble(rng, t, 5, 10, 3)
        )
        turn = turn @ Rotation.from_rotvec(shake).as_matrix() @ about(Z, np.pi / 2 * portrait)
        self.eye, self.turn = CubicSpline(t, eye), CubicSpline(t, turn)

    def __call__(self, t: np.ndarray | float) -> np.ndarray:
        """(..., 4, 4) camera-to-room."""
        return rigid(nearest_rotation(self.turn(t)), self.eye(t))


def scan_path(rng: Generator, room: Room) -> HandHeld:
    """Two laps near the middle looking outwards, low then high, and a wide lap looking inwards."""
    duration = SCAN_FRAMES / SCAN_FPS
    t = np.arange(-1, duration + 1, 0.02)
    u = t / duration
    lap = rng.uniform(0, 2 * np.pi) + 2 * np.pi * np.interp(u, [-1, 0, 0.56, 1, 2], [-3.5, 0, 2, 3.1, 5.6])
    lap = gaussian_filter1d(lap, 60, mode="nearest")
    inward = ramp(u, 0.52, 0.66)
    radius = (room.half - 2.5) * (1 - inward[:, None]) + (room.half - 1.45) * inward[:, None]
    eye = np.c_[radius * np.c_[np.cos(lap), np.sin(lap)], 1.45 + 0.06 * wobble(rng, t, 0.02, 0.08, 1)]
    yaw = lap + 0.25 - np.pi * inward + 0.25 * inward * np.sin(2 * np.pi * u * 9)
    pitch = np.radians(
        np.interp(u, [0, 0.25, 0.3, 0.52, 0.62], [-27, -27, -3, -3, -24]) + 5 * np.sin(2 * np.pi * u * 13)
    )
    return HandHeld(rng, t, eye, np.c_[np.cos(yaw) * np.cos(pitch), np.sin(yaw) * np.cos(pitch), np.sin(pitch)])


def take_paths(rng: Generator, room: Room, body: Body, motion: Motion, portrait: bool) -> list[HandHeld]:
    """Two operators who follow the actor loosely, stay clear of furniture and stay 60 to 120 degrees apart."""
    t, joints = motion.times, body.smpl_joints(motion.bones)

    def smooth(x: np.ndarray, seconds: float) -> np.ndarray:
        return gaussian_filter1d(x, seconds / motion.dt, axis=0, mode="nearest")

    pelvis = joints[:, 0]
    aim = smooth(np.c_[pelvis[:, :2], (joints[..., 2].min(1) + joints[..., 2].max(1)) / 2 + 0.03], 0.35)
    anchor = (0.6 * smooth(pelvis, 1.0) + 0.4 * pelvis.mean(0)) * [1, 1, 0]
    for _ in range(20000):
        first, gap, orbit = (
            rng.uniform(0, 2 * np.pi),
            rng.choice([-1, 1]) * np.radians(rng.uniform(70, 110)),
            rng.choice([-1, 1]) * rng.uniform(0.04, 0.08),
        )
        eyes = []
        for azimuth in (first, first + gap):
            angle = azimuth + (orbit + rng.uniform(-0.02, 0.02)) * (t - t.mean())
            eyes.append(
                anchor
                + np.c_[
                    np.c_[np.cos(angle), np.sin(angle)] * rng.uniform(2.5, 3.1),
                    np.full(len(t), rng.uniform(1.25, 1.55)),
                ]
            )
        rays = [(e - pelvis)[:, :2] for e in eyes]
        apart = np.degrees(np.arccos((unit(rays[0]) * unit(rays[1])).sum(1)))
        if (
            apart.min() > 62
            and apart.max() < 118
            and min(np.linalg.norm(r, axis=1).min() for r in rays) > 2.35
            and all(room.clearance(e[::20]).min() > 0.25 for e in eyes)
        ):
            return [HandHeld(rng, t, e, aim - e, portrait) for e in eyes]
    raise SystemExit("no room for the cameras: try another seed")
