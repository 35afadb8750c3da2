"""The rules that rest on analysis: branch and bound, the mean value theorem, and limits."""

from __future__ import annotations

from flint import arb, fmpq

from lemmata.numerics import Budget, Evaluator, Exact, ExhaustedError, Truth, UndecidedError, one_lane
from lemmata.theorems import (
    SCALAR_FUNCTIONS,
    Apply,
    Kind,
    Term,
    Variable,
    apply,
    bare,
    constant,
    formula_at,
    is_apply,
    number,
    substitute,
    walk,
)

from .refusals import RefusalError
from .step_check import Check
from .syntax import defined, equal

Box = dict[str, tuple[fmpq, fmpq]]
# A claim with no variable cannot be bisected, so it gets more precision instead.
_RATE = 3  # each box has an evaluator of its own, which costs more than its nodes do
_PRECISIONS = (Exact(128), Exact(256, algebraic=True), Exact(4096, algebraic=True))


def _box(check: Check) -> Box:
    """The rational bounds that the step gives for each variable. They must follow from the cited facts."""
    box = {}
    for x in dict.fromkeys(node for node in walk(check.step.claim, *check.cited) if isinstance(node, Variable)):
        if x.sort == "index":
            continue
        least, greatest = check.term(f"least {x.name}"), check.term(f"greatest {x.name}")
        low, high = constant(least), constant(greatest)
        if x.shape or x.type.kind is not Kind.REAL or low is None or high is None:
            raise RefusalError(f"`{x}` is not a real number between two rationals")
        check.need((least <= x) & (x <= greatest))
        box[x.name] = fmpq(low.numerator, low.denominator), fmpq(high.numerator, high.denominator)
    return box


def _settles(check: Check, box: Box, arithmetic: Exact, budget: Budget) -> bool:
    """Whether, on all of a box, the claim is true or a cited fact is false."""
    with arithmetic.active():
        balls = {name: one_lane(low if low == high else arb(low).union(arb(high))) for name, (low, high) in box.items()}
        evaluator = Evaluator(arithmetic, {}, balls, budget)
        for term, wanted in ((check.step.claim, Truth.TRUE), *((fact, Truth.FALSE) for fact in check.cited)):
            try:
                value = evaluator.value(term)
            except ExhaustedError, UndecidedError:
                break
            if value.fault is None and Truth(int(value.data[0])) is wanted:
                return True
    return False


def _bisected(box: Box, whole: Box) -> list[Box]:
    """The halves across the side that is widest in proportion to the whole box, or none if all are too narrow."""
    shares = {name: (high - low) / (whole[name][1] - whole[name][0]) for name, (low, high) in box.items() if low < high}
    if not shares or max(shares.values()) < fmpq(1, 2**48):
        return []
    name = max(shares, key=shares.__getitem__)
    low, high = box[name]
    middle = (low + high) / 2
    return [box | {name: (low, middle)}, box | {name: (middle, high)}]


def intervals(check: Check) -> list[Term]:
    """Balls enclose every value on a box, so halving the widest side until each box is settled covers them all."""
    nodes = walk(check.step.claim, *check.cited)
    if any(n.type.kind is Kind.SEQUENCE or is_apply(n, "defined", "min_norm") for n in nodes):
        raise RefusalError("branch and bound takes plain terms")
    check.need_value(check.step.claim)
    whole, budget = _box(check), check.root.context.budget.share(rate=_RATE)
    boxes = [whole]
    while boxes:
        box = boxes.pop()
        for arithmetic in _PRECISIONS[:1] if box else _PRECISIONS:
            if _settles(check, box, arithmetic, budget.share(check.patience)):
                break
            budget.spend(0)
        else:
            halves = _bisected(box, whole)
            if not halves or _RATE * budget.spent > check.patience:
                raise RefusalError("branch and bound leaves a box open")
            boxes += halves
    check.trusts |= {"Arb"}
    return [check.step.claim]


def derivative(term: Term, x: Variable) -> Term:
    """Where this has a value, and the term has one nearby, it is the term's derivative."""
    term = bare(term)
    if term is x or x.name not in term.free:
        return number(int(term is x))
    if not isinstance(term, Apply) or any(part.shape for part in term.parts):
        raise RefusalError(f"`{term}` has no derivative here")
    derivatives = [derivative(part, x) for part in term.parts]
    f, df = term.parts[0], derivatives[0]
    g, dg = term.parts[-1], derivatives[-1]  # the second operand, in the cases that have one
    match term.op:
        case "add" | "sub" | "neg":
            return apply(term.op, *derivatives)
        case "mul":
            return df * g + f * dg
        case "div":
            return df / g - f * dg / g**2
        case "pow" if (exponent := constant(g)) is not None and exponent.denominator == 1 and exponent >= 1:
            return number(exponent) * f ** (int(exponent) - 1) * df
        case "pow" if x.name not in g.free:
            return g * term / f * df
        case "pow" if x.name not in f.free:
            return apply("log", f) * term * dg
    if term.op in SCALAR_FUNCTIONS and (formula := SCALAR_FUNCTIONS[term.op].derivative):
        return formula_at(formula, f) * df
    raise RefusalError(f"`{term}` has no derivative here")


def slope(check: Check) -> list[Term]:
    """The mean value theorem: f(a) ≤ f(b) if a ≤ b, f is defined on [a, b], and f' ≥ 0 on (a, b).

    If f' > 0 there, then also a = b or f(a) < f(b). Every operation that has a derivative here is continuous where it
    is defined.
    """
    x, f, a, b = (check.term(name) for name in ("variable", "function", "from", "to"))
    are_numbers = not (f.shape or a.shape or b.shape)
    if not isinstance(x, Variable) or x.sort != "real" or not are_numbers or len(check.step.premises) != 2:
        raise RefusalError("the rule needs a real variable, numbers, and two earlier steps")
    f_a, f_b = substitute(f, {x.name: a}), substitute(f, {x.name: b})
    check.variables.need_arbitrary(x, a, b, f_a)
    check.need(a <= b)
    is_defined, is_rising = check.step.premises
    df = derivative(f, x)
    strict = check.shows(df > 0, (is_rising.claim,))
    check.discharge(is_defined, [a <= x, x <= b], defined(f), x)
    check.discharge(is_rising, [a < x, x < b], df > 0 if strict else df >= 0, x)
    return [f_a <= f_b, equal(a, b) | (f_a < f_b)] if strict else [f_a <= f_b]


def _every_step(check: Check, goal: Term, *fixed: Term) -> None:
    """The one premise shows the goal for an arbitrary natural index, on which the `fixed` terms do not depend."""
    m = check.term("index")
    if getattr(m, "sort", "") != "natural" or len(check.step.premises) != 1:
        raise RefusalError("the rule needs a natural index and one earlier step")
    check.variables.need_arbitrary(m, *fixed)
    for term in fixed:
        check.need_value(term)
    check.discharge(check.step.premises[0], [], goal, m)


def rate_bound(x: Term, m: Term, value: Term, scale: Term, rate: Term | None) -> Term:
    """‖x[m] - value‖ ≤ scale·rate**m, or ≤ scale/(m + 1) if there is no rate."""
    return apply("norm", x[m] - value) <= (scale / (m + 1) if rate is None else scale * rate**m)


def limit(check: Check) -> list[Term]:
    """A sequence tends to z if at every step m it is within C r**m of it, with 0 <= r < 1, or within C/(m + 1)."""
    x, value, scale = (check.term(name) for name in ("sequence", "value", "scale"))
    rate = check.step.terms.get("rate")
    if x.type.kind is not Kind.SEQUENCE or scale.shape or (rate is not None and rate.shape):
        raise RefusalError("the rule needs a sequence and numbers")
    fixed = [value, scale]
    if rate is not None:
        check.need((rate >= 0) & (rate < 1))
        fixed.append(rate)
    _every_step(check, rate_bound(x, check.term("index"), value, scale, rate), *fixed)
    return [equal(apply("limit", x), value)]


def monotone_bound(x: Term, m: Term, bound: Term, rising: bool) -> Term:
    """x[m] ≤ x[m + 1] and x[m] ≤ bound, or both with ≥ if the sequence is not rising."""
    order = "le" if rising else "ge"
    return apply(order, x[m], x[m + 1]) & apply(order, x[m], bound)


def monotone(check: Check) -> list[Term]:
    """A sequence that is monotone and bounded, entry by entry, converges."""
    x, rising = check.term("sequence"), "above" in check.step.terms
    bound = check.term("above" if rising else "below")
    if x.type.kind is not Kind.SEQUENCE or bound.type.kind is Kind.INFINITE:
        raise RefusalError("the rule needs a sequence and a finite bound")
    _every_step(check, monotone_bound(x, check.term("index"), bound, rising), bound)
    return [apply("converges", x)]
