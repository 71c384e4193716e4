from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from scenemime.learn.ablations import variants
from scenemime.learn.curriculum import Curriculum
from scenemime.learn.settings import CPU, CurriculumSettings, DistillationSettings
from scenemime.learn.teachers import Teachers
from scenemime.tasks.actions import ACTIONS
from scenemime.tasks.episodes import HOLD, Episodes
from scenemime.tasks.tracking import Library
from tests.samples import box, squat, take_of

BY_HAND = CurriculumSettings(0.5, 0.1, 1.0, 1.0, 0.1, 1.0, 0.05)


def after_two_evaluations(settings):
    curriculum = Curriculum(np.array([0, 1, 1]), settings, np.random.default_rng(0))
    curriculum.update(np.array([0, 1, 1]), np.array([50.0, 10.0, 10.0]))
    curriculum.update(np.array([1, 1, 1]), np.array([50.0, 14.0, 8.0]))
    return curriculum


def test_averages_and_probabilities_by_hand():
    curriculum = after_two_evaluations(BY_HAND)
    np.testing.assert_allclose(curriculum.averages[:2], [[0.5, 0.75, 0.75], [0, 0.4, -0.2]])
    # Groups: softmax(0.5, 0.75) = 0.4378, 0.5622. Within the second: softmax(0.75, 0.75 - 0.3) = 0.5744, 0.4256.
    wanted = 0.95 * np.array([0.4378, 0.5622 * 0.5744, 0.5622 * 0.4256]) + 0.05 / 3
    np.testing.assert_allclose(curriculum.probabilities(), wanted, atol=1e-4)


@pytest.mark.parametrize(
    ("change", "wanted"),
    [
        ({"between_groups": None}, [1 / 3, 2 / 3 * 0.5744, 2 / 3 * 0.4256]),
        ({"within_group": 0.0}, [0.4378, 0.2811, 0.2811]),
        ({"stagnation_penalty": 0.0}, [0.4378, 0.2811, 0.2811]),
    ],
)
def test_each_part_can_be_switched_off(change, wanted):
    curriculum = after_two_evaluations(replace(BY_HAND, uniform_share=0.0, **change))
    np.testing.assert_allclose(curriculum.probabilities(), wanted, atol=1e-4)


@given(st.integers(0, 2**32 - 1), st.integers(1, 40))
def test_every_clip_keeps_its_uniform_share(seed, count):
    rng = np.random.default_rng(seed)
    curriculum = Curriculum(rng.integers(2, size=count), BY_HAND, rng)
    for _ in range(3):
        curriculum.update(rng.integers(2, size=count), rng.uniform(0, 1e4, count))
    assert curriculum.probabilities().sum() == pytest.approx(1)
    assert curriculum.probabilities().min() >= 0.05 / count


def test_the_weights_move_effort_between_scenes():
    takes = [take_of(squat(), box((x, 1, 0), (x + 1, 2, 1)), name=f"room{x}") for x in range(3)]
    rng = np.random.default_rng(0)
    curriculum = Curriculum(np.zeros(3), replace(BY_HAND, difficulty_rate=1.0, within_group=8.0), rng)
    episodes = Episodes(Library.of(takes), 96, 0.5, curriculum.draw, rng)
    for hard in (2, 0):
        curriculum.update(np.arange(3) == hard, np.zeros(3))
        for _ in range(HOLD):
            episodes.step(np.zeros((96, ACTIONS), np.float32))
        assert (episodes.task.takes == hard).mean() > 0.8


@pytest.mark.parametrize(
    ("routing", "wanted"),
    [("outcome", [3, 1, 3]), ("imitation", [1, 1, 1]), ("interaction", [3, 3, 3]), ("average", [2, 2, 2])],
)
def test_each_clip_is_taught_by_its_own_teacher(routing, wanted):
    experts = [lambda seen, value=value: torch.full((len(seen), ACTIONS), value) for value in (1.0, 3.0)]
    teachers = Teachers(*experts, np.array([False, True]), DistillationSettings(routing=routing))
    assert teachers.act(torch.zeros(3, 5), np.array([1, 0, 1]))[:, 0].tolist() == wanted


def test_the_eight_ablations_differ_from_the_full_recipe_and_each_other():
    assert len(set(variants(CPU).values())) == 9
