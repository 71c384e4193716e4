"""The `quality` preset's networks, through `transformers`: a detector, ViTPose, SAM 2 and Prompt Depth Anything."""

import os
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import torch

from scenemime.errors import SetupError

DETECTOR, KEYPOINTS = "PekingU/rtdetr_r50vd_coco_o365", "usyd-community/vitpose-base-simple"
MASKS, DEPTH = "facebook/sam2.1-hiera-tiny", "depth-anything/prompt-depth-anything-vits-hf"
MIN_BOX_SCORE = 0.5
HEAT = (0.3, 0.8)
"""The heights of ViTPose's peaks that count as no confidence and as full confidence."""
IMAGENET_MEAN, IMAGENET_SPREAD = np.array([0.485, 0.456, 0.406]), np.array([0.229, 0.224, 0.225])


class _Network:
    """A model from Hugging Face, or from the folder of its name under `SCENEMIME_MODELS`; on CUDA if there is one."""

    def __init__(self, name: str, kind: str) -> None:
        folder = os.environ.get("SCENEMIME_MODELS")
        self._name, self._source = name, str(Path(folder, name).resolve()) if folder else name
        self._device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
        self._model = self._load(kind, use_safetensors=True).to(self._device).eval()

    def _load(self, kind: str, **options: Any) -> Any:
        try:
            import transformers
        except ImportError:
            raise SetupError("The quality preset needs transformers. Run: pip install '.[quality]'") from None
        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        try:
            if self._source != self._name and not Path(self._source).is_dir():
                raise FileNotFoundError(f"{self._source}: no such folder")
            return getattr(transformers, kind).from_pretrained(self._source, trust_remote_code=False, **options)
        except (OSError, ValueError) as error:
            raise SetupError(
                f"The model {self._name} cannot be loaded ({str(error).splitlines()[0]}). Download it from Hugging "
                f"Face into $SCENEMIME_MODELS/{self._name}, or use the fast preset"
            ) from None

    def _run(self, inputs: Any, **options: Any) -> Any:
        with torch.inference_mode():
            return self._model(**{name: value.to(self._device) for name, value in inputs.items()}, **options)


class Detector(_Network):
    """Finds people, also from behind."""

    def __init__(self) -> None:
        super().__init__(DETECTOR, "AutoModelForObjectDetection")
        self._processor = self._load("AutoImageProcessor")

    def __call__(self, rgb: np.ndarray) -> np.ndarray:
        """(N, 2, 2) the corners of the people's boxes in an upright image, the likeliest first."""
        outputs = self._run(self._processor(images=rgb, return_tensors="pt"))
        (found,) = self._processor.post_process_object_detection(outputs, MIN_BOX_SCORE, [rgb.shape[:2]])
        people = np.array([self._model.config.id2label[label] == "person" for label in found["labels"].tolist()], bool)
        boxes, scores = (found[key].cpu().numpy()[people] for key in ("boxes", "scores"))
        return boxes[np.argsort(-scores)].reshape(-1, 2, 2) - 0.5


class VitPose(_Network):
    """Reads COCO's keypoints."""

    def __init__(self) -> None:
        super().__init__(KEYPOINTS, "VitPoseForPoseEstimation")
        self._processor = self._load("AutoImageProcessor")

    def __call__(self, rgb: np.ndarray, box: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Pixels (17, 2) and confidence (17,) of the person between the corners `box` (2, 2) of an upright image."""
        boxes = [[np.r_[box[0], box[1] - box[0]].tolist()]]
        outputs = self._run(self._processor(rgb, boxes=boxes, return_tensors="pt"))
        ((found,),) = self._processor.post_process_pose_estimation(outputs, boxes=boxes)
        return found["keypoints"].numpy(), np.interp(found["scores"].numpy(), HEAT, (0, 1))


class Segmenter(_Network):
    """SAM 2. Its own image processor needs torchvision, and for a square image does no more than is done here."""

    def __init__(self) -> None:
        super().__init__(MASKS, "Sam2Model")
        self.size: int = self._model.config.prompt_encoder_config.image_size

    def __call__(self, rgb: np.ndarray, box: np.ndarray, inside: np.ndarray) -> np.ndarray:
        """Logits of the mask of what fills `box` (2, 2) and holds the pixels `inside` (N, 2), in an image of `size`."""
        pixels = ((rgb / 255 - IMAGENET_MEAN) / IMAGENET_SPREAD).transpose(2, 0, 1)
        arrays = {"pixel_values": pixels, "input_boxes": box.reshape(1, 4), "input_points": inside[None]}
        inputs = {name: torch.tensor(array[None], dtype=torch.float32) for name, array in arrays.items()}
        inputs["input_labels"] = torch.ones((1, 1, len(inside)), dtype=torch.int32)
        return self._run(inputs, multimask_output=False).pred_masks[0, 0, 0].cpu().numpy()


class DepthRefiner(_Network):
    """Prompt Depth Anything, which sharpens LiDAR's depth by the colour image."""

    def __init__(self) -> None:
        super().__init__(DEPTH, "PromptDepthAnythingForDepthEstimation")
        self._processor = self._load("AutoImageProcessor")

    def __call__(self, rgb: np.ndarray, metres: np.ndarray) -> np.ndarray:
        """Metres (H, W) from an upright image and its depth (H, W). What was not measured stays 0."""
        if not (measured := metres > 0).any():
            return metres
        prompt = np.where(measured, metres, np.median(metres[measured]))
        inputs = self._processor(images=rgb, prompt_depth=prompt, prompt_scale_to_meter=1.0, return_tensors="pt")
        refined = self._run(inputs).predicted_depth[0].cpu().numpy()
        # The nearest pixel, since a mean would put points into the air at every edge.
        return cv2.resize(refined, metres.shape[::-1], interpolation=cv2.INTER_NEAREST_EXACT) * measured
