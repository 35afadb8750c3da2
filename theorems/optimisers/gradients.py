"""Gradients to drive any of the optimisers: of least squares, of a random sample, of a batch."""

from __future__ import annotations

from typing import Any

from ..core.errors import ClaimError
from ..core.terms import Kind, Term, as_term
from ..frontend import vocabulary as lm
from .inputs import Gradient, gradient_at


def least_squares_gradient(A: Term, b: Term, name: str = "g") -> Gradient:
    """The gradient of ‖Ax − b‖²/2."""
    gradient: Gradient = lm.let(name, lambda x: A.T @ (A @ x - b))
    return gradient


def row_gradient(A: Term, b: Term) -> Gradient:
    """The gradient of (A[i] @ x − b[i])²/2, as a function of x and i. Its sum over i is that of least squares."""
    return lambda x, i: (A[i] @ x - b[i]) * A[i]


def _of_sample(g: Any, x: Term, sample: Term) -> Term:
    gradient = gradient_at(g, x, sample)
    if gradient is gradient_at(g, x, sample + 1):
        raise ClaimError(
            "the gradient is the same for every sample", "Give lambda x, i: ..., or a per-step input of functions."
        )
    return gradient


def sampled_gradient(g: Any, draws: Term, size: Any = None) -> Gradient:
    """At step t, `g(x, i)` for the sample i = draws[t]; with `size`, the mean over that many fresh draws."""
    if not isinstance(draws, Term) or draws.type.kind is not Kind.INPUT or draws[0].type.kind is not Kind.INTEGER:
        raise ClaimError(f"`{draws}` does not give an index at each step", 'Write lm.uniform("i", n).')
    if size is None:
        return lambda x, t: _of_sample(g, x, draws[t])
    return lambda x, t: lm.sum(lambda j: _of_sample(g, x, draws[t * size + j]), 0, size) / size


def batch_gradient(g: Any, samples: Any, size: Any) -> Gradient:
    """The mean of `g(x, i)` over consecutive batches, epoch after epoch. The last of an epoch may be shorter."""
    samples, size = as_term(samples), as_term(size)

    def gradient(x: Term, t: Term) -> Term:
        first = t % ((samples + size - 1) // size) * size
        last = lm.min(first + size, samples)
        mean: Term = lm.sum(lambda j: _of_sample(g, x, j), first, last) / (last - first)
        return mean

    return gradient
