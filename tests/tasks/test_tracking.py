import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from scenemime.rotations import from_quat, to_rotvec
from scenemime.sim.character import FEET, drives
from scenemime.tasks.actions import ACTIONS, joint_targets
from scenemime.tasks.episodes import Episodes
from scenemime.tasks.observations import GRID, HEIGHTS
from scenemime.tasks.rewards import score
from scenemime.tasks.takes import clips_of
from scenemime.tasks.tracking import Library, Tracking
from tests.samples import box, squat, take_of


def tracking(take, count=1, frame=10):
    task = Tracking(Library.of([take]), [count])
    task.assign(0, 0)
    task.place(np.arange(count), np.full(count, frame))
    return task


@pytest.mark.parametrize(
    ("frames", "windows"),
    [(40, [(0, 40)]), (121, [(0, 121)]), (122, [(0, 121), (1, 122)]), (242, [(0, 121), (121, 242)])],
)
def test_clips_are_consecutive_and_the_last_ends_with_the_take(frames, windows):
    clips = clips_of([take_of(squat(9.0)[:frames])])
    assert [(clip.start, clip.stop) for clip in clips] == windows
    assert clips[-1].name == f"squat-{len(windows) - 1}"


@settings(max_examples=8)
@given(st.floats(-3, 3), st.floats(-20, 20), st.floats(-20, 20))
def test_observations_do_not_depend_on_place_or_heading(yaw, x, y):
    here, there = (tracking(take_of(motion)) for motion in (squat(), squat().moved(yaw, np.array([x, y, 0]))))
    np.testing.assert_allclose(there.observe(), here.observe(), atol=2e-4)


def test_the_height_map_turns_with_the_humanoid():
    # It faces -y, so a box from y = -0.7 to -0.5 and x = 0.1 to 0.3 is 0.6 m ahead and 0.2 m to its left.
    task = tracking(take_of(squat(), box((0.1, -0.7, 0), (0.3, -0.5, 0.4))), frame=0)
    heights = task.observe()[0, -HEIGHTS:].reshape(GRID, GRID)
    left, forward = np.nonzero(heights > 0.2)
    assert heights.max() == pytest.approx(0.4, abs=0.005)
    assert (0.08 * (forward.mean() - 4), 0.08 * (left.mean() - 10)) == pytest.approx((0.6, 0.2), abs=0.05)


def test_the_reward_is_one_on_the_reference_and_falls_with_distance():
    task = tracking(take_of(squat()), 2)
    task.links[1, :, 0] += 0.1
    rewards, distances = score(task.library.reference.links, task.frames, task.links, FEET)
    lost = 0.4 * (1 - np.exp(-1)) + 0.1 * (1 - np.exp(-0.1 / 0.07))
    np.testing.assert_allclose(rewards, [1, 1 - lost], atol=1e-3)
    np.testing.assert_allclose(distances, [0, 0.1], atol=1e-6)


@settings(max_examples=10)
@given(st.integers(0, 2**32 - 1))
def test_no_action_asks_for_more_than_a_human_torque(seed):
    rng, task = np.random.default_rng(seed), tracking(take_of(squat()), 8)
    qpos, qvel = task.simulator.qpos, rng.normal(0, 3, task.simulator.qvel.shape)
    actions = rng.normal(0, 50, (8, ACTIONS)).astype(np.float32)
    targets = joint_targets(task.library.reference, task.takes, task.frames, qpos, qvel, actions)
    stiffness, damping, limit = drives(squat().body).T
    offsets = to_rotvec(
        from_quat(qpos[:, 7:].reshape(8, -1, 4)).swapaxes(-1, -2) @ from_quat(targets.reshape(8, -1, 4))
    )
    torques = stiffness[:, None] * offsets - damping[:, None] * qvel[:, 6:].reshape(8, -1, 3)
    assert (np.linalg.norm(torques, axis=-1) / limit).max() == pytest.approx(1, abs=1e-4)


def test_episodes_end_at_their_threshold_and_start_again_on_the_reference():
    library, actions = Library.of([take_of(squat(4.0))]), np.full((16, ACTIONS), 2.0, np.float32)
    failures = []
    for threshold in (0.1, 0.5):
        episodes = Episodes(library, 16, threshold, lambda: 0, np.random.default_rng(0))
        steps = [episodes.step(actions) for _ in range(40)]
        failures.append(sum(step.failed.sum() for step in steps))
        distances = score(library.reference.links, episodes.task.frames, episodes.task.links, FEET)[1]
        assert distances.max() < threshold
    assert failures[0] > 2 * failures[1] > 0


def test_tasks_load_without_the_heavy_libraries():
    check = "import sys, scenemime.tasks.episodes; print({'torch', 'open3d', 'anny', 'pycolmap'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", check], text=True).strip() == "set()"
