"""Small H.264 videos, which every phone and browser plays."""

import io
from collections.abc import Iterable, Iterator
from fractions import Fraction

import av
import numpy as np


def encode(pictures: Iterable[np.ndarray], fps: Fraction, **x264: str) -> bytes:
    """An MP4 of RGB pictures (H, W, 3), whose height and width are even."""
    with av.open(file := io.BytesIO(), "w", "mp4") as container:
        stream = container.add_stream("libx264", rate=fps, options=x264)
        stream.codec_context.colorspace = 6  # BT.601, which is how the pictures are converted; untagged, players guess
        for number, picture in enumerate(pictures):
            if number == 0:
                stream.height, stream.width = picture.shape[:2]
            container.mux(stream.encode(av.VideoFrame.from_ndarray(np.ascontiguousarray(picture), "rgb24")))
        container.mux(stream.encode())
    return file.getvalue()


def decode(mp4: bytes, size: tuple[int, int]) -> Iterator[np.ndarray]:
    """The pictures that `encode` was given, at `size`."""
    with av.open(io.BytesIO(mp4), "r", "mp4") as container:
        for frame in container.decode(video=0):
            yield frame.to_ndarray(width=size[0], height=size[1], format="rgb24", interpolation="AREA")
