"""What the provers look at in a goal: its atoms, its vectors, and its two sides."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from weakref import WeakKeyDictionary

from lemmata.theorems import Apply, Kind, Over, Term, apply, bare, infinity_sign, is_apply, rewrite, same_shape

from ...kernel.proofs import (
    Algebra,
    Atom,
    Fact,
    Form,
    Formula,
    Word,
    array_of,
    flipped,
    is_vector,
    normal_form,
    thawed,
    to_term,
)
from .scope import ProofScope

Atoms = dict[Atom, None]  # a set that keeps its order, so that a search repeats

# What has been found of each term, for as long as its algebra is in use.
_ATOMS: WeakKeyDictionary[Algebra, dict[Term, Atoms]] = WeakKeyDictionary()
_LETTERS: WeakKeyDictionary[Algebra, dict[Term, frozenset[Atom]]] = WeakKeyDictionary()


def outside_loops(*terms: Term) -> Iterator[Term]:
    """Each subterm that is not in the body of a sum or another loop, once."""
    seen: set[Term] = set()
    stack = list(terms[::-1])
    while stack:
        if (term := bare(stack.pop())) not in seen:
            seen.add(term)
            yield term
            stack += term.parts[::-1] if isinstance(term, Apply) else ()


def _scalars(whole: Formula) -> Iterator[Atom]:
    if whole.kind == "sign":
        yield from normal_form.scalars_in(thawed(whole.parts[0]))
    elif whole.kind in ("and", "or", "not"):
        yield from (atom for part in whole.parts for atom in _scalars(part))


def propositions(whole: Formula) -> Iterator[Formula]:
    """The parts of a formula that are not about the sign of a number."""
    if whole.kind in ("and", "or", "not"):
        yield from (found for part in whole.parts for found in propositions(part))
    elif whole.kind != "sign":
        yield whole


def _inner(algebra: Algebra, atom: Atom) -> list[Atom]:
    """The scalar atoms that this one is a function of."""
    if atom in algebra.powers and not is_apply(atom.term, "abs"):
        return list(normal_form.scalars_in(algebra.powers[atom][1]))
    if atom.kind or not isinstance(atom.term, Apply) or is_apply(atom.term, "step", "index"):
        return []
    found: list[Atom] = []
    for part in atom.term.parts:
        if part.type.kind is Kind.TRUTH:
            found += _scalars(algebra.formula(part))
        elif not part.shape and part.type.kind in (Kind.REAL, Kind.INTEGER):
            found += normal_form.scalars_in(algebra.form(part))
    return found


def deep(algebra: Algebra, atoms: Iterable[Atom]) -> Atoms:
    """These atoms, with all the scalar atoms inside them."""
    found, stack = Atoms(), list(atoms)[::-1]
    while stack:
        if (atom := stack.pop()) not in found:
            found[atom] = None
            stack += _inner(algebra, atom)
    return found


def atoms_of(algebra: Algebra, term: Term) -> Atoms:
    """The scalar atoms of a number or a truth value, with those inside them."""
    known = _ATOMS.setdefault(algebra, {})
    if term not in known:
        if term.type.kind is Kind.TRUTH:
            known[term] = deep(algebra, _scalars(algebra.formula(term)))
        else:
            known[term] = deep(algebra, normal_form.scalars_in(algebra.form(term)))
    return known[term]


def letters_of(algebra: Algebra, *terms: Term) -> Atoms:
    """The array atoms under some terms, inner ones first."""
    found = {atom for term in terms for atom in _letters(algebra, bare(term))}
    return dict.fromkeys(sorted(found, key=lambda atom: atom.key))


def _letters(algebra: Algebra, term: Term) -> frozenset[Atom]:
    known = _LETTERS.setdefault(algebra, {})
    if term in known:
        return known[term]
    known[term] = frozenset()  # under an equation, a term can occur in its own form
    found = set[Atom]()
    if isinstance(term, Apply) and not is_apply(term, "step"):
        found.update(letters_of(algebra, *term.parts))
    if term.type.kind in (Kind.REAL, Kind.INTEGER) and (term.shape or is_apply(term, "step")):
        form = algebra.form(term)
        words = [word for _, word in form] + [atom.word for atom in deep(algebra, normal_form.scalars_in(form))]
        for atom in (atom for word in words for atom, _ in word):
            found.add(atom)
            if not atom.kind and not is_apply(atom.term, "step", "limit", "diag"):
                found.update(letters_of(algebra, *atom.term.parts))
    known[term] = frozenset(found)
    return known[term]


def relevant(scope: ProofScope, goal: Term, hops: int) -> list[Fact]:
    """The facts that share an atom with the goal, or with one that does. With no hop, those within its atoms."""

    def symbols(truth: Term) -> set[object]:
        return {*atoms_of(scope.algebra, truth), *propositions(scope.algebra.formula(truth))}

    reached = symbols(goal)
    facts = [(fact, symbols(fact.claim)) for fact in scope.facts if not scope.is_trivial(fact.claim)]
    if not reached:
        return [fact for fact, _ in facts]
    for _ in range(hops):
        reached = reached.union(*(own for _, own in facts if own & reached))
    return [fact for fact, own in facts if own <= reached]


def on_the_surface(scope: ProofScope, goal: Term) -> list[Fact]:
    """The facts that are near the goal when no root or extremum is looked into."""
    facts = [(fact, set(_scalars(scope.algebra.formula(fact.claim)))) for fact in scope.facts]
    own = set(_scalars(scope.algebra.formula(goal)))
    reached = own.union(*(atoms for _, atoms in facts if len(atoms) > 1 and len(atoms - own) <= 1))
    return [fact for fact, atoms in facts if atoms and atoms <= reached]


def sides_of(goal: Term) -> tuple[Term, Term]:
    """Of a comparison, the lesser first."""
    left, right = bare(goal).parts
    return (right, left) if is_apply(bare(goal), "gt", "ge") else (left, right)


def gap_of(goal: Term) -> tuple[Term, bool]:
    """What a comparison says is not negative, or 0, and whether it says positive."""
    low, high = sides_of(goal)
    return high - low, is_apply(bare(goal), "lt", "gt")


def _of_numbers(truth: Term, *ops: str) -> tuple[Term, bool] | None:
    truth = bare(truth)
    if not is_apply(truth, *ops) or any(part.shape or infinity_sign(part) for part in truth.parts):
        return None
    return gap_of(truth)


def inequality(truth: Term) -> tuple[Term, bool] | None:
    """The gap of an inequality between finite numbers, and whether it is strict."""
    return _of_numbers(truth, "lt", "le", "gt", "ge")


def relation(truth: Term) -> tuple[Term, bool] | None:
    """Like `inequality`, but also of an equation."""
    return _of_numbers(truth, "lt", "le", "gt", "ge", "eq")


def matrix_of(truth: Term) -> Term:
    """What `is_psd`, `is_pd` or `loewner` says is semidefinite."""
    truth = bare(truth)
    M: Term = truth.parts[1] - truth.parts[0] if truth.op == "loewner" else truth.parts[0]
    return M


def compared(form: Form, strict: bool) -> Term:
    """That a form is not negative, with no minus sign on either side."""
    high = {part: c for part, c in form.items() if c > 0}
    return apply("lt" if strict else "le", to_term(normal_form.minus(high, form)), to_term(high))


def replaced(term: Term, old: Term, new: Term) -> Term:
    return rewrite(term, lambda node: new if node is old else node)


def by_power(form: Form, atom: Atom) -> dict[int, Form]:
    """The form as a Laurent polynomial in one atom: the coefficient of each power."""
    groups: dict[int, Form] = {}
    for (monomial, word), c in form.items():
        rest = tuple(factor for factor in monomial if factor[0] is not atom)
        groups.setdefault(dict(monomial).get(atom, 0), {})[rest, word] = c
    return groups


def rows(word: Word) -> Term:
    """The number of rows of a product, or the length of the vector that it starts with."""
    atom, transposed = word[0]
    return atom.term.shape[1 if transposed and not is_vector(word[0]) else 0]


def piece(word: Word) -> Term:
    """A column, a row (as a column) or a matrix."""
    if is_vector(word[0]) and word[0][1]:
        word = flipped(word)
    if is_vector(word[-1]) and not word[-1][1]:
        return array_of(word, (rows(word),))
    return array_of(word, (rows(word), rows(flipped(word))))


def rotations(word: Word) -> list[Word]:
    """The products that have the same trace."""
    return [word[p:] + word[:p] for p in range(len(word))]


def is_square(M: Term) -> bool:
    return same_shape(M.shape[:1], M.shape[1:])


def fits(M: Term, x: Term) -> bool:
    """Whether M @ x can be formed."""
    return same_shape(M.shape[-1:], x.shape[:1])


def is_sum(atom: Atom) -> bool:
    return atom.kind == "trace" or (isinstance(atom.term, Over) and atom.term.op == "sum") or is_inner_product(atom)


def is_power(algebra: Algebra, atom: Atom) -> bool:
    """With an exponent that is not a number."""
    return is_apply(atom.term, "pow") and not atom.kind and atom not in algebra.powers


def is_inner_product(atom: Atom) -> bool:
    return atom.kind == "word" and "basis" not in (atom.word[0][0].kind, atom.word[-1][0].kind)


def identity(M: Term) -> Term:
    return apply("eye", M.shape[0])
