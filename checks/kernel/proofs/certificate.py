"""Checks a stored proof: reads each step from its text, and holds the last against the conclusion."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from lemmata.numerics import Budget
from lemmata.theorems import Statement, Term, Variable, read_statement, term_reader

from ..certificates import StoredProof, StoredStep
from ..rejections import RefusedError, UnfinishedError
from .checker import Kernel
from .formulas import FALSE
from .refusals import GaveUpError, RefusalError
from .steps import Fact, Lemma, Step

# Far above what a prover may spend, so that a stored proof still replays with another version of z3.
ALLOWANCE, PATIENCE = 2e11, 2e10
MOST_ENTRIES, DEEPEST_LEMMA = 16, 20
LISTS = ("premises", "cites", "modulo", "values")


@dataclass(frozen=True)
class Proof:
    """A proof that was accepted. One that is vacuous derives a contradiction from the hypotheses."""

    statement: Statement
    is_vacuous: bool
    facts: list[Fact]
    trusts: frozenset[str]
    lemmas: dict[str, Proof]
    work: float


def _step(stored: StoredStep, facts: list[Fact], read: Callable[[str], Term]) -> Step:
    def earlier(numbers: list[int]) -> tuple[Fact, ...]:
        if not all(1 <= n <= len(facts) for n in numbers):
            raise RefusalError("it cites a step that is not an earlier one")
        return tuple(facts[n - 1] for n in numbers)

    return Step(
        stored["rule"],
        read(stored["claim"]),
        premises=earlier(stored.get("premises", [])),
        cites=earlier(stored.get("cites", [])),
        modulo=earlier(stored.get("modulo", [])),
        values=earlier(stored.get("values", [])),
        terms={name: read(text) for name, text in stored.get("with", {}).items()},
        name=stored.get("name", ""),
    )


def _check_lemmas(kernel: Kernel, proof: StoredProof, depth: int) -> dict[str, Proof]:
    """A lemma is proved before it is known, and by itself, so no proof can be circular."""
    lemmas = {}
    for name, lemma in proof.get("lemmas", {}).items():
        cited = read_statement(lemma["claim"])
        lemmas[name] = _checked(cited, lemma["proof"], depth + 1, kernel.context.budget.share())
        if cited.exists:
            raise RefusalError("a lemma has no `exists`")
        kernel.add_lemma(name, Lemma(cited, lemmas[name].trusts))
    return lemmas


def _declare(kernel: Kernel, sorts: Mapping[str, str]) -> Callable[[str], Term]:
    """Declares the proof's own variables, and returns the reader of its terms."""
    if any(kernel.context.is_taken(name) for name in sorts):
        raise RefusalError("a variable of the proof has a name that is taken")
    read = term_reader(kernel.statement, sorts)
    for x in map(read, sorts):
        if not isinstance(x, Variable):
            raise RefusalError(f"`{x}` is not a variable")
        kernel.variables.declare(x.name, x.sort, *x.parts)
    return read


def _concludes(kernel: Kernel, last: Fact) -> bool:
    """Whether the last fact shows that the conclusion is defined and true."""
    then = kernel.statement.then
    return all(map(kernel.knowledge(kernel.root, (last.claim,)).shows, (*kernel.root.conditions(then), then)))


def _checked(statement: Statement, proof: StoredProof, depth: int, budget: Budget) -> Proof:
    entries = proof.get("entries", 0)
    if not 0 <= entries <= MOST_ENTRIES or depth > DEEPEST_LEMMA:
        raise RefusalError("the proof is past a limit")
    kernel = Kernel(statement, entries, budget, PATIENCE)
    lemmas = _check_lemmas(kernel, proof, depth)
    read = _declare(kernel, proof.get("for", {}))
    facts: list[Fact] = []
    for number, stored in enumerate(proof["steps"], 1):
        try:
            facts.append(kernel.accept(_step(stored, facts, read)))
        except RefusalError as error:
            raise type(error)(f"step {number}: {error}") from None
    if not facts:
        raise RefusalError("it has no step")
    last = facts[-1]
    if last.assumptions:
        raise RefusalError("the last step rests on an assumption")
    is_vacuous = kernel.root.formula(last.claim) == FALSE
    if not is_vacuous and (statement.exists or not _concludes(kernel, last)):
        raise RefusalError("the last step is not the conclusion")
    return Proof(statement, is_vacuous, facts, last.trusts, lemmas, budget.spent)


def check_proof(statement: Statement, proof: StoredProof) -> Proof:
    try:
        return _checked(statement, proof, 0, Budget(ALLOWANCE))
    except GaveUpError as error:
        raise UnfinishedError(str(error)) from None
    except RefusalError as error:
        raise RefusedError(f"the proof is refused: {error}") from None
