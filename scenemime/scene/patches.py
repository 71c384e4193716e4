"""Covers a surface with thin convex hulls, so that what is concave stays so and knees go under a table.

The surface is gathered into small facets. A connected set of facets becomes one hull if that hull neither stands off
the surface nor spans open space; otherwise it is cut in two, and each half is tried again.
"""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import coo_array, csr_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import ConvexHull, KDTree

from scenemime.scene.surface import FLOOR_NOISE, above_floor, cell_ids, fit_plane, normals_and_areas, subdivide

FACET = 0.04
"""The side of a facet, in metres."""
THICKNESS = (0.004, 0.025)
"""The least and the most by which a hull reaches behind its surface, in metres."""
MAX_GAP = 0.08
"""No part of a hull is farther than this from the surface, in metres; so narrower holes are closed."""
MIN_AREA = 0.001
"""Square metres. Smaller scraps get no hull."""
MAX_CORNERS = 32


@dataclass(frozen=True)
class _Facets:
    centres: np.ndarray
    normals: np.ndarray
    areas: np.ndarray
    depths: np.ndarray
    """How far a hull may reach behind each facet without coming out on the other side."""
    triangles: np.ndarray
    members: csr_array
    """Facets by triangles."""
    neighbours: csr_array
    tree: KDTree


def convex_patches(vertices: np.ndarray, faces: np.ndarray, tolerance: float = 0.01) -> list[np.ndarray]:
    """The corners (n, 3) of hulls that follow a mesh within about `tolerance` metres.

    The mesh has vertices (V, 3) and faces (F, 3) that run anticlockwise seen from outside, and need not be closed.
    The floor at z = 0 gets no hulls.
    """
    triangles = above_floor(vertices, faces, 1.25 * FACET)
    triangles = triangles[normals_and_areas(triangles)[1] > 1e-12]
    if not len(triangles):
        return []
    facets = _gather(triangles)
    hulls, pending = [], _pieces(facets, np.arange(len(facets.areas)))
    while pending:
        patch = pending.pop()
        if facets.areas[patch].sum() < MIN_AREA or facets.centres[patch, 2].max() < 1.5 * FLOOR_NOISE:
            continue
        hull = _hull(facets, patch, tolerance)
        if hull is not None:
            hulls.append(hull)
        else:
            side = _cut(facets, patch, tolerance)
            pending += _pieces(facets, patch[side]) + _pieces(facets, patch[~side])
    return hulls


def _gather(triangles: np.ndarray) -> _Facets:
    """One facet for the triangles of each grid cell that face about the same way."""
    normals, areas = normals_and_areas(triangles)
    centres = triangles.mean(axis=1)
    facing = np.concatenate([normals, -normals], axis=1).argmax(axis=1)
    owner = cell_ids(np.column_stack([np.floor(centres / FACET), facing]))
    members = csr_array((areas, (owner, np.arange(len(owner)))))
    areas = members.sum(axis=1)
    centres, normals = members @ centres / areas[:, None], members @ normals
    normals /= np.linalg.norm(normals, axis=1, keepdims=True)
    tree = KDTree(centres)
    reach = max(1.6 * FACET, float(np.linalg.norm(triangles[:, 0] - triangles[:, 1], axis=1).max()))
    pairs = tree.query_pairs(reach, output_type="ndarray")
    neighbours = coo_array((np.ones(len(pairs), bool), tuple(pairs.T)), shape=(len(areas),) * 2).tocsr()
    backs = pairs[np.einsum("ij,ij->i", normals[pairs[:, 0]], normals[pairs[:, 1]]) < -0.7]
    front, back = np.concatenate([backs, backs[:, ::-1]]).T
    apart = np.einsum("ij,ij->i", centres[front] - centres[back], normals[front])
    depths = np.full(len(areas), THICKNESS[1])
    np.minimum.at(depths, front[apart > 0], np.maximum(apart[apart > 0], THICKNESS[0]))
    return _Facets(centres, normals, areas, depths, triangles, members, neighbours, tree)


def _pieces(facets: _Facets, patch: np.ndarray) -> list[np.ndarray]:
    count, labels = connected_components(facets.neighbours[patch][:, patch], directed=False)
    return np.split(patch[np.argsort(labels, kind="stable")], np.cumsum(np.bincount(labels))[: count - 1])


def _hull(facets: _Facets, patch: np.ndarray, tolerance: float) -> np.ndarray | None:
    """The corners of a patch's hull, or None if the patch has to be cut."""
    centres, normals, areas = facets.centres[patch], facets.normals[patch], facets.areas[patch]
    middle, axes = fit_plane(centres, areas)
    across = axes[0] * np.copysign(1, areas @ normals @ axes[0])
    off_plane = np.abs((centres - middle) @ across)
    spread = np.sqrt(np.average(off_plane**2, weights=areas))
    small = len(patch) < 2 or np.ptp(centres, axis=0).max() < FACET
    if spread > MAX_GAP and not small:
        return None
    flat = spread < tolerance / 2 and off_plane.max() < 2.5 * tolerance and areas @ normals @ across > 0.9 * areas.sum()
    rows = facets.members[patch]
    points = facets.triangles[rows.indices].reshape(-1, 3)
    if flat:  # The hull of a rough plane would lie on its peaks; this one lies at its mean.
        points = points - np.outer((points - middle) @ across, across)
        points = points[ConvexHull(points @ axes[1:].T, qhull_options="QJ").vertices] if len(patch) > 8 else points
        behind = points - across * np.quantile(facets.depths[patch], 0.2)
    else:
        behind = points - np.repeat(normals * facets.depths[patch, None], 3 * np.diff(rows.indptr), axis=0)
    corners = _outermost(np.concatenate([points, behind]), axes)
    hull = ConvexHull(corners, qhull_options="QJ")
    if not small:
        if not flat and _stand_off(hull, centres, normals, areas) > tolerance:
            return None
        probes = subdivide(corners[hull.simplices], 2 * MAX_GAP).mean(axis=1)
        if np.isinf(facets.tree.query(probes, distance_upper_bound=MAX_GAP)[0]).any():
            return None
    return corners


def _outermost(points: np.ndarray, axes: np.ndarray) -> np.ndarray:
    """At most `MAX_CORNERS` points whose hull is nearly that of all: each next one lies farthest outside the rest."""
    points = points[ConvexHull(points, qhull_options="QJ").vertices]
    if len(points) <= MAX_CORNERS:
        return points
    local = points @ axes.T
    chosen = np.unique(((local / np.ptp(local, axis=0)) @ _CUBE_CORNERS.T).argmax(axis=0))
    while len(chosen) < 4:
        chosen = np.append(chosen, np.setdiff1d(np.arange(len(points)), chosen)[0])
    while len(chosen) < MAX_CORNERS:
        planes = ConvexHull(points[chosen], qhull_options="QJ").equations
        outside = points @ planes[:, :3].T + planes[:, 3]
        if outside.max() < 0.002:
            break
        worst = np.argsort(-outside.max(axis=0))[: min(4, MAX_CORNERS - len(chosen))]
        chosen = np.union1d(chosen, outside.argmax(axis=0)[worst[outside.max(axis=0)[worst] >= 0.002]])
    return points[chosen]


_CUBE_CORNERS = np.array(np.meshgrid(*[[-1.0, 1.0]] * 3)).reshape(3, -1).T


def _stand_off(hull: ConvexHull, centres: np.ndarray, normals: np.ndarray, areas: np.ndarray) -> float:
    """How far the hull stands in front of the facets, along their normals: the root mean square, counted twice."""
    inside = -(centres @ hull.equations[:, :3].T + hull.equations[:, 3])
    exits = (np.maximum(inside, 0) / np.maximum(normals @ hull.equations[:, :3].T, 1e-6) + (inside < 0) * 0).min(
        axis=1, where=normals @ hull.equations[:, :3].T > 0.05, initial=1.0
    )
    return float(np.sqrt(np.average(exits**2, weights=areas)))


def _cut(facets: _Facets, patch: np.ndarray, tolerance: float) -> np.ndarray:
    """Which facets go to the first half: of many cuts by place and by facing, the one with the flattest halves.

    A patch that is flat already has a hole or a notch, and is cut to the two halves that spread least.
    """
    sample = patch[:: len(patch) // 4000 + 1]
    middle, axes = fit_plane(facets.centres[sample], facets.areas[sample])
    flat = np.std((facets.centres[sample] - middle) @ axes[0]) < tolerance / 2
    level = np.cross(facets.normals[sample[facets.areas[sample].argmax()]], [0, 0, 1])
    directions = np.vstack([axes, np.eye(3)[2], level, np.cross(level, [0, 0, 1])])
    keys = np.concatenate([facets.centres[patch] @ directions.T, facets.normals[patch] @ directions.T], axis=1).T
    sampled = keys[:, :: len(patch) // 4000 + 1]
    low, span = keys.min(axis=1, keepdims=True), np.ptp(keys, axis=1, keepdims=True)
    count = 24
    scale = np.where(span > np.repeat([FACET / 2, 0.7], len(directions))[:, None], (count - 1e-6) / (span + 1e-12), 0)
    bins = ((sampled - low) * scale).astype(int) + count * np.arange(len(keys))[:, None]
    # Stepping back along the normals makes the two sides of a sheet, or of an edge, count as less flat than one.
    points = np.column_stack([facets.centres[sample] - middle + FACET * facets.normals[sample], np.ones(len(sample))])
    moments = (points[:, :, None] * points[:, None]).reshape(-1, 16) * facets.areas[sample, None]
    binned = csr_array(
        (np.ones(bins.size), (bins.ravel(), np.tile(np.arange(len(sample)), len(keys)))),
        (len(keys) * count, len(sample)),
    )
    below = np.cumsum((binned @ moments).reshape(len(keys), count, 4, 4), axis=1)
    halves = np.stack([below[:, :-1], below[:, -1:] - below[:, :-1]])
    area, total = np.maximum(halves[..., 3, 3], 1e-12), halves[..., :3, 3]
    scatter = halves[..., :3, :3] - total[..., None] * total[..., None, :] / area[..., None, None]
    widths = np.sqrt(np.maximum(np.linalg.eigvalsh(scatter) / area[..., None], 0))
    thickness = 1 if flat else widths[..., 0] + tolerance / 4
    cost = (thickness * (widths[..., 1] + FACET / 3) * (widths[..., 2] + FACET / 3)).sum(axis=0)
    cost[area.min(axis=0) < 0.02 * area.sum(axis=0)] = np.inf
    key, threshold = np.unravel_index(cost.argmin(), cost.shape)
    side = ((keys[key] - low[key]) * scale[key]).astype(int) <= threshold
    return side if side.any() and not side.all() else np.argsort(np.argsort(keys[2])) < len(patch) // 2
