"""Picks the instances of facts about ranges, and of the laws about numbers, that may bear on a goal."""

from __future__ import annotations

import itertools

from flint import fmpq
from sympy.core.symbol import Str

from lemmata.numerics import Evaluator, Exact, reals
from lemmata.theorems import TRANSCENDENTAL, Apply, Over, Term, is_apply, same_shape, walk

from ...kernel.proofs import Atom, Form, as_loop, normal_form, position, rational, to_term
from ..core.goal_parts import Atoms, atoms_of, is_power, letters_of, outside_loops, relation, relevant
from ..core.scope import ProofScope
from .triggers import Stage, fire_laws

_MOST_CALLS, _MOST_POWERS = 4, 5  # of one function, since many laws are about pairs of them
_GENERATIONS = 2
_LARGEST_MULTIPLE = 6  # of an angle
_MOST_FACTS = 300


def _measures_a_matrix(atom: Atom) -> bool:
    return is_apply(atom.term, "norm", "eigmin", "eigmax") and len(atom.term.parts[0].shape) == 2


def pool_of(scope: ProofScope, goal: Term) -> Atoms:
    """The atoms of a goal, of the facts near it, and of the hypotheses about its vectors."""
    pool = dict(atoms_of(scope.algebra, goal))
    for fact in relevant(scope, goal, 2):
        pool |= atoms_of(scope.algebra, fact.claim)
    vectors = {letter[0] for atom in pool for letter in atom.word if normal_form.is_vector(letter)}
    for fact in scope.facts:
        if fact.step.rule != "given":
            continue
        own = atoms_of(scope.algebra, fact.claim)
        shares_a_vector = any(letter[0] in vectors for atom in own for letter in atom.word)
        if shares_a_vector or (vectors and any(map(_measures_a_matrix, own))):
            pool |= own
    return pool


def extrema(scope: ProofScope, goal: Term) -> list[Over]:
    """Before any rewriting, which replaces each by the entry that attains it."""
    stated = (goal, *(fact.claim for fact in scope.facts if fact.step.rule != "law" and relation(fact.claim)))
    terms = (atom.term for truth in stated for atom in atoms_of(scope.root, truth))
    return list(dict.fromkeys(t for t in terms if isinstance(t, Over) and t.op in ("min", "max")))[:4]


def indices(scope: ProofScope, goal: Term) -> tuple[list[tuple[Term, Term]], list[Term]]:
    """The entries that a goal reads, each with the length of its array, and the steps."""
    atoms = [*atoms_of(scope.algebra, goal), *atoms_of(scope.root, goal), *letters_of(scope.root, goal)]
    letters = [letter for atom in atoms for letter in (atom.word or ((atom, False),))]
    entries = [(position(letter), letter[0].term.shape[0]) for letter in letters if letter[0].kind == "basis"]
    terms = list(outside_loops(goal, *(atom.term for atom in atoms)))
    entries += [
        (term.parts[1], term.parts[0].shape[0])
        for term in terms
        if is_apply(term, "index") and not is_apply(term.parts[1], "slice")
    ]
    steps = [scope.root.normalised(term.parts[1]) for term in terms if is_apply(term, "step", "input")]
    return list(dict.fromkeys((scope.root.normalised(i), n) for i, n in entries)), list(dict.fromkeys(steps))


def _read_by(scope: ProofScope, truth: Term) -> tuple[list[Term], bool]:
    """The lengths of the arrays whose entries a truth about a range runs over, and whether it runs over steps."""
    if (key := ("reads", truth)) not in scope.session.memory:
        uses = []
        if (loop := as_loop(scope.root, truth)) is not None:
            reads = (node for node in walk(loop.body) if is_apply(node, "step", "input", "index"))
            uses = [node for node in reads if any(loop.index.name in place.free for place in node.parts[1:])]
        lengths = [size for node in uses if is_apply(node, "index") for size in node.parts[0].shape]
        scope.session.memory[key] = list(dict.fromkeys(lengths)), any(node.op != "index" for node in uses)
    found = scope.session.memory[key]
    assert isinstance(found, tuple)
    return found


def reads_entries(scope: ProofScope, truth: Term) -> bool:
    return bool(_read_by(scope, truth)[0])


def instantiate(scope: ProofScope, goal: Term) -> None:
    """Facts about every step are taken at the goal's steps, and facts about every entry at its entries."""
    entries, steps = indices(scope, goal)
    place = 0
    while place < len(scope.facts) < _MOST_FACTS and (entries or steps):
        fact, place = scope.facts[place], place + 1
        if fact in scope.equations and not any(atom.kind == "entries" for atom in letters_of(scope.root, fact.claim)):
            continue
        lengths, stepping = _read_by(scope, fact.claim)
        points = [i for i, n in entries if any(same_shape((n,), (size,)) for size in lengths)]
        if stepping:
            points += steps
        for at in dict.fromkeys(points):
            if scope.once("instance", fact, at):
                scope.instance(fact, at)


def _enclose(scope: ProofScope, term: Term) -> None:
    with (arithmetic := Exact(128)).active():
        value = Evaluator(arithmetic, {}, {}).value(term)
        middle = reals.ball(value.data[0]).mid().fmpq() if value.fault is None else fmpq(0)
    low = fmpq((middle * 10**8).floor(), 10**8)
    bounds = (rational(low - fmpq(1, 10**8)) < term) & (term < rational(low + fmpq(2, 10**8)))
    scope.add(scope.step("intervals", bounds, cites=[], modulo=[]))


def _scalars_in_play(scope: ProofScope, goal: Term, pool: Atoms) -> list[Term]:
    """The first few applications of each function: as the goal writes them, and then among the atoms.

    A power counts only as an atom, which it is if its exponent is not a number.
    """
    written = [term for term in outside_loops(goal) if not term.shape and not is_apply(term, "pow")]
    atoms = [atom.term for atom in pool if not is_apply(atom.term, "pow") or is_power(scope.algebra, atom)]
    by_function: dict[str, list[Term]] = {}
    for term in dict.fromkeys(written + atoms):
        if isinstance(term, Apply):
            by_function.setdefault(term.op, []).append(term)
    return [term for op, terms in by_function.items() for term in terms[: _MOST_POWERS if op == "pow" else _MOST_CALLS]]


def _first_summand(form: Form) -> Form:
    """Of a whole multiple n*a, that is a."""
    if len(form) > 1:
        return dict([next(iter(form.items()))])
    return {part: c / abs(c.p) for part, c in form.items()}


def _split_angles(scope: ProofScope, pool: Atoms) -> None:
    """The addition formulas, for each angle whose normal form is a sum or a small multiple."""
    angles = dict.fromkeys(atom.term.parts[0] for atom in pool if is_apply(atom.term, "sin", "cos"))
    for angle in list(angles)[:_MOST_CALLS]:
        form = scope.form(angle)
        first = _first_summand(form)
        if first != form and all(abs(c.p) <= _LARGEST_MULTIPLE for c in form.values()):
            scope.law("angle_sum", a=to_term(first), b=to_term(normal_form.minus(form, first)))


def as_array(loop: Over) -> Term:
    return Over(Str("array"), *loop.parts)


def _runs_over_steps(loop: Over) -> bool:
    return any(is_apply(node, "step") and loop.index.name in node.free for node in walk(loop))


def _extrema(scope: ProofScope, goal: Term) -> None:
    """The index at which each extremum is attained, and then every bound at every index in play."""
    loops = extrema(scope, goal)
    entries, steps = indices(scope, goal)
    points = [*(i for i, _ in entries), *scope.points]
    if any(map(_runs_over_steps, loops)):
        points += steps
    for loop in loops:
        if not scope.once("attained", loop):
            continue
        if chosen := scope.law("at_max" if loop.op == "max" else "at_min", x=as_array(loop)):
            points.append(chosen["i"])
            scope.points += (chosen["i"],)
            instantiate(scope, as_array(loop)[chosen["i"]] >= 0)
    for loop, at in itertools.product(loops, points):
        if scope.knows((at >= 0) & (at < loop.stop)):
            scope.law("below_max" if loop.op == "max" else "above_min", x=as_array(loop), i=at)


def number_laws(scope: ProofScope, goal: Term, wide: bool) -> None:
    """Adds instances of the laws about numbers. An instance may bring in new terms, which are matched once more."""
    _extrema(scope, goal)
    pool = pool_of(scope, goal)
    for _ in range(_GENERATIONS):
        count = len(scope.facts)
        fire_laws(scope, Stage.NUMBERS, _scalars_in_play(scope, goal, pool), pool, wide=wide)
        _split_angles(scope, pool)
        if len(scope.facts) == count:
            break
        pool = pool_of(scope, goal)
    for atom in pool:
        closed = not atom.term.free and is_apply(atom.term, "pi", "pow", *TRANSCENDENTAL)
        if closed and atom not in scope.algebra.powers and scope.once("enclose", atom):
            _enclose(scope, atom.term)
