"""The masks of one frame's people, as images."""

import cv2
import numpy as np

from scenemime.perception.detections import Detections


def covered(people: Detections, frame_size: tuple[int, int], size: tuple[int, int], margin: int = 0) -> np.ndarray:
    """(H, W) uint8 at `size`: how likely each pixel is to lie within `margin` mask cells of any of the people."""
    people, likely = people.scaled(size[0] / frame_size[0]), np.zeros(size[::-1], np.uint8)
    for mask, to_image in zip(people.masks, people.mask_to_image, strict=True):
        grown = cv2.dilate(mask, np.ones((2 * margin + 1,) * 2, np.uint8))
        likely = np.maximum(likely, cv2.warpAffine(grown, to_image, size))
    return likely


def background(people: Detections, frame_size: tuple[int, int], size: tuple[int, int]) -> np.ndarray:
    """(H, W) at `size`: the pixels that are clear of everybody."""
    return covered(people, frame_size, size, margin=3) < 64
