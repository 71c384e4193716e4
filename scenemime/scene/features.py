"""COLMAP's SIFT features, with pixel centres at whole numbers."""

from dataclasses import dataclass
from functools import cache
from typing import Any

import cv2
import numpy as np

from scenemime.recordings.cameras import resize_pixels
from scenemime.scene.native import pycolmap

IMAGE_SIDE = 960
"""Features and people are found at this size; a person then still has more pixels than the pose network takes."""
MAX_FEATURES = 2000


@dataclass(frozen=True)
class Features:
    """The features of one image."""

    pixels: np.ndarray
    """(M, 2) x and y in the image as it was given."""
    descriptors: np.ndarray
    """(M, 128) uint8, of length 512."""


@cache
def _extractor() -> Any:
    colmap = pycolmap()
    options = colmap.FeatureExtractionOptions()
    options.sift.first_octave = 0  # Doubling the image first takes four times as long.
    options.sift.max_num_features = MAX_FEATURES
    options.sift.peak_threshold = 0.004
    return colmap.FeatureExtractor.create(options, colmap.Device.cpu)


def working_size(size: tuple[int, int]) -> tuple[int, int]:
    """The width and height at which an image of this size is worked on. A small one is not enlarged."""
    factor = min(1, IMAGE_SIDE / max(size))
    return max(16, round(size[0] * factor)), max(16, round(size[1] * factor))


def find_features(rgb: np.ndarray, keep: np.ndarray | None = None) -> Features:
    """The features of an image (H, W, 3), only where the bool mask `keep` (of any size, same view) is true."""
    size = (rgb.shape[1], rgb.shape[0])
    working = working_size(size)
    grey = cv2.cvtColor(np.ascontiguousarray(rgb), cv2.COLOR_RGB2GRAY)
    grey = cv2.resize(grey, working, interpolation=cv2.INTER_AREA)
    keypoints, descriptors = _extractor().extract_from_uint8_array(grey)
    pixels = resize_pixels(np.array([(point.x, point.y) for point in keypoints]).reshape(-1, 2) - 0.5, working, size)
    kept = np.ones(len(pixels), bool) if keep is None else values_at(keep, pixels, size).astype(bool)
    return Features(pixels[kept], np.array(descriptors.data, np.uint8).reshape(-1, 128)[kept])


def values_at(image: np.ndarray, pixels: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """The values (M,) of `image` (h, w) at pixels (M, 2) of an image of another `size` with the same view."""
    shape = (image.shape[1], image.shape[0])
    column, row = np.rint(resize_pixels(pixels, size, shape)).clip(0, np.subtract(shape, 1)).astype(int).T
    return image[row, column]
