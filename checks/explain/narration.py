"""Tells a proof that the kernel has checked, as numbered lines."""

from __future__ import annotations

from typing import Any

from sympy.core.symbol import Str

from lemmata.theorems import (
    COMPARISONS,
    Let,
    Statement,
    Term,
    apply,
    bare,
    conjuncts,
    infinity_sign,
    is_apply,
    number,
    rewrite,
)

from ..kernel import DriftCertificate, Verified
from ..kernel.proofs import Fact, Proof, laws
from .dual_narration import dual_lines

_LONG = 30  # characters of a term, beyond which it gets a name


def _plainer(node: Term) -> Term:
    """Without the ones and double transposes that an instance of a general form leaves."""
    one = number(1)
    if is_apply(node, "eq") and node.parts[0] is node.parts[1]:
        return apply("defined", node.parts[0])
    if is_apply(node, "transpose") and is_apply(node.parts[0], "transpose"):
        return node.parts[0].parts[0]
    if is_apply(node, "mul") and one in node.parts:
        return node.parts[node.parts[0] is one]
    if is_apply(node, "add") and is_apply(node.parts[1], "mul") and is_apply(sign := node.parts[1].parts[0], "neg"):
        difference: Term = node.parts[0] - sign.parts[0] * node.parts[1].parts[1]
        return difference
    return one if is_apply(node, "pow") and node.parts[0] is one else node


def _is_number(term: Term) -> bool:
    return not term.shape and not infinity_sign(term)


def _is_part(fact: Fact) -> bool:
    """A step that only picks a part of an earlier one needs no line."""
    step = fact.step
    return step.rule == "plain" and len(step.uses) == 1 and bare(fact.claim) in conjuncts(step.uses[0].claim)


class _Teller:
    def __init__(self) -> None:
        self.numbers: dict[Fact, int] = {}
        self.names: dict[Term, Term] = {}

    def text(self, term: Term) -> str:
        return str(rewrite(rewrite(term, lambda node: self.names.get(node, node)), _plainer))

    def listed(self, facts: tuple[Fact, ...]) -> str:
        return ", ".join(f"({number})" for number in dict.fromkeys(self.numbers[fact] for fact in facts))

    def with_gaps(self, term: Term, cited: tuple[Fact, ...]) -> Term:
        """gap(3) stands for the greater side of line 3 less the other, where that is long."""
        names = {}
        for fact in (fact for fact in cited if is_apply(bare(fact.claim), "lt", "le", "gt", "ge")):
            low, high = bare(fact.claim).parts[:: 1 if bare(fact.claim).op[0] == "l" else -1]
            if all(map(_is_number, (low, high))) and len(text := str(gap := high - low)) > _LONG:
                names[gap] = Let(Str(f"gap({self.numbers[fact]})"), Str(text), gap)
        return rewrite(term, lambda node: names.get(node, node))

    def law(self, fact: Fact) -> str:
        step, statement = fact.step, laws.law(fact.step.name)
        why = str(laws.table()[step.name]["says"])
        if not statement.exists:
            return why
        why = f"for some {', '.join(str(step.terms[name]) for name in statement.exists)}, {why}"
        for term in (step.terms.get(name) for name in statement.variables):
            if term is not None and len(term.shape) == 2 and len(text := self.text(term)) > _LONG:
                self.names[term] = Let(Str(name := f"Φ{len(self.names) + 1}"), Str(text), term)
                why += f", with `{name} = {text}`"
        return why

    def reason(self, fact: Fact) -> str:
        """The words that justify a step by its rule."""
        step, terms, premises = fact.step, fact.step.terms, self.listed(fact.step.premises)
        match step.rule:
            case "law":
                return self.law(fact)
            case "identity" if is_apply(bare(fact.claim), "eq") and not step.cites:
                return f"by multiplying out `{self.text(terms['gap'])}`, which is 0"
            case "identity":
                gap = "the gap" if is_apply(bare(fact.claim), *COMPARISONS) else "the matrix"
                return f"since {gap} is `{self.text(self.with_gaps(terms['gap'], step.cites))}`"
            case "induction" if step.premises[1:]:
                first, last = self.listed(step.premises[:-1]), self.listed(step.premises[-1:])
                return f"by induction on {terms['index']}, from {first} and the step {last}"
            case "intervals":
                return "by branch and bound (Arb)" if terms else "by interval arithmetic (Arb)"
        return _REASONS[step.rule].format(
            premises, name=step.name, **{key: self.text(t) for key, t in terms.items() if key in _SHOWN}
        )

    def line(self, fact: Fact, number: int) -> dict[str, Any]:
        self.numbers[fact], step = number, fact.step
        cited = ((", from", step.cites), (", rewriting with", step.modulo), ("; it has a value by", step.values))
        why = self.reason(fact) + "".join(f"{words} {self.listed(facts)}" for words, facts in cited if facts)
        return {"number": number, "depth": len(fact.assumptions), "claim": self.text(fact.claim), "why": why}


_SHOWN = ("on", "index", "at", "variable", "f", "of")
_REASONS = {
    "given": "given",
    "assume": "assumed",
    "plain": "by algebra",
    "arithmetic": "by real arithmetic (z3)",
    "lemma": "by the lemma `{name}`",
    "cases": "by cases on `{on}`: {0}",
    "induction": "since {index} was arbitrary in {0}",
    "instance": "{0} at {at}",
    "termwise": "by adding up {0}",
    "slope": "by the mean value theorem in {variable}, with {0}",
    "limit": "since the bound in {0} tends to 0",
    "class": "by {name} for {f}",
    "optimum": "by {name} at `{of}`",
    "jensen": "by Jensen's inequality",
    "between": "since the set is convex",
    "sort": "by its sort",
    "monotone": "since it is monotone and bounded, by {0}",
}


def _drift_line(statement: Statement, drift: Statement, certificate: DriftCertificate, place: int) -> dict[str, Any]:
    """The last line of a proof about expectations."""
    why = f"from ({place - 1}), which has each expectation as a mean over its draws"
    if unknowns := [name for name in drift.variables if name not in statement.universals]:
        why += f" and holds for any `{'`, `'.join(unknowns)}`"
    if "rate" in certificate:
        why += f", by induction from step {certificate.get('first', 0)} with the rate `{certificate['rate']}`"
    return {"number": place, "depth": 0, "claim": str(statement.then), "why": why}


def narrated(proof: Proof, lemma: str = "") -> list[dict[str, Any]]:
    """The lemmas' lines come first. `depth` counts the assumptions in force."""
    teller, lines = _Teller(), list[dict[str, Any]]()
    for fact in proof.facts:
        if _is_part(fact) and (fact is not proof.facts[-1] or teller.numbers[fact.step.uses[0]] == len(lines)):
            teller.numbers[fact] = teller.numbers[fact.step.uses[0]]
        else:
            lines.append(teller.line(fact, len(lines) + 1) | ({"lemma": lemma} if lemma else {}))
    return [line for name, own in proof.lemmas.items() for line in narrated(own, name)] + lines


def lines_of(statement: Statement, proof: Verified[Any]) -> list[dict[str, Any]]:
    """The lines of a certificate of any kind that proves the statement, or shows it to be vacuous."""
    certificate = proof.certificate
    if certificate["kind"] == "dual":
        return dual_lines(proof.grounds, certificate, is_vacuous=proof.verdict == "vacuous")
    lines = narrated(proof.grounds)
    if certificate["kind"] == "drift" and proof.verdict == "proved":
        lines.append(_drift_line(statement, proof.grounds.statement, certificate, len(lines) + 1))
    return lines
