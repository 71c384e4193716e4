"""Built furniture to practise on and be measured on. Each piece has its goal over the origin, and its front to +x."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from scenemime.dataset.boxes import Box
from scenemime.skills.kinds import CLIMB, LIE, PRONE, SIT, SUPPORT, Kind
from scenemime.skills.terrain import WALKABLE

_FRAME = Box(np.zeros(3), 0.0, np.zeros(3), np.zeros(3))
SEATS = ("stool", "chair", "armchair", "bench", "sofa")


@dataclass(frozen=True, eq=False)
class Piece:
    """One piece of furniture."""

    name: str
    boxes: list[Box]
    top: float
    """The true height of its surface."""

    def moved(self, yaw: float, origin: np.ndarray) -> "Piece":
        """Turned, and put at `origin` (3,)."""
        return replace(self, boxes=[replace(box, yaw=yaw, origin=origin) for box in self.boxes])


def block(depth: float, width: float, top: float, bottom: float = 0.0) -> Box:
    """A box around the origin."""
    return _FRAME.spanning((-depth / 2, -width / 2, bottom), (depth / 2, width / 2, top))


def _on_legs(slab: Box) -> list[Box]:
    corners = [(x, y) for x in (slab.low[0], slab.high[0] - 0.04) for y in (slab.low[1], slab.high[1] - 0.04)]
    return [slab, *(_FRAME.spanning((x, y, 0), (x + 0.04, y + 0.04, slab.low[2])) for x, y in corners)]


def _seat(rng: np.random.Generator, levels: list[float]) -> Piece:
    name, top = str(rng.choice(SEATS)), rng.uniform(0.35, 0.52)
    depth = rng.uniform(
        *((0.32, 0.44) if name in ("stool", "bench") else (0.4, 0.48) if name == "chair" else (0.48, 0.58))
    )
    width = rng.uniform(*{"stool": (0.34, 0.5), "chair": (0.4, 0.52), "armchair": (0.52, 0.7)}.get(name, (1.0, 1.9)))
    soft = name in ("armchair", "sofa")
    boxes = [block(depth, width, top)] if soft or rng.random() < 0.3 else _on_legs(block(depth, width, top, top - 0.05))
    back, thick = -depth / 2, rng.uniform(0.1, 0.2) if soft else 0.04
    if soft or name == "chair":
        high = top + rng.uniform(0.35, 0.55)
        boxes.append(_FRAME.spanning((back - thick, -width / 2, 0 if soft else top - 0.05), (back, width / 2, high)))
    if soft:
        high = top + rng.uniform(0.14, 0.24)
        boxes += [_FRAME.spanning((back, y, 0), (-back, y + thick, high)) for y in (width / 2, -width / 2 - thick)]
    return Piece(name, boxes, top)


def _platform(rng: np.random.Generator, levels: list[float]) -> Piece:
    top = rng.uniform(max(min(levels) - 0.05, 0.1), max(levels) + 0.15)
    return Piece("platform", [block(rng.uniform(0.5, 0.9), rng.uniform(0.6, 1.2), top)], top)


def _bed(rng: np.random.Generator, levels: list[float]) -> Piece:
    level = float(rng.choice(levels))
    name, top = (
        ("bed", max(level + rng.uniform(-0.1, 0.1), 0.1)) if level > WALKABLE else ("mat", rng.uniform(0.035, 0.06))
    )
    return Piece(name, [block(rng.uniform(1.9, 2.2), rng.uniform(0.9, 1.6), top)], top)


def _table(rng: np.random.Generator, levels: list[float]) -> Piece:
    top, size = rng.uniform(min(levels) - 0.05, max(levels) + 0.05), (rng.uniform(0.3, 0.5), rng.uniform(0.6, 1.2))
    return Piece("table", _on_legs(block(*size, top, top - 0.05)) if rng.random() < 0.5 else [block(*size, top)], top)


BUILDERS: dict[Kind, Callable[[np.random.Generator, list[float]], Piece]] = {
    SIT: _seat,
    CLIMB: _platform,
    LIE: _bed,
    PRONE: _bed,
    SUPPORT: _table,
}
"""From the heights of the surfaces that the takes show. Seats are always of the usual heights."""
