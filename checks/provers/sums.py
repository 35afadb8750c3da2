"""Inequalities between sums, term by term."""

from __future__ import annotations

import itertools

from lemmata.theorems import Over, Term, apply, bare, is_apply, number, same_shape, substitute

from ..kernel.proofs import forms
from ..kernel.proofs.forms import NONNEGATIVE, Atom, Form
from ..kernel.proofs.rules import added_up, as_loop
from ..kernel.proofs.spelling import spell, summed
from ..kernel.proofs.steps import Fact
from ..kernel.proofs.sums import over
from .arithmetic import by_z3
from .instances import as_array, indices, pool_of, reads_entries
from .reading import Atoms, atoms_of, compared, inequality, is_inner_product, is_sum, piece, relation, relevant, rows
from .scope import Scope


def _summand(atom: Atom, index: Term) -> tuple[Term, Term]:
    """The length of a sum, and its term at an index."""
    if isinstance(atom.term, Over):
        return atom.term.stop, substitute(atom.term.body, {atom.term.index.name: index})
    word = atom.word
    if atom.kind == "trace":
        return rows(word), piece(word)[index, index]
    cut = 1 if word[0][0].kind else len(word) - 1 if word[-1][0].kind else len(word) // 2
    return rows(word[cut:]), piece(word[:cut])[index] * piece(word[cut:])[index]


def _summed(scope: Scope, length: Term, index: Term, truth: Term, depth: int) -> Fact | None:
    each = scope.show(over("all", index, length, truth), depth)  # type: ignore[arg-type]
    sides = [over("sum", index, length, side) for side in truth.parts]  # type: ignore[arg-type]
    if each is None or not scope.add(each):
        return None
    return scope.step("termwise", apply(truth.op, *sides), each) or scope.step(
        "termwise", apply(truth.op.replace("t", "e"), *sides), each
    )


def lacks_signs(scope: Scope, goal: Term) -> list[Atom]:
    """The sums and products in a goal whose sign has not been looked into."""
    atoms = (
        atom for atom in atoms_of(scope.algebra, goal) if isinstance(atom.term, Over) or _is_entrywise(scope, atom)
    )
    unsigned = [atom for atom in atoms if atom.signs != forms.POSITIVE and ("sign", atom) not in scope.done]
    return [] if "eigenvalue" in scope.done else unsigned


def _is_entrywise(scope: Scope, atom: Atom) -> bool:
    """Whether the entries of a sum may tell more than the laws of inner products do."""
    if not is_sum(atom) or not atom.word:
        return is_sum(atom)
    return any(letter[0].kind for letter in atom.word) or any(
        as_loop(scope.root, fact.claim) is not None
        and not is_apply(bare(fact.claim), "eq")
        and reads_entries(scope, fact.claim)
        for fact in scope.facts
    )


def note_signs(scope: Scope, goal: Term) -> None:
    for atom in lacks_signs(scope, goal)[:6]:
        scope.once("sign", atom)
        with scope.session.within(1e8):
            _note_sign(scope, atom)


def _note_sign(scope: Scope, atom: Atom) -> None:
    """A sum of terms of one sign has that sign, and so has a product of positive ones."""
    if isinstance(atom.term, Over) and atom.term.op == "prod":
        for truth in (atom.term > 0, atom.term >= 0):
            body = truth.with_parts((atom.term.body, truth.parts[1]))
            if scope.child().have(over("all", atom.term.index, atom.term.stop, body)) and scope.have(truth, 2):
                return
    elif is_sum(atom):
        index = scope.root.ground.index(atom.term.free)
        length, body = _summand(atom, index)
        if atom.signs <= NONNEGATIVE or scope.add(_summed(scope.child(), length, index, body >= 0, 0)):
            scope.add(_summed(scope.child(), length, index, body > 0, 0))


def _termwise(scope: Scope, goal: Term, form: Form, strict: bool, depth: int, equation: bool) -> Fact | None:
    index = scope.root.ground.index(goal.free | spell(form).free)
    sums = sorted((atom for atom in forms.scalars_in(form) if is_sum(atom)), key=lambda atom: (not atom.word, atom.key))
    if not sums:
        return None
    length, terms = _summand(sums[-1], index)[0], []
    count = scope.root.form(over("sum", index, length, number(1)))
    for (monomial, _), c in form.items():
        own = [
            a
            for a, e in monomial
            if e > 0 and a in sums and scope.is_trivial(apply("eq", _summand(a, index)[0], length))
        ]
        atom = max(own, key=sums.index, default=None)
        counter = next((a for a, e in monomial if e > 0 and forms.single(((a, 1),)) == count), None)
        taken = atom or counter
        factor = spell({(forms.merged(monomial, ((taken, -1),) if taken else ()), ()): c})
        terms.append((factor if taken else factor / length) * (_summand(atom, index)[1] if atom else number(1)))
        if atom and is_inner_product(atom) and any(letter[0].kind == "diagonal" for letter in atom.word):
            cut = len(atom.word) // 2
            scope.law("by_entries", x=piece(atom.word[:cut]), y=piece(atom.word[cut:]))
    truth = compared(forms.total(map(scope.root.form, terms)), strict)
    truth = apply("eq", *truth.parts) if equation else truth
    if not scope.add(_summed(scope, length, index, truth, depth - 1)):
        return None
    # A factor stays inside a sum that may be empty, unless it is written in front.
    written = apply(truth.op, number(0), summed(terms))
    if not scope.knows(goal) and scope.valued(loop := over("all", index, length, written), 0):
        total = apply(truth.op.replace("t", "e"), 0, added_up(index, length, written.parts[1]))
        scope.add(scope.step("termwise", total, scope.plain(loop)) if scope.valued(total, 0) else None)
    return scope.plain(goal) or by_z3(scope, goal)


def by_terms(scope: Scope, goal: Term, depth: int) -> Fact | None:
    """The goal as one sum, perhaps less a hypothesis or two about sums."""
    equation = is_apply(bare(goal), "eq")
    gap, strict = relation(goal) or (goal, False)
    form = scope.root.form(gap)
    atoms = atoms_of(scope.root, goal)
    by_entries = any(
        _is_entrywise(scope, atom) or isinstance(atom.term, Over) or atom.kind == "trace" for atom in atoms
    )
    if not by_entries or not any(map(is_sum, forms.scalars_in(form))):
        return None
    options: list[list[Form]] = []
    for claim in (bare(fact.claim) for fact in scope.facts if fact.step.rule in ("given", "assume", "plain")):
        stated = relation(claim)
        if stated and any(map(is_sum, forms.scalars_in(known := scope.root.form(stated[0])))) and len(options) < 2:
            options.append([{}, known, *[forms.scaled(known, -1)] * is_apply(claim, "eq")])
    for count, used in enumerate(sorted(itertools.product(*options), key=lambda used: sum(map(bool, used)))):
        with scope.session.share(0.3 if count else 0.5):
            if found := _termwise(scope.child(), goal, forms.minus(form, forms.total(used)), strict, depth, equation):
                return found
    return None


def _as_vector(scope: Scope, atom: Atom, index: Term) -> tuple[Term, Term] | None:
    length, body = _summand(atom, index)
    return (length, body) if scope.knows(length >= 1) else None


def sum_laws(scope: Scope, goal: Term, depth: int) -> None:
    """Sums of facts about entries, one term of a sum, and the Gram inequality between three sums."""
    pool: Atoms = pool_of(scope, goal)
    sums = [atom for atom in pool if is_sum(atom)][:8]
    if not sums:
        return
    for fact in scope.facts:
        loop = as_loop(scope.root, fact.claim)
        if loop is not None and inequality(loop.body) and scope.once("summed", fact):
            whole = bare(loop.body).with_parts(
                Over(type(loop.args[0])("sum"), *loop.parts[:3], side) for side in bare(loop.body).parts
            )
            whole = apply(whole.op.replace("t", "e"), *whole.parts)
            if any(atom in pool for atom in atoms_of(scope.algebra, whole) if is_sum(atom)):
                scope.add(scope.step("termwise", whole, fact))
    index = scope.root.ground.index(frozenset().union(*(atom.term.free for atom in sums)))
    vectors = [found for atom in sums if (found := _as_vector(scope, atom, index)) is not None]
    points = [i for fact in relevant(scope, goal, 2) for i, _ in indices(scope, fact.claim)[0]] + [
        i for i, _ in indices(scope, goal)[0]
    ]
    for (length, body), at in itertools.product(vectors, list(dict.fromkeys(points))[:3]):
        if scope.knows(at < length):
            scope.law("one_term", x=as_array(over("array", index, length, body)), i=at)
    squares = vectors + [(length, scope.root.tidy(length / length)) for length in dict.fromkeys(n for n, _ in vectors)]
    for (length, f), (other, g) in itertools.combinations(squares, 2):
        if same_shape((length,), (other,)) and scope.child().have(over("all", index, length, (f >= 0) & (g >= 0))):
            x, y = (over("array", index, length, apply("sqrt", h)) for h in (f, g))
            mixed = forms.scalars_in(scope.form(x @ y))
            if all(atom in pool or not is_sum(atom) for atom in mixed) and scope.valued(x @ y, 0):
                scope.law("gram_two", x=x, y=y)
