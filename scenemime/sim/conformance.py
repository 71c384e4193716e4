"""What every simulator must do with the humanoid. Tests run this on each back end, and `doctor` on a user's own.

The checks compare with mechanics, not with another simulator. Each starts from a state that it writes.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import product

import mujoco
import numpy as np

from scenemime.rotations import X, Y, Z, about, from_quat, from_rotvec, to_quat, to_rotvec
from scenemime.sim.character import BODY, DRIVEN, NQ, NV, Humanoid
from scenemime.sim.kinematics import COM, VEL, frame_of, links_of
from scenemime.sim.simulator import MakeSimulator, World

GRAVITY = 9.81
_FLOOR, _TWIN, _SEAT, _ICE = range(4)
_ROWS, _ICE_FRICTION, _SEAT_TOP, _SEAT_PLACE = 4, 0.1, 0.6, np.array([3.0, -2.0, 0.0])


@dataclass(frozen=True)
class Finding:
    """One measured error, and the most that passes."""

    check: str
    what: str
    error: float
    limit: float

    @property
    def passed(self) -> bool:
        """NaN fails."""
        return bool(self.error <= self.limit)


Errors = Iterator[tuple[str, float, float]]


class Bench:
    """Two humanoids on a bare floor, one beside a seat, and one on ice."""

    def __init__(self, make: MakeSimulator, humanoid: Humanoid) -> None:
        self.humanoid, self.simulator = humanoid, make([2, 1, 1], humanoid.substeps)
        seat = np.array(list(product((-0.35, 0.3), (-0.35, 0.35), (_SEAT_TOP - 0.08, _SEAT_TOP)))) + _SEAT_PLACE
        self.worlds = World(humanoid), World(humanoid, (seat,)), World(humanoid, friction=_ICE_FRICTION)
        for group, world in enumerate(self.worlds):
            self.simulator.assign(group, world)
        self._model = humanoid.spec().compile()

    def check(self, name: str) -> list[Finding]:
        """Run one of `CHECKS`."""
        return [Finding(name, what, float(error), limit) for what, error, limit in CHECKS[name](self)]

    def pose(self, lift: float = 0.0, /, **turns: np.ndarray) -> np.ndarray:
        """(nq,) upright, `lift` above the floor, with the named joints turned."""
        qpos = self._model.qpos0 + lift * np.eye(NQ)[2]
        for name, turn in turns.items():
            qpos[7:].reshape(-1, 4)[DRIVEN.index(name)] = to_quat(turn)
        return qpos

    def run(self, steps: int, qpos: np.ndarray, qvel: np.ndarray | float = 0.0, aim: np.ndarray | None = None) -> None:
        """Start all from a state, and drive them towards the pose `aim`, or hold the first one."""
        self.simulator.qpos[:], self.simulator.qvel[:] = qpos, qvel
        self.go_on(steps, qpos if aim is None else aim)

    def go_on(self, steps: int, aim: np.ndarray) -> None:
        """Step without a reset."""
        for _ in range(steps):
            self.simulator.step(np.broadcast_to(aim, (_ROWS, NQ))[:, 7:].copy())

    def links(self, qpos: np.ndarray | None = None, qvel: np.ndarray | None = None) -> np.ndarray:
        """(rows, bodies + 1, 13) of the present state, or of another."""
        state = (self.simulator.qpos, self.simulator.qvel) if qpos is None else (qpos, qvel)
        return links_of(frame_of(self._model), *(np.atleast_2d(np.asarray(part)) for part in state))

    def momentum(self) -> float:
        """The size of the first humanoid's angular momentum about its centre of mass."""
        data = mujoco.MjData(self._model)
        data.qpos, data.qvel = self.simulator.qpos[_FLOOR], self.simulator.qvel[_FLOOR]
        for stage in (mujoco.mj_kinematics, mujoco.mj_comPos, mujoco.mj_comVel, mujoco.mj_subtreeVel):
            stage(self._model, data)
        return float(np.linalg.norm(data.subtree_angmom[1]))


def _free_fall(bench: Bench) -> Errors:
    start, seconds = bench.pose(5.0), 15 / bench.humanoid.rate
    bench.run(15, start)
    qpos, qvel = bench.simulator.qpos[_FLOOR], bench.simulator.qvel[_FLOOR]
    yield "speed, m/s", np.linalg.norm(qvel[:3] + GRAVITY * seconds * Z).item(), 0.05
    yield "drop, m", np.linalg.norm(qpos[:3] - start[:3] + GRAVITY * seconds**2 / 2 * Z).item(), 0.06


def _standing(bench: Bench) -> Errors:
    start = bench.pose()
    bench.run(15, start)
    yield "height, m", abs(bench.simulator.qpos[_FLOOR, 2] - start[2]), 0.02
    feet = bench.links()[_FLOOR, bench.humanoid.feet, :3] - bench.links(start, np.zeros(NV))[0, bench.humanoid.feet, :3]
    yield "travel of the feet, m", np.linalg.norm(feet, axis=1).max(), 0.02


def _sliding(bench: Bench) -> Errors:
    start = bench.pose()
    bench.run(6, start, np.eye(NV)[0])
    links = bench.links()
    loss = _ICE_FRICTION * GRAVITY * 6 / bench.humanoid.rate
    yield "speed on ice, m/s", abs(links[_ICE, COM, VEL] - (1 - loss)), 0.08
    slips = np.abs(links - bench.links(start, np.zeros(NV)))[:, bench.humanoid.feet, 0].mean(1)
    yield "slip on the floor over that on ice", slips[_FLOOR] / (slips[_ICE] + 1e-9), 0.6


def _seat(bench: Bench) -> Errors:
    """The seat is so high that the feet hang, and only the humanoid whose world has it may be held."""
    bends = {"hip": about(Y, -np.pi / 2), "knee": about(Y, np.pi / 2)}
    start = bench.pose(**{f"{side}_{part}": turn for part, turn in bends.items() for side in ("left", "right")})
    hip, seated = BODY["left_hip"], _SEAT_TOP + bench.humanoid.body.seat_depth
    start[:3] += _SEAT_PLACE + (seated + 0.01 - bench.links(start, np.zeros(NV))[0, hip, 2]) * Z
    bench.run(15, start)
    heights = bench.links()[:, hip, 2]
    yield "height of the hips, m", abs(heights[_SEAT] - seated), 0.03
    yield "held where there is no seat", heights[_FLOOR] > seated - 0.1, 0
    bench.simulator.assign(0, bench.worlds[1])
    bench.run(15, start)
    yield "height after moving to its world, m", abs(bench.links()[_FLOOR, hip, 2] - seated), 0.03
    bench.simulator.assign(0, bench.worlds[0])


def _reset(bench: Bench) -> Errors:
    """One of two twins is put back, after one step and after a NaN. It must repeat itself, and the other go on."""
    simulator, start, aim = bench.simulator, bench.pose(5.0), _contorted(bench)
    bench.run(1, start, aim=aim)
    first = simulator.qpos[_FLOOR].copy()
    bench.go_on(1, aim)
    second = simulator.qpos[_FLOOR].copy()
    bench.run(1, start, aim=aim)
    simulator.qpos[_TWIN], simulator.qvel[_TWIN] = start, 0.0
    bench.go_on(1, aim)
    yield "the one put back", np.abs(simulator.qpos[_TWIN] - first).max(), 0.002
    yield "the one left alone", np.abs(simulator.qpos[_FLOOR] - second).max(), 0.002
    simulator.qvel[_TWIN] = np.nan
    broken = simulator.step(np.tile(aim[7:], (_ROWS, 1)))
    yield "wrongly taken for broken or sound", (broken != (np.arange(_ROWS) == _TWIN)).sum(), 0
    bench.run(1, start, aim=aim)
    yield "the one put back after a NaN", np.abs(simulator.qpos[_TWIN] - first).max(), 0.002


def _frames(bench: Bench) -> Errors:
    """A tilted humanoid flies far from the origin and spins about its own spine; then a bent elbow turns."""
    simulator, step, tilt = bench.simulator, 1 / bench.humanoid.rate, from_rotvec(np.array([1.2, -0.5, 0.8]))
    start, qvel = bench.pose(5.0), np.zeros(NV)
    start[:2], start[3:7], qvel[:6] = (40.0, -25.0), to_quat(tilt), (1.0, -2.0, 0.5, 0.0, 0.0, 3.0)
    bench.run(1, start, qvel)
    qpos, after = simulator.qpos[_FLOOR], simulator.qvel[_FLOOR]
    yield "root position, m", np.linalg.norm((qpos[:3] - start[:3] - step * qvel[:3])[:2]).item(), 0.003
    yield "root velocity, m/s", np.linalg.norm(after[:3] - qvel[:3] + GRAVITY * step * Z).item(), 0.05
    yield "root rotation, rad", np.linalg.norm(to_rotvec(tilt.T @ from_quat(qpos[3:7])) - step * qvel[3:6]).item(), 0.01
    yield "root spin, rad/s", np.linalg.norm(after[3:6] - qvel[3:6]).item(), 0.3
    bent, elbow = about(Z, -1.3), DRIVEN.index("left_elbow")
    bench.run(1, bench.pose(5.0, left_elbow=bent), aim=bench.pose(5.0, left_elbow=bent @ about(X, 0.3)))
    turned = to_rotvec(bent.T @ from_quat(simulator.qpos[_FLOOR, 7:].reshape(-1, 4)[elbow]))
    for what, vector in (("turn", turned), ("spin", simulator.qvel[_FLOOR, 6:].reshape(-1, 3)[elbow])):
        yield f"axis of a joint's {what}, rad", np.arctan2(np.linalg.norm(vector[1:]), vector[0]), 0.25


def _joint_order(bench: Bench) -> Errors:
    """Each joint has its own target. Were two swapped, the flight would seem to gain momentum."""
    start, aim = bench.pose(20.0), _contorted(bench)
    aims = start + np.linspace(0, 1, 16)[1:, None] * (aim - start)
    aims[:, 7:] = to_quat(from_quat(aims[:, 7:].reshape(15, -1, 4))).reshape(15, -1)
    bench.run(0, start)
    momenta = []
    for partial in aims:
        bench.go_on(1, partial)
        momenta.append(bench.momentum())
    yield "angular momentum, kg m2/s", np.max(momenta), 0.4
    bench.go_on(12, aim)
    reached, wanted = (from_quat(qpos[7:].reshape(-1, 4)) for qpos in (bench.simulator.qpos[_FLOOR], aim))
    misses = np.linalg.norm(to_rotvec(wanted.swapaxes(1, 2) @ reached), axis=1)
    yield "furthest joint from its target, rad", misses.max(), 0.03
    drift = bench.links()[_FLOOR, COM, :2] - bench.links(start, np.zeros(NV))[0, COM, :2]
    yield "drift of the centre of mass, m", np.linalg.norm(drift).item(), 0.02


def _contorted(bench: Bench) -> np.ndarray:
    """A lopsided pose in which no two joints are alike and no limbs touch."""
    turns = dict(zip(DRIVEN, np.random.default_rng(0).uniform(-0.1, 0.1, (len(DRIVEN), 3)), strict=True))
    large: dict[str, tuple[float, ...]] = {
        "left_hip": (1.0, -0.7, 0),
        "left_knee": (0, 0.8, 0),
        "right_hip": (-0.2, 0, 0),
        "spine1": (-0.3, 0.3, 0),
    }
    large |= {"right_shoulder": (-0.7, 0, 0.5), "left_elbow": (0, 0, -0.9)}
    return bench.pose(**{name: from_rotvec(turn + large.get(name, 0)) for name, turn in turns.items()})


CHECKS: dict[str, Callable[[Bench], Errors]] = {
    "free fall": _free_fall,
    "standing": _standing,
    "sliding": _sliding,
    "reset": _reset,
    "frames": _frames,
    "joint order": _joint_order,
    "seat": _seat,
}
