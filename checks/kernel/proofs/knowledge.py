"""What follows at a glance from some true terms: signs of sums and products, and semidefiniteness."""

from __future__ import annotations

from collections.abc import Iterable
from functools import reduce

from lemmata.theorems import COMPARISONS, Apply, Kind, Over, Term, apply, bare, constant, infinity_sign, is_apply

from . import normal_form
from .algebra import Algebra
from .formulas import FALSE, RELATIONS, Formula, negated, pieces, primitive, thawed
from .normal_form import ANY, NEGATIVE, NONNEGATIVE, POSITIVE, ZERO, Form, Signs, signs_of_product, signs_of_sum
from .truth_forms import definite


def _factors(term: Term) -> list[Term]:
    return (
        [f for part in term.parts for f in _factors(bare(part))]
        if is_apply(term, "matmul") and len(term.shape) == 2
        else [term]
    )


class Knowledge:
    """Each answer holds where the true terms are true and the term that is asked about has a value."""

    def __init__(self, algebra: Algebra, truths: Iterable[Term]) -> None:
        self.algebra = algebra
        self.known = dict.fromkeys(piece for truth in truths for piece in algebra.consequences(truth))
        algebra.context.spend(3000 * len(self.known))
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
                self._bounds[piece.parts[0]] = self._bounds.get(piece.parts[0], ANY) & piece.parts[1]
                self.known |= {} if self._bounds[piece.parts[0]] else {FALSE: None}

    def _listed(self, form: Form) -> Signs:
        key, side = primitive(form, POSITIVE)
        return signs_of_product(self._bounds.get(key, ANY), side)

    def _of_atom(self, atom: normal_form.Atom) -> Signs:
        if atom not in self._atoms:
            self._atoms[atom] = atom.signs & self._listed(self.algebra.monomial(((atom, 1),)))
        return self._atoms[atom]

    def of_form(self, form: Form) -> Signs:
        """Term by term, or as a multiple of one known form plus terms of one sign."""
        result = normal_form.signs(form, self._of_atom) & self._listed(form)
        self.algebra.context.spend(2000 * len(self._bounds) + 5000 * len(form))
        for key, signs in self._bounds.items() if len(result) > 1 else ():
            if not any(part in form and part != normal_form.UNIT for part, _ in key):
                continue
            known = thawed(key)
            part = next(part for part in known if part in form and part != normal_form.UNIT)
            ratio = form[part] / known[part]
            if len(signs) == 1 and signs != ZERO and normal_form.is_whole(known):
                known, signs = normal_form.minus(known, normal_form.number(min(signs))), signs | ZERO
            rest = normal_form.signs(normal_form.minus(form, normal_form.scaled(known, ratio)), self._of_atom)
            result &= signs_of_sum(signs_of_product(signs, POSITIVE if ratio > 0 else NEGATIVE), rest)
            self.algebra.context.spend(20_000 + 5000 * len(form))
        return result

    def _holds(self, whole: Formula, *, quickly: bool = False) -> bool:
        if whole in self.known or FALSE in self.known:
            return True
        if whole.kind in ("and", "or"):
            if whole.kind == "or" and any(f.kind == "or" and set(f.parts) <= set(whole.parts) for f in self.known):
                return True
            return (all if whole.kind == "and" else any)(self._holds(part, quickly=quickly) for part in whole.parts)
        if whole.kind == "sign":
            form, signs = whole.parts
            return bool(self._bounds.get(form, ANY) <= signs or (not quickly and self.of_form(thawed(form)) <= signs))
        if whole.kind == "all" and (body := whole.parts[2]).kind == "sign":
            narrower = (Formula("sign", (body.parts[0], Signs({sign}))) for sign in body.parts[1])
            return any(Formula("all", (*whole.parts[:2], own)) in self.known for own in narrower)
        return whole.kind == "psd" and Formula("pd", whole.parts) in self.known

    def signs(self, term: Term) -> Signs:
        """Of a number, or of every entry of an array."""
        term = bare(term)
        if term not in self._signs:
            found = self._by_parts(term) & (NONNEGATIVE if self.algebra.context.structure.nonnegative(term) else ANY)
            if len(found) > 1 and not term.shape:
                found &= self.of_form(self.algebra.form(term))
            elif len(found) > 1 and self._holds(self.algebra.formula(apply("eq", term, 0))):
                found = ZERO
            elif len(term.shape) == 1 and not found <= POSITIVE and self._has_entries:
                for op, signs in (("gt", POSITIVE), ("ge", NONNEGATIVE)):
                    found &= signs if self._holds(self.algebra.formula(apply(op, term, 0))) else ANY
            self._signs[term] = found
        return self._signs[term]

    def _by_parts(self, term: Term) -> Signs:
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
            case "abs" | "sqrt":
                return normal_form.signs_of_power(self.signs(parts[0]), 2)
            case "exp":
                return POSITIVE
            case "transpose" | "index" | "sign":
                return self.signs(parts[0])
            case "matmul":
                own = signs_of_product(*map(self.signs, parts))
                return signs_of_sum(own, own) & (ANY if term.shape else self._quadratic(*map(bare, parts)))
            case "trace" | "det" | "eigmin" | "eigmax":
                return ZERO if self.signs(parts[0]) == ZERO else self.definite(parts[0])
        return ANY

    def _quadratic(self, left: Term, right: Term) -> Signs:
        """x @ M @ x, with either bracketing."""
        candidates = [(bare(left.parts[0]), left.parts[1], right)] if is_apply(left, "matmul") else []
        candidates += [(left, right.parts[0], bare(right.parts[1]))] if is_apply(right, "matmul") else []
        found = (self.definite(M) for x, M, y in candidates if len(x.shape) == len(y.shape) == 1 and self._same(x, y))
        return reduce(Signs.__and__, found, ANY) | ZERO

    def _same(self, left: Term, right: Term) -> bool:
        return self.algebra.form(left) == self.algebra.form(right)

    def definite(self, M: Term) -> Signs:
        """POSITIVE for a symmetric matrix that is definite, NONNEGATIVE for a semidefinite one, and else ANY."""
        M = bare(M)
        found = self._definite_parts(M) & (NONNEGATIVE if self.algebra.context.structure.psd(M) else ANY)
        for strict, signs in ((True, POSITIVE), (False, NONNEGATIVE)):
            if not found <= signs and self._holds(definite(self.algebra, self.algebra.form(M), strict=strict)):
                found = signs
        return found if found == POSITIVE else NONNEGATIVE if found <= NONNEGATIVE else ANY

    def _definite_parts(self, M: Term) -> Signs:
        parts = M.parts
        if not isinstance(M, Apply):
            return POSITIVE if getattr(M, "sort", "") == "pd" else ANY
        match M.op:
            case "add" if all(part.shape for part in parts):
                return signs_of_sum(*map(self.definite, parts))
            case "mul" | "div":
                return signs_of_product(*(self.definite(p) if p.shape else self.signs(p) for p in parts))
            case "diag":
                return self.signs(parts[0])
            case "inv":
                return self.definite(parts[0]) - ZERO
            case "transpose" | "sqrtm" | "mpow" | "pinv":
                return self.definite(parts[0])
            case "expm" if self._same(parts[0], parts[0].T):
                return POSITIVE
            case "matmul" if (chain := _factors(M)) and self._same(chain[0].T, chain[-1]):
                return self.definite(reduce(Term.__matmul__, chain[1:-1])) | ZERO if chain[2:] else NONNEGATIVE
        return ANY

    def shows(self, truth: Term) -> bool:
        """That it is true, if it has a value."""
        truth = bare(truth)
        if self._holds(self.algebra.formula(truth)):
            return True
        if is_apply(truth, "and", "or"):
            return (all if truth.op == "and" else any)(map(self.shows, truth.parts))
        if is_apply(truth, "defined"):
            return all(
                c is not truth and self.shows(c) for c in self.algebra.conditions(truth.parts[0])
            ) and not is_apply(bare(truth.parts[0]), "converges")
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
        return all(self._same(size, rank) for size in M.shape) and self.definite(M) == POSITIVE
