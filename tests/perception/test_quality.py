"""The quality preset's loading code and geometry, on tiny random models of the real classes."""

from pathlib import Path

import numpy as np
import pytest

from scenemime.errors import SetupError
from scenemime.perception import heavy
from scenemime.perception.blazepose import BlazePose, Crop
from scenemime.perception.detections import COCO, KEYPOINT, Detections
from scenemime.perception.quality import QualityPose
from scenemime.perception.stages import quarter_turns, sharpen, sharpened
from scenemime.perception.tracker import find_people
from scenemime.perception.weights import pose_weights
from scenemime.recordings import open_recording
from scenemime.recordings.refined import with_refined

transformers = pytest.importorskip("transformers")
RECORDING = Path(__file__).parents[2] / "examples" / "room" / "takes" / "sit" / "b.zip"


def tiny_models():
    t, small = transformers, {"hidden_size": 16, "num_attention_heads": 1}
    resnet = t.RTDetrResNetConfig(embedding_size=8, hidden_sizes=[8] * 4, depths=[1] * 4, out_indices=[2, 3, 4])
    detector = t.RTDetrConfig(
        backbone_config=resnet, encoder_in_channels=[8] * 3, decoder_in_channels=[16] * 3, encoder_hidden_dim=16,
        d_model=16, encoder_ffn_dim=16, decoder_ffn_dim=16, encoder_attention_heads=1, decoder_attention_heads=1,
        decoder_layers=1, num_queries=4, id2label={0: "person", 1: "chair"},
    )  # fmt: skip
    vit = t.VitPoseBackboneConfig(num_hidden_layers=1, out_indices=[1], **small)
    hiera = {"hidden_size": 8, "embed_dim_per_stage": [8, 16, 32, 64], "blocks_per_stage": [1, 1, 1, 1]}
    vision = {
        "backbone_config": t.Sam2HieraDetConfig(image_size=[256, 256], global_attention_blocks=[], **hiera),
        "backbone_channel_list": [64, 32, 16, 8],
        "backbone_feature_sizes": [[64, 64], [32, 32], [16, 16]],
        "fpn_hidden_size": 16,
    }
    sam = t.Sam2Config(
        vision_config=vision,
        prompt_encoder_config={"hidden_size": 16, "image_size": 256},
        mask_decoder_config={"mlp_dim": 16, "iou_head_hidden_dim": 16, **small},
    )
    dino = t.Dinov2Config(num_hidden_layers=4, out_indices=[1, 2, 3, 4], reshape_hidden_states=False, **small)
    depth = t.PromptDepthAnythingConfig(
        backbone_config=dino, reassemble_hidden_size=16, neck_hidden_sizes=[8] * 4, fusion_hidden_size=8
    )
    return {
        heavy.DETECTOR: (
            t.RTDetrForObjectDetection(detector),
            t.RTDetrImageProcessorPil(size={"height": 64, "width": 64}),
        ),
        heavy.KEYPOINTS: (
            t.VitPoseForPoseEstimation(t.VitPoseConfig(backbone_config=vit, num_labels=17)),
            t.VitPoseImageProcessorPil(),
        ),
        heavy.MASKS: (t.Sam2Model(sam),),
        heavy.DEPTH: (
            t.PromptDepthAnythingForDepthEstimation(depth),
            t.PromptDepthAnythingImageProcessorPil(size={"height": 84, "width": 112}),
        ),
    }


@pytest.fixture(scope="module")
def network(tmp_path_factory):
    weights, folder = pose_weights(), tmp_path_factory.mktemp("models")
    transformers.set_seed(0)
    for name, parts in tiny_models().items():
        for part in parts:
            part.save_pretrained(folder / name)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SCENEMIME_MODELS", str(folder))
        yield QualityPose(weights)


@pytest.fixture(scope="module")
def sideways():
    """A frame as a phone that is held upright stores it, and its up."""
    with open_recording(RECORDING) as recording:
        return np.ascontiguousarray(np.rot90(next(recording.colour([60]))[1])), np.array([-1.0, 0])


def test_the_models_load_from_a_folder_and_give_sightings(network, sideways):
    found = find_people(network, [(0, *sideways)], 3)
    assert (found.keypoints.shape, found.masks.shape) == ((1, 25, 2), (1, 128, 128))
    assert np.isfinite(found.keypoints).all()
    assert ((found.confidence >= 0) & (found.confidence <= 1)).all()


def test_what_the_networks_find_upright_lands_on_the_stored_frame(network, sideways, monkeypatch):
    rgb, up = sideways
    area = Crop((np.array(rgb.shape[1::-1]) - 1) / 2, up * 640)
    monkeypatch.setattr(network, "_detect", lambda image: np.array([[[299.5, 19.5], [339.5, 219.5]]]))
    (crop,) = network.propose(rgb, area, 0.3)
    np.testing.assert_allclose([crop.centre, crop.up], [area.centre + 200 * up, 250 * up])

    person = network.read(rgb, BlazePose.propose(network, rgb, area, 0.3)[0])
    to_crop = np.linalg.inv(np.vstack([person.next_crop.to_image(384), [0, 0, 1]]))[:2]
    upright = np.c_[person.keypoints[:COCO], np.ones(COCO)] @ to_crop.T
    upright[KEYPOINT["left_ankle"]] += 40
    monkeypatch.setattr(network, "_vitpose", lambda image, box: (upright, np.ones(COCO)))
    finished = network.finish(rgb, person)
    np.testing.assert_allclose(finished.keypoints[:15], person.keypoints[:15], atol=0.01)
    assert finished.confidence[KEYPOINT["left_heel"]] == 0 < finished.confidence[KEYPOINT["right_heel"]]


def test_refined_depth_stands_in_for_the_frames_with_people(network, tmp_path):
    Detections(np.array([3]), *[np.zeros(1)] * 4).save(tmp_path / "found.npz")
    sharpen(RECORDING, tmp_path / "found.npz", tmp_path / "depth.zip")
    with open_recording(RECORDING) as recording:
        refined, own = with_refined(recording, tmp_path / "depth.zip"), recording.depth(3)
        assert not np.allclose(refined.depth(3).metres, own.metres)
        assert 0 < refined.depth(3).metres.max() <= own.metres.max()
        np.testing.assert_array_equal(refined.depth(3).confidence, own.confidence)
        np.testing.assert_array_equal(refined.depth(4).metres, recording.depth(4).metres)
        np.testing.assert_allclose(sharpened(recording, [3]).depth(3).metres, refined.depth(3).metres, atol=0.001)


@pytest.mark.parametrize("up", [(0, -1), (1, 0), (0, 1), (-1, 0)])
def test_quarter_turns_bring_up_to_the_top(up):
    image = np.zeros((3, 3))
    image[1 + up[1], 1 + up[0]] = 1
    assert np.rot90(image, quarter_turns(np.array([*up, 0.3])))[0, 1] == 1


def test_a_missing_model_is_named(tmp_path, monkeypatch):
    monkeypatch.setenv("SCENEMIME_MODELS", str(tmp_path))
    with pytest.raises(SetupError, match=r"vitpose-base-simple cannot be loaded .*no such folder"):
        heavy.VitPose()
