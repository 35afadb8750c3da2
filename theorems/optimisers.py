"""Optimisers as recurrences, for the catalogue and for users' own claims.

Each takes the gradient as a function of the point, and returns the sequence of iterates.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from . import vocabulary as lm
from .terms import Term

Gradient = Callable[[Term], Term]


def least_squares_gradient(A: Term, b: Term, name: str = "g") -> Gradient:
    """The gradient of ‖Ax − b‖²/2."""
    gradient: Gradient = lm.let(name, lambda x: A.T @ (A @ x - b))
    return gradient


def gradient_descent(g: Gradient, start: Term, eta: Any, name: str = "x") -> Term:
    return lm.sequence(name, start=start, next=lambda x, t: x[t] - eta * g(x[t]))


def preconditioned_descent(g: Gradient, start: Term, eta: Any, G: Term, name: str = "x") -> Term:
    return gradient_descent(lambda x: G @ g(x), start, eta, name)


def adagrad(g: Gradient, start: Term, eta: Any, eps: Any = None, name: str = "x", sums: str = "s") -> tuple[Term, Term]:
    """Diagonal Adagrad with t·eps under the root. Returns the iterates and the sums of squares.

    The step from x[t] uses the sum s[t+1], which includes the gradient at x[t].
    """

    def scale(s: Term, t: Term) -> Term:
        return lm.sqrt(s[t + 1] if eps is None else s[t + 1] + t * eps)

    x, s = lm.sequences(
        start={name: start, sums: lm.zeros(*start.shape)},
        next={name: lambda x, s, t: x[t] - eta * g(x[t]) / scale(s, t), sums: lambda x, s, t: s[t] + g(x[t]) ** 2},
    )
    return x, s


def windowed_variant(g: Gradient, start: Term, eta: Any, window: Any, name: str = "x") -> Term:
    """Divides by the square of the sum of the last `window` + 1 squared gradients, with no root.

    A coordinate whose window sums to 0 stays where it is.
    """

    def following(x: Term, t: Term) -> Term:
        S = lm.let("S", lambda i: lm.sum(lambda j: g(x[j]) ** 2, lm.max(0, i - window), i + 1))
        following: Term = x[t] - eta * lm.where(S(t) > 0, g(x[t]) / S(t) ** 2, 0)
        return following

    return lm.sequence(name, start=start, next=following)
