"""Checks a stored instance: reads its values, tables and advice from their text, and examines it."""

from __future__ import annotations

import numpy as np

from lemmata.numerics import Array, Evaluator, Exact, Table
from lemmata.theorems import ClaimError, Example, Instance, Kind, Statement, as_example, as_instance, read_value

from ..certificates import InstanceCertificate
from .certifier import Advice
from .farkas import Multipliers, System
from .min_norm import Program, Solution
from .witness import LADDER, Finding, Outcome, examine


def settles(statement: Statement, finding: Finding) -> bool:
    """Whether one instance decides the claim: it is a counterexample, or the claim has no other.

    A claim with `min_norm` has an instance for each minimiser.
    """
    if finding.refutes:
        return True
    is_closed = not statement.universals and statement.is_concrete and not statement.uses("min_norm")
    return is_closed and finding.outcome is not Outcome.UNDECIDED


def _array(text: object) -> Array:
    value = read_value(text)
    if not isinstance(value, np.ndarray):
        raise ClaimError("a certificate holds rational numbers only")
    return value


def tables_of(example: Example) -> dict[tuple[str, int], Table]:
    """Each row belongs to the term of a sequence of functions that `steps` names."""
    tables, realised = dict[tuple[str, int], Table](), example.realisation.statement
    for name, parts in example.tables.items():
        columns = {key: _array(text) for key, text in parts.items()}
        steps = columns.pop("steps") if "steps" in columns else np.zeros(len(columns["x"]), dtype=int)
        (size,) = realised.functions[name].shape
        with (exact := Exact(128)).active():
            evaluator = Evaluator(exact, realised.sequences, {})
            evaluator.bind(example.instance)
            lengths, fault = evaluator.integers((size,), evaluator.root)
        if fault is not None or columns["x"].shape != (len(steps), *lengths):
            raise ClaimError(f"the table of `{name}` does not have the shape of its sort")
        for k in dict.fromkeys(steps):
            tables[name, int(k)] = {key: column[steps == k] for key, column in columns.items()}
    return tables


class _Stored(Advice):
    def __init__(self, statement: Statement, certificate: InstanceCertificate) -> None:
        self.solutions = {
            key: Solution(**{part: _array(text) for part, text in parts.items()})
            for key, parts in certificate.get("programs", {}).items()
        }
        self.choice: Instance | Multipliers | None = None
        if farkas := certificate.get("farkas"):
            equations = np.array([_array(text)[()] for text in farkas["equations"]], dtype=object)
            self.choice = Multipliers([*map(_array, farkas["blocks"])], equations)
        elif values := certificate.get("exists"):
            self.choice = {
                name: int(str(values[name])) if x.type.kind is Kind.INTEGER else read_value(values[name])
                for name, x in statement.exists.items()
            }

    def solve(self, program: Program) -> Solution | None:
        return self.solutions.get(program.key())

    def choose(self, system: System) -> Instance | Multipliers | None:
        return self.choice


def check_instance(statement: Statement, certificate: InstanceCertificate) -> Finding:
    """Examines a stored instance with only the stored advice, at its precision and at the next."""
    advice = _Stored(statement, certificate)
    values = {**certificate["sizes"], **certificate.get("values", {})}
    if statement.abstract:
        functions = {name: certificate["functions"][name] for name in statement.functions}
        example = as_example(statement, {**values, **functions})
        statement, instance, advice.tables = example.realisation.statement, example.instance, tables_of(example)
    else:
        instance = as_instance(statement, values)
    rung = [arithmetic.bits for arithmetic in LADDER].index(certificate["bits"])
    return examine(statement, instance, advice, range(len(LADDER))[rung : rung + 2])
