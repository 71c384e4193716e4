"""Of everybody in the videos, keep the one person whom the phones agree on."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import linear_sum_assignment

from scenemime.mocap.sync import Sync, find_sync, sync_at
from scenemime.mocap.view import View

SAME_PLACE = 0.5
"""Two centres this near, in metres, are one person's."""
WALKING_SPEED = 1.5
MAX_ABSENCE_S = 1.5
MIN_SIGHTINGS = 10
AIM = np.radians(15)
"""How far off the optical axis an operator usually lets the person get."""
CANDIDATES = 3
MAX_DISTANCE, MAX_GAP = 0.35, 0.06
"""Two phones show the same motion if `Sync.distance` and `Sync.gap` are under these."""


@dataclass(frozen=True, eq=False)
class Person:
    """One person in all views."""

    rows: list[np.ndarray]
    """For each view, which of its sightings show them, one a frame at most."""
    syncs: list[Sync]
    """Of each view with the first."""


def common_people(
    views: Sequence[View],
    aims: Sequence[np.ndarray],
    offsets: Mapping[int, float],
    heard: Mapping[int, float] | None = None,
) -> list[Person]:
    """The people whom all views agree on, the one at whom the phones aim first.

    Views are in the room's frame, each on its own clock. `aims` holds each sighting's angle off the optical axis,
    `offsets` those that the user gave, by view, and `heard` those that the sound gives.
    """
    tracks = [link(view) for view in views]
    closeness = [np.exp(-((aim / AIM) ** 2)) + 0.01 for aim in aims]
    likeliest = [
        sorted(own, key=lambda rows: -near[rows].sum())[:CANDIDATES]
        for own, near in zip(tracks, closeness, strict=True)
    ]
    people = []
    for lead in likeliest[0]:
        rows, syncs = [lead], [Sync(0.0, 1.0, 0.0, 0.0)]
        for k, view in enumerate(views[1:], 1):
            for track in likeliest[k]:
                pair = views[0][lead], view[track]
                sync = sync_at(*pair, offsets[k]) if k in offsets else find_sync(*pair, (heard or {}).get(k))
                if sync.distance < _same_place(*pair) and sync.gap < MAX_GAP:
                    rows.append(track)
                    syncs.append(sync)
                    break
        if len(rows) == len(views):
            alone = len(views) == 1
            whole = [_continued(views[0], tracks[0], lead)] if alone else _with_fragments(views, tracks, rows, syncs)
            people.append(Person(whole, syncs))
    people.sort(key=lambda person: -sum(near[rows].sum() for near, rows in zip(closeness, person.rows, strict=True)))
    return [p for k, p in enumerate(people) if not any(np.isin(p.rows[0], q.rows[0]).any() for q in people[:k])]


def link(view: View) -> list[np.ndarray]:
    """Group sightings into people by where they are in the room, so that crossing in the picture confuses nobody."""
    tracks, active = list[list[int]](), list[list[int]]()
    for rows in np.split(np.arange(len(view)), np.flatnonzero(np.diff(view.times)) + 1):
        now = view.times[rows[0]]
        active = [track for track in active if now - view.times[track[-1]] < MAX_ABSENCE_S]
        last = np.array([track[-1] for track in active], int)
        absent = now - view.times[last, None]
        apart = np.linalg.norm(view.centres[last, None] - view.centres[rows], axis=2)
        allowed = apart < SAME_PLACE + WALKING_SPEED * absent
        young = np.array([len(track) < MIN_SIGHTINGS for track in active], float)[:, None]
        costs = np.where(allowed, apart + 0.2 * absent + SAME_PLACE * young, 1e3)
        pairs = {j: i for i, j in zip(*linear_sum_assignment(costs), strict=True) if allowed[i, j]}
        for j, row in enumerate(rows):
            if j in pairs:
                active[pairs[j]].append(row)
            else:
                tracks.append([row])
                active.append(tracks[-1])
    return [np.array(track) for track in tracks if len(track) >= MIN_SIGHTINGS]


def _same_place(*views: View) -> float:
    """Without depth, a view can only guess a person's range from their size."""
    return MAX_DISTANCE * (1 if all(np.isfinite(view.cloud[:, 0, 0]).mean() > 0.5 for view in views) else 2)


def _continued(view: View, tracks: list[np.ndarray], rows: np.ndarray) -> np.ndarray:
    """With no other view to ask: add the tracks that fill the person's absences, and that they could have walked to."""
    for track in sorted(tracks, key=len, reverse=True):
        new = track[~np.isin(view.times[track], view.times[rows])]
        if len(track) - len(new) < MIN_SIGHTINGS <= len(new):  # who is seen beside the person is somebody else
            absent = np.abs(view.times[new[[0, -1]], None] - view.times[rows])
            end, own = np.unravel_index(absent.argmin(), absent.shape)
            apart = np.linalg.norm(view.centres[new[-end]] - view.centres[rows[own]])
            if apart < 2 * SAME_PLACE + WALKING_SPEED * absent.min():
                rows = np.union1d(rows, new)
    return rows


def _with_fragments(
    views: Sequence[View], tracks: list[list[np.ndarray]], rows: list[np.ndarray], syncs: list[Sync]
) -> list[np.ndarray]:
    """Add the tracks that go where another view has the person: the same person, after an absence."""
    times = [view.times + sync.offset for view, sync in zip(views, syncs, strict=True)]
    rows, grown = list(rows), True
    while grown:
        grown = False
        for k, view in enumerate(views):
            others = [j for j in range(len(views)) if j != k]
            known_times = np.concatenate([times[j][rows[j]] for j in others])
            order = np.argsort(known_times)
            known_times, known = known_times[order], np.concatenate([views[j].centres[rows[j]] for j in others])[order]
            for track in tracks[k]:
                new = track[~np.isin(times[k][track], times[k][rows[k]])]
                nearest = np.searchsorted((known_times[1:] + known_times[:-1]) / 2, times[k][new])
                both = np.abs(known_times[nearest] - times[k][new]) < 0.1
                apart = np.linalg.norm(view.centres[new] - known[nearest], axis=1)[both]
                if len(apart) >= MIN_SIGHTINGS and np.median(apart) < _same_place(*views):
                    rows[k], grown = np.union1d(rows[k], new), True
    return rows
