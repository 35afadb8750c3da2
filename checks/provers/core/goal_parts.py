"""What the provers look at in a goal: its atoms, its vectors, and its two sides."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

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
    formula,
    is_vector,
    normal_form,
    spell,
    thawed,
)
from .scope import Scope

Atoms = dict[Atom, None]  # a set that keeps its order, so that a search repeats


def outside_loops(*terms: Term) -> Iterator[Term]:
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
            found += _scalars(formula(algebra, part))
        elif not part.shape and part.type.kind in (Kind.REAL, Kind.INTEGER):
            found += normal_form.scalars_in(algebra.form(part))
    return found


def deep(algebra: Algebra, atoms: Iterable[Atom]) -> Atoms:
    found, stack = Atoms(), list(atoms)[::-1]
    while stack:
        if (atom := stack.pop()) not in found:
            found[atom] = None
            stack += _inner(algebra, atom)
    return found


def atoms_of(algebra: Algebra, term: Term) -> Atoms:
    """The scalar atoms of a number or a truth value, with those inside them."""
    if (key := ("atoms", term)) not in algebra.memory:
        top = (
            _scalars(formula(algebra, term))
            if term.type.kind is Kind.TRUTH
            else normal_form.scalars_in(algebra.form(term))
        )
        algebra.memory[key] = deep(algebra, top)
    found = algebra.memory[key]
    assert isinstance(found, dict)
    return found


def letters_of(algebra: Algebra, *terms: Term) -> Atoms:
    """The array atoms under some terms, inner ones first."""
    found = {atom for term in terms for atom in _letters(algebra, bare(term))}
    return dict.fromkeys(sorted(found, key=lambda atom: atom.key))


def _letters(algebra: Algebra, term: Term) -> frozenset[Atom]:
    if (key := ("letters", term)) not in algebra.memory:
        algebra.memory[key] = frozenset()
        found = (
            set(letters_of(algebra, *term.parts)) if isinstance(term, Apply) and not is_apply(term, "step") else set()
        )
        if term.type.kind in (Kind.REAL, Kind.INTEGER) and (term.shape or is_apply(term, "step")):
            form = algebra.form(term)
            words = [word for _, word in form] + [atom.word for atom in deep(algebra, normal_form.scalars_in(form))]
            for atom in (atom for word in words for atom, _ in word):
                found.add(atom)
                if not atom.kind and not is_apply(atom.term, "step", "limit", "diag"):
                    found.update(letters_of(algebra, *atom.term.parts))
        algebra.memory[key] = frozenset(found)
    known = algebra.memory[key]
    assert isinstance(known, frozenset)
    return known


def relevant(scope: Scope, goal: Term, hops: int) -> list[Fact]:
    """The facts that share an atom with the goal, or with one that does. With no hop, those within its atoms."""

    def marks(truth: Term) -> set[object]:
        return {*atoms_of(scope.algebra, truth), *propositions(formula(scope.algebra, truth))}

    reached, marked = (
        marks(goal),
        [(fact, marks(fact.claim)) for fact in scope.facts if not scope.is_trivial(fact.claim)],
    )
    for _ in range(hops if reached else 0):
        reached = reached.union(*(own for _, own in marked if own & reached))
    return [fact for fact, own in marked if own <= reached or not reached]


def on_the_surface(scope: Scope, goal: Term) -> list[Fact]:
    """The facts that are near the goal when no root or extremum is looked into."""
    marked = [(fact, set(_scalars(formula(scope.algebra, fact.claim)))) for fact in scope.facts]
    own = set(_scalars(formula(scope.algebra, goal)))
    reached = own.union(*(atoms for _, atoms in marked if len(atoms - own) <= 1 < len(atoms)))
    return [fact for fact, atoms in marked if atoms and atoms <= reached]


def sides_of(goal: Term) -> tuple[Term, Term]:
    """Of a comparison, the lesser first."""
    left, right = bare(goal).parts
    return (right, left) if is_apply(bare(goal), "gt", "ge") else (left, right)


def gap_of(goal: Term) -> tuple[Term, bool]:
    """What a comparison says is not negative, or 0, and whether it says positive."""
    low, high = sides_of(goal)
    return high - low, is_apply(bare(goal), "lt", "gt")


def _of_numbers(truth: Term, *ops: str) -> tuple[Term, bool] | None:
    scalar = is_apply(bare(truth), *ops) and not any(part.shape or infinity_sign(part) for part in bare(truth).parts)
    return gap_of(truth) if scalar else None


def inequality(truth: Term) -> tuple[Term, bool] | None:
    return _of_numbers(truth, "lt", "le", "gt", "ge")


def relation(truth: Term) -> tuple[Term, bool] | None:
    return _of_numbers(truth, "lt", "le", "gt", "ge", "eq")


def matrix_of(truth: Term) -> Term:
    """What `is_psd`, `is_pd` or `loewner` says is semidefinite."""
    truth = bare(truth)
    M: Term = truth.parts[1] - truth.parts[0] if truth.op == "loewner" else truth.parts[0]
    return M


def compared(form: Form, strict: bool) -> Term:
    """That a form is not negative, with no minus sign on either side."""
    high = {part: c for part, c in form.items() if c > 0}
    return apply("lt" if strict else "le", spell(normal_form.minus(high, form)), spell(high))


def replaced(term: Term, old: Term, new: Term) -> Term:
    return rewrite(term, lambda node: new if node is old else node)


def by_power(form: Form, atom: Atom) -> dict[int, Form]:
    groups: dict[int, Form] = {}
    for (monomial, word), c in form.items():
        rest = tuple(factor for factor in monomial if factor[0] is not atom)
        groups.setdefault(dict(monomial).get(atom, 0), {})[rest, word] = c
    return groups


def rows(word: Word) -> Term:
    atom, transposed = word[0]
    return atom.term.shape[transposed and not is_vector(word[0])]


def piece(word: Word) -> Term:
    """A column, a row (as a column) or a matrix."""
    word = flipped(word) if is_vector(word[0]) and word[0][1] else word
    return array_of(
        word, (rows(word),) if is_vector(word[-1]) and not word[-1][1] else (rows(word), rows(flipped(word)))
    )


def rotations(word: Word) -> list[Word]:
    """The products that have the same trace."""
    return [word[p:] + word[:p] for p in range(len(word))]


def is_square(M: Term) -> bool:
    return same_shape(M.shape[:1], M.shape[1:])


def fits(M: Term, x: Term) -> bool:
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
