"""Inequalities between sums, term by term."""

from __future__ import annotations

import itertools

from sympy.core.symbol import Str

from lemmata.theorems import Over, Term, apply, bare, is_apply, number, same_shape, substitute

from ...kernel.proofs import (
    NONNEGATIVE,
    Atom,
    Fact,
    Form,
    added_up,
    as_loop,
    derivative,
    normal_form,
    over,
    summed,
    to_term,
)
from ..core.goal_parts import (
    Atoms,
    atoms_of,
    compared,
    gap_of,
    inequality,
    is_inner_product,
    is_sum,
    piece,
    relation,
    relevant,
    replaced,
    rows,
)
from ..core.scope import ProofScope
from .instantiation import extrema, indices, pool_of, reads_entries
from .smt_tactic import by_z3

_SIDE_FACT = 1e8  # the work that a fact gets which the goal may not need


def _summand(atom: Atom, index: Term) -> tuple[Term, Term]:
    """The length of a sum, and its term at an index."""
    if isinstance(atom.term, Over):
        return atom.term.stop, substitute(atom.term.body, {atom.term.index.name: index})
    word = atom.word
    if atom.kind == "trace":
        return rows(word), piece(word)[index, index]
    if word[0][0].kind:
        cut = 1
    elif word[-1][0].kind:
        cut = len(word) - 1
    else:
        cut = len(word) // 2
    return rows(word[cut:]), piece(word[:cut])[index] * piece(word[cut:])[index]


def _weak(op: str) -> str:
    """The comparison that also allows equality."""
    return {"lt": "le", "gt": "ge"}.get(op, op)


def _summed(scope: ProofScope, length: Term, index: Term, truth: Term, depth: int) -> Fact | None:
    each = scope.show(over("all", index, length, truth), depth)
    sides = [over("sum", index, length, side) for side in truth.parts]
    if each is None or not scope.add(each):
        return None
    strongest = scope.step("termwise", apply(truth.op, *sides), each)
    return strongest or scope.step("termwise", apply(_weak(truth.op), *sides), each)


def lacks_signs(scope: ProofScope, goal: Term) -> list[Atom]:
    """The sums and products in a goal whose sign has not been looked into."""
    atoms = (
        atom for atom in atoms_of(scope.algebra, goal) if isinstance(atom.term, Over) or _is_entrywise(scope, atom)
    )
    unsigned = [atom for atom in atoms if atom.signs != normal_form.POSITIVE and ("sign", atom) not in scope.done]
    return [] if scope.on_eigenvalue else unsigned


def _is_entrywise(scope: ProofScope, atom: Atom) -> bool:
    """Whether the entries of a sum may tell more than the laws of inner products do."""
    if not is_sum(atom) or not atom.word:
        return is_sum(atom)
    return any(letter[0].kind not in ("", "embedding") for letter in atom.word) or any(
        as_loop(scope.root, fact.claim) is not None
        and not is_apply(bare(fact.claim), "eq")
        and reads_entries(scope, fact.claim)
        for fact in scope.facts
    )


def note_signs(scope: ProofScope, goal: Term) -> None:
    for atom in lacks_signs(scope, goal)[:6]:
        scope.once("sign", atom)
        with scope.session.within(_SIDE_FACT):
            _note_sign(scope, atom)


def _note_sign(scope: ProofScope, atom: Atom) -> None:
    """A sum of terms of one sign has that sign, and so has a product of positive ones."""
    if isinstance(atom.term, Over) and atom.term.op == "prod":
        for truth in (atom.term > 0, atom.term >= 0):
            body = truth.with_parts((atom.term.body, truth.parts[1]))
            if scope.child().have(over("all", atom.term.index, atom.term.stop, body)) and scope.have(truth, 2):
                return
    elif is_sum(atom):
        index = scope.root.context.index(atom.term.free)
        length, body = _summand(atom, index)
        if atom.signs <= NONNEGATIVE or scope.add(_summed(scope.child(), length, index, body >= 0, 0)):
            scope.add(_summed(scope.child(), length, index, body > 0, 0))


def _tangent(scope: ProofScope, index: Term, length: Term, body: Term) -> list[Term] | None:
    """Terms that add up to 0 and take away the slope at the mean: how a convex function is bounded."""
    body = scope.root.normalised(body)
    entries = [atom.term for atom in atoms_of(scope.root, body) if atom.word and index.name in atom.term.free]
    if len(entries) != 1:
        return None
    x, mean = (
        scope.session.fresh("s", "real"),
        scope.algebra.normalised(over("sum", index, length, entries[0]) / length),
    )
    slope = derivative(replaced(body, entries[0], x), x)
    slope = scope.root.normalised(substitute(slope, {x.name: mean}))
    if index.name in slope.free or not scope.valued(slope):
        return None
    return [-slope * entries[0], slope * mean * number(1)]


def _as_summands(scope: ProofScope, form: Form, sums: list[Atom], index: Term, length: Term) -> list[Term]:
    """For each monomial of a form, a term whose sum over the index is that monomial."""
    count = scope.root.form(over("sum", index, length, number(1)))
    summands = []
    for (monomial, _), c in form.items():
        above = [atom for atom, exponent in monomial if exponent > 0]
        alike = [a for a in above if a in sums and scope.is_trivial(apply("eq", _summand(a, index)[0], length))]
        total = max(alike, key=sums.index, default=None)
        taken = total or next((atom for atom in above if normal_form.single(((atom, 1),)) == count), None)
        if taken is None:
            factor = to_term({(monomial, ()): c}) / length
        else:
            factor = to_term({(normal_form.merged(monomial, ((taken, -1),)), ()): c})
        summands.append(factor * (_summand(total, index)[1] if total else number(1)))
        if total and is_inner_product(total) and any(letter[0].kind == "diagonal" for letter in total.word):
            cut = len(total.word) // 2
            scope.law("by_entries", x=piece(total.word[:cut]), y=piece(total.word[cut:]))
    return summands


def _termwise(scope: ProofScope, goal: Term, form: Form, strict: bool, depth: int, tangent: bool) -> Fact | None:
    """Writes the form as one sum, and shows the sign of each term."""
    index = scope.root.context.index(goal.free | to_term(form).free)
    sums = sorted(filter(is_sum, normal_form.scalars_in(form)), key=lambda atom: (not atom.word, atom.key))
    if not sums:
        return None
    length = _summand(sums[-1], index)[0]
    terms = _as_summands(scope, form, sums, index, length)
    if tangent:
        if (line := _tangent(scope, index, length, summed(terms))) is None:
            return None
        terms += line
    truth = compared(normal_form.total(map(scope.root.form, terms)), strict)
    if is_apply(bare(goal), "eq"):
        truth = apply("eq", *truth.parts)
    scope.done |= {("induction", name) for name in length.free}
    if index.name not in truth.free and not scope.knows(truth):
        return None
    if not scope.add(_summed(scope, length, index, truth, depth - 1)):
        return None
    # A factor stays inside a sum that may be empty, unless it is written in front.
    written = apply(truth.op, number(0), summed(terms))
    if not scope.knows(goal) and scope.valued(loop := over("all", index, length, written), 0):
        total = apply(_weak(truth.op), 0, added_up(index, length, written.parts[1]))
        if scope.valued(total, 0):
            scope.add(scope.step("termwise", total, scope.plain(loop)))
    return scope.plain(goal) or by_z3(scope, goal)


def _to_subtract(scope: ProofScope) -> list[tuple[Form, ...]]:
    """The ways to use the first two hypotheses about sums, those that use fewer first. An equation has two signs."""
    options: list[list[Form]] = []
    for fact in scope.facts:
        if fact.step.rule not in ("given", "assume", "plain") or not (stated := relation(fact.claim)):
            continue
        known = scope.root.form(stated[0])
        if len(options) < 2 and any(map(is_sum, normal_form.scalars_in(known))):
            is_equation = is_apply(bare(fact.claim), "eq")
            options.append([{}, known, normal_form.scaled(known, -1)] if is_equation else [{}, known])
    return sorted(itertools.product(*options), key=lambda used: sum(map(bool, used)))


def by_terms(scope: ProofScope, goal: Term, depth: int) -> Fact | None:
    """The goal as one sum, perhaps less a hypothesis or two about sums, or less a tangent line."""
    gap, strict = gap_of(goal)
    form = scope.root.form(gap)
    atoms = atoms_of(scope.root, goal)
    by_entries = any(_is_entrywise(scope, a) or isinstance(a.term, Over) or a.kind == "trace" for a in atoms)
    if not by_entries or not any(map(is_sum, normal_form.scalars_in(form))):
        return None
    attempts = [(normal_form.minus(form, normal_form.total(used)), False) for used in _to_subtract(scope)]
    for rest, tangent in [*attempts, (form, True)]:
        with scope.session.share(0.5):
            if found := _termwise(scope.child(), goal, rest, strict, depth, tangent):
                return found
    return None


def _rewrite_terms(scope: ProofScope, total: Over, equations: list[Fact]) -> None:
    """Adds that the sum equals that of simpler terms, if the equations at a general index change its term."""
    i = scope.session.fresh("i", "natural")
    inner = scope.child(i < total.stop)
    for fact in equations:
        own = inner.instance(fact, i)
        if own is not None and any(is_apply(bare(side), "norm") for side in bare(own.claim).parts):
            inner.add(inner.show(apply("eq", *(side**2 for side in bare(own.claim).parts)), 1))
    body = substitute(total.body, {total.index.name: i})
    if inner.form(body) != scope.form(body):
        plainer = substitute(inner.algebra.normalised(body), {i.name: total.index})
        scope.add(_summed(scope.child(), total.stop, total.index, apply("eq", total.body, plainer), 1))


def by_rewriting_terms(scope: ProofScope, goal: Term, depth: int) -> Fact | None:
    """An equation about every index, such as that each row has length 1, simplifies the terms of a sum."""
    loops = ((fact, as_loop(scope.root, fact.claim)) for fact in scope.facts)
    equations = [fact for fact, loop in loops if loop is not None and is_apply(bare(loop.body), "eq")]
    sums = [atom.term for atom in atoms_of(scope.algebra, goal) if isinstance(atom.term, Over) and is_sum(atom)]
    count = len(scope.facts)
    for total in sums[:6]:
        if equations and scope.once("rewritten", total):
            _rewrite_terms(scope, total, equations)
    return scope.show(goal, depth) if len(scope.facts) > count else None


def _sum_facts(scope: ProofScope, pool: Atoms) -> None:
    """Adds up each fact about every index that bears on a sum in play."""
    for fact in scope.facts:
        loop = as_loop(scope.root, fact.claim)
        if loop is not None and inequality(loop.body) and scope.once("summed", fact):
            sides = (Over(Str("sum"), *loop.parts[:3], side) for side in bare(loop.body).parts)
            whole = apply(_weak(bare(loop.body).op), *sides)
            if any(atom in pool for atom in atoms_of(scope.root, whole) if is_sum(atom)):
                scope.add(scope.step("termwise", whole, fact))


def _bound_by_extremum(scope: ProofScope, extremum: Over, index: Term, length: Term, body: Term) -> None:
    """A term that grows with what the extremum is taken of is bounded by its value there."""
    inner = scope.root.normalised(substitute(extremum.body, {extremum.index.name: index}))
    bound = replaced(scope.root.normalised(body), inner, extremum)
    if index.name not in bound.free and same_shape((length,), (extremum.stop,)):
        truth = body <= bound if extremum.op == "max" else body >= bound
        with scope.session.within(_SIDE_FACT):
            scope.add(_summed(scope.child(), length, index, truth, 1))


def _halves(scope: ProofScope, body: Term) -> tuple[Term, Term] | None:
    """w and u, with the term equal to w*u**2."""
    if len(form := scope.root.form(body)) != 1:
        return None
    ((monomial, _),) = form
    odd, half = tuple((a, 1) for a, e in monomial if e % 2), tuple((a, e // 2) for a, e in monomial if e // 2)
    return to_term(normal_form.single(odd)), to_term(normal_form.single(half))


def _cauchy_schwarz(scope: ProofScope, pool: Atoms, weights: Term, x: Term, y: Term, is_unweighted: bool) -> None:
    """For the inner product x @ diag(weights) @ y, if its sums are in play and no weight is negative."""
    mixed = atoms_of(scope.root, x @ (apply("diag", weights) @ y))
    in_play = all(atom in pool for atom in mixed if is_sum(atom))
    if not (in_play and scope.valued(x @ y, 0) and scope.have(weights >= 0)):
        return
    if is_unweighted and scope.law("gram_two", part=0, x=x, y=y):
        return
    scope.law("gram_weighted", P=apply("diag", weights), x=x, y=y)


def _gram(scope: ProofScope, pool: Atoms, index: Term, summands: list[tuple[Term, Term]]) -> None:
    """The Gram inequality between the sums of w*u**2, w*u*v and w*v**2."""
    ones = [(length, number(1)) for length in dict.fromkeys(length for length, _ in summands)]
    split = [(length, *found) for length, body in summands + ones if (found := _halves(scope, body)) is not None]
    for (length, w, u), (other, weight, v) in itertools.combinations(split, 2):
        if w is not weight or not same_shape((length,), (other,)):
            continue
        arrays = (over("array", index, length, body) for body in (w, u, v, abs(u), abs(v)))
        weights, x, y, abs_x, abs_y = map(scope.root.normalised, arrays)
        _cauchy_schwarz(scope, pool, weights, x, y, is_unweighted=w is number(1))
        _cauchy_schwarz(scope, pool, weights, abs_x, abs_y, is_unweighted=w is number(1))


def _indices_near(scope: ProofScope, goal: Term) -> list[Term]:
    """Those that the goal and the facts near it use."""
    truths = [goal, *(fact.claim for fact in relevant(scope, goal, 2))]
    return [i for truth in truths for i, _ in indices(scope, truth)[0]]


def sum_laws(scope: ProofScope, goal: Term) -> None:
    """Bounds the sums in play: by the hypotheses, by one term, by an extremum and by Cauchy-Schwarz."""
    pool = pool_of(scope, goal)
    for fact in scope.facts:
        if fact in scope.equations:
            pool |= atoms_of(scope.root, fact.claim)
    sums = [atom for atom in pool if is_sum(atom) and (_is_entrywise(scope, atom) or len(atom.word) <= 2)][:8]
    _sum_facts(scope, pool if sums else {})
    index = scope.root.context.index(frozenset().union(*(atom.term.free for atom in pool)))
    summands = [found for atom in sums if scope.knows((found := _summand(atom, index))[0] >= 1)]
    points = _indices_near(scope, goal)
    for length, body in summands:
        for at in list(dict.fromkeys((*scope.points, *points)))[:3]:
            if scope.knows(at < length):
                scope.law("one_term", x=over("array", index, length, body), i=at)
        for term in extrema(scope, goal):
            _bound_by_extremum(scope, term, index, length, body)
    _gram(scope, pool, index, summands)
