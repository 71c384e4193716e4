import ast
import gc
import re
import subprocess
import sys
from dataclasses import dataclass, replace
from itertools import combinations
from pathlib import Path

import mujoco
import numpy as np
import psutil
import pytest
from hypothesis import given
from hypothesis import strategies as st

from scenemime.errors import InputError, SetupError
from scenemime.learn.evaluation import evaluate
from scenemime.learn.networks import Agent
from scenemime.learn.phase import Phase
from scenemime.learn.settings import SCRATCH, PpoSettings
from scenemime.progress import silent
from scenemime.sim.backends import backend
from scenemime.sim.character import NQ, NV, Humanoid
from scenemime.sim.isaac.asset import asset_of
from scenemime.sim.isaac.backend import IsaacSimulator
from scenemime.sim.isaac.frames import read_state, write_state
from scenemime.sim.isaac.layout import Layout
from scenemime.sim.isaac.process import PYTHON_VARIABLE, WORKER
from scenemime.sim.simulator import World
from scenemime.tasks.actions import ACTIONS
from scenemime.tasks.episodes import Episodes
from scenemime.tasks.tracking import Library
from scenemime.workspace import Workspace
from tests.samples import box, squat, take_of


def workers():
    return [child for child in psutil.Process().children() if str(WORKER) in child.cmdline()]


def stepped(make, world):
    simulator = make([1], 2)
    simulator.assign(0, world)
    simulator.step(simulator.qpos[:, 7:])
    return simulator


def test_the_tracker_of_mujoco_completes_its_clips_through_the_process(double, tmp_path):
    squat(5.0).save(Workspace(tmp_path).take("squat").motion)
    ours, theirs = (evaluate("pretrained", [tmp_path], sim=sim) for sim in ("mujoco", "isaacgym"))
    assert theirs["success"] == 1
    assert 0 < abs(theirs["mpjpe_global_mm"] - ours["mpjpe_global_mm"]) < 5
    assert not workers()


def test_training_reuses_its_processes_and_has_a_checkpoint_of_its_own(double, tmp_path):
    settings = replace(SCRATCH, ppo=PpoSettings(envs=8, horizon=4), samples=64, good_enough_mm=0)
    library, agent = Library.of([take_of(squat(0.3))], backend("isaacgym")), Agent(SCRATCH.network)
    fingerprint = Phase(agent, Library.of(library.takes), settings, tmp_path).record.fingerprint
    record = Phase(agent, library, settings, tmp_path).run(None, silent)
    assert (record.samples, len(record.history)) == (64, 2)
    assert record.fingerprint != fingerprint
    assert len(workers()) == 3  # the episodes, the clip, and its nudged runs
    del library
    gc.collect()
    assert not workers()


def test_groups_change_worlds_together_and_seldom(double, monkeypatch):
    monkeypatch.setattr(IsaacSimulator, "stay", 6)
    monkeypatch.setattr("scenemime.tasks.episodes.HOLD", 2)
    takes = [take_of(squat()), take_of(squat(), box((1, 1, 0), (2, 2, 1)))]
    rng, seen = np.random.default_rng(1), []
    episodes = Episodes(Library.of(takes, backend("isaacgym")), 32, 0.5, lambda: int(rng.integers(2)), rng)
    for _ in range(10):
        before = episodes.task.takes.tobytes()
        assert not episodes.step(np.zeros((32, ACTIONS), np.float32)).failed.any()
        seen.append((before, *(worker.pid for worker in workers())))
    assert seen[0] != seen[6]
    assert [len(set(seen[:5])), len(set(seen[6:])), len(seen[-1])] == [1, 1, 2]


@dataclass(frozen=True, eq=False)
class Pendulum:
    """A robot of two hinges, one of whose motors is too weak for its target."""

    shape: str = "capsule"
    rate = 50

    def spec(self):
        geom = f'<geom type="{self.shape}" size="0.04 0.1" pos="0.02 0 -0.15"/>'
        links = "".join(
            f'<body name="{name}" pos="0 {y} 0"><joint name="{name}" axis="{axis}" armature="0.01"/>{geom}</body>'
            for name, y, axis in (("a", 0.2, "0 1 0"), ("b", -0.2, "0.6 0.8 0"))
        )
        motors = "".join(
            f'<position joint="{name}" kp="30" kv="2" forcerange="-{most} {most}"/>'
            for name, most in (("a", 50), ("b", 0.3))
        )
        return mujoco.MjSpec.from_string(
            f'<mujoco><option integrator="implicitfast"/><worldbody><body name="trunk" pos="0 0 3"><freejoint/>'
            f'<geom size="0.1" pos="0.05 0 0.1"/>{links}</body></worldbody><actuator>{motors}</actuator></mujoco>'
        )


def test_a_robot_moves_as_in_mujoco(double):
    world, ends = World(Pendulum()), []
    for name in ("mujoco", "isaacgym"):
        simulator = backend(name)([1], 10)
        simulator.assign(0, world)
        simulator.qpos[:], simulator.qvel[:] = (1, 2, 3, 0.6, 0, 0.8, 0, 0.1, 0.2), (1, 0, 0, 0, 1, 2, 0, 0)
        for _ in range(10):
            simulator.step(np.array([[0.8, -0.8]]))
        ends.append(simulator.qpos[0])
    np.testing.assert_allclose(*ends, atol=0.05)
    assert ends[0][7] > 0.7 and ends[0][8] > -0.3
    with pytest.raises(InputError, match="link a collides as a cylinder"):
        asset_of(Pendulum("cylinder"))


def test_the_filters_let_the_same_parts_collide_as_mujoco():
    humanoid = Humanoid(squat().body)
    spec, filters = humanoid.spec(), asset_of(humanoid).filters
    for geom in spec.geoms:
        geom.type, geom.size = mujoco.mjtGeom.mjGEOM_CAPSULE, [3, 1, 0]
    model = spec.compile()
    data = mujoco.MjData(model)
    mujoco.mj_kinematics(model, data)
    mujoco.mj_collision(model, data)
    touching = {tuple(sorted(pair)) for pair in model.geom_bodyid[data.contact.geom].tolist()}
    for a, b in combinations(range(1, model.nbody), 2):
        passes = model.body_parentid[b] == a or bool(filters[model.body(a).name] & filters[model.body(b).name])
        assert passes != ((a, b) in touching)


@given(st.integers(0, 2**32 - 1))
def test_a_state_survives_the_round_trip(seed):
    rng = np.random.default_rng(seed)
    qpos, qvel, centres, shifts = (rng.normal(size=(2, size)) for size in (NQ, NV, 3, 2))
    rotations = qpos[:, 3:].reshape(2, -1, 4)
    rotations /= np.linalg.norm(rotations, axis=-1, keepdims=True) * np.sign(rotations[..., :1])
    theirs = np.zeros((2, 13), np.float32), np.zeros((2, NV - 6, 2), np.float32)
    back = np.zeros_like(qpos), np.zeros_like(qvel)
    write_state(np.arange(2), qpos, qvel, centres, shifts, *theirs)
    read_state(*back, centres, shifts, *theirs)
    np.testing.assert_allclose(np.hstack(back), np.hstack([qpos, qvel]), atol=1e-4)
    np.testing.assert_allclose(theirs[0][:, 3:7], qpos[:, [4, 5, 6, 3]], atol=1e-6)


@given(st.integers(0, 2**32 - 1))
def test_no_character_comes_near_anothers_furniture(seed):
    rng = np.random.default_rng(seed)
    lows = rng.uniform(-8, 8, (12, 3))
    highs = lows + rng.uniform(0.1, 7, (12, 3))
    furnished = np.arange(12) % 3 > 0
    worlds = [
        World(None, (box(low, high),) * has) for low, high, has in zip(lows, highs, furnished.tolist(), strict=True)
    ]
    layout, places = Layout(worlds), lows[:, :2] + rng.normal(size=(12, 2)) * rng.choice([1, 5, 50], (12, 1))
    roots = (places + layout.shifts(places))[:, None]
    gaps = np.abs(roots - roots.clip(lows[:, :2] + layout.rooms, highs[:, :2] + layout.rooms)).max(-1)
    own = np.abs(places - places.clip(lows[:, :2], highs[:, :2])).max(-1)
    wanted = np.where(np.eye(12), own, np.inf).clip(max=1.9)
    np.testing.assert_allclose(gaps.clip(max=1.9)[:, furnished], wanted[:, furnished], atol=1e-9)


@pytest.mark.parametrize("named", ["", "/no/such/python", sys.executable])
def test_without_the_library_the_message_says_where_to_get_it(monkeypatch, named):
    monkeypatch.setenv(PYTHON_VARIABLE, named)
    with pytest.raises(SetupError, match=rf"developer\.nvidia\.com/isaac-gym.*{PYTHON_VARIABLE}"):
        stepped(backend("isaacgym"), World(Pendulum()))


def test_a_crash_is_one_message(double):
    simulator = stepped(backend("isaacgym"), World(Pendulum()))
    (worker,) = workers()
    worker.kill()
    with pytest.raises(SetupError, match="ended with signal 9"):
        simulator.step(np.zeros((1, 2)))


@pytest.fixture(scope="module")
def stubs(python38):
    """As published they do not parse, for a property named `lambda`."""
    text = (python38.parent.parent / "lib/python3.8/site-packages/isaacgym-stubs/gymapi.pyi").read_text()
    return re.sub(r"\blambda\b", "lambda_", text)


def test_every_call_of_the_worker_fits_the_stubs(stubs, tmp_path):
    (tmp_path / "isaacgym").mkdir()
    (tmp_path / "isaacgym/__init__.pyi").touch()
    (tmp_path / "isaacgym/gymapi.pyi").write_text("# mypy: ignore-errors\n" + stubs)
    source = WORKER.read_text()
    (tmp_path / "worker.py").write_text(source)
    (tmp_path / "wrong.py").write_text(source.replace("(sim, True)", "(sim)").replace(".rest_offset", ".rest_gap"))
    options = ["--config-file=", "--no-site-packages", "--ignore-missing-imports", "--cache-dir=/dev/null"]
    command = [sys.executable, "-m", "mypy", *options, "worker.py", "wrong.py"]
    output = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True).stdout
    assert re.findall(r"^(\S+?):\d+: error", output, re.MULTILINE) == ["wrong.py", "wrong.py"], output


def test_the_doubles_methods_have_the_stubs_arguments(stubs):
    def methods(source):
        (gym,) = (node for node in ast.parse(source).body if getattr(node, "name", "") == "Gym")
        return {node.name: node for node in gym.body if isinstance(node, ast.FunctionDef)}

    real, ours = methods(stubs), methods((Path(__file__).parent / "double/isaacgym/gymapi.py").read_text())
    for name, method in ours.items():
        # Some stubs take *args, and have the true signature only in their docstring.
        signature = re.search(rf"{name}\((.*)\) ->", ast.get_docstring(real[name]))[1]
        assert len(method.args.args) == len(re.findall(r"(?:^|, )\w+: ", signature)), name
