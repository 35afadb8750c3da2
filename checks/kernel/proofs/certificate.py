"""A proof as plain data, and the verdict that the kernel draws from one."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from lemmata.theorems import ClaimError, Statement, Variable, read_statement, statement_table, term_reader

from ..gram.duals import check_dual
from .definedness import conditions
from .formulas import FALSE, formula
from .normal_form import RefusalError
from .steps import Fact, Kernel, Lemma, Step

# Far above what a prover may spend, so that a stored proof still replays with another version of z3.
ALLOWANCE, PATIENCE = 2e11, 2e10
MOST_ENTRIES, DEEPEST_LEMMA = 16, 20
LISTS = ("premises", "cites", "modulo", "values")


@dataclass(frozen=True)
class Proof:
    verdict: str  # proved or vacuous
    facts: list[Fact]
    trusts: frozenset[str]
    lemmas: dict[str, Proof]
    work: int


def _earlier(facts: list[Fact], numbers: Any) -> tuple[Fact, ...]:
    if not all(type(n) is int and 1 <= n <= len(facts) for n in numbers):
        raise RefusalError("it cites a step that is not an earlier one")
    return tuple(facts[n - 1] for n in numbers)


def _checked(statement: Statement, proof: Mapping[str, Any], depth: int, allowance: float) -> Proof:
    entries, sorts = proof.get("entries", 0), proof.get("for", {})
    if type(entries) is not int or not 0 <= entries <= MOST_ENTRIES or depth > DEEPEST_LEMMA:
        raise RefusalError("the proof is past a limit")
    kernel, lemmas = Kernel(statement, entries, allowance, PATIENCE), {}
    # A lemma is proved before it is known, and by itself, so no proof can be circular.
    for name, lemma in proof.get("lemmas", {}).items():
        cited = read_statement(lemma["claim"])
        lemmas[name] = _checked(cited, lemma["proof"], depth + 1, allowance - kernel.ground.work)
        kernel.ground.spend(lemmas[name].work)
        if cited.exists:
            raise RefusalError("a lemma has no `exists`")
        kernel.lemmas[name] = Lemma(cited, lemmas[name].trusts)
    if any(kernel.ground.is_taken(name) for name in sorts):
        raise RefusalError("a variable of the proof has a name that is taken")
    read = term_reader(statement, sorts)
    # The rules trust the sort of each variable that a step names.
    if any(read(name) is not x for name, x in statement.declared.items()):
        raise RefusalError("the text of the claim gives a variable another sort")
    for x in map(read, sorts):
        if not isinstance(x, Variable):
            raise RefusalError(f"`{x}` is not a variable")
        kernel.declare(x.name, x.sort, *x.parts)
    facts: list[Fact] = []
    for entry in proof["steps"]:
        try:
            premises, cites, modulo, values = (_earlier(facts, entry.get(key, [])) for key in LISTS)
            terms = {name: read(text) for name, text in entry.get("with", {}).items()}
            step = Step(
                entry["rule"], read(entry["claim"]), premises, cites, modulo, values, terms, entry.get("name", "")
            )
            facts.append(kernel.accept(step))
        except RefusalError as error:
            raise RefusalError(f"step {len(facts) + 1}: {error}") from None
    last = facts[-1]
    if last.assumptions:
        raise RefusalError("the last step rests on an assumption")
    verdict = "vacuous" if formula(kernel.root, last.claim) == FALSE else "proved"
    if verdict == "proved" and (statement.exists or not _concludes(kernel, last)):
        raise RefusalError("the last step is not the conclusion")
    return Proof(verdict, facts, last.trusts, lemmas, kernel.ground.work)


def _concludes(kernel: Kernel, last: Fact) -> bool:
    then = kernel.statement.then
    return all(map(kernel.knowledge(kernel.root, (last.claim,)).shows, (*conditions(kernel.root, then), then)))


def check_proof(statement: Statement, proof: Any, allowance: float = ALLOWANCE) -> Proof:
    """Anything that is not a proof of the statement, or that its hypotheses cannot be met, is a ClaimError."""
    try:
        return _checked(statement, proof, 0, allowance)
    except RefusalError as error:
        raise ClaimError(f"the proof is refused: {error}") from None
    except ClaimError:
        raise
    except Exception as error:  # whatever stops the check, the proof is not accepted
        raise ClaimError(f"the proof is malformed ({type(error).__name__}: {error})") from None


def specialised(statement: Statement, values: Mapping[str, int]) -> Statement:
    """The statement at fixed sizes or steps, which is what a partial proof is about."""
    for name, value in values.items():
        least = {"size": 1, "natural": 0}.get(getattr(statement.universals.get(name), "sort", ""))
        if least is None or type(value) is not int or value < least or name == "t":
            raise ClaimError(f"`{name}` cannot be fixed at {value}")
    table = statement_table(statement)
    table["for"] = {name: sort for name, sort in table["for"].items() if name not in values}
    return read_statement(table | {"let": table.get("let", {}) | {name: str(value) for name, value in values.items()}})


def partial_cases(statement: Statement, up_to: Mapping[str, int]) -> Iterator[dict[str, int]]:
    """Each choice of the named sizes and steps, up to their bounds."""
    ranges = [range(statement.universals[name].sort == "size", bound + 1) for name, bound in up_to.items()]
    return (dict(zip(up_to, values, strict=True)) for values in itertools.product(*ranges))


def check_partial(statement: Statement, partial: Any) -> None:
    up_to, proofs = (partial.get(key) if isinstance(partial, dict) else None for key in ("up_to", "proofs"))
    if not isinstance(up_to, dict) or not isinstance(proofs, list):
        raise ClaimError("the partial proof is malformed")
    specialised(statement, up_to)
    if not up_to or any(bound > len(proofs) for bound in up_to.values()):
        raise ClaimError("the partial proof lacks a case")
    for case, proof in itertools.zip_longest(partial_cases(statement, up_to), proofs):
        check = check_dual if isinstance(proof, dict) and proof.get("kind") == "dual" else check_proof
        check(specialised(statement, case or {}), proof)
