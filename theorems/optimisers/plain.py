"""Methods whose step does not adapt to the gradients: descent in its several settings, and momentum."""

from __future__ import annotations

from typing import Any

from ..core.terms import Term, as_term
from ..frontend import vocabulary as lm
from .gradients import batch_gradient, sampled_gradient
from .inputs import at_step, averaged, gradient_at, projected, zero_like


def gradient_descent(g: Any, start: Any, eta: Any, name: str = "x", *, onto: Any = None) -> Term:
    def following(x: Term, t: Term) -> Term:
        return projected(onto, x[t] - at_step(eta, t) * gradient_at(g, x[t], t))

    return lm.sequence(name, start=as_term(start), next=following)


# One recurrence serves all three: `grad` of a convex function is any subgradient, and a loss may change with t.
subgradient_descent = online_descent = gradient_descent


def preconditioned_descent(g: Any, start: Any, eta: Any, G: Any, name: str = "x") -> Term:
    """Steps along G times the gradient. G may change with t, as a step size may."""
    return gradient_descent(lambda x, t: at_step(G, t) @ gradient_at(g, x, t), start, eta, name)


def sgd(g: Any, start: Any, eta: Any, draws: Term, name: str = "x", *, size: Any = None, onto: Any = None) -> Term:
    """Steps along `g(x, i)` for a drawn sample i, or along the mean over `size` draws."""
    return gradient_descent(sampled_gradient(g, draws, size), start, eta, name, onto=onto)


def minibatch_descent(
    g: Any, start: Any, eta: Any, samples: Any, size: Any, name: str = "x", *, onto: Any = None
) -> Term:
    """Steps along the mean of `g(x, i)` over each batch of a fixed partition in turn."""
    return gradient_descent(batch_gradient(g, samples, size), start, eta, name, onto=onto)


def momentum(
    g: Any, start: Any, eta: Any, beta: Any, name: str = "x", average: str = "m", *, onto: Any = None
) -> tuple[Term, Term]:
    """Steps along the moving average of the gradients. Returns the iterates and that average."""
    x, m = lm.sequences(
        start={name: as_term(start), average: zero_like(start)},
        next={
            name: lambda x, m, t: projected(onto, x[t] - at_step(eta, t) * m[t + 1]),
            average: lambda x, m, t: averaged(m[t], gradient_at(g, x[t], t), at_step(beta, t)),
        },
    )
    return x, m
