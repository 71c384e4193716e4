"""One Gauss-Newton step over a whole take, in time and memory that grow linearly with its length."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.linalg import blas, lapack
from scipy.special import comb

from scenemime.mocap.rig import FRAME_SIZE, Points, Posed

BAND = 4
"""How many consecutive frames one term may tie together."""
CHUNK = 16
"""Frames whose derivatives are held at once, few enough to stay in the processor's cache."""
_WIDTH = BAND * FRAME_SIZE


def chunks(count: int) -> Iterator[slice]:
    """Slices of at most `CHUNK` that cover `count` frames."""
    return (slice(start, min(start + CHUNK, count)) for start in range(0, count, CHUNK))


def cauchy(residuals: np.ndarray, scale: float | np.ndarray) -> np.ndarray:
    """Weights from 1 to 0 with which least squares gives outliers, those well past `scale`, little say."""
    return 1 / (1 + (residuals / scale) ** 2)


@dataclass(frozen=True, eq=False)
class Equations:
    """The normal equations: banded in the frames' unknowns, with a border for the shared ones.

    `rows[t]` holds frame t's rows: its blocks with frames t to t + BAND - 1, the border, and last the gradient.
    Every weight is an inverse variance.
    """

    rows: np.ndarray
    corner: np.ndarray
    """The shared unknowns' own block, and last their gradient."""

    @classmethod
    def empty(cls, frames: int, shared: int) -> "Equations":
        """Without any term."""
        return cls(np.zeros((frames, FRAME_SIZE, _WIDTH + shared + 1)), np.zeros((shared + 1, shared + 1)))

    def __getitem__(self, frames: slice) -> "Equations":
        """Some frames' equations. Terms added to them are added to the whole."""
        return Equations(self.rows[frames], self.corner)

    def add_distances(
        self,
        posed: Posed,
        points: Points,
        ids: np.ndarray,
        directions: np.ndarray,
        residuals: np.ndarray,
        weights: np.ndarray,
        reshape: bool = True,
    ) -> None:
        """Points `ids` (T, N) lie `residuals` (T, N) too far along `directions` (T, N, 3).

        Without `reshape` the term has no say in the shared unknowns.
        """
        columns = np.r_[posed.columns(points) if reshape else [], len(self.corner) - 1].astype(int)
        for part in chunks(len(posed)):
            if not weights[part].any():
                continue
            scaled = np.sqrt(weights[part])[..., None]
            along, chosen, now = scaled * directions[part], ids[part], posed[part]
            slopes = [now.by_frame(points.moved_by[chosen], now.pick(points, chosen), along)]
            slopes += [now.by_shared(points, chosen, along)] if reshape else []
            jacobian = np.concatenate([*slopes, scaled * residuals[part, :, None]], -1)
            product = jacobian.swapaxes(1, 2) @ jacobian
            self.rows[part, :, :FRAME_SIZE] += product[:, :FRAME_SIZE, :FRAME_SIZE]
            self.rows[part, :, _WIDTH + columns] += product[:, :FRAME_SIZE, FRAME_SIZE:]
            self.corner[np.ix_(columns, columns)] += product[:, FRAME_SIZE:, FRAME_SIZE:].sum(0)

    def add_steady_points(self, posed: Posed, points: Points, order: int, weights: np.ndarray) -> None:
        """The `order`-th difference over time of `points` should be 0; `weights` is (T - order, P)."""
        moved_by, stencil = np.repeat(points.moved_by, 3, 0), _stencil(order)
        for part in chunks(len(weights)):
            now, count = posed[part.start : part.stop + order], part.stop - part.start
            positions = now.place(points)
            axes = np.broadcast_to(np.tile(np.eye(3), (len(points), 1)), (len(now), len(moved_by), 3))
            jacobian = now.by_frame(moved_by, np.repeat(positions, 3, 1), axes)
            residuals = np.diff(positions, order, axis=0).reshape(count, -1, 1)
            shifted = np.concatenate([*(c * jacobian[k : k + count] for k, c in enumerate(stencil)), residuals], -1)
            for k in range(order + 1):
                own = shifted[..., k * FRAME_SIZE : (k + 1) * FRAME_SIZE] * np.repeat(weights[part], 3, 1)[..., None]
                product = own.swapaxes(1, 2) @ shifted[..., k * FRAME_SIZE :]
                rows = self.rows[part.start + k : part.stop + k]
                rows[..., : product.shape[2] - 1] += product[..., :-1]
                rows[..., -1] += product[..., -1]

    def add_steady_values(self, values: np.ndarray, order: int, weights: np.ndarray) -> None:
        """The `order`-th difference of the unknowns `values` (T, FRAME_SIZE) should be 0; order 0 is themselves."""
        stencil, residuals, each = _stencil(order), np.diff(values, order, axis=0), np.arange(FRAME_SIZE)
        for k in range(order + 1):
            rows = self.rows[k : k + len(residuals)]
            rows[..., -1] += stencil[k] * weights * residuals
            for later in range(k, order + 1):
                rows[:, each, (later - k) * FRAME_SIZE + each] += stencil[k] * stencil[later] * weights

    def add_angle_prior(self, deviations: np.ndarray, precision: np.ndarray) -> None:
        """The joints' angles are `deviations` (T, A) off the mean of a Gaussian with this inverse covariance."""
        self.rows[:, 6:, 6:FRAME_SIZE] += precision
        self.rows[:, 6:, -1] += deviations @ precision

    def add_shared_prior(self, values: np.ndarray, weights: np.ndarray) -> None:
        """The shared unknowns (S,) should be 0."""
        self.corner[:-1, :-1] += np.diag(weights)
        self.corner[:-1, -1] += weights * values

    def solve(self) -> tuple[np.ndarray, np.ndarray]:
        """The step (T, FRAME_SIZE) and (S,), by block Cholesky elimination. It overwrites the equations."""
        rows, corner, size, ahead = self.rows, self.corner, FRAME_SIZE, _WIDTH - FRAME_SIZE
        for t, row in enumerate(rows):
            factor, failed = lapack.dpotrf(row[:, :size].T, lower=True)  # only upper triangles are kept up
            if failed:
                raise np.linalg.LinAlgError(f"frame {t} of the body fit is not determined")
            inverse = lapack.dtrtri(factor, lower=True)[0]
            scaled = inverse @ row[:, size:]
            update = blas.dsyrk(1.0, scaled.T, lower=True).T
            for k, later in enumerate(rows[t + 1 : t + BAND]):
                block = update[k * size : (k + 1) * size]
                later[:, : ahead - k * size] -= block[:, k * size : ahead]
                later[:, _WIDTH:] -= block[:, ahead:]
            corner -= update[ahead:, ahead:]
            row[:, :size], row[:, size:] = inverse.T, scaled
        shared = -np.linalg.solve(np.triu(corner[:-1, :-1]) + np.triu(corner[:-1, :-1], 1).T, corner[:-1, -1])
        steps = np.zeros((len(rows) + BAND, size))
        for t in reversed(range(len(rows))):
            known = np.concatenate([steps[t + 1 : t + BAND].ravel(), shared, [1.0]])
            steps[t] = -rows[t, :, :size] @ (rows[t, :, size:] @ known)
        return steps[: len(rows)], shared


def _stencil(order: int) -> np.ndarray:
    """The coefficients of `np.diff`."""
    steps = np.arange(order + 1)
    return (-1.0) ** (order - steps) * comb(order, steps)
