"""The sign rules: what follows from some true terms by the signs of sums and products, and by congruence of matrices.

This is an abstract interpretation in sets of signs. Each rule gives a set that contains the true sign, so the answers
of two rules may be intersected. The rule `plain` accepts just what `Knowledge.shows`.
"""

from __future__ import annotations

from collections.abc import Iterable
from functools import reduce

from lemmata.theorems import (
    COMPARISONS,
    OPERATIONS,
    Apply,
    Definiteness,
    Kind,
    Over,
    Sign,
    Term,
    apply,
    bare,
    constant,
    infinity_sign,
    is_apply,
)

from . import normal_form
from .algebra import Algebra
from .formulas import FALSE, RELATIONS, Formula, negated, pieces, primitive, thawed
from .normal_form import ANY, NEGATIVE, NONNEGATIVE, POSITIVE, ZERO, Form, Signs, signs_of_product, signs_of_sum
from .truth_forms import definite


def _factors(term: Term) -> list[Term]:
    """The factors of a product of matrices, however it is bracketed."""
    if not is_apply(term, "matmul") or len(term.shape) != 2:
        return [term]
    return [factor for part in term.parts for factor in _factors(bare(part))]


class Knowledge:
    """Each answer holds where the true terms are true and the term that is asked about has a value."""

    def __init__(self, algebra: Algebra, truths: Iterable[Term]) -> None:
        self.algebra = algebra
        self.known = dict.fromkeys(piece for truth in truths for piece in algebra.consequences(truth))
        algebra.context.budget.spend(3000 * len(self.known))
        self._bounds: dict[normal_form.Frozen, Signs] = {}
        self._signs: dict[Term, Signs] = {}
        self._atoms: dict[normal_form.Atom, Signs] = {}
        self._has_entries = any(whole.kind == "all" for whole in self.known)
        self._learn(self.known)
        # Of `p or q`, q is left where p is plainly false.
        for choice in [f for f in self.known if f.kind == "or"]:
            left = [part for part in choice.parts if not self._holds(negated(part), quickly=True)]
            if len(left) == 1:
                self._learn(pieces(left[0]))

    def _learn(self, formulas: Iterable[Formula]) -> None:
        for piece in list(formulas):
            self.known[piece] = None
            if piece.kind == "sign":
                form, signs = piece.parts
                self._bounds[form] = self._bounds.get(form, ANY) & signs
                if not self._bounds[form]:
                    self.known[FALSE] = None

    def _listed(self, form: Form) -> Signs:
        """The signs that are known of a constant multiple of the form."""
        key, side = primitive(form, POSITIVE)
        return signs_of_product(self._bounds.get(key, ANY), side)

    def _of_atom(self, atom: normal_form.Atom) -> Signs:
        if atom not in self._atoms:
            self._atoms[atom] = atom.signs & self._listed(self.algebra.monomial(((atom, 1),)))
        return self._atoms[atom]

    def of_form(self, form: Form) -> Signs:
        """The signs of a number: summand by summand, or as c·p + r for a constant c and a form p of known sign."""
        result = normal_form.signs(form, self._of_atom) & self._listed(form)
        self.algebra.context.budget.spend(2000 * len(self._bounds) + 5000 * len(form))
        if len(result) <= 1:
            return result
        for frozen, signs in self._bounds.items():
            if any(part in form and part != normal_form.UNIT for part, _ in frozen):
                result &= self._by_multiple(form, thawed(frozen), signs)
                self.algebra.context.budget.spend(20_000 + 5000 * len(form))
        return result

    def _by_multiple(self, form: Form, known: Form, signs: Signs) -> Signs:
        """The signs of c·known + rest, where c cancels the first summand that the two forms share."""
        shared = next(part for part in known if part in form and part != normal_form.UNIT)
        c = form[shared] / known[shared]
        if signs in (POSITIVE, NEGATIVE) and normal_form.is_whole(known):
            # For an integer, p > 0 is p - 1 ≥ 0, and p < 0 is p + 1 ≤ 0.
            known, signs = normal_form.minus(known, normal_form.number(min(signs))), signs | ZERO
        rest = normal_form.minus(form, normal_form.scaled(known, c))
        of_multiple = signs_of_product(signs, POSITIVE if c > 0 else NEGATIVE)
        return signs_of_sum(of_multiple, normal_form.signs(rest, self._of_atom))

    def _holds(self, whole: Formula, *, quickly: bool = False) -> bool:
        """Whether a formula is known, or is weaker than what is. `quickly` leaves out `of_form`."""
        if whole in self.known or FALSE in self.known:
            return True
        match whole.kind:
            case "and":
                return all(self._holds(part, quickly=quickly) for part in whole.parts)
            case "or":
                if any(other.kind == "or" and set(other.parts) <= set(whole.parts) for other in self.known):
                    return True
                return any(self._holds(part, quickly=quickly) for part in whole.parts)
            case "sign":
                form, signs = whole.parts
                if self._bounds.get(form, ANY) <= signs:
                    return True
                return not quickly and bool(self.of_form(thawed(form)) <= signs)
            case "all" if whole.parts[2].kind == "sign":
                index, count, body = whole.parts
                form, signs = body.parts
                narrower = (Formula("sign", (form, Signs({sign}))) for sign in signs)
                return any(Formula("all", (index, count, own)) in self.known for own in narrower)
            case "psd":
                return Formula("pd", whole.parts) in self.known
        return False

    def signs(self, term: Term) -> Signs:
        """The possible signs of a number, or of the entries of an array."""
        term = bare(term)
        if term not in self._signs:
            found = self._by_parts(term)
            if self.algebra.context.structure.nonnegative(term):
                found &= NONNEGATIVE
            self._signs[term] = self._narrowed(term, found)
        return self._signs[term]

    def _narrowed(self, term: Term, found: Signs) -> Signs:
        """By what is known of the term as a whole."""
        if len(found) > 1 and not term.shape:
            return found & self.of_form(self.algebra.form(term))
        if len(found) > 1 and self._holds(self.algebra.formula(apply("eq", term, 0))):
            return ZERO
        if len(term.shape) == 1 and not found <= POSITIVE and self._has_entries:
            for op, signs in (("gt", POSITIVE), ("ge", NONNEGATIVE)):
                if self._holds(self.algebra.formula(apply(op, term, 0))):
                    found &= signs
        return found

    def _by_parts(self, term: Term) -> Signs:
        """From the signs of the operands. A sum over a range may be empty, and so 0."""
        if isinstance(term, Over) and term.op in ("sum", "min", "max", "array"):
            own = self.signs(term.body)
            return signs_of_sum(own, own) | ZERO if term.op == "sum" else own
        if not isinstance(term, Apply) or any(part.type.kind not in (Kind.REAL, Kind.INTEGER) for part in term.parts):
            return ANY
        parts = term.parts
        match term.op:
            case "add":
                return signs_of_sum(*map(self.signs, parts))
            case "sub" | "neg":
                opposite = signs_of_product(self.signs(parts[-1]), NEGATIVE)
                return signs_of_sum(self.signs(parts[0]), opposite) if parts[1:] else opposite
            case "mul" | "outer":
                return signs_of_product(*map(self.signs, parts))
            case "div":
                return signs_of_product(self.signs(parts[0]), self.signs(parts[1]) - ZERO)
            case "pow" if (exponent := constant(parts[1])) is not None and exponent.denominator == 1:
                return normal_form.signs_of_power(self.signs(parts[0]), int(exponent))
            case "pow" if self.signs(parts[0]) <= NONNEGATIVE:
                return self.signs(parts[0]) | POSITIVE
            case "matmul":
                own = signs_of_product(*map(self.signs, parts))
                return signs_of_sum(own, own) & (ANY if term.shape else self._quadratic(*map(bare, parts)))
        match OPERATIONS[term.op].sign:
            case Sign.POSITIVE:
                return POSITIVE
            case Sign.OF_MAGNITUDE:
                return normal_form.signs_of_power(self.signs(parts[0]), 2)
            case Sign.OF_ARGUMENT | Sign.OF_ENTRIES:
                return self.signs(parts[0])
            case Sign.OF_SPECTRUM if not term.shape:
                return ZERO if self.signs(parts[0]) == ZERO else self.definite(parts[0])
        return ANY

    def _quadratic(self, left: Term, right: Term) -> Signs:
        """x @ M @ x ≥ 0 for a semidefinite M, with either bracketing."""
        bracketings = []
        if is_apply(left, "matmul"):
            bracketings.append((bare(left.parts[0]), left.parts[1], right))
        if is_apply(right, "matmul"):
            bracketings.append((left, right.parts[0], bare(right.parts[1])))
        found = ANY
        for x, M, y in bracketings:
            if len(x.shape) == len(y.shape) == 1 and self._same(x, y):
                found &= self.definite(M)
        return found | ZERO

    def _same(self, left: Term, right: Term) -> bool:
        return self.algebra.form(left) == self.algebra.form(right)

    def definite(self, M: Term) -> Signs:
        """POSITIVE for a symmetric matrix that is definite, NONNEGATIVE for a semidefinite one, and else ANY."""
        M = bare(M)
        found = self._definite_parts(M)
        if self.algebra.context.structure.psd(M):
            found &= NONNEGATIVE
        for strict, signs in ((True, POSITIVE), (False, NONNEGATIVE)):
            if not found <= signs and self._holds(definite(self.algebra, self.algebra.form(M), strict=strict)):
                found = signs
        if found == POSITIVE:
            return POSITIVE
        return NONNEGATIVE if found <= NONNEGATIVE else ANY

    def _definite_parts(self, M: Term) -> Signs:
        """From the operands.

        The semidefinite matrices are a convex cone that is closed under inverses and congruences B.T @ M @ B.
        """
        parts = M.parts
        if not isinstance(M, Apply):
            return POSITIVE if getattr(M, "sort", "") == "pd" else ANY
        match M.op:
            case "add" if all(part.shape for part in parts):
                return signs_of_sum(*map(self.definite, parts))
            case "mul" | "div":
                return signs_of_product(*(self.definite(p) if p.shape else self.signs(p) for p in parts))
            case "inv":
                return self.definite(parts[0]) - ZERO
            case "matmul" if (chain := _factors(M)) and self._same(chain[0].T, chain[-1]):
                return self.definite(reduce(Term.__matmul__, chain[1:-1])) | ZERO if chain[2:] else NONNEGATIVE
        match OPERATIONS[M.op].definiteness:
            case Definiteness.OF_DIAGONAL:
                return self.signs(parts[0])
            case Definiteness.OF_FIRST | Definiteness.OF_ROOT:
                return self.definite(parts[0])
            case Definiteness.PD_IF_SYMMETRIC if self._same(parts[0], parts[0].T):
                return POSITIVE
        return ANY

    def shows(self, truth: Term) -> bool:
        """Whether it follows that a truth value is true, provided that it is defined."""
        truth = bare(truth)
        if self._holds(self.algebra.formula(truth)):
            return True
        if is_apply(truth, "and", "or"):
            return (all if truth.op == "and" else any)(map(self.shows, truth.parts))
        if is_apply(truth, "defined"):
            conditions = self.algebra.conditions(truth.parts[0])
            are_met = all(condition is not truth and self.shows(condition) for condition in conditions)
            return are_met and not is_apply(bare(truth.parts[0]), "converges")
        if is_apply(truth, "is_psd", "is_pd", "loewner"):
            M = truth.parts[1] - truth.parts[0] if truth.op == "loewner" else truth.parts[0]
            return self.definite(M) <= (POSITIVE if truth.op == "is_pd" else NONNEGATIVE)
        if is_apply(truth, *COMPARISONS) and not any(map(infinity_sign, truth.parts)):
            left, right = truth.parts
            if truth.op == "eq" and is_apply(bare(left), "rank") and self._is_full_rank(bare(left).parts[0], right):
                return True
            return signs_of_sum(self.signs(right), signs_of_product(self.signs(left), NEGATIVE)) <= RELATIONS[truth.op]
        return False

    def _is_full_rank(self, M: Term, rank: Term) -> bool:
        """A definite matrix has the rank of its size."""
        return all(self._same(size, rank) for size in M.shape) and self.definite(M) == POSITIVE
