"""The data of a proof: steps, and the facts that they establish.

A fact says: for all values of the claim's variables that meet its hypotheses, and all values of the proof's own
variables, if the assumptions are defined and true, then so is this term. A variable that a law
chose is a function of what that law was applied to.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field

from lemmata.theorems import Statement, Term


@dataclass(frozen=True, eq=False)
class Step:
    """An inference that is proposed. It means nothing until `Kernel.accept` has made a fact of it."""

    rule: str
    claim: Term
    premises: tuple[Fact, ...] = ()  # what the rule takes apart, in its own order
    cites: tuple[Fact, ...] = ()
    modulo: tuple[Fact, ...] = ()  # equations to rewrite with
    values: tuple[Fact, ...] = ()  # cited only to show that terms have values
    terms: Mapping[str, Term] = field(default_factory=dict)
    name: str = ""  # of a law, a lemma or an engine

    @property
    def uses(self) -> tuple[Fact, ...]:
        return (*self.premises, *self.cites, *self.modulo, *self.values)


@dataclass(frozen=True, eq=False)
class Fact:
    claim: Term
    assumptions: frozenset[Term]
    trusts: frozenset[str]  # the libraries that it rests on
    step: Step
    serial: int  # its place in the order of acceptance


@dataclass(frozen=True)
class Lemma:
    """A statement whose own proof has been checked."""

    statement: Statement
    trusts: frozenset[str]
