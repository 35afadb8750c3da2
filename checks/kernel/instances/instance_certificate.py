"""The certificate of an instance as plain data, and the verdict that the kernel draws from one."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np

from lemmata.numerics import Array, Evaluator, Exact, Table
from lemmata.theorems import (
    ClaimError,
    Example,
    Instance,
    Kind,
    Statement,
    as_example,
    as_instance,
    instance_text,
    read_value,
    value_text,
)

from .certifier import Advice
from .farkas import Multipliers, System
from .min_norm import Program, Solution
from .witness import LADDER, Finding, Outcome, examine


def verdict_of(statement: Statement, finding: Finding) -> str | None:
    """The certain verdict that a finding gives, if any. A claim with no variables has one instance."""
    if finding.refutes:
        return finding.outcome.value
    if (
        statement.universals
        or not statement.is_concrete
        or statement.uses("min_norm")
        or finding.outcome is Outcome.UNDECIDED
    ):
        return None
    return "proved" if finding.outcome is Outcome.HOLDS else "vacuous"


def certificate_of(statement: Statement, finding: Finding) -> dict[str, Any]:
    """All that is needed beside the values of the `for` variables. Limits are derived afresh."""
    certificate: dict[str, Any] = {
        "kind": "instance",
        "bits": LADDER[finding.rung].bits,
        "sizes": {name: str(finding.instance[name]) for name in statement.sizes},
    }
    if finding.solutions:
        certificate["programs"] = {
            key: {part: value_text(value) for part, value in vars(solution).items() if value is not None}
            for key, solution in finding.solutions.items()
        }
    if isinstance(finding.choice, Multipliers):
        blocks, equations = finding.choice.blocks, finding.choice.equations
        certificate["farkas"] = {"blocks": [*map(value_text, blocks)], "equations": [*map(str, equations)]}
    elif finding.choice is not None:
        certificate["exists"] = instance_text(finding.choice)
    return certificate


def _array(text: Any) -> Array:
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
    def __init__(self, statement: Statement, certificate: Mapping[str, Any]) -> None:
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
                name: int(values[name]) if x.type.kind is Kind.INTEGER else read_value(values[name])
                for name, x in statement.exists.items()
            }

    def solve(self, program: Program) -> Solution | None:
        return self.solutions.get(program.key())

    def choose(self, system: System) -> Instance | Multipliers | None:
        return self.choice


def recheck(statement: Statement, values: Any, certificate: Any) -> Finding:
    """Examines a stored instance with only the stored advice. Malformed data is a ClaimError."""
    try:
        if certificate["kind"] != "instance":
            raise ClaimError(f"unknown kind of certificate `{certificate['kind']}`")
        advice, values = _Stored(statement, certificate), {**certificate["sizes"], **values}
        if statement.abstract:
            functions = {name: certificate["functions"][name] for name in statement.functions}
            example = as_example(statement, values | functions)
            statement, instance, advice.tables = example.realisation.statement, example.instance, tables_of(example)
        else:
            instance = as_instance(statement, values)
        rung = [arithmetic.bits for arithmetic in LADDER].index(certificate["bits"])
    except ClaimError:
        raise
    except (AttributeError, KeyError, TypeError, ValueError, OverflowError) as error:
        raise ClaimError(f"the certificate is malformed ({type(error).__name__}: {error})") from None
    return examine(statement, instance, advice, [rung, *range(rung + 1, min(rung + 2, len(LADDER)))])
