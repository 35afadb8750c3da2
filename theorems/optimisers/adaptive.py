"""Methods that scale their step by past gradients.

ε stands under the root, and None leaves it out. A coordinate whose scale is 0 then has no next value, unless
`rest_at_zero` reads 0/0 as 0. A projection `lambda y, H: ...` is given the scale H, in whose norm it should project.
"""

from __future__ import annotations

from typing import Any

from ..core.errors import ClaimError
from ..core.terms import Term, as_term, step, walk
from ..frontend import vocabulary as lm
from .gradients import sampled_gradient
from .inputs import at_step, averaged, gradient_at, projected, zero_like


def _damped(squares: Term, eps: Any, t: Term) -> Term:
    return squares if eps is None else squares + at_step(eps, t)


def _scaled_step(x: Term, move: Term, squares: Term, onto: Any, rest_at_zero: bool) -> Term:
    scale = lm.sqrt(squares)
    scaled = lm.where(squares > 0, move / scale, 0) if rest_at_zero else move / scale
    return projected(onto, x - scaled, scale)


def standard_adagrad(
    g: Any,
    start: Any,
    eta: Any,
    eps: Any = None,
    name: str = "x",
    sums: str = "s",
    *,
    onto: Any = None,
    rest_at_zero: bool = False,
) -> tuple[Term, Term]:
    """Diagonal Adagrad, dividing by sqrt(s[t+1] + eps). Returns the iterates and the sums of squares s."""

    def following(x: Term, s: Term, t: Term) -> Term:
        move = at_step(eta, t) * gradient_at(g, x[t], t)
        return _scaled_step(x[t], move, _damped(s[t + 1], eps, t), onto, rest_at_zero)

    x, s = lm.sequences(
        start={name: as_term(start), sums: zero_like(start)},
        next={name: following, sums: lambda x, s, t: s[t] + gradient_at(g, x[t], t) ** 2},
    )
    return x, s


def adagrad(
    g: Any,
    start: Any,
    eta: Any,
    eps: Any = None,
    name: str = "x",
    sums: str = "s",
    *,
    count_from: int = 0,
    onto: Any = None,
    rest_at_zero: bool = False,
) -> tuple[Term, Term]:
    """Diagonal Adagrad with t·eps under the root, or (t + count_from)·eps. Returns the iterates and the sums."""

    def growing(t: Term) -> Term:
        count = t + count_from if count_from else t
        return count * at_step(eps, t)

    damping = None if eps is None else growing
    return standard_adagrad(g, start, eta, damping, name, sums, onto=onto, rest_at_zero=rest_at_zero)


def stochastic_adagrad(
    g: Any, start: Any, eta: Any, draws: Term, eps: Any = None, name: str = "x", sums: str = "s", **options: Any
) -> tuple[Term, Term]:
    """`adagrad`, with its options, on `g(x, i)` for a drawn sample i."""
    return adagrad(sampled_gradient(g, draws), start, eta, eps, name, sums, **options)


def full_matrix_adagrad(
    g: Any,
    start: Any,
    eta: Any,
    eps: Any = None,
    name: str = "x",
    sums: str = "S",
    *,
    diagonal: bool = False,
    onto: Any = None,
) -> tuple[Term, Term]:
    """Multiplies by the inverse of H = sqrtm(S[t+1] + eps·I). Returns the iterates and the sums of outer products S.

    `diagonal` keeps only the diagonal of H, which is not the root of the diagonal that `standard_adagrad` takes.
    """
    start = as_term(start)
    if len(start.shape) != 1:
        raise ClaimError("full-matrix Adagrad needs a vector to start from")
    (d,) = start.shape

    def following(x: Term, S: Term, t: Term) -> Term:
        H = lm.sqrtm(S[t + 1] if eps is None else S[t + 1] + at_step(eps, t) * lm.eye(d))
        H = lm.diag(lm.diag(H)) if diagonal else H
        return projected(onto, x[t] - at_step(eta, t) * (lm.inv(H) @ gradient_at(g, x[t], t)), H)

    def summed(x: Term, S: Term, t: Term) -> Term:
        gradient = gradient_at(g, x[t], t)
        return S[t] + lm.outer(gradient, gradient)

    x, S = lm.sequences(start={name: start, sums: lm.zeros(d, d)}, next={name: following, sums: summed})
    return x, S


def rmsprop(
    g: Any,
    start: Any,
    eta: Any,
    beta: Any,
    eps: Any = None,
    name: str = "x",
    squares: str = "v",
    *,
    onto: Any = None,
    rest_at_zero: bool = False,
) -> tuple[Term, Term]:
    """Divides by the root of the moving average of the squared gradients. Returns the iterates and that average."""

    def following(x: Term, v: Term, t: Term) -> Term:
        move = at_step(eta, t) * gradient_at(g, x[t], t)
        return _scaled_step(x[t], move, _damped(v[t + 1], eps, t), onto, rest_at_zero)

    x, v = lm.sequences(
        start={name: as_term(start), squares: zero_like(start)},
        next={name: following, squares: lambda x, v, t: averaged(v[t], gradient_at(g, x[t], t) ** 2, at_step(beta, t))},
    )
    return x, v


def adadelta(
    g: Any, start: Any, beta: Any, eps: Any, name: str = "x", squares: str = "v", moves: str = "u"
) -> tuple[Term, Term, Term]:
    """RMSProp whose step size is the root of the moving average of its own squared moves.

    Returns the iterates, the average of the squared gradients, and that of the squared moves.
    """

    def following(x: Term, v: Term, u: Term, t: Term) -> Term:
        move = lm.sqrt(_damped(u[t], eps, t)) * gradient_at(g, x[t], t)
        return _scaled_step(x[t], move, _damped(v[t + 1], eps, t), None, False)

    x, v, u = lm.sequences(
        start={name: as_term(start), squares: zero_like(start), moves: zero_like(start)},
        next={
            name: following,
            squares: lambda x, v, u, t: averaged(v[t], gradient_at(g, x[t], t) ** 2, at_step(beta, t)),
            moves: lambda x, v, u, t: averaged(u[t], (x[t + 1] - x[t]) ** 2, at_step(beta, t)),
        },
    )
    return x, v, u


def adam(
    g: Any,
    start: Any,
    eta: Any,
    beta1: Any,
    beta2: Any,
    eps: Any = None,
    name: str = "x",
    average: str = "m",
    squares: str = "v",
    *,
    decay: Any = None,
    onto: Any = None,
    rest_at_zero: bool = False,
) -> tuple[Term, Term, Term]:
    """Returns the iterates and the two moments before their bias is corrected.

    With `decay`, step t averages with beta1·decay**t, while the correction keeps beta1.
    """
    beta1, beta2 = as_term(beta1), as_term(beta2)

    def following(x: Term, m: Term, v: Term, t: Term) -> Term:
        move = at_step(eta, t) * (m[t + 1] / (1 - beta1 ** (t + 1)))
        return _scaled_step(x[t], move, _damped(v[t + 1] / (1 - beta2 ** (t + 1)), eps, t), onto, rest_at_zero)

    def first_moment(x: Term, m: Term, v: Term, t: Term) -> Term:
        return averaged(m[t], gradient_at(g, x[t], t), beta1 if decay is None else beta1 * as_term(decay) ** t)

    x, m, v = lm.sequences(
        start={name: as_term(start), average: zero_like(start), squares: zero_like(start)},
        next={
            name: following,
            average: first_moment,
            squares: lambda x, m, v, t: averaged(v[t], gradient_at(g, x[t], t) ** 2, beta2),
        },
    )
    return x, m, v


def windowed_variant(g: Any, start: Any, eta: Any, window: Any, name: str = "x", *, eps: Any = None) -> Term:
    """Divides by (S + eps)², with no root, where S sums the last `window` + 1 squared gradients.

    A `window` of None sums them all. Without eps, a coordinate whose S is 0 stays where it is.
    """

    def following(x: Term, t: Term) -> Term:
        def total(last: Term) -> Term:
            first = 0 if window is None else lm.max(0, last - window)
            return lm.sum(lambda j: gradient_at(g, x[j], j) ** 2, first, last + 1)

        # Draws are usually called i, and an abbreviation's argument cannot share a name with them.
        taken = any(getattr(node, "name", None) == "i" for node in walk(total(step())))
        S = lm.let("S", total if taken else lambda i: total(i))
        gradient = gradient_at(g, x[t], t)
        move = lm.where(S(t) > 0, gradient / S(t) ** 2, 0) if eps is None else gradient / _damped(S(t), eps, t) ** 2
        following: Term = x[t] - at_step(eta, t) * move
        return following

    return lm.sequence(name, start=as_term(start), next=following)
