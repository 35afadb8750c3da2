"""Has sympy guess the closed form of a sum, which is then proved by induction like anything else."""

from __future__ import annotations

from typing import Any

import sympy
from flint import fmpq
from sympy.concrete.gosper import gosper_term

from lemmata.theorems import Over, Term, apply, number, substitute

from ...kernel.proofs import Fact, normal_form, rational
from ..core.goal_parts import atoms_of, is_power
from ..core.scope import ProofScope


def _as_term(expression: Any, terms: dict[Any, Term]) -> Term:
    if expression.is_Rational:
        return rational(fmpq(int(expression.p), int(expression.q)))
    if expression in terms:
        return terms[expression]
    first, *rest = (_as_term(part, terms) for part in expression.args)
    for part in rest:
        first = apply("add" if expression.is_Add else "mul" if expression.is_Mul else "pow", first, part)
    return first


def _closed(scope: ProofScope, total: Over) -> Term | None:
    """For a term that is a rational function of the index, times powers with the index as their exponent."""
    index, symbols = sympy.Dummy(integer=True), dict[Term, Any]()

    def of_atom(atom: normal_form.Atom) -> Any:
        if atom.kind == "group" and total.index.name in atom.term.free:
            return of_form(scope.root.powers[atom][1])
        if is_power(scope.root, atom) and atom.term.parts[1] is total.index:
            return of_form(scope.root.form(atom.term.parts[0])) ** index
        return index if atom.term is total.index else symbols.setdefault(atom.term, sympy.Dummy())

    def of_form(form: normal_form.Form) -> Any:
        monomials = ((sympy.Mul(*(of_atom(atom) ** e for atom, e in m)), c) for (m, _), c in form.items())
        return sympy.Add(*(sympy.Rational(int(c.p), int(c.q)) * product for product, c in monomials))

    term = of_form(scope.root.form(total.body))
    if any(total.index.name in other.free for other in symbols) or sympy.count_ops(term) > 12:
        return None
    scope.root.context.budget.spend(1e8)
    if (ratio := gosper_term(term, index)) is None:
        return None
    terms = {symbol: own for own, symbol in symbols.items()} | {index: total.index}
    antidifference = _as_term(sympy.factor(ratio * term), terms)
    ends = (substitute(antidifference, {total.index.name: end}) for end in (total.stop, number(0)))
    return apply("sub", *ends)


def by_closed_forms(scope: ProofScope, goal: Term, depth: int) -> Fact | None:
    sums = [a.term for a in atoms_of(scope.algebra, goal) if isinstance(a.term, Over) and a.term.op == "sum"]
    if not sums or not scope.once("closed forms"):
        return None
    guesses = [(total, closed) for total in sums[:3] if (closed := _closed(scope, total)) is not None]
    proved = [scope.have(apply("eq", total, closed), depth) for total, closed in guesses]
    return scope.show(goal, depth - 1) if any(proved) else None
