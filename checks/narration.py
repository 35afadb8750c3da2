"""Tells a proof that the kernel has checked, as numbered lines."""

from __future__ import annotations

from typing import Any

from lemmata.theorems import COMPARISONS, bare, conjuncts, is_apply

from .kernel.proofs import laws
from .kernel.proofs.certificate import Proof
from .kernel.proofs.steps import Fact

EXACT = "exact arithmetic"


def trusted(proof: Proof) -> list[str]:
    return [EXACT, *sorted(proof.trusts)]


def _is_part(fact: Fact) -> bool:
    """A step that only picks a part of an earlier one needs no line."""
    step = fact.step
    return step.rule == "plain" and len(step.uses) == 1 and bare(fact.claim) in conjuncts(step.uses[0].claim)


def _listed(numbers: list[int]) -> str:
    return ", ".join(f"({number})" for number in dict.fromkeys(numbers))


def _law(fact: Fact) -> str:
    step = fact.step
    if step.rule == "lemma":
        return f"by the lemma `{step.name}`"
    chosen = [str(step.terms[name]) for name in laws.law(step.name).exists]
    reason = (
        f"by {says}"
        if (says := laws.table()[step.name]["says"]).startswith("the ") and " is " not in says
        else f"since {says}"
    )
    return f"for some {', '.join(chosen)}, {reason}" if chosen else reason


def _reason(fact: Fact, numbers: dict[Fact, int]) -> str:
    step, terms = fact.step, fact.step.terms
    premises = [numbers[premise] for premise in step.premises]
    match step.rule:
        case "given":
            return "given"
        case "assume":
            return "assumed"
        case "law" | "lemma":
            return _law(fact)
        case "identity":
            overlap = is_apply(bare(fact.claim), "eq") and not step.cites
            sides = "the difference" if is_apply(bare(fact.claim), *COMPARISONS) else "it"
            return (
                f"by multiplying out `{terms['gap']}`, which is 0" if overlap else f"since {sides} is `{terms['gap']}`"
            )
        case "arithmetic":
            return "by real arithmetic (z3)"
        case "cases":
            return f"by cases on `{terms['on']}`: {_listed(premises)}"
        case "induction" if len(premises) == 1 and not any(is_apply(a, "all") for a in step.premises[0].assumptions):
            return f"since {terms['index']} was arbitrary in {_listed(premises)}"
        case "induction":
            return (
                f"by induction on {terms['index']}, from {_listed(premises[:-1])} and the step {_listed(premises[-1:])}"
            )
        case "instance":
            return f"{_listed(premises)} at {terms['at']}"
        case "termwise":
            return f"by adding up {_listed(premises)}"
        case "intervals":
            return "by branch and bound (Arb)" if terms else "by interval arithmetic (Arb)"
        case "slope":
            return f"by the mean value theorem in {terms['variable']}, with {_listed(premises)}"
        case "limit":
            return f"since the bound in {_listed(premises)} tends to 0"
        case "monotone":
            return f"since it is monotone and bounded, by {_listed(premises)}"
    return "by algebra"


def _lines(proof: Proof, lemma: str) -> list[dict[str, Any]]:
    numbers: dict[Fact, int] = {}
    lines: list[dict[str, Any]] = []
    for fact in proof.facts:
        if _is_part(fact) and fact is not proof.facts[-1]:
            numbers[fact] = numbers[fact.step.uses[0]]
            continue
        numbers[fact] = len(lines) + 1
        why = _reason(fact, numbers)
        for words, cited in (("from", fact.step.cites), ("rewriting with", fact.step.modulo)):
            why += f", {words} {_listed([numbers[other] for other in cited])}" if cited else ""
        why += (
            f"; it has a value by {_listed([numbers[other] for other in fact.step.values])}" if fact.step.values else ""
        )
        lines.append({"number": numbers[fact], "depth": len(fact.assumptions), "claim": str(fact.claim), "why": why})
    return [line | {"lemma": lemma} for line in lines] if lemma else lines


def narrated(proof: Proof, lemma: str = "") -> list[dict[str, Any]]:
    """The lemmas' lines come first. `depth` counts the assumptions in force."""
    return [line for name, own in proof.lemmas.items() for line in narrated(own, name)] + _lines(proof, lemma)
