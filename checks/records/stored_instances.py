"""An instance as a result stores it: the text of its values, and its certificate."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Self, cast

from lemmata.theorems import Example, Realisation, Statement, example_text, instance_text, value_text

from ..kernel import LADDER, Finding, InstanceCertificate, Multipliers


@dataclass(frozen=True)
class Subject:
    """The statement that is searched: the claim's own, or its realisation with explicit functions and inputs."""

    statement: Statement
    realisation: Realisation | None = None
    tables: Mapping[str, Mapping[str, str]] = field(default_factory=dict)  # of the functions that have no formula

    @classmethod
    def realised(cls, realisation: Realisation, tables: Mapping[str, Mapping[str, str]] | None = None) -> Self:
        return cls(realisation.statement, realisation, tables or {})

    @property
    def claimed(self) -> Statement:
        return self.realisation.original if self.realisation else self.statement

    def example(self, finding: Finding) -> Example | None:
        return Example(self.realisation, finding.instance, self.tables) if self.realisation else None


@dataclass(frozen=True)
class Point:
    values: dict[str, str]
    sizes: dict[str, str]
    certificate: InstanceCertificate


def _advice(finding: Finding, sizes: dict[str, str]) -> InstanceCertificate:
    certificate: InstanceCertificate = {"kind": "instance", "bits": LADDER[finding.rung].bits, "sizes": {**sizes}}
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


def point_of(subject: Subject, finding: Finding) -> Point:
    """In the claim's own names, whatever statement was searched."""
    claimed, example = subject.claimed, subject.example(finding)
    texts = example_text(example) if example else instance_text(finding.instance)
    names = [name for name in claimed.declared if name in texts and name not in claimed.functions]
    sizes = {name: texts[name] for name in claimed.sizes}
    certificate = _advice(finding, sizes)
    if claimed.functions:
        certificate["functions"] = {name: texts[name] for name in claimed.functions}
    return Point({name: texts[name] for name in names}, sizes, certificate)


def with_values(certificate: Mapping[str, object], values: Mapping[str, object] | None) -> InstanceCertificate:
    """A result keeps the values of an instance beside its certificate, and the kernel takes the two as one."""
    return cast(InstanceCertificate, {**certificate, "values": values})  # `verify` checks the types
