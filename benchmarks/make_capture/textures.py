"""Procedural textures: RGB from 0 to 1."""

import cv2
import numpy as np
from numpy.random import Generator

from benchmarks.make_capture.geometry import ramp

Range = tuple[float, float]


def noise(rng: Generator, h: int, w: int, cells_y: int, cells_x: int | None = None) -> np.ndarray:
    """(h, w) smooth noise of about unit variance."""
    g = rng.standard_normal((cells_y, cells_x or cells_y)).astype("f4")
    return cv2.resize(g, (w, h), interpolation=cv2.INTER_CUBIC)


def fractal(rng: Generator, h: int, w: int, lo: int = 4, octaves: int = 6) -> np.ndarray:
    """(h, w, 1) noise of many scales."""
    return sum(noise(rng, h, w, lo << k) * 0.75**k for k in range(octaves))[..., None] / 1.5


def colour(rng: Generator, sat: Range = (0.2, 0.7), val: Range = (0.3, 0.9)) -> np.ndarray:
    """A random hue, with saturation and value in these ranges."""
    hsv = np.array([[[rng.uniform(0, 360), rng.uniform(*sat), rng.uniform(*val)]]], "f4")
    return cv2.cvtColor(hsv, cv2.COLOR_HSV2RGB)[0, 0]


def tex_shapes(
    rng: Generator,
    h: int,
    w: int,
    count: int,
    r_lo: float,
    r_hi: float,
    words: int = 0,
    palette: list[np.ndarray] | None = None,
) -> np.ndarray:
    """Overlapping random shapes and lettering: posters, rugs, cartons."""
    palette = palette or [colour(rng, val=(0.12, 1)) for _ in range(7)] + [np.full(3, 0.9), np.full(3, 0.1)]

    def pick() -> tuple[float, ...]:
        return tuple(
            float(x) for x in 255 * np.clip(palette[rng.integers(len(palette))] * rng.uniform(0.85, 1.1), 0, 1)
        )

    img = np.full((h, w, 3), pick(), "u1")
    for r in np.sort(r_lo * (r_hi / r_lo) ** (rng.random(count) ** 2))[::-1]:
        c = rng.uniform(0, 1, 2) * (w, h)
        if rng.random() < 0.3:
            cv2.circle(img, tuple(int(x) for x in c), int(r * 0.7), pick(), -1, cv2.LINE_AA)
        else:
            cv2.fillPoly(img, [(c + rng.uniform(-r, r, (rng.integers(3, 6), 2))).astype("i4")], pick(), cv2.LINE_AA)
    for _ in range(words):
        text = "".join(rng.choice(list("ABCDEFGHKMNPRSTUWXZ2345789"), rng.integers(3, 9)))
        cv2.putText(
            img,
            text,
            (int(rng.uniform(0, 0.6) * w), int(rng.uniform(0.1, 1) * h)),
            cv2.FONT_HERSHEY_DUPLEX,
            rng.uniform(0.8, 2) * w / 512,
            pick(),
            3,
            cv2.LINE_AA,
        )
    return img.astype("f4") / 255


def tex_courses(
    rng: Generator,
    h: int,
    w: int,
    course: int,
    length: int,
    base: np.ndarray,
    joint: np.ndarray | float,
    joint_px: int,
    spread: float,
) -> np.ndarray:
    """Staggered rows of pieces, each with its own shade: planks or bricks."""
    img = np.empty((h, w, 3), "f4")
    for y in range(0, h, course):
        x = -int(rng.uniform(0, length))
        while x < w:
            n = int(length * rng.uniform(0.7, 1.3))
            img[y : y + course, max(x, 0) : max(x + n, 0)] = base * (
                1 + spread * rng.normal() + 0.025 * rng.normal(size=3)
            )
            img[y : y + course, max(x, 0) : max(x + joint_px, 0)] = joint
            x += n
        img[y : y + joint_px] = joint
    return img


def tex_wood(rng: Generator, h: int, w: int, base: np.ndarray | float) -> np.ndarray:
    """Grain and knots on a base colour."""
    grain = noise(rng, h, w, h // 3, w // 40) * 0.06 + noise(rng, h, w, h // 10, w // 60) * 0.06
    knots = ramp(noise(rng, h, w, h // 9, w // 14), 2.0, 2.9) * 0.5
    return base * (1 + grain - knots)[..., None]


def tex_plaid(rng: Generator, n: int = 256) -> np.ndarray:
    """A grey check, to be tinted."""
    stripes = np.repeat(rng.uniform(0.72, 1, 16), n // 16).astype("f4")
    return np.repeat((stripes[:, None] * stripes[None])[..., None], 3, -1) * (1.1 + 0.05 * fractal(rng, n, n))
