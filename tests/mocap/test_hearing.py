from dataclasses import replace

import av
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.signal import fftconvolve, resample_poly

from scenemime.mocap.hearing import offset_by_sound
from scenemime.mocap.sync import find_sync
from scenemime.recordings import open_recording
from scenemime.recordings.sound import RATE, Sound
from tests.mocap.synthetic import dance, film

TIMES = np.arange(120) / 30


def noises(seed, seconds=9):
    """Steps and talk: bursts of noise."""
    rng = np.random.default_rng(seed)
    return 0.1 * rng.normal(size=seconds * RATE) * np.repeat(rng.random(10 * seconds) ** 6, RATE // 10)


def heard(source, start, seed, seconds=5):
    """By a phone with echoes and noise of its own."""
    rng = np.random.default_rng(seed)
    echoes = np.r_[1, 0.03 * rng.normal(size=2000) * np.exp(-np.arange(2000) / 500)]
    samples = fftconvolve(source, echoes)[round(start * RATE) :][: seconds * RATE]
    return Sound(samples + rng.normal(0, 0.02, len(samples)), 0.0)


@settings(max_examples=10)
@given(st.floats(0, 4), st.integers(0, 99))
def test_the_offset_is_heard_through_echoes_and_noise(start, seed):
    first, second = heard(noises(seed), 2, 1), replace(heard(noises(seed), start, 2), start=0.05)
    assert offset_by_sound(first, second) == pytest.approx(start - 2 - 0.05, abs=0.001)


@settings(max_examples=10)
@given(st.integers(0, 99))
def test_other_sounds_a_loop_and_silence_give_no_offset(seed):
    first, loop = heard(noises(seed), 0, 1), np.tile(noises(seed, 1), 9)
    assert offset_by_sound(first, heard(noises(seed + 100), 0, 2)) is None
    assert offset_by_sound(heard(loop, 0, 1), heard(loop, 0.3, 2)) is None
    assert offset_by_sound(first, Sound(np.zeros(3 * RATE), 0.0)) is None
    assert offset_by_sound(first, None) is None


def write_video(path, sound, delay):
    with av.open(str(path), "w") as file:
        video, audio = file.add_stream("mpeg4", rate=30, width=64, height=48), file.add_stream("aac", rate=48000)
        for _ in range(30):
            file.mux(video.encode(av.VideoFrame.from_ndarray(np.zeros((48, 64, 3), np.uint8))))
        frame = av.AudioFrame.from_ndarray(np.tile(resample_poly(sound, 6, 1), (2, 1)).astype("f4"), "fltp", "stereo")
        frame.sample_rate, frame.pts = 48000, round(48000 * delay)
        file.mux([*video.encode(), *audio.encode(frame), *audio.encode()])
    return path


def test_videos_are_synchronised_by_their_tracks_wherever_those_start(tmp_path):
    first = write_video(tmp_path / "a.mov", heard(noises(0), 0, 1, 3).samples, 0)
    second = write_video(tmp_path / "b.mov", heard(noises(0), 0.9, 2, 3).samples, 0.2)
    with open_recording(first) as one, open_recording(second) as other:
        assert offset_by_sound(one.sound(), other.sound()) == pytest.approx(0.7, abs=0.002)


def phones(offset, **motion):
    return [film(dance(TIMES + start, **motion), TIMES, 1.5 * k, 0.01, k) for k, start in enumerate((0, offset))]


def test_sound_gives_the_offset_of_a_person_who_stands_still():
    sync = find_sync(*phones(0.5, liveliness=0), heard=0.5)
    assert (sync.offset, sync.by_motion) == (0.5, False)
    assert sync.confidence > 0.5


@pytest.mark.parametrize("error", [0.06, 1.0])
def test_clear_motion_overrules_sound_that_is_late_or_wrong(error):
    assert find_sync(*phones(0.5), heard=0.5 + error).offset == pytest.approx(0.5, abs=0.012)
