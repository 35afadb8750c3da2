"""The rules of proof. Each returns terms that are true, and the step's claim must follow from them at a glance."""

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

from . import analysis, function_rules, laws, normal_form, smt
from .algebra import Algebra
from .formulas import RELATIONS, Formula, atoms_in, joined, negated, pieces
from .given import hypotheses
from .refusals import GaveUpError, RefusalError
from .step_check import Check, Rule
from .syntax import along, from_zero, masked, over


def _given(check: Check) -> list[Term]:
    listed = hypotheses(check.root)
    return [check.step.claim] if check.step.claim in listed else listed


def _assume(check: Check) -> list[Term]:
    check.assumptions |= {check.step.claim}
    return [check.step.claim]


def _premises(check: Check, count: int) -> tuple[Term, ...]:
    if len(check.step.premises) != count:
        raise RefusalError(f"the rule takes {count} earlier step{'s' * (count != 1)}")
    return tuple(premise.claim for premise in check.step.premises)


def _cases(check: Check) -> list[Term]:
    """A condition that has a value is true or false."""
    condition, _ = check.term("on"), _premises(check, 2)
    check.need_value(condition)
    for premise, case in zip(check.step.premises, (condition, ~condition), strict=True):
        check.discharge(premise, [case], check.step.claim)
    return [check.step.claim]


def as_loop(algebra: Algebra, truth: Term) -> Over | None:
    """A truth about every index, or every entry."""
    truth = bare(truth)
    if isinstance(truth, Over):
        return truth if truth.op == "all" else None
    inner = bare(truth.parts[0]) if is_apply(truth, "all") else truth
    if not is_apply(truth, "all", "lt", "le", "gt", "ge", "eq") or len(shape := mask_shape(inner)) != 1:
        return None
    return along(algebra, "all", truth, shape[0], lambda i: masked(inner, i))


def cases_of(algebra: Algebra, loop: Over, offset: Term) -> tuple[list[Term], Term]:
    """What may be assumed at an offset from the start of a loop, and what is to be shown there."""
    index, length, body = from_zero(algebra, loop)
    return [offset < length, over("all", index, offset, body)], substitute(body, {index.name: offset})


def _induction(check: Check) -> list[Term]:
    """P holds over a range if it holds at each index where it holds at all before.

    The first r indices are shown one by one, and then index m + r for any natural m.
    """
    loop, m, premises = as_loop(check.root, check.step.claim), check.term("index"), check.step.premises
    if loop is None or not premises or getattr(m, "sort", "") != "natural":
        raise RefusalError("induction needs a claim about a range, a natural index and a step")
    check.variables.need_arbitrary(m, loop)
    check.need_value(loop.start <= loop.stop)
    for place, premise in enumerate(premises):
        last = place == len(premises) - 1
        offset = (m + place if place else m) if last else number(place)
        allowed, goal = cases_of(check.root, loop, offset)
        check.discharge(premise, allowed, goal, m if last else None)
    return [loop]


def _loop_of(check: Check) -> Over:
    (claim,) = _premises(check, 1)
    check.assumptions |= check.step.premises[0].assumptions
    if (loop := as_loop(check.root, claim)) is None:
        raise RefusalError(f"`{claim}` is not about a range")
    return loop


def _instance(check: Check) -> list[Term]:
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
    """Comparisons add up. A strict one stays strict unless the range is empty."""
    index, length, body = from_zero(check.root, loop := _loop_of(check))
    if not is_apply(body := bare(body), "lt", "le", "gt", "ge", "eq"):
        raise RefusalError(f"`{body}` cannot be summed")
    found = []
    for sums in ([over("sum", index, length, s) for s in body.parts], [added_up(index, length, s) for s in body.parts]):
        if not check.unmet(total := apply(body.op.replace("t", "e"), *sums), (loop,)):
            found += [total, (length <= 0) | apply(body.op, *sums)]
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
    """The right side less the left is, by algebra, an expression whose sign is plain."""
    claim, expression = bare(check.step.claim), check.term("gap")
    check.need_value(claim)
    check.need_value(expression)
    known = check.knowledge(check.root, check.cited)
    if is_apply(claim, "is_psd", "is_pd") and expression.shape:
        gap, fits = claim.parts[0], known.definite(expression) <= RELATIONS["lt" if claim.op == "is_pd" else "le"]
    elif is_apply(claim, *COMPARISONS) and (claim.op == "eq" or not expression.shape):
        gap = claim.parts[0] - claim.parts[1] if claim.op in ("gt", "ge") else claim.parts[1] - claim.parts[0]
        fits = known.signs(expression) <= RELATIONS[claim.op.replace("g", "l")]
    else:
        raise RefusalError(f"`{claim}` has no gap")
    if not fits:
        raise RefusalError(f"the sign of `{expression}` is not plain")
    if not check.algebra.vanishes(check.algebra.form(gap - expression)):
        raise RefusalError(f"`{gap}` is not `{expression}`")
    return [check.step.claim]


def problem(check: Check) -> list[Formula]:
    """The cited facts, and the negation of the claim with the conditions for its value."""
    algebra, claim = check.algebra, check.step.claim
    unmet = check.unmet(claim)
    goal = [algebra.formula(part) for part in (*unmet, claim)]
    stated = [piece for truth in check.cited for part in conjuncts(truth) for piece in pieces(algebra.formula(part))]
    atoms = {atom for whole in (*stated, *goal) for atom in atoms_in(whole)}
    atoms |= {
        inner
        for atom in list(atoms)
        if atom in algebra.powers
        for inner in normal_form.scalars_in(algebra.powers[atom][1])
    }
    # That a denominator is not 0 may be needed, but it should bring in no more variables.
    implied = [piece for truth in check.cited for piece in algebra.consequences(truth)]
    # A condition that is plain is true only where it has a value, and so only if those before it are true.
    failures: list[Formula] = []
    for condition in algebra.conditions(claim):
        if condition in unmet:
            failures.append(negated(algebra.formula(condition)))
        else:
            implied += [joined("or", (*failures, piece)) for piece in algebra.consequences(condition)]
    stated += [piece for piece in implied if atoms.issuperset(atoms_in(piece))]
    return [*dict.fromkeys(stated), negated(Formula("and", tuple(goal)))]


def _arithmetic(check: Check) -> list[Term]:
    """No real numbers, taken for the atoms, meet the cited facts and break the claim."""
    known = check.knowledge(check.root, (*check.cited, *(fact.claim for fact in check.step.values)))
    answer = smt.check(check.algebra, known, problem(check), check.step.name, check.patience)
    if answer == "unknown":
        raise GaveUpError("z3 answers unknown")
    if answer != "unsat":
        raise RefusalError(f"z3 answers {answer}")
    check.trusts |= {"z3"}
    return [check.step.claim]


RULES: dict[str, Rule] = {
    "given": _given,
    "assume": _assume,
    "plain": lambda check: [],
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
