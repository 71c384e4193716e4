"""Places on the floor as complex numbers, so that turning one is a product."""

import numpy as np


def flat(points: np.ndarray) -> np.ndarray:
    """Points (..., 2 or 3) as x + iy."""
    return points[..., 0] + 1j * points[..., 1]


def xy(places: np.ndarray | complex) -> np.ndarray:
    """(..., 2)"""
    return np.stack([np.real(places), np.imag(places)], -1)


def xyz(places: np.ndarray | complex, heights: np.ndarray | float = 0.0) -> np.ndarray:
    """(..., 3)"""
    return np.stack(np.broadcast_arrays(np.real(places), np.imag(places), heights), -1)


def yaw_of(rotations: np.ndarray) -> np.ndarray:
    """The part of rotations (..., 3, 3) that is about z, which is steady for a body lying down too."""
    return np.arctan2(rotations[..., 1, 0] - rotations[..., 0, 1], rotations[..., 0, 0] + rotations[..., 1, 1])


def wrapped(angles: np.ndarray) -> np.ndarray:
    """From -pi to pi."""
    return (angles + np.pi) % (2 * np.pi) - np.pi


def eased(shares: np.ndarray) -> np.ndarray:
    """From 0 to 1 without a jolt at either end."""
    shares = np.clip(shares, 0, 1)
    return shares * shares * (3 - 2 * shares)
