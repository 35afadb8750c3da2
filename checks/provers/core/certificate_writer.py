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

from ...kernel.proofs import LISTS, Fact, Kernel, RefusalError, Step
from .scope import Session


class Draft(Kernel):
    """A kernel for searching, which lets a step that chose a variable be tried again with fewer citations."""

    def is_new(self, x: Term) -> bool:
        return True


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


def _pruned(kernel: Kernel, step: Step) -> Step:
    def works(changed: Step) -> bool:
        try:
            kernel.accept(changed)
        except RefusalError:
            return False
        return True

    if not step.uses or (step.rule == "plain" and len(step.uses) == 1):
        return step
    step = replace(step, values=tuple(dict.fromkeys((*step.values, *step.cites, *step.modulo))))
    for key in ("modulo", "cites", "values"):
        needed = _fewest(getattr(step, key), lambda facts: works(replace(step, **{key: facts})))  # type: ignore[arg-type]  # noqa: B023
        step = replace(step, **{key: needed})  # type: ignore[arg-type]
    return step


def needed_steps(session: Session, last: Fact) -> dict[Fact, Step]:
    steps, waiting = dict[Fact, Step](), [last]
    while waiting:
        if (fact := waiting.pop()) not in steps:
            session.kernel.patience = session.patience.get(fact, 0)
            steps[fact] = _pruned(session.kernel, fact.step)
            waiting += steps[fact].uses
    # A law, or an instance of a fact about a range, is quoted for just the parts of it that are used.
    for fact, step in steps.items():
        parts = [user.claim for user, own in steps.items() if fact in own.uses and own.rule == "plain"]
        whole = sum(fact in own.uses for own in steps.values())
        used = [part for part in conjuncts(fact.claim) if part in parts]
        if step.rule in ("law", "lemma", "instance") and 0 < whole == len(used) < len(conjuncts(fact.claim)):
            steps[fact] = replace(step, claim=reduce(Term.__and__, used))
    return dict(sorted(steps.items(), key=lambda item: item[0].serial))


def _names(kernel: Kernel, steps: dict[Fact, Step]) -> dict[str, Variable]:
    """Short names for the variables that the proof keeps."""
    terms = [term for step in steps.values() for term in (step.claim, *step.terms.values())]
    used = frozenset[str]().union(*(term.free for term in terms))
    taken = {node.name for node in walk(*terms) if getattr(node, "sort", "") == "index"}
    names: dict[str, Variable] = {}
    for name, x in kernel.locals.items():
        if name in used:
            stem = name.rpartition("_")[0]
            options = itertools.chain([stem], (f"{stem}{count}" for count in itertools.count(1)))
            taken.add(short := next(n for n in options if n not in taken and not kernel.ground.is_taken(n)))
            names[name] = variable(short, x.sort, *x.parts)
    return names


def _abbreviations(kernel: Kernel) -> dict[Term, Term]:
    """The claim's names for arrays, by what they stand for."""
    lets = (node for node in kernel.statement.terms if isinstance(node, Let) and node.shape and not node.arguments)
    return {unabbreviated(let): let for let in lets if "t" not in let.free and let.value.parts}


def certificate(session: Session, last: Fact) -> dict[str, Any]:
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
    proof = {"entries": kernel.ground.entries, "for": sorts, "steps": entries}
    return {key: value for key, value in proof.items() if value}
