"""The container of a glTF 2.0 binary: its lists, its accessors and its two chunks."""

import json
import struct
from pathlib import Path
from typing import Any

import numpy as np

VERTICES, INDICES = 34962, 34963
_COMPONENTS = {"uint8": 5121, "uint16": 5123, "uint32": 5125, "float32": 5126}
_TYPES = {(): "SCALAR", (3,): "VEC3", (4,): "VEC4", (4, 4): "MAT4"}


class Gltf:
    """A file that is being put together."""

    def __init__(self) -> None:
        self.document: dict[str, Any] = {"asset": {"version": "2.0", "generator": "scenemime"}, "scene": 0}
        self._binary = bytearray()

    def add(self, kind: str, **item: Any) -> int:
        """Append to one of the document's lists, such as `nodes`. Returns the position there."""
        self.document.setdefault(kind, []).append(item)
        return len(self.document[kind]) - 1

    def array(self, values: np.ndarray, dtype: str = "float32", target: int | None = None, **more: Any) -> int:
        """Store rows of values, and return their accessor."""
        values = np.ascontiguousarray(values, np.dtype(dtype).newbyteorder("<"))
        place = {"byteOffset": len(self._binary), "byteLength": values.nbytes} | ({"target": target} if target else {})
        self._binary += _padded(values.tobytes(), b"\0")
        if dtype == "float32" and values.shape[1:] in ((), (3,)):  # positions and times must state their range
            more |= {"min": np.atleast_1d(values.min(0)).tolist(), "max": np.atleast_1d(values.max(0)).tolist()}
        view, kind = self.add("bufferViews", buffer=0, **place), _TYPES[values.shape[1:]]
        return self.add(
            "accessors", bufferView=view, componentType=_COMPONENTS[dtype], count=len(values), type=kind, **more
        )

    def mesh(self, name: str, faces: np.ndarray, material: dict[str, Any], **attributes: int) -> int:
        """Add a mesh of triangles, whose attributes are accessors."""
        indices, surface = self.array(faces.ravel(), "uint32", INDICES), self.add("materials", name=name, **material)
        return self.add(
            "meshes", name=name, primitives=[{"attributes": attributes, "indices": indices, "material": surface}]
        )

    def save(self, path: Path) -> None:
        """Write the `.glb`."""
        document = self.document | {"buffers": [{"byteLength": len(self._binary)}]}
        text = _padded(json.dumps(document, separators=(",", ":"), allow_nan=False).encode(), b" ")
        with path.open("wb") as file:
            file.write(struct.pack("<4sII", b"glTF", 2, 28 + len(text) + len(self._binary)))
            for kind, chunk in ((b"JSON", text), (b"BIN\0", self._binary)):
                file.write(struct.pack("<I4s", len(chunk), kind))
                file.write(chunk)


def _padded(content: bytes, filler: bytes) -> bytes:
    return content + filler * (-len(content) % 4)
