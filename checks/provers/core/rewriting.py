"""Equations as rewriting rules, and their completion: where two rules overlap, they give a third."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterator

from lemmata.theorems import Over, Term, Variable, apply, bare, infinity_sign, is_apply, walk

from ...kernel.proofs import (
    NONZERO,
    Atom,
    Fact,
    Form,
    Word,
    array_of,
    equal,
    flipped,
    is_vector,
    normal_form,
    operand_forms,
    orient,
    to_term,
    word_order,
)
from .goal_parts import fits, gap_of, piece
from .scope import ProofScope

_REPLACED = ("index", "min_norm", "inv", "pinv", "sqrtm", "det", "if", "max", "min", "abs", "sin", "cos", "log", "grad")


def _difference(scope: ProofScope, equation: Term) -> Form:
    return normal_form.minus(*operand_forms(scope.algebra, bare(equation)))


def _mentions(term: Term, atom: Atom) -> bool:
    return any(node is atom.term for node in walk(term))


def _lone(part: tuple[normal_form.Monomial, Word]) -> Atom | None:
    """The atom, if a summand is just one, to the first power and not transposed."""
    match part:
        case (), ((atom, False),) if not atom.kind:
            return atom
        case ((atom, 1),), ():
            return atom
    return None


def _is_replaced(atom: Atom, value: Form, stated: bool) -> bool:
    """Whether an atom is better gone. `stated` says that it stands alone on the left of its equation."""
    term = atom.term
    if isinstance(term, Variable):
        # A variable with a structure says more than what it equals, and a size must keep its name.
        if term.shape:
            return term.sort in ("vector", "matrix")
        return term.sort != "size" and (not atom.whole or normal_form.is_whole(value))
    if is_apply(term, "step", "limit", "prox", "proj"):
        return True
    if atom.kind == "word" and normal_form.as_number(value) is not None:
        return True
    return stated and (is_apply(term, *_REPLACED) or isinstance(term, Over))


def _solved(scope: ProofScope, fact: Fact, difference: Form, shape: tuple[Term, ...]) -> tuple[Atom, Term] | None:
    """An atom that the equation defines, the one on its left if possible."""
    left, latest = scope.form(bare(fact.claim).parts[0]), normal_form.in_order(difference)[::-1]
    for part in sorted(latest, key=lambda part: left.keys() != {part}):
        if (atom := _lone(part)) is None or bool(atom.term.shape) != bool(shape):
            continue
        rest = normal_form.scaled({p: c for p, c in difference.items() if p != part}, -1 / difference[part])
        value, stated = to_term(rest, shape), left.keys() == {part}
        # x = (x[0]/v[0])*v puts x on a line, and may be used as it stands.
        on_line = stated and shape and not any(letter[0] is atom for _, word in rest for letter in word)
        if _is_replaced(atom, rest, stated) and (on_line or not _mentions(value, atom)):
            return atom, equal(atom.term, value)
    return None


def _is_nonzero(scope: ProofScope, divisor: Term) -> bool:
    """A sum may be, by the signs of inner products. A lone atom mostly is not, and asking costs much."""
    return len(scope.form(divisor)) > 1 and scope.once("divisor", divisor) and scope.have(apply("ne", divisor, 0), 1)


def _rule(scope: ProofScope, difference: Form, shape: tuple[Term, ...]) -> tuple[Term, Term] | None:
    """The equation solved for its longest word, and the coefficient that it was divided by."""
    lead = max((word for _, word in difference), key=word_order)
    coefficient: Form = {(monomial, ()): c for (monomial, word), c in difference.items() if word == lead}
    divisor = to_term(coefficient)
    if not lead or not (scope.knowledge.signs(divisor) <= NONZERO or _is_nonzero(scope, divisor)):
        return None
    rest = to_term({part: -c for part, c in difference.items() if part[1] != lead}, shape)
    return equal(array_of(lead, shape), scope.algebra.normalised(rest / divisor)), divisor


def adopt(scope: ProofScope, fact: Fact) -> None:
    """Rewrites with an equation from here on, if it can be solved for something."""
    left, right = bare(fact.claim).parts
    shape = left.shape or right.shape
    if infinity_sign(left) or infinity_sign(right) or not (difference := _difference(scope, fact.claim)):
        return
    if shape and (lengths := scope.algebra.literal(shape)):
        for place in itertools.product(*map(range, lengths)):
            scope.add(scope.step("plain", equal((left - right)[place], 0), cites=[fact]))
    elif _is_transposed_inverse(scope, left):
        scope.add(scope.step("identity", equal(left.T, right.T), terms={"gap": (right - left).T}))
    elif (solved := _solved(scope, fact, difference, shape)) is not None:
        _use_as_definition(scope, fact, *solved)
    elif shape and (rule := _rule(scope, difference, shape)) is not None:
        _use_as_rule(scope, fact, *rule)


def _is_transposed_inverse(scope: ProofScope, term: Term) -> bool:
    """Whether it is an inverse whose form is the transpose of an atom."""
    if not is_apply(bare(term), "inv", "pinv"):
        return False
    return [word[0][1] for _, word in scope.form(term) if len(word) == 1] == [True]


def _use_as_definition(scope: ProofScope, fact: Fact, atom: Atom, equation: Term) -> None:
    """Replaces the atom, by the fact solved for it."""
    is_solved = scope.form(bare(fact.claim).parts[0]) == scope.form(atom.term)
    definition = fact if is_solved else scope.step("plain", equation, cites=[fact])
    if definition is None:
        return
    # Before any equation that mentions the atom, or that one would go on using it.
    gaps = (scope.root.normalised(gap_of(other.claim)[0]) for other in scope.equations)
    first = next((place for place, gap in enumerate(gaps) if _mentions(gap, atom)), len(scope.equations))
    scope.use((*scope.equations[:first], definition, *scope.equations[first:]))


def _use_as_rule(scope: ProofScope, fact: Fact, equation: Term, divisor: Term) -> None:
    """Rewrites the leading word: by the fact if the kernel orients it so, and else by the fact over the divisor."""
    left, right = bare(fact.claim).parts
    values, rules = orient(scope.algebra, fact.claim)
    rule = fact if rules and not values else scope.step("identity", equation, terms={"gap": (right - left) / divisor})
    if rule is not None and not orient(scope.algebra, rule.claim)[0]:
        scope.use((*scope.equations, rule))


def _overlaps(scope: ProofScope, longest: int) -> Iterator[tuple[int, Term]]:
    """The critical pairs: differences of two bracketings of one product, which are 0 before any rewriting."""
    leads = [w for w in scope.algebra.rules if not any(map(is_vector, w[1:-1])) and not _is_outer(w)]
    for lead in leads:
        if not is_vector(lead[0]) and not is_vector(lead[-1]):
            yield len(lead), piece(lead).T - piece(flipped(lead))
    for first, second in itertools.product(leads, repeat=2):
        for shared in range(1, min(len(first), len(second))):
            length = len(first) + len(second) - shared
            if first[-shared:] == second[:shared] and length <= longest:
                yield length, piece(first) @ piece(second[shared:]) - piece(first[:-shared]) @ piece(second)


def _applied(scope: ProofScope, vectors: list[Term]) -> Iterator[tuple[int, Term]]:
    """A rule for an outer product says something new of each vector that it is applied to."""
    for lead in scope.algebra.rules:
        cut = next((place + 1 for place, letter in enumerate(lead) if is_vector(letter) and not letter[1]), len(lead))
        if lead[cut:]:
            column, row = piece(lead[:cut]), piece(lead[cut:])
            whole = apply("outer", column, row)
            yield from ((len(lead), whole @ v - (row @ v) * column) for v in vectors if fits(whole, v))
            yield from ((len(lead), v @ whole - (v @ column) * row) for v in vectors if fits(v, whole))


def _is_outer(word: Word) -> bool:
    return len(word) > 1 and ((is_vector(word[0]) and not word[0][1]) or (is_vector(word[-1]) and word[-1][1]))


def _derive(scope: ProofScope, gap: Term) -> bool:
    """Adds the equation that a vanishing term comes to under the rules, unless that is 0 == 0."""
    difference = scope.form(gap)
    if scope.algebra.vanishes(difference):
        return False
    rule = _rule(scope, difference, gap.shape) if gap.shape else None
    if rule is None:
        claim, multiple = equal(to_term(difference, gap.shape), 0), -gap
    else:
        claim, multiple = rule[0], -gap / rule[1]
    if scope.knows(claim) or not scope.valued(claim, 0):
        return False
    return scope.add(scope.step("identity", claim, terms={"gap": multiple})) is not None


def _is_between_arrays(truth: Term) -> bool:
    return is_apply(bare(truth), "eq") and any(part.shape for part in bare(truth).parts)


def complete(scope: ProofScope, reached: Callable[[], bool], longest: int, most: int) -> bool:
    """Knuth–Bendix completion: derives rules, the shortest first, until a goal is reached or `most` have been."""
    for _ in range(most):
        if reached():
            return True
        # An equation can come alive again under a later rule. An overlap is settled for good.
        equations = (gap_of(fact.claim)[0] for fact in scope.facts if _is_between_arrays(fact.claim))
        outers = (lead for lead in scope.algebra.rules if _is_outer(lead) or any(map(is_vector, lead[1:-1])))
        vectors = list(dict.fromkeys(letter[0].term for lead in outers for letter in lead if is_vector(letter)))
        overlaps = sorted((*_overlaps(scope, longest), *_applied(scope, vectors)), key=lambda pair: pair[0])
        gaps = itertools.chain(equations, (gap for _, gap in overlaps if scope.once("overlap", gap)))
        if not any(_derive(scope, gap) for gap in gaps):
            break
    return reached()
