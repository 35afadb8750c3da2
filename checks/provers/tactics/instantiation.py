"""Picks the instances of facts about ranges, and of the laws about numbers, that may bear on a goal."""

from __future__ import annotations

import itertools

from flint import fmpq
from sympy.core.symbol import Str

from lemmata.numerics import Evaluator, Exact, reals
from lemmata.theorems import Over, Term, apply, bare, is_apply, number, same_shape, walk

from ...kernel.proofs import NONNEGATIVE, as_loop, normal_form, position, rational, spell
from ..core.goal_parts import Atoms, atoms_of, is_power, letters_of, outside_loops, relation, relevant
from ..core.scope import Scope


def pool_of(scope: Scope, goal: Term) -> Atoms:
    """The atoms of a goal, of the facts near it, and of the hypotheses about its vectors."""
    pool = dict(atoms_of(scope.algebra, goal))
    for fact in relevant(scope, goal, 2):
        pool |= atoms_of(scope.algebra, fact.claim)
    ends = {letter[0] for atom in pool for letter in atom.word if normal_form.is_vector(letter)}
    for own in (atoms_of(scope.algebra, fact.claim) for fact in scope.facts if fact.step.rule == "given"):
        measured = any(is_apply(atom.term, "norm", "eigmin", "eigmax") and atom.term.parts[0].shape[1:] for atom in own)
        pool |= own if (ends and measured) or any(letter[0] in ends for atom in own for letter in atom.word) else {}
    return pool


def extrema(scope: Scope, goal: Term) -> list[Over]:
    """Before any rewriting, which replaces each by the entry that attains it."""
    stated = (goal, *(fact.claim for fact in scope.facts if fact.step.rule != "law" and relation(fact.claim)))
    terms = (atom.term for truth in stated for atom in atoms_of(scope.root, truth))
    return list(dict.fromkeys(t for t in terms if isinstance(t, Over) and t.op in ("min", "max")))[:4]


def indices(scope: Scope, goal: Term) -> tuple[list[tuple[Term, Term]], list[Term]]:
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
    steps = [scope.root.tidy(term.parts[1]) for term in terms if is_apply(term, "step", "input")]
    return list(dict.fromkeys((scope.root.tidy(i), n) for i, n in entries)), list(dict.fromkeys(steps))


def _read_by(scope: Scope, truth: Term) -> tuple[list[Term], bool]:
    """The lengths of the arrays whose entries a truth about a range runs over, and whether it runs over steps."""
    if (key := ("reads", truth)) not in scope.root.memory:
        uses = []
        if (loop := as_loop(scope.root, truth)) is not None:
            reads = (node for node in walk(loop.body) if is_apply(node, "step", "input", "index"))
            uses = [node for node in reads if any(loop.index.name in place.free for place in node.parts[1:])]
        lengths = [size for node in uses if is_apply(node, "index") for size in node.parts[0].shape]
        scope.root.memory[key] = list(dict.fromkeys(lengths)), any(node.op != "index" for node in uses)
    found = scope.root.memory[key]
    assert isinstance(found, tuple)
    return found


def reads_entries(scope: Scope, truth: Term) -> bool:
    return bool(_read_by(scope, truth)[0])


def instantiate(scope: Scope, goal: Term) -> None:
    """Facts about every step are taken at the goal's steps, and facts about every entry at its entries."""
    entries, steps = indices(scope, goal)
    place = 0
    while place < len(scope.facts) < 300 and (entries or steps):
        fact, place = scope.facts[place], place + 1
        if fact in scope.equations and not any(atom.kind == "entries" for atom in letters_of(scope.root, fact.claim)):
            continue
        lengths, stepping = _read_by(scope, fact.claim)
        points = [i for i, n in entries if any(same_shape((n,), (size,)) for size in lengths)]
        for at in dict.fromkeys(points + steps * stepping):
            if scope.once("instance", fact, at):
                scope.instance(fact, at)


def _enclose(scope: Scope, term: Term) -> None:
    with (arithmetic := Exact(128)).active():
        value = Evaluator(arithmetic, {}, {}).value(term)
        middle = reals.ball(value.data[0]).mid().fmpq() if value.fault is None else fmpq(0)
    low = fmpq((middle * 10**8).floor(), 10**8)
    bounds = (rational(low - fmpq(1, 10**8)) < term) & (term < rational(low + fmpq(2, 10**8)))
    scope.add(scope.step("intervals", bounds, cites=[], modulo=[]))


def _arguments(pool: Atoms, *ops: str) -> list[Term]:
    return list(dict.fromkeys(atom.term.parts[0] for atom in pool if is_apply(atom.term, *ops)))


def _exponentials(scope: Scope, goal: Term, pool: Atoms, wide: bool) -> None:
    raw = list(outside_loops(goal))
    exps = list(
        dict.fromkeys([*(t.parts[0] for t in raw if is_apply(t, "exp") and not t.shape), *_arguments(pool, "exp")])
    )[:4]
    logs = list(
        dict.fromkeys([*(t.parts[0] for t in raw if is_apply(t, "log") and not t.shape), *_arguments(pool, "log")])
    )[:4]
    for a in exps:
        scope.law("exp_tangent", a=0, b=a)
        scope.law("exp_tangent", a=a, b=0)
    for a in logs:
        scope.law("log_tangent", a=1, b=a)
        scope.law("log_tangent", a=a, b=1)
    for a, b in itertools.permutations(exps, 2):
        scope.law("exp_tangent", a=a, b=b)
    for a, b in itertools.permutations(logs + [apply("exp", a) for a in exps] * wide, 2):
        if a in logs or b in logs:
            scope.law("log_tangent", a=a, b=b)
    for a, b in itertools.combinations(logs * wide, 2):
        scope.law("log_tangent", a=a, b=number(1) / b)
    for a in logs:
        if is_apply(product := bare(a), "mul", "div"):
            left, right = product.parts
            scope.law("log_product", a=left if product.op == "mul" else a, b=right)
    for a, b in itertools.combinations_with_replacement(logs * wide, 2):
        if any(scope.is_trivial(apply("eq", a * b, c)) for c in logs):
            scope.law("log_product", a=a, b=b)


def _powers(scope: Scope, pool: Atoms, wide: bool) -> None:
    powers = [atom.term.parts for atom in pool if is_power(scope.algebra, atom)][:5]
    for a, p in powers:
        scope.law("power_order", a=a, b=a, p=p)
        if not scope.law("power_exponent", a=a, p=0, q=p) and scope.root.ground.is_whole(p):
            scope.law("power_size", a=a, k=p)
            scope.law("power_exponent", a=abs(a), p=0, q=p)
        if wide:
            scope.law("power_exponent", a=a, p=1, q=p, guarded=True)
            scope.law("power_exponent", a=a, p=p, q=1)
            if not scope.root.ground.is_whole(p) or _arguments(pool, "exp", "log"):
                scope.law("real_power", a=a, p=p, guarded=True)
                scope.law("power_of_zero", a=a, p=p, guarded=True)
    for (a, p), (b, q) in itertools.permutations(powers, 2):
        if p is q:
            scope.law("power_order", a=a, b=b, p=p)
        elif a is b:
            scope.law("power_exponent", a=a, p=p, q=q)
    for (a, p), (b, q) in itertools.combinations_with_replacement(powers, 2):
        if p is q and any(
            scope.is_trivial(apply("eq", a * b, c)) for c in [number(1), *(c for c, r in powers if r is p)]
        ):
            scope.law("power_product", a=a, b=b, k=p)


def _waves(scope: Scope, pool: Atoms, wide: bool) -> None:
    angles = _arguments(pool, "sin", "cos")[:4]
    for a in angles:
        scope.law("circle", a=a)
        form = scope.form(a)
        first = dict([next(iter(form.items()))]) if len(form) > 1 else {p: c / abs(c.p) for p, c in form.items()}
        if first != form and all(abs(c.p) <= 6 for c in form.values()):
            scope.law("angle_sum", a=spell(first), b=spell(normal_form.minus(form, first)))
        if any(is_apply(node, "pi") for node in walk(a)):
            scope.law("half_turn")
        if wide:
            scope.law("wave_slopes", a=a, b=0)
            if scope.kernel.statement.uses("pi") or scope.knowledge.signs(a) <= NONNEGATIVE:
                scope.law("wave_signs", a=a)
    for a, b in itertools.combinations(angles * wide, 2):
        scope.law("wave_slopes", a=a, b=b)


def as_array(loop: Over) -> Term:
    return Over(Str("array"), *loop.parts)


def _extrema(scope: Scope, goal: Term) -> None:
    """The index at which each extremum is attained, and then every bound at every index in play."""
    loops = extrema(scope, goal)
    entries, steps = indices(scope, goal)
    points = (
        [i for i, _ in entries]
        + list(scope.points)
        + steps * any(is_apply(n, "step") and loop.index.name in n.free for loop in loops for n in walk(loop))
    )
    for loop in loops:
        if scope.once("attained", loop) and (chosen := scope.law(f"at_{loop.op}", x=as_array(loop))):
            points.append(chosen["i"])
            scope.points += (chosen["i"],)
            instantiate(scope, as_array(loop)[chosen["i"]] >= 0)
    for loop, at in itertools.product(loops, points):
        if scope.knows((at >= 0) & (at < loop.stop)):
            scope.law("below_max" if loop.op == "max" else "above_min", x=as_array(loop), i=at)


def number_laws(scope: Scope, goal: Term, wide: bool) -> None:
    _extrema(scope, goal)
    _powers(scope, pool_of(scope, goal), wide)
    for _ in range(2):
        _waves(scope, pool_of(scope, goal), wide)
    _exponentials(scope, goal, pool_of(scope, goal), wide)
    for atom in pool_of(scope, goal):
        closed = not atom.term.free and is_apply(atom.term, "pi", "exp", "log", "sin", "cos", "pow")
        if closed and atom not in scope.algebra.powers and scope.once("enclose", atom):
            _enclose(scope, atom.term)
