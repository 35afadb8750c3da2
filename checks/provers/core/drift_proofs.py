"""Proofs of claims with expectations, through a drift: the choice of its rate and of its first step."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator

from lemmata.theorems import (
    ClaimError,
    Number,
    Statement,
    Term,
    as_term,
    bare,
    class_of,
    constant,
    is_apply,
    is_sum,
    number,
    reference,
    stated,
    step,
    substitute,
    unabbreviated,
    walk,
)

from ...kernel import DriftCertificate, Verified, drift_of, verify
from ...kernel.proofs import Proof
from ...records.hints import Hints
from .prove import Prover, Sampler, steps_of


def _rates(statement: Statement) -> Iterator[Term]:
    """By how much each power in the claim shrinks in one step."""
    steps = {name for name, x in statement.variables.items() if x.sort == "natural"}
    for node in walk(unabbreviated(statement.then)):
        if is_apply(node, "pow") and not node.shape and steps & node.parts[1].free:
            base, exponent = node.parts
            once, never = (constant(substitute(exponent, dict.fromkeys(steps, number(n)))) for n in (1, 0))
            if once is not None and never is not None:
                yield base if once - never == 1 else base ** as_term(once - never)


def _slope(term: Term, x: Term) -> Term:
    """Of a step in its own last term, on the flattest function of each class."""
    if x not in list(walk(term)):
        return number(0)
    if term is x:
        return number(1)
    if is_apply(term, "grad") and not is_sum(f := term.parts[0]):
        return stated(f, class_of(f).low) * _slope(term.parts[1], x)
    if is_apply(term, "add", "sub"):
        left, right = (_slope(part, x) for part in term.parts)
        return left if right is number(0) else term.with_parts((left, right))
    factors = [part for part in term.parts if x not in list(walk(part))]
    if not is_apply(term, "neg", "mul", "div") or any(factor.shape for factor in factors):
        raise ClaimError("the step is not linear")
    return term.with_parts(part if part in factors else _slope(part, x) for part in term.parts)


def _contractions(statement: Statement) -> Iterator[Term]:
    """A bound that falls like 1/k shows no rate, but the step does."""
    for name, recurrence in statement.sequences.items():
        with contextlib.suppress(ClaimError):
            slope = _slope(unabbreviated(recurrence.next), reference(name, recurrence.next)[step()])
            yield from (slope, slope**2) if "t" in slope.free else ()


def _first(statement: Statement) -> int:
    """From a hypothesis such as k >= 1."""
    bounds = [0]
    for h in (h for h in statement.hypotheses if is_apply(h, "le", "lt", "ge", "gt")):
        low, high = map(bare, h.parts[::-1] if h.op in ("ge", "gt") else h.parts)
        if isinstance(low, Number) and getattr(high, "sort", "") == "natural":
            bounds.append(int(low.value) + (h.op in ("lt", "gt")))
    return max(bounds)


def _choices(statement: Statement) -> Iterator[tuple[str | None, int]]:
    """A rate and a first step. With no rate, the drift is the claim from any state."""
    yield None, 0
    rates = dict.fromkeys(map(str, (*_rates(statement), *_contractions(statement))))
    yield from ((rate, _first(statement)) for rate in (*rates, "1"))


def by_drift(statement: Statement, hints: Hints, samples: Sampler, allowance: float) -> Verified[Proof] | None:
    """Proves a claim with expectations from a one-step drift inequality. Each try gets half of the work left."""
    tried: list[Term] = []
    for rate, first in _choices(statement):
        with contextlib.suppress(ClaimError):
            if (drift := drift_of(statement, rate, first)).then in tried:
                continue
            tried.append(drift.then)
            prover = Prover(drift, Hints(lemmas=hints.lemmas), samples, allowance / 2)
            if found := prover.prove():
                certificate: DriftCertificate = {"kind": "drift", "proof": steps_of(found)}
                if rate is not None:
                    certificate |= {"rate": rate, "first": first}
                return verify(statement, certificate)
            allowance -= prover.budget.spent
    return None
