"""The real recordings read as their reference figures say."""

import json

import numpy as np
import pytest
from click.testing import CliRunner

from scenemime.cli.inspect import inspect
from scenemime.errors import InputError
from scenemime.recordings import open_recording


@pytest.mark.parametrize(
    ("name", "counts", "seconds", "path"),
    [
        ("3dscanner-chair", [70, 70, 24], 11.81, 2.570),
        ("3dscanner-board", [92, 92, 31], 15.57, 1.040),
        ("3dscanner-board-nodepth", [27, 0, 27], 13.20, 0.653),
        ("mov-hdr-portrait", [0, 0, 4], 0.13, None),
    ],
)
def test_counts_length_and_path(data, name, counts, seconds, path):
    facts = json.loads(CliRunner().invoke(inspect, [str(data / "recordings" / name), "--json"]).stdout)
    assert [facts["poses"], facts["depth_frames"], facts["colour_frames"]] == counts
    assert (facts["seconds"], facts["path_m"]) == pytest.approx((seconds, path), abs=0.005)


def test_a_ten_bit_portrait_video_gives_upright_eight_bit_frames(data):
    with open_recording(data / "recordings/mov-hdr-portrait/dolbyVision-hdr.MOV") as recording:
        frames = np.array([rgb for _, rgb in recording.colour()])
    assert (frames.shape, frames.dtype) == ((4, 1280, 720, 3), np.uint8)
    assert frames[:, :400].mean() > frames[:, -400:].mean() + 30, "the sky is at the top"


def test_a_record3d_file_without_frames_is_refused(data):
    with pytest.raises(InputError, match=r"data\.r3d.*no colour or depth"):
        open_recording(data / "recordings/record3d-metadata-only/data.r3d")
