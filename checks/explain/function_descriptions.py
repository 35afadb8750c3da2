"""Puts the functions of an instance into words, and into the points of a plot."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np

from lemmata.numerics import Evaluator, Floats, faults_of
from lemmata.theorems import (
    PLACEMENT,
    Example,
    Kind,
    Term,
    Variable,
    apply,
    class_of,
    is_indicator,
    number,
    read_value,
    variable,
)

from ..search.parametrisation import BUILDER
from .violations import array_text

_POINTS, _TERMS = 121, 4


def _formula(example: Example, member: Term) -> str:
    realisation = example.realisation
    family, words = realisation.family(member), realisation.words(member)
    with BUILDER.active():
        evaluator = Evaluator(BUILDER, realisation.statement.sequences, {})
        evaluator.bind(example.instance)
        wanted = [*family.lets, *("centre", "tilt", "level"), *(["m"] if "m*" in family.value else [])]
        found = {name: evaluator.value(realisation.realised(words.values[name])).data[..., 0] for name in wanted}
    found = {name: x for name, x in found.items() if name not in PLACEMENT or np.any(x != 0)}
    body = f"{member} is the set of x with `{family.member}`"
    if not family.member:
        rest = "".join(text for name, text in (("tilt", " + tilt @ u"), ("level", " + level")) if name in found)
        body = f"{member} is {family.title}: `{member}(x) = {family.value}{rest}`"
    shown = (f"{name} = {array_text(x, 7)}" for name, x in found.items() if name != "tilt" or not family.member)
    return f"{body}, where {', '.join(['u = x - centre' if 'centre' in found else 'u = x', *shown])}."


def _table(f: Variable, table: Mapping[str, Any]) -> list[str]:
    how = "a function of its class through these points, as the kernel has checked to exist"
    if not (class_of(f).is_smooth or is_indicator(f)) and class_of(f).low == "0":
        how = "the maximum of the affine functions with these values and slopes"
    parts = [f"{'value' if key == 'f' else key} = {text}" for key, text in table.items()]
    shown = "; ".join(parts) if sum(map(len, parts)) < 900 else "they are in the certificate"
    return [f"{f} is {how}: {shown}."]


def descriptions(example: Example) -> list[str]:
    """A sentence for each function and each input."""
    realisation, lines = example.realisation, list[str]()
    period = example.instance.get(realisation.period.name, 1)
    assert isinstance(period, int)
    for name, x in realisation.original.abstract.items():
        if name in example.tables:
            lines += _table(x, example.tables[name])
        elif x.type.kind is Kind.FUNCTION:
            lines.append(_formula(example, x))
        elif name not in realisation.original.random:
            lines.append(f"{name} repeats with period {period}.")
            if name in realisation.original.functions:
                lines += [_formula(example, x[number(j)]) for j in range(min(period, _TERMS))]
    return lines


def _graph(example: Example, f: Variable) -> dict[str, list[float]] | None:
    """Along the first axis, a little past every coordinate of the instance."""
    if not class_of(f).oracle.value:
        return None
    if f.name in example.tables:
        x, y = (np.asarray(read_value(example.tables[f.name][key])).astype(float) for key in "xf")
        order = np.argsort(x[:, 0])
        return {"x": x[order, 0].tolist(), "y": y[order].tolist()} if x.shape[1] == 1 and len(set(x.flat)) > 1 else None
    realisation, point = example.realisation, variable("#x", "real")
    with (floats := Floats()).active():
        evaluator = Evaluator(floats, realisation.statement.sequences, {})
        evaluator.bind(example.instance)
        places = [name for name, x in realisation.original.variables.items() if len(x.shape) == 1]
        places += [x.name for role, x in realisation.parameters[f.name].items() if role in ("centre", "knot")]
        reach = 1.25 * max((float(abs(np.asarray(evaluator.variables[name])).max()) for name in places), default=0) or 1
        evaluator.variables[point.name] = x = np.linspace(-reach, reach, _POINTS)
        value = evaluator.value(realisation.realised(apply("value", f, point * apply("eye", *f.shape)[0])))
    plottable = not faults_of(value).any() and np.isfinite(value.data).all()
    return {"x": x.tolist(), "y": np.broadcast_to(value.data, x.shape).tolist()} if plottable else None


def graphs(example: Example) -> dict[str, dict[str, list[float]]]:
    """The points of a plot, for each function that has one."""
    functions = example.realisation.original.functions.values()
    plain = (f for f in functions if f.type.kind is Kind.FUNCTION and not is_indicator(f))
    return {f.name: graph for f in plain if (graph := _graph(example, f))}
