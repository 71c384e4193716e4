"""What a page or a movie shows: performances, each of figures that move in the workspace's frame.

A performance's clock starts at `start`, and so does the first frame of each of its figures.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from scenemime.motion.motion import FPS, Motion
from scenemime.scene.mesh import Mesh

Colour = tuple[int, int, int]
CAPTURED: Colour = (240, 140, 50)
SIMULATED: Colour = (60, 130, 230)
PALETTE: tuple[Colour, ...] = ((20, 165, 140), (190, 90, 200), (200, 160, 20), (225, 90, 110))
"""For phones, and for phases of training."""


@dataclass(frozen=True, eq=False)
class Skinned:
    """The body model in a motion. It turns translucent while another figure is shown."""

    label: str
    motion: Motion
    colour: Colour = CAPTURED
    fps: float = FPS


@dataclass(frozen=True, eq=False)
class Rigid:
    """A figure of L rigid links. The first is its root, and faces +x."""

    label: str
    links: Sequence[Mesh]
    """Each in its link's frame; one may be empty. Their colours are used, and fine meshes are thinned."""
    positions: np.ndarray
    """(T, L, 3)"""
    rotations: np.ndarray
    """(T, L, 4) wxyz."""
    fps: float
    colour: Colour = SIMULATED
    """Of its switch, and of its outline behind furniture."""


Figure = Skinned | Rigid


@dataclass(frozen=True, eq=False)
class Marker:
    """A labelled point, such as a goal, that is shown from `start` to `end` on the performance's clock."""

    label: str
    position: np.ndarray
    start: float = -1e9
    end: float = 1e9


@dataclass(frozen=True, eq=False)
class Footage:
    """N upright pictures of one phone, the first at the performance's start."""

    label: str
    mp4: bytes
    size: tuple[int, int]
    fps: float
    times: np.ndarray
    """(N,) when each picture was really taken."""
    projections: np.ndarray
    """(N, 3, 4) from the workspace's frame to (x, y, 1) times depth; x runs right and y up, from -1 to 1."""


@dataclass(frozen=True, eq=False)
class Curve:
    """One line of a chart."""

    label: str
    x: np.ndarray
    y: np.ndarray
    """NaN where the line has a gap."""
    colour: Colour = SIMULATED


@dataclass(frozen=True)
class Span:
    """A stretch of the timeline that deserves a look."""

    label: str
    start: float
    end: float
    severe: bool = False


@dataclass(frozen=True)
class Verdict:
    """How far a capture can be trusted."""

    word: str
    warnings: Sequence[str] = ()
    notes: Sequence[str] = ()
    advice: Sequence[str] = ()
    """What to film again."""


@dataclass(frozen=True, eq=False)
class Performance:
    """One entry of the picker. The camera follows the first figure, which is also the one drawn over the footage."""

    name: str
    figures: Sequence[Figure]
    markers: Sequence[Marker] = ()
    caption: str = ""
    start: float = 0.0
    errors: Sequence[Curve] = ()
    """Millimetres over seconds."""
    spans: Sequence[Span] = ()
    verdict: Verdict | None = None
    footage: Sequence[Footage] = ()
    paths: Mapping[str, np.ndarray] = field(default_factory=dict)
    """Where each phone went, (n, 3), by the label of its footage."""
