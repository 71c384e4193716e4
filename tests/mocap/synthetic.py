"""A made-up actor and phones that see the actor's keypoints, without any video."""

from dataclasses import fields
from functools import cache

import numpy as np

from scenemime.body.model import load_body_model
from scenemime.mocap import anatomy
from scenemime.mocap.cameras import Cameras
from scenemime.mocap.figure import Figure
from scenemime.mocap.rig import Pose
from scenemime.mocap.view import CLOUD_SIZE, OUTLINE_SIZE, View
from scenemime.perception.detections import TORSO
from scenemime.rotations import Z, about, unit

CAMERAS = Cameras(np.arange(1), np.eye(4)[None], 0.0, 1.0, np.arange(1), 1.0, 1.0, 0.5)


@cache
def figure():
    return Figure.of(load_body_model())


def dance(times, seed=0, at=(0.0, 0.0), liveliness=1.0):
    """A smooth motion that never repeats."""
    rng = np.random.default_rng(seed)
    rates, phases = rng.uniform(0.1, 0.9, (2, len(anatomy.USUAL) + 4)), rng.uniform(0, 7, (2, len(anatomy.USUAL) + 4))
    waves = liveliness * np.sin(2 * np.pi * rates * times[:, None, None] + phases).mean(1)
    angles = np.clip(anatomy.USUAL + 0.4 * anatomy.SPREAD * waves[:, 4:], anatomy.LOW, anatomy.HIGH)
    root = np.r_[at, 0.95] + waves[:, :3] * [0.3, 0.3, 0.04]
    return Pose(root, about(Z, waves[:, 3]), angles, np.zeros(figure().shared_size))


def joints_of(pose):
    return figure().posed(pose).place(figure().joints)


def film(pose, times, azimuth, noise=0.0, seed=0):
    """The view, in the room's frame, of a phone 3 m from the origin. It has ranges, but no cloud and no outline."""
    points = figure().posed(pose).place(figure().keypoints)
    origins = np.tile([3 * np.cos(azimuth), 3 * np.sin(azimuth), 1.4], (len(times), 1))
    offsets = points + np.random.default_rng(seed).normal(0, noise, points.shape) - origins[:, None]
    outline = np.full((len(times), OUTLINE_SIZE, 3), np.nan)
    return View(
        times=times,
        origins=origins,
        centres=points[:, TORSO].mean(1),
        rays=unit(offsets),
        confidence=np.ones(points.shape[:2]),
        ranges=np.linalg.norm(offsets, axis=2) - 0.06,
        cloud=np.full((len(times), CLOUD_SIZE, 3), np.nan),
        outline=outline,
        outward=outline,
        beyond=outline[..., 0],
    )


def together(*views):
    """One phone's view of several people."""
    both = View(*(np.concatenate([getattr(view, field.name) for view in views]) for field in fields(View)))
    return both[np.argsort(both.times, kind="stable")]
