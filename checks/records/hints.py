"""Reads `[claim.proof]`. A hint only guides the provers, so one that cannot be used is noted and passed over."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field

from lemmata.theorems import (
    MAX_LEMMAS,
    Claim,
    ClaimError,
    Kind,
    Statement,
    Term,
    catalog_claims,
    did_you_mean,
    is_apply,
    statement_table,
    substitute,
    term_reader,
    variable,
)

# The step that an invariant is about. No claim can have a variable of this name.
STEP = variable("t#", "natural")
_DEEPEST = 10


@dataclass(frozen=True)
class Hints:
    invariants: tuple[Term, ...] = ()
    potential: Term | None = None
    steps: tuple[Term, ...] = ()
    lemmas: Mapping[str, tuple[Statement, Hints]] = field(default_factory=dict)
    notes: tuple[str, ...] = ()

    def data(self) -> list[object]:
        lemmas = {name: [statement_table(statement), hints.data()] for name, (statement, hints) in self.lemmas.items()}
        return [[*map(str, self.invariants)], str(self.potential), [*map(str, self.steps)], lemmas, self.notes]


def _listed(claim: Claim, key: str) -> list[str]:
    value = claim.proof.get(key, [])
    return value if isinstance(value, list) else [value]


def _about_the_step(statement: Statement, term: Term) -> Term:
    """A hint that does not use `t` is about the variable that counts the claim's steps."""
    stepping = {name for node in statement.terms if is_apply(node, "step") for name in node.parts[1].free}
    counters = [name for name, x in statement.variables.items() if x.sort in ("natural", "size") and name in term.free]
    counters.sort(key=lambda name: name not in stepping)
    return substitute(term, {counters[0]: STEP}) if counters and STEP.name not in term.free else term


def read_hints(
    claim: Claim, others: Iterable[Claim] = (), citing: tuple[str, ...] = (), count: Iterator[int] | None = None
) -> Hints:
    """A lemma is looked for in the claim's own file, then among the others of the run, then in the catalogue."""
    if not claim.proof:
        return Hints()
    statement, notes = claim.statement, list[str]()
    read = term_reader(statement, {})

    def terms(key: str, truth: bool, step: Term | None) -> list[Term]:
        found = []
        for text in _listed(claim, key):
            try:
                term = read(text, step)
                if (term.type.kind is Kind.TRUTH) != truth or (not truth and term.shape):
                    raise ClaimError(f"it is not {'a truth value' if truth else 'a number'}")
                found.append(term if step is None else _about_the_step(statement, term))
            except ClaimError as error:
                notes.append(f"The hint `{text}` was not used: {error.cause}.")
        return found

    invariants, potentials = terms("invariant", True, STEP), terms("potential", False, STEP)
    others, lemmas = list(others), {}
    known = {other.id: other for other in others} | claim.lemmas
    count = count or itertools.count(1)
    for name in _listed(claim, "lemmas"):
        # Lemmas that cite each other can be reached in more ways than could ever be read.
        if next(count) > MAX_LEMMAS:
            notes.append(f"Some lemmas were not used: a claim may rest on {MAX_LEMMAS:,} at most.")
            break
        known = known if name in known else {entry.id: entry for entry in catalog_claims()} | known
        if name in (chain := (*citing, claim.id)) or len(chain) > _DEEPEST:
            notes.append(
                f"The lemma `{name}` was not used: {' cites '.join((*chain, name))}, which is circular or too deep."
            )
        elif isinstance(lemma := known.get(name), Claim):
            lemmas[name] = lemma.statement, read_hints(lemma, others, chain, count)
            notes += lemmas[name][1].notes
        else:
            notes.append(f"The lemma `{name}` was not found. {did_you_mean(name, known)}".strip())
    return Hints(
        tuple(invariants), next(iter(potentials), None), tuple(terms("steps", True, None)), lemmas, tuple(notes)
    )
