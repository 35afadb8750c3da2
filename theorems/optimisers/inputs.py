"""Reads the ways to give an optimiser its gradient, step size and projection, and holds shared pieces."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from typing import Any

from ..core.errors import ClaimError
from ..core.shapes import describe, same_shape
from ..core.terms import Kind, Term, as_term
from ..frontend import vocabulary as lm
from ..frontend.python_values import is_callable
from ..operations.function_types import is_function

Gradient = Callable[..., Term]


def _is_per_step(value: Any) -> bool:
    return isinstance(value, Term) and value.type.kind in (Kind.INPUT, Kind.SEQUENCE)


def _called(function: Callable[..., Any], what: str, first: Term, second: Term) -> Term:
    """`function` at one argument or at both, whichever it takes."""
    parameters = [p for p in inspect.signature(function).parameters.values() if p.default is p.empty]
    if any(p.kind is p.VAR_POSITIONAL for p in parameters):
        # An abbreviation from `lm.let` does not show its arguments, but refuses the wrong number of them.
        try:
            return as_term(function(first))
        except ClaimError as error:
            if "takes the arguments" not in str(error):
                raise
        return as_term(function(first, second))
    if len(parameters) not in (1, 2):
        raise ClaimError(f"{what} takes one argument or two, not {len(parameters)}")
    return as_term(function(*(first, second)[: len(parameters)]))


def at_step(value: Any, t: Term) -> Term:
    """A step size or another parameter, which may change with t."""
    if not is_callable(value):
        return value[t] if _is_per_step(value) else as_term(value)
    if sum(p.default is p.empty for p in inspect.signature(value).parameters.values()) != 1:
        raise ClaimError("a parameter that changes takes the step alone", "Write lambda t: 1 / (t + 1).")
    return as_term(value(t))


def gradient_at(g: Any, x: Term, index: Term) -> Term:
    """The gradient at x, of the loss of step or sample `index` if there are several."""
    if is_callable(g):
        found = _called(g, "a gradient", x, index)
    elif _is_per_step(g):
        found = lm.grad(g[index], x) if is_function(g[index]) else g[index]
    elif isinstance(g, Term) and is_function(g):
        found = lm.grad(g, x)
    else:
        raise ClaimError(
            f"`{g}` is not a gradient", "Give lambda x: ..., lambda x, t: ..., a function variable or a per-step input."
        )
    # A scalar would broadcast, and so state something else in silence.
    if not same_shape(found.shape, x.shape):
        raise ClaimError(f"a gradient needs the shape of the point, but {describe(found)}")
    return found


def projected(onto: Any, y: Term, metric: Term | None = None) -> Term:
    """y brought back to the set. An adaptive method gives its `metric`, for a projection that takes two arguments."""
    if onto is None:
        return y
    if is_callable(onto):
        return as_term(onto(y)) if metric is None else _called(onto, "a projection", y, metric)
    if metric is not None:
        raise ClaimError(
            "an adaptive method projects in its own norm, and `proj` is Euclidean",
            "Write onto=lambda y, H: ..., or onto=lambda y: lm.proj(C, y) if you mean the Euclidean projection.",
        )
    return lm.proj(onto, y)


def averaged(old: Term, new: Term, beta: Term) -> Term:
    """One step of an exponentially weighted moving average."""
    average: Term = beta * old + (1 - beta) * new
    return average


def zero_like(start: Any) -> Term:
    shape = as_term(start).shape
    return lm.zeros(*shape) if shape else as_term(0)
