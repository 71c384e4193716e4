"""A room with a chair, and a wall in the way."""

import numpy as np

from scenemime.dataset.build import write_scene
from scenemime.workspace import Workspace
from tests.samples import box

SEAT, TOP = 1 + 2j, 0.44
CHAIR = [box([0.78, 1.77, 0], [1.22, 2.23, TOP]), box([0.78, 2.23, 0], [1.22, 2.28, 0.9])]
"""It faces -y."""
WALL = box([-0.2, 0.3, 0], [1.6, 0.4, 1.2])


def write_room(root, hulls=(*CHAIR, WALL)):
    write_scene(Workspace(root).scene, [np.array(hull) for hull in hulls])
    return root
