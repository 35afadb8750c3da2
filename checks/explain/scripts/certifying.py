"""The parts of a script that come from a certificate: minimisers, tables of functions, and Farkas multipliers."""

from __future__ import annotations

from typing import Any

import numpy as np
from flint import fmpq

from lemmata.numerics import Answer, Budget, reals
from lemmata.theorems import (
    COLUMN_SORTS,
    Kind,
    Statement,
    Term,
    class_of,
    is_indicator,
    parameters_of,
    substitute,
    template,
    variable,
)

from ...kernel import Certifier, Finding, Multipliers, derive
from .translating import Translator


def literal(x: Any, digits: int) -> str:
    """A number, or nested lists of them. A fraction is a string, which mpmath reads at its full precision."""
    if isinstance(x, np.ndarray):
        return f"[{', '.join(literal(item, digits) for item in x)}]" if x.ndim else literal(x[()], digits)
    if isinstance(x, fmpq | int) and (len(text := str(x)) <= digits or not digits):
        return repr(text) if "/" in text else text
    return repr(reals.ball(x).mid().str(digits, radius=False))


def solutions(finding: Finding) -> list[str]:
    rows = (
        ", ".join("None" if x is None else f"array({literal(x, 0)})" for x in (s.x, s.y, s.other))
        for s in finding.solutions.values()
    )
    comment = "# Minimisers, each with its multipliers and perhaps a second minimiser. They are checked on use."
    return [comment, f"SOLUTIONS = [{', '.join(f'({row})' for row in rows)}]"]


def _rows(answers: list[Answer], columns: tuple[str, ...], digits: int) -> list[str]:
    """The first row at a point is the gradient there, and the first with no slope is the minimiser."""
    ordered = sorted(answers, key=lambda answer: (answer.role != "grad", answer.role != "least"))
    rows = (", ".join(literal(getattr(a, column)[..., 0], digits) for column in columns) for a in ordered)
    return [f"({row})" for row in dict.fromkeys(rows)]


def _inequality(translator: Translator, member: Term, text: str) -> str:
    oracle = class_of(member).oracle
    sorts = {role: COLUMN_SORTS[column] for point in "xy" for role, column in oracle.names(point).items()}
    own = {r: variable(f"#{r}", sort, *(member.shape if sort == "vector" else ())) for r, sort in sorts.items()}
    names = {x: translator.name(role, ("row", role)) for role, x in own.items()}
    with translator.naming(names):
        body = translator.code(substitute(template(text), {**parameters_of(member), **own}))
    return f"lambda {', '.join(names.values())}: {body}"


def tables(translator: Translator, finding: Finding, digits: int) -> tuple[list[str], list[str]]:
    """The definitions of the tables, and the checks that each fits its class."""
    found, lines, checks = finding.evaluator.tables, list[str](), list[str]()
    for name, f in translator.statement.functions.items():
        if f.type.kind is Kind.INPUT:
            lines.append(f"{translator.name(name)} = {{}}")
    for key, answers in found.answers.items() if found else ():
        assert found is not None
        member, listed = found.members[key], list(answers.values())
        own, name = class_of(member), translator.name(key[0])
        if translator.statement.functions[key[0]].type.kind is Kind.INPUT:
            name += f"[{key[1]}]"
        rows = _rows(listed, own.oracle.columns, digits)
        if is_indicator(member):
            rows.append("is_set=True")
        body = "".join(f"    {row},\n" for row in rows)
        lines.append(f"{name} = Table(\n{body})")
        for title, text in own.inequalities.items():
            checks.append(f"assert {name}.meets({_inequality(translator, member, text)}), {title!r}")
        if not own.is_convex and any(answer.role == "least" for answer in listed):
            least = f"{name}.at(argmin([(1, {name})]))"
            checks.append(f"assert {name}.meets({_inequality(translator, member, own.floor)}, {least}), 'the minimum'")
    return lines, checks


def farkas(statement: Statement, finding: Finding) -> list[str]:
    """The lines that check that no value of the `exists` variables meets the conclusion, by Farkas multipliers."""
    assert isinstance(finding.choice, Multipliers)
    # The kernel's own evaluator remembers terms in the unknowns of its first derivation.
    old = finding.evaluator
    evaluator = Certifier(old.arithmetic, old.sequences, old.advice, Budget())
    evaluator.bind(finding.instance)
    system = derive(evaluator, statement)
    blocks = (
        f"    ({literal(np.moveaxis(F, 2, 0), 0)}, {strict}, {literal(Z, 0)}),\n"
        for (F, strict), Z in zip(system.blocks, finding.choice.blocks, strict=True)
    )
    equations = (
        f"    ({literal(row, 0)}, mp.mpf({literal(weight, 0)})),\n"
        for row, weight in zip(system.equations, finding.choice.equations, strict=True)
    )
    return [
        f"# lemmata derived these conditions on the entries y of {', '.join(statement.exists)} from the conclusion.",
        "# (F, strict, Z) says that y[0]*F[0] + y[1]*F[1] + ... + F[-1] is semidefinite, or definite if strict.",
        "# (e, z) says that y[0]*e[0] + y[1]*e[1] + ... + e[-1] is 0. Z and z are their multipliers.",
        f"assert contradictory([\n{''.join(blocks)}], [\n{''.join(equations)}]), 'the conditions may have a solution'",
    ]
