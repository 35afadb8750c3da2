"""The one type of convex program that every back end takes, and the type of its answer."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from enum import Enum, auto

import numpy as np

from ..evaluation.truth import Array


class Cone(Enum):
    ZERO = auto()
    NONNEGATIVE = auto()
    SEMIDEFINITE = auto()


@dataclass(frozen=True)
class ConicConstraint:
    """`constant + Σⱼ x[unknowns[j]]·slopes[j]` lies in the cone. By default it reads every unknown in turn.

    The constant and each slope are symmetric matrices for the semidefinite cone, and vectors for the others.
    A `hard` inequality is not asked for a margin.
    """

    cone: Cone
    constant: Array
    slopes: Array
    unknowns: Array | None = None
    hard: bool = False

    @property
    def places(self) -> Array:
        """The unknown that each slope multiplies."""
        return np.arange(len(self.slopes)) if self.unknowns is None else self.unknowns

    def flat_slopes(self, count: int) -> Array:
        """A row for each of the program's `count` unknowns, and a column for each entry of the constant."""
        own = self.slopes.reshape(len(self.slopes), self.constant.size)
        if self.unknowns is None and len(own) == count:
            return own
        every = np.zeros((count, self.constant.size))
        every[self.places] = own
        return every

    def at(self, x: Array) -> Array:
        value: Array = self.constant + (x @ self.flat_slopes(len(x))).reshape(self.constant.shape)
        return value

    def slack(self, x: Array) -> float:
        """The least entry or eigenvalue at x; for equations, minus the largest error. Below 0 it is broken."""
        value = self.at(x)
        if self.cone is Cone.ZERO:
            return -float(abs(value).max(initial=0))
        if self.cone is Cone.SEMIDEFINITE:
            value = np.linalg.eigvalsh(value)
        return float(value.min(initial=np.inf))

    def less_margin(self, place: int) -> ConicConstraint:
        """With the unknown at `place` taken off each entry or eigenvalue."""
        if self.hard or self.cone is Cone.ZERO:
            return self
        size = len(self.constant)
        identity = np.eye(size) if self.cone is Cone.SEMIDEFINITE else np.ones(size)
        slopes = np.concatenate([self.slopes, -identity[None]])
        return ConicConstraint(self.cone, self.constant, slopes, np.concatenate([self.places, [place]]))


@dataclass(frozen=True)
class Norm:
    """‖weights∘x‖ₚ."""

    p: float
    weights: Array


@dataclass(frozen=True)
class ConicProgram:
    """Minimise `cost·x`, plus the norm if there is one, subject to the constraints and `lower <= x <= upper`.

    For `simplex`, the cost and the constraints' arrays have one more axis in front: a program for each lane.
    """

    cost: Array
    constraints: list[ConicConstraint]
    lower: Array | float = -np.inf
    upper: Array | float = np.inf
    norm: Norm | None = None

    @property
    def count(self) -> int:
        """The number of unknowns."""
        return int(self.cost.shape[-1])

    def conic_form(self) -> list[ConicConstraint]:
        """The constraints and then the bounds, for a back end that knows neither bounds nor norms."""
        if self.norm is not None:
            raise ValueError("only cvxpy_solver takes a norm in the objective")
        return self.constraints + self.bounds()

    def bounds(self) -> list[ConicConstraint]:
        """The finite bounds, as hard constraints."""
        found = []
        for sign, bound in ((1, self.lower), (-1, self.upper)):
            if np.isfinite(bound).any():
                every = np.broadcast_to(bound, self.count)
                places = np.flatnonzero(np.isfinite(every))
                slopes = sign * np.eye(len(places))
                found.append(ConicConstraint(Cone.NONNEGATIVE, -sign * every[places], slopes, places, hard=True))
        return found

    def with_margin(self, most: float = np.inf) -> ConicProgram:
        """With a last unknown t <= most, which is taken off the cost and off every inequality that is not hard.

        With no other cost, this maximises the margin t. A solution with t > 0 stays feasible when it is rounded,
        and an optimum with t < 0 shows that the constraints cannot be met.
        """
        constraints = [constraint.less_margin(self.count) for constraint in self.conic_form()]
        upper = np.append(np.full(self.count, np.inf), most)
        return replace(self, cost=np.append(self.cost, -1.0), constraints=constraints, lower=-np.inf, upper=upper)


class Status(Enum):
    OPTIMAL = auto()
    STOPPED = auto()  # early, by a limit on the steps or at the caller's wish
    INFEASIBLE = auto()
    UNBOUNDED = auto()
    FAILED = auto()  # by rounding errors, or for want of an interior


@dataclass(frozen=True)
class ConicSolution:
    """The point at which a back end ended.

    `duals` has a multiplier Zᵢ for each constraint, of the shape of its constant, with costⱼ = Σᵢ⟨Zᵢ, slopesᵢⱼ⟩ for
    each unknown that is not at a bound. `gap` is the duality gap, and `residual` the error in the back end's equations.
    What a back end does not report is empty or NaN. `work` is what it cost, unless the back end has called `charge`.
    """

    status: Status
    x: Array
    duals: list[Array] = field(default_factory=list)
    gap: float = np.nan
    residual: float = np.nan
    work: float = 0

    @property
    def has_point(self) -> bool:
        """Whether x is worth rounding. A back end may stall short of its tolerance at a point that is feasible."""
        if self.status is Status.FAILED:
            return bool(self.residual < 1e-6 and np.isfinite(self.x).all())
        return self.status in (Status.OPTIMAL, Status.STOPPED)


def no_solution(status: Status, count: int) -> ConicSolution:
    return ConicSolution(status, np.full(count, np.nan))
