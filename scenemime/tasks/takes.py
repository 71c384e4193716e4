"""The takes that a humanoid imitates: each a motion with the part of its room that matters, cut into clips."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy.spatial import KDTree

from scenemime.errors import InputError
from scenemime.motion.motion import Motion
from scenemime.scene.collision import read_collision
from scenemime.scene.heightmap import HeightMap
from scenemime.sim.simulator import World
from scenemime.storage import load_json
from scenemime.workspace import Workspace

CLIP_FRAMES = 121
REACH = 1.0
"""Shapes further than this from every joint of a take are left out: its humanoid fails before it can touch them."""
UNLABELLED = "unlabelled"


@dataclass(frozen=True, eq=False)
class Take:
    """A motion and its surroundings."""

    name: str
    motion: Motion
    world: World
    ground: HeightMap | None = None
    kind: str = UNLABELLED
    """What sort of motion it is, for results by kind."""

    def on_bare_floor(self) -> "Take":
        """The same motion without its room."""
        return Take(self.name, self.motion, World(self.motion.body), None, self.kind)


@dataclass(frozen=True)
class Clip:
    """Frames `start` to `stop`, not included, of the take at position `take` in a list."""

    name: str
    take: int
    start: int
    stop: int


def load_takes(workspaces: Sequence[Path]) -> list[Take]:
    """All takes of some workspaces, or of folders of them. A shared name gets its workspace's name in front."""
    found = []
    for root in dict.fromkeys(root for path in workspaces for root in _workspaces_in(path.resolve())):
        workspace = Workspace(root)
        if not (takes := workspace.takes()):
            raise InputError(f"{root}: no takes with a motion here; make some with `scenemime run` or `import`")
        scene = workspace.scene
        hulls = read_collision(scene.collision) if scene.collision.exists() or scene.mesh.exists() else []
        ground = HeightMap.load(scene.heightmap) if hulls else None
        found += [(root, take, hulls, ground) for take in takes]
    shared, used, loaded = Counter(take.name for _, take, _, _ in found), Counter[str](), []
    for root, take, hulls, ground in found:
        name = take.name if shared[take.name] == 1 else f"{root.name}.{take.name}"
        used[name] += 1
        motion = Motion.load(take.motion)
        kind = load_json(take.labels, "kind")["kind"] if take.labels.exists() else UNLABELLED
        world = World(motion.body, _within_reach(hulls, motion))
        loaded.append(Take(name if used[name] == 1 else f"{name}.{used[name]}", motion, world, ground, kind))
    return loaded


def _workspaces_in(path: Path) -> list[Path]:
    inside = [] if (path / "takes").exists() else sorted(takes.parent for takes in path.glob("*/takes"))
    return inside or [path]


def _within_reach(hulls: list[np.ndarray], motion: Motion) -> tuple[np.ndarray, ...]:
    if not hulls:
        return ()
    joints = motion.joints[::3].reshape(-1, 3)
    tree, near = KDTree(joints), []
    for hull in hulls:
        low, high = hull.min(0), hull.max(0)
        points = joints[tree.query_ball_point((low + high) / 2, np.linalg.norm(high - low) / 2 + REACH)]
        if (np.linalg.norm(points - points.clip(low, high), axis=1) < REACH).any():
            near.append(hull)
    return tuple(near)


def clips_of(takes: Sequence[Take], frames: int | None = CLIP_FRAMES) -> list[Clip]:
    """Consecutive windows of each take, the last ending with the take; with `frames` of None, the whole takes."""
    clips = []
    for index, take in enumerate(takes):
        total = len(take.motion)
        length = min(frames or total, total)
        for number, start in enumerate([*range(0, total - length, length), total - length]):
            clips.append(Clip(f"{take.name}-{number}", index, start, start + length))
    return clips
