"""Limits of sequences: of linear recurrences by a closed form, and of others by contraction or monotonicity."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from fractions import Fraction

from lemmata.theorems import Term, apply, bare, is_apply, number, walk

from ...kernel.proofs import Fact, Form, equal, monotone_bound, rate_bound, to_term
from ...records.hints import STEP
from ..core.goal_parts import by_power, identity, inequality, piece, replaced, sides_of
from ..core.scope import ProofScope
from .definitions import define
from .induction import establish, invariants
from .instantiation import instantiate
from .invariants import sequences_of, simple_invariants, survives
from .vectors import take_apart


def _affine(scope: ProofScope, x: Term) -> tuple[Term, Term] | None:
    """T and q, if x[t+1] is x[t] - T @ x[t] + q."""
    m = scope.session.fresh("m", "natural")
    if len(x.shape) != 1 or len(scope.kernel.statement.sequences[x.name].start) > 1:
        return None
    T: Form = {}
    q: Form = {}
    for (monomial, word), c in scope.root.form(x[m] - x[m + 1]).items():
        if word[-1][0].term is x[m]:
            T[monomial, word[:-1]] = c
        else:
            q[monomial, word] = -c
    found = to_term(T, x.shape * 2), to_term(q, x.shape)
    return None if any(m.name in term.free for term in found) else found


def _factorings(scope: ProofScope, T: Term, error: Term, depth: int) -> Iterator[tuple[Term, Term, Term]]:
    """B, N and u such that the error at step t may be B @ mpow(N, t) @ u, with N a contraction."""
    eye, form = identity(T), scope.root.form(T)
    if scope.is_trivial(equal(T, T.T)):
        if not scope.have(apply("is_pd", T), depth - 1):
            # The error stays in the range of T, and only there does a step contract.
            word = next(iter(form))[1] if len(form) == 1 else ()
            A = piece(word[len(word) // 2 :]) if word and len(word) % 2 == 0 else T
            P = apply("pinv", A) @ A
            yield P, P - T, error
    elif len(form) == 1:
        (((monomial, word), c),) = form.items()
        for cut in range(1, len(word))[::-1]:
            B, C = piece(word[:cut]), to_term({(monomial, ()): c}) * piece(word[cut:])
            S = scope.root.normalised(C @ B)
            if scope.is_trivial(equal(S, S.T)) and scope.have(apply("is_pd", S), depth - 1):
                yield B, identity(S) - S, apply("inv", S) @ (C @ error)
    yield eye, eye - T, error


def _conclude(
    scope: ProofScope, inner: ProofScope, x: Term, m: Term, z: Term, scale: Term, rate: Term | None
) -> Fact | None:
    terms = {"sequence": x, "value": z, "scale": scale, "index": m} | ({} if rate is None else {"rate": rate})
    bound = inner.show(rate_bound(x, m, z, scale, rate), 1)
    return scope.step("limit", equal(apply("limit", x), z), bound, terms=terms)


def _linear(scope: ProofScope, x: Term, z: Term, T: Term, depth: int) -> Fact | None:
    t, start = STEP, scope.kernel.statement.sequences[x.name].start[0]
    for B, N, u in _factorings(scope, T, start - z, depth):
        outer, rate = scope.child(), apply("norm", N)
        if not outer.valued(B @ N @ u, depth - 1) or not outer.have(rate < 1, depth):
            continue
        inner, m = outer.child(), scope.session.fresh("k", "natural")
        closed = equal(x[t], z + B @ (apply("mpow", N, t) @ u))
        fact = invariants(inner, [], [closed], 0, m + 1, depth - 1)
        if fact and inner.instance(fact, m):
            take_apart(inner, B @ (apply("mpow", N, m) @ u))
            return _conclude(outer, inner, x, m, z, apply("norm", B) * apply("norm", u), rate)
    return None


def _hinted_decays(scope: ProofScope) -> Iterator[tuple[Term, Term | None]]:
    """The C and r of each invariant that ends in C*r**t, or the C of one that ends in C/(t + c)."""
    for bound in (sides_of(hint)[1] for hint in scope.session.hints.invariants if inequality(hint)):
        for node in (node for node in walk(bound) if is_apply(node, "pow", "add") and STEP in node.parts):
            if STEP.name not in (scale := replaced(bound, node, number(1))).free:
                yield scale, node.parts[0] if node.op == "pow" else None


def _guessed_decays(scope: ProofScope, x: Term, z: Term) -> Iterator[tuple[Term, Term | None]]:
    """At the slope of an affine step, or at a plain rate; from the start, or from the step after it."""
    m = scope.session.fresh("m", "natural")
    slopes = []
    if not x.shape:
        slope = to_term(by_power(scope.root.form(x[m + 1]), scope.root.context.atom(x[m])).get(1, {}))
        if slope is not number(0) and m.name not in slope.free:
            slopes.append(abs(slope))
    for rate in (*slopes, number(Fraction(1, 2)), number(Fraction(9, 10))):
        yield apply("norm", x[0] - z), rate
        yield apply("norm", x[0] - z) + apply("norm", x[1] - z) / rate, rate


def _contracting(scope: ProofScope, x: Term, z: Term, depth: int) -> Fact | None:
    inner, m = scope.child(), scope.session.fresh("k", "natural")
    if hints := list(scope.session.hints.invariants):
        inner.add(invariants(inner, simple_invariants(inner, x[m] >= 0), hints, 0, m + 2, depth))
        instantiate(inner, equal(x[m], z))
        for scale, rate in _hinted_decays(scope):
            if _is_usable(scope, scale, rate) and (found := _conclude(scope, inner, x, m, z, scale, rate)):
                return found
    establish(inner, equal(x[m + 1], z), depth - 1)
    for scale, rate in _guessed_decays(scope, x, z):
        if survives(scope, bound := rate_bound(x, STEP, z, scale, rate)) and _is_usable(scope, scale, rate):
            with scope.session.share(0.4):
                attempt = inner.child()
                fact = invariants(attempt, [], [bound], 0, m + 1, depth - 1)
                if fact and attempt.instance(fact, m):
                    return _conclude(scope, attempt, x, m, z, scale, rate)
    return None


def _is_usable(scope: ProofScope, scale: Term, rate: Term | None) -> bool:
    return (rate is None or scope.have((rate >= 0) & (rate < 1), 2)) and scope.valued(scale)


def _monotone(scope: ProofScope, x: Term, depth: int) -> Fact | None:
    inner, m = scope.child(), scope.session.fresh("k", "natural")
    establish(inner, x[m + 1] >= 0, depth - 1)
    instantiate(inner, x[m + 1] >= x[m])
    claims = (bare(fact.claim) for fact in inner.facts)
    sides = [claim.parts[1] for claim in claims if is_apply(claim, "lt", "le", "gt", "ge")]
    names = scope.kernel.statement.universals.keys()
    levels = [level for level in (number(0), *sides) if level.free <= names and not sequences_of(scope, level)]
    for level, rising in itertools.product(dict.fromkeys(levels), (True, False)):
        if survives(scope, monotone_bound(x, STEP, level, rising)):
            fact = inner.show(monotone_bound(x, m, level, rising), depth - 1)
            if fact and scope.valued(level, 0):
                terms = {"sequence": x, "index": m, "above" if rising else "below": level}
                return scope.step("monotone", apply("converges", x), fact, terms=terms)
    return None


def _claimed_limits(scope: ProofScope, x: Term) -> Iterator[Term]:
    """What the conclusion says that a sequence tends to, in the sequence's shape."""
    for conclusion in scope.kernel.statement.conclusions:
        if not is_apply(conclusion, "eq"):
            continue
        for side, z in itertools.permutations(conclusion.parts):
            if bare(side) is apply("limit", x) and not sequences_of(scope, z):
                yield z * apply("ones", *x.shape) if x.shape and not z.shape else z


def find_limit(scope: ProofScope, x: Term, depth: int) -> None:
    """Adds that a sequence tends to what the conclusion says, or to the fixed point of its step; or converges."""
    if not scope.once("limit", x):
        return
    values = list(_claimed_limits(scope, x))
    if (affine := _affine(scope, x)) is not None:
        start = scope.kernel.statement.sequences[x.name].start[0]
        values = values or [start + apply("pinv", affine[0]) @ (affine[1] - affine[0] @ start)]
    for z in values[:1]:
        if scope.valued(z, depth):
            inner = scope.child()
            define(inner, z)
            with scope.session.share(0.9):
                if scope.add(_linear(inner, x, z, affine[0], depth) if affine else _contracting(inner, x, z, depth)):
                    return
    if len(x.shape) < 2:
        scope.add(_monotone(scope, x, depth))
