"""A torch Dataset over what `scenemime export --format dataset` writes."""

from pathlib import Path

import numpy as np
import torch
from PIL import Image
from torch.utils.data import Dataset

from scenemime.errors import InputError
from scenemime.export.dataset import PARAMETERS
from scenemime.export.dataset_views import frame_file
from scenemime.storage import load_arrays

_SHARED = (
    "global_orient",
    "body_pose",
    "transl",
    "smpl_joints",
    "keypoints3d",
    "keypoints3d_conf",
    "joints",
    "contacts",
)


class ClipDataset(Dataset[dict[str, torch.Tensor]]):
    """Clips of `length` frames from one phone each, `stride` frames apart, in which that phone sees the person.

    Every value but `betas` has the frames as its first axis. Bodies are in the room's frame, and `R` and `T` take the
    camera there. With a `size` (width, height) all pictures are stretched to it, so that any clips can share a batch.
    """

    def __init__(
        self, root: Path | str, length: int = 16, stride: int = 8, size: tuple[int, int] | None = None
    ) -> None:
        if min(length, stride) < 1:
            raise InputError("the length and the stride of clips must be at least 1")
        self.length, self.size, self._clips = length, size, list[tuple[Path, int, dict[str, np.ndarray], int]]()
        if not (files := sorted(Path(root).rglob(PARAMETERS))):
            raise InputError(f"{root}: no data set here; write one with `scenemime export --format dataset`")
        for file in files:
            take = load_arrays(file, "phones", "betas", *_SHARED)
            for number in range(1, len(take["phones"]) + 1):
                camera = load_arrays(file.parent / f"v{number}" / "cameras.npz", "K_frames", "R", "T", "seen")
                arrays = {name: take[name] for name in ("betas", *_SHARED)}
                arrays |= {f"keypoints2d{end}": take[f"keypoints2d_v{number}{end}"] for end in ("", "_conf")}
                arrays |= {
                    "bbox_xyxy": take[f"bbox_xyxy{number}"],
                    "K": camera["K_frames"],
                    "R": camera["R"],
                    "T": camera["T"],
                }
                starts = range(0, len(camera["seen"]) - length + 1, stride)
                self._clips += [
                    (file.parent, number, arrays, k) for k in starts if camera["seen"][k : k + length].all()
                ]

    def __len__(self) -> int:
        return len(self._clips)

    def __getitem__(self, index: int) -> dict[str, torch.Tensor]:
        """`images` (L, 3, H, W) are RGB from 0 to 1, `masks` (L, H, W) bool, `depths` (L, H, W) metres or 0."""
        folder, number, arrays, start = self._clips[index]
        clip = {
            name: values[0] if name == "betas" else values[start : start + self.length]
            for name, values in arrays.items()
        }
        with Image.open(frame_file(folder, number, "images", start)) as first:
            size, scale = self.size or first.size, np.divide(self.size or first.size, first.size)

        def read(kind: str, resampling: Image.Resampling = Image.Resampling.NEAREST) -> np.ndarray:
            paths = (frame_file(folder, number, kind, start + k) for k in range(self.length))
            return np.array([Image.open(path).resize(size, resampling) for path in paths])

        kinds = [kind for kind in ("depths_refined", "depths") if frame_file(folder, number, kind, start).exists()]
        clip["images"] = read("images", Image.Resampling.BILINEAR).transpose(0, 3, 1, 2) / np.float32(255)
        clip["masks"] = read("masks") > 127
        clip["depths"] = read(kinds[0]) / np.float32(1000) if kinds else np.zeros(clip["masks"].shape)
        clip["K"] = (
            np.array([[scale[0], 0, scale[0] / 2 - 0.5], [0, scale[1], scale[1] / 2 - 0.5], [0, 0, 1]]) @ clip["K"]
        )
        clip["keypoints2d"] = (clip["keypoints2d"] + 0.5) * scale - 0.5
        clip["bbox_xyxy"] = clip["bbox_xyxy"] * np.tile(scale, 2)
        return {
            name: torch.tensor(v, dtype=torch.bool if v.dtype == bool else torch.float32) for name, v in clip.items()
        }
