"""Turns the facts that a search found into a certificate: only the steps that are needed, each citing little."""

from __future__ import annotations

import contextlib
import itertools
from collections.abc import Callable
from dataclasses import replace
from functools import reduce
from typing import Any

from lemmata.theorems import (
    ClaimError,
    Let,
    Term,
    Variable,
    conjuncts,
    rewrite,
    sort_text,
    substitute,
    term_reader,
    unabbreviated,
    variable,
    walk,
)

from ...kernel.proofs import LISTS, Fact, Kernel, RefusalError, Step, laws
from .scope import Session


def _fewest(facts: tuple[Fact, ...], works: Callable[[tuple[Fact, ...]], bool]) -> tuple[Fact, ...]:
    """A sublist that works and has nothing to spare, by halving. The whole list is known to work."""
    kept: tuple[Fact, ...] = ()
    while facts and not works(kept):
        low, high = 0, len(facts)  # the last fact that is needed is among facts[low:high]
        while high - low > 1:
            middle = (low + high) // 2
            low, high = (low, middle) if works(facts[:middle] + kept) else (middle, high)
        facts, kept = facts[:low], (facts[low], *kept)
    return kept


def _with_fresh_choices(session: Session, step: Step) -> Step:
    """The same step with new variables for those that it chooses, since the kernel lets each be chosen only once."""
    if step.rule != "law":
        return step
    chosen = [step.terms[name] for name in laws.law(step.name).exists]
    if not chosen:
        return step
    fresh = {x.name: session.fresh(x.name.rpartition("_")[0], x.sort, *x.parts) for x in chosen}
    terms = {name: substitute(term, fresh) for name, term in step.terms.items()}
    return replace(step, claim=substitute(step.claim, fresh), terms=terms)


def _pruned(session: Session, fact: Fact) -> Step:
    """The step of a fact, citing no more than it needs."""
    step = fact.step
    if not step.uses or (step.rule == "plain" and len(step.uses) == 1):
        return step

    def works(changed: Step) -> bool:
        try:
            session.kernel.accept(_with_fresh_choices(session, changed), session.patience.get(fact, 0))
        except RefusalError:
            return False
        return True

    # A fact that is dropped as an equation or a citation may still be needed to show that a term is defined.
    step = replace(step, values=tuple(dict.fromkeys((*step.values, *step.cites, *step.modulo))))
    modulo = _fewest(step.modulo, lambda facts: works(replace(step, modulo=facts)))
    cites = _fewest(step.cites, lambda facts: works(replace(step, modulo=modulo, cites=facts)))
    values = _fewest(step.values, lambda facts: works(replace(step, modulo=modulo, cites=cites, values=facts)))
    return replace(step, modulo=modulo, cites=cites, values=values)


def needed_steps(session: Session, last: Fact) -> dict[Fact, Step]:
    """The facts that the last one rests on, in order, each with its pruned step."""
    steps, waiting = dict[Fact, Step](), [last]
    while waiting:
        if (fact := waiting.pop()) not in steps:
            steps[fact] = _pruned(session, fact)
            waiting += steps[fact].uses
    for fact, step in steps.items():
        if step.rule in ("law", "lemma", "instance"):
            steps[fact] = replace(step, claim=_used_part(fact, steps))
    return dict(sorted(steps.items(), key=lambda item: item[0].serial))


def _used_part(fact: Fact, steps: dict[Fact, Step]) -> Term:
    """The conjuncts of a fact that other steps take from it, if they use it for nothing else."""
    users = [user for user, step in steps.items() if fact in step.uses]
    taken = [user.claim for user in users if user.step.rule == "plain"]
    parts = conjuncts(fact.claim)
    used = [part for part in parts if part in taken]
    return reduce(Term.__and__, used) if 0 < len(users) == len(used) < len(parts) else fact.claim


def _names(kernel: Kernel, steps: dict[Fact, Step]) -> dict[str, Variable]:
    """Short names for the variables that the proof keeps."""
    terms = [term for step in steps.values() for term in (step.claim, *step.terms.values())]
    used = frozenset[str]().union(*(term.free for term in terms))
    taken = {node.name for node in walk(*terms) if getattr(node, "sort", "") == "index"}
    names: dict[str, Variable] = {}
    for name, x in kernel.variables.declared.items():
        if name in used:
            stem = name.rpartition("_")[0]
            options = itertools.chain([stem], (f"{stem}{count}" for count in itertools.count(1)))
            taken.add(short := next(n for n in options if n not in taken and not kernel.context.is_taken(n)))
            names[name] = variable(short, x.sort, *x.parts)
    return names


def _abbreviations(kernel: Kernel) -> dict[Term, Term]:
    """The claim's names for arrays, by what they stand for."""
    lets = (node for node in kernel.statement.terms if isinstance(node, Let) and node.shape and not node.arguments)
    return {unabbreviated(let): let for let in lets if "t" not in let.free and let.value.parts}


def certificate(session: Session, last: Fact) -> dict[str, Any]:
    """The proof of a fact as plain data, which `check_proof` reads."""
    kernel, steps = session.kernel, needed_steps(session, last)
    names, numbers = _names(kernel, steps), {fact: place for place, fact in enumerate(steps, 1)}
    sorts = {x.name: sort_text(x) for x in names.values()}
    read, short = term_reader(kernel.statement, sorts), _abbreviations(kernel)

    def spelt(node: Term) -> Term:
        """An abbreviation stays only if its name still means it."""
        if not isinstance(node, Let):
            return short.get(unabbreviated(node), node) if node.shape else node
        with contextlib.suppress(ClaimError):
            return node if read(str(node)) is node else node.value
        return node.value

    def text(term: Term) -> str:
        return str(rewrite(substitute(term, names), spelt))

    entries = []
    for step in steps.values():
        entry: dict[str, Any] = {"claim": text(step.claim), "rule": step.rule, "name": step.name}
        entry["with"] = {name: text(term) for name, term in step.terms.items()}
        entry |= {key: [numbers[fact] for fact in getattr(step, key)] for key in LISTS}
        entries.append({key: value for key, value in entry.items() if value})
    proof = {"entries": kernel.context.entries, "for": sorts, "steps": entries}
    return {key: value for key, value in proof.items() if value}
