"""The rules of proof. Each returns true terms, and the step's claim must follow from those by the sign rules."""

from __future__ import annotations

from functools import reduce

from lemmata.theorems import (
    COMPARISONS,
    Over,
    Statement,
    Term,
    Variable,
    apply,
    bare,
    conjuncts,
    is_apply,
    mask_shape,
    number,
    substitute,
)

from . import analysis, function_rules, laws, smt
from .algebra import Algebra
from .formulas import RELATIONS, Formula, atoms_in, joined, negated, pieces
from .given import hypotheses
from .normal_form import NONNEGATIVE, POSITIVE, Atom, scalars_in
from .refusals import GaveUpError, RefusalError
from .step_check import Check, Rule
from .steps import Fact
from .syntax import along, from_zero, masked, over

_WEAK = {"lt": "le", "le": "le", "gt": "ge", "ge": "ge", "eq": "eq"}


def _plain(check: Check) -> list[Term]:
    """Nothing more: the claim follows from the cited facts by the sign rules of `knowledge.py`."""
    return []


def _given(check: Check) -> list[Term]:
    """A hypothesis of the claim, or a property that a variable has by its sort."""
    listed = hypotheses(check.root)
    return [check.step.claim] if check.step.claim in listed else listed


def _assume(check: Check) -> list[Term]:
    """P, under the assumption P."""
    check.assumptions |= {check.step.claim}
    return [check.step.claim]


def _premises(check: Check, count: int) -> tuple[Fact, ...]:
    if len(check.step.premises) != count:
        raise RefusalError(f"the rule takes {count} earlier {'step' if count == 1 else 'steps'}")
    return check.step.premises


def _cases(check: Check) -> list[Term]:
    """Q, from P ⇒ Q and ¬P ⇒ Q. P must be defined, since only then is it true or false."""
    condition = check.term("on")
    if_true, if_false = _premises(check, 2)
    check.need_value(condition)
    check.discharge(if_true, [condition], check.step.claim)
    check.discharge(if_false, [~condition], check.step.claim)
    return [check.step.claim]


def as_loop(algebra: Algebra, truth: Term) -> Over | None:
    """A truth about every index of a range, or every entry of a vector, as `all(P(j) for j in range(a, b))`."""
    truth = bare(truth)
    if isinstance(truth, Over):
        return truth if truth.op == "all" else None
    if not is_apply(truth, "all", "lt", "le", "gt", "ge", "eq"):
        return None
    condition = bare(truth.parts[0]) if truth.op == "all" else truth
    shape = mask_shape(condition)
    if len(shape) != 1:
        return None
    return along(algebra, "all", truth, shape[0], lambda i: masked(condition, i))


def cases_of(algebra: Algebra, loop: Over, offset: Term) -> tuple[list[Term], Term]:
    """What may be assumed at an offset from the start of a loop, and what is to be shown there."""
    index, length, body = from_zero(algebra, loop)
    return [offset < length, over("all", index, offset, body)], substitute(body, {index.name: offset})


def _induction(check: Check) -> list[Term]:
    """Strong induction: P holds throughout a range if it holds at each index at which it holds at all earlier ones.

    Of r + 1 premises, the first r show it at the offsets 0, …, r - 1, and the last at m + r for any natural m.
    """
    loop, m, premises = as_loop(check.root, check.step.claim), check.term("index"), check.step.premises
    if loop is None or not premises or getattr(m, "sort", "") != "natural":
        raise RefusalError("induction needs a claim about a range, a natural index and a step")
    check.variables.need_arbitrary(m, loop)
    check.need_value(loop.start <= loop.stop)
    *base_cases, inductive_step = premises
    for offset, premise in enumerate(base_cases):
        allowed, goal = cases_of(check.root, loop, number(offset))
        check.discharge(premise, allowed, goal)
    allowed, goal = cases_of(check.root, loop, m + len(base_cases) if base_cases else m)
    check.discharge(inductive_step, allowed, goal, m)
    return [loop]


def _loop_of(check: Check) -> Over:
    """The step's one premise, which is about a range. Its assumptions are inherited."""
    (premise,) = _premises(check, 1)
    check.assumptions |= premise.assumptions
    if (loop := as_loop(check.root, premise.claim)) is None:
        raise RefusalError(f"`{premise.claim}` is not about a range")
    return loop


def _instance(check: Check) -> list[Term]:
    """P(i) for an integer i with a ≤ i < b, from P(j) for every j in range(a, b)."""
    loop, at = _loop_of(check), check.term("at")
    if not check.root.context.is_whole(at):
        raise RefusalError(f"`{at}` is not an integer")
    check.need((loop.start <= at) & (at < loop.stop), (loop,))
    return [substitute(loop.body, {loop.index.name: at})]


def added_up(index: Variable, length: Term, term: Term) -> Term:
    """The sum of a term over a range, with the first factor of each product in front if it does not move."""
    if is_apply(term, "add", "sub", "neg") and all(part.shape == term.shape for part in term.parts):
        return term.with_parts(added_up(index, length, part) for part in term.parts)
    if is_apply(term, "mul") and index.name not in term.parts[0].free:
        return term.with_parts((term.parts[0], over("sum", index, length, term.parts[1])))
    return over("sum", index, length, term)


def _termwise(check: Check) -> list[Term]:
    """Σ a(j) ≤ Σ b(j), from a(j) ≤ b(j) for every j. A strict comparison stays strict unless the range is empty.

    The sums are given in two ways, as they stand and split by linearity, and each only if it is defined.
    """
    loop = _loop_of(check)
    index, length, body = from_zero(check.root, loop)
    body = bare(body)
    if not is_apply(body, *_WEAK):
        raise RefusalError(f"`{body}` cannot be summed")
    whole = [over("sum", index, length, side) for side in body.parts]
    split = [added_up(index, length, side) for side in body.parts]
    found = []
    for sums in (whole, split):
        weak = apply(_WEAK[body.op], *sums)
        if not check.unmet(weak, (loop,)):
            found += [weak, (length <= 0) | apply(body.op, *sums)]
    return found


def _law(check: Check) -> list[Term]:
    """An instance of a theorem of `laws.toml`."""
    return _instantiated(check, laws.law(check.step.name))


def _lemma(check: Check) -> list[Term]:
    """An instance of a statement that is proved earlier in the certificate."""
    if check.step.name not in check.lemmas:
        raise RefusalError(f"the lemma `{check.step.name}` has no proof here")
    lemma = check.lemmas[check.step.name]
    check.trusts |= lemma.trusts
    return _instantiated(check, lemma.statement)


def _instantiated(check: Check, statement: Statement) -> list[Term]:
    """From ∀x (H(x) ⇒ ∃y P(x, y)), conclude H(a) ⇒ P(a, c), for defined terms a of the sorts of x and a fresh c.

    If H(a) follows from the cited facts, conclude P(a, c).
    """
    instance = laws.instance(check.root.context, statement, check.step.terms)
    arguments = [instance.values[name] for name in statement.universals]
    for name, y in statement.exists.items():
        _choose(check, instance.values[name], y.sort, arguments)
    for argument in arguments:
        check.need_value(argument)
    for need in instance.needs:
        check.need(need)
    if all(not check.unmet(hypothesis) and check.shows(hypothesis, check.cited) for hypothesis in instance.given):
        return [instance.then]
    premise = reduce(Term.__and__, instance.given)
    check.need_value(premise)
    return [~premise | instance.then]


def _choose(check: Check, c: Term, sort: str, arguments: list[Term]) -> None:
    """Makes c a function of the arguments. No earlier step, argument or other choice of this step may mention it."""
    dependencies = check.variables.dependencies(*arguments)
    taken = dependencies.union(check.chosen)
    if not isinstance(c, Variable) or not check.variables.is_fresh(c) or c.sort != sort or c.name in taken:
        raise RefusalError(f"`{c}` is not a new variable of the sort `{sort}`")
    check.chosen[c.name] = dependencies


def _identity(check: Check) -> list[Term]:
    """a ≤ b, if b - a is identically an expression that the sign rules show not to be negative.

    Likewise for the other comparisons; and M is semidefinite or definite if it is identically a matrix that is.
    """
    claim, expression = bare(check.step.claim), check.term("gap")
    check.need_value(claim)
    check.need_value(expression)
    known = check.knowledge(check.root, check.cited)
    if is_apply(claim, "is_psd", "is_pd") and expression.shape:
        gap = claim.parts[0]
        signs, allowed = known.definite(expression), POSITIVE if claim.op == "is_pd" else NONNEGATIVE
    elif is_apply(claim, *COMPARISONS) and (claim.op == "eq" or not expression.shape):
        left, right = claim.parts
        if claim.op in ("gt", "ge"):
            gap, allowed = left - right, POSITIVE if claim.op == "gt" else NONNEGATIVE
        else:
            gap, allowed = right - left, RELATIONS[claim.op]
        signs = known.signs(expression)
    else:
        raise RefusalError(f"`{claim}` has no gap")
    if not signs <= allowed:
        raise RefusalError(f"the sign of `{expression}` is not plain")
    if not check.algebra.vanishes(check.algebra.form(gap - expression)):
        raise RefusalError(f"`{gap}` is not `{expression}`")
    return [check.step.claim]


def _counterexample(check: Check) -> list[Formula]:
    """What holds where the cited facts are true, and the claim is undefined or false."""
    algebra, claim = check.algebra, check.step.claim
    unmet = check.unmet(claim)
    goal = [algebra.formula(part) for part in (*unmet, claim)]
    stated = [piece for truth in check.cited for part in conjuncts(truth) for piece in pieces(algebra.formula(part))]
    atoms = _unknowns(algebra, [*stated, *goal])
    # That a denominator is not 0 may be needed, but it should bring in no more variables.
    stated += [piece for piece in _implied(check, unmet) if atoms.issuperset(atoms_in(piece))]
    return [*dict.fromkeys(stated), negated(Formula("and", tuple(goal)))]


def _unknowns(algebra: Algebra, formulas: list[Formula]) -> set[Atom]:
    """The atoms of some formulas, with those directly under a root or in a denominator."""
    atoms = {atom for formula in formulas for atom in atoms_in(formula)}
    return atoms.union(*(scalars_in(algebra.powers[atom][1]) for atom in atoms if atom in algebra.powers))


def _implied(check: Check, unmet: list[Term]) -> list[Formula]:
    """What the cited facts imply by being defined, and the claim's conditions that the sign rules show.

    A condition is defined only if those before it are true, so it is stated as "an earlier one fails, or this holds".
    """
    algebra = check.algebra
    implied = [piece for truth in check.cited for piece in algebra.consequences(truth)]
    failures: list[Formula] = []
    for condition in algebra.conditions(check.step.claim):
        if condition in unmet:
            failures.append(negated(algebra.formula(condition)))
        else:
            implied += [joined("or", (*failures, piece)) for piece in algebra.consequences(condition)]
    return implied


def _arithmetic(check: Check) -> list[Term]:
    """No real numbers, taken for the atoms, meet the cited facts and break the claim."""
    known = check.knowledge(check.root, (*check.cited, *(fact.claim for fact in check.step.values)))
    answer = smt.check(check.algebra, known, _counterexample(check), check.step.name, check.patience)
    if answer == "unknown":
        raise GaveUpError("z3 answers unknown")
    if answer != "unsat":
        raise RefusalError(f"z3 answers {answer}")
    check.trusts |= {"z3"}
    return [check.step.claim]


RULES: dict[str, Rule] = {
    "given": _given,
    "assume": _assume,
    "plain": _plain,
    "identity": _identity,
    "arithmetic": _arithmetic,
    "law": _law,
    "lemma": _lemma,
    "cases": _cases,
    "induction": _induction,
    "instance": _instance,
    "termwise": _termwise,
    "intervals": analysis.intervals,
    "slope": analysis.slope,
    "limit": analysis.limit,
    "monotone": analysis.monotone,
    "class": function_rules.by_class,
    "optimum": function_rules.by_optimum,
    "jensen": function_rules.by_jensen,
    "between": function_rules.by_betweenness,
    "sort": function_rules.by_sort,
}
