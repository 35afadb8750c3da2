"""What the optimiser tries to make false: parts and branches of the conclusion, and its domain."""

from __future__ import annotations

from collections.abc import Iterator

from lemmata.theorems import (
    OPERATIONS,
    Apply,
    Kind,
    Need,
    Number,
    Over,
    Statement,
    Structure,
    Term,
    Variable,
    apply,
    bare,
    constant,
    is_apply,
    number,
    substitute,
    walk,
)


def _at_most(term: Term) -> Iterator[Term]:
    """Smooth pieces of a term, none greater than it. A norm or a maximum hides all but one from a gradient."""
    term = bare(term)
    if is_apply(term, "abs"):
        yield from (term.parts[0], -term.parts[0])
    elif is_apply(term, "max") and term.parts[1:]:
        yield from (part for part in term.parts if part.type.kind is not Kind.INFINITE)
    elif is_apply(term, "norm") and not term.parts[1:] and len(set((M := term.parts[0]).shape)) == 1 < len(M.shape):
        yield from (apply("eigmax", (M + M.T) / 2), apply("eigmax", (M + M.T) / -2))


def conclusion_goals(statement: Statement) -> list[Term]:
    """Equalities are left out: where they hold, their margin is only rounding error."""
    goals = []
    for part in statement.conclusions:
        if not is_apply(part, "eq"):
            goals.append(part)
        if is_apply(part, "lt", "le", "gt", "ge"):
            low, high = part.parts[::-1] if part.op in ("gt", "ge") else part.parts
            goals += [piece <= high for piece in _at_most(low)]
    return goals


def _surely_positive(term: Term, structure: Structure) -> bool:
    term = bare(term)
    if isinstance(term, Number | Variable):
        return bool(constant(term)) or getattr(term, "sort", "") in ("positive", "size", "pd")
    if is_apply(term, "add"):
        nonnegative = structure.psd if len(term.shape) == 2 else structure.nonnegative
        return any(_surely_positive(a, structure) and nonnegative(b) for a, b in (term.parts, term.parts[::-1]))
    if is_apply(term, "mul", "div", "sqrt", "sqrtm", "inv", "pow"):
        return all(_surely_positive(part, structure) for part in term.parts[: 1 if term.op == "pow" else 2])
    return is_apply(term, "exp", "eye", "pi")


def _simple_zero(term: Term) -> Term:
    """A term with the same zeros, at which it can change sign. No root finder closes in on a double root."""
    term = bare(term)
    power = is_apply(term, "pow") and (constant(term.parts[1]) or 0) > 0
    return _simple_zero(term.parts[0]) if power or is_apply(term, "abs", "sqrt", "neg") else term


def _domain(node: Apply) -> list[tuple[int, Need]]:
    """What an operation needs of the operand at each position. That of a power depends on its exponent."""
    needs = list(OPERATIONS[node.op].domain)
    if node.op == "pow":
        exponent = constant(node.parts[1])
        if exponent is None or exponent % 1:
            needs.append((0, Need.NONNEGATIVE))
        elif exponent < 0:
            needs.append((0, Need.NONZERO))
    return needs


def _needs(node: Apply, structure: Structure) -> Iterator[Term]:
    """The conditions for a node to have a value, but for those that plainly hold."""
    for position, need in _domain(node):
        x = node.parts[position]
        if not x.free or _surely_positive(x, structure):
            continue
        match need:
            case Need.NONZERO:
                yield apply("ne", _simple_zero(x)[number(0)] if x.shape else _simple_zero(x), 0)
            case Need.FULL_RANK if node.op == "inv":
                yield apply("ne", apply("det", x), 0)
            case Need.POSITIVE:
                yield x > 0
            case Need.NONNEGATIVE if not structure.nonnegative(x):
                yield x >= 0
            case Need.PD:
                yield apply("is_pd", x)
            case Need.PSD if not structure.psd(x):
                yield apply("is_psd", x)


def domain_goals(statement: Statement) -> list[Term]:
    """Conditions that the conclusion needs for a value, at the first few steps and indices."""
    structure, reached = Structure(statement.sequences), statement.reach(statement.then)
    starts = {node.index.name: node.start for node in reached if isinstance(node, Over)} | {"t": number(0)}
    goals: list[Term] = []
    for goal in (goal for node in reached if isinstance(node, Apply) for goal in _needs(node, structure)):
        bound = {x.name for x in walk(goal) if isinstance(x, Variable) and x.sort == "index"} & goal.free
        for shift in range(3 if bound else 1):
            closed = substitute(goal, {name: starts[name] + shift for name in bound})
            if closed.free <= statement.universals.keys() and closed not in goals and statement.depends_on(closed):
                goals.append(closed)
    return goals[:24]
