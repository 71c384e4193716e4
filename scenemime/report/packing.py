"""Arrays and files as compact text for the page. `viewer/unpack.js` reads them."""

import base64
import hashlib
import zlib
from typing import Any

import numpy as np


class Packer:
    """Collects what a page needs in bulk. Equal content, such as the body's faces, is kept once."""

    def __init__(self) -> None:
        self.blobs: dict[str, str] = {}

    def file(self, content: bytes) -> str:
        """The key under which these bytes are kept."""
        key = hashlib.sha256(content).hexdigest()[:16]
        self.blobs[key] = base64.b64encode(content).decode()
        return key

    def array(self, values: np.ndarray, step: float = 1, order: int = 1) -> dict[str, Any]:
        """Keep finite values (N, ...) as multiples of `step`, and return the entry that stands for them.

        Rows are differenced `order` times, which leaves small numbers. Those are made positive and sorted by column
        and by byte, so that deflate meets long runs of zeros.
        """
        rows = (
            np.rint(np.asarray(values) / step)
            .astype(np.int32)
            .reshape(len(values), np.prod(values.shape[1:], dtype=int))
        )
        for _ in range(order):
            rows = np.diff(rows, axis=0, prepend=np.int32(0))
        positive = np.ascontiguousarray(((rows << 1) ^ (rows >> 31)).T, "<i4")
        planes = positive.view(np.uint8).reshape(-1, 4).T.tobytes()
        return {"packed": self.file(zlib.compress(planes, 4)), "shape": rows.shape, "step": step, "order": order}
